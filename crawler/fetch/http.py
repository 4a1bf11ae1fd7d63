"""The Fetcher that speaks HTTP. Whatever happens on the wire ends in a named outcome."""

import asyncio
import os
import re
import time
from collections import Counter
from collections.abc import Awaitable
from email.utils import mktime_tz, parsedate_tz

import aiohttp
from aiohttp.http_exceptions import HttpProcessingError

from analysis.page import urls
from analysis.page.headers import Headers
from crawler.fetch.bodies import WIRE_ERRORS, read_body, read_robots
from crawler.fetch.exchange import Answer
from crawler.fetch.http_client import HttpClient
from crawler.fetch.tls import tls_failure
from crawler.model.headers import from_the_wire
from crawler.model.options import CrawlOptions
from crawler.model.outcomes import REDIRECT_STATUSES, SETS_COOKIE, Outcome, Refusal
from crawler.model.targets import Kind, Target
from crawler.model.visits import Response

_ROBOTS_TIMEOUT = 10.0
# A hang-up may be chance, but some servers close every connection without saying so.
_HANG_UPS_BORNE = 5


class HttpFetcher:
    """A retry is made with care: on a new connection, and mending a malformed head.

    So is every request to a host that has shown that it needs this.
    """

    def __init__(self, client: HttpClient, options: CrawlOptions) -> None:
        self._client = client
        self._options = options
        self._hang_ups: Counter[str] = Counter()

    async def prepare(self, url: str) -> float:
        return await self._client.prepare(url)

    async def fetch(self, target: Target) -> Response:
        host = urls.host_of(target.url)
        with_care = target.attempts > 0 or self._hang_ups.get(host, 0) >= _HANG_UPS_BORNE
        response = await self._request(target, with_care)
        if response.status is None and not with_care:
            if response.outcome is Outcome.BAD_RESPONSE:
                self._hang_ups[host] = _HANG_UPS_BORNE
                return response._replace(ask_again=True)
            if response.outcome is Outcome.CONNECTION_ERROR:
                self._hang_ups[host] += 1
        return response

    async def _request(self, target: Target, with_care: bool) -> Response:
        fetched_at, started = time.time(), time.perf_counter()
        is_robots = target.kind == Kind.ROBOTS
        timeout = min(self._options.timeout, _ROBOTS_TIMEOUT) if is_robots else self._options.timeout
        status = None
        headers: Headers = ()
        try:
            async with (
                asyncio.timeout(timeout),
                await self._ask(target, with_care) as answer,
            ):
                status, headers = answer.status, from_the_wire(answer.raw_headers)
                if not 200 <= status < 300:
                    response = _without_body(answer, dict(reversed(headers)), target)
                elif is_robots:
                    response = await read_robots(answer)
                else:
                    response = await self._read(answer, headers, target)
        except TimeoutError:
            response = Response(Outcome.TIMEOUT, f"no whole answer within {timeout:g} s")
        except Refusal as refusal:
            response = Response(refusal.outcome, refusal.detail)
        except (*WIRE_ERRORS, UnicodeError) as error:
            response = Response(*explain(error))
        seconds = time.perf_counter() - started
        return response._replace(status=status, headers=headers, fetched_at=fetched_at, seconds=seconds)

    def _ask(self, target: Target, with_care: bool) -> Awaitable[Answer]:
        return self._client.get(target.url, _conditions(target), with_care=with_care)

    def _read(self, answer: Answer, headers: Headers, target: Target) -> Awaitable[Response]:
        return read_body(answer, headers, target, self._options)


def _conditions(target: Target) -> dict[str, str]:
    if target.digest is None:
        return {}
    validators = {"If-None-Match": target.etag, "If-Modified-Since": target.modified}
    return {name: value for name, value in validators.items() if value and value.isprintable()}


def _without_body(answer: Answer, headers: dict[str, str], target: Target) -> Response:
    status = answer.status
    if status == 304 and target.digest is not None:
        return Response(Outcome.STORED)
    if status in REDIRECT_STATUSES and "location" in headers:
        detail = SETS_COOKIE if "Set-Cookie" in answer.headers else None
        return Response(Outcome.REDIRECT, detail, redirect=_redirect_target(headers["location"], target.url))
    detail = f"HTTP {status}" + (" without a Location" if status in REDIRECT_STATUSES else "")
    wait = (
        retry_after(headers.get("retry-after", ""), headers.get("date", "")) if status in (429, 503) else None
    )
    return Response(Outcome.HTTP_ERROR, detail, retry_after=wait)


def _redirect_target(location: str, source: str) -> str:
    href = urls.from_header(location)
    exact = urls.absolute(href, source)
    if exact is None:
        raise Refusal(Outcome.BAD_RESPONSE, "it redirects to something that is not a web address")
    cleaned = urls.resolve(exact) or exact
    return exact if cleaned == source else cleaned  # the server insists on what we would cut


def retry_after(value: str, server_date: str = "") -> float | None:
    """Seconds to wait. A date is read against the server's own clock where it gives one."""
    if re.fullmatch(r"\s*[0-9]{1,12}(\.[0-9]*)?\s*", value):
        return float(value)
    try:
        until, now = parsedate_tz(value), parsedate_tz(server_date)
        return max(0.0, mktime_tz(until) - (mktime_tz(now) if now else time.time())) if until else None
    except (ValueError, OverflowError):
        return None


def explain(error: Exception) -> tuple[Outcome, str]:
    """In our own words, because aiohttp's can quote a proxy's password."""
    if (cause := tls_failure(error)) or isinstance(error, aiohttp.ClientSSLError):
        return Outcome.TLS_ERROR, cause or "the TLS handshake failed"
    if isinstance(error, aiohttp.ClientHttpProxyError):
        return Outcome.CONNECTION_ERROR, f"the proxy answered HTTP {error.status}"
    if isinstance(error, aiohttp.ClientProxyConnectionError):
        return Outcome.CONNECTION_ERROR, "the proxy cannot be reached"
    if isinstance(error, aiohttp.ClientConnectorDNSError | UnicodeError | aiohttp.InvalidURL):
        return Outcome.DNS_ERROR, "the host's name was not found"
    if isinstance(error, OSError) and (error.errno or 0) > 0:
        return Outcome.CONNECTION_ERROR, os.strerror(error.errno or 0).lower()
    if isinstance(error, aiohttp.ClientConnectionError | OSError):
        return Outcome.CONNECTION_ERROR, "the server hung up"
    if isinstance(error, aiohttp.ClientResponseError | HttpProcessingError):
        return Outcome.BAD_RESPONSE, "the answer is not valid HTTP"
    return Outcome.BAD_RESPONSE, type(error).__name__
