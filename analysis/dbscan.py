"""DBSCAN (Ester, Kriegel, Sander and Xu, 1996) in memory that grows linearly.

scikit-learn's keeps every point's neighbourhood, which is quadratic when pages crowd together, as the pages
of one template do. This one keeps none. It stops counting a point's neighbours once there are enough, and
never compares two blocks of points that are already joined. Its labels equal scikit-learn's, number for
number.
"""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from analysis.arrays import NOISE, Indices, Labels, Points, at_most
from analysis.point_blocks import PointBlocks, within
from analysis.progress import Progress, no_progress

_FIRST_PASS_BLOCKS = 3
_CURVE_POINTS = 1000


@dataclass(frozen=True)
class Density:
    labels: Labels
    core: NDArray[np.bool_]


def dbscan(points: Points, eps: float, min_points: int, progress: Progress = no_progress) -> Density:
    """A point is core when `min_points` points, itself included, lie within `eps` of it."""
    blocks = PointBlocks(points, eps)
    counts = _neighbour_counts(blocks, min_points, progress)
    core = counts >= min_points
    labels = np.full(len(points), NOISE)
    if core.any():
        core_blocks = PointBlocks(points[core], eps)
        core_labels = np.unique(_Components(core_blocks).first_members(progress), return_inverse=True)[1]
        labels[core] = core_labels
        lowest = np.array([core_labels[members].min() for members in core_blocks.members])
        may_border = ~core & (counts > 1)
        for members in blocks.members:
            if len(rows := members[may_border[members]]):
                labels[rows] = _border_labels(points[rows], core_blocks, core_labels, lowest)
    return Density(labels, core)


def k_distances(points: Points, min_points: int) -> Points:
    """The eps that would make each point core, ascending; for a sample, if there are many."""
    from scipy.spatial import cKDTree

    sample = points[at_most(_CURVE_POINTS, np.arange(len(points)))]
    distances, _ = cKDTree(points, balanced_tree=False).query(sample, k=[min(min_points, len(points))])
    return np.sort(distances[:, 0])


def estimate_eps(curve: Points) -> float:
    """The knee of the k-distance curve: where it sags furthest below the line between its ends."""
    positive = curve[curve > 1e-6 * curve[-1]]  # identical pages fit any eps, and would drag the knee to 0
    if not len(positive):
        return 1e-6
    sag = np.linspace(positive[0], positive[-1], len(positive)) - positive
    # Three digits, rounded up, so that typing the printed value gives the same clusters.
    return float(f"{positive[sag.argmax()] * 1.005:.3g}")


def _neighbour_counts(blocks: PointBlocks, enough: int, progress: Progress) -> Indices:
    """Each point's number of neighbours: exact when below `enough`."""
    counts = np.zeros(len(blocks.points), np.int64)
    for done, rows in enumerate(blocks.members, 1):
        for others in blocks.batches(blocks.near(blocks.points[rows])):
            counts[rows] += within(blocks.points[rows], blocks.points[others], blocks.radius).sum(axis=1)
            if not len(rows := rows[counts[rows] < enough]):
                break
        progress("finding core points", done, len(blocks.members))
    return counts


def _border_labels(points: Points, core: PointBlocks, core_labels: Labels, lowest: Labels) -> Labels:
    """The first cluster that reaches each point, as when clusters are expanded in turn.

    `lowest` is the lowest label in each block of core points.
    """
    unreached = len(core_labels)
    first = np.full(len(points), unreached)

    def could_come_first(blocks: Indices) -> Indices:
        return np.compress(lowest[blocks] < first.max(), blocks)

    for others in core.batches(core.near(points), could_come_first):
        rows, columns = np.nonzero(within(points, core.points[others], core.radius))
        np.minimum.at(first, rows, core_labels[others[columns]])
    return np.where(first < unreached, first, NOISE)


class _Components:
    """Union-find over core points. A set's root is its first member."""

    def __init__(self, blocks: PointBlocks) -> None:
        self._blocks = blocks
        self._parents = np.arange(len(blocks.points))
        self._leaders = np.array([members[0] for members in blocks.members])

    def first_members(self, progress: Progress) -> Indices:
        blocks = self._blocks
        # Joining each block to its closest few settles most points, and spares most of the second pass.
        for rows in blocks.members:
            closest = blocks.near(blocks.points[rows])[:_FIRST_PASS_BLOCKS]
            self._join(rows, rows)
            self._join(rows, np.concatenate([blocks.members[block] for block in closest]))
        whole = np.array([np.ptp(self._roots(rows)) == 0 for rows in blocks.members])
        for block in range(len(blocks.members)):
            self._join_the_rest(block, whole)
            progress("joining core points", block + 1, len(blocks.members))
        return self._roots(np.arange(len(blocks.points)))

    def _join_the_rest(self, block: int, whole: NDArray[np.bool_]) -> None:
        """Each pair of blocks meets once, unless both lie wholly in the same set."""
        rows = self._blocks.members[block]

        def apart(blocks: Indices) -> Indices:
            roots = self._roots(rows)
            if np.ptp(roots):
                return blocks
            return np.compress(~whole[blocks] | (self._roots(self._leaders[blocks]) != roots[0]), blocks)

        near = self._blocks.near(self._blocks.points[rows])
        for others in self._blocks.batches(near[near > block], apart):
            self._join(rows, others)

    def _join(self, rows: Indices, others: Indices) -> None:
        close = within(self._blocks.points[rows], self._blocks.points[others], self._blocks.radius)
        # One edge for each point in each round: a dense block has too many to take them all.
        while close.any():
            mine, theirs = self._roots(rows), self._roots(others)
            close &= mine[:, None] != theirs
            reaching, reached = close.any(axis=1), close.any(axis=0)
            a = np.concatenate([mine[reaching], mine[close.argmax(axis=0)[reached]]])
            b = np.concatenate([theirs[close.argmax(axis=1)[reaching]], theirs[reached]])
            np.minimum.at(self._parents, np.maximum(a, b), np.minimum(a, b))

    def _roots(self, rows: Indices) -> Indices:
        roots = self._parents[rows]
        while not np.array_equal(above := self._parents[roots], roots):
            roots = above
        self._parents[rows] = roots
        return roots
