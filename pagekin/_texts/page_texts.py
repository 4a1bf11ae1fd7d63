"""Open a workspace's text cache, bring it up to date, and read from it."""

import contextlib
import sqlite3
from collections.abc import Iterable, Iterator
from itertools import islice
from typing import Self

from filelock import FileLock

from analysis.content.boilerplate import Boilerplate
from analysis.content.page_text import read_text
from analysis.errors import PagekinError
from analysis.page import Page
from analysis.page.urls import host_of
from analysis.progress import Progress, no_progress
from crawler.storage.workspace import Workspace
from pagekin._texts.records import PageText, RecordCodec
from pagekin._texts.store import TextStore
from pagekin._texts.updating import is_current, matches, update

_FILE = "texts.sqlite"
_BATCH = 64
_FAULTS = (sqlite3.Error, ValueError)


class PageTexts:
    """The texts of a workspace's pages. For one thread at a time."""

    def __init__(self, workspace: Workspace, progress: Progress) -> None:
        self._workspace = workspace
        self._progress = progress
        self._codec = RecordCodec()
        self._store = self._current_store() or self._updated_store(damaged=False)
        #: Changes whenever the text of a row that was already cached does.
        self.stamp = self._store.stamp()

    @classmethod
    def open(cls, workspace: Workspace, progress: Progress = no_progress) -> Self:
        """Read whichever pages have not been read yet. Cheap when there are none."""
        return cls(workspace, progress)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self._store.close()

    def get(self, row: int) -> PageText:
        return next(self.iterate([row]))

    def iterate(self, rows: Iterable[int] | None = None) -> Iterator[PageText]:
        """The texts of `rows` in the order given; by default, of every current page."""
        wanted = map(int, self._workspace.rows() if rows is None else rows)
        while batch := list(islice(wanted, _BATCH)):
            try:
                texts = self._read(batch)
            except _FAULTS:
                self._rebuild()
                texts = self._read(batch)
            yield from texts

    def boilerplate(self, host: str) -> Boilerplate:
        """What was learned about a site."""
        try:
            return self._store.boilerplate(host)
        except _FAULTS:
            self._rebuild()
            return self._store.boilerplate(host)

    def _read(self, rows: list[int]) -> list[PageText]:
        records = self._store.records(rows)
        # Another process may have discarded some, and be reading them again right now.
        if missing := sorted(set(rows) - records.keys()):
            for page in self._workspace.pages(missing):
                text = read_text(
                    Page.from_html(self._workspace.html(page), page.url), self.boilerplate(host_of(page.url))
                )
                records[page.row] = self._codec.pack_text(text)
        return [self._codec.unpack_text(records[row], row) for row in rows]

    def _rebuild(self) -> None:
        self._store.close()
        self._store = self._updated_store(damaged=True)
        self.stamp = self._store.stamp()

    def _current_store(self) -> TextStore | None:
        with contextlib.suppress(OSError, *_FAULTS), contextlib.ExitStack() as closing:
            path = self._workspace.derived / _FILE
            if path.exists():
                store = closing.enter_context(contextlib.closing(TextStore(path)))
                if is_current(store, self._workspace):
                    closing.pop_all()
                    return store
        return None

    def _updated_store(self, *, damaged: bool) -> TextStore:
        with contextlib.suppress(OSError, sqlite3.Error):
            return self._updated_file(damaged=damaged)
        try:  # the workspace is read-only, or its disk is full
            return self._filled(TextStore(None))
        except sqlite3.Error as error:
            raise PagekinError(
                f"Cannot keep the pages' texts in the workspace or a temporary file ({error}): "
                "free some disk space and try again."
            ) from error

    def _updated_file(self, *, damaged: bool) -> TextStore:
        folder = self._workspace.derived
        folder.mkdir(exist_ok=True)
        with FileLock(folder / "texts.lock"):
            if not damaged:
                with contextlib.suppress(*_FAULTS), contextlib.closing(TextStore(folder / _FILE)) as old:
                    if matches(old, self._workspace):
                        return self._filled(TextStore(folder / _FILE))
            for name in (_FILE, f"{_FILE}-journal"):
                (folder / name).unlink(missing_ok=True)
            return self._filled(TextStore(folder / _FILE))

    def _filled(self, store: TextStore) -> TextStore:
        try:
            update(store, self._workspace, self._progress)
        except BaseException:
            store.close()
            raise
        return store
