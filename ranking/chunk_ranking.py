"""Which chunks of the best pages answer a query."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ranking.index.arrays import Array
from ranking.index.segment import Document
from ranking.index.store import index_in_memory
from ranking.passages import CloseReading
from ranking.rankers import BLEND
from ranking.request import Ranking


@dataclass(frozen=True)
class Candidate:
    """A chunk of the page at `place` in a ranking. `closeness` is its cosine with the query, if there is a model."""

    place: int
    title: str
    headings: Sequence[str]
    text: str
    language: str
    closeness: float = 0


def chunk_scores(candidates: Sequence[Candidate], ranking: Ranking) -> Array:
    """The sum of up to 1 each for a chunk's words, its meaning, and its page's score.

    A chunk that has none of the words, and is in the farther half by meaning, scores 0; unless it opens a page
    that has no better one, and was found by its title or the links to it.
    """
    documents = [
        Document(row, str(row), "", chunk.title, chunk.text, chunk.headings, chunk.language)
        for row, chunk in enumerate(candidates)
    ]
    reading = CloseReading(
        index_in_memory(documents), np.arange(len(documents)), ranking.words, ranking.intent.forms
    )
    words = reading.best_passages() + BLEND.pairs * reading.pairs(ranking.intent.pairs)
    words += BLEND.phrase * reading.phrase(ranking.intent.phrase)
    cosines = np.array([chunk.closeness for chunk in candidates])
    own = _shares(words) + _shares(np.maximum(cosines - np.median(cosines), 0))
    places = np.array([chunk.place for chunk in candidates])
    is_fallback = (np.diff(places, prepend=-1) != 0) & (np.bincount(places, own)[places] == 0)
    scores: Array = (own + _shares(ranking.scores)[places]) * ((own > 0) | is_fallback)
    return scores


def _shares(values: Array) -> Array:
    """Of the greatest."""
    shares: Array = values / (values.max() or 1)
    return shares
