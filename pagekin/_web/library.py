"""The workspace as the server sees it: one moment's view, replaced in the background as a crawl goes on."""

import asyncio
import logging
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import TypeVar

from analysis.errors import PagekinError
from analysis.progress import Progress
from crawler.storage.workspace import Workspace
from pagekin._clustering.stored import load_clustering
from pagekin._demo.marker import demo_hosts
from pagekin._search.searcher import Searcher
from pagekin._texts import PageTexts
from pagekin._web.legend import Group, Legend

T = TypeVar("T")

log = logging.getLogger("pagekin")

# A request waits this long for new pages to be indexed, and is then answered without them.
_PATIENCE_SECONDS = 1.0
# Renewing rests this many times as long as it worked, so that a crawl keeps most of the machine.
_REST = 3


class _Closing(Exception):
    """Ends the indexing that is under way."""


class View:
    """For one thread at a time."""

    def __init__(self, folder: Path, progress: Progress) -> None:
        with ExitStack() as opened:
            self.version = _version(folder)
            # The searcher comes first, so that the workspace knows every page that it can find.
            self.searcher = opened.enter_context(Searcher(folder, progress=progress))
            self.workspace = opened.enter_context(Workspace.open(folder))
            self.texts = opened.enter_context(PageTexts.open(self.workspace))
            self.sites = self.searcher.sites()
            #: The demo's sites were served only while it ran.
            self.gone_hosts = demo_hosts(folder)
            self.read_clustering()
            self.close = opened.pop_all().close

    def read_clustering(self) -> None:
        self.clustering = clustering = load_clustering(self.workspace)
        self.groups: dict[int, Group] = {}
        if clustering:
            legend = Legend(clustering, clustering.labels[self.workspace.rows()], len(clustering.clusters))
            self.groups = {group.cluster.id: group for group in legend.groups if group.cluster}


def _version(folder: Path) -> object:
    """Changes with every commit of pages, every clustering, and every name."""
    with Workspace.open(folder) as now:
        clustering = load_clustering(now)
        names = clustering and (clustering.stamp, [cluster.name for cluster in clustering.clusters])
        return now.activity.version(), names


class Library:
    def __init__(self, view: View) -> None:
        self.folder = view.workspace.folder
        self._view = view
        self._reader = ThreadPoolExecutor(1)
        self._renewal: asyncio.Task[None] | None = None
        self._patient_until = self._resting_until = 0.0
        self._closing = False

    async def ask(self, question: Callable[[View], T]) -> T:
        """Questions are answered one at a time, off the event loop."""
        now = time.monotonic()
        if (self._renewal is None or self._renewal.done()) and now >= self._resting_until:
            self._renewal = asyncio.create_task(self._renew())
            self._patient_until = now + _PATIENCE_SECONDS
        if self._renewal and now < self._patient_until:
            await asyncio.wait([self._renewal], timeout=self._patient_until - now)
        return await asyncio.wrap_future(self._reader.submit(lambda: question(self._view)))

    async def close(self) -> None:
        self._closing = True
        if self._renewal:
            with suppress(_Closing):
                await self._renewal
        self._reader.shutdown()
        self._view.close()

    async def _renew(self) -> None:
        started = time.monotonic()
        try:
            if await asyncio.to_thread(_version, self.folder) != self._view.version:
                old, self._view = self._view, await asyncio.to_thread(View, self.folder, self._go_on)
                self._reader.submit(old.close)
        except (PagekinError, OSError) as error:
            log.warning(f"Newer pages cannot be shown: {error}")
        ended = time.monotonic()
        self._resting_until = ended + _REST * (ended - started)

    def _go_on(self, stage: str, done: int, total: int | None) -> None:
        if self._closing:
            raise _Closing
