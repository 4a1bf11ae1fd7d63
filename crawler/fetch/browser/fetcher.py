"""Every page is fetched plainly first, so that its status, headers and redirects are the server's own."""

import asyncio
import html
import time
from collections.abc import Callable
from weakref import WeakValueDictionary

from analysis.content.script_changes import what_was_added
from analysis.page import Page, urls
from analysis.page.hooks import Hooks, hooks_of
from analysis.page.limits import Excess
from analysis.page.reading import read_pages
from analysis.page.routes import RENDERED_MARK, route_of
from crawler.fetch.browser.renderer import Renderer
from crawler.fetch.fetcher import Fetcher
from crawler.model.headers import updated
from crawler.model.options import CrawlOptions
from crawler.model.outcomes import Outcome, Refusal
from crawler.model.targets import Kind, Target
from crawler.model.visits import Response
from crawler.policy.rendering import Decision, Verdicts

_RELOADS_KEPT = 10_000


class BrowserFetcher:
    """Without `verdicts` it renders every page. `stored_copy` gives the one at a row."""

    def __init__(
        self,
        plain: Fetcher,
        renderer: Renderer,
        options: CrawlOptions,
        verdicts: Verdicts | None,
        stored_copy: Callable[[int], Response | None],
    ) -> None:
        self._verdicts = verdicts
        self._plain = plain
        self._renderer = renderer
        self._options = options
        self._stored_copy = stored_copy
        self._trials: WeakValueDictionary[tuple[str, str], asyncio.Lock] = WeakValueDictionary()
        self._reloaded: set[str] = set()

    async def prepare(self, url: str) -> float:
        return await self._plain.prepare(url)

    async def fetch(self, target: Target) -> Response:
        answer = response = await self._plain.fetch(target)
        if answer.redirect and (route := route_of(target.url)):  # as in a browser, it follows along
            return answer._replace(redirect=answer.redirect + route)
        if target.kind != Kind.PAGE or answer.outcome is not Outcome.STORED or answer.broke_off:
            return answer
        # An unchanged page says nothing of what its scripts would draw.
        if answer.status == 304 and target.row is not None:
            stored = await asyncio.to_thread(self._stored_copy, target.row)
            if stored is None:
                return answer
            headers = updated(stored.headers, answer.headers)
            response = answer._replace(body=stored.body, status=stored.status, headers=headers)
        started = time.perf_counter()
        try:
            rendered = await self._rendered(Page(target.url, response.body, response.headers), response)
        except Refusal as refusal:
            rendered = response._replace(outcome=refusal.outcome, detail=refusal.detail, body=b"")
        return (
            rendered._replace(seconds=answer.seconds + time.perf_counter() - started) if rendered else answer
        )

    async def _rendered(self, page: Page, response: Response) -> Response | None:
        """None if the plain page stands."""
        if page.is_pdf or (hooks := await asyncio.to_thread(self._hooks_of, page)) is None:
            return None
        if self._verdicts is None:
            return (await self._render(page, response))[0]
        # The pages that come during a trial wait for its verdict.
        async with self._trials.setdefault((urls.host_of(page.url), hooks.scripts), asyncio.Lock()):
            decision = self._verdicts.decide(page.url, hooks)
            if decision.is_trial:
                return await self._compared(page, response, hooks, decision)
        return await self._compared(page, response, hooks, decision) if decision.renders else None

    def _hooks_of(self, page: Page) -> Hooks | None:
        """None for a page beyond the limits, which gets its outcome when it is read."""
        [reading] = read_pages([(page.url, page.body, page.headers)], self._options)
        if isinstance(reading, Excess):
            return None
        return hooks_of(page, reading) if self._verdicts else Hooks("", 0, frozenset())

    async def _compared(
        self, page: Page, response: Response, hooks: Hooks, decision: Decision
    ) -> Response | None:
        assert self._verdicts
        rendered, loads_data = await self._render(page, response)
        if rendered.ask_again:
            return rendered
        added = await asyncio.to_thread(self._what_was_added, page, rendered)
        self._verdicts.learn(decision, page.url, hooks, added, loads_data=loads_data)
        # The pages of one template are stored alike, so that they cluster together.
        return rendered if added or not decision.is_trial else None

    def _what_was_added(self, plain: Page, rendered: Response) -> str:
        if rendered.redirect:
            return "leads elsewhere"
        [reading] = read_pages([(plain.url, rendered.body, [])], self._options)
        if isinstance(reading, Excess):
            return "goes beyond the limits"
        return what_was_added(plain, Page(plain.url, rendered.body))

    async def _render(self, page: Page, response: Response) -> tuple[Response, bool]:
        """Also whether it asked its site for data."""
        markup, left_for, is_short, loads_data, shortfall = await self._renderer.render(page)
        place = urls.resolve(left_for) if left_for else None
        if place and left_for:
            has_new_cookies = await self._renderer.take_cookies(page.url)
            if (place := place + route_of(left_for)) == page.url:
                if has_new_cookies and self._may_reload(page.url):
                    return response._replace(outcome=Outcome.REDIRECT, body=b"", ask_again=True), False
            elif place not in (page.reading.links if page.reading.forwards_to else ()):
                if is_short:
                    moved = response._replace(outcome=Outcome.REDIRECT, detail="by a script", redirect=place)
                    return moved._replace(body=b""), False
                markup += f'<link rel="alternate" href="{html.escape(place)}">'
        body = RENDERED_MARK + markup.encode(errors="replace")
        return response._replace(body=body, detail=shortfall or response.detail), loads_data

    def _may_reload(self, url: str) -> bool:
        """Once, for a page that sets a cookie and then asks for itself."""
        is_first = url not in self._reloaded and len(self._reloaded) < _RELOADS_KEPT
        self._reloaded.update([url] * is_first)
        return is_first
