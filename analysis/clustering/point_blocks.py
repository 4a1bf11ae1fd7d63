"""Points cut into small blocks of close neighbours, so that distances are taken a matrix at a time."""

from collections.abc import Callable, Iterator

import numpy as np
from numpy.typing import NDArray

from analysis.arrays import Indices, Points

_BLOCK_POINTS = 512
_MOST_BLOCKS_AT_ONCE = 8
_ROUNDING = 1e-12  # far above the relative error of a dot product in float64


class PointBlocks:
    """Some of the points, in blocks, with each block's bounding box."""

    def __init__(self, points: Points, radius: float, members: list[Indices]) -> None:
        self.points, self.radius, self.members = points, radius, members
        bounds = [
            (block.min(axis=0), block.max(axis=0), block.mean(axis=0)) for block in map(self.at, members)
        ]
        self._low, self._high, self._centres = (np.array(column) for column in zip(*bounds, strict=True))

    def at(self, rows: Indices) -> Points:
        return self.points.take(rows, axis=0)

    def near(self, rows: Indices) -> Indices:
        """The blocks that may hold a neighbour of one of the points, the closest first."""
        points = self.at(rows)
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

    def facing(self, rows: Indices, others: Indices) -> tuple[Indices, Indices]:
        """Those of two sets of points that come within the radius along the line between their centres.

        In many dimensions this tells two clusters apart where their boxes overlap.
        """
        a, b = self.at(rows), self.at(others)
        a, b = a - a[0], b - a[0]
        line = np.ones(len(b)) @ b / len(b) - np.ones(len(a)) @ a / len(a)
        along_a, along_b = a @ line, b @ line
        reach = np.linalg.norm(line) * (self.radius * (1 + 1e-6) + _ROUNDING * np.abs(b).max())
        return rows[along_a >= along_b.min() - reach], others[along_b <= along_a.max() + reach]

    def within(self, rows: Indices, others: Indices) -> NDArray[np.bool_]:
        """Which pairs lie within the radius: exactly as a plain sum of squared differences would say."""
        first, second, limit = self.at(rows), self.at(others), self.radius * self.radius
        a, b = first - first[0], second - first[0]
        a_squared, b_squared = _squared_lengths(a), _squared_lengths(b)
        # Two more columns make one matrix product give each squared distance, less the limit.
        left = np.column_stack([-2 * a, a_squared - limit, np.ones(len(a))])
        excess = left @ np.column_stack([b, np.ones(len(b)), b_squared]).T
        margin = _ROUNDING * (a_squared.max() + b_squared.max() + limit)
        close: NDArray[np.bool_] = excess <= margin
        certain = excess < -margin
        if np.count_nonzero(close) != np.count_nonzero(certain):
            i, j = np.nonzero(close & ~certain)
            close[i, j] = sum((first[i, axis] - second[j, axis]) ** 2 for axis in range(a.shape[1])) <= limit
        return close


def tree_leaves(points: Points) -> list[Indices]:
    """The leaves of a k-d tree, each in random order."""
    from scipy.spatial import cKDTree

    # Cuts at the middle of the range, not at the median, tend to fall between clusters.
    tree = cKDTree(points, leafsize=_BLOCK_POINTS, balanced_tree=False)
    random = np.random.default_rng(0)
    leaves: list[Indices] = []
    nodes = [tree.tree]
    while nodes:
        node = nodes.pop()
        if node.split_dim >= 0:
            nodes += [node.greater, node.lesser]
        else:  # a leaf of identical points may be of any size
            rows = random.permutation(tree.indices[node.start_idx : node.end_idx])
            leaves += np.array_split(rows, -(-len(rows) // _BLOCK_POINTS))
    return leaves


def _squared_lengths(rows: Points) -> Points:
    lengths: Points = np.einsum("ij,ij->i", rows, rows)
    return lengths
