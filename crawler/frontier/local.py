"""The frontier of a crawl on one machine: every URL once, breadth first."""

from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager
from itertools import islice

from analysis.page.urls import host_of
from crawler.frontier.protocol import Crawl, Frontier, Totals
from crawler.model.options import CrawlOptions
from crawler.model.outcomes import FAILED, Outcome
from crawler.model.targets import Discovery, Kind, Target
from crawler.model.visits import Batch
from crawler.storage.store import Store

# These two bound what is in memory. Further hosts wait their turn.
_MAX_IN_HAND = 40_000
_MAX_HOSTS_IN_HAND = 10_000
_LOOP_HOPS = 4


@asynccontextmanager
async def open_local_frontier(crawl: Crawl) -> AsyncIterator[Frontier]:
    frontier = LocalFrontier(crawl.store, crawl.options)
    await frontier.load()
    yield frontier


class LocalFrontier:
    """In the workspace's SQLite file. Each host's URLs go out nearest to a seed first."""

    def __init__(self, store: Store, options: CrawlOptions) -> None:
        self.totals = Totals()
        self._store = store
        self._queue = store.queue
        self._options = options
        self._in_hand: dict[str, set[int]] = {}
        self._to_look_at: dict[str, None] = {}  # hosts that gained URLs or made room, in order
        self._waiting: dict[str, None] = {}
        self._known_at_start = 0
        self._gates_passed: set[str] = set()

    async def load(self) -> None:
        """Read the state of the queue. Needed at first, and after changing outcomes behind its back."""
        self._known_at_start = await self._queue.url_count()
        self._to_look_at = dict.fromkeys(await self._queue.hosts_with_work())
        by_outcome = await self._queue.outcome_counts()
        self.totals.queued = by_outcome.pop(None, 0)
        self.totals.visited = sum(by_outcome.values())
        self.totals.stored = by_outcome.get(Outcome.STORED, 0) + by_outcome.get(Outcome.ELSEWHERE, 0)
        self.totals.errors = sum(by_outcome.get(outcome, 0) for outcome in FAILED)
        self.totals.hosts = len(self._queue.host_ids)

    async def take(self) -> list[Target]:
        hosts = self._hosts_to_fill()
        share = max(4, min(16 * self._options.per_host + 48, _MAX_IN_HAND // max(1, len(self._in_hand))))
        wanted = [host for host in hosts if len(self._in_hand[host]) <= share // 2]
        if not wanted:
            return []
        in_hand = [held for host in wanted for held in self._in_hand[host]]
        # With a limit on depth, a host finishes one level before the next, or a slow page on the short
        # way to a URL would make that URL seem deeper than it is.
        by_level = self._options.max_depth is not None
        targets = await self._queue.take(wanted, share - share // 2, in_hand, level_by_level=by_level)
        for target in targets:
            self._in_hand[host_of(target.url)].add(target.id)
        for host in hosts:
            if not self._in_hand[host]:
                del self._in_hand[host]
        return targets

    def _hosts_to_fill(self) -> list[str]:
        hosts = [host for host in self._to_look_at if host in self._in_hand]
        self._waiting.update((host, None) for host in self._to_look_at if host not in self._in_hand)
        self._to_look_at = {}
        for host in list(islice(self._waiting, _MAX_HOSTS_IN_HAND - len(self._in_hand))):
            del self._waiting[host]
            self._in_hand[host] = set()
            hosts.append(host)
        return hosts

    async def record(self, batch: Batch, found: Sequence[Discovery]) -> None:
        await self._store.record(batch)
        for visit in batch.visits:
            host, target = host_of(visit.target.url), visit.target
            self._in_hand.get(host, set()).discard(target.id)
            self._to_look_at[host] = None
            self.totals.stored += visit.outcome is Outcome.STORED
            self.totals.errors += visit.outcome in FAILED and target.kind != Kind.GUESSED_SITEMAP
        self.totals.visited += len(batch.visits)
        self.totals.queued = max(0, self.totals.queued + await self._queue.add(found) - len(batch.visits))
        if self._store.run.is_refresh:
            await self._queue.note_listed(found, self._store.run.number, self._known_at_start)
        self.totals.hosts = len(self._queue.host_ids)
        self._to_look_at.update((host_of(discovery.url), None) for discovery in found)
        if steps := [
            (visit.target.url, visit.response.redirect) for visit in batch.visits if visit.response.redirect
        ]:
            redirecting = [source for source, _ in steps]
            await self._queue.respell_redirects(steps)
            await self._close_loops(redirecting)
            await self._pass_gates(redirecting)

    async def _close_loops(self, redirecting: list[str]) -> None:
        """A redirect that comes back may be setting a cookie on the way, so it gets a few more hops."""
        for url, redirect, hops in await self._queue.redirect_circles(redirecting):
            if hops < min(_LOOP_HOPS, self._options.max_redirects):
                await self._queue_again(redirect, hops + 1)
            else:
                await self._queue.set_outcome(url, Outcome.REDIRECT_LOOP)
                self.totals.errors += 1

    async def _pass_gates(self, redirecting: list[str]) -> None:
        """Cookies last for one run, so a resumed crawl goes through a gate again, and then back to the page."""
        for url, gate, hops, is_visited in await self._queue.at_gates(redirecting, self._known_at_start):
            if is_visited and gate not in self._gates_passed:
                await self._queue_again(gate, hops)
            self._gates_passed.add(gate)
            await self._queue_again(url, 1)

    async def _queue_again(self, url: str, hops: int) -> None:
        await self._queue.redirect_again(url, hops)
        self._to_look_at[host_of(url)] = None
        self.totals.queued, self.totals.visited = self.totals.queued + 1, self.totals.visited - 1

    async def again(self, urls: Sequence[str]) -> None:
        self.totals.errors -= await self._store.run.uncount(urls)
        count, totals = await self._queue.again(FAILED, among=urls), self.totals
        totals.queued, totals.visited = totals.queued + count, totals.visited - count
        self._to_look_at.update(dict.fromkeys(map(host_of, urls)))

    async def rest(self, host: str, until: float) -> None:
        await self._queue.note_rest(host, until)

    async def commit(self) -> None:
        await self._store.commit()

    async def settle(self) -> None:
        await self._store.run.settle()
        await self._store.commit()

    def is_done(self) -> bool:
        return not (self._in_hand or self._waiting or self._to_look_at)
