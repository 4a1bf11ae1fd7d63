"""Which of several words fits between its neighbours in a query, by what stands there in the pages."""

from collections import Counter
from collections.abc import Mapping
from functools import cached_property

import numpy as np

from ranking.index.reader import Index
from ranking.languages import stop_words, term_key
from ranking.selection import best_rows
from ranking.words import split_words

#: These bound the time that reading the pages takes.
_PAGES, _WORDS = 50, 10_000
_REACH = 100
#: A word's frequency has as much say as this many sightings beside a neighbour.
_PRIOR = 0.5


class Context:
    """The text before and after one word of a query."""

    def __init__(self, index: Index, before: str, after: str = "") -> None:
        self._index = index
        self._neighbours = {1: split_words(before[-_REACH:])[-1:], -1: split_words(after[:_REACH])[:1]}

    def chances(self, counts: Mapping[str, float]) -> dict[str, float]:
        """How likely each word is here, given how often each occurs anywhere. Likeliest first."""
        total = sum(counts.values())
        merits = {word: _PRIOR * count / total for word, count in counts.items()}
        if len(counts) > 1:
            merits = {word: merit + self.sightings(word) for word, merit in merits.items()}
        total = sum(merits.values())
        return {word: merit / total for word, merit in sorted(merits.items(), key=lambda pair: -pair[1])}

    def sightings(self, word: str) -> int:
        """How often the word stands beside a neighbour, as it would here."""
        return self._seen[term_key(word, self._index.language)] if self._seen else 0

    @cached_property
    def _seen(self) -> Counter[int]:
        index = self._index
        seen: Counter[int] = Counter()
        for step, words in self._neighbours.items():
            for word in set(words) - stop_words(index.language):
                rows, counts = index.postings(word)
                # A word in a title or heading marks a page about it, as ten in the text do.
                richest = rows[
                    best_rows(np.arange(len(rows)), counts @ np.array([10, 1, 10], np.float32), _PAGES)
                ]
                keys, times = np.unique(index.beside(richest, word, step, _WORDS), return_counts=True)
                seen.update(dict(zip(keys.tolist(), times.tolist(), strict=True)))
        return seen
