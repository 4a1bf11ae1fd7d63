"""Numbers, prices and dates, read as the page's language writes them. What could be read two ways stays text."""

import re
from collections.abc import Mapping
from datetime import date, time
from functools import lru_cache
from typing import NamedTuple

from babel import Locale, UnknownLocaleError
from babel.numbers import get_decimal_symbol, list_currencies

from analysis.fields.rules import Value

# Digits that name a thing, and count nothing.
_CODES = re.compile(
    r"(?:^|[\W_])(?:id|isbn|issn|ean|upc|gtin|sku|mpn|zip|postal|postcode|code|phone|fax|tel|version)(?![a-z])",
    re.I,
)
_SIGNS = {
    "€": "EUR",
    "£": "GBP",
    "₹": "INR",
    "₽": "RUB",
    "₩": "KRW",
    "zł": "PLN",
    "Kč": "CZK",
    "US$": "USD",
    "R$": "BRL",
}
_CURRENCY = r"[A-Z]{0,2}\$|[€£¥₹₽₩円元]|zł|Kč|kr\.?|[A-Z]{3}"
_PRICE = re.compile(rf"({_CURRENCY}) ?([\d.,' ]+)|([-\d.,' ]+?) ?({_CURRENCY})")
_NUMBER = re.compile(
    r"([+-]?)(0|[1-9]\d{0,2}(?:([,.' ])\d{3}(?:\3\d{3})*)|[1-9]\d?(?:,\d\d)+,\d{3}|[1-9]\d*)(?:([.,])(\d+))?",
    re.ASCII,
)
_TIME = re.compile(r"(?:,| -| at| um| à)? (\d\d?):(\d\d)(?::(\d\d))? ?([ap])?(?(4)\.?m\.?)$", re.IGNORECASE)
_DIGITS_DATE = re.compile(r"(\d\d?)[./-](\d\d?)[./-](\d{4})")
_YEAR_FIRST = re.compile(r"(\d{4})[./年-](\d\d?)[./月-](\d\d?)日?")
_MOST_DIGITS = 12


class _Conventions(NamedTuple):
    decimal_mark: str  # empty if unknown
    day_first: bool | None
    months: dict[str, int]
    fillers: frozenset[str]  # weekdays, and the words between a date's parts


@lru_cache(maxsize=256)
def _conventions(language: str) -> _Conventions:
    english = Locale("en")
    try:
        locale = Locale.parse(language.strip().replace("_", "-"), sep="-")
    except (ValueError, UnknownLocaleError):
        locale = None
    months, fillers = {"sept": 9}, {"of", "the", "st", "nd", "rd", "th", "er"}
    for own in filter(None, (english, locale)):
        for context in ("format", "stand-alone"):
            for width in ("wide", "abbreviated"):
                months |= {name.casefold().strip("."): n for n, name in own.months[context][width].items()}
                fillers |= {word for name in own.days[context][width].values() for word in _words(name)}
        fillers |= {
            word for text in re.findall("'(.*?)'", own.date_formats["long"].pattern) for word in _words(text)
        }
    if locale is None:
        return _Conventions("", None, months, frozenset(fillers))
    pattern = locale.date_formats["short"].pattern
    # English is written day first and month first, and Spanish with either decimal mark, by region.
    is_divided = not locale.territory and locale.language == "en"
    day_first = None if is_divided or pattern.startswith("y") else pattern.index("d") < pattern.index("M")
    mark = "" if not locale.territory and locale.language == "es" else get_decimal_symbol(locale)
    return _Conventions(mark, day_first, months, frozenset(fillers))


def _words(text: str) -> list[str]:
    return re.findall(r"\d+|[^\W\d]+", text.casefold())


def typed_fields(fields: Mapping[str, Value], language: str) -> dict[str, object]:
    """A price becomes a number, with its currency in a field of its own. Dates become ISO 8601 text."""
    conventions, typed = _conventions(language), dict[str, object]()
    for name, value in fields.items():
        texts = [value] if isinstance(value, str) else value or []
        read = [(text, "") if _CODES.search(name) else _read(text, conventions) for text in texts]
        currencies = {currency for _, currency in read}
        if len(currencies) > 1:
            read, currencies = [(text, "") for text in texts], set()
        typed[name] = [own for own, _ in read] if isinstance(value, list) else read[0][0] if read else None
        if any(currencies):
            typed.setdefault(f"{name}_currency", currencies.pop())
    return typed


def _read(text: str, conventions: _Conventions) -> tuple[object, str]:
    if len(text) > 50 or not any(map(str.isdigit, text)):
        return text, ""
    plain = " ".join(text.replace("\u2212", "-").replace("’", "'").split())
    if (number := _number(plain, conventions)) is not None:
        return number, ""
    if found := _PRICE.fullmatch(plain):
        sign, number = found[1] or found[4], _number(found[2] or found[3], conventions)
        is_currency = not re.fullmatch("[A-Z]{3}", sign) or sign in _currencies()
        if number is not None and is_currency:
            return number, _SIGNS.get(sign, sign)
    return _moment(plain.removesuffix("."), conventions) or text, ""


@lru_cache(maxsize=1)
def _currencies() -> set[str]:
    return list_currencies() - {"ALL", "TOP", "CUP", "TRY"}  # which are also words


def _number(text: str, conventions: _Conventions) -> int | float | None:
    found = _NUMBER.fullmatch(text)
    if not found or found[3] == found[4] is not None:
        return None
    sign, whole, grouping, _, fraction = found.groups()
    if grouping in (".", ",") and whole.count(grouping) == 1 and not fraction:  # 1,234 may be either
        if not conventions.decimal_mark:
            return None
        if grouping == conventions.decimal_mark:
            whole, fraction = whole.split(grouping)
    digits = re.sub(r"\D", "", whole)
    if len(digits) > _MOST_DIGITS or len(fraction or "") > _MOST_DIGITS:
        return None
    return float(f"{sign}{digits}.{fraction}") if fraction else int(sign + digits)


def _moment(text: str, conventions: _Conventions) -> str | None:
    clock = _TIME.search(text)
    parts = _date_parts(text[: clock.start()] if clock else text, conventions)
    if not parts:
        return None
    try:
        day = date(*parts).isoformat()
        if not clock:
            return day
        hour = int(clock[1]) % 12 + 12 * (clock[4].lower() == "p") if clock[4] else int(clock[1])
        return f"{day}T{time(hour, int(clock[2]), int(clock[3] or 0)).isoformat()}"
    except ValueError:
        return None


def _date_parts(text: str, conventions: _Conventions) -> tuple[int, int, int] | None:
    """The year, month and day."""
    if found := _YEAR_FIRST.fullmatch(text):
        return int(found[1]), int(found[2]), int(found[3])
    weekday, _, rest = text.partition(" ")
    if found := _DIGITS_DATE.fullmatch(
        rest if weekday.strip(",.").casefold() in conventions.fillers else text
    ):
        first, second, year = map(int, found.groups())
        day_first = first >= second if max(first, second) > 12 or first == second else conventions.day_first
        return None if day_first is None else (year, second, first) if day_first else (year, first, second)
    words = _words(text)
    months = [conventions.months[word] for word in words if word in conventions.months]
    numbers = sorted((word for word in words if word.isdecimal()), key=len)
    is_all = all(
        word.isdecimal() or word in conventions.months or word in conventions.fillers for word in words
    )
    if is_all and len(months) == 1 and len(numbers) == 2 and len(numbers[0]) <= 2 and len(numbers[1]) == 4:
        return int(numbers[1]), months[0], int(numbers[0])
    return None
