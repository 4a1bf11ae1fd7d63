"""The one writer of a workspace: appends pages, updates the frontier, and commits both in a safe order."""

import asyncio
import json
import time
import uuid
from collections.abc import AsyncIterator, Iterable
from contextlib import asynccontextmanager, closing
from typing import Any, NamedTuple

from crawler.model.headers import header_digest
from crawler.model.outcomes import PASSED_OVER, Outcome
from crawler.model.runs import Command
from crawler.model.visits import Batch, Copy, Visit
from crawler.storage import recovery
from crawler.storage.connection import Connection, json_rows
from crawler.storage.current_run import CurrentRun
from crawler.storage.folder import Folder
from crawler.storage.page_files import PageFiles, Placed
from crawler.storage.queue import Queue
from crawler.storage.schema import CURRENT_PAGES, LISTED
from crawler.storage.verdicts import StoredVerdicts

_ADD_BLOCKS = f"INSERT INTO blocks SELECT * FROM {json_rows(*(f'_{name}' for name in Placed._fields))}"
# `row` is a new copy, if any. A page that answered as before, or was not asked for, stands as its copy does.
_AS_ITS_COPY = (
    f"new.row IS NULL AND page IS NOT NULL AND (new.outcome = '{Outcome.STORED}' OR new.run IS NULL)"
)
_RECORD_VISITS = f"""
UPDATE urls SET
    outcome = iif({_AS_ITS_COPY}, '{Outcome.STORED}', new.outcome),
    status = iif({_AS_ITS_COPY}, (SELECT status FROM pages WHERE row = page), new.status),
    detail = iif(new.run IS NULL AND page IS NOT NULL, NULL, new.detail),
    redirect = new.redirect,
    page = coalesce(new.row, page),
    run = new.run,
    urgency = NULL,
    change = CASE
        WHEN NOT ?2 THEN change
        WHEN new.row IS NOT NULL THEN iif(page IS NULL, 'new', 'changed')
        WHEN page IS NOT NULL AND new.outcome = '{Outcome.STORED}' THEN coalesce(change, 'unchanged')
    END
FROM {json_rows("url", "outcome", "status", "detail", "redirect", "row", "run")} AS new
WHERE urls.url = new.url"""
_REVALIDATE = f"""
UPDATE pages SET
    revalidated = revalidated OR (etag, modified) IS NOT (new.new_etag, new.new_modified),
    etag = new.new_etag, modified = new.new_modified, header_digest = coalesce(new.headers, header_digest)
FROM {json_rows("row", "new_etag", "new_modified", "headers")} AS new
WHERE pages.row = new.row AND NOT (truncated OR rendered)"""
_PAGE = (
    *("status", "size", "digest", "label", "doc_id", "canonical", "noindex", "nofollow", "shell"),
    *("truncated", "unusable_links", "session_links", "seconds", "fetched_at", "etag", "modified"),
    *("header_digest", "rendered"),
)
_ADD_PAGES = f"""
INSERT INTO pages (row, url, {", ".join(_PAGE)})
SELECT new.row, urls.id, {", ".join(f"new.{column}" for column in _PAGE)}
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

    def __init__(
        self, folder: Folder, sql: Connection, queue: Queue, run: CurrentRun, files: PageFiles
    ) -> None:
        self.folder = folder
        self.queue = queue
        self.run = run
        self.verdicts = StoredVerdicts(sql)
        #: For the shared frontier alone, which keeps tables of its own.
        self.sql = sql
        self._files = files
        self._token = uuid.uuid4().hex
        self._started_at = time.time()
        self._fetched = 0
        self._committed_changes = 0

    @classmethod
    @asynccontextmanager
    async def open(
        cls, folder: Folder, command: Command = Command.CRAWL, *, suspected: bool = False
    ) -> AsyncIterator["Store"]:
        """Repair the workspace if need be. The caller holds its lock. What is not committed is dropped."""
        extent = await asyncio.to_thread(recovery.repair, folder, suspected=suspected)
        with closing(PageFiles(folder, extent)) as files:
            async with Connection.open(folder.frontier) as sql:
                yield cls(folder, sql, await Queue.load(sql), await CurrentRun.begin(sql, command), files)

    async def record(self, batch: Batch) -> None:
        """Store how visits to known URLs ended."""
        pages = [page for block in batch.blocks for page in block.pages]
        rows = {page.url: row for row, page in enumerate(pages, self._files.rows)}
        if pages:
            placed = await asyncio.to_thread(self._files.append, batch.blocks)
            await self.sql.change_all(_ADD_BLOCKS, placed)
            await self.sql.change_all(_ADD_PAGES, [_page_row(rows[page.url], page) for page in pages])
        visits = [
            _visit_row(rows[visit.target.url] if visit.copy else None, visit, self.run.number)
            for visit in batch.visits
        ]
        await self.sql.change_all(_RECORD_VISITS, visits, self.run.is_refresh)
        await self.sql.change_all(_REVALIDATE, list(filter(None, map(_revalidation, batch.visits))))
        self.run.count(visit for visit in batch.visits if visit.outcome not in PASSED_OVER)
        self._fetched += sum(1 for visit in batch.visits if visit.response.seconds)

    async def copies_of(self, urls: Iterable[str]) -> dict[str, CopyOnDisk]:
        query = f"SELECT urls.url, digest, label, doc_id FROM {CURRENT_PAGES} WHERE urls.url {LISTED}"
        return {
            url: CopyOnDisk(*facts) for url, *facts in await self.sql.select(query, json.dumps(list(urls)))
        }

    async def last_fetched_at(self) -> float:
        """When the last commit that followed a request was made, or 0."""
        return float(await self.sql.value("SELECT max(committed_at) FROM runs WHERE fetched") or 0)

    async def commit(self) -> None:
        """Bodies and vectors reach the disk first, so that the frontier never names what is not there."""
        await self.verdicts.save()
        if self.sql.total_changes != self._committed_changes:
            await asyncio.to_thread(self._files.sync)
            run = self._token, self._files.rows, self._fetched, self._started_at, time.time()
            await self.sql.change(_COMMIT_RUN, *run)
            await self.run.save()
            self._committed_changes = self.sql.total_changes
        await self.sql.commit()
        self.folder.frontier.stat()  # as with the other files, writing succeeds though it is deleted


def _visit_row(row: int | None, visit: Visit, run: int) -> tuple[Any, ...]:
    target, outcome, detail, response = visit[:4]
    return (
        target.url,
        outcome,
        response.status,
        detail,
        response.redirect,
        row,
        None if outcome in PASSED_OVER else run,
    )


def _revalidation(visit: Visit) -> tuple[Any, ...] | None:
    """What the server now says of a copy that is still current, if that is news."""
    target, response = visit.target, visit.response
    if visit.copy or visit.outcome is not Outcome.STORED or target.row is None:
        return None
    headers = dict(response.headers)
    validators = headers.get("etag", target.etag), headers.get("last-modified", target.modified)
    digest = (
        header_digest(response.headers) if target.header_digest is None and response.status != 304 else None
    )
    is_news = validators != (target.etag, target.modified) or digest is not None
    return (target.row, *validators, digest) if is_news else None


def _page_row(row: int, page: Copy) -> tuple[Any, ...]:
    url, response, digest, reading = page
    # A refresh must not be told that a stump is current, nor a rendered page because its shell is.
    headers = {} if response.truncated or reading.rendered else dict(response.headers)
    return (
        *(row, url, response.status, len(response.body), digest, response.label, response.doc_id),
        *(reading.canonical, reading.noindex, reading.nofollow, reading.shell, response.truncated),
        *(reading.unusable_links, reading.session_links),
        *(round(response.seconds, 4), round(response.fetched_at, 3)),
        *(headers.get("etag"), headers.get("last-modified"), header_digest(response.headers)),
        reading.rendered,
    )
