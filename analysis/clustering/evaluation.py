"""How good a clustering is: against known classes, or by its own shape."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from analysis.arrays import NOISE, Indices, Labels, Points, members_by_label
from analysis.clustering.neighbours import distances_between

SILHOUETTE_POINTS = 1500


@dataclass(frozen=True)
class ClusterEvaluation:
    """A clustering against known classes, over the pages that have one. Figures are shares of 1."""

    pages: int
    #: Classes to clusters: for each class, its pages in each cluster (-1 is noise). Empty cells are left out.
    table: dict[str, dict[int, int]]
    #: The cluster of each class, one to one, so that the fewest pages are wrong. A class may get none.
    matching: dict[str, int]
    #: Noise counts as wrong.
    accuracy: float
    #: Noise is left out of the errors but kept in the total, so read it only beside `noise_share`.
    weka_accuracy: float
    noise_share: float
    #: Each cluster counts its commonest class as right; noise counts as wrong.
    purity: float
    #: Adjusted Rand index and normalised mutual information, with noise as one more cluster.
    ari: float
    nmi: float


def evaluate_clusters(classes: Sequence[str | None], labels: Labels) -> ClusterEvaluation | None:
    """None if no page has a class."""
    pairs = Counter(zip(classes, labels.tolist(), strict=True))
    cells = sorted((name, label, count) for (name, label), count in pairs.items() if name is not None)
    if not cells:
        return None
    table: dict[str, dict[int, int]] = {}
    commonest: dict[int, int] = {}
    for name, label, count in cells:
        table.setdefault(name, {})[label] = count
        commonest[label] = max(count, commonest.get(label, 0))
    names, clusters, counts = (np.array(column) for column in zip(*cells, strict=True))
    rows, columns = np.unique(names, return_inverse=True)[1], np.unique(clusters, return_inverse=True)[1]
    clustered = clusters != NOISE
    matched = _best_matching(rows[clustered], clusters[clustered], counts[clustered])
    ordered_names = list(table)
    matching = {ordered_names[row]: cluster for row, cluster in matched}
    pages, noise = int(counts.sum()), int(counts[~clustered].sum())
    right = sum(table[name][cluster] for name, cluster in matching.items())
    return ClusterEvaluation(
        pages=pages,
        table=table,
        matching=matching,
        accuracy=right / pages,
        weka_accuracy=(right + noise) / pages,
        noise_share=noise / pages,
        purity=sum(count for label, count in commonest.items() if label != NOISE) / pages,
        ari=_adjusted_rand(counts, np.bincount(rows, counts), np.bincount(columns, counts)),
        nmi=_normalised_information(counts, np.bincount(rows, counts), np.bincount(columns, counts)),
    )


def _best_matching(rows: Indices, columns: Indices, counts: Indices) -> list[tuple[int, int]]:
    """The (row, column) cells, at most one in each row and column, with the greatest sum."""
    from scipy.sparse import csr_array, eye_array, hstack
    from scipy.sparse.csgraph import min_weight_full_bipartite_matching

    if not len(counts):
        return []
    # Sparse, since 10,000 hosts against their clusters is a large table. The solver wants a column for
    # every row, so each row gets a spare one; adding 1 to all cells leaves the best matching as it is.
    table = csr_array((counts + 1.0, (rows, columns)))
    padded = hstack([table, eye_array(table.shape[0])], format="csr")
    matched = zip(*min_weight_full_bipartite_matching(padded, maximize=True), strict=True)
    return [(int(row), int(column)) for row, column in matched if column < table.shape[1]]


def _adjusted_rand(cells: Indices, class_sizes: Indices, cluster_sizes: Indices) -> float:
    """Hubert and Arabie, 1985."""
    both, by_class, by_cluster = ((n * (n - 1.0) / 2).sum() for n in (cells, class_sizes, cluster_sizes))
    if both == by_class == by_cluster:
        return 1.0
    chance = by_class * by_cluster / (cells.sum() * (cells.sum() - 1.0) / 2)
    return float((both - chance) / ((by_class + by_cluster) / 2 - chance))


def _normalised_information(cells: Indices, class_sizes: Indices, cluster_sizes: Indices) -> float:
    """Mutual information over the mean of the two entropies."""
    apart = entropy(class_sizes) + entropy(cluster_sizes)
    return max(0.0, 2 * (apart - entropy(cells)) / apart) if apart > 0 else 1.0


def entropy(counts: Indices) -> float:
    """In bits."""
    shares = counts[counts > 0] / counts.sum()
    return float(-(shares * np.log2(shares)).sum())


def silhouette(points: Points, labels: Labels) -> float | None:
    """Rousseeuw's mean silhouette, without noise; None unless there are two clusters. Quadratic in points.

    Here and above, scikit-learn has the same function, but importing it takes longer than the default
    clustering of most sites. The tests hold the two equal.
    """
    points, labels = points[labels != NOISE], labels[labels != NOISE]
    groups = list(members_by_label(labels).values())
    if not 2 <= len(groups) < len(points):
        return None
    distances = distances_between(points, points)
    means = np.array([distances[rows].mean(axis=0) for rows in groups])
    scores = np.zeros(len(points))
    for number, rows in enumerate(groups):
        if len(rows) > 1:
            inside = means[number, rows] * len(rows) / (len(rows) - 1)
            outside = np.delete(means[:, rows], number, axis=0).min(axis=0)
            scores[rows] = (outside - inside) / np.maximum(np.maximum(inside, outside), 1e-12)
    return float(scores.mean())
