"""Ends calendars, session ids, filter combinations and other endless runs of URLs.

No URL is cut for its looks alone. Its family must have brought nothing new for many pages in a row (no
new words, pictures or ways out), and it must have been found within such a family.
"""

import re
from dataclasses import dataclass, field
from itertools import pairwise
from typing import TypeVar
from urllib.parse import unquote

from analysis.page import Page
from analysis.page.parsing import without
from crawler.model.targets import Target
from crawler.model.visits import Visit
from crawler.policy.trap_shapes import (
    CALENDAR,
    CALENDAR_WORDS,
    CHAIN,
    FILTERS,
    MAZE,
    SESSION,
    Family,
    family_of,
    runaway,
)

T = TypeVar("T")

_WORD = re.compile(r"\b[^\W\d_]+\b")
_NUMBER = re.compile(r"\d{1,18}")
_CALENDAR_WORD = re.compile(CALENDAR_WORDS)
_NEW_LETTERS = 30  # about a short sentence
_SLIGHT = 0.05  # a page with only a new number or a word or two uses up this much patience
_QUIET = 20  # after so many pages without new text, a family is no longer a way out of another
_MAX_REMEMBERED = 200_000


@dataclass(slots=True)
class _Record:
    unread: int  # pages to take on trust, since reading each would slow an honest site
    dull: float = 0.0
    quiet: int = 0
    lively: int = 0


@dataclass
class Traps:
    _records: dict[str, _Record] = field(default_factory=dict)
    _seen: set[int] = field(default_factory=set)

    def reason_to_cut(self, target: Target) -> str | None:
        if reason := runaway(target.url):
            return reason
        family = family_of(target.url, target.depth) if target.suspect else None
        record = self._records.get(family.key) if family else None
        if not family or not record or record.dull < family.patience:
            return None
        if any(hash((family.key, part)) not in self._seen for part in family.parts):
            return None
        return f"an endless {family.kind}"

    def suspects(self, page: Visit, new_links: list[str]) -> list[bool]:
        """Take note of a stored page, and say which of its links may be cut if their family runs dry."""
        url = page.target.url
        family = family_of(url, page.target.depth)
        if family and (self._is_dull(page, family, new_links) or family.kind == MAZE):
            return [True] * len(new_links)
        # Each filter on a page offers every other, so these multiply long before any page is seen to be dull.
        same_page = url[: url.index("?") + 1] if "?" in url else None
        return [bool(same_page and link.startswith(same_page) and _has_filters(link)) for link in new_links]

    def _is_dull(self, page: Visit, family: Family, new_links: list[str]) -> bool:
        if len(self._seen) + 4 * len(self._records) > _MAX_REMEMBERED:
            self._seen.clear()
            self._records.clear()
        record = self._record_of(family)
        if self._new([(family.key, part) for part in family.parts]):
            record.dull = record.quiet = 0
            return False
        if record.unread:
            record.unread -= 1
            return False
        cost = self._cost(page, family)
        if cost == 0:
            record.dull = record.quiet = 0
            record.lively += 1
            record.unread = 20 if record.lively >= 5 else 0
            return False
        record.quiet, record.lively = record.quiet + 1, 0
        # A link that carries this page's address ("log in and come back") leads nowhere new.
        here = unquote(page.target.url.partition("?")[2] or page.target.url.split("/", 3)[3])
        onward = (link for link in new_links if here not in unquote(unquote(link.partition("?")[2])))
        linked = {family_of(link, page.target.depth + 1) for link in onward}
        others = [other for other in linked if other is None or other.key != family.key]
        if [other for other in others if self._is_way_out(other)]:  # not any(): each call counts a link
            record.dull = 0
            return False
        record.dull += _SLIGHT if others and family.kind == CHAIN else cost
        return True

    def _is_way_out(self, family: Family | None) -> bool:
        if family is None:
            return True
        record = self._record_of(family)
        record.quiet += 1  # a family that is linked to and never gives a page (feeds, errors) goes quiet too
        return family.kind != SESSION and record.quiet < _QUIET

    def _record_of(self, family: Family) -> _Record:
        return self._records.setdefault(family.key, _Record(unread=min(10, family.patience // 3)))

    def _cost(self, page: Visit, family: Family) -> float:
        """0 for new text or pictures, 1 for nothing new. What merely echoes the URL is not new."""
        tree = without(
            Page(page.target.url, page.response.body, page.response.headers).tree, "script", "style"
        )
        text, url = tree.text(separator="\0").lower(), page.target.url.lower()
        echoes = set(_WORD.findall(url))
        runs = [
            "".join(
                word
                for word in _WORD.findall(run)
                if word not in echoes and not _CALENDAR_WORD.fullmatch(word)
            )
            for run in text.split("\0")
        ]
        letters = sum(map(len, self._new(runs)))
        pictures = [(node.attrs.get("src") or "").partition("?")[0] for node in tree.css("img")]
        near = {int(number) + step for number in _NUMBER.findall(url) for step in (-1, 0, 1)}
        written = list(map(int, _NUMBER.findall(text)))
        numbers: set[object] = {number for number in written if number not in near}
        # Small numbers are days and weeks, unless they make a new series of readings.
        if family.kind == CALENDAR:
            readings = tuple(n for before, n in pairwise([0, *written]) if n != before + 1 and n not in near)
            numbers = {*(n for n in readings if n > 53), *[readings] * (len(readings) > 1)}
        new_numbers = self._new([(family.key, number) for number in numbers])
        if self._new(pictures) or letters >= _NEW_LETTERS:
            return 0
        return _SLIGHT if letters or new_numbers else 1

    def _new(self, items: list[T]) -> list[T]:
        new = [item for item in dict.fromkeys(items) if hash(item) not in self._seen]
        self._seen.update(map(hash, new))
        return new


def _has_filters(url: str) -> bool:
    family = family_of(url, 0)
    return family is not None and family.kind == FILTERS
