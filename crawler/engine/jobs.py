"""A CrawlJob: one of the M coroutines that take a ready host, make one request, and hand on the visit."""

from dataclasses import dataclass
from typing import Protocol

from analysis.page.urls import key_of, origin_of
from crawler.engine.bugs import own_fault
from crawler.engine.scheduler import Scheduler
from crawler.fetch.fetcher import Fetcher
from crawler.fetch.session import SessionEnded
from crawler.model.options import CrawlOptions
from crawler.model.outcomes import Outcome, Refusal
from crawler.model.targets import Discovery, Kind, Target
from crawler.model.visits import Response, Visit
from crawler.policy.admission import Admission
from crawler.policy.hosts import Host
from crawler.policy.politeness import Politeness
from crawler.policy.robots import Robots


class Recorder(Protocol):
    """Where a job leaves its visits: the crawl's writer, or the link checker."""

    def discover(self, discoveries: list[Discovery], /) -> None: ...

    async def put(self, visit: Visit, /) -> None: ...


@dataclass
class CrawlJob:
    options: CrawlOptions
    scheduler: Scheduler
    admission: Admission
    politeness: Politeness
    fetcher: Fetcher
    writer: Recorder

    async def run(self) -> None:
        while True:
            host, target = await self.scheduler.next()
            try:
                visit = await self._visit(host, target)
            except Refusal as refusal:
                visit = Visit.refused(target, refusal)
            except SessionEnded:
                raise
            except Exception as error:  # one bad page never stops a job
                visit = Visit.refused(target, own_fault(error))
            self.scheduler.release(host)
            if visit:
                await self.writer.put(visit)

    async def _visit(self, host: Host, target: Target) -> Visit | None:
        """None if the URL went back to the scheduler."""
        if refusal := self.admission.refusal(target):
            raise refusal
        origin = origin_of(target.url)
        robots = host.robots.get(origin) or host.robots.setdefault(origin, Robots(origin))
        if robots.is_due():
            await self._ask_for_robots(host, robots, target)
            return None
        if robots.given_up:
            raise _refusal_after(robots.given_up, target)
        if not self.options.ignore_robots and robots.forbids(target.url):
            raise Refusal(Outcome.ROBOTS_FORBIDDEN)
        if host.health.witnesses:
            await self._ask_witness(host, robots, target)
            return None
        response = await self._request(
            host, target._replace(url=target.spelling) if target.spelling else target
        )
        if (
            target.kind != Kind.PAGE
            and response.outcome is Outcome.STORED
            and not self.admission.holds(target)
        ):
            raise Refusal(Outcome.EXCLUDED, "no sitemap, but a page outside the scope")
        if response.ask_again:
            self.scheduler.put_back(host, target)
        elif _insists_on_spelling(response, target):
            self.scheduler.put_back(host, target._replace(spelling=response.redirect, hops=target.hops + 1))
        elif retry := self.politeness.after_page(host, robots, target, response):
            self.scheduler.put_back(host, retry.target, retry.after)
        else:
            return Visit.answered(target, response)
        return None

    async def _ask_for_robots(self, host: Host, robots: Robots, target: Target) -> None:
        host.limit = 1
        if host.busy > 1:  # wait for the requests under way, one of which may be this very one
            pass
        elif pause := await self.fetcher.prepare(robots.next_url):
            host.rest(pause)
        else:
            request = Target(0, robots.next_url, kind=Kind.ROBOTS, attempts=robots.attempts)
            answer = await self._request(host, request)
            if not answer.ask_again and (failure := self.politeness.after_robots(host, robots, answer)):
                raise failure
            self.writer.discover(self.admission.sitemaps_of(robots))
            host.rest(host.delay)  # Crawl-delay may just have raised it
        self.scheduler.put_back(host, target)

    async def _ask_witness(self, host: Host, robots: Robots, target: Target) -> None:
        host.limit = 1
        if host.busy > 1:  # the requests under way may yet show that all is well
            self.scheduler.put_back(host, target)
            return
        witness = host.health.witnesses[0]
        self.politeness.after_witness(host, robots, witness, await self._request(host, witness))
        self.scheduler.put_back(host, target, None if host.health.down_since is None else 0)

    async def _request(self, host: Host, target: Target) -> Response:
        self.scheduler.begin(host)
        try:
            return await self.fetcher.fetch(target)
        finally:
            host.rest(host.delay)  # the delay runs from the end of the response


def _insists_on_spelling(response: Response, target: Target) -> bool:
    """To the frontier, such a redirect would lead in a circle."""
    if response.redirect is None or response.redirect == (target.spelling or target.url):
        return False
    return key_of(response.redirect) == key_of(target.url)


def _refusal_after(given_up: Refusal, target: Target) -> Refusal:
    """A URL that its dead host had answered with an error keeps that answer."""
    if given_up.outcome is Outcome.HOST_DOWN and (target.last_status or 0) >= 400:
        return Refusal(Outcome.HTTP_ERROR, f"HTTP {target.last_status}")
    return Refusal(given_up.outcome, given_up.detail)
