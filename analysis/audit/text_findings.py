"""Findings in what pages say: titles, descriptions, and copies of other pages."""

from collections.abc import Callable, Iterable, Iterator

import numpy as np
from numpy.typing import NDArray

from analysis.arrays import Indices
from analysis.audit.inventory import Inventory
from analysis.audit.kinds import Finding, Kind
from analysis.audit.marks import Marks
from analysis.audit.near_duplicates import BINS, near_duplicates, sketch
from analysis.progress import Progress

_BATCH_CHARACTERS = 200_000  # small enough to stay in the processor's cache
_BATCH_PAGES = 500
_FIELDS = {
    "title": (Kind.MISSING_TITLE, Kind.REPEATED_TITLE),
    "description": (Kind.MISSING_DESCRIPTION, Kind.REPEATED_DESCRIPTION),
}

#: The marks of the pages at some places.
MarksAt = Callable[[Indices], Iterator[Marks]]


class Wordings:
    """A few bytes of each page's title and description. `add` every page, and then ask for the `findings`.

    A page that is a copy of another, or says that it is, gets no finding that follows from that.
    """

    def __init__(self, pages: Inventory) -> None:
        self._pages, self._hosts = pages, pages.facts["host"].tolist()
        self._keys = {field: np.zeros(len(pages), np.int64) for field in _FIELDS}  # 0 where it is empty
        self._has_content = np.zeros(len(pages), bool)

    def add(self, place: int, marks: Marks) -> None:
        self._has_content[place] = marks.has_content
        for field, keys in self._keys.items():
            if value := getattr(marks, field):
                keys[place] = hash((self._hosts[place], value.casefold()))

    def findings(
        self, marks_at: MarksAt, main_texts: Iterable[str] | None, progress: Progress
    ) -> Iterator[Finding]:
        """Near-duplicates are looked for only if the pages' `main_texts` are given."""
        pages, urls = self._pages, self._pages.urls
        compared = ~pages.declared_copies & ~pages.facts["shell"]
        originals = pages.first_alike(pages.facts["digest"], compared)
        is_copy = originals != np.arange(len(pages))
        for place in np.flatnonzero(is_copy).tolist():
            yield Finding(Kind.DUPLICATE, place, urls[place], urls[originals[place]])
        compared &= ~is_copy
        if main_texts is not None:
            near = near_duplicates(_sketches(main_texts, len(pages), progress), np.flatnonzero(compared))
            for place, original, share in zip(*(column.tolist() for column in near), strict=True):
                yield Finding(
                    Kind.NEAR_DUPLICATE, place, urls[place], urls[original], f"about {share:.0%} alike"
                )
        indexed = self._has_content & ~pages.facts["noindex"] & ~pages.facts["is_document"]
        for field, (missing, _) in _FIELDS.items():
            keys = self._keys[field]
            for place in np.flatnonzero((keys == 0) & indexed).tolist():
                yield Finding(missing, place, urls[place])
            yield from _repeats(pages, marks_at, field, keys, compared & indexed & (keys != 0))


def _sketches(texts: Iterable[str], count: int, progress: Progress) -> NDArray[np.uint8]:
    sketches = np.zeros((count, BINS), np.uint8)
    batch, characters = list[str](), 0
    for done, text in enumerate(texts, 1):
        batch.append(text)
        characters += len(text)
        if characters > _BATCH_CHARACTERS or len(batch) == _BATCH_PAGES or done == count:
            sketches[done - len(batch) : done] = sketch(batch)
            batch, characters = [], 0
            progress("Comparing texts", done, count)
    return sketches


def _repeats(
    pages: Inventory, marks_at: MarksAt, field: str, keys: Indices, among: NDArray[np.bool_]
) -> Iterator[Finding]:
    """Every page of each group, group by group."""
    firsts = pages.first_alike(keys, among)
    sizes = np.bincount(firsts, minlength=len(pages))
    places = np.flatnonzero(sizes[firsts] > 1)
    places = places[np.argsort(firsts[places], kind="stable")]
    leaders, start = np.flatnonzero(sizes > 1), 0
    for size, marks in zip(sizes[leaders].tolist(), marks_at(leaders), strict=True):
        for place in places[start : start + size].tolist():
            yield Finding(_FIELDS[field][1], place, pages.urls[place], detail=getattr(marks, field))
        start += size
