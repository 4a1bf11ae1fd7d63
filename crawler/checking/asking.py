"""Asking the web about an agenda, with the crawl's jobs, scheduler and guards. It resumes where it stopped."""

import asyncio
from collections.abc import Iterable, Mapping
from contextlib import AsyncExitStack, suppress
from dataclasses import replace
from pathlib import Path

from analysis.page.urls import host_of, key_of, name_of, origin_of
from analysis.progress import Progress
from crawler.checking.agenda import Agenda, loaded_by
from crawler.checking.probing import GuestPoliteness, ProbeAdmission, Prober
from crawler.engine.jobs import CrawlJob
from crawler.engine.scheduler import Scheduler
from crawler.engine.writer import COMMIT_SECONDS
from crawler.fetch.credentials import Credentials
from crawler.fetch.http_client import HttpClient
from crawler.model.checks import FOUND, Check, Wanted
from crawler.model.options import CrawlOptions
from crawler.model.outcomes import FAILED, PASSED_OVER, POSTPONED, REFUSED, Outcome
from crawler.model.targets import Discovery, Target
from crawler.model.visits import Visit
from crawler.policy.addresses import AddressGuard, is_address, is_public
from crawler.policy.last_tries import LastTries
from crawler.policy.politeness import Politeness
from crawler.policy.scope import Scope
from crawler.run import Plan, keep_earlier_promises
from crawler.storage import recovery
from crawler.storage.checks import finish_checks, save_checks
from crawler.storage.folder import Folder
from crawler.storage.shadows import Shadows
from crawler.storage.store import Store
from crawler.storage.workspace import Workspace

_OWN, _NEAR, _OUTSIDE = "own", "near", "outside"
_GUESTS_LONGEST_WAIT = 30.0
_UNREACHED = Outcome.DNS_ERROR, Outcome.CONNECTION_ERROR, Outcome.TLS_ERROR


async def check_into(path: Path, plan: Plan, wanted: Iterable[Wanted], progress: Progress) -> int:
    """Returns how many URLs were asked about. When cancelled, it first stores what has arrived."""
    folder = Folder(path)
    with folder.locked():
        known, own_hosts = await asyncio.to_thread(_known, folder, plan.revisits.retry_failed)
        checker = _Checker(plan, Agenda(wanted, known), own_hosts)
        try:
            async with Store.open(folder) as store:
                await checker.run(store, progress)
        finally:
            await asyncio.to_thread(Shadows(folder).sync_all)
        recovery.mark_verified(folder)
    return checker.answered


def _known(folder: Folder, retry_failed: bool) -> tuple[Mapping[str, Check], set[str]]:
    """The answers that stand, the crawl's among them, and the hosts that were crawled."""
    asked_again = REFUSED | (FAILED if retry_failed else POSTPONED)
    with Workspace(folder) as workspace:
        known, hosts = dict[str, Check](), set[str]()
        for url, outcome, status, detail, _, row, redirect, *_ in workspace.urls:
            if outcome not in PASSED_OVER and outcome is not Outcome.QUEUED:
                known[key_of(url)] = Check(url, outcome, status, detail, redirect)
            if row is not None:
                hosts.add(host_of(url))
        known |= {key: check for key, check in workspace.checks().items() if check.outcome not in asked_again}
    return known, hosts


