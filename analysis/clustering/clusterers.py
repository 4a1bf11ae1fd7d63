"""The methods that cluster plain vectors. All have one shape, so choosing one is a lookup."""

import warnings
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import partial

import numpy as np

from analysis.arrays import NOISE, Labels, Points, at_most, chunks, members_by_label, numbered_by_size
from analysis.clustering.dbscan import dbscan, estimate_eps, k_distances
from analysis.clustering.evaluation import SILHOUETTE_POINTS, silhouette
from analysis.clustering.kmeans import Partition, absolute_error, first_distinct, partition, squared_error
from analysis.errors import UsageError
from analysis.progress import Progress

_MOST_CHOSEN_K = 12
_DBSCAN_POINTS = 10
_HDBSCAN_SAMPLE = 10_000
_MOST_NEIGHBOURS = 100
_OWN_ROOM, _STAND_INS = 0.1, 5000


@dataclass(frozen=True)
class Parameters:
    """What is None is chosen from the data. Each method reads its own."""

    k: int | None = None
    eps: float | None = None
    min_points: int | None = None
    start: str = "kmeans++"
    restarts: int = 10
    seed: int = 0


@dataclass(frozen=True)
class Fit:
    #: Clusters are numbered from 0, the largest first.
    labels: Labels
    #: The parameters as used, given or chosen, and the method's own measure of error.
    figures: dict[str, float] = field(default_factory=dict)
    #: What the user should know about how the result came about.
    notes: tuple[str, ...] = ()


def _centres(points: Points, parameters: Parameters, progress: Progress, *, medians: bool) -> Fit:
    run = partial(
        partition, medians=medians, start=parameters.start, seed=parameters.seed, restarts=parameters.restarts
    )
    notes = []
    if (k := parameters.k) is None:
        k = _best_k(points[at_most(SILHOUETTE_POINTS, np.arange(len(points)), parameters.seed)], run)
        notes.append(f"k = {k} has the best silhouette up to {_MOST_CHOSEN_K}; -k sets another.")
    if k > len(points):
        raise UsageError(f"-k {k} asks for more clusters than there are pages: use -k {len(points)} or less.")
    labels, iterations = run(points, len(first_distinct(points, k)), progress=progress)
    labels = numbered_by_size(labels)
    if (found := labels.max() + 1) < k:
        notes.append(f"The pages have too few different vectors for {k} clusters, so there are only {found}.")
    error = {"absolute error": absolute_error} if medians else {"squared error": squared_error}
    figures = {"k": k, "iterations": iterations} | {name: of(points, labels) for name, of in error.items()}
    return Fit(labels, figures, tuple(notes))


def kmeans_of_groups(points: Points, groups: Labels, parameters: Parameters, progress: Progress) -> Fit:
    """k-means in which a group's points move together, if there are at least k groups."""
    members = members_by_label(groups).values()
    if len(members) < (parameters.k or 1):
        return _centres(points, parameters, progress, medians=False)
    means = np.array([points[rows].mean(axis=0) for rows in members])
    # Groups that differ only in their words have one mean, so each gets a little room of its own.
    means = np.hstack([means, _OWN_ROOM * np.eye(len(means))])
    # Few rows stand for each group, in proportion to its size: a million would give the same.
    copies = np.ceil(np.bincount(groups) * min(1, _STAND_INS / len(points))).astype(np.int64)
    fit = _centres(np.repeat(means, copies, axis=0), parameters, progress, medians=False)
    labels = numbered_by_size(fit.labels[np.cumsum(copies) - 1][groups])
    return replace(fit, labels=labels, figures=fit.figures | {"squared error": squared_error(points, labels)})


def _best_k(sample: Points, run: Callable[[Points, int], Partition]) -> int:
    most = min(len(first_distinct(sample, _MOST_CHOSEN_K)), len(sample) - 1)
    return max(range(2, most + 1), key=lambda k: silhouette(sample, run(sample, k).labels) or 0, default=1)


def _dbscan(points: Points, parameters: Parameters, progress: Progress) -> Fit:
    min_points = parameters.min_points or min(_DBSCAN_POINTS, max(len(points) // 10, 2), len(points))
    notes = []
    if (eps := parameters.eps) is None:
        eps = estimate_eps(k_distances(points, min_points))
        notes.append(f"eps = {eps:g} is the knee of the k-distance curve, which --plot FILE draws.")
    found = dbscan(points, eps, min_points, progress)
    labels, core = numbered_by_size(found.labels), int(found.core.sum())
    if labels.max() == NOISE:
        notes.append("Every page is noise: raise --eps or lower --min-points.")
    counts = {"core points": core, "border points": int((labels != NOISE).sum()) - core}
    return Fit(labels, {"eps": eps, "min points": min_points} | counts, tuple(notes))


def _hdbscan(points: Points, parameters: Parameters, progress: Progress) -> Fit:
    fitted = at_most(_HDBSCAN_SAMPLE, np.arange(len(points)), parameters.seed)
    min_points = parameters.min_points or min(max(len(points) // 20, 5), max(len(points) // 2, 1))
    smallest = max(2, round(min_points * len(fitted) / len(points)))
    progress("building the hierarchy", 0, None)
    labels = (
        _hierarchy(points[fitted], smallest) if min_points <= len(points) else np.full(len(fitted), NOISE)
    )
    notes = []
    if len(fitted) < len(points):
        labels = _as_nearest(points, points[fitted], labels, progress)
        notes.append(
            f"Fitted on a sample of {len(fitted):,} pages; each other page follows the nearest of those."
        )
    if labels.max() == NOISE:
        notes.append("Every page is noise: lower --min-points.")
    return Fit(numbered_by_size(labels), {"min points": min_points}, tuple(notes))


def _hierarchy(points: Points, smallest: int) -> Labels:
    from hdbscan import HDBSCAN

    if len(first_distinct(points, 2)) == 1:
        return np.zeros(len(points), np.int64)
    # Allowing a single cluster from the start makes it win over real ones; without it, one is all noise.
    for single in (False, True):
        neighbours = min(smallest, _MOST_NEIGHBOURS, len(points) - 1)
        model = HDBSCAN(smallest, neighbours, allow_single_cluster=single, core_dist_n_jobs=1)
        with warnings.catch_warnings(action="ignore"):  # equal points have infinite density
            labels = np.asarray(model.fit_predict(points), np.int64)
        if labels.max() != NOISE:
            break
    return labels


def _as_nearest(points: Points, known: Points, known_labels: Labels, progress: Progress) -> Labels:
    from sklearn.metrics import pairwise_distances_argmin

    labels = np.empty(len(points), np.int64)
    for part in chunks(len(points)):
        labels[part] = known_labels[pairwise_distances_argmin(points[part], known)]
        progress("placing pages", min(part.stop, len(points)), len(points))
    return labels


CLUSTERERS: dict[str, Callable[[Points, Parameters, Progress], Fit]] = {
    "kmeans": partial(_centres, medians=False),
    "kmedians": partial(_centres, medians=True),
    "dbscan": _dbscan,
    "hdbscan": _hdbscan,
}
