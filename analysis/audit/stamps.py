"""Stamps: the times and tokens that tell when a page was made, and nothing of what it says.

A date alone proves nothing, since an event may be moved. It is a stamp if the words before it say so, if it
is exact to the second, or if it changed in the same line all over the site.
"""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

#: Of a site's pages. Lists, forms and the home page have no event's date or article's price.
SITE_WIDE = 0.8
_FEWEST_PAGES = 3
_LONGEST_LINE = 300

_MONTH = r"(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*\.?"
_WEEKDAY = r"(?:(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*\.?,? +)?"
_DAY = r"\d\d?(?:st|nd|rd|th|\.)?"
_DATE = rf"{_WEEKDAY}(?:\d{{1,4}}[-/.]\d\d?[-/.]\d{{1,4}}|{_DAY} {_MONTH},? \d{{4}}|{_MONTH} +{_DAY}(?:,? \d{{4}})?)"
_ZONE = r"(?:[.,]\d+)?(?: ?[ap]m)?(?:z|[+-]\d\d:?\d\d)?"
_EXACT = rf"{_DATE}(?:t|,? (?:at )?)\d\d?:\d\d:\d\d{_ZONE}"
_TOKEN = r"\b(?=[\w-]*\d)(?:[0-9a-f]{7,}|[0-9a-f-]{36}|[\w-]{20,})\b(?:\.\d+)?"
_MOMENT = rf"{_EXACT}|{_DATE}|\d\d?:\d\d(?::\d\d)?{_ZONE}|{_TOKEN}|[\d.]+ ?(?:ms|s|secs?|seconds?)\b"
_MAKING = "generated|buil[dt]|rendered|compiled|deployed|served|cached|last updated|last modified|token|nonce"

_MOMENTS = re.compile(_MOMENT, re.IGNORECASE)
_EXACT_TIMES = re.compile(rf"{_EXACT}|(?<=\bbuild )#?\d+\b", re.IGNORECASE)
_SAYS_MADE = re.compile(rf"\b(?:{_MAKING})\b", re.IGNORECASE)
_TOKEN_IN_QUERY = re.compile(r"(?<==)(?=[^&]*\d)(?:[\w.%-]{16,}|\d{10,13})(?=&|$)")


@dataclass(frozen=True)
class Stamps:
    #: Lines, without their moments, that changed all over the site.
    site_wide: frozenset[str] = frozenset()

    @classmethod
    def learn(cls, pairs: Sequence[tuple[Sequence[str], Sequence[str]]]) -> "Stamps":
        """From the old and new lines of some pages of a site on which nearly all pages changed."""
        counts = Counter(
            line
            for old, new in pairs
            for line in _blanked(set(old) - set(new)) & _blanked(set(new) - set(old))
        )
        enough = max(_FEWEST_PAGES, SITE_WIDE * len(pairs))
        return cls(frozenset(line for line, count in counts.items() if count >= enough))

    def blank(self, line: str) -> str:
        """The line with a mark in place of each stamp."""
        if len(line) > _LONGEST_LINE:
            return line
        if (blanked := _MOMENTS.sub("\0", line)) in self.site_wide:
            return blanked
        start = made.end() if (made := _SAYS_MADE.search(line)) else len(line)
        return _EXACT_TIMES.sub("\0", line[:start] + _MOMENTS.sub("\0", line[start:]))


def without_tokens(url: str) -> str:
    """Forms and caches hand out links that differ at every request."""
    path, mark, query = url.partition("?")
    return path + mark + _TOKEN_IN_QUERY.sub("", query) if query else url


def _blanked(lines: set[str]) -> set[str]:
    return {_MOMENTS.sub("\0", line) for line in lines if len(line) <= _LONGEST_LINE}
