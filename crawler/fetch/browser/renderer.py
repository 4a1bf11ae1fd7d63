"""A few tabs in one browser. Whatever a page does to them costs that page an outcome, and nothing more."""

import asyncio
import copy
from contextlib import suppress
from typing import NamedTuple

from playwright.async_api import BrowserContext, Error

from analysis.page import Page
from crawler.fetch.browser.chromium import BrowserUnavailable, Chromium
from crawler.fetch.browser.cookies import SharedCookies
from crawler.fetch.browser.network import Network
from crawler.fetch.browser.rendering import WATCHER, Drawing, Rendering
from crawler.fetch.browser.tab import Crashed, Tab
from crawler.fetch.credentials import Credentials
from crawler.fetch.http_client import HttpClient
from crawler.model.options import CrawlOptions
from crawler.model.outcomes import Outcome, Refusal

LOADS_IN_A_TAB = 100  # a new tab has a new process, and so memory stays flat
_GRACE_SECONDS = 3.0  # for a page that is still busy at its deadline to be written out
_OPENING_SECONDS = 60.0


class _Profile(NamedTuple):
    context: BrowserContext
    cookies: SharedCookies
    local_storage: object  # that it began with
    idle: list[Tab]


class _Mishap(Refusal):
    """A failure for which another page may be to blame."""


class Renderer:
    def __init__(
        self, address: str, client: HttpClient, options: CrawlOptions, credentials: Credentials
    ) -> None:
        self._chromium = Chromium(address, options)
        self._network = Network(client, options)
        self._options = options
        self._credentials = credentials
        self._room = asyncio.Semaphore(options.tabs)
        self._opening = asyncio.Lock()
        self._profile: _Profile | None = None

    async def start(self) -> None:
        """Raises BrowserUnavailable."""
        await self._current_profile()

    async def close(self) -> None:
        for tab in self._profile.idle if self._profile else ():
            tab.serve(None)
        await self._chromium.close()

    async def render(self, plain: Page) -> Rendering:
        """Raises Refusal."""
        async with self._room:
            with suppress(_Mishap):
                return await self._try(plain, in_new_tab=False)
            return await self._try(plain, in_new_tab=True)

    async def take_cookies(self, url: str) -> bool:
        """As `SharedCookies.take`."""
        with suppress(Error):
            return self._profile is not None and await self._profile.cookies.take(url)
        return False

    async def _try(self, plain: Page, *, in_new_tab: bool) -> Rendering:
        profile, tab = await self._take_tab(is_new=in_new_tab)
        drawing = Drawing(tab, self._network, self._options, plain)
        try:
            async with asyncio.timeout(self._options.render_timeout + _GRACE_SECONDS):
                await profile.cookies.show(plain.url)
                rendering = await drawing.draw()
        except (TimeoutError, Error, Crashed, Refusal) as error:
            await tab.close()
            if isinstance(error, Refusal):
                raise
            is_hanging = isinstance(error, TimeoutError)
            failure = Refusal if is_hanging and drawing.has_begun else _Mishap
            detail = (
                "it hung the browser's tab"
                if is_hanging
                else "it crashed the browser, or took too much memory"
            )
            raise failure(Outcome.RENDER_FAILED, detail) from None
        finally:
            tab.serve(None)
        if tab.loads < LOADS_IN_A_TAB and len(profile.idle) < self._options.tabs and profile is self._profile:
            profile.idle.append(tab)
        else:
            await tab.close()
        return rendering

    async def _take_tab(self, *, is_new: bool) -> tuple[_Profile, Tab]:
        try:
            async with asyncio.timeout(_OPENING_SECONDS):
                profile = await self._current_profile()
                if profile.idle and not is_new:
                    return profile, profile.idle.pop()
                tab = await Tab.open(profile.context, self._network)
                await tab.page.add_init_script(WATCHER)  # last, so that it sees Playwright's WebSocket
                if self._chromium.is_ours:
                    await tab.fill_window()
                return profile, tab
        except BrowserUnavailable as error:
            raise Refusal(Outcome.RENDER_FAILED, str(error)) from None
        except (TimeoutError, Error, Crashed) as error:
            if isinstance(error, TimeoutError):
                await self._chromium.close()
            raise _Mishap(Outcome.RENDER_FAILED, "the browser stopped answering") from None

    async def _current_profile(self) -> _Profile:
        async with self._opening:
            old, stored = self._profile, self._credentials.local_storage
            if old and self._chromium.is_running and old.local_storage == stored:  # a new login changes it
                return old
            while old and old.idle:
                await old.idle.pop().close()
            context = await self._chromium.new_context(stored)
            cookies = SharedCookies(self._network.client.cookies, context)
            self._profile = _Profile(context, cookies, copy.deepcopy(stored), [])
            return self._profile
