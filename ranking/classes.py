"""Steps 6 to 8 of keyword strength: group a handful of results, classify each, and order the classes."""

import numpy as np

from analysis.clustering.neighbours import distances_between, vote
from ranking.index.arrays import Array


def standardised(features: Array) -> Array:
    """Each column with mean 0 and standard deviation 1. A constant column becomes 0."""
    spread = features.std(axis=0)
    scaled: Array = (features - features.mean(axis=0)) / np.where(spread > 1e-12, spread, 1)
    return scaled


def kmeans_labels(points: Array, k: int) -> Array:
    """Step 6: the best of 20 seeded starts. There are fewer than `k` clusters if there are fewer points."""
    from scipy.cluster.vq import kmeans, vq  # scikit-learn would add a second to the command's start

    centres, _ = kmeans(points, min(k, len(points)), rng=0)
    labels: Array = vq(points, centres)[0]
    return labels


def knn_classes(points: Array, labels: Array, neighbours: int = 3) -> Array:
    """Step 7: each point's class by the votes of the nearest others, a vote weighing 1 / distance.

    At distance 0 a point's own vote would always win. So it counts as its nearest neighbour's does, and
    settles a tie: a point leaves its cluster only when it is outvoted.
    """
    if len(points) < 2:
        return labels
    distances = distances_between(points, points)
    np.fill_diagonal(distances, np.inf)
    np.fill_diagonal(distances, 0.999 * distances.min(axis=1))
    return np.array([vote(row, labels, neighbours + 1).label for row in distances])


def class_places(classes: Array, relevancies: Array) -> Array:
    """Step 8: for each point, the place of its class by mean relevancy. The best class is 0."""
    _, members = np.unique(classes, return_inverse=True)
    means = np.bincount(members, relevancies) / np.bincount(members)
    places: Array = np.argsort(np.argsort(-means, kind="stable"))[members]
    return places
