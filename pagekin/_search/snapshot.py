"""A workspace as of one moment, with all that rankers ask of it."""

import logging
from collections.abc import Iterable, Iterator, Mapping
from contextlib import ExitStack
from pathlib import Path

import numpy as np

from analysis.errors import PagekinError, UsageError
from analysis.progress import Progress
from crawler.storage.workspace import Workspace
from pagekin._clustering.stored import load_clustering
from pagekin._search.indexing import current_index
from pagekin._search.presenting import wording_of
from pagekin._search.usage import clicks_for
from pagekin._texts import PageTexts
from ranking.index.arrays import Array
from ranking.meanings import Meanings
from ranking.options import RankerOptions
from ranking.request import Wording

log = logging.getLogger("pagekin")


class Snapshot:
    """Opening one brings the texts and the index up to date. A `share` keeps to the first pages."""

    def __init__(self, folder: Path, progress: Progress, share: float = 1) -> None:
        with ExitStack() as opened:
            self.workspace = opened.enter_context(Workspace.open(folder))
            self.texts = opened.enter_context(PageTexts.open(self.workspace, progress))
            self.index = current_index(self.workspace, self.texts, progress, share)
            self.clustering = load_clustering(self.workspace)
            self.close = opened.pop_all().close
        self._progress = progress
        self._clicks_readable = True
        self._names: dict[int, str] = {}
        self._link_ranks: Array | None = None
        self._meanings: dict[str, Meanings] = {}

    def renewed(self) -> "Snapshot":
        """This snapshot if no page has changed, with the latest clustering; otherwise a new one."""
        with Workspace.open(self.workspace.folder) as now:
            if now.row_count == self.workspace.row_count and np.array_equal(
                now.rows(), self.workspace.rows()
            ):
                self.clustering = load_clustering(self.workspace)
                return self
        successor = Snapshot(self.workspace.folder, self._progress)
        self.close()
        return successor

    def names(self, rows: Array) -> list[str]:
        """Each page's imported id, or else its URL. They are kept, since runs repeat them often."""
        unknown = [row for row in rows.tolist() if row not in self._names]
        self._names |= {page.row: page.doc_id or page.url for page in self.workspace.pages(unknown)}
        return [self._names[row] for row in rows.tolist()]

    def urls(self, rows: Iterable[int]) -> Iterator[str]:
        return (page.url for page in self.workspace.pages(rows))

    def in_cluster(self, cluster: int) -> Array:
        """By row, whether the page is in the cluster."""
        if self.clustering is None:
            raise UsageError("The pages have not been clustered yet: run `pagekin cluster` first.")
        known = [found.id for found in self.clustering.clusters]
        if cluster not in (*known, -1):
            # Ids outlast runs, so they have gaps and no range describes them.
            raise UsageError(
                f"There is no cluster {cluster}: give an id that `pagekin cluster --show` lists, "
                "or -1 for the pages in none."
            )
        return self._by_row(self.clustering.labels == cluster)

    def wording(self, row: int) -> Wording:
        [page] = self.workspace.pages([row])
        return wording_of(page.url, self.texts.get(row), page.size)

    def link_ranks(self) -> Array:
        if self._link_ranks is None:
            from pagekin._search.link_ranks import page_ranks

            ranks = page_ranks(self.workspace)
            if len(self.workspace.rows()) > 1 and not np.ptp(ranks[self.workspace.rows()]):
                log.warning("Links favour no page here, so PageRank leaves the order as it is.")
            self._link_ranks = self._by_row(ranks)
        return self._link_ranks

    def clicks(self, text: str) -> Mapping[int, int]:
        try:
            clicks = clicks_for(self.workspace, text) if self._clicks_readable else {}
        except PagekinError as error:  # a search is still worth having without them
            log.warning(str(error))
            self._clicks_readable, clicks = False, {}
        return {row: count for row, count in clicks.items() if row < self.index.size}

    def meanings(self, options: RankerOptions) -> Meanings:
        from pagekin._search.embeddings import page_meanings

        name = str(options.model)
        if name not in self._meanings:
            self._meanings[name] = page_meanings(self.workspace, self.texts, self.index, name, self._progress)
        return self._meanings[name]

    def _by_row(self, values: Array) -> Array:
        """Fitted to the index, which may be ahead of this snapshot or of a clustering."""
        return np.pad(values[: self.index.size], (0, max(self.index.size - len(values), 0)))
