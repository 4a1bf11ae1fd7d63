"""The workers of a shared crawl: how each stands, and queueing a lost one's pages again."""

import json
import time
from dataclasses import dataclass
from pathlib import Path

from analysis.errors import PagekinError, UsageError
from crawler.engine import event_loop
from crawler.frontier.shared.census import Census
from crawler.frontier.shared.shadow import Membership, membership_of
from crawler.frontier.shared.terms import DEFAULT_NAME
from crawler.storage.folder import Folder
from crawler.storage.store import Store
from pagekin._defaults import WORKSPACE, StrPath

_LONGEST_NAME = 200


@dataclass(frozen=True)
class WorkerStatus:
    name: str
    workspace: str  # on its own machine
    state: str  # working, left, or silent for longer than a lease
    age: float  # seconds since the server had heard from it
    stored: int
    hosts: int  # leased


@dataclass(frozen=True)
class SharedStatus:
    name: str
    age: float  # seconds since these figures were read from the server
    stored: int
    queued: int
    errors: int
    workers: tuple[WorkerStatus, ...]
    this_worker: str | None  # the workspace's own


def shared_status(
    frontier: str, *, crawl_name: str | None = None, workspace: StrPath = WORKSPACE
) -> SharedStatus:
    """A shared crawl and its workers, as the server has them now. The workspace need not exist."""
    member = membership_of(Folder(Path(workspace)))
    return _status(event_loop.run(_census(frontier, crawl_name_for(crawl_name, member))), 0.0, member)


def last_shared_status(folder: Folder) -> SharedStatus | None:
    """As a worker last saw it."""
    member = membership_of(folder)
    if member is None or member.census is None:
        return None
    return _status(Census.of(json.loads(member.census)), max(0.0, time.time() - member.census_at), member)


def requeue(
    worker: str,
    *,
    frontier: str | None = None,
    crawl_name: str | None = None,
    alone: bool = False,
    workspace: StrPath = WORKSPACE,
) -> int:
    """Queue again the pages of a worker whose disk is lost, and return how many they are.

    That is in the shared frontier, or with `alone`, in the workspace's shadow of it.
    """
    folder = Folder(Path(workspace))
    if alone:
        folder.identity()
        with folder.locked():
            return event_loop.run(_requeue_in_shadow(worker, folder))
    if frontier is None:
        raise UsageError(
            "Say where to queue the pages: give --frontier, or --alone if PostgreSQL is gone too."
        )
    return event_loop.run(_requeue(worker, frontier, crawl_name_for(crawl_name, membership_of(folder))))


def crawl_name_for(given: str | None, member: Membership | None) -> str:
    if given is None:
        return member.crawl if member else DEFAULT_NAME
    if not (isinstance(given, str) and given.strip() and given.isprintable() and len(given) <= _LONGEST_NAME):
        raise UsageError("--crawl-name must be a short line of text, such as docs-2026.")
    return given.strip()


def _status(census: Census, age: float, member: Membership | None) -> SharedStatus:
    workers = tuple(
        WorkerStatus(
            w.name, w.folder, w.state, max(0.0, w.age), w.stored, w.hosts if w.state == "working" else 0
        )
        for w in census.workers
    )
    own = member.worker if member and member.crawl == census.name else None
    return SharedStatus(census.name, age, census.stored, census.queued, census.errors, workers, own)


async def _census(address: str, name: str) -> Census:
    from crawler.frontier.shared import crawls
    from crawler.frontier.shared.database import Database

    async with Database(address) as database:
        return (await crawls.require(database, name)).census


async def _requeue(worker: str, address: str, name: str) -> int:
    from crawler.frontier.shared import crawls
    from crawler.frontier.shared.database import Database

    async with Database(address) as database:
        found = await crawls.require(database, name)
        states = {known.name: known.state for known in found.census.workers}
        _check_known(worker, list(states))
        if states[worker] == "working":
            raise PagekinError(
                f"The worker {worker} was heard from within the last {found.terms.lease:g} s: "
                "stop it, or if it has just died, try again after that time."
            )
        return await crawls.requeue_pages(database, found.id, worker)


async def _requeue_in_shadow(worker: str, folder: Folder) -> int:
    async with Store.open(folder) as store:
        if (last := last_shared_status(folder)) is None:
            raise UsageError(f"{folder} is no worker of a shared crawl: name a worker's workspace with -w.")
        count = await store.queue.again_from_worker(worker)
        if not count:
            _check_known(worker, [known.name for known in last.workers if known.name != last.this_worker])
        await store.commit()
    return count


def _check_known(worker: str, names: list[str]) -> None:
    if worker not in names:
        # Without the name given, which may be an address with a password, typed in the wrong place.
        choice = f"choose {', '.join(names)}" if names else "it has no other worker"
        raise UsageError(f"The crawl has no such worker to queue again: {choice}.")
