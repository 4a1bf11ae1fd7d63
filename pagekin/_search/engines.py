"""Asking SearXNG-compatible search engines, through their JSON format."""

import asyncio
import json
import logging
import socket
from base64 import b64encode
from collections.abc import Sequence
from typing import Any

import aiohttp
from yarl import URL

from analysis.errors import PagekinError
from analysis.page.urls import parse_seed, resolve
from crawler.fetch.connector import Connector
from crawler.fetch.http import retry_after
from crawler.fetch.proxies import Proxies, is_socks
from crawler.model.options import CrawlOptions
from crawler.model.outcomes import Refusal
from crawler.policy.addresses import is_public

log = logging.getLogger("pagekin")

_TIMEOUT_SECONDS = 30
_LONGEST_WAIT_SECONDS = 30
_TRIES = 3
_MOST_PAGES = 20
_MOST_BYTES = 10_000_000
#: SearXNG's limiter refuses a request that accepts no HTML, or no language.
_HEADERS = {
    "User-Agent": CrawlOptions.user_agent,
    "Accept": "application/json, text/html;q=0.9",
    "Accept-Language": "en, *;q=0.5",
}


async def ask_engines(engines: Sequence[str], query: str, count: int, delay: float) -> list[list[str]]:
    """The top `count` URLs of each engine that answers. It is an error only if none does."""
    timeout = aiohttp.ClientTimeout(total=_TIMEOUT_SECONDS)
    # Without trust_env, which would send the logins in ~/.netrc.
    proxies = Proxies()
    proxies.check(parse_seed(address)[0] for address in engines)
    async with aiohttp.ClientSession(
        timeout=timeout, headers=_HEADERS, connector=Connector(proxies)
    ) as session:
        lists, failures = [], []
        for engine in [_Engine(session, proxies, address, delay) for address in engines]:
            try:
                lists.append(await engine.top(query, count))
            except PagekinError as error:
                failures.append(error)
    for failure in failures if lists else failures[:-1]:
        log.warning(str(failure))
    if not lists:
        raise failures[-1]
    return lists


def is_local(engine: str) -> bool:
    """Whether the engine is on the user's own machine or network."""
    try:
        found = socket.getaddrinfo(URL(parse_seed(engine)[0]).host, None)
    except (OSError, ValueError):  # only a proxy knows the name
        return False
    return not any(is_public(str(address[0])) for *_, address in found)


class _Engine:
    def __init__(self, session: aiohttp.ClientSession, proxies: Proxies, address: str, delay: float) -> None:
        self._session = session
        self._delay = delay
        address, login = parse_seed(address)
        self._headers = {"Authorization": f"Basic {b64encode(login.encode()).decode()}"} if login else {}
        url = URL(address)
        self._url = (
            url if url.path.rstrip("/").endswith("/search") else (url / "search").with_query(url.query)
        )
        proxy = proxies.for_url(address)
        self._proxy = None if proxy and is_socks(proxy) else proxy  # the connector speaks SOCKS
        self._name = f"The engine at {url.with_query(None)}"

    async def top(self, query: str, count: int) -> list[str]:
        urls = dict.fromkeys(await self._page(query, 1))
        known = 0
        for number in range(2, _MOST_PAGES + 1):
            # An engine that cannot page sends nothing more, or its first page again.
            if len(urls) >= count or len(urls) == known:
                break
            known = len(urls)
            await asyncio.sleep(self._delay)
            try:
                urls |= dict.fromkeys(await self._page(query, number))
            except PagekinError as error:
                log.warning(f"{error} Its first {known} results are used.")
        return list(urls)[:count]

    async def _page(self, query: str, number: int) -> list[str]:
        url = self._url.update_query(q=query.encode(errors="replace").decode(), format="json", pageno=number)
        for attempt in range(1, _TRIES + 1):
            status, asked_wait, body = await self._get(url)
            wait = max(self._delay, attempt if asked_wait is None else asked_wait)
            if status != 429 or attempt == _TRIES or wait > _LONGEST_WAIT_SECONDS:
                break
            await asyncio.sleep(wait)
        if status == 429:
            raise PagekinError(
                f"{self._name} limits requests (429): try again later, or use an instance of your own."
            )
        if status == 403:
            raise PagekinError(
                f"{self._name} has JSON switched off (403): add json to search.formats in its settings.yml."
            )
        if status != 200:
            raise PagekinError(
                f"{self._name} answered with status {status}: check that it is a SearXNG instance."
            )
        return self._urls(body, number)

    async def _get(self, url: URL) -> tuple[int, float | None, bytes]:
        try:
            async with self._session.get(url, headers=self._headers, proxy=self._proxy) as response:
                body = bytearray()
                while len(body) < _MOST_BYTES and (piece := await response.content.readany()):
                    body += piece
                return response.status, retry_after(response.headers.get("Retry-After", "")), bytes(body)
        except (aiohttp.ClientError, TimeoutError) as error:
            reason = getattr(error, "strerror", None) or (
                "no answer in time" if isinstance(error, TimeoutError) else type(error).__name__
            )
            raise PagekinError(f"{self._name} cannot be reached ({reason}): check the address.") from error

        except Refusal as refusal:
            raise PagekinError(
                f"{self._name} cannot be reached ({refusal.detail}): check the proxy."
            ) from None

    def _urls(self, body: bytes, number: int) -> list[str]:
        try:
            reply: dict[str, Any] = json.loads(body)
            results = [result.get("url") for result in reply["results"] if isinstance(result, dict)]
        except (ValueError, KeyError, TypeError, RecursionError):
            raise PagekinError(
                f"{self._name} sent no results in JSON: check that it is a SearXNG instance."
            ) from None
        if number == 1 and not results and reply.get("unresponsive_engines"):
            raise PagekinError(f"{self._name} got no answer from its own sources: try again later.")
        return [url for result in results if isinstance(result, str) and (url := resolve(result))]
