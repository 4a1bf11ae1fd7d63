"""One request, from a Target to a Result. Whatever happens on the wire ends in a named outcome."""

import asyncio
import os
import re
import time
from email.utils import mktime_tz, parsedate_tz
from tempfile import SpooledTemporaryFile

import aiohttp
from aiohttp.http_exceptions import HttpProcessingError

from analysis.page import urls
from analysis.page.headers import content_type_of, from_the_wire
from crawler.fetch import content_coding
from crawler.fetch.http_client import HttpClient
from crawler.model.limits import Limits
from crawler.model.outcomes import SETS_COOKIE, Outcome, Refusal
from crawler.model.records import Result, Target
from crawler.policy import robots, sniffing

BROKE_OFF = "the answer broke off"

_REDIRECTS = (301, 302, 303, 307, 308)
# A larger body waits on disk until it is whole, so that many endless streams cannot fill the memory.
_IN_MEMORY_BYTES = 1024 * 1024
_SITEMAP_ALLOWANCE = 4  # times the limit on a page, since the protocol allows 50 MB
_ROBOTS_TIMEOUT = 10.0


async def fetch(
    client: HttpClient, target: Target, limits: Limits, *, is_robots: bool, with_care: bool
) -> Result:
    result = Result(target, Outcome.HTTP_ERROR, fetched_at=time.time())
    started = time.perf_counter()
    timeout = min(limits.timeout, _ROBOTS_TIMEOUT) if is_robots else limits.timeout
    try:
        async with (
            asyncio.timeout(timeout),
            await client.get(target.url, _conditions(target), with_care=with_care) as response,
        ):
            _read_head(response, result)
            if is_robots and 200 <= response.status < 300:
                await _read_robots(response, result)
            elif 200 <= response.status < 300:
                await _read_body(response, result, limits)
    except TimeoutError:
        result.outcome, result.detail = Outcome.TIMEOUT, f"no whole answer within {timeout:g} s"
    except Exception as error:
        result.outcome, result.detail = _explain(error)
    result.seconds = time.perf_counter() - started
    return result


def _conditions(target: Target) -> dict[str, str]:
    if target.digest is None:
        return {}
    validators = {"If-None-Match": target.etag, "If-Modified-Since": target.modified}
    return {name: value for name, value in validators.items() if value and value.isprintable()}


def _read_head(response: aiohttp.ClientResponse, result: Result) -> None:
    status = result.status = response.status
    result.headers = from_the_wire(response.raw_headers)
    if status == 200:
        return
    headers = dict(reversed(result.headers))
    if status == 304 and result.target.digest is not None:
        result.outcome = Outcome.STORED
    elif status in _REDIRECTS and "location" in headers:
        result.outcome, result.redirect = (
            Outcome.REDIRECT,
            _redirect_target(headers["location"], result.target.url),
        )
        result.detail = SETS_COOKIE if "Set-Cookie" in response.headers else None
    elif status >= 300:
        result.detail = f"HTTP {status}" + (" without a Location" if status in _REDIRECTS else "")
        if status in (429, 503):
            result.retry_after = retry_after(headers.get("retry-after", ""), headers.get("date", ""))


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


async def _read_robots(response: aiohttp.ClientResponse, result: Result) -> None:
    raw, whole = await _read_at_least(response, robots.MAX_BYTES + 1)
    result.body, ended = content_coding.decode(raw, _coding(response), robots.MAX_BYTES)
    if whole or ended:
        result.outcome = Outcome.STORED
    else:
        result.outcome, result.detail = Outcome.CONNECTION_ERROR, BROKE_OFF


async def _read_body(response: aiohttp.ClientResponse, result: Result, limits: Limits) -> None:
    media, coding = sniffing.media_type(content_type_of(result.headers)), _coding(response)
    if response.status in (204, 205) or not sniffing.is_worth_a_look(media, result.target):
        raise Refusal(Outcome.NOT_HTML, media or "no content")
    # A compressed stream may need a whole block before it yields a byte.
    raw, whole = await _read_at_least(response, 256 * 1024 if coding else sniffing.PREFIX_BYTES)
    prefix, _ = content_coding.decode(raw, coding, 4 * sniffing.PREFIX_BYTES)
    result.outcome = sniffing.outcome_of(media, prefix, result.target)
    if result.outcome is Outcome.NOT_HTML:
        if coding and prefix == raw and "html" in media:
            raise Refusal(Outcome.BAD_RESPONSE, f"its Content-Encoding ({coding!a}) cannot be undone")
        raise Refusal(Outcome.NOT_HTML, media or None)
    cap = limits.max_body_bytes * (_SITEMAP_ALLOWANCE if result.outcome is Outcome.SITEMAP else 1)
    if whole and not response.content.at_eof():
        raw, whole = await _read_rest(response, raw, cap)
    body, ended = content_coding.decode(raw, coding, cap)
    if max(len(body), len(raw)) > cap:
        raise Refusal(Outcome.TOO_LARGE, f"more than {cap:,} bytes")
    # A stump is better than nothing, but not better than a stored copy.
    if (not body and not whole) or (
        result.target.digest is not None and not (whole if ended is None else ended)
    ):
        raise Refusal(Outcome.CONNECTION_ERROR, BROKE_OFF)
    result.body, result.truncated = body, not whole or ended is False
    if result.truncated:
        result.detail = "shorter than its Content-Length" if ended else BROKE_OFF


def _coding(response: aiohttp.ClientResponse) -> str:
    return ",".join(response.headers.getall("Content-Encoding", ()))


async def _read_at_least(response: aiohttp.ClientResponse, size: int) -> tuple[bytes, bool]:
    """Also whether the transfer is unbroken so far. What arrived before a break is kept."""
    chunks: list[bytes] = []
    try:
        while size > 0 and (chunk := await response.content.readany()):
            chunks.append(chunk)
            size -= len(chunk)
    except (aiohttp.ClientError, HttpProcessingError, OSError) as error:
        if isinstance(error, TimeoutError):
            raise
        response.content.set_exception(None)  # type: ignore[arg-type]  # it hides the buffered bytes
        return b"".join([*chunks, response.content.read_nowait()]), False
    return b"".join(chunks), True


async def _read_rest(response: aiohttp.ClientResponse, start: bytes, cap: int) -> tuple[bytes, bool]:
    if (response.content_length or 0) > cap:
        raise Refusal(Outcome.TOO_LARGE, f"more than {cap:,} bytes")
    with SpooledTemporaryFile(_IN_MEMORY_BYTES) as spool:
        piece, whole = start, True
        while piece:
            spool.write(piece)
            if spool.tell() > cap:
                raise Refusal(Outcome.TOO_LARGE, f"more than {cap:,} bytes")
            piece, whole = await _read_at_least(response, 1) if whole else (b"", False)
        spool.seek(0)
        return spool.read(), whole


def _explain(error: Exception) -> tuple[Outcome, str | None]:
    """In our own words, because aiohttp's can quote a proxy's password."""
    if isinstance(error, Refusal):
        return error.outcome, error.detail
    if isinstance(error, aiohttp.ClientConnectorCertificateError):
        reason = getattr(error.certificate_error, "verify_message", "") or "it is not valid"
        return Outcome.TLS_ERROR, f"the certificate was refused: {reason.rstrip('.')}"
    if isinstance(error, aiohttp.ClientSSLError):
        return Outcome.TLS_ERROR, "the TLS handshake failed"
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
    if isinstance(error, aiohttp.ClientResponseError):
        return Outcome.BAD_RESPONSE, "the answer is not valid HTTP"
    return Outcome.BAD_RESPONSE, type(error).__name__
