"""Which addresses log in, and which links log out."""

import re
from collections.abc import Iterator
from functools import lru_cache
from urllib.parse import unquote_plus

from analysis.page import Page
from analysis.page.parsing import parse
from analysis.page.urls import origin_of

_LOG_IN = re.compile(
    r"\b(?:(?:log|sign) ?[io]n|userlogin|anmeld(?:en|ung)|connexion|inloggen|iniciar sesion)\b"
)
# Manuals have pages of these names too, but only a login is given a query.
_PROTOCOL = re.compile(r"\b(?:sso|saml|oauth|openid|authenticate|authorize|auth)\b")
_LOG_OUT = re.compile(
    r"\b(?:(?:j spring security |user|do|sso)?(?:log|sign) ?(?:me )?out|log ?off|signoff|(?:end|destroy|kill) ?session"
    r"|session (?:end|destroy)|abmeld(?:en|ung)|ausloggen|d[eé]connexion|uitloggen|afmelden|cerrar ?sesi[oó]n"
    r"|wyloguj|logga ?ut)\b"
)
_PARTS = re.compile(r"[/?&;=:]")
_WORD = re.compile(r"[A-Z]?[^\W\d_A-Z]+|[A-Z]+(?![a-z])")
_EXTENSION = re.compile(r"\.[a-z]{2,6}$")

# Pages are searched for these, and only the links around them are parsed.
_LABELS = (
    *("abmelden", "ausloggen", "déconnexion", "déconnecter", "cerrar sesión", "uitloggen", "afmelden"),
    *("terminar sessão", "disconnetti", "wyloguj", "logga ut", "выйти", "выход"),
    *("ログアウト", "退出", "登出", "로그아웃"),
)
_ENGLISH = r"[ _-]?o(?:ut|ff)"
_LABEL = re.compile(
    rf"\W*(?:se )?(?:(?:log|sign){_ENGLISH}|{'|'.join(_LABELS)})"
    r"(?: się|登录| now| everywhere| (?:of |from )?all \w+)?\W*(?:[(\[].*|\S+@\S+)?"
)
_CUES = [re.compile(f"{verb}{_ENGLISH}".encode()) for verb in ("log", "sign")]
_SPELLINGS = {spelling.encode().lower() for label in _LABELS for spelling in (label, label.capitalize())}
_CONTROL = re.compile(rb"<(a|button|form|input)[\s>]")
_LONGEST_CONTROL = 2000  # bytes, with an icon drawn in SVG


def _parts_of(url: str) -> Iterator[str]:
    """The steps of the path, and the names and values of the query, each as words with spaces between."""
    for part in _PARTS.split(url[url.index("/", 8) :].replace("#", "/")):
        yield " ".join(_WORD.findall(_EXTENSION.sub("", unquote_plus(part)))).lower()


def _has_part(url: str, name: re.Pattern[str]) -> bool:
    """With one more word at most: `/customer-logout`, but not `/how-to-log-out`."""
    return any(name.search(part) and len(name.sub("", part).split()) <= 1 for part in _parts_of(url))


def is_login_address(url: str) -> bool:
    path, _, query = url.partition("?")
    return (
        _has_part(path, _LOG_IN)
        or (bool(query) and _PROTOCOL.search(path.rstrip("/").rpartition("/")[2].lower()) is not None)
        or path.endswith(("/session/new", "/sessions/new"))
        or re.match(r"https?://(?:login|signin|sso|auth)\.", url) is not None
        or re.search(r"(?:^|[&=:/])(?:user)?login(?:$|[&=])", query, re.IGNORECASE) is not None
    )


@lru_cache(maxsize=1024)
def is_logout_address(url: str) -> bool:
    return _has_part(url, _LOG_OUT)


def ways_out(page: Page) -> list[str] | None:
    """Where the page's links that log out lead. None if it has none, nor a button that does."""
    markup, lower = page.markup, page.markup.lower()
    places = [found.start() for cue in _CUES for found in cue.finditer(lower)]
    places += [place for word in _SPELLINGS for place in _places_of(word, lower)]
    ways: list[str] | None = None
    for place in places:
        openings = list(_CONTROL.finditer(lower, max(0, place - _LONGEST_CONTROL), place))
        if not openings:
            continue
        start, tag = openings[-1].start(), openings[-1][1]
        closing = b"</" + tag + b">" if tag in (b"a", b"button") else b">"
        end = lower.find(closing, start, place + _LONGEST_CONTROL)
        if end < place:
            continue
        href, is_labelled = _read_control(markup[start:end] + closing)
        url = page.resolve(href) if href and not href.startswith("#") else None
        if is_labelled or (url and is_logout_address(url)):
            # A script may do the work of a link to the home page, which must still be fetched.
            ways = ways or []
            if url and tag == b"a" and url != page.url and url != f"{origin_of(url)}/":
                ways.append(url)
    return ways


def _places_of(word: bytes, text: bytes) -> Iterator[int]:
    place = -1
    while (place := text.find(word, place + 1)) >= 0:
        yield place


@lru_cache(maxsize=1024)
def _read_control(markup: bytes) -> tuple[str | None, bool]:
    """Where a link, button or form leads, and whether its label says that it logs out."""
    control = parse(markup).css_first("a, button, form, input")
    if control is None:
        return None, False
    labels = [control.text()]
    for node in control.css("[title], [aria-label], [alt], input[type=submit]"):
        labels += [node.attrs.get(name) or "" for name in ("title", "aria-label", "alt", "value")]
    is_labelled = any(_LABEL.fullmatch(" ".join(label.lower().split())) for label in labels)
    return control.attrs.get("href") or control.attrs.get("action"), is_labelled
