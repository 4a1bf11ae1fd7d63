"""What depends on every segment, and so is worked out again at each update."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np

from ranking.index.arrays import Array
from ranking.index.copies import originals_of
from ranking.index.lexicon import lexicon_arrays
from ranking.index.link_texts import url_key
from ranking.index.runs import look_up, run_starts
from ranking.index.segment import Segment


@dataclass(frozen=True)
class Summary:
    """Terms are numbered by their place in `keys`."""

    keys: Array  # every term's key, ascending
    page_counts: Array  # by term, the pages indexed with it
    segment_terms: Array  # the terms of each segment in turn, by their numbers there
    anchor_starts: Array  # by term, into the next two
    anchor_rows: Array
    anchor_counts: Array  # the links to that row whose text has the term
    originals: Array  # by row, the first row that is one result with it
    canonical: Array  # by row, whether another page names it as canonical
    # The rest make the Lexicon.
    words: Array
    word_starts: Array
    word_counts: Array
    word_letters: Array
    word_lengths: Array
    accents: Array
    accent_starts: Array


def summarise(segments: Sequence[Segment], rows: Array, redirects: Iterable[tuple[str, int]]) -> Summary:
    """`rows` are the current rows; `redirects` are other URLs that lead to them."""
    keys = np.sort(np.concatenate([segment.keys for segment in segments]))
    keys = keys[run_starts(keys)]
    page_counts = np.zeros(len(keys), np.uint32)
    url_keys, url_rows = _addresses(segments, rows, redirects)
    pairs, counts, segment_terms = [], [], []
    for segment in segments:
        terms = keys.searchsorted(segment.keys)
        segment_terms.append(terms.astype(np.uint32))
        page_counts[terms] += np.diff(segment.posting_starts)
        targets = look_up(url_keys, segment.anchor_targets)
        stored = targets >= 0
        pairs.append(terms[segment.anchor_terms[stored]] << 32 | url_rows[targets[stored]])
        counts.append(segment.anchor_counts[stored])
    postings, places = np.unique(np.concatenate(pairs), return_inverse=True)
    content_keys, sketches, canonical_keys = (
        np.concatenate([getattr(segment, name) for segment in segments])
        for name in ("content_keys", "sketches", "canonical_keys")
    )
    canonicals = np.append(url_rows, -1)[look_up(url_keys, canonical_keys)]
    named = canonicals[rows]
    return Summary(
        keys=keys,
        page_counts=page_counts,
        segment_terms=np.concatenate(segment_terms),
        anchor_starts=(postings >> 32).searchsorted(np.arange(len(keys) + 1)).astype(np.uint32),
        anchor_rows=postings.astype(np.uint32),
        anchor_counts=np.bincount(places, np.concatenate(counts), len(postings)).astype(np.float32),
        originals=originals_of(rows, content_keys, sketches, canonicals),
        canonical=np.isin(np.arange(len(canonicals)), named[named != rows]),
        **lexicon_arrays((segment.spellings, segment.spelling_counts) for segment in segments),
    )


def _addresses(
    segments: Sequence[Segment], rows: Array, redirects: Iterable[tuple[str, int]]
) -> tuple[Array, Array]:
    """The keys of the URLs that lead to a current page, ascending, and each one's row."""
    moved = np.array([(url_key(url), row) for url, row in redirects], np.uint64).reshape(-1, 2)
    keys = np.concatenate([np.concatenate([segment.url_keys for segment in segments])[rows], moved[:, 0]])
    order = keys.argsort()
    return keys[order], np.concatenate([rows, moved[:, 1].astype(np.int64)])[order]
