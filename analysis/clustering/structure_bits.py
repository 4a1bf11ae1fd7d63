"""Packed structure rows as numbers: what a bit weighs, and reading many rows in bounded memory."""

from typing import TypeVar

import numpy as np
from numpy.typing import NDArray

from analysis.arrays import Indices, Labels, Points, members_by_label
from analysis.page.vector_layout import PART_STARTS, STRUCTURE_BYTES

Bits = NDArray[np.uint8]
Shares = NDArray[np.float32]

#: What one token of each part says about a page's template: root, layout, block, text.
PART_WEIGHTS = (2.0, 1.0, 0.6, 0.2)
BIT_WEIGHTS: Shares = np.repeat(np.array(PART_WEIGHTS, np.float32), np.diff(PART_STARTS))
_WORD_WEIGHTS = BIT_WEIGHTS[::64]  # parts start at multiples of 64

_Float = TypeVar("_Float", np.float32, np.float64)
_MIXERS = np.random.default_rng(0).integers(2**63, size=STRUCTURE_BYTES // 8, dtype=np.uint64) * 2 + 1


def unpack(bits: Bits, columns: Indices) -> Shares:
    """The chosen bits of each row, as zeros and ones."""
    return np.unpackbits(bits, axis=1, bitorder="little").take(columns, axis=1).astype(np.float32)


def used_columns(bits: Bits) -> Indices:
    """The bits that are set in any row."""
    return np.flatnonzero(np.unpackbits(np.bitwise_or.reduce(bits, axis=0), bitorder="little"))


def total_weight(bits: Bits) -> Shares:
    """The summed weight of each row's tokens."""
    return np.bitwise_count(_words(bits)).astype(np.float32) @ _WORD_WEIGHTS


def fingerprints(bits: Bits) -> NDArray[np.uint64]:
    """A hash of each row, for finding pages with the same tokens."""
    mixed = _words(bits) * _MIXERS
    mixed ^= mixed >> np.uint64(32)  # or differences in the words' top bits would cancel
    hashes: NDArray[np.uint64] = (mixed * _MIXERS).sum(axis=1)
    return hashes


def unit_rows(rows: NDArray[_Float]) -> NDArray[_Float]:
    """Rows scaled to length 1. Rows of zeros stay."""
    scaled: NDArray[_Float] = rows / np.maximum(np.linalg.norm(rows, axis=1, keepdims=True), 1e-12)
    return scaled


def weighted_points(bits: Bits, columns: Indices) -> Shares:
    """Points whose dot products are the pages' weighted cosine similarities, within the columns."""
    lengths = np.sqrt(np.maximum(total_weight(bits), 1e-12))
    points = unpack(bits, columns)
    points *= np.sqrt(BIT_WEIGHTS[columns])
    points /= lengths[:, None]
    return points


def token_shares(pages: Shares, labels: Labels) -> Shares:
    """For each label in order, the share of its unpacked pages that has each token."""
    return np.array([pages[rows].mean(axis=0) for rows in members_by_label(labels).values()])


def structure_distances(page: Bits, others: Bits) -> Points:
    """From one page to each of the others: the root of the weight of the tokens that only one has."""
    return np.sqrt(total_weight(others ^ page), dtype=np.float64)


def _words(bits: Bits) -> NDArray[np.uint64]:
    return np.ascontiguousarray(bits).view(np.uint64)
