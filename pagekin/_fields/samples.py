"""The few pages from which fields are found, however large the site is."""

import zlib
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from analysis.arrays import NOISE, Indices
from analysis.fields.cluster_groups import outline, with_same_fields
from analysis.fields.elements import SamplePage
from analysis.progress import Progress
from crawler.storage.derived.cache import Entry
from crawler.storage.workspace import Workspace
from pagekin._clustering.stored import StoredClustering

#: Raise it when the same pages would give other fields.
VERSION = 2
SAMPLE_PAGES = 32
_FEWEST_PAGES = 8
_SAMPLE_BYTES = 3_000_000
_PAGES_TO_COMPARE = 40
_OUTLIERS_TO_COMPARE = 40


@dataclass(frozen=True)
class ClusterGroup:
    """Clusters, and some of the outliers, whose pages have the same fields."""

    clusters: tuple[int, ...]
    outliers: tuple[int, ...]  # rows


class Sampler:
    """Draws from the pages at `rows`."""

    def __init__(
        self, workspace: Workspace, clustering: StoredClustering | None, rows: Indices, progress: Progress
    ) -> None:
        self.workspace, self.clustering, self.rows, self.progress = workspace, clustering, rows, progress
        #: Pages that were stored since the clustering count as outliers.
        self.labels = np.maximum(clustering.labels[rows], NOISE) if clustering else np.full(len(rows), NOISE)
        self._is_everything = len(rows) == len(workspace.rows())
        self._pages: dict[int, SamplePage] = {}

    def remembered(self, name: str, make: Callable[[], Entry]) -> Entry:
        """What is found from all pages is kept with the workspace's derived data."""
        if not self._is_everything:
            return make()
        made_from = f"{VERSION} {self.clustering and self.clustering.stamp} {zlib.crc32(self.rows.tobytes())}"
        return self.workspace.derived.entry(name, made_from, make)

    @cached_property
    def groups(self) -> list[ClusterGroup]:
        """The largest first."""
        found = self.remembered("field-groups", self._find_groups)["groups"]
        return [ClusterGroup(tuple(clusters), tuple(outliers)) for clusters, outliers in found]

    def _find_groups(self) -> Entry:
        ids = [int(id) for id in np.unique(self.labels) if id != NOISE]
        each = max(3, _PAGES_TO_COMPARE // max(len(ids), 1))
        outliers = spread(self.rows[self.labels == NOISE], _OUTLIERS_TO_COMPARE)
        parts = [*(spread(self.rows[self.labels == id], each) for id in ids), *([row] for row in outliers)]
        if len(parts) == 1:
            return {"groups": [(ids, outliers)]}
        outlines = []
        for done, rows in enumerate(parts, 1):
            outlines.append([outline(page) for page in self.pages(rows)])
            self.progress("Comparing templates", done, len(parts))
        found = [
            ClusterGroup(
                tuple(ids[n] for n in own if n < len(ids)), tuple(parts[n][0] for n in own if n >= len(ids))
            )
            for own in with_same_fields(outlines)
        ]
        found.sort(key=lambda group: -len(self.rows_of(group)))
        return {"groups": [(group.clusters, group.outliers) for group in found]}

    def rows_of(self, group: ClusterGroup) -> Indices:
        return self.rows[np.isin(self.labels, group.clusters) | np.isin(self.rows, group.outliers)]

    def sample(self, group: ClusterGroup, first: Sequence[int] = ()) -> list[SamplePage]:
        """The pages at `first`, and others from each of the group's clusters by its size."""
        rows = self.rows_of(group)
        sizes = [page.size for page in self.workspace.pages(spread(rows, SAMPLE_PAGES))]
        count = min(max(_SAMPLE_BYTES * len(sizes) // max(sum(sizes), 1), _FEWEST_PAGES), SAMPLE_PAGES)
        parts = [
            *(self.rows[self.labels == id] for id in group.clusters),
            np.array(group.outliers, np.int64),
        ]
        least = 2 if len(parts) <= count // 2 else 0
        drawn = {
            row
            for own in parts
            for row in spread(own, max(least, round(count * len(own) / max(len(rows), 1))))
        }
        return list(self.pages([*first, *sorted((drawn or set(spread(rows, count))) - set(first))]))

    def pages(self, rows: Iterable[int]) -> Iterator[SamplePage]:
        """The latest few are kept, since a small site's are asked for twice."""
        for stored in self.workspace.pages(rows):
            if stored.row not in self._pages:
                if len(self._pages) >= 2 * SAMPLE_PAGES:
                    del self._pages[next(iter(self._pages))]
                self._pages[stored.row] = SamplePage(self.workspace.parsed(stored))
            yield self._pages[stored.row]


def spread(rows: Indices, count: int) -> list[int]:
    """Evenly spaced, so that every run takes the same."""
    count = min(count, len(rows))
    return [int(rows[(2 * n + 1) * len(rows) // (2 * count)]) for n in range(count)]
