"""The browser's only network: each request of a page is made by the crawl's own client, behind its guard."""

import asyncio
import base64
from collections import OrderedDict
from collections.abc import Iterable
from contextlib import suppress
from typing import Any, NamedTuple

from analysis.page.urls import absolute, host_of
from crawler.fetch import content_coding
from crawler.fetch.bodies import WIRE_ERRORS
from crawler.fetch.exchange import Answer
from crawler.fetch.http_client import HttpClient
from crawler.model.options import CrawlOptions
from crawler.model.outcomes import Outcome, Refusal
from crawler.policy.scope import domain_of

#: Kinds of request, as the DevTools protocol names them. A worker's script is of the kind "Other".
CODE = frozenset({"Script", "Stylesheet", "Other"})
DATA = frozenset({"XHR", "Fetch", "EventSource", "Preflight"})

_CACHE_BYTES = 64 * 1024 * 1024
_STREAM_SECONDS = 0.5
_NOT_SENT = frozenset({"host", "connection", "content-length", "accept-encoding", "proxy-connection"})
_NOT_PASSED = frozenset(
    {"content-encoding", "content-length", "transfer-encoding", "connection", "keep-alive", "alt-svc"}
    | {"content-disposition", "link", "refresh", "speculation-rules", "clear-site-data"}
    | {"cross-origin-opener-policy"}  # it would cost each page a new process
)
_OF_CACHING = frozenset({"cache-control", "expires", "pragma", "date", "age", "vary", "set-cookie"})
_NEVER_LOADED = ("image/", "video/", "audio/", "font/")


class Request(NamedTuple):
    url: str
    kind: str
    method: str
    headers: dict[str, str]
    body: bytes | None

    @classmethod
    def of(cls, paused: dict[str, Any]) -> "Request":
        asked = paused["request"]
        parts = [base64.b64decode(part.get("bytes", "")) for part in asked.get("postDataEntries", ())]
        headers = {
            name.title(): text for name, text in asked["headers"].items() if name.lower() not in _NOT_SENT
        }
        body = None if asked["method"] in ("GET", "HEAD", "OPTIONS") else b"".join(parts)
        return cls(absolute(asked["url"]) or "", paused["resourceType"], asked["method"], headers, body)

    @property
    def is_needed(self) -> bool:
        """To draw a page. Pictures, frames, prefetches and beacons are not, nor is changing the server's data."""
        is_wanted = self.kind in CODE | DATA and self.method in ("GET", "HEAD", "POST", "OPTIONS")
        is_ahead = "Sec-Purpose" in self.headers or "Purpose" in self.headers
        return bool(self.url) and is_wanted and not (is_ahead or self.is_icon)

    @property
    def is_icon(self) -> bool:
        return self.kind == "Other" and self.headers.get("Accept", "").startswith("image/")


class Reply(NamedTuple):
    status: int
    headers: list[tuple[str, str]]
    encoded_body: str

    @classmethod
    def of(cls, status: int, headers: Iterable[tuple[str, str]], body: bytes) -> "Reply":
        passed = [(name.lower(), text) for name, text in headers if name.lower() not in _NOT_PASSED]
        return cls(status, passed, base64.b64encode(body).decode())

    def for_protocol(self) -> dict[str, Any]:
        head = "\0".join(f"{name}: {text}" for name, text in self.headers).encode("latin-1", "replace")
        return {
            "responseCode": self.status,
            "responsePhrase": "OK",  # Chromium refuses a status that it has no phrase for
            "binaryResponseHeaders": base64.b64encode(head).decode(),
            "body": self.encoded_body,
        }


