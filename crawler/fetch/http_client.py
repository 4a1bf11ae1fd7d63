"""Connections: sessions, TLS, proxies, the address guard, and staying under the limit on open files."""

import ssl
import sys
import time
from collections import OrderedDict
from types import TracebackType
from typing import Any, Self

import aiohttp
from aiohttp.abc import AbstractResolver
from yarl import URL

from analysis.errors import UsageError
from analysis.page.urls import host_of, name_of
from crawler.fetch.content_coding import ACCEPTED
from crawler.fetch.cookies import BrowserCookieJar
from crawler.fetch.credentials import Credentials
from crawler.fetch.resolver import GuardedResolver
from crawler.fetch.tolerant_http import MAX_HEAD_BYTES, TolerantConnector
from crawler.model.options import CrawlOptions
from crawler.policy.addresses import AddressGuard, is_address

_KEEP_ALIVE_SECONDS = 10.0
_FILES_BESIDE_SOCKETS = 64


def tls_context(options: CrawlOptions) -> ssl.SSLContext | bool:
    if options.insecure or not options.ca_bundle:
        return not options.insecure
    try:
        context = ssl.create_default_context()
        context.load_verify_locations(options.ca_bundle)
    except OSError as error:
        raise UsageError(
            f"--ca-bundle {options.ca_bundle} cannot be read ({error.strerror}): name a file of PEM certificates."
        ) from None
    return context


class HttpClient:
    def __init__(
        self,
        options: CrawlOptions,
        credentials: Credentials,
        guard: AddressGuard,
        resolver: AbstractResolver | None = None,
    ) -> None:
        self.cookies = BrowserCookieJar()
        self._options = options
        self._credentials = credentials
        self._guard = guard
        connections: dict[str, Any] = {
            "limit": 0,  # the number of jobs is the limit, and waiting for a connection would eat the timeout
            "ssl": tls_context(options),
            "ttl_dns_cache": 300,
            "resolver": GuardedResolver(
                resolver or aiohttp.ThreadedResolver(), self._guard, credentials.proxy_names()
            ),
        }
        self._strict = self._session(
            aiohttp.TCPConnector(keepalive_timeout=_KEEP_ALIVE_SECONDS, **connections)
        )
        self._tolerant = self._session(TolerantConnector(**connections))
        self._kept: OrderedDict[str, float] = OrderedDict()
        spare_files = _open_file_limit() - _FILES_BESIDE_SOCKETS - 2 * options.jobs
        self._max_kept = max(1, min(spare_files, 1000) // min(options.per_host, options.jobs))

    def _session(self, connector: aiohttp.TCPConnector) -> aiohttp.ClientSession:
        session = aiohttp.ClientSession(
            connector=connector,
            cookie_jar=self.cookies,
            headers={
                "User-Agent": self._options.user_agent,
                "Accept": "text/html,application/xhtml+xml,application/xml;q=0.9,*/*;q=0.8",
                "Accept-Encoding": ACCEPTED,
            },
            timeout=aiohttp.ClientTimeout(),  # the fetcher keeps the time
            auto_decompress=False,
            max_line_size=MAX_HEAD_BYTES,
            max_field_size=MAX_HEAD_BYTES,
            max_headers=1024,
        )
        # Otherwise aiohttp repeats a request at once when the server hangs up, whatever the delay.
        session._retry_connection = False
        return session

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(
        self, kind: type[BaseException] | None, error: BaseException | None, _: TracebackType | None
    ) -> None:
        await self._strict.close()
        await self._tolerant.close()

    async def get(self, url: str, headers: dict[str, str], *, with_care: bool) -> aiohttp.ClientResponse:
        """One request. Redirects are the caller's, so that scope, robots.txt and delays apply to each hop."""
        host = host_of(url)
        if host not in self._kept and is_address(name := name_of(host)):  # these never reach the resolver
            self._guard.allowed(name, [name])
        headers |= self._credentials.headers_for(url) or {}
        if not self._may_keep_alive(host):
            headers["Connection"] = "close"
        session = self._tolerant if with_care else self._strict
        proxy = self._credentials.proxy_for(url)
        return await session.get(URL(url, encoded=True), headers=headers, allow_redirects=False, proxy=proxy)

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


def _open_file_limit() -> int:
    if sys.platform == "win32":
        return 512
    import resource

    soft = resource.getrlimit(resource.RLIMIT_NOFILE)[0]
    return soft if soft > 0 else 1024
