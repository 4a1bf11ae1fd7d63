"""Pages, and the outcomes of the URLs that were not stored, from another workspace."""

import logging
from collections.abc import Iterator
from itertools import islice
from pathlib import Path

from crawler.importing import Document, salvage
from crawler.model.outcomes import Outcome
from crawler.storage.blocks import DamagedBlock
from crawler.storage.known_urls import KnownUrl
from crawler.storage.recovery import BeyondRepair
from crawler.storage.workspace import StoredPage, Workspace

log = logging.getLogger("pagekin")

_BATCH = 20_000


class OtherWorkspace:
    def __init__(self, path: Path) -> None:
        self._path = path
        self.skipped = 0

    def documents(self) -> Iterator[Document]:
        try:
            source = Workspace.open(self._path)
        except BeyondRepair:
            log.warning(f"The frontier of {self._path} is beyond repair, so only its pages are imported.")
            yield from salvage(self._path)
            return
        with source:
            self.skipped = len(source.lost_rows())
            for visit, page in visits_in_storage_order(source):
                try:
                    yield _stored(source, visit, page) if page else _not_stored(visit)
                except DamagedBlock:
                    self.skipped += 1
                    yield Document(visit.url, outcome=Outcome.QUEUED, status=None, depth=visit.depth)
        if self.skipped:
            log.warning(
                f"{self.skipped:,} of the pages in {self._path} are damaged: their URLs are queued again."
            )


def visits_in_storage_order(workspace: Workspace) -> Iterator[tuple[KnownUrl, StoredPage | None]]:
    """Every URL known. Bodies are compressed together, so neighbours are best read together."""
    visits = iter(workspace.urls)
    while batch := list(islice(visits, _BATCH)):
        stored = {visit.row: visit for visit in batch if visit.row is not None}
        yield from ((stored[page.row], page) for page in workspace.pages(sorted(stored)))
        yield from ((visit, None) for visit in batch if visit.row is None)


def _stored(source: Workspace, visit: KnownUrl, page: StoredPage) -> Document:
    return Document(
        page.url,
        source.body(page),
        source.headers(page),
        page.label,
        page.doc_id,
        status=page.status,
        detail=visit.detail,
        depth=page.depth,
        in_sitemap=visit.in_sitemap,
        seconds=page.seconds,
        fetched_at=page.fetched_at,
        truncated=page.truncated,
    )


def _not_stored(visit: KnownUrl) -> Document:
    return Document(
        visit.url,
        outcome=visit.outcome,
        status=visit.status,
        detail=visit.detail,
        redirect=visit.redirect,
        depth=visit.depth,
        in_sitemap=visit.in_sitemap,
    )
