"""BM25 over weighted fields (BM25F: Robertson, Zaragoza and Taylor, 2004), with Lucene's idf."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from ranking.index.arrays import Array
from ranking.index.inversion import BODY, HEADINGS, TITLE
from ranking.index.reader import Index
from ranking.words import PART

_K1 = 1.2
#: So many links with a word earn half of what links can.
_HALF_FAME = 2
_BURST_SAMPLE = 2000


@dataclass(frozen=True)
class Weights:
    """What a word counts for in each place, beside 1 in the body; and BM25's b, the weight of length."""

    title: float
    headings: float
    anchors: float
    length: float
    #: As the part of a name, like `user` in `getUserName`.
    parts: float = 0
    #: The most that link texts add apart from the other fields, which a page full of the word has saturated.
    fame: float = 0
    #: How much of its worth the body loses if it is all links, as in an index or a table of contents.
    listing: float = 0
    #: The power of `burstiness` in a word's worth.
    burst: float = 0


TEXTBOOK = Weights(title=1, headings=0, anchors=0, length=0.75)
#: Titles, headings and link texts all name a page, and share one weight.
NAMES_FIRST = Weights(title=3, headings=3, anchors=3, length=0.5, parts=0.3, fame=0.7, listing=0.9, burst=1)


def idf(pages_with_word: int, pages: int) -> float:
    """How much a word tells: rarer is more, and always above 0."""
    return math.log(1 + (pages - pages_with_word + 0.5) / (pages_with_word + 0.5))


def burstiness(counts: Array) -> float:
    """1 for a word that no page repeats, and more for one that pages dwell on.

    Of two words that are as rare, the one that recurs names a subject, and the other is a manner of speaking.
    """
    return float(np.log2(1 + np.maximum(counts, 1, dtype=np.float32)).mean()) if len(counts) else 1.0


def saturation(count: Array) -> Array:
    """What so many occurrences are worth: 1 for one, and never above k1 + 1."""
    return count * (_K1 + 1) / (count + _K1)


def length_norm(relative_length: Array, b: float) -> Array:
    """What a count is divided by: 1 in a field of mean length, more in a longer one."""
    return 1 - b + b * relative_length


class _Evidence(NamedTuple):
    rows: Array
    values: Array
    rarity: float


def bm25(
    index: Index,
    words: Mapping[str, float],
    weights: Weights,
    forms: Mapping[str, Mapping[str, float]] | None = None,
) -> tuple[Array, dict[str, float]]:
    """The score of every row for these weighted words, and how much each word tells that some page has.

    A page scores by the best of a word's `forms`. No form tells more than the commonest that counts in full,
    so a rare completion cannot outdo the word that was meant.
    """
    scores = np.zeros(index.size, np.float32)
    rarities = {}
    for word, weight in words.items():
        shares = {word: 1.0, **(forms or {}).get(word, {})}
        found = [(share, seen) for form, share in shares.items() if (seen := _evidence(index, form, weights))]
        if not found:
            continue
        rarities[word] = most = min(found, key=lambda pair: (-pair[0], pair[1].rarity))[1].rarity
        best = np.zeros(index.size, np.float32) if len(found) > 1 else None
        for share, (rows, values, rarity) in found:
            worth = weight * share * min(rarity, most) * values
            if best is None:
                np.add.at(scores, rows, worth)
            else:
                np.maximum.at(best, rows, worth)
        if best is not None:
            scores += best
    return scores, rarities


def _evidence(index: Index, word: str, weights: Weights) -> _Evidence | None:
    """The rows that have the word in some way, and its saturated count in each."""
    texts, links, rarity = [], [], 0.0
    for form, share in [(word, 1.0), (PART + word, weights.parts)][: 1 + bool(weights.parts)]:
        rows, by_field = index.postings(form)
        if len(rows):
            texts.append((rows, share * _weighted_counts(index, rows, by_field, weights)))
            sample = by_field[:: 1 + len(rows) // _BURST_SAMPLE]
            bursts = burstiness(sample[:, TITLE] + sample[:, BODY]) if weights.burst else 1.0
            rarity = rarity or idf(len(rows), index.page_count) * bursts**weights.burst
        if weights.anchors and len((linked := index.anchor_postings(form))[0]):
            links.append((linked[0], share * linked[1]))
    if not texts and not links:
        return None
    rows, counts = _added(index, texts + [(rows, weights.anchors * counts) for rows, counts in links])
    values = saturation(counts)
    if links:
        named, link_counts = _added(index, links)
        values[rows.searchsorted(named)] += weights.fame * link_counts / (link_counts + _HALF_FAME)
    return _Evidence(rows, values, rarity or idf(len(rows), index.page_count))


def _weighted_counts(index: Index, rows: Array, by_field: Array, weights: Weights) -> Array:
    factors = _count_factors(index, weights)
    counts: Array = factors[BODY].take(rows)
    counts *= by_field[:, BODY]
    # Few of a common word's pages have it in the title or a heading.
    named = np.flatnonzero((by_field[:, TITLE] | by_field[:, HEADINGS]) > 0)
    rows, by_field = rows.take(named), by_field.take(named, axis=0)
    counts[named] += sum(factors[field].take(rows) * by_field[:, field] for field in (TITLE, HEADINGS))
    return counts


def _count_factors(index: Index, weights: Weights) -> Array:
    if weights not in index.count_factors:
        factors = 1 / length_norm(index.relative_lengths, weights.length)
        factors[TITLE] *= weights.title
        factors[HEADINGS] *= weights.headings
        factors[BODY] *= 1 - weights.listing * index.listedness
        index.count_factors[weights] = factors
    return index.count_factors[weights]


def _added(index: Index, pieces: list[tuple[Array, Array]]) -> tuple[Array, Array]:
    """The rows of all the pieces, ascending, and the sum of each one's counts."""
    if len(pieces) == 1:
        return pieces[0]
    by_row = np.zeros(index.size, np.float32)
    for rows, counts in pieces:
        np.add.at(by_row, rows, counts)
    rows = np.flatnonzero(by_row > 0)
    return rows, by_row.take(rows)
