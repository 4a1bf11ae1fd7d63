"""The frontier: every URL once, and which to fetch next."""

import json
import math
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import islice
from typing import Protocol

from analysis.page.urls import host_of
from crawler.model.options import CrawlOptions
from crawler.model.outcomes import FAILED, Outcome
from crawler.model.records import Batch, Discovery, Kind, Target
from crawler.storage import statements
from crawler.storage.store import Store

# These two bound what is in memory. Further hosts wait their turn.
_MAX_IN_HAND = 40_000
_MAX_HOSTS_IN_HAND = 10_000
_LOOP_HOPS = 4


@dataclass
class Totals:
    stored: int = 0
    visited: int = 0  # with any outcome
    queued: int = 0
    errors: int = 0
    hosts: int = 0
    quota: float = math.inf  # pages that may still be stored here, if workers share --max-pages


class Frontier(Protocol):
    """Only the writer calls these, one call at a time."""

    totals: Totals

    async def take(self) -> list[Target]:
        """URLs for the scheduler, as many as are worth holding. None is given out again before it is recorded."""

    async def record(self, batch: Batch, found: Sequence[Discovery]) -> None:
        """Store the results of visits, and queue those of the URLs found that are new."""

    async def rest(self, host: str, until: float) -> None:
        """Remember that a host asked for a pause."""

    async def commit(self) -> None:
        """Make all that was recorded durable. Called at least twice a second."""

    def is_done(self) -> bool:
        """Whether the crawl is over, asked after `take`."""


class LocalFrontier:
    """In the workspace's SQLite file. Each host's URLs go out nearest to a seed first."""

    def __init__(self, store: Store, options: CrawlOptions) -> None:
        self.totals = Totals()
        self._store = store
        self._options = options
        # With a limit on depth, a host finishes one level before the next, or a slow page on the short
        # way to a URL would make that URL seem deeper than it is.
        self._take = statements.take(level_by_level=options.max_depth is not None)
        self._in_hand: dict[str, set[int]] = {}
        self._to_look_at: dict[str, None] = {}  # hosts that gained URLs or made room, in order
        self._waiting: dict[str, None] = {}
        self._known_at_start = 0
        self._gates_passed: set[str] = set()

    async def load(self) -> None:
        """Read the state of the queue. Needed at first, and after changing outcomes behind its back."""
        by_outcome = dict(await self._store.select(statements.COUNT_OUTCOMES))
        self._known_at_start = await self._store.url_count()
        self.totals.queued = by_outcome.pop(None, 0)
        self.totals.visited = sum(by_outcome.values())
        self.totals.stored = by_outcome.get(Outcome.STORED, 0) + by_outcome.get(Outcome.ELSEWHERE, 0)
        self.totals.errors = sum(by_outcome.get(outcome, 0) for outcome in FAILED)
        self.totals.hosts = len(self._store.host_ids)
        self._to_look_at = {name: None for (name,) in await self._store.select(statements.HOSTS_WITH_WORK)}

    async def take(self) -> list[Target]:
        hosts = self._hosts_to_fill()
        share = max(4, min(16 * self._options.per_host + 48, _MAX_IN_HAND // max(1, len(self._in_hand))))
        wanted = [host for host in hosts if len(self._in_hand[host]) <= share // 2]
        if not wanted:
            return []
        host_ids = json.dumps([self._store.host_ids[host] for host in wanted])
        in_hand = json.dumps([held for host in wanted for held in self._in_hand[host]])
        [(taken,)] = await self._store.select(self._take, host_ids, share - share // 2, in_hand)
        targets = [Target(*row) for row in json.loads(taken)]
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
        for result in batch.results:
            host, target = host_of(result.target.url), result.target
            self._in_hand.get(host, set()).discard(target.id)
            self._to_look_at[host] = None
            self.totals.stored += result.outcome is Outcome.STORED
            self.totals.errors += result.outcome in FAILED and target.kind != Kind.GUESSED_SITEMAP
        self.totals.visited += len(batch.results)
        self.totals.queued = max(0, self.totals.queued + await self._store.add(found) - len(batch.results))
        self.totals.hosts = len(self._store.host_ids)
        self._to_look_at.update((host_of(discovery.url), None) for discovery in found)
        if redirecting := [result.target.url for result in batch.results if result.redirect]:
            await self._close_loops(redirecting)
            await self._pass_gates(redirecting)

    async def _close_loops(self, redirecting: list[str]) -> None:
        """A redirect that comes back may be setting a cookie on the way, so it gets a few more hops."""
        [(listed,)] = await self._store.select(statements.REDIRECT_LOOPS, json.dumps(redirecting))
        for url, redirect, hops in json.loads(listed):
            if hops < min(_LOOP_HOPS, self._options.max_redirects):
                await self._queue_again(redirect, hops + 1)
            else:
                await self._store.change(statements.SET_OUTCOME, Outcome.REDIRECT_LOOP, url)
                self.totals.errors += 1

    async def _pass_gates(self, redirecting: list[str]) -> None:
        """Cookies last for one run, so a resumed crawl goes through a gate again, and then back to the page."""
        at_gates = await self._store.select(
            statements.AT_A_GATE, json.dumps(redirecting), self._known_at_start
        )
        for url, gate, hops, is_visited in at_gates:
            if is_visited and gate not in self._gates_passed:
                await self._queue_again(gate, hops)
            self._gates_passed.add(gate)
            await self._queue_again(url, 1)

    async def _queue_again(self, url: str, hops: int) -> None:
        await self._store.change(statements.QUEUE_AGAIN, hops, url)
        self._to_look_at[host_of(url)] = None
        self.totals.queued, self.totals.visited = self.totals.queued + 1, self.totals.visited - 1

    async def rest(self, host: str, until: float) -> None:
        await self._store.change("UPDATE hosts SET rest_until = ? WHERE name = ?", until, host)

    async def commit(self) -> None:
        await self._store.commit()

    def is_done(self) -> bool:
        return not (self._in_hand or self._waiting or self._to_look_at)
