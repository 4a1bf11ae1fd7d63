"""Names for the kinds of array that the analysis passes around, and small operations on labels."""

from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray

Points = NDArray[np.float64]
Indices = NDArray[np.int64]
Labels = NDArray[np.int64]

NOISE = -1

_CHUNK_ROWS = 2048


def chunks(count: int) -> Iterator[slice]:
    """Slices for going through many rows in bounded memory."""
    return (slice(start, start + _CHUNK_ROWS) for start in range(0, count, _CHUNK_ROWS))


def members_by_label(labels: Labels) -> dict[int, Indices]:
    """The positions of each label, ascending, without noise."""
    order = np.argsort(labels, kind="stable")
    values, starts = np.unique(labels[order], return_index=True)
    groups = np.split(order, starts[1:]) if len(labels) else []
    return {int(value): group for value, group in zip(values, groups, strict=True) if value >= 0}


def numbered_by_size(labels: Labels) -> Labels:
    """The same partition with clusters numbered from 0, the largest first, then the earliest."""
    renumbered = np.full(len(labels), NOISE)
    groups = sorted(members_by_label(labels).values(), key=lambda group: (-len(group), group[0]))
    for number, group in enumerate(groups):
        renumbered[group] = number
    return renumbered


def at_most(count: int, rows: Indices, seed: int = 0) -> Indices:
    """All the rows, or a random choice of them in the same order."""
    if len(rows) <= count:
        return rows
    return rows[np.sort(np.random.default_rng(seed).choice(len(rows), count, replace=False))]
