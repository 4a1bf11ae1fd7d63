"""The shared frontier as the writer sees it. None of these calls waits for PostgreSQL."""

import asyncio
from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager

from crawler.frontier.protocol import Crawl
from crawler.frontier.shared.database import Database
from crawler.frontier.shared.exchange import Exchange
from crawler.frontier.shared.shadow import Shadow
from crawler.frontier.shared.terms import Terms
from crawler.model.outcomes import FAILED
from crawler.model.targets import Discovery, Target
from crawler.model.visits import Batch

_LEAST_PATIENCE = 10.0  # seconds for an answer from PostgreSQL


class SharedFrontier:
    def __init__(self, exchange: Exchange, exchanging: asyncio.Task[None]) -> None:
        self.totals = exchange.totals
        self.exchange = exchange
        self._exchanging = exchanging
        self._queue = exchange.queue

    async def take(self) -> list[Target]:
        if self._exchanging.done():
            self._exchanging.result()
        async with self.exchange.store_lock:
            return await self._queue.take()

    async def record(self, batch: Batch, found: Sequence[Discovery]) -> None:
        # A worker that wakes from a pause finds its requests timed out, and must not blame the URLs.
        leases = self.exchange.leases
        void = [v.target for v in batch.visits if v.outcome in FAILED and not leases.cover(v)]
        void_ids = {target.id for target in void}
        visits = [visit for visit in batch.visits if visit.target.id not in void_ids]
        async with self.exchange.store_lock:
            await self._queue.record(batch._replace(visits=visits), found)
            self._queue.put_back(void)
        if self.exchange.quota:
            self.exchange.quota.update()

    async def again(self, urls: Sequence[str]) -> None:
        async with self.exchange.store_lock:
            await self._queue.again(urls)
            self.exchange.found_nothing_queued = False

    async def rest(self, host: str, until: float) -> None:
        self.exchange.rests[host] = until
        async with self.exchange.store_lock:
            await self._queue.rest(host, until)

    async def commit(self) -> None:
        async with self.exchange.store_lock:
            await self._queue.commit()

    async def settle(self) -> None:
        async with self.exchange.store_lock:
            await self._queue.settle()

    def is_done(self) -> bool:
        return self.exchange.found_nothing_queued


@asynccontextmanager
async def open_shared_frontier(
    crawl: Crawl, *, address: str, name: str, lease: float
) -> AsyncIterator[SharedFrontier]:
    database = Database(address, patience=max(_LEAST_PATIENCE, lease))
    exchange = Exchange(crawl, Terms(crawl.options, lease), database, await Shadow.open(crawl.store, name))
    crawl.scheduler.may_ask = exchange.leases.may_ask
    exchanging = asyncio.create_task(exchange.run())
    exchanging.add_done_callback(lambda _: exchange.has_begun.set())
    try:
        await exchange.has_begun.wait()
        yield SharedFrontier(exchange, exchanging)
    except Exception:
        exchange.trusts_store = False
        raise
    finally:
        await exchange.stop(exchanging)
