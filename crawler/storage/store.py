"""The one writer of a workspace: appends pages, updates the frontier, and commits both in a safe order."""

import asyncio
import json
import sqlite3
import time
import uuid
from collections.abc import AsyncIterator, Iterable, Sequence
from contextlib import asynccontextmanager, closing, suppress
from typing import Any

import aiosqlite

from analysis.page.urls import host_of
from crawler.model.outcomes import FAILED, Outcome
from crawler.model.records import Batch, Discovery, Result
from crawler.storage import recovery, statements
from crawler.storage.folder import Folder
from crawler.storage.page_files import PageFiles

_PRAGMAS = """
PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL; PRAGMA fullfsync = ON;
PRAGMA cache_size = -32768; PRAGMA wal_autocheckpoint = 8192; PRAGMA journal_size_limit = 67108864;
"""
_REFRESHING = "refreshing"


class Store:
    """Calls must not overlap: they share one transaction, which `commit` ends."""

    def __init__(self, folder: Folder, connection: aiosqlite.Connection, files: PageFiles) -> None:
        self.folder = folder
        self.refreshing = False
        self.host_ids: dict[str, int] = {}
        self._connection = connection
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
            async with aiosqlite.connect(folder.frontier, timeout=30) as connection:
                await connection.executescript(_PRAGMAS)
                store = cls(folder, connection, files)
                store.host_ids = dict(await store.select("SELECT name, id FROM hosts"))
                store.refreshing = bool(await store.select("SELECT 1 FROM flags WHERE name = ?", _REFRESHING))
                yield store
                await connection.rollback()
                # One plain file can be copied, and read from a read-only disk. A reader may prevent this.
                with suppress(sqlite3.OperationalError):
                    await connection.executescript("PRAGMA busy_timeout = 0; PRAGMA journal_mode = DELETE")

    async def select(self, query: str, *parameters: Any) -> list[Any]:
        return list(await self._connection.execute_fetchall(query, parameters))

    async def change(self, statement: str, *parameters: Any) -> int:
        """Returns how many rows it changed."""
        return (await self._connection.execute(statement, parameters)).rowcount

    async def change_all(self, statement: str, rows: Sequence[Sequence[Any]], *parameters: Any) -> None:
        if rows:
            await self.change(statement, json.dumps(rows), *parameters)

    async def add(self, discoveries: Sequence[Discovery]) -> int:
        """Queue the URLs that are not known yet, and return how many those were."""
        if not discoveries:
            return 0
        hosts = [host_of(found.url) for found in discoveries]
        await self.add_hosts(hosts)
        rows = [(self.host_ids[host], *found) for host, found in zip(hosts, discoveries, strict=True)]
        before = await self.url_count()
        await self.change_all(statements.ADD_URLS, rows)
        return await self.url_count() - before

    async def url_count(self) -> int:
        return int((await self.select("SELECT coalesce(max(id), 0) FROM urls"))[0][0])

    async def record(self, batch: Batch) -> None:
        """Store how visits to known URLs ended."""
        pages = [page for block in batch.blocks for page in block.pages]
        rows = {page.target.url: row for row, page in enumerate(pages, self._files.rows)}
        if pages:
            placed = await asyncio.to_thread(self._files.append, batch.blocks)
            await self.change_all(statements.ADD_BLOCKS, placed)
            await self.change_all(statements.ADD_PAGES, [_page_row(rows[p.target.url], p) for p in pages])
        visits = [_visit_row(rows.get(result.target.url), result) for result in batch.results]
        await self.change_all(statements.RECORD_VISITS, visits, self.refreshing)
        self._fetched += sum(1 for result in batch.results if result.seconds)

    async def set_refreshing(self, refreshing: bool) -> None:
        self.refreshing = refreshing
        statement = (
            "INSERT OR IGNORE INTO flags VALUES (?)" if refreshing else "DELETE FROM flags WHERE name = ?"
        )
        await self.change(statement, _REFRESHING)

    async def commit(self) -> None:
        """Bodies and vectors reach the disk first, so that the frontier never names what is not there."""
        if self._connection.total_changes != self._committed_changes:
            await asyncio.to_thread(self._files.sync)
            run = self._run, self._files.rows, self._fetched, self._started_at, time.time()
            await self.change(statements.COMMIT_RUN, *run)
            self._committed_changes = self._connection.total_changes
        await self._connection.commit()
        self.folder.frontier.stat()  # as with the other files, writing succeeds though it is deleted

    async def add_hosts(self, names: Iterable[str]) -> None:
        unknown = [name for name in dict.fromkeys(names) if name not in self.host_ids]
        rows = list(enumerate(unknown, len(self.host_ids) + 1))
        await self.change_all(statements.ADD_HOSTS, rows)
        self.host_ids.update((name, number) for number, name in rows)


def _visit_row(row: int | None, result: Result) -> tuple[Any, ...]:
    unchanged = result.outcome is Outcome.STORED and row is None
    gone = result.status in (404, 410) or result.outcome in (Outcome.REDIRECT, Outcome.NOT_HTML)
    detail = result.detail
    if result.target.digest is not None and result.outcome in FAILED and not gone:
        detail = f"the refresh failed ({detail or result.outcome}), so this is the earlier copy"
    keep = unchanged or (row is None and not gone)
    return result.target.url, result.outcome, result.status, detail, result.redirect, row, keep


def _page_row(row: int, page: Result) -> tuple[Any, ...]:
    reading = page.reading
    assert reading is not None
    # A refresh must not be told that a stump is current.
    headers = {} if page.truncated else dict(page.headers)
    return (
        *(row, page.target.url, page.status, len(page.body), page.digest, page.label, page.doc_id),
        *(reading.canonical, reading.noindex, reading.nofollow, reading.shell, page.truncated),
        *(reading.unusable_links, reading.session_links, round(page.seconds, 4), round(page.fetched_at, 3)),
        *(headers.get("etag"), headers.get("last-modified")),
    )
