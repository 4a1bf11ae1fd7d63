"""DBSCAN (Ester, Kriegel, Sander and Xu, 1996) in memory that grows linearly.

scikit-learn's keeps every point's neighbourhood, which is quadratic when pages crowd together, as the pages
of one template do. This one keeps none. It stops counting a point's neighbours once there are enough, and
never compares two blocks of points that are already joined. Its labels equal scikit-learn's, number for
number.
"""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from analysis.arrays import NOISE, Indices, Labels, Points, at_most
from analysis.clustering.point_blocks import PointBlocks, tree_leaves
from analysis.progress import Progress, no_progress

_PIVOTS = 16
_CURVE_POINTS = 1000


@dataclass(frozen=True)
class Density:
    labels: Labels
    core: NDArray[np.bool_]


def dbscan(points: Points, eps: float, min_points: int, progress: Progress = no_progress) -> Density:
    """A point is core when `min_points` points, itself included, lie within `eps` of it."""
    leaves = tree_leaves(points)
    counts = _neighbour_counts(PointBlocks(points, eps, leaves), min_points, progress)
    core = counts >= min_points
    labels = np.full(len(points), NOISE)
    if core.any():
        core_blocks = PointBlocks(points, eps, _only(core, leaves))
        labels[core] = np.unique(_Components(core_blocks).roots(progress)[core], return_inverse=True)[1]
        _label_borders(labels, _only(~core & (counts > 1), leaves), core_blocks)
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


def _only(wanted: NDArray[np.bool_], blocks: list[Indices]) -> list[Indices]:
    return [kept for rows in blocks if len(kept := rows[wanted[rows]])]


def _neighbour_counts(blocks: PointBlocks, enough: int, progress: Progress) -> Indices:
    """Each point's number of neighbours: exact when below `enough`."""
    counts = np.zeros(len(blocks.points), np.int64)
    for block, members in enumerate(blocks.members):
        rows = members
        for others in _candidates(blocks, block, first=2 * enough + _PIVOTS):
            counts[rows] += blocks.within(rows, others).sum(axis=1)
            if not len(rows := rows[counts[rows] < enough]):
                break
        progress("finding core points", block + 1, len(blocks.members))
    return counts


def _candidates(blocks: PointBlocks, block: int, first: int) -> Iterator[Indices]:
    """All possible neighbours of a block's points: a few of its own, the rest, then other blocks."""
    members = blocks.members[block]
    yield from (part for part in np.split(members, [first, 4 * first]) if len(part))
    near = blocks.near(members)
    yield from blocks.batches(near[near != block])


def _label_borders(labels: Labels, blocks: list[Indices], core: PointBlocks) -> None:
    """A border point goes to the first cluster that reaches it, as when clusters are expanded in turn."""
    lowest = np.array([labels[members].min() for members in core.members])
    unreached = len(labels)
    for rows in blocks:
        first = np.full(len(rows), unreached)

        def could_come_first(near: Indices, first: Labels = first) -> Indices:
            return np.compress(lowest[near] < first.max(), near)

        for others in core.batches(core.near(rows), could_come_first):
            reached, reaching = np.nonzero(core.within(rows, others))
            np.minimum.at(first, reached, labels[others[reaching]])
        labels[rows] = np.where(first < unreached, first, NOISE)


class _Components:
    """Union-find over core points. A set's root is its first member."""

    def __init__(self, blocks: PointBlocks) -> None:
        self._blocks = blocks
        self._parents = np.arange(len(blocks.points))
        self._leaders = np.array([members[0] for members in blocks.members])

    def roots(self, progress: Progress) -> Indices:
        members = self._blocks.members
        # A few points of each block join most others, which leaves few pairs for the exact pass.
        for rows in members:
            self._link(rows, rows[:_PIVOTS])
            self._join(rows, rows)
        for rows in members:
            closest = [members[block][: 2 * _PIVOTS] for block in self._blocks.near(rows)[:5]]
            self._join(rows[: 2 * _PIVOTS], np.concatenate(closest))
        whole = np.array([np.ptp(self._find(rows)) == 0 for rows in members])
        for block in range(len(members)):
            self._join_later_blocks(block, whole)
            progress("joining core points", block + 1, len(members))
        return self._find(np.arange(len(self._parents)))

    def _join_later_blocks(self, block: int, whole: NDArray[np.bool_]) -> None:
        """Each pair of blocks meets once, unless both lie wholly in the same set."""
        rows = self._blocks.members[block]

        def apart(blocks: Indices) -> Indices:
            roots = self._find(rows)
            if np.ptp(roots):
                return blocks
            return np.compress(~whole[blocks] | (self._find(self._leaders[blocks]) != roots[0]), blocks)

        near = self._blocks.near(rows)
        for others in self._blocks.batches(near[near > block], apart):
            self._join(rows, others)

    def _join(self, rows: Indices, others: Indices) -> None:
        """Link every pair in reach, without measuring those that are both in the commonest set."""
        roots = self._find(rows)
        common = np.partition(roots, len(roots) // 2)[len(roots) // 2]
        outside = others[self._find(others) != common]
        for a, b in ((rows[roots != common], others), (rows[roots == common], outside)):
            if len(a) and len(b):
                self._link(*self._blocks.facing(a, b))

    def _link(self, rows: Indices, others: Indices) -> None:
        if not (len(rows) and len(others)):
            return
        close = self._blocks.within(rows, others)
        # One edge for each point in each round: a dense block has too many to take them all.
        while close.any():
            mine, theirs = self._find(rows), self._find(others)
            close &= mine[:, None] != theirs
            reaching, reached = close.any(axis=1), close.any(axis=0)
            a = np.concatenate([mine[reaching], mine[close.argmax(axis=0)[reached]]])
            b = np.concatenate([theirs[close.argmax(axis=1)[reaching]], theirs[reached]])
            np.minimum.at(self._parents, np.maximum(a, b), np.minimum(a, b))

    def _find(self, rows: Indices) -> Indices:
        roots = self._parents[rows]
        while ((above := self._parents[roots]) != roots).any():
            roots = above
        self._parents[rows] = roots
        return roots
