"""What the engine asks of any frontier, and what it gives one to work with."""

import math
from collections.abc import Callable, Sequence
from contextlib import AbstractAsyncContextManager
from dataclasses import dataclass
from typing import Protocol

from crawler.model.options import CrawlOptions
from crawler.model.targets import Discovery, Target
from crawler.model.visits import Batch
from crawler.policy.admission import Admission
from crawler.policy.hosts import Host
from crawler.storage.store import Store


@dataclass
class Totals:
    stored: int = 0
    visited: int = 0  # with any outcome
    queued: int = 0
    errors: int = 0
    hosts: int = 0
    quota: float = math.inf  # pages that may still be stored here, if workers share --max-pages


class Frontier(Protocol):
    """Only the writer calls these, one call at a time."""

    totals: Totals

    async def take(self) -> list[Target]:
        """URLs for the scheduler, as many as are worth holding. None is given out again before it is recorded."""

    async def record(self, batch: Batch, found: Sequence[Discovery]) -> None:
        """Store the visits, and queue those of the URLs found that are new."""

    async def again(self, urls: Sequence[str]) -> None:
        """Give these out once more. They failed in this run."""

    async def rest(self, host: str, until: float) -> None:
        """Remember that a host asked for a pause."""

    async def commit(self) -> None:
        """Make all that was recorded durable. Called at least twice a second."""

    async def settle(self) -> None:
        """The run has fetched all that it will. Called once, and not after an interruption."""

    def is_done(self) -> bool:
        """Whether the crawl is over, asked after `take`."""


class Schedule(Protocol):
    """The scheduler, for a frontier that may have to take hosts and URLs away from it."""

    allowance: float
    may_ask: Callable[[str], bool] | None

    def allow(self, allowance: float) -> None: ...

    def look_at(self, name: str) -> Host: ...

    def withdraw(self, name: str) -> list[Target]: ...


@dataclass(frozen=True)
class Crawl:
    """The parts of one run that a frontier may need."""

    options: CrawlOptions
    store: Store
    scheduler: Schedule
    admission: Admission


#: Opens the frontier that a crawl draws from.
OpenFrontier = Callable[[Crawl], AbstractAsyncContextManager[Frontier]]
