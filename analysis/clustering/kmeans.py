"""k-means and k-medians, from any of four starts, keeping the best of several runs."""

import warnings
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from analysis.arrays import Labels, Points, at_most, chunks, members_by_label
from analysis.progress import Progress, no_progress

Start = Callable[[Points, int, np.random.Generator], Points]

_MOST_STEPS = 500  # Weka's limit
_START_POINTS = 50_000


class Partition(NamedTuple):
    labels: Labels
    #: Passes over the points, with the last one, in which none moved.
    iterations: int


def _plus_plus(points: Points, k: int, random: np.random.Generator) -> Points:
    from sklearn.cluster import kmeans_plusplus

    seed = int(random.integers(2**31))
    sample = points[at_most(max(_START_POINTS, k), np.arange(len(points)), seed)]
    centres: Points = kmeans_plusplus(sample, k, random_state=seed)[0]
    return centres


def _plus_plus_by_l1(points: Points, k: int, random: np.random.Generator) -> Points:
    """k-means++ draws by squared distance, which would start k-medians on the outliers that it should resist."""
    centres, distances = [points[random.integers(len(points))]], np.full(len(points), np.inf)
    while len(centres) < k:
        distances = np.minimum(distances, np.abs(points - centres[-1]).sum(axis=1))
        centres.append(points[random.choice(len(points), p=distances / distances.sum())])
    return np.array(centres)


def _random_rows(points: Points, k: int, random: np.random.Generator) -> Points:
    return first_distinct(points[random.permutation(len(points))], k)


def _first_rows(points: Points, k: int, _: np.random.Generator) -> Points:
    return first_distinct(points, k)


def _spread(points: Points, k: int, _: np.random.Generator) -> Points:
    """The middles of k equal steps from each column's least value to its greatest."""
    centres: Points = points.min(axis=0) + np.outer((np.arange(k) + 0.5) / k, np.ptp(points, axis=0))
    return centres


STARTS: dict[str, Start] = {
    "kmeans++": _plus_plus,
    "random": _random_rows,
    "first": _first_rows,
    "spread": _spread,
}
_FIXED_STARTS = ("first", "spread")


def first_distinct(points: Points, most: int) -> Points:
    """The first rows that differ from each other: two equal centres would make one cluster."""
    found: dict[bytes, Points] = {}
    for point in points:
        found.setdefault((point + 0.0).tobytes(), point)  # adding 0.0 turns -0.0 into 0.0
        if len(found) == most:
            break
    return np.array(list(found.values()))


def squared_error(points: Points, labels: Labels) -> float:
    """The sum of squared distances to the cluster means, which k-means minimises."""
    return float(
        sum(points[rows].var(axis=0).sum() * len(rows) for rows in members_by_label(labels).values())
    )


def absolute_error(points: Points, labels: Labels) -> float:
    """The sum of L1 distances to the cluster medians, which k-medians minimises."""
    clusters = (points[rows] for rows in members_by_label(labels).values())
    return float(sum(np.abs(members - np.median(members, axis=0)).sum() for members in clusters))


def partition(
    points: Points,
    k: int,
    *,
    medians: bool = False,
    start: str = "kmeans++",
    seed: int = 0,
    restarts: int = 10,
    progress: Progress = no_progress,
) -> Partition:
    """The run with the least error. There must be at least `k` distinct points."""
    settle, error_of = (_settle_medians, absolute_error) if medians else (_settle_means, squared_error)
    begin = _plus_plus_by_l1 if medians and start == "kmeans++" else STARTS[start]
    random = np.random.default_rng(seed)
    runs = 1 if start in _FIXED_STARTS else restarts
    best, least = Partition(np.zeros(len(points), np.int64), 0), np.inf
    for run in range(runs):
        found = settle(points, begin(points, k, random))
        if (error := error_of(points, found.labels)) < least * (1 - 1e-9):
            best, least = found, error
        progress("k-medians runs" if medians else "k-means runs", run + 1, runs)
    return best


def _settle_means(points: Points, centres: Points) -> Partition:
    from sklearn.cluster import KMeans
    from sklearn.exceptions import ConvergenceWarning

    # Like Weka, go on until no point moves; on very many points the last few moves are not worth the wait.
    tolerance = 0 if len(points) <= _START_POINTS else 1e-4
    model = KMeans(len(centres), init=centres, n_init=1, max_iter=_MOST_STEPS, tol=tolerance)
    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):  # the caller counts clusters
        return Partition(np.asarray(model.fit_predict(points), np.int64), int(model.n_iter_))


def _settle_medians(points: Points, centres: Points) -> Partition:
    from scipy.spatial.distance import cdist

    labels, distances = np.full(len(points), -1), np.empty(len(points))
    for step in range(1, _MOST_STEPS + 1):
        before = labels.copy()
        for part in chunks(len(points)):
            to_centres = cdist(points[part], centres, "cityblock")
            labels[part], distances[part] = to_centres.argmin(axis=1), to_centres.min(axis=1)
        members = members_by_label(labels)
        if len(members) == len(centres) and np.array_equal(labels, before):
            return Partition(labels, step)
        for cluster, rows in members.items():
            centres[cluster] = np.median(points[rows], axis=0)
        if empty := set(range(len(centres))) - members.keys():  # start again at the worst-served point
            centres[min(empty)] = points[distances.argmax()]
    return Partition(labels, _MOST_STEPS)
