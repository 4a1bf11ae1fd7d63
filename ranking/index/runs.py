"""Array work on runs of varying length, without a Python loop."""

import numpy as np

from ranking.index.arrays import Array


def offsets_of(lengths: Array) -> Array:
    """Where each run starts, and last where the final one ends."""
    return np.concatenate([[0], np.cumsum(lengths, dtype=np.int64)])


def positions_in(starts: Array, lengths: Array) -> Array:
    """Every position of the given runs, in order: starts 5, 0 and lengths 2, 3 give 5, 6, 0, 1, 2."""
    offsets = offsets_of(lengths)
    positions: Array = np.repeat(starts - offsets[:-1], lengths)
    positions += np.arange(offsets[-1])
    return positions


def run_starts(ordered: Array) -> Array:
    """Where each run of equal values begins."""
    changed = np.ones(len(ordered), bool)
    np.not_equal(ordered[1:], ordered[:-1], out=changed[1:])
    return np.flatnonzero(changed)


def look_up(ordered: Array, wanted: Array) -> Array:
    """The place of each wanted value in an ascending array, or -1."""
    if not len(ordered):
        return np.full(len(wanted), -1)
    places = np.minimum(ordered.searchsorted(wanted), len(ordered) - 1)
    return np.where(ordered[places] == wanted, places, -1)


def counted(values: Array) -> tuple[Array, Array]:
    """The distinct values and their counts. Sorts `values`. np.unique hashes, which takes several times as long."""
    values.sort()
    firsts = run_starts(values)
    return values[firsts], np.diff(firsts, append=len(values))
