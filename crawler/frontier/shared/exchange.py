"""The loop that keeps a worker and PostgreSQL in step: push, see to the leases, pull."""

import asyncio
import logging
import time
from contextlib import suppress

from crawler.frontier.protocol import Crawl, Totals
from crawler.frontier.shared import journal
from crawler.frontier.shared.census import Census
from crawler.frontier.shared.database import Away, Database
from crawler.frontier.shared.journal import Event
from crawler.frontier.shared.leased_queue import LeasedQueue
from crawler.frontier.shared.leases import Leases, Moment
from crawler.frontier.shared.quota import Quota
from crawler.frontier.shared.session import Grant, Session
from crawler.frontier.shared.shadow import Shadow
from crawler.frontier.shared.terms import Terms

log = logging.getLogger("pagekin")

BATCH = 5000  # URLs in a push or a pull
_ROUND_SECONDS = 0.2
_RETRY_SECONDS = 0.5
_CENSUS_SECONDS = 1.0  # between copies for `status`
_PARTING_SECONDS = 5.0  # for each last call, so that Ctrl-C works while the server is frozen
_LONG_WAIT_SECONDS = 10.0


class Exchange:
    def __init__(self, crawl: Crawl, terms: Terms, database: Database, shadow: Shadow) -> None:
        self.totals = Totals()  # of the whole crawl
        self.queue = LeasedQueue(crawl)
        self.leases = Leases(terms, crawl.scheduler)
        self.quota = (
            Quota(self.totals, self.queue.totals, crawl.scheduler) if crawl.options.max_pages else None
        )
        self.rests: dict[str, float] = {}
        self.store_lock = asyncio.Lock()  # never held while waiting for PostgreSQL
        self.has_begun = asyncio.Event()
        self.found_nothing_queued = False
        self.trusts_store = True
        self._crawl = crawl
        self._terms = terms
        self._database = database
        self._shadow = shadow
        self._session: Session | None = None
        self._census: Census | None = None
        self._unopened: list[str] = []  # leased, while the shadow may lack their last holder's work
        #: Hosts with pages of ours to visit again. To the server those stay stored, so no other worker takes them.
        self._refreshing: list[str] = []
        self._rests_sent: dict[str, float] = {}
        self._silent: set[str] = set()
        self._explained_until = 0.0
        self._is_behind = self._is_away = False
        self._stopping = asyncio.Event()
        self._one_round = asyncio.Lock()

    async def run(self) -> None:
        """Until `stop`. While no server answers, the journal keeps what there is to say."""
        try:
            while not self._stopping.is_set():
                await self._try_round()
                self.has_begun.set()
                pause = _RETRY_SECONDS if self._is_away else 0 if self._is_behind else _ROUND_SECONDS
                with suppress(TimeoutError):
                    await asyncio.wait_for(self._stopping.wait(), pause)
            if self._session:
                with suppress(Away):
                    await self._leave(self._session)
        finally:
            self._database.close()

    async def stop(self, running: asyncio.Task[None]) -> None:
        """`running` is never cancelled, which could leave half a change in the store."""
        self._stopping.set()
        self._database.patience = _PARTING_SECONDS
        await asyncio.shield(running)

    async def _try_round(self) -> None:
        try:
            await self.round()
        except Away as error:
            self._session = None
            if not self._is_away and not self._stopping.is_set():
                log.warning(f"{error} This worker waits and tries again; nothing is lost.")
            self._is_away = True
        else:
            if self._is_away:
                log.warning("PostgreSQL answers again, and the crawl goes on.")
            self._is_away = False

    async def round(self) -> None:
        async with self._one_round:
            session = self._session or await self._connect()
            async with self.store_lock:
                self.queue.drain()
                unopened = set(self._unopened)
                through = [
                    h for h in self.leases.hosts() if self.queue.is_through_with(h) and h not in unopened
                ]
            stored = await self._push(session)  # first, so that a host's next holder knows what is done
            await self._release(session, through)
            if self.quota:
                requests = len(self.queue.open_hosts) * self._crawl.options.per_host
                await self.quota.adjust(session, stored, requests)
            if self.leases.are_due():
                await self._renew(session)
            await self._balance(session)
            await self._pull(session)

    async def _connect(self) -> Session:
        session = await Session.begin(
            self._database, self._terms, self._shadow.membership, self._crawl.store.folder
        )
        async with self.store_lock:
            await self._shadow.follow(session.token, session.history, session.acknowledged)
        self._session, self._rests_sent = session, {}
        await self._renew(session)
        await self._push(session)
        if self._census is None and session.is_in_same_place:
            await session.release_leftovers()
        await self._pull(session)
        return session

    async def _push(self, session: Session) -> int:
        """Send what is durable, and only that. Returns how many of this run's pages the server then has."""
        store, member = self._crawl.store, self._shadow.membership
        async with self.store_lock:
            await store.commit()
            stored, last = self.queue.totals.stored, await journal.last_entry(store)
        ranges = [(after, min(after + BATCH, last)) for after in range(member.acknowledged, last, BATCH)]
        # A page must never count as visited before its links have arrived.
        for after, through in ranges if len(ranges) > 1 else ():
            await session.push(await self._changes(after, through, Event.FOUND), member.acknowledged)
        for after, through in ranges:
            await session.push(await self._changes(after, through, Event.VISITED), through)
            member.acknowledged = through
        now = time.time()
        self.rests = {host: until for host, until in self.rests.items() if until > now}
        if unsent := dict(self.rests.items() - self._rests_sent.items()):
            sent = dict(self.rests)
            await session.note_rests({host: until - now for host, until in unsent.items()})
            self._rests_sent = sent
        return stored

    async def _changes(self, after: int, through: int, at_most: Event) -> str:
        async with self.store_lock:
            # The URLs are sent as they stand, which may be later than `through`.
            await self._crawl.store.commit()
            return await journal.changes(self._crawl.store, after, through, at_most)

    async def _release(self, session: Session, hosts: list[str]) -> None:
        if held := self.leases.describe(hosts):
            await session.release(held)
            self.leases.forget(hosts)

    async def _renew(self, session: Session) -> None:
        asked_at = Moment.now()
        lost = set(
            self.leases.renewed(await session.renew(self.leases.describe(self.leases.hosts())), asked_at)
        )
        self._unopened = [host for host in self._unopened if host not in lost]
        async with self.store_lock:
            self.queue.close(lost)
            self.queue.drain()

    async def _balance(self, session: Session) -> None:
        """Lease hosts up to a fair share, or begin to give some up for a worker that has too few."""
        if self._census and not self._is_behind:
            take, keep = self.leases.limits(
                self._census, self._shadow.membership.worker, len(self._refreshing)
            )
            self.queue.close(list(self.queue.open_hosts)[keep:])
            if len(self.leases) < take:
                asked_at = Moment.now()
                grants = await session.acquire(take - len(self.leases), self._refreshing)
                self.leases.accept(grants, asked_at)
                self._unopened += [grant.host for grant in grants]
                self._explain_wait(grants)
        await session.report(len(self.leases), len(self.leases) if self._is_behind else self.leases.capacity)

    def _explain_wait(self, grants: list[Grant]) -> None:
        wait = max(
            (g.wait for g in grants if not g.rest and g.wait > g.delay + _LONG_WAIT_SECONDS), default=0
        )
        if wait and time.monotonic() > self._explained_until:
            self._explained_until = time.monotonic() + wait
            log.warning(
                f"Some hosts must wait {wait:.0f} s, since a lost worker's requests may be under way."
            )

    async def _pull(self, session: Session, *, parting: bool = False) -> None:
        shadow = self._shadow
        pull = await session.pull(shadow.membership.pulled, BATCH)
        async with self.store_lock:
            if pull.size:
                if await shadow.take_in(pull.urls, pull.hosts, pull.version):
                    await self._follow_seeds()
                self.queue.look_at(pull.hosts)
            await shadow.note_rests(pull.rests or {})
            if parting or time.time() - shadow.membership.census_at >= _CENSUS_SECONDS:
                await shadow.note_census(pull.census)
            if self._crawl.store.run.is_refresh:
                self._refreshing = await self._crawl.store.queue.hosts_to_refresh()
            has_unsent = await journal.last_entry(self._crawl.store) > shadow.membership.acknowledged
        self._is_behind = pull.size == BATCH
        self._note(census := Census.of(pull.census))
        if not self._is_behind:
            self.queue.open(self._unopened)
            self._unopened = []
            self.totals.stored = census.stored
            self.found_nothing_queued = not (census.queued or has_unsent or self._refreshing)

    async def _follow_seeds(self) -> None:
        queue = self._crawl.store.queue
        self._crawl.admission.widen(forwarded := await queue.forwarded_seeds())
        for source, landing in (await queue.redirects([*self._crawl.options.seeds, *forwarded])).steps():
            self._crawl.admission.follow_seed(source, landing)

    def _note(self, census: Census) -> None:
        self._census, totals = census, self.totals
        totals.queued, totals.visited = census.queued, census.urls - census.queued
        totals.errors, totals.hosts = census.errors, census.hosts
        silent = {worker.name for worker in census.workers if worker.state == "silent" and worker.hosts}
        for name in sorted(silent - self._silent) if census.queued else ():
            log.warning(f"The worker {name} has gone silent; the others take over its hosts.")
        self._silent = silent

    async def _leave(self, session: Session) -> None:
        """No job is running any more."""
        if self.trusts_store:
            await self._push(session)
        await self._release(session, self.leases.hosts())
        await session.leave()
        if self.trusts_store:
            await self._pull(session, parting=True)
            await self._crawl.store.commit()
