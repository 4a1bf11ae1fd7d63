"""Measures of one ranked list, as trec_eval defines them. A grade above 0 means relevant."""

import math
from collections.abc import Iterable, Mapping, Sequence

Grades = Mapping[str, int]
RECALLS = tuple(tenths / 10 for tenths in range(11))


def _relevant(grades: Grades) -> int:
    return sum(grade > 0 for grade in grades.values())


def _relevant_ranks(ranked: Sequence[str], grades: Grades) -> list[int]:
    return [rank for rank, document in enumerate(ranked, start=1) if grades.get(document, 0) > 0]


def precision(ranked: Sequence[str], grades: Grades, cutoff: int) -> float:
    """The share of the first `cutoff` places that hold a relevant document."""
    return len(_relevant_ranks(ranked[:cutoff], grades)) / cutoff


def recall(ranked: Sequence[str], grades: Grades, cutoff: int) -> float:
    """The share of the relevant documents that are in the first `cutoff` places."""
    return len(_relevant_ranks(ranked[:cutoff], grades)) / max(_relevant(grades), 1)


def f_measure(precision: float, recall: float) -> float:
    """The harmonic mean of the two."""
    return 2 * precision * recall / (precision + recall) if precision + recall else 0.0


def accuracy(ranked: Sequence[str], grades: Grades, cutoff: int, documents: int) -> float:
    """The share of the collection that is rightly shown or rightly left out."""
    found = len(_relevant_ranks(ranked[:cutoff], grades))
    wrong = (len(ranked[:cutoff]) - found) + (_relevant(grades) - found)
    return 1 - wrong / max(documents, wrong + found, 1)


def average_precision(ranked: Sequence[str], grades: Grades) -> float:
    """The mean of the precision at each relevant document; one that is not listed adds 0."""
    ranks = _relevant_ranks(ranked, grades)
    return sum(found / rank for found, rank in enumerate(ranks, start=1)) / max(_relevant(grades), 1)


def precision_at_recalls(ranked: Sequence[str], grades: Grades) -> list[float]:
    """At each of RECALLS, the best precision at that recall or beyond: the interpolated curve."""
    ranks = _relevant_ranks(ranked, grades)
    precisions = [found / rank for found, rank in enumerate(ranks, start=1)]
    # Rounding up at a tenth is trec_eval's way.
    needed = (max(int(level * _relevant(grades) + 0.9), 1) for level in RECALLS)
    return [max(precisions[count - 1 :], default=0.0) for count in needed]


def reciprocal_rank(ranked: Sequence[str], grades: Grades) -> float:
    """1 / the rank of the first relevant document."""
    return 1 / min(_relevant_ranks(ranked, grades), default=math.inf)


def _discounted_gain(gains: Iterable[int]) -> float:
    return sum(max(gain, 0) / math.log2(rank + 1) for rank, gain in enumerate(gains, start=1))


def ndcg(ranked: Sequence[str], grades: Grades, cutoff: int) -> float:
    """The grades found, discounted by log2(rank + 1), over those of the best possible list."""
    best = _discounted_gain(sorted(grades.values(), reverse=True)[:cutoff])
    return _discounted_gain(grades.get(document, 0) for document in ranked[:cutoff]) / best if best else 0.0
