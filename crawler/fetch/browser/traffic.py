"""The requests of one page, and whether it is still worth waiting for any."""

import asyncio
import time
from collections import Counter
from contextlib import suppress
from typing import Any, NamedTuple

from crawler.fetch.browser.network import DATA, Network, Reply, Request, is_same_site
from crawler.model.outcomes import PASSING, PASSING_STATUSES, Outcome

_AT_ONCE = 8
_MOST_REQUESTS = 1500  # an application that is not bundled has hundreds of modules
# Beyond these a page is polling: the very same request, or one address with any query.
_MOST_REPEATS = 3
_MOST_TO_ONE_ADDRESS = 40
_KNOWN_ENDLESS_SECONDS = 0.3
_DELIVERY_SECONDS = 1.0  # not every reply is acknowledged, as when it is a worker's script
_ENDLESS_KEPT = 10_000


class _Awaited(NamedTuple):
    until: float
    address: str | None  # its URL less the query, until it is answered


class Traffic:
    """A request lasts from when the page tells of it until the page has its reply, which is longer than we hold it."""

    def __init__(self, network: Network, page_url: str, patience: float) -> None:
        """`patience` is how many seconds one request may hold the page up."""
        self.page_url = page_url
        self.count = 0  # of the requests that were worth waiting for
        self.loads_data = False
        self.failure: str | None = None  # of the site's own script or data, in a way that may pass
        self._network = network
        self._patience = patience
        self._room = asyncio.Semaphore(_AT_ONCE)
        self._asked: Counter[object] = Counter()
        # By each request's id. A worker's page does not tell of its requests.
        self._is_told: dict[str, bool] = {}
        self._awaited: dict[str, _Awaited] = {}
        self._changed = asyncio.Event()

    def begin(self, identifier: str, request: dict[str, Any], *, is_told: bool) -> None:
        is_known = identifier in self._is_told
        if is_known or len(self._is_told) < _MOST_REQUESTS:
            self._is_told[identifier] = is_told or self._is_told.get(identifier, False)
        if is_known or identifier not in self._is_told:
            return
        address, same = request["url"].partition("?")[0], hash((request["url"], request.get("postData")))
        self._asked.update([address, same])
        if self._asked[same] <= _MOST_REPEATS and self._asked[address] <= _MOST_TO_ONE_ADDRESS:
            self.count += 1
            self._await(identifier, address)

    def end(self, identifier: str) -> None:
        self._awaited.pop(identifier, None)
        self._changed.set()

    async def reply_to(self, identifier: str, request: Request) -> Reply | None:
        if identifier not in self._is_told:
            return None
        address = request.url.partition("?")[0]
        if identifier in self._awaited:  # anew, if this is a redirect's next hop
            self._await(identifier, address)
        async with self._room:
            reply = await self._network.reply_to(request, self.page_url)
        self._network.endless.discard(address)
        if self._awaited.pop(identifier, None) and self._is_told[identifier]:
            self._awaited[identifier] = _Awaited(time.monotonic() + _DELIVERY_SECONDS, None)
        self._changed.set()
        self._note(request, reply)
        return reply if isinstance(reply, Reply) else None

    def _await(self, identifier: str, address: str) -> None:
        seconds = _KNOWN_ENDLESS_SECONDS if address in self._network.endless else self._patience
        self._awaited[identifier] = _Awaited(time.monotonic() + seconds, address)

    def _note(self, request: Request, reply: Reply | Outcome) -> None:
        is_own = is_same_site(request.url, self.page_url)
        if isinstance(reply, Reply):
            self.loads_data |= is_own and request.kind in DATA and reply.status == 200
            if is_own and reply.status in PASSING_STATUSES:
                self.failure = f"HTTP {reply.status}"
        elif is_own and reply in PASSING:
            self.failure = reply.meaning

    @property
    def unanswered(self) -> list[str]:
        """Addresses, also those that `wait` has given up."""
        return [address for _, address in self._awaited.values() if address]

    async def wait(self, deadline: float) -> None:
        """Until every request has ended or has outlasted our patience, as a long poll does."""
        while self._awaited:
            last = max(until for until, _ in self._awaited.values())
            if (seconds := min(last, deadline) - time.monotonic()) <= 0:
                if last <= deadline and len(self._network.endless) < _ENDLESS_KEPT:
                    self._network.endless.update(self.unanswered)
                return
            self._changed.clear()
            with suppress(TimeoutError):
                await asyncio.wait_for(self._changed.wait(), seconds)
