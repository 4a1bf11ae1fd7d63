"""The few pages from which fields are found, however large the site is."""

import zlib
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from analysis.arrays import NOISE, Indices
from analysis.fields.elements import SamplePage
from analysis.fields.kinship import families, outline
from analysis.progress import Progress
from crawler.storage.derived.cache import Entry
from crawler.storage.workspace import Workspace
from pagekin._clustering.stored import StoredClustering

#: Raise it when the same pages would give other fields.
VERSION = 1
SAMPLE_PAGES = 32
_FEWEST_PAGES = 8
_SAMPLE_BYTES = 3_000_000
_PAGES_TO_COMPARE = 40
_OUTLIERS_TO_COMPARE = 40


@dataclass(frozen=True)
class Family:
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
    def families(self) -> list[Family]:
        """The largest first."""
        found = self.remembered("field-families", self._find_families)["families"]
        return [Family(tuple(clusters), tuple(outliers)) for clusters, outliers in found]

    def _find_families(self) -> Entry:
        ids = [int(id) for id in np.unique(self.labels) if id != NOISE]
        each = max(3, _PAGES_TO_COMPARE // max(len(ids), 1))
        outliers = spread(self.rows[self.labels == NOISE], _OUTLIERS_TO_COMPARE)
        groups = [*(spread(self.rows[self.labels == id], each) for id in ids), *([row] for row in outliers)]
        if len(groups) == 1:
            return {"families": [(ids, outliers)]}
        outlines = []
        for done, rows in enumerate(groups, 1):
            outlines.append([outline(page) for page in self.pages(rows)])
            self.progress("Comparing templates", done, len(groups))
        found = [
            Family(
                tuple(ids[n] for n in own if n < len(ids)), tuple(groups[n][0] for n in own if n >= len(ids))
            )
            for own in families(outlines)
        ]
        found.sort(key=lambda family: -len(self.rows_of(family)))
        return {"families": [(family.clusters, family.outliers) for family in found]}

    def rows_of(self, family: Family) -> Indices:
        return self.rows[np.isin(self.labels, family.clusters) | np.isin(self.rows, family.outliers)]

    def sample(self, family: Family, first: Sequence[int] = ()) -> list[SamplePage]:
        """The pages at `first`, and others from each of the family's clusters by its size."""
        rows = self.rows_of(family)
        sizes = [page.size for page in self.workspace.pages(spread(rows, SAMPLE_PAGES))]
        count = min(max(_SAMPLE_BYTES * len(sizes) // max(sum(sizes), 1), _FEWEST_PAGES), SAMPLE_PAGES)
        groups = [
            *(self.rows[self.labels == id] for id in family.clusters),
            np.array(family.outliers, np.int64),
        ]
        least = 2 if len(groups) <= count // 2 else 0
        drawn = {
            row
            for own in groups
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
