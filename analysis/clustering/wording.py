"""The words of a page that a template may have fixed: those of its title, headings, labels and buttons.

Whether a word is fixed shows only beside other pages, so this lists the candidates, as hashes.
"""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from enum import IntEnum
from zlib import crc32

import numpy as np
from numpy.typing import NDArray

from analysis.arrays import Indices
from analysis.page import Page

#: Distinct hashes. The lowest two bits of each give its `Sort`.
Wording = NDArray[np.uint32]
#: Reads the pages at some rows. That takes a parse of each, so it is asked only where it may matter.
ReadWordings = Callable[[Indices], Sequence[Wording]]

#: Raise it when a page's wording changes, since wordings are cached.
VERSION = "1"
NO_WORDING: Wording = np.empty(0, np.uint32)


class Sort(IntEnum):
    """The sorts of token that tell of a template."""

    MARKUP = 0  # the structure bits
    DECLARED = 1  # the classes of <html> and <body>, meta names, og:type, style sheets and scripts
    TITLE = 2  # a word of the title or of an <h1>
    HEADING = 3  # a whole heading, table header, term, label or button
    ADDRESS = 4  # a trait of the URL, or a section that links to the page; in a hash it takes MARKUP's place


_HEADINGS = "h2, h3, h4, h5, h6, th, dt, label, legend, button, caption, summary"
_WORD = re.compile(r"[^\W\d_]{2,}")
_SERIAL = re.compile(r"[0-9a-f]{8,}|\d+")
_LONGEST_PHRASE, _LONGEST_TITLE = 60, 300
_MOST_ELEMENTS = 300  # of one sort: a long page says no more about its template than its start does


def wording_of(page: Page) -> Wording:
    sorts = {Sort.DECLARED: _declared(page), Sort.TITLE: _title_words(page), Sort.HEADING: _headings(page)}
    hashes = {crc32(text.encode()) & ~3 | sort for sort, texts in sorts.items() for text in texts}
    return np.array(sorted(hashes), np.uint32)


def with_address(wording: Wording, traits: Iterable[str]) -> Wording:
    hashes = {crc32(trait.encode(errors="replace")) & ~3 for trait in traits}
    return np.concatenate([wording, np.fromiter(hashes, np.uint32)])


def sorts_of(wording: Wording) -> Indices:
    return np.where(wording & 3, wording & 3, Sort.ADDRESS)


def no_wordings(rows: Indices) -> list[Wording]:
    """For judging by markup alone."""
    return [NO_WORDING] * len(rows)


def _declared(page: Page) -> Iterator[str]:
    for node in page.css("head meta, head link, script[src]")[:_MOST_ELEMENTS]:
        given = node.attributes
        name, value = given.get("property") or given.get("name") or given.get("rel") or "", ""
        if name == "og:type":
            value = given.get("content") or ""
        elif name in ("", "stylesheet"):
            value = (given.get("src") or given.get("href") or "").partition("?")[0].rpartition("/")[2]
        yield _SERIAL.sub("0", f"{name}:{value}")
    if body := page.tree.body:
        yield from _SERIAL.sub("0", body.attrs.get("class") or "").split()


def _title_words(page: Page) -> set[str]:
    """Less those that the page's links have: such a word names a section or a subject, not a kind of page."""
    titles = [page.title, *(node.text(separator=" ") for node in page.css("h1")[:3])]
    words = {word for title in titles for word in _WORD.findall(title[:_LONGEST_TITLE].lower())}
    links = page.css("a[href]:not(h1 a)")[:_MOST_ELEMENTS] if words else []
    texts = (link.text(separator=" ") for link in links)
    return words - set(_WORD.findall(" ".join(t for t in texts if len(t.strip()) <= _LONGEST_PHRASE).lower()))


def _headings(page: Page) -> Iterator[str]:
    """Less those that are links to other pages, as the headlines of a list are."""
    for node in page.css(_HEADINGS)[:_MOST_ELEMENTS]:
        text = node.text(deep=False)
        if not text.strip() and not node.css_first("a[href]:not([href^='#'], [href^='?'])"):
            text = node.text()
        phrase = " ".join(text.split())
        if len(phrase) <= _LONGEST_PHRASE and _WORD.search(phrase):
            yield _SERIAL.sub("0", phrase)
