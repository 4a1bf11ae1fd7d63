"""Seeded subsets of pages that fall into groups."""

from collections.abc import Sequence

import numpy as np

from analysis.arrays import Indices, at_most, members_by_label


def in_proportion(classes: Sequence[str | None], count: int, seed: int) -> Indices:
    """The positions of `count` pages, ascending, in which each class has its share to within a page.

    Pages without a class count as one more.
    """
    if count >= len(classes):
        return np.arange(len(classes))
    members = list(
        members_by_label(np.unique([name or "" for name in classes], return_inverse=True)[1]).values()
    )
    quotas, remainders = np.divmod(np.array([len(own) for own in members]) * count, len(classes))
    quotas[np.argsort(-remainders, kind="stable")[: count - quotas.sum()]] += 1
    return np.sort(np.concatenate([at_most(n, own, seed) for n, own in zip(quotas, members, strict=True)]))


def evenly(groups: Sequence[Indices], count: int, fewest: int = 1, seed: int = 0) -> list[Indices]:
    """About `count` pages, as many of each group, except that what a small group cannot use goes to the larger."""
    drawn = list(groups)
    for done, at in enumerate(np.argsort([len(group) for group in groups], kind="stable").tolist()):
        drawn[at] = at_most(max(fewest, count // (len(groups) - done)), groups[at], seed)
        count -= len(drawn[at])
    return drawn
