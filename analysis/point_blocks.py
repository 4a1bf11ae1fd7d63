"""Points cut into small blocks of close neighbours, so that distances are taken a matrix at a time."""

from collections.abc import Callable, Iterator

import numpy as np
from numpy.typing import NDArray

from analysis.arrays import Indices, Points

_BLOCK_POINTS = 256
_MOST_BLOCKS_AT_ONCE = 16
_ROUNDING = 1e-12  # far above the relative error of a dot product in float64


class PointBlocks:
    """The leaves of a k-d tree, with their bounding boxes."""

    def __init__(self, points: Points, radius: float) -> None:
        self.points = points
        self.radius = radius
        self.members = _leaves(points)
        self._low = np.array([points[members].min(axis=0) for members in self.members])
        self._high = np.array([points[members].max(axis=0) for members in self.members])
        self._centres = np.array([points[members].mean(axis=0) for members in self.members])

    def near(self, points: Points) -> Indices:
        """The blocks that may hold a neighbour of one of the points, the closest first."""
        gaps = np.maximum(np.maximum(self._low - points.max(axis=0), points.min(axis=0) - self._high), 0)
        blocks = np.flatnonzero(_squared_lengths(gaps) <= self.radius**2 * (1 + _ROUNDING))
        return blocks[np.argsort(_squared_lengths(self._centres[blocks] - points.mean(axis=0)))]

    def batches(
        self, blocks: Indices, still_wanted: Callable[[Indices], Indices] = np.asarray
    ) -> Iterator[Indices]:
        """The blocks' points, in growing batches: most searches are over after the first."""
        size = 1
        while len(blocks := still_wanted(blocks)):
            yield np.concatenate([self.members[block] for block in blocks[:size]])
            blocks, size = blocks[size:], min(size * 2, _MOST_BLOCKS_AT_ONCE)


def within(first: Points, second: Points, radius: float) -> NDArray[np.bool_]:
    """Which pairs lie within the radius: exactly as a plain sum of squared differences would say."""
    a, b = first - first[0], second - first[0]
    a_squared, b_squared = _squared_lengths(a), _squared_lengths(b)
    # Two more columns make one matrix product give each squared distance, less the squared radius.
    left = np.column_stack([-2 * a, a_squared - radius**2, np.ones(len(a))])
    excess = left @ np.column_stack([b, np.ones(len(b)), b_squared]).T
    margin = _ROUNDING * (a_squared.max() + b_squared.max() + radius**2)
    close: NDArray[np.bool_] = excess <= margin
    certain = excess < -margin
    if np.count_nonzero(close) != np.count_nonzero(certain):
        rows, columns = np.nonzero(close & ~certain)
        exact = sum((first[rows, axis] - second[columns, axis]) ** 2 for axis in range(first.shape[1]))
        close[rows, columns] = exact <= radius * radius
    return close


def _squared_lengths(rows: Points) -> Points:
    lengths: Points = np.einsum("ij,ij->i", rows, rows)
    return lengths


def _leaves(points: Points) -> list[Indices]:
    from scipy.spatial import cKDTree

    # Cuts at the middle of the range, not at the median, tend to fall between clusters.
    tree = cKDTree(points, leafsize=_BLOCK_POINTS, balanced_tree=False)
    leaves: list[Indices] = []
    nodes = [tree.tree]
    while nodes:
        node = nodes.pop()
        if node.split_dim >= 0:
            nodes += [node.greater, node.lesser]
        else:  # a leaf of identical points may be of any size
            rows = tree.indices[node.start_idx : node.end_idx]
            leaves += np.array_split(rows, -(-len(rows) // _BLOCK_POINTS))
    return leaves
