"""Reading a workspace, also while a crawl writes to it."""

import sqlite3
import threading
from collections.abc import Iterable, Iterator
from functools import cached_property
from itertools import islice
from pathlib import Path
from types import TracebackType
from typing import TYPE_CHECKING, Any, NamedTuple, Self

from analysis.errors import PagekinError
from analysis.page import urls
from analysis.page.charsets import markup_of
from analysis.page.headers import Headers, content_type_of
from analysis.page.vector_layout import STRUCTURE_BYTES, TAG_COLUMNS
from crawler.model.outcomes import Outcome
from crawler.storage import blocks, recovery, schema
from crawler.storage.folder import Folder, WorkspaceBusy
from crawler.storage.page_files import Placed
from crawler.storage.statements import REAL_URLS

if TYPE_CHECKING:  # a crawl needs no arrays, and starts a tenth of a second sooner without numpy
    import numpy as np
    from numpy.typing import NDArray

_CHUNK = 5000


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


class KnownUrl(NamedTuple):
    url: str
    outcome: Outcome
    status: int | None
    detail: str | None
    depth: int
    row: int | None
    redirect: str | None
    in_sitemap: bool
    change: str | None  # what the latest refresh found: new, changed, unchanged or gone


_PAGE_COLUMNS = ", ".join(
    f"{'urls' if name in ('url', 'depth') else 'pages'}.{name}" for name in StoredPage._fields
)


class Workspace:
    """The pages that were stored when it was opened. It holds no transaction, so it never blocks a crawl."""

    def __init__(self, folder: Folder) -> None:
        self.folder = folder.path
        self.derived = folder.derived
        self.user_data = folder.user_data
        self._files = folder
        self._frontier = schema.open_read_only(folder.frontier)
        self._lock = threading.Lock()
        last = self.select("SELECT first_row + pages FROM blocks ORDER BY first_row DESC LIMIT 1")
        self.row_count: int = last[0][0] if last else 0
        self._last_block: tuple[int, list[tuple[list[Any], bytes]]] = (0, [])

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

    def close(self) -> None:
        self._frontier.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(
        self, kind: type[BaseException] | None, error: BaseException | None, _: TracebackType | None
    ) -> None:
        self.close()

    def select(self, query: str, *parameters: Any) -> list[Any]:
        """Run a query on the frontier."""
        try:
            with self._lock:
                return self._frontier.execute(query, parameters).fetchall()
        except sqlite3.DatabaseError as error:
            if not schema.is_corruption(error):
                raise
            with self._files.locked():
                recovery.repair(self._files, suspected=True)
            raise PagekinError("The frontier had to be restored: run the command again.") from error

    def rows(self) -> "NDArray[np.int64]":
        """The rows of the current pages, ascending."""
        return self._rows

    def require_pages(self) -> None:
        if not len(self.rows()):
            raise PagekinError(f"{self.folder} holds no pages: crawl a site or import some first.")

    @cached_property
    def _rows(self) -> "NDArray[np.int64]":
        import numpy as np

        query = f"SELECT group_concat(row) FROM {schema.CURRENT_PAGES} WHERE row < ?"
        [(listed,)] = self.select(query, self.row_count)
        rows = np.sort(np.fromstring(listed, np.int64, sep=",")) if listed else np.empty(0, np.int64)
        rows.flags.writeable = False
        return rows

    def pages(self, rows: Iterable[int] | None = None) -> Iterator[StoredPage]:
        """The pages at `rows` (by default, all current pages), in that order."""
        remaining = iter(self.rows() if rows is None else rows)
        query = f"""
            SELECT {_PAGE_COLUMNS} FROM json_each(?) AS wanted CROSS JOIN pages ON row = wanted.value
            CROSS JOIN urls ON urls.id = pages.url"""
        while chunk := [int(row) for row in islice(remaining, _CHUNK)]:
            for found in self.select(query, str(chunk)):
                yield StoredPage._make((*found[:9], *map(bool, found[9:13]), *found[13:]))

    def find(self, url: str) -> StoredPage | None:
        """The page stored under a URL, or at the end of its recorded redirects."""
        query = "SELECT page, redirect FROM urls WHERE url IN (?, ?) ORDER BY page IS NULL"
        url = url.encode(errors="replace").decode()
        seen = set()
        while url and url not in seen and (found := self.select(query, url, urls.resolve(url))):
            seen.add(url)
            row, url = found[0]
            if row is not None:
                return next(self.pages([row])) if row < self.row_count else None
        return None

    def known_urls(self) -> Iterator[KnownUrl]:
        """Every URL known, in the order in which they were found."""
        query = f"""
            SELECT url, outcome, status, detail, depth, page, redirect, in_sitemap, change, id FROM urls
            WHERE id > ? AND {REAL_URLS} ORDER BY id LIMIT {_CHUNK}"""
        outcomes = {outcome.value: outcome for outcome in Outcome}
        last = 0
        while chunk := self.select(query, last):
            last = chunk[-1][-1]
            for url, outcome, status, detail, depth, row, redirect, in_sitemap, change, _ in chunk:
                if row is not None and row >= self.row_count:  # stored since this workspace was opened
                    outcome = status = row = None
                ended = Outcome.STORED if row is not None else outcomes[outcome or Outcome.QUEUED]
                yield KnownUrl(url, ended, status, detail, depth, row, redirect, bool(in_sitemap), change)

    def body(self, page: StoredPage) -> bytes:
        return self._stored(page.row)[1]

    def headers(self, page: StoredPage) -> Headers:
        """With names in lower case."""
        return [(name, value) for name, value in self._stored(page.row)[0][2]]

    def html(self, page: StoredPage) -> str:
        return markup_of(self.body(page), content_type_of(self.headers(page)))[0].decode()

    def links(self, rows: Iterable[int] | None = None) -> Iterator[tuple[int, list[str]]]:
        """The distinct link targets of the pages at `rows` (by default, all current pages)."""
        first, lines = 0, list[str]()
        for row in map(int, self.rows() if rows is None else rows):
            if not first <= row < first + len(lines):
                block = self._block_of(row)
                text = blocks.read_frame(self._files.segment(block.segment), block.offset, blocks.Frame.LINKS)
                first, lines = block.first_row, text.decode().split("\n")
            yield row, lines[row - first].split()

    def tag_counts(self) -> "NDArray[np.uint32]":
        return self._mapped(self._files.tag_counts, "<u4", TAG_COLUMNS)

    def structure(self) -> "NDArray[np.uint8]":
        return self._mapped(self._files.structure, "u1", STRUCTURE_BYTES)

    def _mapped(self, path: Path, dtype: str, columns: int) -> "NDArray[Any]":
        import numpy as np

        if not self.row_count:
            return np.empty((0, columns), dtype)
        return np.memmap(path, dtype, "r", shape=(self.row_count, columns))

    def _block_of(self, row: int) -> Placed:
        query = "SELECT * FROM blocks WHERE first_row <= ? ORDER BY first_row DESC LIMIT 1"
        return Placed(*self.select(query, row)[0])

    def _stored(self, row: int) -> tuple[list[Any], bytes]:
        first, pages = self._last_block
        if not first <= row < first + len(pages):
            block = self._block_of(row)
            first, pages = (
                block.first_row,
                blocks.read_pages(self._files.segment(block.segment), block.offset),
            )
            self._last_block = first, pages
        return pages[row - first]
