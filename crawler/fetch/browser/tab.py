"""One tab, whose every request comes to us."""

import asyncio
from collections.abc import Coroutine
from contextlib import suppress
from typing import Any, Self

from playwright.async_api import BrowserContext, CDPSession, Error, Page, WebSocketRoute

from crawler.fetch.browser import sockets
from crawler.fetch.browser.network import Network, Reply, Request
from crawler.fetch.browser.traffic import Traffic

_AWAITED = "Script", "Stylesheet", "XHR", "Fetch"
_MOST_SOCKETS = 8
_CLOSING_SECONDS = 3.0


class Crashed(Exception):
    pass


class Tab:
    """Requests are paused through the DevTools protocol, since Playwright's own routing turns the cache off."""

    def __init__(self, page: Page, session: CDPSession, network: Network) -> None:
        self.page = page
        self.loads = 0
        #: Whether it may ask for documents itself, as in a login. In a crawl only the frontier chooses them.
        self.may_navigate = False
        self._session = session
        self._network = network
        self._traffic: Traffic | None = None
        self._document: Reply | None = None
        self._tasks: set[asyncio.Task[None]] = set()
        self._sockets = 0
        self._gone: asyncio.Future[Any] = asyncio.get_running_loop().create_future()

    @classmethod
    async def open(cls, context: BrowserContext, network: Network) -> Self:
        page = await context.new_page()
        tab = cls(page, await context.new_cdp_session(page), network)
        page.on("crash", tab._note_end)
        page.on("close", tab._note_end)
        page.on("popup", _close)
        tab._session.on("Fetch.requestPaused", lambda paused: tab._start(tab._answer(paused)))
        tab._session.on("Network.requestWillBeSent", tab._note_request)
        tab._session.on("Network.loadingFinished", tab._note_reply)
        tab._session.on("Network.loadingFailed", tab._note_reply)
        await tab.send("Fetch.enable")
        await tab.send("Network.enable", maxTotalBufferSize=1, maxResourceBufferSize=1)
        await page.route_web_socket("**", tab._open_socket)
        return tab

    async def send(self, method: str, **parameters: Any) -> dict[str, Any]:
        """Raises Crashed where the protocol would never answer."""
        sending: asyncio.Future[Any] = asyncio.ensure_future(self._session.send(method, parameters))
        try:
            await asyncio.wait([sending, self._gone], return_when=asyncio.FIRST_COMPLETED)
            if not sending.done():
                raise Crashed
            return dict(sending.result())
        finally:
            sending.cancel()

    async def fill_window(self) -> None:
        """Even a headless browser draws its toolbar for each page, unless it is hidden so."""
        with suppress(Error):
            window = await self.send("Browser.getWindowForTarget")
            await self.send(
                "Browser.setWindowBounds", windowId=window["windowId"], bounds={"windowState": "fullscreen"}
            )

    def serve(self, traffic: Traffic | None, document: Reply | None = None) -> None:
        """From now on requests are this traffic, or with None refused. Those of the page before are dropped."""
        for task in self._tasks:
            task.cancel()
        self._traffic, self._document, self._sockets = traffic, document, 0

    async def close(self) -> None:
        self.serve(None)
        await _close(self.page)

    def _note_end(self, _: Page) -> None:
        if not self._gone.done():
            self._gone.set_result(None)

    def _note_request(self, event: dict[str, Any]) -> None:
        if self._traffic and event.get("type") in _AWAITED and event["request"]["url"].startswith("http"):
            self._traffic.begin(event["requestId"], event["request"], is_told=True)

    def _note_reply(self, event: dict[str, Any]) -> None:
        if self._traffic:
            self._traffic.end(event["requestId"])

    def _start(self, work: Coroutine[Any, Any, None]) -> None:
        self._tasks.add(task := asyncio.create_task(work))
        task.add_done_callback(self._tasks.discard)

    async def _answer(self, paused: dict[str, Any]) -> None:
        request, reply = Request.of(paused), None
        is_document = request.kind == "Document" and bool(request.url)
        if is_document and self._document:
            reply, self._document = self._document, None
        elif request.is_icon:  # told that there is none, the browser stops asking
            reply = Reply.of(404, [("content-type", "text/plain")], b"")
        elif self._traffic and (request.is_needed or (is_document and self.may_navigate)):
            identifier = paused.get("networkId", paused["requestId"])
            self._traffic.begin(identifier, paused["request"], is_told=False)
            reply = await self._traffic.reply_to(identifier, request)
        with suppress(Error, Crashed):  # the page has gone, or wants it no longer
            if reply:
                await self.send("Fetch.fulfillRequest", requestId=paused["requestId"], **reply.for_protocol())
            else:
                reason = "Aborted" if is_document else "Failed"  # which leaves the page in place
                await self.send("Fetch.failRequest", requestId=paused["requestId"], errorReason=reason)

    def _open_socket(self, route: WebSocketRoute) -> None:
        self._sockets += 1
        if self._traffic and self._sockets <= _MOST_SOCKETS:
            outgoing: asyncio.Queue[str | bytes] = asyncio.Queue()
            route.on_message(outgoing.put_nowait)
            self._start(sockets.relay(route, outgoing, self._network, self._traffic.page_url))


async def _close(page: Page) -> None:
    with suppress(Exception):  # a driver that has died raises a bare Exception
        await asyncio.wait_for(page.close(), _CLOSING_SECONDS)
