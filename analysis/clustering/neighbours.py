"""k-NN: the label of a new point by the vote of the nearest known ones."""

from dataclasses import dataclass

import numpy as np

from analysis.arrays import Labels, Points


@dataclass(frozen=True)
class Vote:
    label: int
    share: float  # of the votes
    nearest: int  # the position of the winner's nearest point
    distance: float  # to that point


def distances_between(first: Points, second: Points) -> Points:
    """Euclidean distances, a row for each point of `first`."""
    a, b = first - first.mean(axis=0), second - first.mean(axis=0)
    squared = (a * a).sum(axis=1)[:, None] + (b * b).sum(axis=1) - 2 * a @ b.T
    distances: Points = np.sqrt(np.maximum(squared, 0))
    return distances


def vote(distances: Points, labels: Labels, k: int) -> Vote:
    """Each of the k nearest votes with weight 1/distance, so an identical point decides."""
    nearest = np.argsort(distances, kind="stable")[:k]
    weights = 1 / np.maximum(distances[nearest], 1e-9)
    candidates, candidate_of = np.unique(labels[nearest], return_inverse=True)
    totals = np.bincount(candidate_of, weights)
    winner = totals.argmax()
    closest = int(nearest[candidate_of == winner][0])
    return Vote(
        int(candidates[winner]), float(totals[winner] / totals.sum()), closest, float(distances[closest])
    )


def widest_gap(points: Points) -> float:
    """How far the loneliest point is from its nearest different one; 0 if all are equal."""
    distinct = np.unique(points, axis=0)
    if len(distinct) < 2:
        return 0.0
    distances = distances_between(distinct, distinct)
    np.fill_diagonal(distances, np.inf)
    return float(distances.min(axis=1).max())
