"""The workspace's clustering: the latest run, in one entry of its derived data."""

import json
import uuid
from contextlib import suppress
from dataclasses import asdict, dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from analysis.arrays import NOISE, Indices, Labels
from analysis.clustering.evaluation import ClusterEvaluation
from analysis.clustering.match import Match
from analysis.errors import PagekinError
from analysis.progress import Progress, no_progress
from crawler.storage.workspace import Workspace
from pagekin._clustering.results import Cluster, Clustering

#: The label of a row that the run did not see: it was retired by then, or has been stored since.
UNCLUSTERED = -2
ENTRY = "clustering"
_OPTIONS = "clustering-options"
_VERSION = "1"


@dataclass(frozen=True)
class StoredClustering:
    result: Clustering
    #: The rows that were clustered, ascending: `result.labels` runs beside them.
    rows: Indices
    #: The fields of `Options`, as resolved.
    options: dict[str, Any]
    row_count: int
    #: Differs from run to run. Renaming a cluster leaves it.
    stamp: str

    @cached_property
    def labels(self) -> Labels:
        """A cluster id, `NOISE` or `UNCLUSTERED` for every row of the workspace."""
        labels = np.full(self.row_count, UNCLUSTERED)
        labels[self.rows] = self.result.labels
        return labels

    @property
    def clusters(self) -> tuple[Cluster, ...]:
        return self.result.clusters

    @property
    def outliers(self) -> Indices:
        """The rows in no cluster."""
        return np.flatnonzero(self.labels == NOISE)

    def cluster_of(self, row: int) -> int | None:
        """None if the row is not clustered yet, -1 for noise."""
        label = int(self.labels[row]) if row < self.row_count else UNCLUSTERED
        return None if label == UNCLUSTERED else label

    def renamed(self, names: dict[int, str]) -> "StoredClustering":
        clusters = tuple(
            replace(cluster, name=names.get(cluster.id, cluster.name)) for cluster in self.clusters
        )
        return replace(self, result=replace(self.result, clusters=clusters))


def new_clustering(workspace: Workspace, result: Clustering, options: dict[str, Any]) -> StoredClustering:
    return StoredClustering(result, workspace.rows(), options, workspace.row_count, uuid.uuid4().hex)


def save_clustering(workspace: Workspace, stored: StoredClustering) -> None:
    result = asdict(replace(stored.result, labels=np.empty(0, np.int64)))
    del result["labels"]
    record = {"result": result, "options": stored.options, "stamp": stored.stamp}
    text = np.frombuffer(json.dumps(record).encode(), np.uint8)
    entry = {"record": text, "rows": stored.rows, "labels": stored.result.labels}
    workspace.derived.save(ENTRY, _VERSION, entry)
    workspace.derived.save(_OPTIONS, _VERSION, stored.options, by_row=False)


def cluster_again(workspace: Workspace, progress: Progress = no_progress) -> bool:
    """After damage, and with the options of the run that was lost. Returns whether that was possible."""
    from pagekin._clustering.running import cluster

    options = workspace.derived.load(_OPTIONS, _VERSION) or {}
    with suppress(PagekinError):
        workspace.derived.save(ENTRY, "lost", {})  # so that the run itself does not come upon the damage
        return bool(cluster(workspace=workspace.folder, progress=progress, **options))
    return False


def load_clustering(workspace: Workspace) -> StoredClustering | None:
    """None if there is none. One that is damaged is made again, so the caller must not hold its lock."""
    entry = workspace.derived.load(ENTRY, _VERSION)
    if entry is None and ENTRY in workspace.derived.damaged and cluster_again(workspace):
        entry = workspace.derived.load(ENTRY, _VERSION)
    if entry is None:
        return None
    record, rows = json.loads(entry["record"].tobytes()), entry["rows"]
    result = _result(record["result"], entry["labels"])
    row_count = max(workspace.row_count, int(rows[-1]) + 1)  # a run may be newer than this snapshot
    return StoredClustering(result, rows, record["options"], row_count, record["stamp"])


def required_clustering(workspace: Workspace) -> StoredClustering:
    if stored := load_clustering(workspace):
        return stored
    raise PagekinError(f"{workspace.folder} has not been clustered yet: run `pagekin cluster` first.")


def _result(record: dict[str, Any], labels: Labels) -> Clustering:
    evaluation = record["evaluation"]
    if evaluation:  # JSON's keys are strings
        table = {name: {int(key): n for key, n in row.items()} for name, row in evaluation["table"].items()}
        evaluation = ClusterEvaluation(**evaluation | {"table": table})
    clusters = tuple(map(_cluster, record["clusters"]))
    return Clustering(**_fields(record, clusters=clusters, evaluation=evaluation, labels=labels))


def _cluster(record: dict[str, Any]) -> Cluster:
    matches = {name: record[name] and Match(**record[name]) for name in ("pattern", "selector")}
    return Cluster(**_fields(record, **matches))


def _fields(record: dict[str, Any], **built: Any) -> dict[str, Any]:
    return {
        name: tuple(value) if isinstance(value, list) else value for name, value in record.items()
    } | built
