"""BM25 over weighted fields (BM25F: Robertson, Zaragoza and Taylor, 2004), with Lucene's idf."""

import math
from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from ranking.index.arrays import Array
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
    for word, weight in words.items():
        rows, counts = _weighted_counts(index, word, weights)
        targets, links = index.anchor_postings(word) if weights.anchors else (rows[:0], counts[:0])
        if pages_with_word := len(rows) or len(targets):
            rarities[word] = idf(pages_with_word, index.page_count)
            worth = weight * rarities[word]
            if len(targets):
                scores += worth * saturation(_by_row(index, rows, counts, targets, weights.anchors * links))
            else:
                scores[rows] += worth * saturation(counts)
    return scores, rarities


def _weighted_counts(index: Index, word: str, weights: Weights) -> tuple[Array, Array]:
    rows, by_field = index.postings(word)
    title, body, headings = by_field.T
    title_lengths, body_lengths, heading_lengths = index.relative_lengths
    counts = body / length_norm(body_lengths.take(rows), weights.length)
    # Few of a common word's pages have it in the title or a heading.
    named = np.flatnonzero((title | headings) > 0)
    for weight, field, lengths in (
        (weights.title, title, title_lengths),
        (weights.headings, headings, heading_lengths),
    ):
        counts[named] += weight * (field[named] / length_norm(lengths.take(rows[named]), weights.length))
    return rows, counts


def _by_row(index: Index, rows: Array, counts: Array, targets: Array, links: Array) -> Array:
    by_row = np.zeros(index.size, np.float32)
    by_row[rows] = counts
    np.add.at(by_row, targets, links)
    return by_row
