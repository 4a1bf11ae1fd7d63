"""Bring a workspace's texts up to date, and read them."""

import zlib
from collections.abc import Iterable, Iterator
from functools import lru_cache
from itertools import tee
from typing import NamedTuple, Self

from analysis.content.boilerplate import Boilerplate
from analysis.content.page_text import read_texts
from analysis.page import Page
from analysis.page.urls import host_of
from analysis.parallel import map_in_threads
from analysis.progress import Progress, no_progress
from crawler.storage.derived.records import Key
from crawler.storage.workspace import StoredPage, Workspace
from pagekin._findings.page_marks import marks_record, save_marks
from pagekin._texts.records import (
    PageText,
    SearchedText,
    pack_text,
    unpack_main_text,
    unpack_searched,
    unpack_text,
)
from pagekin._texts.sites import VERSION, Draft, Sites

_MARKS_HELD = 256


class PageTexts:
    """The texts of a workspace's pages. For one thread at a time."""

    def __init__(self, workspace: Workspace, progress: Progress, draft: Draft | None = None) -> None:
        self._workspace = workspace
        self._records = workspace.derived.records("texts", self._key, self._read_all)
        self._sites = Sites.load(workspace)
        #: What was learned about a site.
        self.boilerplate = lru_cache(maxsize=256)(lambda host: self._sites.boilerplate(host))
        self._edition = lru_cache(maxsize=256)(lambda host: zlib.crc32(self._sites.packed.get(host, b"")))
        if not self._sites.is_current(workspace):
            with workspace.derived.lock("texts"):
                self._sites = Sites.load(workspace)
                if not self._sites.is_current(workspace):
                    self._update(progress, draft)
        #: Changes whenever the text of a row that was already cached does.
        self.stamp = self._sites.stamp

    @classmethod
    def open(cls, workspace: Workspace, progress: Progress = no_progress) -> Self:
        """Read whichever pages have not been read yet. Cheap when there are none."""
        return cls(workspace, progress)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._records.close()

    def get(self, row: int) -> PageText:
        return next(self.iterate([row]))

    def iterate(self, rows: Iterable[int] | None = None) -> Iterator[PageText]:
        """The texts of `rows` in the order given; by default, of every current page."""
        return (unpack_text(record, page.row) for page, record in self._with_records(rows))

    def searched(self, rows: Iterable[int]) -> Iterator[tuple[StoredPage, SearchedText]]:
        """Each page, with what the index takes of its text."""
        return ((page, unpack_searched(record)) for page, record in self._with_records(rows))

    def main_texts(self, rows: Iterable[int]) -> Iterator[str]:
        return (unpack_main_text(record) for _, record in self._with_records(rows))

    def _with_records(self, rows: Iterable[int] | None) -> Iterator[tuple[StoredPage, bytes]]:
        pages, wanted = tee(self._workspace.pages(rows))
        return zip(pages, self._records.each(wanted), strict=True)

    def _update(self, progress: Progress, draft: Draft | None) -> None:
        """Each step is saved as it goes, so an interrupted update resumes."""
        workspace, sites = self._workspace, self._sites
        sites.learn(workspace, progress, draft)
        sites.save(workspace)
        rows = workspace.rows()
        unread = rows[rows >= sites.rows_read]
        self._records.fill(workspace.pages(unread), len(unread), "Reading text", progress)
        sites.rows_read = workspace.row_count
        sites.save(workspace)

    def _key(self, page: StoredPage) -> tuple[int, str]:
        return page.row, f"{VERSION} {page.url} {page.digest} {self._edition(host_of(page.url))}"

    def _read_all(self, pages: Iterable[StoredPage]) -> Iterator[bytes]:
        """Only this thread uses the workspace. The audit's marks are saved too, or it would parse each page again."""
        unread = (
            _Unread(self._workspace.parsed(page), page.digest, self.boilerplate(host_of(page.url)))
            for page in pages
        )
        held = []
        for record, marks in map_in_threads(_records_of, unread, lambda each: len(each.page.body)):
            held.append(marks)
            if len(held) == _MARKS_HELD:
                save_marks(self._workspace.derived.folder, held)
                held.clear()
            yield record
        if held:
            save_marks(self._workspace.derived.folder, held)


class _Unread(NamedTuple):
    page: Page
    digest: int
    boilerplate: Boilerplate


def _records_of(pages: list[_Unread]) -> list[tuple[bytes, tuple[Key, bytes]]]:
    """The text's and the marks'."""
    texts = read_texts([(page, boilerplate) for page, _, boilerplate in pages])
    marks = [marks_record(page, digest) for page, digest, _ in pages]
    return list(zip(map(pack_text, texts), marks, strict=True))
