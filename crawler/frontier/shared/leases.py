"""The hosts that a worker holds: for how long it may ask them, and how many it should have."""

import math
import time
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from analysis.page.urls import host_of
from crawler.frontier.protocol import Schedule
from crawler.frontier.shared.census import Census
from crawler.frontier.shared.session import Grant, Held
from crawler.frontier.shared.terms import Terms
from crawler.model.visits import Visit
from crawler.policy.politeness import resume_rest

_HOSTS_A_JOB = 16  # enough to keep a job busy while hosts rest for a second
_MAX_HOSTS = 10_000
_SHORT = 0.75  # of a fair share. Handing a host over costs a pause, so a small imbalance is left alone.


class Moment(NamedTuple):
    """By two clocks: the monotonic one stands still while a machine sleeps, and the other can be set back."""

    monotonic: float
    wall: float

    @classmethod
    def now(cls) -> "Moment":
        return cls(time.monotonic(), time.time())

    def age(self) -> float:
        return max(time.monotonic() - self.monotonic, time.time() - self.wall)


@dataclass(slots=True)
class _Lease:
    fence: int
    granted_at: float
    asked_at: Moment  # before the request that granted or last renewed it


class Leases:
    def __init__(self, terms: Terms, scheduler: Schedule) -> None:
        self.capacity = min(_MAX_HOSTS, int(terms.options.jobs * _HOSTS_A_JOB * max(1, terms.options.delay)))
        self._terms = terms
        self._scheduler = scheduler
        self._held: dict[str, _Lease] = {}
        self._lost: set[str] = set()

    def __len__(self) -> int:
        return len(self._held)

    def hosts(self) -> list[str]:
        return list(self._held)

    def may_ask(self, host: str) -> bool:
        return host in self._held and self._held[host].asked_at.age() < self._terms.window

    def cover(self, visit: Visit) -> bool:
        """Whether the lease under which a URL was visited still stands."""
        host = host_of(visit.target.url)
        return self.may_ask(host) and not 0 < visit.response.fetched_at < self._held[host].granted_at

    def accept(self, grants: Iterable[Grant], asked_at: Moment) -> None:
        for grant in grants:
            self._held[grant.host] = _Lease(grant.fence, asked_at.wall, asked_at)
            host = self._scheduler.look_at(grant.host)
            if grant.host in self._lost:  # if we were paused, our requests timed out through no fault of its
                self._lost.remove(grant.host)
                host.robots.clear()
            host.delay = max(host.delay, grant.delay)
            host.rest(grant.wait)
            if grant.rest:
                resume_rest(host, time.time() + grant.rest, self._terms.options.max_wait)

    def are_due(self) -> bool:
        oldest = next(iter(self._held.values()), None)
        return oldest is not None and oldest.asked_at.age() >= self._terms.window / 4

    def renewed(self, hosts: Iterable[str], asked_at: Moment) -> list[str]:
        """Returns the others, which are lost."""
        kept = set(hosts)
        lost = [host for host in self._held if host not in kept]
        self.forget(lost)
        self._lost.update(lost)
        for host, lease in self._held.items():
            lease.asked_at = asked_at
            self._scheduler.look_at(host)
        return lost

    def describe(self, hosts: Iterable[str]) -> list[Held]:
        held, now = [], time.monotonic()
        for host in map(self._scheduler.look_at, hosts):
            wait = max(host.ready_at - now, host.delay if host.busy else 0.0)
            held.append(Held(host.name, self._held[host.name].fence, host.delay, wait))
        return held

    def forget(self, hosts: Sequence[str]) -> None:
        for host in hosts:
            del self._held[host]

    def limits(self, census: Census, worker: str, refreshing: int) -> tuple[int, int]:
        """Up to how many hosts to lease more, and how many to keep."""
        others = [
            other
            for other in census.workers
            if other.name != worker and other.state == "working" and other.age < self._terms.window
        ]
        share = min(self.capacity, max(1, refreshing, census.hosts_with_work // (len(others) + 1)))

        def leaving_room_for(wanted: int) -> int:
            return share if any(o.hosts < min(wanted, o.capacity) for o in others) else self.capacity

        return leaving_room_for(share), leaving_room_for(math.ceil(_SHORT * share))
