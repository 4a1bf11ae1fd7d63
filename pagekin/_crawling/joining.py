"""From the arguments of `crawl --frontier`, and the terms of the crawl that it joins, to a plan."""

import asyncio
import logging
import time
from collections.abc import Iterable
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

from analysis.errors import PagekinError, UsageError
from crawler.frontier.resuming import Revisits
from crawler.frontier.shared import crawls
from crawler.frontier.shared.database import Away, Database
from crawler.frontier.shared.frontier import open_shared_frontier
from crawler.frontier.shared.session import refuse_namesake
from crawler.frontier.shared.shadow import Membership, membership_of
from crawler.frontier.shared.terms import DEFAULT_LEASE, SHARED_OPTIONS, Terms
from crawler.model.options import REMEMBERED, CrawlOptions, RunOptions, remembered_name
from crawler.run import Plan
from crawler.storage.folder import Folder
from pagekin._crawling.settings import make_plan, several
from pagekin._crawling.workers import crawl_name_for

log = logging.getLogger("pagekin")

_SECONDS_FOR_THE_FIRST_WORKER = 5.0
_FOR_ONE_MACHINE = ("sample", "like")


class Joining:
    def __init__(
        self, urls: str | Iterable[str], workspace: Path, given: dict[str, Any], run: RunOptions
    ) -> None:
        self._urls = several(urls)
        self._folder = Folder(workspace)
        self._given, self._run = given, run
        for option in (name for name in _FOR_ONE_MACHINE if getattr(run, name)):
            raise UsageError(f"--{option} works on one machine only: leave out either it or --frontier.")
        self._address = str(run.frontier)
        self._member: Membership | None = membership_of(self._folder)
        self._name = crawl_name_for(run.crawl_name, self._member)
        if self._member and self._member.crawl != self._name:
            raise UsageError(
                f"{self._folder} belongs to the crawl {self._member.crawl!r}: leave out --crawl-name, "
                "or join from a new workspace with -w."
            )

    async def plan(self) -> Plan:
        try:
            async with Database(self._address) as database:
                plan, terms = await self._agree(database)
        except Away as error:
            if self._member is None:
                raise
            raise Away(f"{str(error).rstrip('.')}; if it is gone for good, finish with --alone.") from None
        if plan.options.had_credentials and not (plan.credentials or self._folder.options.exists()):
            log.warning(
                "This crawl began with credentials, which are never shared: give them to each worker."
            )
        opening = partial(open_shared_frontier, address=self._address, name=self._name, lease=terms.lease)
        # The server has queued again what --retry-failed asks for.
        return replace(
            plan, open_frontier=opening, revisits=Revisits(refresh=self._run.refresh, only_own=True)
        )

    async def _agree(self, database: Database) -> tuple[Plan, Terms]:
        found = await self._find(database)
        if found:
            refuse_namesake(self._member, found.token, self._folder)
        is_fruitless = found is not None and not found.census.stored and not found.census.queued
        plan, terms = self._propose(found.terms if found else None, keep_seeds=not is_fruitless)
        if self._run.refresh and plan.options.max_pages:
            raise UsageError("A shared crawl with --max-pages cannot be refreshed: add --forget max-pages.")
        holding = await crawls.agree(
            database,
            self._name,
            terms,
            token=self._member.token if self._member else None,
            workspace=self._claim(),
            retry_failed=plan.revisits.retry_failed,
        )
        if holding is not terms:  # they may differ only because another worker started the crawl just now
            plan, terms = self._propose(holding, keep_seeds=True)
            if conflict := terms.conflict_with(holding, self._name):
                raise conflict
        return plan, terms

    async def _find(self, database: Database) -> crawls.Found | None:
        has_urls = self._urls or self._run.seeds or self._folder.options.exists()
        give_up = time.monotonic() + _SECONDS_FOR_THE_FIRST_WORKER
        while not (found := await crawls.find(database, self._name)) and not has_urls:
            if time.monotonic() > give_up:
                return await crawls.require(database, self._name)
            await asyncio.sleep(0.2)
        return found

    def _propose(self, running: Terms | None, *, keep_seeds: bool) -> tuple[Plan, Terms]:
        """What is not given is as the crawl has it, rather than as the workspace remembers it."""
        given, run = self._given, self._run
        lease = run.lease if run.lease is not None else running.lease if running else DEFAULT_LEASE
        shared_seeds: tuple[str, ...] = ()
        if running:
            shared = [name for name in SHARED_OPTIONS if name in REMEMBERED]
            dropped = set(map(remembered_name, run.forget))
            given = {name: getattr(running.options, name) for name in shared if name not in dropped} | given
            if keep_seeds or not (self._urls or run.seeds):
                shared_seeds = running.options.seeds
        plan = make_plan(self._urls, self._folder.path, given, run, shared_seeds)
        if running and set(plan.options.seeds) == set(running.options.seeds):
            plan = _like(plan, running.options)
        return plan, Terms(plan.options, lease)

    def _claim(self) -> str:
        """Not before the server has answered, so that a mistyped address leaves no folder behind."""
        try:
            identity = self._folder.claim()
            with self._folder.locked():
                return identity
        except OSError as error:
            raise PagekinError(
                f"{self._folder} cannot be written to ({error.strerror}): choose another folder with -w."
            ) from error


def _like(plan: Plan, running: CrawlOptions) -> Plan:
    """Neither the order of the seeds nor a worker's own credentials are a conflict."""
    options = replace(plan.options, seeds=running.seeds, had_credentials=running.had_credentials)
    return replace(plan, options=options)
