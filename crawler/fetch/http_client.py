"""Connections: TLS, proxies, the address guard, and staying under the limit on open files."""

import ssl
import sys
import time
from collections import OrderedDict
from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager, suppress
from functools import cached_property, lru_cache
from types import TracebackType
from typing import Self

import aiohttp
from yarl import URL

from analysis.page.urls import host_of, name_of, origin_of
from crawler.fetch.connector import Connector
from crawler.fetch.content_coding import ACCEPTED
from crawler.fetch.credentials import Credentials
from crawler.fetch.exchange import Answer, exchange
from crawler.fetch.proxies import is_socks, resolves_names
from crawler.fetch.resolver import Resolver
from crawler.fetch.tls import tls_context
from crawler.fetch.tolerant_http import TolerantConnector
from crawler.model.options import CrawlOptions
from crawler.policy.addresses import AddressGuard, is_address

_KEEP_ALIVE_SECONDS = 10.0
_LOOKUP_SECONDS = 10.0
_FILES_BESIDE_SOCKETS = 64
_FILES_WANTED = 8192
_ROUTES_KEPT = 1000


class HttpClient:
    def __init__(self, options: CrawlOptions, credentials: Credentials, guard: AddressGuard) -> None:
        self.cookies = credentials.cookies
        self._options = options
        self._credentials = credentials
        self._guard = guard
        self._proxies = proxies = credentials.proxies
        spare_files = min(_raise_open_file_limit(), _FILES_WANTED) - _FILES_BESIDE_SOCKETS - 2 * options.jobs
        lookups = max(8, spare_files // 4)
        self._resolver = resolver = Resolver(
            guard, proxies.names(), patience=min(options.timeout, _LOOKUP_SECONDS), at_once=lookups
        )
        self._strict = Connector(proxies, resolver=resolver, keepalive_timeout=_KEEP_ALIVE_SECONDS)
        self._tolerant = TolerantConnector(proxies, resolver=resolver)
        self._route_to = lru_cache(_ROUTES_KEPT)(self._new_route)
        self._kept: OrderedDict[str, float] = OrderedDict()
        self._max_kept = max(1, min(spare_files - lookups, 1000) // min(options.per_host, options.jobs))

    @cached_property
    def _tls(self) -> ssl.SSLContext:
        return tls_context(self._options)

    def _new_route(self, origin: str, proxy: URL | None) -> aiohttp.ClientRequest:
        return aiohttp.ClientRequest(
            "GET",
            URL(origin, encoded=True),
            headers={
                "User-Agent": self._options.user_agent,
                "Accept": "text/html,application/xhtml+xml,application/xml;q=0.9,*/*;q=0.8",
                "Accept-Encoding": ACCEPTED,
            },
            proxy=None if proxy is None or is_socks(proxy) else proxy,
            ssl=self._tls
            if proxy or origin.startswith("https:")
            else True,  # loading certificates takes time
        )

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(
        self, kind: type[BaseException] | None, error: BaseException | None, _: TracebackType | None
    ) -> None:
        await self._strict.close()
        await self._tolerant.close()

    async def prepare(self, url: str) -> float:
        """As `Fetcher.prepare`."""
        name, proxy = name_of(host_of(url)), self._proxies.for_url(url)
        return (
            0 if is_address(name) or (proxy and resolves_names(proxy)) else await self._resolver.prepare(name)
        )

    async def get(
        self,
        url: str,
        headers: dict[str, str],
        *,
        with_care: bool = False,
        method: str = "GET",
        body: bytes | None = None,
        with_secrets: bool = True,
    ) -> Answer:
        """One request. Redirects are the caller's, so that scope, robots.txt and delays apply to each hop."""
        host, proxy = host_of(url), self._proxies.for_url(url)
        if host not in self._kept:
            await self._check_unresolved(name_of(host), proxy)
        if with_secrets:
            self._add_secrets(url, headers)
        if not self._may_keep_alive(host) or with_care:
            headers["Connection"] = "close"
        origin = origin_of(url)
        route = self._route_to(origin, proxy)
        wanted = url if route.proxy and not route.is_ssl() else url[len(origin) :]
        request_line = f"{method} {wanted.partition('#')[0]} HTTP/1.1"
        answer = await exchange(
            self._tolerant if with_care else self._strict, route, request_line, headers, body
        )
        if "Set-Cookie" in answer.headers:
            self.cookies.receive(url, answer.headers.getall("Set-Cookie"))
        return answer

    @asynccontextmanager
    async def socket(
        self, url: str, origin: str, protocols: Sequence[str], *, with_secrets: bool
    ) -> AsyncIterator[aiohttp.ClientWebSocketResponse]:
        """A WebSocket for a rendered page. `url` is spelled with http or https."""
        proxy, headers = self._proxies.for_url(url), {"User-Agent": self._options.user_agent}
        await self._check_unresolved(name_of(host_of(url)), proxy)
        if with_secrets:
            self._add_secrets(url, headers)
        async with (
            aiohttp.ClientSession(
                connector=self._strict, connector_owner=False, middlewares=[_unredirected]
            ) as session,
            session.ws_connect(
                URL(url, encoded=True),
                protocols=protocols,
                origin=origin,
                headers=headers,
                proxy=None if proxy is None or is_socks(proxy) else proxy,
                ssl=self._tls,
            ) as socket,
        ):
            yield socket

    def _add_secrets(self, url: str, headers: dict[str, str]) -> None:
        headers |= self._credentials.headers_for(url) or {}
        if cookies := self.cookies.header_for(url, headers.get("Cookie", "")):
            headers["Cookie"] = cookies

    async def _check_unresolved(self, name: str, proxy: URL | None) -> None:
        """The hosts that the resolver never sees, or lets pass because they are also a proxy's."""
        if is_address(name):
            self._guard.allowed(name, [name])
        elif proxy and resolves_names(proxy):
            if f".{name}".rstrip(".").endswith(".localhost"):
                self._guard.allowed(name, ["127.0.0.1"])
        elif name in self._proxies.names():
            self._guard.allowed(name, [answer["host"] for answer in await self._resolver.resolve(name)])

    def _may_keep_alive(self, host: str) -> bool:
        """aiohttp puts no limit on idle connections, so only so many hosts may leave any."""
        now = time.monotonic()
        if host not in self._kept and len(self._kept) >= self._max_kept:
            if next(iter(self._kept.values())) > now - 2 * _KEEP_ALIVE_SECONDS:
                return False
            self._kept.popitem(last=False)
        self._kept[host] = now
        self._kept.move_to_end(host)
        return True


async def _unredirected(
    request: aiohttp.ClientRequest, send: aiohttp.ClientHandlerType
) -> aiohttp.ClientResponse:
    """aiohttp would follow a handshake's redirect, past the guard."""
    answer = await send(request)
    if answer.status != 101:
        answer.close()
        raise aiohttp.ClientConnectionError
    return answer


def _raise_open_file_limit() -> int:
    """As far as is wanted and allowed. Returns the limit that then holds."""
    if sys.platform == "win32":
        return 512
    import resource

    soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    wanted = _FILES_WANTED if hard == resource.RLIM_INFINITY else min(hard, _FILES_WANTED)
    if 0 < soft < wanted:
        with suppress(ValueError, OSError):
            resource.setrlimit(resource.RLIMIT_NOFILE, (wanted, hard))
            return wanted
    return soft if soft > 0 else _FILES_WANTED
