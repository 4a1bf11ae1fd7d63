"""The crawl loop: M CrawlJobs, one writer, and the shadows, on one open workspace."""

import asyncio
import time
from collections import deque
from collections.abc import Callable
from contextlib import AbstractAsyncContextManager
from dataclasses import dataclass

from crawler.engine.jobs import CrawlJob
from crawler.engine.scheduler import Scheduler
from crawler.engine.writer import COMMIT_SECONDS, Writer
from crawler.fetch.http_client import HttpClient
from crawler.frontier.local import Frontier, Totals
from crawler.model.options import CrawlOptions
from crawler.model.progress import CrawlProgress
from crawler.policy.admission import Admission
from crawler.policy.politeness import Politeness
from crawler.storage.shadows import Shadows
from crawler.storage.store import Store

_PROGRESS_SECONDS = 0.25
_SPEED_WINDOW = 20  # readings, so five seconds


@dataclass(frozen=True)
class Crawl:
    """The parts of one run that a frontier may need."""

    options: CrawlOptions
    store: Store
    scheduler: Scheduler
    admission: Admission
    shadows: Shadows


#: Opens the frontier that a crawl draws from.
OpenFrontier = Callable[[Crawl], AbstractAsyncContextManager[Frontier]]


async def run(
    crawl: Crawl, frontier: Frontier, client: HttpClient, watch: Callable[[CrawlProgress], None]
) -> None:
    """Until the frontier is done. When cancelled, it first stores what has arrived."""
    options, scheduler = crawl.options, crawl.scheduler
    writer = Writer(options, frontier, scheduler, crawl.admission)
    politeness = Politeness(options, scheduler, writer.note_rest)
    await _keep_earlier_promises(crawl, politeness)
    job = CrawlJob(options, scheduler, crawl.admission, politeness, client, writer)
    writing = asyncio.create_task(writer.run())
    others = [asyncio.create_task(job.run()) for _ in range(options.jobs)]
    others.append(asyncio.create_task(_keep_shadows(crawl.shadows, options.shadow_every)))
    others.append(asyncio.create_task(_report(frontier.totals, scheduler, watch)))
    try:
        # The others end only by failing.
        done, _ = await asyncio.wait([writing, *others], return_when=asyncio.FIRST_COMPLETED)
        for task in done:
            task.result()
    finally:
        for task in others:
            task.cancel()
        writer.stop()
        scheduler.close()
        await asyncio.gather(writing, *others, return_exceptions=True)
    writing.result()


async def _keep_earlier_promises(crawl: Crawl, politeness: Politeness) -> None:
    """The delay and Retry-After hold across a restart."""
    now = time.time()
    [(last_commit,)] = await crawl.store.select("SELECT max(committed_at) FROM runs WHERE fetched")
    if last_commit and crawl.options.delay:
        crawl.scheduler.hold_all(min(now, last_commit + COMMIT_SECONDS) + crawl.options.delay - now)
    for name, until in await crawl.store.select(
        "SELECT name, rest_until FROM hosts WHERE rest_until > ?", now
    ):
        politeness.resume_rest(crawl.scheduler.host(name), until)


async def _keep_shadows(shadows: Shadows, every: float) -> None:
    while True:
        await asyncio.sleep(shadows.pause(every))
        syncing = asyncio.ensure_future(asyncio.to_thread(shadows.sync_all))
        try:
            await asyncio.shield(syncing)
        finally:
            await asyncio.wait(
                [syncing]
            )  # a thread cannot be cancelled, and the last sync must not overlap it


async def _report(totals: Totals, scheduler: Scheduler, watch: Callable[[CrawlProgress], None]) -> None:
    readings: deque[tuple[float, int, bool]] = deque(maxlen=_SPEED_WINDOW)
    while True:
        readings.append((time.monotonic(), totals.stored, scheduler.is_limited_by_delay()))
        (then, stored_then, _), (now, stored, _) = readings[0], readings[-1]
        speed = (stored - stored_then) / (now - then) if now > then else 0.0
        limited = 2 * sum(reading[2] for reading in readings) > len(readings)
        watch(
            CrawlProgress(speed, stored, totals.visited, totals.queued, totals.errors, totals.hosts, limited)
        )
        await asyncio.sleep(_PROGRESS_SECONDS)
