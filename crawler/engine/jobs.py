"""A CrawlJob: one of the M coroutines that take a ready host, make one request, and hand on the visit."""

from dataclasses import dataclass

from analysis.page.urls import origin_of
from crawler.engine.bugs import own_fault
from crawler.engine.scheduler import Scheduler
from crawler.engine.writer import Writer
from crawler.fetch.fetcher import Fetcher
from crawler.model.options import CrawlOptions
from crawler.model.outcomes import Outcome, Refusal
from crawler.model.targets import Kind, Target
from crawler.model.visits import Response, Visit
from crawler.policy.admission import Admission
from crawler.policy.hosts import Host
from crawler.policy.politeness import Politeness
from crawler.policy.robots import Robots


@dataclass
class CrawlJob:
    options: CrawlOptions
    scheduler: Scheduler
    admission: Admission
    politeness: Politeness
    fetcher: Fetcher
    writer: Writer

    async def run(self) -> None:
        while True:
            host, target = await self.scheduler.next()
            try:
                visit = await self._visit(host, target)
            except Refusal as refusal:
                visit = Visit.refused(target, refusal)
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
            raise Refusal(robots.given_up.outcome, robots.given_up.detail)
        if robots.rules and not self.options.ignore_robots and not robots.rules.allows(target.url):
            raise Refusal(Outcome.ROBOTS_FORBIDDEN)
        response = await self._request(host, target)
        if response.ask_again:
            self.scheduler.put_back(host, target, 0)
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

    async def _request(self, host: Host, target: Target) -> Response:
        self.scheduler.begin(host)
        try:
            return await self.fetcher.fetch(target)
        finally:
            host.rest(host.delay)  # the delay runs from the end of the response
