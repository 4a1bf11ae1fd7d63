"""The files under user/ that hold a user's names and corrections, and the clusters that their entries mean.

An entry points at its pages by some of their URLs, not by rows or ids: a refresh stores a changed page in a new
row, and ids are derived data.
"""

import json
import logging
from collections.abc import Callable, Iterable, Sequence
from itertools import count
from typing import Any, TypeVar

import numpy as np

from analysis.arrays import NOISE, Indices, at_most
from analysis.errors import UsageError
from crawler.storage.workspace import Workspace
from pagekin._clustering.stored import StoredClustering
from pagekin._output_files import open_output

log = logging.getLogger("pagekin")

T = TypeVar("T")
_ANCHORS = 50


def read_list(workspace: Workspace, file: str, checked: Callable[[Any], T]) -> list[T]:
    """A file that cannot be read is set aside, so that nothing overwrites it."""
    path = workspace.user_data / file
    try:
        return [checked(entry) for entry in json.loads(path.read_bytes())]
    except FileNotFoundError:
        return []
    except (ValueError, TypeError, KeyError, AttributeError):
        asides = (path.with_suffix(f".damaged{number or ''}") for number in count())
        aside = path.replace(next(aside for aside in asides if not aside.exists()))
        what = path.stem.replace("-", " ")
        log.warning(f"Your {what} cannot be read: the file is now {aside}; repair it and move it back.")
        return []


def write_list(workspace: Workspace, file: str, entries: Sequence[object]) -> None:
    with open_output(workspace.user_data / file) as output:
        json.dump(entries, output, indent=1)


def rows_of(stored: StoredClustering, cluster: int) -> Indices:
    rows: Indices = stored.rows[stored.result.labels == cluster]
    if cluster == NOISE or not len(rows):
        raise UsageError(f"There is no cluster {cluster}: `pagekin cluster --show` lists them.")
    return rows


def anchors_of(workspace: Workspace, rows: Indices) -> list[str]:
    return [page.url for page in workspace.pages(at_most(_ANCHORS, rows))]


def positions_of(workspace: Workspace, anchors: Iterable[str], rows: Indices) -> Indices:
    """Where the anchors that are still stored stand among the rows, which ascend."""
    found = np.array([page.row for page in map(workspace.find, anchors) if page], np.int64)
    at = np.searchsorted(rows, found).clip(max=len(rows) - 1)
    return np.asarray(at[rows[at] == found])
