"""A page's WebSockets, which the crawl's own client opens behind its guard."""

import asyncio
from contextlib import suppress

import aiohttp
from playwright.async_api import Error, WebSocketRoute

from analysis.page.urls import absolute, origin_of
from crawler.fetch.bodies import WIRE_ERRORS
from crawler.fetch.browser.network import Network
from crawler.model.outcomes import Refusal


async def relay(
    route: WebSocketRoute, outgoing: asyncio.Queue[str | bytes], network: Network, page_url: str
) -> None:
    """Until the server closes it, or this is cancelled."""
    url = absolute("http" + route.url.removeprefix("ws"))
    with suppress(Refusal, Error, ValueError, *WIRE_ERRORS):
        if url:
            async with network.client.socket(
                url, origin_of(page_url), route.protocols, with_secrets=network.may_use_secrets(page_url, url)
            ) as socket:
                sending = asyncio.create_task(_send(outgoing, socket))
                try:
                    async for message in socket:
                        if isinstance(message.data, str | bytes):
                            route.send(message.data)
                finally:
                    sending.cancel()
    with suppress(Error):
        await route.close()


async def _send(outgoing: asyncio.Queue[str | bytes], socket: aiohttp.ClientWebSocketResponse) -> None:
    with suppress(*WIRE_ERRORS):
        while True:
            message = await outgoing.get()
            await (socket.send_str(message) if isinstance(message, str) else socket.send_bytes(message))
