"""The one place where a crawl is put together."""

import asyncio
import threading
import time
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path

from analysis.errors import PagekinError
from analysis.page.urls import host_of, name_of
from crawler.browsing import Browsing
from crawler.engine import logins, loop
from crawler.engine.jobs import CrawlJob
from crawler.engine.scheduler import Scheduler
from crawler.engine.writer import COMMIT_SECONDS, Writer
from crawler.fetch.credentials import Credentials
from crawler.fetch.fetcher import Fetcher
from crawler.fetch.http import HttpFetcher
from crawler.fetch.http_client import HttpClient
from crawler.fetch.session import LogIn, SessionEnded
from crawler.frontier import resuming
from crawler.frontier.local import open_local_frontier
from crawler.frontier.protocol import Crawl, OpenFrontier
from crawler.frontier.resuming import Revisits
from crawler.model.options import CrawlOptions
from crawler.model.progress import CrawlProgress
from crawler.model.runs import Command
from crawler.policy.addresses import AddressGuard
from crawler.policy.admission import Admission
from crawler.policy.politeness import Politeness, resume_rest
from crawler.storage import recovery
from crawler.storage.earlier_copies import EarlierCopies
from crawler.storage.failover import with_failover
from crawler.storage.folder import Folder
from crawler.storage.saved_options import load_options, save_options
from crawler.storage.shadows import Shadows
from crawler.storage.store import Store


@dataclass(frozen=True)
class Plan:
    """All that one run is asked to do."""

    options: CrawlOptions
    credentials: Credentials = field(default_factory=Credentials)
    revisits: Revisits = field(default_factory=Revisits)
    open_frontier: OpenFrontier = open_local_frontier
    watch: Callable[[CrawlProgress], None] = lambda progress: None
    #: Runs on a thread beside the fetching, until the event is set.
    meanwhile: Callable[[Path, threading.Event], None] | None = None
    keep: Callable[[str], bool] | None = None  # the caller's own say in which URLs are followed
    trusts_seeds: bool = True  # to be private addresses
    browser: str | None = None  # a program or a CDP address

    @property
    def is_local(self) -> bool:
        return self.open_frontier is open_local_frontier


async def crawl_into(path: Path, plan: Plan) -> Path:
    """Returns the folder in which the crawl ended."""
    folder, options = Folder(path), plan.options
    named = [*options.seeds, *([plan.credentials.login.url] if plan.credentials.login else [])]
    trusted = {name_of(host_of(url)) for url in named if plan.trusts_seeds}
    guard = AddressGuard(trusted, allow_private=options.allow_private)
    async with (
        HttpClient(options, plan.credentials, guard) as client,
        Browsing.open(plan.browser, client, options, plan.credentials) as browsing,
    ):
        log_in = await logins.first_login(client, options, plan.credentials, plan.browser)
        _claim(folder)  # only now, so that a login that fails leaves nothing behind
        work = partial(_crawl, plan, HttpFetcher(client, options), browsing, log_in)
        shadows = (Folder(Path(shadow)) for shadow in options.shadows)
        return (await with_failover(work, folder, shadows, options.delay)).path


def _claim(folder: Folder) -> None:
    try:
        folder.claim()
    except OSError as error:
        raise PagekinError(
            f"{folder} cannot be created ({error.strerror}): choose another folder with -w."
        ) from error


async def _crawl(
    plan: Plan, fetcher: Fetcher, browsing: Browsing, log_in: LogIn | None, folder: Folder, *, suspected: bool
) -> None:
    options, cancelled = plan.options, None
    command = Command.REFRESH if plan.revisits.refresh else Command.CRAWL
    async with Store.open(folder, command, suspected=suspected) as store:
        scheduler, earlier = Scheduler(options), EarlierCopies(folder)
        fetcher = await browsing.around(fetcher, store, earlier)
        fetcher = await logins.keeping_session(fetcher, options, plan.credentials, log_in, folder, scheduler)
        admission = await resuming.prepare(store, options, load_options(folder), plan.revisits, plan.keep)
        save_options(folder, options)
        shadows = Shadows(folder)
        if shadows.are_missing():
            await asyncio.to_thread(shadows.sync_in_passing)
        try:
            await keep_earlier_promises(store, scheduler, options)
            await _Run(plan, folder, store, scheduler, admission, earlier, shadows).fetch_all(
                fetcher, browsing
            )
        except (asyncio.CancelledError, SessionEnded) as error:
            if plan.is_local:
                await browsing.queue_misjudged(store)
            cancelled = error
        finally:
            earlier.close()
    await asyncio.to_thread(shadows.sync_all)
    recovery.mark_verified(folder)
    if cancelled:
        raise cancelled


@dataclass(frozen=True)
class _Run:
    plan: Plan
    folder: Folder
    store: Store
    scheduler: Scheduler
    admission: Admission
    earlier: EarlierCopies
    shadows: Shadows

    async def fetch_all(self, fetcher: Fetcher, browsing: Browsing) -> None:
        """A second round draws the pages that were fetched before their template proved to need a browser."""
        plan, options, scheduler, admission = self.plan, self.plan.options, self.scheduler, self.admission
        meanwhile = partial(plan.meanwhile, self.folder.path) if plan.meanwhile else None
        for is_last_round in False, True:
            async with plan.open_frontier(Crawl(options, self.store, scheduler, admission)) as frontier:
                writer = Writer(options, frontier, scheduler, admission, self.earlier)
                politeness = Politeness(options, writer.note_rest, writer.last_tries)
                job = CrawlJob(options, scheduler, admission, politeness, fetcher, writer)
                await loop.run(job, writer, self.shadows, frontier.totals, plan.watch, meanwhile)
                may_go_on = plan.is_local and not is_last_round and frontier.is_done()
                if not (may_go_on and await browsing.queue_misjudged(self.store)):
                    await frontier.settle()
                    return


async def keep_earlier_promises(store: Store, scheduler: Scheduler, options: CrawlOptions) -> None:
    """The delay and Retry-After hold across a restart."""
    now = time.time()
    if options.delay and (last_commit := await store.last_fetched_at()):
        scheduler.hold_all(min(now, last_commit + COMMIT_SECONDS) + options.delay - now)
    for name, until in await store.queue.rests(now):
        resume_rest(scheduler.host(name), until, options.max_wait)


async def finish_refresh(path: Path, same_in_content: list[str]) -> None:
    """Its result has been told, so the next --refresh is a new run."""
    folder = Folder(path)
    with folder.locked():
        async with Store.open(folder) as store:
            if store.run.is_resumed:
                await store.run.finish(same_in_content)
                await store.commit()
        await asyncio.to_thread(recovery.sync_and_mark, folder)
