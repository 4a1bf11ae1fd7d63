"""Whether a host still knows who we are.

No answer tells that by itself: a page may be forbidden to this user, or have a login box in its margin. So an answer
that looks less logged in than the best so far is only a doubt, and witnesses settle it: pages that were served well.
"""

import re
from collections import Counter
from enum import IntEnum
from typing import Any, NamedTuple

from analysis.page import Page
from analysis.page.forms import forms_of
from crawler.model.outcomes import Outcome
from crawler.model.visits import Response
from crawler.policy.login_links import is_login_address, ways_out

_PASSWORD_BOX = re.compile(rb"""=\s*["']?(?:password|Password|PASSWORD)\b""")
_REFUSING_STATUSES = 403, 419, 440  # the last two are Laravel's and IIS's for a session that has expired
_WITNESSES_KEPT = 64
_WITNESSES_OF_A_WALL = 3
_MOST_DOUBLINGS = 5  # of the doubts that are let pass after a false alarm


class Look(IntEnum):
    """From the least logged in to the most."""

    WALL = 0  # 401, or a redirect to a login page
    TURNED_AWAY = 1  # 403, or a redirect to anywhere else
    LOGIN_FORM = 2
    PLAIN = 3
    LOGOUT_LINK = 4


class Sign(NamedTuple):
    look: Look
    words: str  # they complete "The page ...", and hold no query, which may have a token in it
    key: object = None  # equal where two URLs got the same answer
    ways_out: tuple[str, ...] = ()


class Witness(NamedTuple):
    url: str
    look: Look
    is_earlier: bool = False  # from an earlier run, so the site may have changed since


def sign_of(url: str, response: Response, login_page: str | None = None) -> Sign | None:
    """None if the answer says nothing about the session."""
    if response.redirect:
        place = response.redirect.partition("?")[0]
        if _last_step(place) == _last_step(url.partition("?")[0]):
            return None  # to https, to a folder's slash, or to where the page has moved
        is_wall = response.redirect.startswith(f"{login_page}?") or is_login_address(response.redirect)
        return Sign(Look.WALL if is_wall else Look.TURNED_AWAY, f"redirects to {place}", place)
    if response.status == 401 or response.status in _REFUSING_STATUSES:
        look = Look.WALL if response.status == 401 else Look.TURNED_AWAY
        return Sign(look, f"answers HTTP {response.status}", response.status)
    if response.outcome is Outcome.STORED and response.body and not response.body.startswith(b"%PDF"):
        return sign_of_page(Page(url, response.body, response.headers))
    return None


def sign_of_page(page: Page) -> Sign:
    if (ways := ways_out(page)) is not None:
        return Sign(Look.LOGOUT_LINK, "has a link that logs out", ways_out=tuple(ways))
    if _PASSWORD_BOX.search(page.markup) and any(form.asks_for_password for form in forms_of(page)):
        return Sign(Look.LOGIN_FORM, "shows a login form", hash((page.title, *page.layout.lines)))
    return Sign(Look.PLAIN, "has lost its link that logs out")


def _last_step(url: str) -> str:
    return url.split("/", 3)[3].rstrip("/").rpartition("/")[2]


class Session:
    """What one host has shown."""

    def __init__(self) -> None:
        self.has_served = False  # any page, in this run or before
        self._best = Look.PLAIN
        self._witnesses: dict[tuple[str, Look], Witness] = {}  # the latest of each folder and look
        self._login_pages: dict[object, str] = {}  # the first URL that showed each
        self._false_alarms = Counter[Look]()
        self._let_pass = Counter[Look]()

    def note(self, url: str, sign: Sign, *, is_earlier: bool = False) -> None:
        """Of an answer that stands."""
        if sign.look < Look.LOGIN_FORM:
            return
        self.has_served = True
        if sign.look is Look.LOGIN_FORM:
            self._login_pages.setdefault(sign.key, url)
            _trim(self._login_pages)
        if not is_earlier:
            self._best = max(self._best, sign.look)
        place = url.partition("?")[0].rstrip("/").rpartition("/")[0], sign.look
        self.dismiss(url)
        self._witnesses.pop(place, None)
        self._witnesses[place] = Witness(url, sign.look, is_earlier)
        _trim(self._witnesses)

    def dismiss(self, url: str) -> None:
        self._witnesses = {place: kept for place, kept in self._witnesses.items() if kept.url != url}

    def is_wall(self, url: str, sign: Sign) -> bool:
        """Also a login page that stands in for other pages."""
        return sign.look is Look.WALL or self._login_pages.get(sign.key, url) != url

    def doubts(self, url: str, sign: Sign) -> bool:
        """Where only some pages have a logout link or a login box, asking about each would double the requests."""
        if sign.look < Look.LOGIN_FORM or self.is_wall(url, sign):
            return True
        if sign.look >= self._best or is_login_address(url):
            return False
        self._let_pass[sign.look] -= 1
        return self._let_pass[sign.look] < 0

    def false_alarm(self, sign: Sign) -> None:
        self._let_pass[sign.look] = (1 << min(self._false_alarms[sign.look], _MOST_DOUBLINGS)) - 1
        self._false_alarms[sign.look] += 1

    def witnesses(self, url: str, sign: Sign) -> list[Witness]:
        """Any may be a public page, so those that are likeliest to need the session come first."""
        is_plain_refusal = sign.look in (Look.WALL, Look.LOGIN_FORM)
        able = [
            witness
            for witness in reversed(self._witnesses.values())
            if witness.url != url
            and witness.look > sign.look
            and (is_plain_refusal or not witness.is_earlier)
        ]
        steps = set(url.split("/"))
        able.sort(key=lambda witness: (-witness.look, -len(steps & set(witness.url.split("/")))))
        is_sure = able and able[0].look is Look.LOGOUT_LINK and not able[0].is_earlier
        return able[: 1 if is_sure else _WITNESSES_OF_A_WALL]


def has_turned(witness: Witness, now: Sign, doubt: Sign) -> bool:
    """Whether a witness's new answer shows that the session has ended."""
    if now.look >= witness.look:
        return False
    if now.look is Look.WALL or (now.key is not None and now.key == doubt.key):
        return True
    return not witness.is_earlier and (witness.look is Look.LOGOUT_LINK or now.look is Look.LOGIN_FORM)


def _trim(kept: dict[Any, Any]) -> None:
    if len(kept) > _WITNESSES_KEPT:
        del kept[next(iter(kept))]
