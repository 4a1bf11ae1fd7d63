"""How far two orders of the same pages agree."""

from collections.abc import Mapping

import numpy as np

from ranking.index.arrays import Array


def shared_ranks(first: Mapping[str, float], second: Mapping[str, float]) -> tuple[Array, Array]:
    """The ranks of the pages that both have, counted anew from 1. Equal ranks share their mean."""
    pages = [page for page in first if page in second]

    def counted(ranks: Mapping[str, float]) -> Array:
        given = np.array([ranks[page] for page in pages])
        ordered = np.sort(given)
        return np.asarray((ordered.searchsorted(given) + ordered.searchsorted(given, side="right") + 1) / 2)

    return counted(first), counted(second)


def spearman(first: Array, second: Array) -> float | None:
    """ρ, the correlation of the ranks. Without ties it is 1 − 6 Σ d² / (n (n² − 1)). None if one never varies."""
    if len(set(first)) < 2 or len(set(second)) < 2:
        return None
    return float(np.corrcoef(first, second)[0, 1])


def kendall(first: Array, second: Array) -> float | None:
    """τ-b: the pairs in the same order less those in opposite orders, over all pairs, allowing for ties."""
    ours, theirs = (np.sign(np.subtract.outer(ranks, ranks)) for ranks in (first, second))
    pairs = np.sqrt(np.count_nonzero(ours) * np.count_nonzero(theirs))
    return float((ours * theirs).sum() / pairs) if pairs else None
