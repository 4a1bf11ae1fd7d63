"""The one writer of a workspace: appends pages, updates the frontier, and commits both in a safe order."""

import asyncio
import json
import time
import uuid
from collections.abc import AsyncIterator, Iterable
from contextlib import asynccontextmanager, closing
from typing import Any, NamedTuple

from crawler.model.outcomes import FAILED, Outcome
from crawler.model.visits import Batch, Copy, Visit
from crawler.storage import recovery
from crawler.storage.connection import Connection, json_rows
from crawler.storage.folder import Folder
from crawler.storage.page_files import PageFiles
from crawler.storage.queue import Queue
from crawler.storage.schema import CURRENT_PAGES, LISTED

_REFRESHING = "refreshing"
_ADD_BLOCKS = (
    f"INSERT INTO blocks SELECT * FROM {json_rows('first_row', 'pages', 'segment', 'start', 'length')}"
)
# `row` is a new copy, if any. `keep` says that the stored copy, if any, stays current. A refresh that
# fails leaves the page as it was.
_KEPT = "page IS NOT NULL AND new.keep"
_RECORD_VISITS = f"""
UPDATE urls SET
    outcome = iif({_KEPT}, '{Outcome.STORED}', new.outcome),
    status = iif({_KEPT}, urls.status, new.status),
    detail = new.detail,
    redirect = new.redirect,
    page = iif(new.keep, page, new.row),
    change = CASE
        WHEN NOT ?2 THEN change
        WHEN new.row IS NOT NULL THEN iif(page IS NULL, 'new', 'changed')
        WHEN page IS NULL THEN NULL
        WHEN NOT new.keep THEN 'gone'
        WHEN new.outcome = '{Outcome.STORED}' THEN 'unchanged'
    END
FROM {json_rows("url", "outcome", "status", "detail", "redirect", "row", "keep")} AS new
WHERE urls.url = new.url"""

_PAGE = (
    *("status", "size", "digest", "label", "doc_id", "canonical", "noindex", "nofollow", "shell"),
    *("truncated", "unusable_links", "session_links", "seconds", "fetched_at", "etag", "modified"),
)
_ADD_PAGES = f"""
INSERT INTO pages SELECT new.row, urls.id, {", ".join(f"new.{column}" for column in _PAGE)}
FROM {json_rows("row", "url", *_PAGE)} AS new CROSS JOIN urls ON urls.url = new.url"""

_COMMIT_RUN = """
INSERT INTO runs (token, commits, rows, fetched, started_at, committed_at) VALUES (?, 1, ?, ?, ?, ?)
ON CONFLICT (token) DO UPDATE SET
    commits = commits + 1, rows = excluded.rows, fetched = excluded.fetched,
    committed_at = excluded.committed_at"""


class CopyOnDisk(NamedTuple):
    digest: int
    label: str | None
    doc_id: str | None


class Store:
    """Calls must not overlap, nor with those of its queue: they share one transaction, which `commit` ends."""

    def __init__(self, folder: Folder, sql: Connection, queue: Queue, files: PageFiles) -> None:
        self.folder = folder
        self.queue = queue
        #: For the shared frontier alone, which keeps tables of its own.
        self.sql = sql
        self.refreshing = False
        self._files = files
        self._run = uuid.uuid4().hex
        self._started_at = time.time()
        self._fetched = 0
        self._committed_changes = 0

    @classmethod
    @asynccontextmanager
    async def open(cls, folder: Folder, *, suspected: bool = False) -> AsyncIterator["Store"]:
        """Repair the workspace if need be. The caller holds its lock. What is not committed is dropped."""
        extent = await asyncio.to_thread(recovery.repair, folder, suspected=suspected)
        with closing(PageFiles(folder, extent)) as files:
            async with Connection.open(folder.frontier) as sql:
                store = cls(folder, sql, await Queue.load(sql), files)
                store.refreshing = bool(await sql.value("SELECT 1 FROM flags WHERE name = ?", _REFRESHING))
                yield store

    async def record(self, batch: Batch) -> None:
        """Store how visits to known URLs ended."""
        pages = [page for block in batch.blocks for page in block.pages]
        rows = {page.url: row for row, page in enumerate(pages, self._files.rows)}
        if pages:
            placed = await asyncio.to_thread(self._files.append, batch.blocks)
            await self.sql.change_all(_ADD_BLOCKS, placed)
            await self.sql.change_all(_ADD_PAGES, [_page_row(rows[page.url], page) for page in pages])
        visits = [_visit_row(rows[visit.target.url] if visit.copy else None, visit) for visit in batch.visits]
        await self.sql.change_all(_RECORD_VISITS, visits, self.refreshing)
        self._fetched += sum(1 for visit in batch.visits if visit.response.seconds)

    async def copies_of(self, urls: Iterable[str]) -> dict[str, CopyOnDisk]:
        query = f"SELECT urls.url, digest, label, doc_id FROM {CURRENT_PAGES} WHERE urls.url {LISTED}"
        return {
            url: CopyOnDisk(*facts) for url, *facts in await self.sql.select(query, json.dumps(list(urls)))
        }

    async def last_fetched_at(self) -> float:
        """When the last commit that followed a request was made, or 0."""
        return float(await self.sql.value("SELECT max(committed_at) FROM runs WHERE fetched") or 0)

    async def set_refreshing(self, refreshing: bool) -> None:
        self.refreshing = refreshing
        statement = (
            "INSERT OR IGNORE INTO flags VALUES (?)" if refreshing else "DELETE FROM flags WHERE name = ?"
        )
        await self.sql.change(statement, _REFRESHING)

    async def commit(self) -> None:
        """Bodies and vectors reach the disk first, so that the frontier never names what is not there."""
        if self.sql.total_changes != self._committed_changes:
            await asyncio.to_thread(self._files.sync)
            run = self._run, self._files.rows, self._fetched, self._started_at, time.time()
            await self.sql.change(_COMMIT_RUN, *run)
            self._committed_changes = self.sql.total_changes
        await self.sql.commit()
        self.folder.frontier.stat()  # as with the other files, writing succeeds though it is deleted


def _visit_row(row: int | None, visit: Visit) -> tuple[Any, ...]:
    target, outcome, detail, response = visit[:4]
    unchanged = outcome is Outcome.STORED and row is None
    gone = response.status in (404, 410) or outcome in (Outcome.REDIRECT, Outcome.NOT_HTML)
    if target.digest is not None and outcome in FAILED and not gone:
        detail = f"the refresh failed ({detail or outcome}), so this is the earlier copy"
    keep = unchanged or (row is None and not gone)
    return target.url, outcome, response.status, detail, response.redirect, row, keep


def _page_row(row: int, page: Copy) -> tuple[Any, ...]:
    url, response, digest, reading = page
    # A refresh must not be told that a stump is current.
    headers = {} if response.truncated else dict(response.headers)
    return (
        *(row, url, response.status, len(response.body), digest, response.label, response.doc_id),
        *(reading.canonical, reading.noindex, reading.nofollow, reading.shell, response.truncated),
        *(reading.unusable_links, reading.session_links),
        *(round(response.seconds, 4), round(response.fetched_at, 3)),
        *(headers.get("etag"), headers.get("last-modified")),
    )
