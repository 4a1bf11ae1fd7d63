"""Pages that are one result: copies, near copies, and those that name another as canonical.

Near copies are found by one-permutation MinHash (Li, Owen and Zhang, 2012) over runs of three words.
"""

import numpy as np

from ranking.index.arrays import Array
from ranking.index.runs import run_starts

BINS = 64
_EMPTY = np.iinfo(np.uint16).max
#: Pages are compared if they agree in all four bins of one of so many groups.
_BANDS = 8
#: The share of their runs of words that near copies have in common.
_NEAR = 0.85
#: In a shorter text, the one word that differs is the point.
_FEWEST_WORDS = 50
#: More pages than this that name one canonical, and are no copies of each other, are a template's mistake.
_MOST_VARIANTS = 20


def blank_sketches(page_count: int) -> Array:
    """By page, the least hash in each bin."""
    return np.full((page_count, BINS), _EMPTY, np.uint16)


def sketch(least: Array, hashes: Array, pages: Array) -> None:
    """Fill in the sketches of some pages. `hashes` holds 32 bits for each of their words, in order."""
    runs = hashes[:-2] * np.uint32(0x9E3779B1)
    runs += hashes[1:-1]
    runs *= np.uint32(0x85EBCA6B)
    runs += hashes[2:]
    runs, pages = runs[within := pages[:-2] == pages[2:]], pages[:-2][within]
    np.minimum.at(least.ravel(), pages * np.uint32(BINS) + (runs >> 26), (runs >> 10).astype(np.uint16))


def without_short(sketches: Array, word_counts: Array) -> Array:
    """Blank for the pages that are too short to have near copies."""
    return np.where(word_counts[:, None] < _FEWEST_WORDS, np.uint16(_EMPTY), sketches)


def originals_of(rows: Array, content_keys: Array, sketches: Array, canonicals: Array) -> Array:
    """By row, the first of the current `rows` that is one result with it. `canonicals` holds a row, or -1."""
    originals = np.arange(len(content_keys))
    originals[rows] = _firsts(rows, content_keys[rows])
    leaders = rows[(originals[rows] == rows) & (sketches[rows] != _EMPTY).any(axis=1)]
    for band in range(_BANDS):
        # A page is compared with the first of a group and never joins two, so that likeness cannot drift.
        leaders = leaders[originals[leaders] == leaders]
        firsts = _firsts(leaders, sketches.view(np.uint64)[leaders, band])
        later, firsts = leaders[firsts != leaders], firsts[firsts != leaders]
        alike = _likeness(sketches[later], sketches[firsts]) >= _NEAR
        originals[later[alike]] = firsts[alike]
    originals = _roots(originals)
    naming = rows[(canonicals[rows] >= 0) & (originals[canonicals[rows]] != originals[rows])]
    pairs = np.unique(np.column_stack([originals[naming], originals[canonicals[naming]]]), axis=0)
    pairs = pairs[np.bincount(pairs[:, 1])[pairs[:, 1]] <= _MOST_VARIANTS]
    while len(pairs := pairs[originals[pairs[:, 0]] != originals[pairs[:, 1]]]):
        np.minimum.at(originals, originals[pairs].max(axis=1), originals[pairs].min(axis=1))
        originals = _roots(originals)
    return originals.astype(np.uint32)


def _firsts(rows: Array, keys: Array) -> Array:
    """For each of the ascending rows, the first with its key."""
    order = keys.argsort(kind="stable")
    starts = run_starts(keys[order])
    firsts = np.empty_like(rows)
    firsts[order] = rows[order[starts]].repeat(np.diff(starts, append=len(rows)))
    return firsts


def _likeness(ours: Array, theirs: Array) -> Array:
    used = (ours != _EMPTY) | (theirs != _EMPTY)
    share: Array = ((ours == theirs) & used).sum(axis=1) / used.sum(axis=1)
    return share


def _roots(parents: Array) -> Array:
    while not np.array_equal(above := parents[parents], parents):
        parents = above
    return parents
