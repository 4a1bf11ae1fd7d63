"""The crawl loop: M CrawlJobs, one writer, and the shadows."""

import asyncio
import threading
import time
from collections import deque
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor

from crawler.engine.jobs import CrawlJob
from crawler.engine.scheduler import Scheduler
from crawler.engine.writer import Writer
from crawler.frontier.protocol import Totals
from crawler.model.progress import CrawlProgress
from crawler.storage.shadows import Shadows

_PROGRESS_SECONDS = 0.25
_SPEED_WINDOW = 20  # readings, so five seconds


async def run(
    job: CrawlJob,
    writer: Writer,
    shadows: Shadows,
    totals: Totals,
    watch: Callable[[CrawlProgress], None],
    meanwhile: Callable[[threading.Event], None] | None,
) -> None:
    """Until the frontier is done. When cancelled, it first stores what has arrived."""
    options, scheduler = job.options, job.scheduler
    writing = asyncio.create_task(writer.run())
    others = [asyncio.create_task(job.run()) for _ in range(options.jobs)]
    others.append(asyncio.create_task(_keep_shadows(shadows, options.shadow_every)))
    others.append(asyncio.create_task(_report(totals, scheduler, watch)))
    if meanwhile:
        others.append(asyncio.create_task(_keep_busy(meanwhile)))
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


async def _keep_shadows(shadows: Shadows, every: float) -> None:
    while True:
        await asyncio.sleep(shadows.pause(every))
        syncing = asyncio.ensure_future(asyncio.to_thread(shadows.sync_in_passing))
        try:
            await asyncio.shield(syncing)
        finally:
            # A thread cannot be cancelled, and the last sync must not overlap it.
            await asyncio.wait([syncing])


async def _keep_busy(work: Callable[[threading.Event], None]) -> None:
    """On a thread of its own. It has ended before the store closes, which a reader would hinder."""
    loop, ended = asyncio.get_running_loop(), threading.Event()
    with ThreadPoolExecutor(1, "pagekin-meanwhile") as thread:
        working = loop.run_in_executor(thread, work, ended)
        try:
            await loop.create_future()
        finally:
            ended.set()
            await working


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
