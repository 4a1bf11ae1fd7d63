"""Texts that are nearly the same, found without comparing every pair.

A text is the set of its shingles, the 24 bytes that follow each word's start. Its sketch is a
one-permutation MinHash of that set with a byte for each bin, and sketches are compared only where they
agree on a whole band of eight bins.
"""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from analysis.arrays import Indices, Points, chunks
from analysis.page import native

Sketches = NDArray[np.uint8]

BINS = 128
#: The share of their shingles that two texts must have in common.
NEAR = 0.8
#: Shorter texts, of about a dozen words, are alike too easily.
_FEWEST_BINS = 12
_FOLDED = bytes.maketrans(bytes(range(32)) + bytes(range(65, 91)), b" " * 32 + bytes(range(97, 123)))
_MIXERS = np.random.default_rng(0).integers(2**63, size=4, dtype=np.uint64) * 2 + 1
_PADDING = b"\x7f" * 24
_EMPTY = np.iinfo(np.uint32).max


def sketch(texts: Sequence[str]) -> Sketches:
    """A row for each text. An empty bin is 0."""
    parts = [b" %b%b" % (text.encode(errors="replace"), _PADDING) for text in texts]
    if routine := native.ROUTINE:
        mixers = _MIXERS.tobytes()
        least = np.frombuffer(b"".join([routine.least_shingles(part, mixers) for part in parts]), np.uint32)
    else:
        least = _least_shingles(parts)
    return np.where(least == _EMPTY, 0, least % 255 + 1).astype(np.uint8).reshape(len(texts), BINS)


def _least_shingles(parts: list[bytes]) -> NDArray[np.uint32]:
    data = b"".join(parts).translate(_FOLDED)
    octets = np.frombuffer(data, np.uint8)
    # Scripts that are written without spaces take three bytes a character, and each starts a shingle.
    starts = np.flatnonzero((octets == 32) | (octets >= 0xE0))
    hashes = _shingle_hashes(data, starts)
    counts = np.diff(starts.searchsorted(np.cumsum([0, *map(len, parts)])))
    cells = np.repeat(np.arange(len(parts)) * BINS, counts) + (hashes >> np.uint64(57)).view(np.int64)
    least = np.full(len(parts) * BINS, _EMPTY, np.uint32)
    np.minimum.at(least, cells, (hashes >> np.uint64(24)).astype(np.uint32))
    return least


def _shingle_hashes(data: bytes, starts: Indices) -> NDArray[np.uint64]:
    shingles = np.ndarray(max(len(data) - 23, 0), "V24", data, strides=(1,))[starts].view("<u8")
    hashes = np.zeros(len(starts), np.uint64)
    for word in range(3):
        hashes ^= shingles[word::3]
        hashes *= _MIXERS[word]
        hashes ^= hashes >> np.uint64(32)
    hashes *= _MIXERS[3]
    return hashes


def resemblance(first: Sketches, second: Sketches) -> Points:
    """Row by row, an estimate of the texts' Jaccard similarity."""
    used = np.count_nonzero(first | second, axis=1)
    shares: Points = 1 - np.count_nonzero(first != second, axis=1) / np.maximum(used, 1)
    return shares


def near_duplicates(sketches: Sketches, among: Indices) -> tuple[Indices, Indices, Points]:
    """The rows of `among` that resemble an earlier one; for each, the earliest found, and how much."""
    long_enough = np.zeros(len(among), bool)
    for part in chunks(len(among)):
        long_enough[part] = np.count_nonzero(sketches[among[part]], axis=1) >= _FEWEST_BINS
    rows = among[long_enough]
    earliest, shares = np.arange(len(sketches)), np.zeros(len(sketches))
    bands = sketches.view(np.uint64)
    for band in range(bands.shape[1]):
        for later, earlier in _candidates(rows, bands[rows, band], bands[rows, band - 1]):
            better = earlier < earliest[later]
            later, earlier = later[better], earlier[better]
            for part in chunks(len(later)):
                found = resemblance(sketches[later[part]], sketches[earlier[part]])
                near = found >= NEAR
                earliest[later[part][near]], shares[later[part][near]] = earlier[part][near], found[near]
    copies = np.flatnonzero(shares)
    return copies, earliest[copies], shares[copies]


def _candidates(
    rows: Indices, band: NDArray[np.uint64], other: NDArray[np.uint64]
) -> list[tuple[Indices, Indices]]:
    """Each row beside the first that has its band; and, for crowded bands, the first that has both."""
    pairs = []
    for keys in band, band * _MIXERS[0] + other:
        _, firsts, groups = np.unique(keys, return_index=True, return_inverse=True)
        pairs.append((rows, rows[firsts[groups]]))
    return pairs