class Network:
    def __init__(self, client: HttpClient, options: CrawlOptions) -> None:
        self.client = client
        #: Addresses, less their queries, that have kept a page waiting in vain.
        self.endless: set[str] = set()
        self._options = options
        self._seed_hosts = set(map(host_of, options.seeds))
        self._cache: OrderedDict[tuple[object, ...], Reply] = OrderedDict()
        self._cached_bytes = 0
        self._loading: dict[tuple[object, ...], asyncio.Event] = {}

    def may_use_secrets(self, page_url: str, url: str) -> bool:
        """Another site's page must not act in the user's name."""
        return host_of(page_url) in self._seed_hosts or is_same_site(page_url, url)

    async def reply_to(self, request: Request, page_url: str) -> Reply | Outcome:
        """A redirect goes back to the browser, so that its next hop comes here again."""
        with_secrets = self.may_use_secrets(page_url, request.url)
        if request.kind not in CODE or request.method != "GET":
            return await self._load(request, with_secrets)
        key = request.url, request.headers.get("Origin"), with_secrets
        if loading := self._loading.get(key):
            await loading.wait()
        if key in self._cache:
            self._cache.move_to_end(key)
            return self._cache[key]
        loading = self._loading[key] = asyncio.Event()
        try:
            reply = await self._load(request, with_secrets)
        finally:
            self._loading.pop(key, None)
            loading.set()
        return self._keep(key, reply) if isinstance(reply, Reply) else reply

    def _keep(self, key: tuple[object, ...], reply: Reply) -> Reply:
        is_forbidden = any(name == "cache-control" and "no-store" in text for name, text in reply.headers)
        if reply.status not in (200, 301, 308, 404) or is_forbidden or key in self._cache:
            return reply
        # So that the tab, too, keeps it from page to page, with its compiled code.
        headers = [header for header in reply.headers if header[0] not in _OF_CACHING]
        kept = self._cache[key] = reply._replace(headers=[*headers, ("cache-control", "max-age=86400")])
        self._cached_bytes += _size(kept)
        while self._cached_bytes > _CACHE_BYTES:
            self._cached_bytes -= _size(self._cache.popitem(last=False)[1])
        return kept

    async def _load(
        self, request: Request, with_secrets: bool, *, with_care: bool = False
    ) -> Reply | Outcome:
        try:
            async with (
                asyncio.timeout(self._options.timeout),
                await self.client.get(
                    request.url,
                    dict(request.headers),
                    with_care=with_care,
                    with_secrets=with_secrets,
                    method=request.method,
                    body=request.body,
                ) as answer,
            ):
                headers = [
                    (name.decode("latin-1"), text.decode("latin-1")) for name, text in answer.raw_headers
                ]
                return Reply.of(answer.status, headers, await self._body_of(answer))
        except Refusal as refusal:
            return refusal.outcome
        except TimeoutError:
            return Outcome.TIMEOUT
        except (*WIRE_ERRORS, ValueError):
            if with_care or request.body is not None:
                return Outcome.CONNECTION_ERROR
        # A kept connection may have been closed.
        return await self._load(request, with_secrets, with_care=True)

    async def _body_of(self, answer: Answer) -> bytes:
        media, cap = answer.headers.get("Content-Type", "").lower(), self._options.max_body_bytes
        if media.startswith(_NEVER_LOADED) and "svg" not in media:
            return b""
        raw = bytearray()
        with suppress(TimeoutError):  # of a stream of events, what comes at once
            async with asyncio.timeout(_STREAM_SECONDS if media.startswith("text/event-stream") else None):
                while len(raw) <= cap and (piece := await answer.content.readany()):
                    raw += piece
        coding = ",".join(answer.headers.getall("Content-Encoding", ()))
        # Without a label, compressed bytes are the page's own to unpack.
        body = content_coding.decode(bytes(raw), coding, cap)[0] if coding and raw else bytes(raw)
        if max(len(raw), len(body)) > cap:
            raise Refusal(Outcome.TOO_LARGE)
        return body


def is_same_site(one: str, other: str) -> bool:
    return domain_of(host_of(one)) == domain_of(host_of(other))


def _size(reply: Reply) -> int:
    return len(reply.encoded_body) + 4096
