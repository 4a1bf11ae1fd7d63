"""The pages that `--cluster` and `--match` choose."""

import re
from collections.abc import Iterator, Sequence
from functools import cached_property
from urllib.parse import unquote

import numpy as np

from analysis.arrays import NOISE, Indices
from analysis.errors import UsageError
from crawler.storage.workspace import Workspace
from pagekin._clustering.stored import StoredClustering, required_clustering

#: A cluster's id or name, or several.
Clusters = int | str | Sequence[int | str] | None


class Selection:
    """Pages in any of the clusters, whose URL holds a match of the pattern, as stored or with escapes decoded."""

    def __init__(self, workspace: Workspace, cluster: Clusters = None, match: str | None = None) -> None:
        self._workspace = workspace
        try:
            self._pattern = re.compile(match) if match else None
        except (re.error, OverflowError) as error:
            raise UsageError(
                f"--match {match!r} is not a regular expression ({error}): write .* for any text, "
                "and \\ before a sign that stands for itself."
            ) from None
        given = [cluster] if isinstance(cluster, int | str) else list(cluster or ())
        self._clustering = clustering = required_clustering(workspace) if given else None
        #: The ids of the chosen clusters; empty if any will do.
        self.clusters = frozenset(id for word in given if clustering for id in _ids(clustering, str(word)))

    @property
    def is_everything(self) -> bool:
        return not (self._pattern or self.clusters)

    def admits(self, url: str, row: int | None) -> bool:
        """A URL that has no stored page (`row` is None) is in no cluster."""
        if self._clustering and (row is None or self._clustering.cluster_of(row) not in self.clusters):
            return False
        return self.matches(url)

    def matches(self, url: str) -> bool:
        pattern = self._pattern
        return not pattern or bool(pattern.search(url) or ("%" in url and pattern.search(unquote(url))))

    @cached_property
    def rows(self) -> Indices:
        """The rows of the chosen current pages, ascending."""
        rows = self._workspace.rows()
        if self._clustering:
            rows = rows[np.isin(self._clustering.labels[rows], list(self.clusters))]
        if self._pattern:
            rows = np.fromiter((p.row for p in self._workspace.pages(rows) if self.matches(p.url)), np.int64)
        return rows


def _ids(clustering: StoredClustering, word: str) -> Iterator[int]:
    """A word is an id, a name, or several of them with commas between."""
    wanted = word.strip().casefold()
    known = [(cluster.id, cluster.name.casefold()) for cluster in clustering.clusters] + [(NOISE, "outliers")]
    if found := [id for id, _ in known if str(id) == wanted] or [id for id, name in known if name == wanted]:
        yield from found
    elif "," in word:
        for part in word.split(","):
            yield from _ids(clustering, part)
    else:
        raise UsageError(
            f"There is no cluster {word.strip()!r}: give an id or a name that `pagekin cluster --show` lists, "
            "or -1 for the outliers."
        )
