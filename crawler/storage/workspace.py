"""Reading a workspace, also while a crawl writes to it."""

import sqlite3
from collections.abc import Iterable, Iterator
from functools import cached_property
from itertools import chain, islice
from pathlib import Path
from types import TracebackType
from typing import TYPE_CHECKING, NamedTuple, Self

from analysis.errors import PagekinError
from analysis.page import Page
from analysis.page.headers import Headers
from crawler.model.checks import Check
from crawler.model.headers import updated
from crawler.model.verdicts import Verdict
from crawler.storage import earlier_state, recovery, schema, verdicts
from crawler.storage.activity import Activity
from crawler.storage.block_checks import BlockChecks
from crawler.storage.checks import current_checks, finished_checks
from crawler.storage.clicks import Clicks
from crawler.storage.folder import Folder, WorkspaceBusy
from crawler.storage.history import History
from crawler.storage.known_urls import KnownUrls
from crawler.storage.page_files import Part
from crawler.storage.reader import Reader
from crawler.storage.stored_pages import StoredPages

if TYPE_CHECKING:  # a crawl needs no arrays, and starts a tenth of a second sooner without numpy
    import numpy as np
    from numpy.typing import NDArray

    from crawler.storage.derived.cache import Derived

_CHUNK = 5000
_PAGES_RESPELLED_AT_ONCE = 64
_FLAGS = ("noindex", "nofollow", "shell", "truncated", "unusable_links", "session_links", "rendered")


class StoredPage(NamedTuple):
    row: int
    url: str
    status: int
    depth: int
    size: int  # of the body, in bytes
    digest: int  # equal for equal bodies
    label: str | None
    doc_id: str | None
    canonical: str | None
    noindex: bool
    nofollow: bool
    shell: bool
    truncated: bool  # the body ended early
    unusable_links: int
    session_links: int
    seconds: float
    fetched_at: float
    revalidated: bool  # a later answer gave it another ETag or Last-Modified
    rendered: bool  # its body is what a browser made of it


_PAGE_COLUMNS = ", ".join(
    f"{'urls' if name in ('url', 'depth') else 'pages'}.{name}" for name in StoredPage._fields
)


