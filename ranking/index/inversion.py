"""From a segment's chunks in order to its words, its postings and its pages' sketches."""

from itertools import pairwise
from typing import NamedTuple

import numpy as np

from ranking.index import compiled
from ranking.index.arrays import Array
from ranking.index.copies import BINS, blank_sketches, sketch
from ranking.index.runs import counted, offsets_of, run_starts
from ranking.index.vocabulary import BREAK, COMPOUNDS, WORDS, TermLists

FIELDS = ("title", "body", "headings")
TITLE, BODY, HEADINGS = range(3)
#: About so many chunks are taken at a time. Their arrays fit the processor's cache.
_BATCH = 1 << 17


class Inverted(NamedTuple):
    """These are arrays of a `Segment`."""

    words: Array
    text_starts: Array
    posting_starts: Array
    posting_pages: Array
    posting_counts: Array
    sketches: Array


def invert(chunks: Array, lists: TermLists, fields: Array, hashes: Array, page_count: int) -> Inverted:
    """A 0 among `chunks` ends each text. `fields` has 3 times each text's page, plus its field.

    `hashes` has 32 bits for each term.
    """
    if not compiled.ROUTINE:
        return _invert(chunks, lists, fields, hashes, page_count)
    given = chunks, lists.starts[:, WORDS], lists.terms, fields, hashes
    found = compiled.ROUTINE.invert(*(np.ascontiguousarray(each, np.uint32) for each in given), page_count)
    words, text_starts, starts = (np.frombuffer(each, np.uint32) for each in found[:3])
    pages, counts, sketches = (np.frombuffer(each, np.uint16) for each in found[3:])
    return Inverted(
        words, text_starts, starts, pages, counts.reshape(-1, len(FIELDS)), sketches.reshape(-1, BINS)
    )


def _invert(chunks: Array, lists: TermLists, fields: Array, hashes: Array, page_count: int) -> Inverted:
    text_starts = np.concatenate([[0], np.flatnonzero(chunks == 0) + 1])
    page_texts = run_starts(fields // len(FIELDS))
    cuts = [*page_texts[run_starts(text_starts[page_texts] // _BATCH)].tolist(), len(fields)]
    sketches = blank_sketches(page_count)
    runs, postings = [np.empty(0, np.uint32)], [(np.empty(0, np.int64), np.empty(0, np.int64))]
    for first, end in pairwise(cuts):
        batch = chunks[text_starts[first] : text_starts[end]].astype(np.intp)
        chunk_fields = fields[first:end].repeat(np.diff(text_starts[first : end + 1]))
        (terms, lengths), (compounds, compound_counts) = lists.of(batch, WORDS), lists.of(batch, COMPOUNDS)
        runs.append(np.insert(terms, offsets_of(lengths)[:-1][batch == 0], BREAK))
        term_fields = chunk_fields.repeat(lengths)
        in_body = term_fields % len(FIELDS) == BODY
        sketch(sketches, hashes.take(terms[in_body]), term_fields[in_body] // len(FIELDS))
        pairs = np.concatenate([terms, compounds], dtype=np.int64) << 18
        postings.append(counted(pairs | np.concatenate([term_fields, chunk_fields.repeat(compound_counts)])))
    words = np.concatenate(runs)
    word_starts = np.concatenate([[0], np.flatnonzero(words == BREAK) + 1]).astype(np.uint32)
    return Inverted(words, word_starts, *_by_term(postings, len(hashes)), sketches)


def _by_term(batches: list[tuple[Array, Array]], term_count: int) -> tuple[Array, Array, Array]:
    """From the counts of each term and field of a page to postings: starts by term, pages, and counts by field."""
    most = np.iinfo(np.uint16).max
    # A term takes 29 bits, a page's field 18 and the count 16, so that one plain sort orders them all.
    packed = np.concatenate([pairs << 16 | np.minimum(times, most) for pairs, times in batches])
    packed.sort()
    pages, fields = np.divmod((packed >> 16).astype(np.uint32) & 0x3FFFF, len(FIELDS))
    postings = run_starts((packed >> 16) - fields)
    counts = np.zeros((len(postings), len(FIELDS)), np.uint16)
    counts[np.arange(len(postings)).repeat(np.diff(postings, append=len(packed))), fields] = packed & most
    starts = (packed[postings] >> 34).searchsorted(np.arange(term_count + 1))
    return starts.astype(np.uint32), pages[postings].astype(np.uint16), counts
