"""Giving clusters the ids that they had in an earlier run."""

import numpy as np

from analysis.arrays import NOISE, Labels


def carry_ids(labels: Labels, earlier: Labels, next_id: int) -> Labels:
    """`labels` renumbered. `earlier` holds each page's id in the earlier run, or `NOISE` if it had none.

    The clusters that share most pages are paired first. The rest get ids from `next_id` on, so that an id
    never comes to mean something else.
    """
    both = (labels != NOISE) & (earlier != NOISE)
    pairs, shared = np.unique(labels[both] * next_id + earlier[both], return_counts=True)
    ids = np.full(labels.max() + 2, NOISE)  # the last entry is for noise
    taken = set()
    for pair in pairs[np.argsort(-shared, kind="stable")].tolist():
        label, old = divmod(pair, next_id)
        if ids[label] == NOISE and old not in taken:
            ids[label] = old
            taken.add(old)
    new = np.flatnonzero(ids[:-1] == NOISE)
    ids[new] = next_id + np.arange(len(new))
    return ids[labels]
