"""Schedules hosts, not URLs. A host is ready, busy or resting, and no CrawlJob sleeps for one."""

import asyncio
import heapq
import itertools
import math
import time
from collections import OrderedDict, deque
from collections.abc import Callable, Iterable

from analysis.page.urls import host_of
from crawler.model.options import CrawlOptions
from crawler.model.targets import Target
from crawler.policy.hosts import Host

_IDLE_HOSTS_KEPT = 10_000  # for their robots.txt


class Scheduler:
    def __init__(self, options: CrawlOptions) -> None:
        self.busy = 0
        #: How many more URLs may be handed out before those that are out are known not to be pages.
        self.allowance = math.inf
        #: Asked just before each request. A host that it refuses stands still until `look_at`.
        self.may_ask: Callable[[str], bool] | None = None
        self._options = options
        self._hosts: dict[str, Host] = {}
        self._idle: OrderedDict[str, Host] = OrderedDict()
        self._ready: deque[Host] = deque()
        self._resting: list[tuple[float, int, Host]] = []
        self._order = itertools.count()
        self._waiting_jobs: deque[asyncio.Future[None]] = deque()
        self._alarm: asyncio.TimerHandle | None = None
        self._not_before = 0.0
        self._loop = asyncio.get_running_loop()

    def host(self, name: str) -> Host:
        if name not in self._hosts:
            idle = self._idle.pop(name, None)
            self._hosts[name] = idle or Host(name, self._options.delay, self._not_before)
        return self._hosts[name]

    def look_at(self, name: str) -> Host:
        """A host, listed again if it has URLs and set aside if it has none."""
        self._offer(host := self.host(name))
        return host

    def hold_all(self, seconds: float) -> None:
        """Before any host is known: the last run may have asked one of them a moment ago."""
        self._not_before = time.monotonic() + seconds

    def add(self, targets: Iterable[Target]) -> None:
        for target in targets:
            host = self.host(host_of(target.url))
            host.queue.append(target)
            self._offer(host)

    def withdraw(self, name: str) -> list[Target]:
        """Take back a host's URLs that no job holds."""
        queue = self._hosts[name].queue if name in self._hosts else deque()
        targets = list(queue)
        queue.clear()
        return targets

    def allow(self, allowance: float) -> None:
        self.allowance = allowance
        self._wake_job()

    async def next(self) -> tuple[Host, Target]:
        """The job calls `begin` before it awaits anything, and `release` when it is done."""
        while True:
            while self._ready and self.allowance > 0:
                host = self._ready.popleft()
                host.listed = False
                if self.may_ask and host.queue and not self.may_ask(host.name):
                    continue
                if host.queue and host.busy < self._limit(host) and host.ready_at <= time.monotonic():
                    host.busy, self.busy, self.allowance = host.busy + 1, self.busy + 1, self.allowance - 1
                    host.keeps_turn = False
                    self._wake_job()
                    return host, host.queue.popleft()
                self._offer(host)
            self._waiting_jobs.append(self._loop.create_future())
            await self._waiting_jobs[-1]

    def begin(self, host: Host) -> None:
        host.rest(host.delay)
        self._offer(host)

    def release(self, host: Host) -> None:
        host.busy, self.busy = host.busy - 1, self.busy - 1
        self._offer(host)

    def put_back(self, host: Host, target: Target, after: float | None = None) -> None:
        """To the front of its host's queue, or to the back once `after` seconds have passed."""
        self.allow(self.allowance + 1)
        if after is None:
            host.queue.appendleft(target)
            host.keeps_turn = True  # or no page would come until every host had given its robots.txt
        else:
            self._loop.call_later(after, self.add, [target])

    def is_still(self) -> bool:
        """Nothing is being fetched, and nothing could be right now."""
        return not self.busy and not (self._ready and self.allowance > 0)

    def is_limited_by_delay(self) -> bool:
        """As against a longer rest, which lowering the delay would not shorten."""
        if not (self._resting and self._waiting_jobs):
            return False
        ready_at, _, host = self._resting[0]
        return host.delay > 0 and ready_at - time.monotonic() <= host.delay and not host.health.down_since

    def close(self) -> None:
        if self._alarm:
            self._alarm.cancel()

    def _limit(self, host: Host) -> int:
        """A fair share of the jobs at most, so that slow hosts cannot take them all."""
        return min(int(host.limit), -(-self._options.jobs // len(self._hosts)))

    def _offer(self, host: Host) -> None:
        if host.listed:
            return
        if not host.queue:
            if not host.busy:
                self._set_aside(host)
        elif host.busy < self._limit(host):
            host.listed = True
            if host.ready_at <= time.monotonic():
                self._make_ready(host)
                self._wake_job()
            else:
                heapq.heappush(self._resting, (host.ready_at, next(self._order), host))
                if self._resting[0][2] is host:
                    self._set_alarm()

    def _make_ready(self, host: Host) -> None:
        if host.keeps_turn:
            self._ready.appendleft(host)
        else:
            self._ready.append(host)

    def _set_aside(self, host: Host) -> None:
        self._idle[host.name] = self._hosts.pop(host.name)
        if len(self._idle) > _IDLE_HOSTS_KEPT:
            name, oldest = self._idle.popitem(last=False)
            if oldest.ready_at > time.monotonic():
                self._idle[name] = oldest

    def _set_alarm(self) -> None:
        self.close()
        # uvloop's timers count whole milliseconds, and may ring early.
        self._alarm = self._loop.call_later(self._resting[0][0] - time.monotonic() + 0.001, self._wake_hosts)

    def _wake_hosts(self) -> None:
        now = time.monotonic()
        while self._resting and self._resting[0][0] <= now:
            self._make_ready(heapq.heappop(self._resting)[2])
        self._wake_job()
        if self._resting:
            self._set_alarm()

    def _wake_job(self) -> None:
        while self._ready and self._waiting_jobs:
            if not (job := self._waiting_jobs.popleft()).done():
                job.set_result(None)
                return
