"""A closer reading of a few pages: their best passage, their name, and the query's words side by side.

A passage is a section, or a stretch of a long one. It counts its section's heading and the page's title as its own.
"""

from collections.abc import Mapping, Sequence
from functools import cached_property
from typing import NamedTuple

import numpy as np

from ranking.bm25 import idf, length_norm, saturation
from ranking.index.arrays import Array
from ranking.index.occurrences import IN_TITLE, MOST_WORDS
from ranking.index.reader import Index
from ranking.index.runs import look_up, run_starts
from ranking.languages import stop_words

PASSAGE_WORDS = 200
#: Only so much of a page is read, which bounds the time that a hundred very long pages take.
_WORDS_READ = 60_000
_LENGTH_WEIGHT = 0.5
_HEADING_WEIGHT = 2
#: A pair in a title or heading counts as this many in the text.
_NAMING_PAIR = 3
#: Words within this reach of each other are near, which is worth so much of standing side by side.
_NEAR, _NEAR_WEIGHT = 8, 0.6
#: A form that counts for less than this is too doubtful to point to a passage.
_LIKELY = 0.35


class Place(NamedTuple):
    """A section's number, and how far into it the passage begins, as a share of its words."""

    section: int
    share: float


class CloseReading:
    """`worths` says how much each word tells. Arrays that are returned run in step with `rows`."""

    def __init__(
        self, index: Index, rows: Array, worths: Mapping[str, float], forms: Mapping[str, Mapping[str, float]]
    ) -> None:
        self._index, self._size = index, len(rows)
        words = sorted(worths, key=lambda word: -worths[word])[:MOST_WORDS]
        self._worths = {word: worths[word] for word in words}
        likely = [
            [word, *(form for form, share in forms.get(word, {}).items() if share >= _LIKELY)]
            for word in words
        ]
        self._found = found = index.occurrences(rows, likely, _WORDS_READ)
        self._in_body = ~found.in_heading & (found.sections >= 0)
        self._entries = {
            word: np.flatnonzero(found.words & np.uint32(1 << bit) != 0) for bit, word in enumerate(words)
        }

    def best_passages(self) -> Array:
        """BM25 of each page's best passage."""
        best = np.zeros(self._size, np.float32)
        entries, scores = self._passages
        np.maximum.at(best, self._found.owners[entries], scores)
        return best

    def places(self) -> list[Place | None]:
        """Where each page's best passage is; the earliest of equals. None if its text lacks the words."""
        found, (entries, scores) = self._found, self._passages
        order = np.lexsort((-scores, found.owners[entries]))
        places: list[Place | None] = [None] * self._size
        for entry in entries[order[run_starts(found.owners[entries[order]])]].tolist():
            begins = found.positions[entry] // PASSAGE_WORDS * PASSAGE_WORDS
            places[found.owners[entry]] = Place(
                int(found.sections[entry]), begins / found.text_lengths[entry]
            )
        return places

    @cached_property
    def _passages(self) -> tuple[Array, Array]:
        """The first entry of each passage that has any, and its score."""
        found, body = self._found, np.flatnonzero(self._in_body)
        sections = found.owners << 32 | np.maximum(found.sections, 0)
        firsts = run_starts(sections[body] << 10 | found.positions[body] // PASSAGE_WORDS)
        entries = body[firsts]
        passage_of = np.full(len(sections), len(entries))
        passage_of[body] = np.arange(len(entries)).repeat(np.diff(firsts, append=len(body)))
        lengths = np.minimum(found.text_lengths[entries], PASSAGE_WORDS)
        norms = length_norm(lengths / (PASSAGE_WORDS / 2), _LENGTH_WEIGHT)
        owners, homes = found.owners[entries], sections[entries]
        scores = np.zeros(len(entries), np.float32)
        for word, at in self._entries.items():
            counts = np.bincount(passage_of[at], minlength=len(entries) + 1)[:-1] / norms
            counts += (
                np.bincount(found.owners[at[found.sections[at] == IN_TITLE]], minlength=self._size)[owners]
                > 0
            )
            if len(headed := at[found.in_heading[at]]):
                counts += _HEADING_WEIGHT * (look_up(np.sort(sections[headed]), homes) >= 0)
            scores += self._worths[word] * saturation(counts)
        return entries, scores

    def names(self) -> Array:
        """How nearly the query is the page's name: its title, or its first heading.

        It is the worth of the words that the name has, scaled by their share of the query and of the name.
        """
        found = self._found
        naming = np.flatnonzero((found.sections == IN_TITLE) | (found.in_heading & (found.sections == 0)))
        firsts = run_starts(self._texts[naming])
        words = np.bitwise_or.reduceat(found.words[naming], firsts)
        worths = np.array(list(self._worths.values()))
        had = (words[:, None] >> np.arange(len(worths), dtype=np.uint32) & 1) @ worths
        filled = np.diff(firsts, append=len(naming)) / found.text_lengths[naming[firsts]]
        best = np.zeros(self._size, np.float32)
        np.maximum.at(best, found.owners[naming[firsts]], had * had / worths.sum() * np.sqrt(filled))
        return best

    def pairs(self, pairs: Sequence[tuple[str, str, int]]) -> Array:
        """BM25 over pairs of words, each no further apart than it was typed.

        A pair tells as much as its commoner word. With a stop word, it tells as much as it is rare itself.
        """
        found, stops = self._found, stop_words(self._index.language)
        places = self._places
        bonus = np.zeros(self._size, np.float32)
        for first, second, apart in pairs:
            if first not in self._entries or second not in self._entries:
                continue
            at = self._entries[first]
            ours = places[at]
            theirs = np.concatenate([[-(1 << 40)], places[self._entries[second]], [1 << 60]])
            # One name may hold both words, but one word is not its own neighbour.
            ahead = theirs[theirs.searchsorted(ours, side="right" if first == second else "left")] - ours
            counts = self._weighted_counts(at[ahead <= apart])
            if first in stops or second in stops:
                bonus += idf(int(np.count_nonzero(counts)), self._index.page_count) * saturation(counts)
                continue
            behind = ours - theirs[theirs.searchsorted(ours) - 1]
            near = np.bincount(found.owners[at[np.minimum(ahead, behind) <= _NEAR]], minlength=self._size)
            worth = min(self._worths[first], self._worths[second])
            bonus += worth * (saturation(counts) + _NEAR_WEIGHT * saturation(near))
        return bonus

    def phrase(self, words: Sequence[str]) -> Array:
        """BM25 for these words in a row, which tell as much again as they do apart, and more if the row is rare."""
        if not words or not self._entries.keys() >= set(words):
            return np.zeros(self._size, np.float32)
        at = self._entries[words[0]]
        for offset, word in enumerate(words[1:], 1):
            at = at[look_up(self._places[self._entries[word]], self._places[at] + offset) >= 0]
        counts = self._weighted_counts(at)
        rarity = idf(int(np.count_nonzero(counts)), self._index.page_count)
        return (rarity + sum(self._worths[word] for word in set(words))) * saturation(counts)

    def _weighted_counts(self, entries: Array) -> Array:
        weights = np.where(self._in_body[entries], 1, _NAMING_PAIR)
        return np.bincount(self._found.owners[entries], weights, self._size)

    @cached_property
    def _places(self) -> Array:
        """For each entry, a number that is 1 more for the next word of the same text, and far off for any other."""
        places: Array = self._texts << 20 | self._found.positions
        return places

    @cached_property
    def _texts(self) -> Array:
        """For each entry, a number for the text that it stands in, ascending."""
        found = self._found
        texts = found.owners << 32 | (found.sections - IN_TITLE) << 1 | found.in_heading
        return np.cumsum(np.diff(texts, prepend=-1) != 0)
