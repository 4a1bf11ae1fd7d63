"""What every ranker takes and gives, and the first stage that they share."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Protocol

import numpy as np

from ranking.bm25 import Weights, bm25
from ranking.index.arrays import Array
from ranking.index.reader import Index
from ranking.languages import ENGLISH
from ranking.options import RankerOptions
from ranking.query import query_words
from ranking.selection import best_rows, without_copies
from ranking.synonyms import synonyms

#: What a synonym counts for in BM25. At full weight they drown the query's own words.
_SYNONYM_WEIGHT = 0.2


@dataclass(frozen=True)
class Stage:
    """One step of a ranking, as a small table."""

    title: str
    note: str
    columns: tuple[str, ...]
    rows: tuple[tuple[str, ...], ...]


@dataclass(frozen=True)
class Wording:
    """A page as keyword strength reads it."""

    name: str
    language: str
    keywords: str
    content: str
    size: int


class Pages(Protocol):
    """What rankers need that the index does not hold."""

    def wording(self, row: int) -> Wording: ...

    def link_ranks(self) -> Array:
        """PageRank by row."""

    def clicks(self, text: str) -> Mapping[int, int]:
        """How often each row was chosen for this query."""

    def closeness(self, text: str, options: RankerOptions) -> Array:
        """By row, the cosine of the page's embedding and the query's."""


@dataclass(frozen=True)
class Request:
    """`allowed` marks the rows that may be results. Of those, only matches are, unless `list_all` is set."""

    index: Index
    pages: Pages
    text: str
    allowed: Array
    count: int
    options: RankerOptions
    own_synonyms: Sequence[Sequence[str]] = ()
    collapse: bool = True
    list_all: bool = False

    @cached_property
    def words(self) -> Mapping[str, int]:
        return query_words(self.text, next(iter(self.index.languages), ENGLISH))


@dataclass(frozen=True)
class Ranking:
    """Rows, best first. Each of `parts` has a value for the leading rows that it applies to."""

    rows: Array
    scores: Array
    total: int
    words: Mapping[str, float]  # what was looked for, and how much each tells
    parts: Mapping[str, Array]
    stages: Sequence[Stage] = ()


@dataclass(frozen=True)
class Matches:
    """The first stage: BM25 scores by row."""

    scores: Array
    weights: Mapping[str, float]
    rarities: Mapping[str, float]

    @property
    def words(self) -> dict[str, float]:
        return {word: self.weights[word] * rarity for word, rarity in self.rarities.items()}

    @property
    def stage(self) -> Stage:
        rows = tuple(
            (word, f"{weight:g}", f"{self.rarities[word]:.2f}" if word in self.rarities else "on no page")
            for word, weight in self.weights.items()
        )
        note = "Stop words are dropped, and the rest looked up by stem. A rarer word has a higher idf."
        return Stage("Query words", note, ("word", "weight", "idf"), rows)


def match(request: Request, weights: Weights, *, wordnet: bool = False) -> Matches:
    """Score every page for the query's words and their synonyms."""
    words: dict[str, float] = dict(request.words)
    if request.options.use_synonyms:
        others = synonyms(request.words, request.index.languages, request.own_synonyms, wordnet=wordnet)
        words |= dict.fromkeys(others, _SYNONYM_WEIGHT)
    scores, rarities = bm25(request.index, words, weights)
    return Matches(scores, words, rarities)


def shortlist(request: Request, scores: Array, at_least: int = 0) -> tuple[Array, int]:
    """The best rows by these scores, as many as were asked for or more; and how many results there are."""
    rows = np.flatnonzero(request.allowed if request.list_all else request.allowed & (scores > 0))
    if request.collapse:
        rows = without_copies(request.index, rows, scores)
    return best_rows(rows, scores, max(request.count, at_least)), len(rows)


def reordered(
    rows: Array, scores: Array, total: int, matches: Matches, parts: Mapping[str, Array], *stages: Stage
) -> Ranking:
    """Put a shortlist in the order of new scores. Rows beyond the scores follow as they are, scored 0."""
    order = np.argsort(-scores, kind="stable")
    return Ranking(
        rows=np.concatenate([rows[order], rows[len(order) :]]),
        scores=np.concatenate([scores[order], np.zeros(len(rows) - len(order))]),
        total=total,
        words=matches.words,
        parts={name: values[order] for name, values in parts.items()},
        stages=(matches.stage, *stages),
    )
