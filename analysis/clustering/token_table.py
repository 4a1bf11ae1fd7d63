"""Pages as rows of zeros and ones, with a column for each token of their markup and wording."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from analysis.arrays import Indices, Labels, members_by_label
from analysis.clustering.structure_bits import BIT_WEIGHTS, Bits, Shares, unpack, used_columns
from analysis.clustering.wording import Sort, Wording, sorts_of
from analysis.page.vector_layout import LAYOUT, PART_STARTS

_FIXED_ON = 3  # pages, at least
#: What a word of each sort counts for in a distance, beside 1 for a layout element. The criterion has its own.
_WORD_WEIGHTS = np.array([0, 1, 3, 1, 1], np.float32)
#: What a token of each part of the markup counts for in the criterion. Authors write the last two as well.
_AMOUNTS = np.repeat(np.array([1, 1, 0.3, 0.3], np.float32), np.diff(PART_STARTS))


class Vocabulary:
    """The markup of some pages, and the words that several of them share."""

    def __init__(self, bits: Bits, wordings: Sequence[Wording]) -> None:
        self.bits = used_columns(bits)
        words, pages = np.unique(np.concatenate(wordings), return_counts=True)
        self._words = words[pages >= min(_FIXED_ON, len(bits))]
        of_bits = np.where(self.bits < PART_STARTS[LAYOUT], Sort.DECLARED, Sort.MARKUP)
        self.sorts = np.concatenate([of_bits, sorts_of(self._words)])
        self.amounts = np.concatenate([_AMOUNTS[self.bits], np.ones(len(self._words), np.float32)])
        self.weights: Shares = np.concatenate([BIT_WEIGHTS[self.bits], _WORD_WEIGHTS[sorts_of(self._words)]])

    def rows(self, bits: Bits, wordings: Sequence[Wording]) -> Shares:
        """The markup's columns come first."""
        return np.hstack([unpack(bits, self.bits), self.words_in(wordings)])

    def words_in(self, wordings: Sequence[Wording]) -> Shares:
        words = np.zeros((len(wordings), len(self._words)), np.float32)
        if len(self._words):
            hashes = np.concatenate(wordings)
            pages = np.repeat(np.arange(len(wordings)), [len(wording) for wording in wordings])
            columns = np.searchsorted(self._words, hashes).clip(max=len(self._words) - 1)
            known = self._words[columns] == hashes
            words[pages[known], columns[known]] = 1
        return words


@dataclass(frozen=True)
class TokenTable:
    """Tokens that are on the very same pages share a column, which makes the table several times narrower."""

    pages: Shares
    #: For each column, how many tokens of each `Sort` it stands for, and their weight in a distance.
    sorts: Shares
    weights: Shares

    @classmethod
    def of(cls, bits: Bits, wordings: Sequence[Wording]) -> "TokenTable":
        vocabulary = Vocabulary(bits, wordings)
        pages = vocabulary.rows(bits, wordings)
        packed = np.ascontiguousarray(np.packbits(pages.astype(bool), axis=0).T)
        patterns = packed.view(f"V{packed.shape[1]}").ravel()
        _, firsts, column = np.unique(patterns, return_index=True, return_inverse=True)
        sorts = np.zeros((len(firsts), len(Sort)), np.float32)
        np.add.at(sorts, (column, vocabulary.sorts), vocabulary.amounts)
        weights = np.bincount(column, vocabulary.weights, len(firsts)).astype(np.float32)
        return cls(pages[:, firsts], sorts, weights)

    def counts(self, groups: Labels) -> tuple[Shares, Indices]:
        """For each group in order, how many of its pages have each token, and how many pages it has."""
        members = members_by_label(groups).values()
        return np.array([self.pages[rows].sum(axis=0) for rows in members]), np.array([*map(len, members)])
