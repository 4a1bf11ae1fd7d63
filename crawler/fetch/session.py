"""The Fetcher of a crawl with a login. It stands around another, keeps the session alive, and notices its end."""

import asyncio
import logging
from collections import Counter, defaultdict
from collections.abc import Awaitable, Callable, Iterable

from analysis.errors import PagekinError
from analysis.page import Page
from analysis.page.urls import host_of, key_of
from crawler.fetch.credentials import Credentials
from crawler.fetch.fetcher import Fetcher
from crawler.model.options import CrawlOptions
from crawler.model.outcomes import Outcome
from crawler.model.targets import Kind, Target
from crawler.model.visits import Response
from crawler.policy.login_links import is_login_address, is_logout_address
from crawler.policy.scope import domain_of
from crawler.policy.sessions import Look, Session, Sign, has_turned, sign_of, sign_of_page

log = logging.getLogger("pagekin")

LogIn = Callable[[], Awaitable[None]]

_MOST_WAYS_OUT = 100_000
_GLANCE_SECONDS = 0.005


class SessionEnded(PagekinError):
    """Stops the crawl, and leaves the URLs that met it queued."""


class SessionFetcher:
    def __init__(
        self,
        fetcher: Fetcher,
        options: CrawlOptions,
        credentials: Credentials,
        log_in: LogIn | None,
        delay_of: Callable[[str], float],
    ) -> None:
        self._fetcher = fetcher
        self._options = options
        self._credentials = credentials
        self._log_in = log_in
        self._delay_of = delay_of
        self._login_page = credentials.login.shown if credentials.login else None
        self._seeds = set(options.seeds)
        self._domains = {domain_of(host_of(url)) for url in options.seeds}
        self._sessions: defaultdict[str, Session] = defaultdict(Session)
        self._ways_out: set[str] = set()
        # While a doubt is settled, nothing else is asked of its host, so what happens has one cause.
        self._turns: defaultdict[str, asyncio.Lock] = defaultdict(asyncio.Lock)
        self._under_way = Counter[str]()
        self._logins = 0
        self._ended: SessionEnded | None = None

    def remember(self, pages: Iterable[Page], ways_out: Iterable[str]) -> None:
        """From earlier runs: some pages that were served, and the links that log out."""
        self._ways_out.update(map(key_of, ways_out))
        for page in pages:
            self._sessions[host_of(page.url)].note(page.url, sign_of_page(page), is_earlier=True)

    async def prepare(self, url: str) -> float:
        return await self._fetcher.prepare(url)

    async def fetch(self, target: Target) -> Response:
        url, host = target.url, host_of(target.url)
        if target.kind == Kind.ROBOTS or not (target.depth == 0 or domain_of(host) in self._domains):
            return await self._fetcher.fetch(target)
        if self._logs_out(url):
            return Response(Outcome.LOGS_OUT)
        session, turn = self._sessions[host], self._turns[host]
        if turn.locked():
            async with turn:
                await asyncio.sleep(self._delay_of(host))
        logins = self._logins
        response, sign = await self._ask(target)
        if sign and session.doubts(url, sign):
            async with turn:
                response, sign = await self._settle(target, response, sign, logins)
        if sign and self._is_login_page(target, sign):
            detail = sign.words if response.redirect else None
            return response._replace(outcome=Outcome.NEEDS_LOGIN, detail=detail, body=b"", redirect=None)
        if sign:
            self._note(target, sign)
        return self._credentials.hidden_in(url, response)

    def _logs_out(self, url: str) -> bool:
        if self._options.follow_logout or url in self._seeds:
            return False
        return key_of(url) in self._ways_out or is_logout_address(url)

    async def _ask(self, target: Target) -> tuple[Response, Sign | None]:
        if self._ended:
            raise self._ended
        self._under_way[host := host_of(target.url)] += 1
        try:
            response = await self._fetcher.fetch(target)
        finally:
            self._under_way[host] -= 1
        return response, sign_of(target.url, response, self._login_page) if target.kind == Kind.PAGE else None

    async def _ask_in_turn(self, target: Target) -> tuple[Response, Sign | None]:
        await asyncio.sleep(self._delay_of(host_of(target.url)))
        return await self._ask(target)

    def _note(self, target: Target, sign: Sign) -> None:
        session = self._sessions[host_of(target.url)]
        is_first = target.depth == 0 and not session.has_served
        if is_first and sign.look is Look.LOGIN_FORM and not is_login_address(target.url):
            log.warning(f"{target.url} shows a login form: if it should not, {self._credentials.remedy}.")
        session.note(target.url, sign)
        if len(self._ways_out) < _MOST_WAYS_OUT:
            self._ways_out.update(map(key_of, sign.ways_out))

    def _is_login_page(self, target: Target, sign: Sign) -> bool:
        """In place of the page that was asked for."""
        session = self._sessions[host_of(target.url)]
        if target.depth == 0 and not session.has_served:
            # A seed's redirects are followed, since a login page may know our cookies and send us back.
            if sign.look not in (Look.LOGIN_FORM, Look.PLAIN):
                return False
            if is_login_address(target.url):
                return target.hops > 0
            return sign.look is Look.LOGIN_FORM and self._log_in is not None
        is_unauthorised = sign.key == 401  # which says enough as an error
        return session.is_wall(target.url, sign) and not is_unauthorised

    async def _settle(
        self, target: Target, response: Response, doubt: Sign, logins: int
    ) -> tuple[Response, Sign | None]:
        """The answer that stands. `logins` had been made when the doubtful one was asked for."""
        url = target.url
        while self._under_way[host_of(url)]:  # a late answer to the old session might delete the new cookie
            await asyncio.sleep(_GLANCE_SECONDS)
        sign: Sign | None = doubt
        if logins != self._logins:
            response, sign = await self._ask_in_turn(target)
        for is_after_login in False, True:
            if not sign or sign.look > doubt.look or not (evidence := await self._evidence_of_end(url, sign)):
                return response, sign
            await self._renew(evidence, url)
            if not is_after_login:
                response, sign = await self._ask_in_turn(target)
        if evidence := await self._evidence_of_end(url, doubt):
            raise self._end(f"The session does not last: just after a new login, {evidence}")
        return Response(Outcome.LOGS_OUT, "asking for it ended the session"), None

    async def _evidence_of_end(self, url: str, doubt: Sign) -> str | None:
        session = self._sessions[host_of(url)]
        for witness in session.witnesses(url, doubt):
            response, now = await self._ask_in_turn(Target(0, witness.url))
            if now and has_turned(witness, now, doubt):
                return f"{witness.url}, which was served before, {now.words}"
            if response.status and response.status < 429 and (now is None or now.look < witness.look):
                session.dismiss(witness.url)
        session.false_alarm(doubt)
        return None

    async def _renew(self, evidence: str, last_url: str) -> None:
        if self._log_in is None:
            hint = f" If {last_url} logs out, --exclude it." if self._credentials else ""
            raise self._end(f"The session has ended: {evidence}", self._credentials.remedy, hint)
        if not self._logins:
            log.warning(f"The session has ended, so pagekin logs in again: {evidence}.")
        await asyncio.sleep(self._delay_of(host_of(last_url)))
        try:
            await self._log_in()
        except PagekinError as error:
            self._ended = SessionEnded(
                f"The session has ended. {error} Nothing is lost: the crawl can resume."
            )
            raise self._ended from None
        self._logins += 1

    def _end(
        self, cause: str, remedy: str = "check the account in a browser", hint: str = ""
    ) -> SessionEnded:
        message = f"{cause}. The crawl has stopped, and nothing is lost: {remedy}, and run it again.{hint}"
        self._ended = SessionEnded(message)
        return self._ended
