"""Gradient-boosted trees, stored as complete binary trees so that a row goes down each without branching."""

import numpy as np
from numpy.typing import NDArray

LEVELS = 6
LEAVES = 1 << LEVELS
#: The root is node 1. From node n a row goes to 2n + 1 if its value is above the threshold, and else to 2n.
TREE = np.dtype(
    [("columns", np.uint16, LEAVES), ("thresholds", np.float32, LEAVES), ("leaves", np.float32, LEAVES)]
)
Forest = NDArray[np.void]


def sum_trees(forest: Forest, table: NDArray[np.float32]) -> NDArray[np.float32]:
    """For each row. The twin of c/forest.c, which adds the trees in the same order."""
    columns, thresholds, leaves = (forest[field].ravel() for field in ("columns", "thresholds", "leaves"))
    roots, sums = np.arange(len(forest)) * LEAVES, []
    for rows in np.split(table, range(1000, len(table), 1000)):
        values, starts = rows.ravel(), np.arange(len(rows))[:, None] * rows.shape[1]
        nodes = np.ones((len(rows), len(forest)), np.intp)
        for _ in range(LEVELS):
            nodes = 2 * nodes + (values[starts + columns[roots + nodes]] > thresholds[roots + nodes])
        sums.append(leaves[roots + nodes - LEAVES].cumsum(axis=1)[:, -1])
    return np.concatenate(sums)
