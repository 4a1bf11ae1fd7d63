"""Drives a frontier as the writer does, with no network."""

import asyncio
import uuid
from contextlib import asynccontextmanager
from functools import partial, wraps

from crawler.engine.batches import read_batch
from crawler.engine.scheduler import Scheduler
from crawler.frontier import resuming
from crawler.frontier.protocol import Crawl
from crawler.model.options import CrawlOptions
from crawler.model.outcomes import Outcome
from crawler.model.targets import Discovery
from crawler.model.visits import Batch, Response, Visit
from crawler.storage.folder import Folder
from crawler.storage.store import Store

_STATUSES = {Outcome.STORED: 200, Outcome.REDIRECT: 301, Outcome.HTTP_ERROR: 404}


def in_a_loop(test):
    return wraps(test)(lambda **fixtures: asyncio.run(test(**fixtures)))


def shared(address, name=None):
    """Opens one new crawl, as often as it is called. Its leases outlast any test."""
    from crawler.frontier.shared.frontier import open_shared_frontier

    return partial(open_shared_frontier, address=address, name=name or uuid.uuid4().hex, lease=3600)


@asynccontextmanager
async def driving(open_frontier, path, *seeds, **options):
    folder, options = Folder(path), CrawlOptions(seeds=seeds, delay=0, **options)
    folder.claim()
    async with Store.open(folder) as store:
        admission = await resuming.prepare(store, options, options, resuming.Revisits())
        crawl = Crawl(options, store, Scheduler(options), admission)
        async with open_frontier(crawl) as frontier:
            yield Driver(frontier, crawl)
            await frontier.commit()


class Driver:
    def __init__(self, frontier, crawl):
        self.frontier, self.crawl = frontier, crawl
        self.in_hand = {}

    async def settle(self):
        """Do at once what a shared frontier would do within a second."""
        await self.frontier.commit()
        if exchange := getattr(self.frontier, "exchange", None):
            await exchange.round()
            await exchange.round()

    async def take(self):
        await self.settle()
        targets = await self.frontier.take()
        for target in targets:
            assert target.url not in self.in_hand
            self.in_hand[target.url] = target
        return [target.url for target in targets]

    async def find(self, *found):
        await self.frontier.record(Batch([], []), _discoveries(found))

    async def visit(self, url, outcome=Outcome.STORED, *, links=(), **more):
        body = f"<p>{url}".encode() if outcome is Outcome.STORED else b""
        response = Response(outcome, body=body, status=_STATUSES.get(outcome), **more)
        visit = Visit.answered(self.in_hand.pop(url), response)
        await self.frontier.record(read_batch([visit], self.crawl.options), _discoveries(links))

    async def is_done(self):
        return not await self.take() and self.frontier.is_done()

    async def outcomes(self):
        await self.settle()
        return dict(await self.crawl.store.sql.select("SELECT url, outcome FROM urls"))


def _discoveries(found):
    return [Discovery(url, 1) if isinstance(url, str) else url for url in found]
