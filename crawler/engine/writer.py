"""The one writer: gathers visits into batches, has them read on two threads, and records them."""

import asyncio
import math
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

from analysis.page.urls import host_of
from crawler.engine.batches import read_batch
from crawler.engine.bugs import own_fault
from crawler.engine.scheduler import Scheduler
from crawler.frontier.protocol import Frontier
from crawler.model.options import CrawlOptions
from crawler.model.targets import Discovery
from crawler.model.visits import Batch, Visit
from crawler.policy.admission import Admission
from crawler.policy.last_tries import LastTries
from crawler.storage.earlier_copies import EarlierCopies

COMMIT_SECONDS = 0.4  # so that a crash costs less than a second's pages
_READERS = 2
_BATCH_VISITS = 64
_BATCH_BYTES = 4 * 1024 * 1024
_LINGER_SECONDS = 0.05
# Jobs wait while this much is fetched and not yet recorded.
_MAX_UNRECORDED_VISITS = 6 * _BATCH_VISITS
_MAX_UNRECORDED_BYTES = 6 * _BATCH_BYTES


class Writer:
    def __init__(
        self,
        options: CrawlOptions,
        frontier: Frontier,
        scheduler: Scheduler,
        admission: Admission,
        earlier: EarlierCopies,
    ) -> None:
        self.last_tries = LastTries(options)
        self._options = options
        self._frontier = frontier
        self._scheduler = scheduler
        self._admission = admission
        self._earlier = earlier
        self._readers = ThreadPoolExecutor(_READERS, "pagekin-reader")
        self._arrived: list[Visit] = []
        self._arrived_bytes = 0
        self._linger: asyncio.TimerHandle | None = None
        self._reading: dict[asyncio.Future[Batch], int] = {}  # with the size of each batch
        self._found: list[Discovery] = []
        self._rests: dict[str, float] = {}
        self._unrecorded = self._unrecorded_bytes = 0
        self._has_room = asyncio.Event()
        self._has_work = asyncio.Event()
        self._stopping = self._closed = False

    async def put(self, visit: Visit) -> None:
        self._arrived.append(visit)
        self._arrived_bytes += len(visit.response.body)
        self._unrecorded += 1
        self._unrecorded_bytes += len(visit.response.body)
        if self._is_batch_full() or self._scheduler.is_still():
            self._start_reading()
        elif self._linger is None:
            self._linger = asyncio.get_running_loop().call_later(_LINGER_SECONDS, self._stop_lingering)
        while self._unrecorded >= _MAX_UNRECORDED_VISITS or self._unrecorded_bytes >= _MAX_UNRECORDED_BYTES:
            self._has_room.clear()
            await self._has_room.wait()

    def discover(self, found: list[Discovery]) -> None:
        self._found += found

    def note_rest(self, host: str, until: float) -> None:
        self._rests[host] = until

    def stop(self) -> None:
        """Record what has arrived, and then end."""
        self._stopping = True
        self._start_reading()
        self._has_work.set()

    async def run(self) -> None:
        """Until the frontier is done, the limit on pages is reached, or `stop`."""
        try:
            await self._write()
        finally:
            self._closed = True
            self._readers.shutdown(wait=False, cancel_futures=True)

    async def _write(self) -> None:
        committed = time.monotonic()
        while True:
            await self._record()
            self._scheduler.add(await self._frontier.take())
            if await self._is_over():
                return await self._frontier.commit()
            if time.monotonic() - committed >= COMMIT_SECONDS:
                committed = time.monotonic()
                await self._frontier.commit()
            with suppress(TimeoutError):
                async with asyncio.timeout(max(0.001, committed + COMMIT_SECONDS - time.monotonic())):
                    await self._has_work.wait()

    async def _record(self) -> None:
        self._has_work.clear()
        done = [future for future in self._reading if future.done()]
        size = sum(map(self._reading.pop, done))
        batches = [future.result() for future in done]
        found: list[Discovery] = []
        visits = [self._follow(visit, found) for batch in batches for visit in batch.visits]
        found, self._found = found + self._found, []
        if visits or found:
            self.last_tries.note(visits)
            await self._frontier.record(Batch(visits, [b for batch in batches for b in batch.blocks]), found)
        while self._rests:
            await self._frontier.rest(*self._rests.popitem())
        self._unrecorded -= len(visits)
        self._unrecorded_bytes -= size
        self._has_room.set()
        totals = self._frontier.totals
        pages_left = min((self._options.max_pages or math.inf) - totals.stored, totals.quota)
        self._scheduler.allow(pages_left - self._scheduler.busy - self._unrecorded)

    def _follow(self, visit: Visit, found: list[Discovery]) -> Visit:
        """Add its links to `found`. A page whose links are lost must not count as stored."""
        try:
            found += self._admission.discoveries(visit)
        except Exception as error:
            fault = own_fault(error)
            return visit.ended_as(fault.outcome, fault.detail)
        return visit

    async def _is_over(self) -> bool:
        if self._unrecorded or self._found:
            return False
        at_limit = self._frontier.totals.stored >= (self._options.max_pages or math.inf)
        return self._stopping or at_limit or (self._frontier.is_done() and not await self._try_again())

    async def _try_again(self) -> bool:
        """Whether URLs that failed in passing get another try, now or after a wait."""
        if urls := self.last_tries.take():
            for host in set(map(host_of, urls)):
                self._scheduler.look_at(host).give_another_chance()
            await self._frontier.again(urls)
            self._has_work.set()
        return urls != []

    def _is_batch_full(self) -> bool:
        return len(self._arrived) >= _BATCH_VISITS or self._arrived_bytes >= _BATCH_BYTES

    def _stop_lingering(self) -> None:
        self._linger = None
        self._start_reading()

    def _start_reading(self) -> None:
        """A full batch may queue for a reader. A smaller one goes only to an idle reader, or else grows."""
        is_reader_idle = sum(not future.done() for future in self._reading) < _READERS
        if self._closed or not self._arrived or not (is_reader_idle or self._is_batch_full()):
            return
        if self._linger:
            self._linger.cancel()
        visits, size = self._arrived, self._arrived_bytes
        self._arrived, self._arrived_bytes, self._linger = [], 0, None
        arguments = visits, self._options, self._options.agent_token, self._earlier
        future = asyncio.get_running_loop().run_in_executor(self._readers, read_batch, *arguments)
        self._reading[future] = size
        future.add_done_callback(self._batch_read)

    def _batch_read(self, _: asyncio.Future[Batch]) -> None:
        self._has_work.set()
        if self._linger is None or self._stopping or self._scheduler.is_still():
            self._start_reading()
