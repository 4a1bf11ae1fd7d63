"""Reading a segment's words in order: where some words stand, and which pages have a phrase."""

from collections.abc import Sequence
from functools import reduce
from typing import NamedTuple

import numpy as np

from ranking.index.arrays import Array
from ranking.index.runs import look_up, offsets_of, positions_in
from ranking.index.segment import TEXTS_BEFORE_HEADINGS, Segment

MOST_WORDS = 32
IN_TITLE = -TEXTS_BEFORE_HEADINGS
#: Checking a phrase page by page costs about this many times more a word than scanning a segment.
_SCAN_ADVANTAGE = 12


class Occurrences(NamedTuple):
    """An entry for each place where some of the words stand. A page's entries are together, and in order."""

    owners: Array  # the page's place among those that were asked for
    sections: Array  # the section's number; IN_TITLE in the title, and -1 in the metadata
    in_heading: Array
    positions: Array  # in that text
    text_lengths: Array
    words: Array  # a bit for each of the words that stands there


class Marks(NamedTuple):
    """Terms to look for, and the bit that each sets."""

    keys: Array
    bits: Array


def occurrences_in(segment: Segment, pages: Array, words: Marks, parts: Marks, most: int) -> Occurrences:
    """In the first `most` words of each page. `parts` mark the names that have them."""
    marked, bits = [look_up(segment.keys, words.keys)], [words.bits]
    for part, bit in zip(look_up(segment.keys, parts.keys).tolist(), parts.bits, strict=True):
        low, high = segment.name_parts.searchsorted([part << 32, (part + 1) << 32])
        marked.append(segment.name_parts[low:high] & 0xFFFFFFFF)
        bits.append(np.full(high - low, bit))
    sought = np.concatenate(marked)
    is_sought = np.zeros(len(segment.keys) + 1, bool)  # the spare place takes the -1 of unknown terms
    is_sought[sought] = True
    # Only the places of the sought terms are ever read, and clearing the rest would take longer than all else.
    marks = np.empty(len(is_sought), np.uint32)
    marks[sought] = 0
    np.bitwise_or.at(marks, sought, np.concatenate(bits))
    terms, starts, offsets = words_of(segment, pages, most)
    places = np.flatnonzero(is_sought.take(terms))
    owners = np.arange(len(pages)).repeat(np.diff(places.searchsorted(offsets)))
    positions = (places + (starts - offsets[:-1])[owners]).astype(np.uint32)
    texts = segment.text_starts.searchsorted(positions, side="right") - 1
    begins = segment.text_starts[texts]
    lengths = segment.text_starts[texts + 1] - begins - 1
    first = segment.page_texts[pages] + TEXTS_BEFORE_HEADINGS
    headings = ((segment.page_texts[pages + 1] - first) // 2)[owners]
    numbers = texts - first[owners]
    sections, in_heading = (
        np.where(numbers < headings, numbers, numbers - headings),
        (numbers >= 0) & (numbers < headings),
    )
    return Occurrences(owners, sections, in_heading, positions - begins, lengths, marks[terms[places]])


def _word_spans(segment: Segment, pages: Array) -> tuple[Array, Array]:
    starts = segment.text_starts[segment.page_texts[pages]].astype(np.int64)
    return starts, segment.text_starts[segment.page_texts[pages + 1]] - starts


def words_of(segment: Segment, pages: Array, most: int) -> tuple[Array, Array, Array]:
    """The first terms of the pages, joined; and where each page starts in the segment, and among these."""
    starts, lengths = _word_spans(segment, pages)
    lengths = np.minimum(lengths, most)
    spans = zip(starts.tolist(), (starts + lengths).tolist(), strict=True)
    return np.concatenate([segment.words[start:end] for start, end in spans]), starts, offsets_of(lengths)


def pages_with(segment: Segment, pages: Array, keys: Sequence[Array]) -> Array:
    """The pages in which a term of each word follows one of the word before; at least all such among `pages`."""
    terms = [known[known >= 0] for known in (look_up(segment.keys, of_word) for of_word in keys)]
    if not all(map(len, terms)):
        return pages[:0]
    rarest = int(
        np.argmin([(segment.posting_starts[t + 1] - segment.posting_starts[t]).sum() for t in terms])
    )
    starts, lengths = _word_spans(segment, pages)
    if lengths.sum() * _SCAN_ADVANTAGE < len(segment.words):
        positions = positions_in(starts, lengths)
        firsts = positions[_is_among(segment.words[positions], terms[rarest])] - rarest
    else:
        firsts = np.flatnonzero(_is_among(segment.words, terms[rarest])) - rarest
    firsts = firsts[(firsts >= 0) & (firsts + len(terms) <= len(segment.words))]
    for offset, of_word in enumerate(terms):
        firsts = firsts[_is_among(segment.words[firsts + offset], of_word)]
    found: Array = segment.text_starts[segment.page_texts].searchsorted(firsts, side="right") - 1
    return found


def _is_among(words: Array, terms: Array) -> Array:
    """For so few terms, np.isin is several times slower."""
    among: Array = reduce(np.logical_or, (words == term for term in terms.tolist()))
    return among
