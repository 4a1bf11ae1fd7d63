"""The template of a copy, also of one that is too old or too new to have been clustered."""

from functools import cached_property

import numpy as np

from analysis.arrays import NOISE, Indices, at_most, members_by_label
from analysis.audit.differences import Change
from analysis.clustering.likeness import nearest_templates, similarities
from analysis.clustering.structure_bits import Bits
from crawler.storage.history import Move
from crawler.storage.workspace import Workspace
from pagekin._clustering.stored import StoredClustering, load_clustering

_KNOWN_PAGES = 200  # of each template
#: Two copies that share this much of their markup have one template, on whichever side of a border they fall.
_SAME_MARKUP = 0.7


class Templates:
    """Those of the new workspace. With `may_cluster` it is clustered if need be."""

    def __init__(self, old: Workspace, new: Workspace, *, may_cluster: bool) -> None:
        self._old, self._new, self._may_cluster = old, new, may_cluster
        self._clustering = load_clustering(new)

    def name(self, cluster: int | None) -> str | None:
        if cluster == NOISE:
            return "outliers"
        clusters = self._clustering.clusters if self._clustering else ()
        return next((found.name for found in clusters if found.id == cluster), None)

    def of(self, move: Move) -> int | None:
        """The template of its new copy, or else of its old one."""
        found = self._place(self._new, move.new.row)
        return self._place(self._old, move.old.row) if found is None else found

    def change(self, move: Move) -> Change | None:
        old, new = _bits(self._old, move.old.row), _bits(self._new, move.new.row)
        if (
            old is None
            or new is None
            or np.array_equal(old, new)
            or similarities(old[0], new)[0] >= _SAME_MARKUP
        ):
            return None
        if self._clustering is None and self._may_cluster:
            from pagekin._clustering.running import cluster

            cluster(workspace=self._new.folder)
            self._clustering = load_clustering(self._new)
        before, after = self._place(self._old, move.old.row), self._place(self._new, move.new.row)
        return Change("cluster", before, after, False) if before != after else None

    def _place(self, workspace: Workspace, row: int | None) -> int | None:
        if self._clustering is None or row is None or (bits := _bits(workspace, row)) is None:
            return None
        if workspace is self._new and (known := self._clustering.cluster_of(row)) is not None:
            return known
        rows = self._examples
        return int(nearest_templates(bits, self._example_bits, self._clustering.labels[rows])[0])

    @cached_property
    def _examples(self) -> Indices:
        assert isinstance(self._clustering, StoredClustering)
        groups = members_by_label(self._clustering.labels[: self._new.row_count])
        chosen = [at_most(_KNOWN_PAGES, rows) for label, rows in groups.items() if label >= 0]
        return np.concatenate([np.empty(0, np.int64), *chosen])

    @cached_property
    def _example_bits(self) -> Bits:
        return self._new.structure()[self._examples]


def _bits(workspace: Workspace, row: int | None) -> Bits | None:
    return (
        workspace.structure()[row : row + 1] if row is not None and 0 <= row < workspace.row_count else None
    )
