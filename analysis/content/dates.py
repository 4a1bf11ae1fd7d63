"""Find a date in a few words of text."""

import re
from datetime import date
from functools import lru_cache

#: How the months' names begin in English, German, Dutch, French, Spanish, Portuguese, Italian and Russian.
_MONTH_STARTS = (
    "jan jän ene gen янв",
    "feb fév fev фев",
    "mar mär mrt maa мар",
    "apr avr abr апр",
    "may mai mei mag мая май",
    "jun juin giu июн",
    "jul juil lug июл",
    "aug aoû ago авг",
    "sep set сен",
    "oct okt out ott окт",
    "nov ноя",
    "dec dez déc dic дек",
)
_MONTHS = {start: month for month, starts in enumerate(_MONTH_STARTS, 1) for start in starts.split()}
_MONTH = rf"\b(?P<name>{'|'.join(_MONTHS)})[^\W\d]{{0,7}}\.?"
_DAY = r"(?<![\d:])(?P<day>\d\d?)(?:st|nd|rd|th|er|\.)?"
_YEAR = r"(?P<year>(?:19|20)\d\d|'\d\d)(?![\d:])"
_FORMS = [
    re.compile(form, re.IGNORECASE)
    for form in (
        rf"(?<!\d){_YEAR} ?[-/.年년] ?(?P<month>\d\d?) ?[-/.月월] ?(?P<day>\d\d?)(?!\d)",
        rf"{_MONTH} {_DAY},? {_YEAR}",
        rf"{_DAY}[ -](?:de |of )?{_MONTH},?[ -](?:de )?{_YEAR}",
        rf"(?<![\d.])(?P<day>\d\d?)(?P<mark>[-/.])(?P<month>\d\d?)(?P=mark){_YEAR}",
    )
]
_HAS_YEAR = re.compile(r"(?:19|20|')\d\d")
_WHEN = re.compile(
    rf"\b(?=\w)(?:(?:\d+ ?[a-z]+|an? [a-z]+) ago\b|(?:today|yesterday),? (?:at )?\d+:\d\d"
    rf"|(?:vor|hace|há|il y a) \d+ \w+|\d{{1,4}}[-/.年]\d\d?[-/.月]\d{{1,4}}\b"
    rf"|(?:\d\d?\w{{0,2}}\.? (?:de )?{_MONTH}(?: de)?,? \d{{2,4}}"
    rf"|(?=\S+ \d){_MONTH.replace('?P<name>', '?:')} \d{{1,4}})(?!\d))",
    re.IGNORECASE,
)

#: How the words of a date or an age begin.
TIME_WORDS = (
    *_MONTHS,
    *("ago", "today", "yesterday", "vor", "hace", "há", "y"),
    *("second", "minute", "hour", "day", "week", "month", "year"),
)


@lru_cache(maxsize=1024)  # most such lines are in the frame of every page
def time_in(text: str) -> str:
    """The words that give a date, with or without its year, or an age. "" if there are none."""
    found = _WHEN.search(text)
    return found[0] if found else ""


def date_in(text: str, *, month_first: bool | None = None) -> str:
    """As YYYY-MM-DD, or "". A date such as 03/04/2020 is read only if `month_first` says which way."""
    if not _HAS_YEAR.search(text):
        return ""
    for form in _FORMS:
        if found := form.search(text):
            parts = found.groupdict()
            year, day = int(parts["year"].replace("'", "20")), int(parts["day"])
            month = int(parts["month"]) if "month" in parts else _MONTHS.get(parts["name"].lower(), 0)
            if parts.get("mark") in ("-", "/") and day <= 12 and day != month:
                if month_first is None and month <= 12:
                    continue
                day, month = (month, day) if month_first or month > 12 else (day, month)
            try:
                return date(year, month, day).isoformat()
            except ValueError:
                continue
    return ""


def writes_month_first(language: str) -> bool | None:
    """None where a language tag leaves it open."""
    tag = language.lower().replace("_", "-")
    return None if tag in ("", "en") else tag == "en-us"
