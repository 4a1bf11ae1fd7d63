"""The crawl's Fetcher, Admission and Politeness, as they differ for URLs that are only asked about."""

from collections.abc import Awaitable, Container

from analysis.page.headers import Headers
from analysis.page.urls import host_of, key_of
from crawler.fetch.bodies import read_start
from crawler.fetch.exchange import Answer
from crawler.fetch.http import HttpFetcher
from crawler.fetch.http_client import HttpClient
from crawler.model.checks import FOUND
from crawler.model.options import CrawlOptions
from crawler.model.outcomes import Outcome, Refusal
from crawler.model.targets import Discovery, Kind, Target
from crawler.model.visits import Response
from crawler.policy.admission import Admission
from crawler.policy.hosts import Host
from crawler.policy.login_links import is_logout_address
from crawler.policy.politeness import Politeness, Retry
from crawler.policy.robots import Robots

_LONGEST_SHEET = 8_000_000


class Prober(HttpFetcher):
    """Asks with HEAD, and believes a failure only once GET has had it too. Only style sheets are downloaded."""

    def __init__(self, client: HttpClient, options: CrawlOptions, sheets: Container[str]) -> None:
        super().__init__(client, options)
        self._sheets = sheets
        self._failed_by_head: set[str] = set()
        self._hosts_without_head: set[str] = set()

    async def fetch(self, target: Target) -> Response:
        by_head, is_second = self._asks_by_head(target), target.url in self._failed_by_head
        response = await super().fetch(target._replace(attempts=target.attempts + is_second))
        is_sound = response.outcome in (FOUND, Outcome.REDIRECT)
        if is_sound and is_second:
            self._hosts_without_head.add(host_of(target.url))
        if is_sound or not by_head or response.status == 429 or response.retry_after is not None:
            return response
        self._failed_by_head.add(target.url)
        return response._replace(ask_again=True)

    def _asks_by_head(self, target: Target) -> bool:
        is_read = target.kind == Kind.ROBOTS or key_of(target.url) in self._sheets
        return not (
            is_read or target.url in self._failed_by_head or host_of(target.url) in self._hosts_without_head
        )

    def _ask(self, target: Target, with_care: bool) -> Awaitable[Answer]:
        method = "HEAD" if self._asks_by_head(target) else "GET"
        return self._client.get(target.url, {"Accept": "*/*"}, with_care=with_care, method=method)

    async def _read(self, answer: Answer, headers: Headers, target: Target) -> Response:
        is_read = key_of(target.url) in self._sheets
        return Response(FOUND, body=await read_start(answer, _LONGEST_SHEET) if is_read else b"")


class ProbeAdmission(Admission):
    def refusal(self, target: Target) -> Refusal | None:
        if len(target.url) > self._options.max_url_length:
            return Refusal(Outcome.URL_TOO_LONG)
        if target.hops > self._options.max_redirects:
            return Refusal(Outcome.TOO_MANY_REDIRECTS)
        is_left_out = self._scope.excludes(target.url) or (self._keep and not self._keep(target.url))
        is_way_out = self._options.had_credentials and is_logout_address(target.url)
        return Refusal(Outcome.EXCLUDED) if is_left_out or is_way_out else None

    def sitemaps_of(self, robots: Robots) -> list[Discovery]:
        return []


class GuestPoliteness(Politeness):
    """Another site that turns us away twice is not asked a third time."""

    def after_page(self, host: Host, robots: Robots, target: Target, answer: Response) -> Retry | None:
        retry = super().after_page(host, robots, target, answer)
        return None if target.attempts and (answer.status == 429 or answer.retry_after is not None) else retry
