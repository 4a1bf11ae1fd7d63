"""Gradient-boosted trees, stored as complete binary trees so that a row goes down each without branching."""

import numpy as np
from numpy.typing import NDArray

from analysis.page import native

Floats = NDArray[np.float32]

LEVELS = 6
LEAVES = 1 << LEVELS
#: The root is node 1. From node n a row goes to 2n + 1 if its value is above the threshold, and else to 2n.
TREE = np.dtype(
    [("columns", np.uint16, LEAVES), ("thresholds", np.float32, LEAVES), ("leaves", np.float32, LEAVES)]
)


class Forest:
    def __init__(self, trees: NDArray[np.void]) -> None:
        self.trees = np.ascontiguousarray(trees, TREE)
        self._width = int(trees["columns"].max()) + 1

    def chances(self, table: Floats) -> Floats:
        """A probability for each row."""
        if table.shape[1] < self._width:
            raise ValueError("The trees were trained on other features.")
        if native.ROUTINE is None:
            sums = self.sum_in_python(table)
        else:
            packed = native.ROUTINE.sum_trees(
                self.trees, np.ascontiguousarray(table, np.float32), table.shape[1]
            )
            sums = np.frombuffer(packed, np.float32)
        chances: Floats = 1 / (1 + np.exp(-sums))
        return chances

    def sum_in_python(self, table: Floats) -> Floats:
        """The twin of c/forest.c, which adds the trees in the same order."""
        columns, thresholds, leaves = (self.trees[field] for field in ("columns", "thresholds", "leaves"))
        trees, sums = np.arange(len(self.trees)), [np.empty(0, np.float32)]
        for rows in np.split(table, range(1000, len(table), 1000)):
            nodes = np.ones((len(rows), len(trees)), np.intp)
            for _ in range(LEVELS):
                nodes = 2 * nodes + (
                    np.take_along_axis(rows, columns[trees, nodes], 1) > thresholds[trees, nodes]
                )
            sums.append(leaves[trees, nodes - LEAVES].cumsum(axis=1)[:, -1])
        return np.concatenate(sums)
