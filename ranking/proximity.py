"""A bonus for pages in which neighbouring words of the query are neighbours too."""

from collections.abc import Mapping
from itertools import pairwise

import numpy as np

from ranking.bm25 import saturation
from ranking.index.arrays import Array
from ranking.index.reader import Index
from ranking.words import split_words

#: Only so much of a page is read, which bounds the time that a hundred very long pages take.
_WORDS_READ = 10_000


def proximity(index: Index, rows: Array, text: str, rarities: Mapping[str, float]) -> Array:
    """For each row, BM25 over the query's word pairs. A pair tells as much as its commoner word."""
    pairs = [pair for pair in dict.fromkeys(pairwise(split_words(text))) if rarities.keys() >= set(pair)]
    if not pairs:
        return np.zeros(len(rows), np.float32)
    weights = np.array([min(rarities[first], rarities[second]) for first, second in pairs], np.float32)
    bonus: Array = weights @ saturation(index.pair_counts(rows, pairs, _WORDS_READ))
    return bonus
