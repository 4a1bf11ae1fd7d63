"""The workspace as the server sees it: one moment's view, replaced in the background as a crawl goes on."""

import asyncio
import logging
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, nullcontext, suppress
from pathlib import Path
from typing import Any, TypeVar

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
#: So many questions are answered at once, each from a view of its own. Slow ones leave one view free.
_VIEWS = 3


class _Closing(Exception):
    """Ends the indexing that is under way."""


class View:
    """For one thread at a time."""

    def __init__(self, folder: Path, progress: Progress) -> None:
        with ExitStack() as opened:
            self.version, self.row_count = _state(folder)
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


def _state(folder: Path) -> tuple[object, int]:
    """What changes with every commit of pages, every clustering and every name; and the copies stored so far."""
    with Workspace.open(folder) as now:
        clustering = load_clustering(now)
        names = clustering and (clustering.stamp, [cluster.name for cluster in clustering.clusters])
        return (now.activity.version(), names), now.row_count


def _row_count(folder: Path) -> int:
    with Workspace.open(folder) as now:
        return now.row_count


class _Views:
    """Views of about the same moment. The one that was used last is lent first, since it is warm."""

    def __init__(self, first: View) -> None:
        self.version, self.row_count = first.version, first.row_count
        self.size = 0
        self._idle: asyncio.LifoQueue[View] = asyncio.LifoQueue()
        self._wanted, self._is_retired = 0, False
        self.add(first)

    def add(self, view: View) -> None:
        self.size += 1
        self._idle.put_nowait(view)

    async def answer(self, question: Callable[[View], T], threads: ThreadPoolExecutor) -> T:
        self._wanted += 1
        try:
            view = await self._idle.get()
            try:
                return await asyncio.wrap_future(threads.submit(question, view))
            finally:
                self._idle.put_nowait(view)
        finally:
            self._wanted -= 1
            if self._is_retired:
                self.retire()

    def retire(self) -> None:
        """Close the views, once the last question is answered."""
        self._is_retired = True
        while not self._wanted and not self._idle.empty():
            self._idle.get_nowait().close()


class Library:
    def __init__(self, view: View) -> None:
        self.folder = view.workspace.folder
        self._views = _Views(view)
        self._threads = ThreadPoolExecutor(2 * _VIEWS)
        self._slow = asyncio.Semaphore(_VIEWS - 1)
        self._answering: set[asyncio.Task[Any]] = set()
        self._renewal: asyncio.Task[None] | None = None
        self._opening: asyncio.Task[None] | None = None
        self._patient_until = self._resting_until = 0.0
        self._closing = False

    async def ask(self, question: Callable[[View], T], *, slow: bool = False) -> T:
        """Questions are answered off the event loop."""
        await self.look_for_pages()
        return await self.ask_at_once(question, slow=slow)

    async def look_for_pages(self) -> None:
        now = time.monotonic()
        if (self._renewal is None or self._renewal.done()) and now >= self._resting_until:
            self._renewal = asyncio.create_task(self._renew())
            self._patient_until = now + _PATIENCE_SECONDS
        if self._renewal and now < self._patient_until:
            await asyncio.wait([self._renewal], timeout=self._patient_until - now)

    async def ask_at_once(self, question: Callable[[View], T], *, slow: bool = False) -> T:
        """Without looking for newer pages first."""
        async with self._slow if slow else nullcontext():
            task = asyncio.create_task(self._views.answer(question, self._threads))
            self._answering.add(task)
            task.add_done_callback(self._answering.discard)
            if len(self._answering) > self._views.size and (self._opening is None or self._opening.done()):
                self._opening = asyncio.create_task(self._open_more(self._views))
            # A view must not be lent again, or closed, while a thread still reads it.
            return await asyncio.shield(task)

    async def unsearchable(self) -> int:
        """How many pages have been stored since the views were opened."""
        with suppress(PagekinError, OSError):
            return max(await asyncio.to_thread(_row_count, self.folder) - self._views.row_count, 0)
        return 0

    def look_again(self) -> None:
        """After a change of our own, which every view must show."""
        self._resting_until = 0.0

    async def close(self) -> None:
        self._closing = True
        tasks = [*filter(None, [self._renewal, self._opening]), *self._answering]
        await asyncio.gather(*tasks, return_exceptions=True)
        self._threads.shutdown()
        self._views.retire()

    async def _open_more(self, views: _Views) -> None:
        with suppress(PagekinError, OSError, _Closing):  # the views that are open still answer
            while views is self._views and views.size < min(len(self._answering), _VIEWS):
                views.add(await asyncio.to_thread(View, self.folder, self._go_on))
        if views is not self._views:
            views.retire()

    async def _renew(self) -> None:
        started = time.monotonic()
        try:
            if (await asyncio.to_thread(_state, self.folder))[0] != self._views.version:
                view = await asyncio.to_thread(View, self.folder, self._go_on)
                old, self._views = self._views, _Views(view)
                old.retire()
        except (PagekinError, OSError) as error:
            log.warning(f"Newer pages cannot be shown: {error}")
        ended = time.monotonic()
        self._resting_until = ended + _REST * (ended - started)

    def _go_on(self, stage: str, done: int, total: int | None) -> None:
        if self._closing:
            raise _Closing
