"""Merging the lists of several search engines."""

from collections import defaultdict
from collections.abc import Iterable

_SMOOTHING = 60


def reciprocal_rank_fusion(lists: Iterable[Iterable[str]]) -> dict[str, float]:
    """Each item with the sum of 1 / (60 + its rank) over the lists, best first (Cormack and others, 2009)."""
    scores: dict[str, float] = defaultdict(float)
    for items in lists:
        for rank, item in enumerate(dict.fromkeys(items), start=1):
            scores[item] += 1 / (_SMOOTHING + rank)
    return dict(sorted(scores.items(), key=lambda pair: -pair[1]))
