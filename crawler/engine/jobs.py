"""A CrawlJob: one of the M coroutines that take a ready host, make one request, and hand on the result."""

import logging
from dataclasses import dataclass
from typing import Protocol

from analysis.page.urls import origin_of
from crawler.engine.scheduler import Host, Scheduler
from crawler.fetch.http import fetch
from crawler.fetch.http_client import HttpClient
from crawler.model.options import CrawlOptions
from crawler.model.outcomes import Outcome, Refusal
from crawler.model.records import Discovery, Result, Target
from crawler.policy.admission import Admission
from crawler.policy.politeness import Politeness
from crawler.policy.robots import Robots

log = logging.getLogger("pagekin")


class Sink(Protocol):
    """Where jobs leave what they find."""

    async def put(self, result: Result) -> None:
        """Waits while too much is unwritten."""

    def discover(self, found: list[Discovery]) -> None: ...


@dataclass
class CrawlJob:
    options: CrawlOptions
    scheduler: Scheduler
    admission: Admission
    politeness: Politeness
    client: HttpClient
    sink: Sink

    async def run(self) -> None:
        while True:
            host, target = await self.scheduler.next()
            try:
                result = await self._visit(host, target)
            except Refusal as refusal:
                result = Result(target, refusal.outcome, target.last_status, refusal.detail)
            except Exception as error:  # one bad page never stops a job
                log.debug("Visiting a URL failed", exc_info=True)
                result = Result(target, Outcome.BAD_RESPONSE, detail=type(error).__name__)
            self.scheduler.release(host)
            if result:
                await self.sink.put(result)

    async def _visit(self, host: Host, target: Target) -> Result | None:
        """None if the URL went back to the scheduler."""
        if refusal := self.admission.refusal(target):
            raise refusal
        origin = origin_of(target.url)
        robots = host.robots.get(origin) or host.robots.setdefault(origin, Robots(origin))
        if robots.is_due():
            await self._ask_for_robots(host, robots, target)
            return None
        if robots.given_up:
            raise Refusal(robots.given_up.outcome, robots.given_up.detail)
        if robots.rules and not self.options.ignore_robots and not robots.rules.allows(target.url):
            raise Refusal(Outcome.ROBOTS_FORBIDDEN)
        result = await self._request(host, target)
        wait = 0 if result is None else self.politeness.after_page(host, robots, result)
        if wait is None:
            return result
        self.scheduler.put_back(host, target, wait)
        return None

    async def _ask_for_robots(self, host: Host, robots: Robots, target: Target) -> None:
        host.limit = 1
        if host.busy == 1:  # else wait for the requests under way, one of which may be this very one
            request = Target(0, robots.next_url, attempts=robots.attempts)
            answer = await self._request(host, request, is_robots=True)
            if answer and (failure := self.politeness.after_robots(host, robots, answer)):
                raise failure
            self.sink.discover(self.admission.sitemaps_of(robots))
            self.scheduler.rest(host, host.delay)  # Crawl-delay may just have raised it
        self.scheduler.put_back(host, target)

    async def _request(self, host: Host, target: Target, *, is_robots: bool = False) -> Result | None:
        """None if the answer was malformed, and asking again with care may help."""
        with_care = target.attempts > 0 or self.client.needs_care(host.name)
        self.scheduler.begin(host)
        result = await fetch(self.client, target, self.options, is_robots=is_robots, with_care=with_care)
        self.scheduler.rest(host, host.delay)  # the delay runs from the end of the response
        if with_care or result.status is not None:
            return result
        malformed = result.outcome is Outcome.BAD_RESPONSE
        if malformed or result.outcome is Outcome.CONNECTION_ERROR:
            self.client.note_mishap(host.name, malformed=malformed)
        return None if malformed else result
