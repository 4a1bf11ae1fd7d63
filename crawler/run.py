"""Runs a crawl to its end, on the workspace while that works and on its freshest shadow after that."""

import asyncio
import logging
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager
from dataclasses import dataclass, field
from pathlib import Path

from aiohttp.abc import AbstractResolver

from analysis.errors import PagekinError
from analysis.page.urls import host_of, name_of
from crawler.engine import loop as crawl
from crawler.engine.loop import Crawl, OpenFrontier
from crawler.engine.scheduler import Scheduler
from crawler.fetch.credentials import Credentials
from crawler.fetch.http_client import HttpClient
from crawler.frontier import resuming
from crawler.frontier.local import Frontier, LocalFrontier
from crawler.frontier.resuming import Revisits
from crawler.model.options import CrawlOptions
from crawler.model.progress import CrawlProgress
from crawler.policy.addresses import AddressGuard
from crawler.storage import recovery, schema
from crawler.storage.folder import Folder
from crawler.storage.saved_options import load_options, save_options
from crawler.storage.shadows import STORAGE_ERRORS, Shadows, freshest_first
from crawler.storage.store import Store

log = logging.getLogger("pagekin")


@asynccontextmanager
async def open_local_frontier(running: Crawl) -> AsyncIterator[Frontier]:
    frontier = LocalFrontier(running.store, running.options)
    await frontier.load()
    yield frontier
    if running.store.refreshing:  # only an interrupted refresh is resumed
        await running.store.set_refreshing(False)
        await running.store.commit()


@dataclass(frozen=True)
class Plan:
    """All that one run is asked to do."""

    options: CrawlOptions
    credentials: Credentials = field(default_factory=Credentials)
    revisits: Revisits = field(default_factory=Revisits)
    open_frontier: OpenFrontier = open_local_frontier
    watch: Callable[[CrawlProgress], None] = lambda progress: None
    trusts_seeds: bool = True  # to be private addresses
    resolver: AbstractResolver | None = None


async def crawl_into(path: Path, plan: Plan) -> Path:
    """Returns the folder in which the crawl ended."""
    folder = Folder(path)
    try:
        identity = folder.claim()
    except OSError as error:
        raise PagekinError(
            f"{folder} cannot be created ({error.strerror}): choose another folder with -w."
        ) from error
    spares = [Folder(Path(shadow)) for shadow in plan.options.shadows if Path(shadow) != path.resolve()]
    trusted = {name_of(host_of(seed)) for seed in plan.options.seeds if plan.trusts_seeds}
    guard = AddressGuard(trusted, allow_private=plan.options.allow_private)
    async with HttpClient(plan.options, plan.credentials, guard, plan.resolver) as client:
        while True:
            try:
                with folder.locked():
                    await _crawl_and_repair(folder, plan, client)
                return folder.path
            except (*STORAGE_ERRORS, recovery.BeyondRepair) as error:
                reason = getattr(error, "strerror", None) or error
                if not (spares := freshest_first(spares, identity)):
                    if isinstance(error, PagekinError):
                        raise
                    raise PagekinError(
                        f"{folder} cannot be written to ({reason}) and no shadow can take over: all that was "
                        "stored is intact, so free some space or mend the disk, and run the crawl again."
                    ) from error
                if (task := asyncio.current_task()) and task.cancelling():
                    raise asyncio.CancelledError from error
                log.warning(f"{folder} failed ({reason}); the crawl goes on in the shadow {spares[0]}.")
                folder = spares.pop(0)
                await asyncio.sleep(plan.options.delay)


async def _crawl_and_repair(folder: Folder, plan: Plan, client: HttpClient) -> None:
    try:
        await _crawl(folder, plan, client, suspected=False)
    except STORAGE_ERRORS as error:
        if not schema.is_corruption(error):
            raise
        await _crawl(folder, plan, client, suspected=True)


async def _crawl(folder: Folder, plan: Plan, client: HttpClient, *, suspected: bool) -> None:
    options, cancelled = plan.options, None
    async with Store.open(folder, suspected=suspected) as store:
        admission = await resuming.prepare(store, options, load_options(folder), plan.revisits)
        save_options(folder, options)
        shadows = Shadows(folder)
        if shadows.are_missing():
            await asyncio.to_thread(shadows.sync_all)
        running = Crawl(options, store, Scheduler(options), admission, shadows)
        try:
            async with plan.open_frontier(running) as frontier:
                await crawl.run(running, frontier, client, plan.watch)
        except asyncio.CancelledError as error:
            cancelled = error
    await asyncio.to_thread(shadows.sync_all)
    recovery.mark_verified(folder)
    if cancelled:
        raise cancelled