class Workspace:
    """The pages that were stored when it was opened."""

    def __init__(self, folder: Folder) -> None:
        self.folder = folder.path
        self.clicks = Clicks(folder.user_data)
        self.user_data = folder.user_data
        self._files = folder
        self._reader = Reader(folder)
        last_block = "SELECT first_row + pages FROM blocks ORDER BY first_row DESC LIMIT 1"
        self.row_count: int = self._reader.value(last_block) or 0
        checks = BlockChecks(folder, self._reader.select, self.row_count)
        self._stored = StoredPages(checks, self.row_count, lambda: self.derived)
        self.urls = KnownUrls(self._reader, self.row_count, self.lost_rows)
        self.history = History(self._reader)
        self.activity = Activity(self._reader)

    @classmethod
    def open(cls, path: Path) -> Self:
        folder = Folder(Path(path))
        try:
            folder.identity()
            if not recovery.looks_whole(folder):
                with folder.locked(patience=2):
                    recovery.repair(folder, suspected=True)
            return cls(folder)
        except WorkspaceBusy:
            raise PagekinError(f"{folder} is being set up or repaired: try again in a moment.") from None
        except (OSError, sqlite3.Error) as error:
            raise PagekinError(
                f"{folder} cannot be read ({error}): check the disk and its permissions."
            ) from error

    @cached_property
    def derived(self) -> "Derived":
        from crawler.storage.derived.cache import Derived  # it imports numpy

        return Derived(self._files.derived, self.row_count, self._page_at)

    def _page_at(self, row: int) -> str:
        """What tells the page at a row from any other. It may have been stored since this was opened."""
        return "".join(f"{page.url} {page.digest}" for page in self.pages([row]))

    def close(self) -> None:
        if "derived" in vars(self):
            self.derived.close()
        self._reader.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(
        self, kind: type[BaseException] | None, error: BaseException | None, _: TracebackType | None
    ) -> None:
        self.close()

    def rows(self) -> "NDArray[np.int64]":
        """The rows of the current pages, ascending."""
        return self._rows

    def lost_rows(self) -> frozenset[int]:
        """Those of damaged blocks. They count as not stored, after one warning."""
        return self._stored.lost_rows

    def require_pages(self) -> None:
        if not len(self.rows()) and self.lost_rows():
            raise PagekinError(f"Every page in {self.folder} is damaged: run `pagekin verify --repair`.")
        if not len(self.rows()):
            raise PagekinError(f"{self.folder} holds no pages: crawl a site or import some first.")

    @cached_property
    def _rows(self) -> "NDArray[np.int64]":
        import numpy as np

        query = f"SELECT group_concat(row) FROM {schema.CURRENT_PAGES} WHERE row < ?"
        [(listed,)] = self._reader.select(query, self.row_count)
        rows = np.sort(np.fromstring(listed, np.int64, sep=",")) if listed else np.empty(0, np.int64)
        if lost := self.lost_rows():
            rows = np.setdiff1d(rows, list(lost), assume_unique=True)
        rows.flags.writeable = False
        return rows

    def pages(self, rows: Iterable[int] | None = None) -> Iterator[StoredPage]:
        """The pages at `rows` (by default, all current pages), in that order."""
        remaining = iter(self.rows() if rows is None else rows)
        query = f"""
            SELECT {_PAGE_COLUMNS} FROM json_each(?) AS wanted CROSS JOIN pages ON row = wanted.value
            CROSS JOIN urls ON urls.id = pages.url"""
        while chunk := [int(row) for row in islice(remaining, _CHUNK)]:
            selected = self._reader.select(query, str(chunk))
            known = self.urls.spelled(found[8] for found in selected if found[8] and found[8] != found[1])
            for found in selected:
                canonical = known.get(found[8], found[8])
                yield StoredPage._make((*found[:8], canonical, *map(bool, found[9:13]), *found[13:]))

    def find(self, url: str) -> StoredPage | None:
        """The page stored under a URL, or at the end of its recorded redirects."""
        known = self.urls.landing(url)
        return next(self.pages([known.row])) if known and known.row is not None else None

    def old_copies(self) -> int:
        """How many there are beyond the last of each page."""
        return self.row_count - int(
            self._reader.value("SELECT count(DISTINCT url) FROM pages WHERE row < ?", self.row_count)
        )

    def checks(self) -> dict[str, Check]:
        """By key, how assets and outside links have answered since the last refresh began."""
        return current_checks(self._reader)

    def finished_checks(self) -> list[str]:
        """Those of `--check` that have been brought to their end since the last run."""
        return finished_checks(self._reader)

    def before_latest_run(self) -> "Workspace | None":
        """Its URLs, pages and checks as they stood then, to be closed by the caller. None if that is not known."""
        if not self._reader.value(earlier_state.HAS_ENDING, self.history.latest() - 1):
            return None
        earlier = Workspace(self._files)
        earlier._reader.define(earlier_state.VIEWS)
        return earlier

    def missing_copies(self) -> int:
        """How many of its pages were compacted away or lost since it stood so."""
        return int(self._reader.value(earlier_state.MISSING_COPIES))

    def noindex_rows(self) -> list[int]:
        return [row for (row,) in self._reader.select("SELECT row FROM pages WHERE noindex")]

    def flag_counts(self) -> dict[str, int]:
        """How many current pages have each flag, for the flags that some have."""
        sums = ", ".join(f"sum({flag} > 0)" for flag in _FLAGS)
        [counts] = self._reader.select(f"SELECT {sums} FROM {schema.CURRENT_PAGES}")
        return {flag: count for flag, count in zip(_FLAGS, counts, strict=True) if count}

    def render_verdicts(self) -> list[Verdict]:
        """Those of `--render auto`, the templates that need a browser first, and then the largest."""
        found = verdicts.verdicts_in(self._reader.select(verdicts.ALL))
        return sorted(found, key=lambda verdict: (not verdict.needs_browser, -verdict.visits))

    def body(self, page: StoredPage) -> bytes:
        return self._stored.facts_and_body(page.row)[1]

    def headers(self, page: StoredPage) -> Headers:
        """With names in lower case."""
        headers = [(name, value) for name, value in self._stored.facts_and_body(page.row)[0][2]]
        if not page.revalidated:
            return headers
        [validators] = self._reader.select("SELECT etag, modified FROM pages WHERE row = ?", page.row)
        return updated(
            headers, [pair for pair in zip(("etag", "last-modified"), validators, strict=True) if pair[1]]
        )

    def parsed(self, page: StoredPage) -> Page:
        return Page(page.url, self.body(page), self.headers(page))

    def html(self, page: StoredPage) -> str:
        return self.parsed(page).html

    def links(self, rows: Iterable[int] | None = None) -> Iterator[tuple[int, list[str]]]:
        """The distinct link targets of the pages at `rows` (by default, all current pages).

        A target that the workspace knows is spelled as it is there, here and in a page's `canonical`.
        """
        remaining = self._stored.links(self.rows() if rows is None else rows)
        while chunk := list(islice(remaining, _PAGES_RESPELLED_AT_ONCE)):
            known = self.urls.spelled(chain.from_iterable(links for _, links in chunk))
            for row, links in chunk:
                yield row, list(dict.fromkeys(map(known.get, links, links))) if known else links

    def tag_counts(self) -> "NDArray[np.uint32]":
        return self._stored.vectors(Part.TAGS).view("<u4")

    def structure(self) -> "NDArray[np.uint8]":
        return self._stored.vectors(Part.STRUCTURE)
