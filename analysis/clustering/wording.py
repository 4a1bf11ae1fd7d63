"""The words of a page that a template may have fixed: those of its title, headings, labels and buttons.

Whether a word is fixed shows only beside other pages, so this lists the candidates, as hashes.
"""

import re
from collections.abc import Callable, Iterable, Sequence
from enum import IntEnum
from functools import lru_cache
from zlib import crc32

import numpy as np
from numpy.typing import NDArray

from analysis.arrays import Indices
from analysis.page import Page
from analysis.page.layout import unpack_texts
from analysis.page.markup_walk import Element, for_each_element
from analysis.page.parsing import one_line

#: Distinct hashes. The lowest two bits of each give its `Sort`.
Wording = NDArray[np.uint32]
#: Reads the pages at some rows. That takes a parse of each, so it is asked only where it may matter.
ReadWordings = Callable[[Indices], Sequence[Wording]]

#: Raise it when a page's wording changes, since wordings are cached.
VERSION = "2"
NO_WORDING: Wording = np.empty(0, np.uint32)


class Sort(IntEnum):
    """The sorts of token that tell of a template."""

    MARKUP = 0  # the structure bits
    DECLARED = 1  # the classes of <html> and <body>, meta names, og:type, style sheets and scripts
    TITLE = 2  # a word of the title or of an <h1>
    HEADING = 3  # a whole heading, table header, term, label or button
    ADDRESS = 4  # a trait of the URL, or a section that links to the page; in a hash it takes MARKUP's place


_WORD = re.compile(r"[^\W\d_]{2,}")
_SERIAL = re.compile(r"[0-9a-f]{8,}|\d+")
_LONGEST_PHRASE, _LONGEST_TITLE = 60, 300


def wording_of(page: Page) -> Wording:
    walk = page.label_walk
    classes = _SERIAL.sub("0", " ".join(unpack_texts(walk.body_classes))).split()
    hashes = {
        *_resource_hashes(walk.resources),
        *[_hash(name, Sort.DECLARED) for name in classes],
        *[_hash(word, Sort.TITLE) for word in _title_words(page)],
        *filter(None, map(_label_hash, set(unpack_texts(walk.labels)))),
    }
    return np.array(sorted(hashes), np.uint32)


def with_address(wording: Wording, traits: Iterable[str]) -> Wording:
    hashes = {crc32(trait.encode(errors="replace")) & ~3 for trait in traits}
    return np.concatenate([wording, np.fromiter(hashes, np.uint32)])


def sorts_of(wording: Wording) -> Indices:
    return np.where(wording & 3, wording & 3, Sort.ADDRESS)


def no_wordings(rows: Indices) -> list[Wording]:
    """For judging by markup alone."""
    return [NO_WORDING] * len(rows)


def _hash(text: str, sort: Sort) -> int:
    return crc32(text.encode()) & ~3 | sort


@for_each_element
def _resource_hashes(element: Element) -> int:
    given = element.attributes
    name, value = given.get("property") or given.get("name") or given.get("rel") or "", ""
    if name == "og:type":
        value = given.get("content", "")
    elif name in ("", "stylesheet"):
        value = (given.get("src") or given.get("href", "")).partition("?")[0].rpartition("/")[2]
    return _hash(_SERIAL.sub("0", f"{name}:{value}"), Sort.DECLARED)


def _title_words(page: Page) -> set[str]:
    """Less those that the page's links have: such a word names a section or a subject, not a kind of page."""
    titles = [page.title, *unpack_texts(page.label_walk.main_headings)]
    words = set(_WORD.findall(" ".join([title[:_LONGEST_TITLE] for title in titles]).lower()))
    links = set(unpack_texts(page.label_walk.links))
    return words - set(
        _WORD.findall(" ".join([t for t in links if len(t.strip()) <= _LONGEST_PHRASE]).lower())
    )


@lru_cache(maxsize=1024)
def _label_hash(text: str) -> int | None:
    phrase = one_line(text)
    is_label = len(phrase) <= _LONGEST_PHRASE and _WORD.search(phrase)
    return _hash(_SERIAL.sub("0", phrase), Sort.HEADING) if is_label else None
