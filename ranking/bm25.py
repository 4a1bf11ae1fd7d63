"""BM25 over weighted fields (BM25F: Robertson, Zaragoza and Taylor, 2004), with Lucene's idf."""

import math
from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from ranking.index.array_file import Array
from ranking.index.reader import Index

_K1 = 1.2


@dataclass(frozen=True)
class Weights:
    """What a word counts for in each place, beside 1 in the body; and BM25's b, the weight of length."""

    title: float
    headings: float
    anchors: float
    length: float


TEXTBOOK = Weights(title=1, headings=0, anchors=0, length=0.75)
#: Titles, headings and link texts all name a page, and share one weight.
NAMES_FIRST = Weights(title=3, headings=3, anchors=3, length=0.5)


def idf(pages_with_word: int, pages: int) -> float:
    """How much a word tells: rarer is more, and always above 0."""
    return math.log(1 + (pages - pages_with_word + 0.5) / (pages_with_word + 0.5))


def saturation(count: Array) -> Array:
    """What so many occurrences are worth: 1 for one, and never above k1 + 1."""
    return count * (_K1 + 1) / (count + _K1)


def length_norm(relative_length: Array, b: float) -> Array:
    """What a count is divided by: 1 in a field of mean length, more in a longer one."""
    return 1 - b + b * relative_length


def bm25(index: Index, words: Mapping[str, float], weights: Weights) -> tuple[Array, dict[str, float]]:
    """The score of every row for these weighted words, and the idf of each word that some page has."""
    scores = np.zeros(index.size, np.float32)
    rarities = {}
    in_field = np.array([weights.title, 1, weights.headings], np.float32)
    for word, weight in words.items():
        rows, by_field = index.postings(word)
        norms = length_norm(index.relative_lengths.take(rows, axis=0), weights.length)
        counts = (by_field / norms) @ in_field
        pages_with_word = len(rows)
        if weights.anchors:
            rows, counts = _with_anchors(index, word, rows, counts, weights.anchors)
        if len(rows):
            rarities[word] = idf(pages_with_word or len(rows), index.page_count)
            scores[rows] += weight * rarities[word] * saturation(counts)
    return scores, rarities


def _with_anchors(index: Index, word: str, rows: Array, counts: Array, weight: float) -> tuple[Array, Array]:
    targets, links = index.anchor_postings(word)
    if not len(targets):
        return rows, counts
    by_row = np.zeros(index.size, np.float32)
    by_row[rows] = counts
    np.add.at(by_row, targets, weight * links)
    rows = np.flatnonzero((by_row > 0) & index.live)
    return rows, by_row[rows]