class _Checker:
    """Each lane has its own client and pace, so that no secret and no haste of the crawl's reaches another site."""

    def __init__(self, plan: Plan, agenda: Agenda, own_hosts: set[str]) -> None:
        self.answered = 0
        self._plan, self._agenda = plan, agenda
        self._own_hosts = own_hosts | set(map(host_of, plan.options.seeds))
        self._schedulers: dict[str, Scheduler] = {}
        self._sheets: set[str] = set()
        self._unreached: dict[str, Outcome] = {}
        self._unsaved: list[Check] = []
        self._asked = 0
        self._is_done = asyncio.Event()

    async def run(self, store: Store, progress: Progress) -> None:
        async with AsyncExitStack() as stack:
            jobs = [await self._open_lane(lane, stack) for lane in (_OWN, _NEAR, _OUTSIDE)]
            await keep_earlier_promises(store, self._schedulers[_OWN], self._plan.options)
            tasks = [asyncio.create_task(job.run()) for job in jobs for _ in range(job.options.jobs)]
            try:
                self._ask_what_is_due()
                while not self._is_done.is_set():
                    with suppress(TimeoutError):
                        await asyncio.wait_for(self._is_done.wait(), COMMIT_SECONDS)
                    await self._save(store)
                    progress("Checking assets and links", self.answered, self._asked)
                    for task in filter(asyncio.Task.done, tasks):  # they end only by failing
                        task.result()
                await finish_checks(store.sql, self._plan.options.check, self._agenda.met)
            finally:
                for task in tasks:
                    task.cancel()
                await asyncio.gather(*tasks, return_exceptions=True)
                await self._save(store)

    def discover(self, discoveries: Iterable[Discovery]) -> None:
        """Nothing is crawled from here."""

    async def put(self, visit: Visit) -> None:
        url, response = visit.target.url, visit.response
        is_sheet = key_of(url) in self._sheets
        check = Check(
            *(key_of(url), self._outcome_of(visit), response.status, visit.detail),
            redirect=response.redirect and key_of(response.redirect),
            loads=loaded_by(response.body, url) if is_sheet and visit.outcome is FOUND else None,
        )
        self._unsaved.append(check)
        self.answered += 1
        self._agenda.follow(Wanted(url, is_sheet, visit.target.hops), check)
        self._ask_what_is_due()

    def _outcome_of(self, visit: Visit) -> Outcome:
        """A site that cannot be reached fails all its URLs alike, unless the fault may be the proxy's."""
        url, outcome = visit.target.url, visit.outcome
        if outcome is Outcome.CONNECTION_ERROR and self._plan.credentials.proxies.for_url(url):
            return Outcome.HOST_DOWN
        if outcome in _UNREACHED and self._lane_of(url) != _OWN:
            self._unreached[origin_of(url)] = outcome
        return self._unreached.get(origin_of(url), outcome) if outcome is Outcome.HOST_DOWN else outcome

    def _ask_what_is_due(self) -> None:
        for url, is_sheet, hops in self._agenda.due():
            self._asked += 1
            if is_sheet:
                self._sheets.add(key_of(url))
            self._schedulers[self._lane_of(url)].add([Target(0, url, 1, hops=hops)])
        if self.answered == self._asked:
            self._is_done.set()

    def _lane_of(self, url: str) -> str:
        if (host := host_of(url)) in self._own_hosts:
            return _OWN
        name = name_of(host)
        return _NEAR if name == "localhost" or (is_address(name) and not is_public(name)) else _OUTSIDE

    async def _open_lane(self, lane: str, stack: AsyncExitStack) -> CrawlJob:
        plan, options, credentials = self._plan, self._plan.options, self._plan.credentials
        trusted = {name_of(host_of(seed)) for seed in options.seeds if plan.trusts_seeds}
        guard = AddressGuard(trusted, allow_private=options.allow_private)
        if lane != _OWN:
            options, credentials = _as_a_guest(options, is_near=lane == _NEAR), Credentials()
            credentials.proxies = plan.credentials.proxies
        client = await stack.enter_async_context(HttpClient(options, credentials, guard))
        scheduler = self._schedulers[lane] = Scheduler(options)
        stack.callback(scheduler.close)
        politeness = (Politeness if lane == _OWN else GuestPoliteness)(
            options, lambda *_: None, LastTries(options)
        )
        admission = ProbeAdmission(options, Scope(options), plan.keep)
        return CrawlJob(
            options, scheduler, admission, politeness, Prober(client, options, self._sheets), self
        )

    async def _save(self, store: Store) -> None:
        saved = len(self._unsaved)
        await save_checks(store.sql, self._unsaved[:saved])
        await store.commit()
        del self._unsaved[:saved]


def _as_a_guest(options: CrawlOptions, *, is_near: bool) -> CrawlOptions:
    """A short --delay is the user's to give on their own network, and not on the public internet."""
    return replace(
        options,
        per_host=1,
        ignore_robots=False,
        retries=min(options.retries, 1),
        delay=options.delay if is_near else max(options.delay, CrawlOptions.delay),
        max_wait=_GUESTS_LONGEST_WAIT if options.max_wait == CrawlOptions.max_wait else options.max_wait,
    )
