"""`stream`: a crawl on a thread of its own, and its pages, read back from the workspace as they are committed.

No page waits in memory for a slow reader, and none is given out that a crash could still lose.
"""

import asyncio
import sys
import threading
from collections.abc import Callable, Coroutine, Iterable, Iterator
from concurrent.futures import Future, wait
from contextlib import suppress
from functools import lru_cache, partial
from pathlib import Path
from typing import Any, Self, Unpack

from analysis.content.boilerplate import Boilerplate
from analysis.errors import PagekinError
from analysis.page.urls import host_of
from crawler.engine import event_loop
from crawler.model.progress import CrawlProgress
from crawler.storage.workspace import Workspace
from pagekin._crawling.crawl import CrawlResult, crawl_async
from pagekin._crawling.keywords import CrawlSettings
from pagekin._defaults import WORKSPACE, StrPath
from pagekin._reading.page import Page
from pagekin._texts.sites import Sites

_LOOK_SECONDS = 0.2
_MOST_AT_ONCE = 64


def stream(
    urls: str | Iterable[str] = (),
    *,
    workspace: StrPath = WORKSPACE,
    keep: Callable[[str], object] | None = None,
    analysis: bool = False,
    **settings: Unpack[CrawlSettings],
) -> "PageStream":
    """Crawl as `crawl` does, and give each page once it is stored. Use it with `for` or with `async for`.

    Leaving the loop stops the crawl, which can be resumed. Pages of earlier runs are not given again.
    """
    folder = Path(workspace)
    return PageStream._of(
        _Crawl(
            folder,
            lambda watch: crawl_async(
                urls, workspace=folder, keep=keep, analysis=analysis, watch=watch, **settings
            ),
        )
    )


class PageStream:
    """The crawl starts at the first page asked for, and stops when this is closed or dropped."""

    _crawl: "_Crawl"
    _pages: Iterator[Page]

    @classmethod
    def _of(cls, crawl: "_Crawl") -> "PageStream":
        self = cls()
        self._crawl, self._pages = crawl, iter(())
        return self

    @property
    def result(self) -> CrawlResult | None:
        """None until the crawl has come to its end."""
        ended = self._crawl.ended
        return ended.result() if ended.done() and not ended.exception() else None

    def close(self) -> None:
        """Stop the crawl, and wait until it has stored what had arrived."""
        self._pages = iter(())
        self._crawl.stop()

    async def aclose(self) -> None:
        await asyncio.to_thread(self.close)

    def __iter__(self) -> Self:
        return self

    def __next__(self) -> Page:
        try:
            while (page := next(self._pages, None)) is None:
                if (more := self._crawl.more()) is None:
                    break
                self._pages = iter(more)
        except BaseException:
            self.close()
            raise
        if page is None:
            raise StopIteration
        return page

    def __aiter__(self) -> Self:
        return self

    async def __anext__(self) -> Page:
        try:
            while (page := next(self._pages, None)) is None:
                if (more := await asyncio.to_thread(self._crawl.more)) is None:
                    break
                self._pages = iter(more)
        except BaseException:
            await self.aclose()
            raise
        if page is None:
            raise StopAsyncIteration
        return page

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        await self.aclose()

    def __del__(self) -> None:
        if hasattr(self, "_crawl") and not sys.is_finalizing():
            self._crawl.stop()


Watch = Callable[[CrawlProgress], None]


class _Crawl:
    def __init__(self, folder: Path, crawl: Callable[[Watch], Coroutine[Any, Any, CrawlResult]]) -> None:
        self.ended: Future[CrawlResult] = Future()
        self._folder = folder
        self._crawl = crawl
        self._thread = threading.Thread(target=self._run, name="pagekin-stream", daemon=True)
        self._is_stopped = False
        self._cancel: Callable[[], object] = lambda: None
        self._next_row: int | None = None  # known once the crawl has opened the workspace
        self._boilerplate: Callable[[str], Boilerplate] = lambda host: Boilerplate()

    def more(self) -> list[Page] | None:
        """Some of the pages that have been stored, after a short wait if there are none. None at the end."""
        if self._is_stopped:
            return None
        if self._thread.ident is None:
            self._thread.start()
        has_ended = self.ended.done()
        if has_ended and not self.ended.exception():
            self._folder = self.ended.result().status.workspace  # a shadow, if the crawl failed over
            return self._stored() or None
        pages: list[Page] = []
        with suppress(PagekinError):  # the crawl meets the same trouble, and either mends it or tells it
            pages = self._stored()
        if has_ended and not pages:
            self.ended.result()
        if not pages:
            wait([self.ended], _LOOK_SECONDS)
        return pages

    def stop(self) -> None:
        was_stopped, self._is_stopped = self._is_stopped, True
        if not was_stopped:
            with suppress(RuntimeError):  # its loop has closed
                self._cancel()
        if self._thread.is_alive() and self._thread is not threading.current_thread():
            self._thread.join()

    def _stored(self) -> list[Page]:
        if self._next_row is None:
            return []
        with Workspace.open(self._folder) as workspace:
            pages: list[Page] = []
            while not pages and self._next_row < workspace.row_count:
                rows = range(self._next_row, min(workspace.row_count, self._next_row + _MOST_AT_ONCE))
                pages = [
                    Page._of(workspace.parsed(page), page, boilerplate=self._boilerplate(host_of(page.url)))
                    for page in workspace.pages(rows)
                ]
                self._next_row = rows.stop
            return pages

    def _run(self) -> None:
        try:
            self.ended.set_result(event_loop.run(self._crawl_until_stopped()))
        except BaseException as error:
            self.ended.set_exception(error)

    async def _crawl_until_stopped(self) -> CrawlResult:
        task = asyncio.ensure_future(self._crawl(self._note_start))
        self._cancel = partial(asyncio.get_running_loop().call_soon_threadsafe, task.cancel)
        if self._is_stopped:
            task.cancel()
        return await task

    def _note_start(self, _: CrawlProgress) -> None:
        """The first report of progress comes before any page is stored."""
        if self._next_row is None:
            with Workspace.open(self._folder) as workspace:
                self._boilerplate = lru_cache(maxsize=256)(Sites.load(workspace).boilerplate)
                self._next_row = workspace.row_count
