"""What every ranker takes and gives, and the first stage that they share."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Protocol

import numpy as np

from ranking.bm25 import Weights, bm25
from ranking.index.arrays import Array
from ranking.index.reader import Index
from ranking.intent import Intent, intent_of
from ranking.meanings import Meanings
from ranking.options import RankerOptions
from ranking.query import query_words
from ranking.selection import best_rows, without_copies
from ranking.synonyms import synonyms
from ranking.words import split_words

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

    def meanings(self, options: RankerOptions) -> Meanings:
        """The embeddings of the pages' pieces."""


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
    #: Words that are never respelled or completed.
    quoted: frozenset[str] = frozenset()
    #: The query that clicks were recorded for, if it is not `text`.
    typed: str | None = None

    @cached_property
    def words(self) -> Mapping[str, int]:
        return query_words(self.text, self.index.language)

    @cached_property
    def intent(self) -> Intent:
        listed = {word for group in self.own_synonyms for entry in group for word in split_words(entry)}
        return intent_of(self.index, self.text, exact=self.options.exact, as_typed=self.quoted | listed)


@dataclass(frozen=True)
class Ranking:
    """Rows, best first. Each of `parts` has a value for the leading rows that it applies to."""

    rows: Array
    scores: Array
    total: int
    words: Mapping[str, float]  # what was looked for, and how much each tells
    parts: Mapping[str, Array]
    stages: Sequence[Stage]
    intent: Intent
    #: With a model: for a row, the cosine of the query and each of the page's pieces.
    closeness: Callable[[int], Array] | None = None


@dataclass(frozen=True)
class Matches:
    """The first stage: BM25 scores by row."""

    scores: Array
    weights: Mapping[str, float]
    rarities: Mapping[str, float]
    intent: Intent

    @property
    def words(self) -> dict[str, float]:
        return {word: self.weights[word] * rarity for word, rarity in self.rarities.items()}

    @property
    def stage(self) -> Stage:
        rows = tuple(
            (word, f"{weight:g}", f"{self.rarities[word]:.2f}" if word in self.rarities else "on no page")
            for word, weight in self.weights.items()
        )
        rows += tuple(
            (form, f"{share:.2g}", f"completes {word}")
            for word, forms in self.intent.forms.items()
            for form, share in forms.items()
            if form != word
        )
        note = "Words are looked up by stem, and most stop words are dropped. A rarer word has a higher idf."
        return Stage("Query words", note, ("word", "weight", "idf"), rows)


def match(
    request: Request, weights: Weights, intent: Intent | None = None, *, wordnet: bool = False
) -> Matches:
    """Score every page for the query's words and their synonyms: as typed, unless an `intent` is given."""
    index, intent = request.index, intent or Intent(request.text, request.words)
    words = dict(intent.words)
    if request.options.use_synonyms:
        others = synonyms(intent.words, index.languages, request.own_synonyms, wordnet=wordnet)
        words |= dict.fromkeys(others, _SYNONYM_WEIGHT)
    scores, rarities = bm25(index, words, weights, intent.forms)
    if intent.stop_words:
        more, their_rarities = bm25(index, intent.stop_words, weights)
        scores += more * (scores > 0)
        words, rarities = words | dict(intent.stop_words), rarities | their_rarities
    return Matches(scores, words, rarities, intent)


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
        intent=matches.intent,
    )
