"""Making a workspace stand as a crawl of a build folder would leave it, with one parse of each page."""

import asyncio
import os
from collections import deque
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Protocol

from analysis.errors import PagekinError
from analysis.page import Page
from crawler.engine import event_loop
from crawler.engine.batches import read_batch
from crawler.importing import Document, in_groups, visits_of
from crawler.model.checks import EXTERNAL, Check
from crawler.model.limits import Limits
from crawler.model.options import CrawlOptions
from crawler.model.outcomes import Outcome
from crawler.model.runs import Command
from crawler.model.visits import Batch, Copy, Visit
from crawler.storage import blocks, recovery
from crawler.storage.checks import finish_checks, save_checks
from crawler.storage.folder import Folder
from crawler.storage.saved_options import save_options
from crawler.storage.shadows import STORAGE_ERRORS
from crawler.storage.store import Store
from crawler.storage.workspace import Workspace

_THREADS = min(os.cpu_count() or 1, 4)  # more would only wait for the GIL
#: Only a page with more tags can hold the parser for long, and is first read under the crawl's limits.
_HARMLESS_TAGS = 50_000

#: Shown each batch of new pages while their trees are at hand, each with its digest. Called from several threads.
PageWatcher = Callable[[Iterable[tuple[Page, int]]], None]


class StaticSite(Protocol):
    def documents(self) -> Iterable[Document]:
        """Its pages."""

    def answers(self, workspace: Workspace) -> tuple[list[Document], list[Check]]:
        """For the other URLs that the stored pages link to, and for their assets."""


def mirror(path: Path, site: StaticSite, options: CrawlOptions, watch: PageWatcher) -> None:
    folder = Folder(path)
    try:
        folder.claim()
        with folder.locked():
            save_options(folder, options)
            event_loop.run(_mirror(folder, site, options, watch))
            recovery.sync_and_mark(folder)
    except STORAGE_ERRORS as error:
        raise PagekinError(f"Writing to {folder} stopped ({error}): mend that and run it again.") from error


async def _mirror(folder: Folder, site: StaticSite, options: CrawlOptions, watch: PageWatcher) -> None:
    async with Store.open(folder, Command.IMPORT) as store:
        await store.run.retire_others(await _add(store, site.documents(), watch))
        await store.commit()
        with Workspace(folder) as workspace:
            documents, checks = site.answers(workspace)
        await _add(store, documents, watch)
        await store.run.settle()
        await finish_checks(store.sql, set(options.check) - {EXTERNAL}, ())
        await save_checks(store.sql, checks)
        await store.commit()


async def _add(store: Store, documents: Iterable[Document], watch: PageWatcher) -> list[str]:
    """Returns the URLs that now have a page."""
    stored: list[str] = []
    reading: deque[asyncio.Future[Batch]] = deque()

    async def record_oldest() -> None:
        await store.record(batch := await reading.popleft())
        stored.extend(visit.target.url for visit in batch.visits if visit.outcome is Outcome.STORED)

    with ThreadPoolExecutor(_THREADS) as threads:
        for group in in_groups(documents):
            visits = await visits_of(store, group)
            reading.append(asyncio.wrap_future(threads.submit(_read, visits, watch)))
            if len(reading) > _THREADS:
                await record_oldest()
        while reading:
            await record_oldest()
    return stored


def _read(visits: list[Visit], watch: PageWatcher) -> Batch:
    def new_pages() -> Iterable[tuple[Page, int]]:
        for place, visit in enumerate(visits):
            url, response = visit.target.url, visit.response
            if len(response.body) > 4 * _HARMLESS_TAGS and response.body.count(b"<") > _HARMLESS_TAGS:
                [visit] = visits[place : place + 1] = read_batch([visit], Limits()).visits
            if (
                visit.outcome is Outcome.STORED
                and (digest := blocks.digest_of(response.body)) != visit.target.digest
            ):
                page = Page(url, response.body, response.headers)
                visits[place] = visit._replace(copy=Copy(url, response, digest, page.reading))
                yield page, digest

    watch(new_pages())
    return Batch(visits, blocks.pack([visit.copy for visit in visits if visit.copy]))
