"""Findings in what pages say: titles, descriptions, and copies of other pages."""

from collections.abc import Callable, Iterator
from typing import Protocol

import numpy as np
from numpy.typing import NDArray

from analysis.arrays import Indices
from analysis.audit.inventory import Inventory
from analysis.audit.kinds import Finding, Kind
from analysis.audit.near_duplicates import BINS, near_duplicates, sketch
from analysis.progress import Progress

_BATCH_CHARACTERS = 200_000  # small enough to stay in the processor's cache
_BATCH_PAGES = 500
_FIELDS = {
    "title": (Kind.MISSING_TITLE, Kind.REPEATED_TITLE),
    "description": (Kind.MISSING_DESCRIPTION, Kind.REPEATED_DESCRIPTION),
}


class PageText(Protocol):
    @property
    def title(self) -> str: ...
    @property
    def description(self) -> str: ...
    @property
    def main_text(self) -> str: ...


#: The texts of the pages at some places.
Texts = Callable[[Indices], Iterator[PageText]]


class _Digests:
    """What is kept of each page's text, a few bytes a page. A key is 0 where the field is empty."""

    def __init__(self, pages: Inventory, texts: Texts, progress: Progress) -> None:
        self.keys = {field: np.zeros(len(pages), np.int64) for field in _FIELDS}
        self.sketches = np.zeros((len(pages), BINS), np.uint8)
        batch: list[str] = []
        characters = 0
        for place, (host, text) in enumerate(
            zip(pages.facts["host"].tolist(), texts(np.arange(len(pages))), strict=True)
        ):
            for field, keys in self.keys.items():
                if value := getattr(text, field).strip():
                    keys[place] = hash((host, value.casefold()))
            batch.append(text.main_text)
            characters += len(text.main_text)
            if characters > _BATCH_CHARACTERS or len(batch) == _BATCH_PAGES or place + 1 == len(pages):
                self.sketches[place + 1 - len(batch) : place + 1] = sketch(batch)
                batch, characters = [], 0
                progress("Comparing texts", place + 1, len(pages))


def text_findings(pages: Inventory, texts: Texts, progress: Progress) -> Iterator[Finding]:
    """A page that is a copy of another, or says that it is, gets no finding that follows from that."""
    digests, urls = _Digests(pages, texts, progress), pages.urls
    compared = ~pages.declared_copies() & ~pages.facts["shell"]
    originals = pages.first_alike(pages.facts["digest"], compared)
    is_copy = originals != np.arange(len(pages))
    for place in np.flatnonzero(is_copy).tolist():
        yield Finding(Kind.DUPLICATE, place, urls[place], urls[originals[place]])
    compared &= ~is_copy
    near = near_duplicates(digests.sketches, np.flatnonzero(compared))
    for place, original, share in zip(*(column.tolist() for column in near), strict=True):
        yield Finding(Kind.NEAR_DUPLICATE, place, urls[place], urls[original], f"about {share:.0%} alike")
    indexed = ~pages.facts["noindex"] & ~pages.facts["is_document"]
    for field, (missing, _) in _FIELDS.items():
        keys = digests.keys[field]
        for place in np.flatnonzero((keys == 0) & indexed).tolist():
            yield Finding(missing, place, urls[place])
        yield from _repeats(pages, texts, field, keys, compared & indexed & (keys != 0))


def _repeats(
    pages: Inventory, texts: Texts, field: str, keys: Indices, among: NDArray[np.bool_]
) -> Iterator[Finding]:
    """Every page of each group, group by group."""
    firsts = pages.first_alike(keys, among)
    sizes = np.bincount(firsts, minlength=len(pages))
    places = np.flatnonzero(sizes[firsts] > 1)
    places = places[np.argsort(firsts[places], kind="stable")]
    leaders, start = np.flatnonzero(sizes > 1), 0
    for size, text in zip(sizes[leaders].tolist(), texts(leaders), strict=True):
        for place in places[start : start + size].tolist():
            yield Finding(_FIELDS[field][1], place, pages.urls[place], detail=getattr(text, field))
        start += size
