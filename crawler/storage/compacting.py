"""Giving back the space of old copies. The rows that stay are numbered anew, in their old order."""

import sqlite3
import time
import uuid
import zlib
from collections.abc import Sequence
from contextlib import ExitStack, closing
from io import FileIO
from pathlib import Path

from analysis.errors import PagekinError
from analysis.progress import Progress
from crawler.storage import blocks, generations, mending, recovery, schema
from crawler.storage.block_checks import BlockChecks
from crawler.storage.blocks import Packable
from crawler.storage.derived.cache import Derived
from crawler.storage.folder import Folder, sync_file
from crawler.storage.page_files import (
    SEGMENT_BYTES,
    Extent,
    Part,
    Placed,
    open_for_appending,
    read_span,
    write_all,
)

_VECTORS = Part.TAGS, Part.STRUCTURE
_KEPT = """
SELECT row FROM (
    SELECT row, row_number() OVER (PARTITION BY pages.url ORDER BY row IS page DESC, row DESC) AS age
    FROM pages JOIN urls ON urls.id = pages.url
) WHERE age <= ? ORDER BY row"""
# History still tells a URL's removed copies apart: each becomes minus the run that stored it.
_RENUMBER = """
CREATE TEMP TABLE copies AS
SELECT url, page, coalesce((SELECT new FROM kept WHERE old = page), -min(run)) AS new
FROM history_visits WHERE page >= 0 GROUP BY url, page;
UPDATE history_visits SET page = copies.new FROM copies
WHERE history_visits.url = copies.url AND history_visits.page = copies.page;
UPDATE urls SET page = new FROM kept WHERE page = old AND old != new;
DELETE FROM pages WHERE row NOT IN (SELECT old FROM kept);
UPDATE pages SET row = -1 - new FROM kept WHERE row = old AND old != new;
UPDATE pages SET row = -1 - row WHERE row < 0;
DELETE FROM blocks;
"""


def compact(folder: Folder, keep: int, progress: Progress) -> list[int]:
    """Keep the newest copies of each page, and return their old rows. The caller holds the lock."""
    extent = recovery.repair(folder)
    with closing(schema.open_read_only(folder.frontier)) as frontier:
        kept = [row for (row,) in frontier.execute(_KEPT, (keep,))]
        if is_worth_it := 0 < len(kept) < extent.rows:
            # First, since it is about to be stale, and a nearly full disk needs the room.
            Derived(folder.derived).discard_bulky()
            draft = generations.draft_in(folder)
            try:
                placed = _copy_pages(mending.checks_on(folder, frontier), extent, kept, draft, progress)
                _copy_frontier(folder.frontier, draft, kept, placed)
            except BaseException:
                generations.settle(folder)
                raise
    if is_worth_it:
        generations.commit(folder)
        Derived(folder.derived).discard_by_row()
    recovery.sync_and_mark(folder)
    return kept


def _copy_pages(
    checks: BlockChecks, extent: Extent, kept: list[int], draft: Folder, progress: Progress
) -> list[Placed]:
    """A segment that loses no page stays as it is."""
    staying, old_blocks = set(kept), list(checks.blocks())
    rewritten = {block.segment for block in old_blocks if not staying.issuperset(block.rows)}
    # So that the highest number is a new one, and a shadow that lags never meets an old number with new bytes.
    rewritten.add(checks.block_of(kept[-1]).segment)
    with closing(_NewFiles(draft, max(extent.segments) + 1)) as files:
        for block in old_blocks:
            progress("Compacting", block.first_row, extent.rows)
            if not (places := [place for place, row in enumerate(block.rows) if row in staying]):
                continue
            _require_whole(
                checks, block, (Part.BODIES, *_VECTORS) if block.segment in rewritten else _VECTORS
            )
            vectors = [_rows_at(places, block, part, checks.folder) for part in _VECTORS]
            if block.segment not in rewritten:
                files.add_in_place(block, vectors)
                continue
            segment = checks.folder.segment(block.segment)
            pages, links = blocks.read_pages(segment, block.offset), blocks.read_links(segment, block.offset)
            for number, place in enumerate(places):
                page = Packable(pages[place][0], links[place], pages[place][1])
                files.add(page, [rows[number] for rows in vectors], is_checked=block.tags_crc is not None)
        return files.finish()


def _require_whole(checks: BlockChecks, block: Placed, parts: Sequence[Part]) -> None:
    """Damage must not get a new checksum. Format 1's vectors have none, and go on without one."""
    for part in parts:
        checksum = block.checksum(part)
        if (checksum is not None or part is Part.BODIES) and checks.is_damaged(block, part, checksum):
            file = block.span(checks.folder, part)[0]
            raise PagekinError(
                f"{file} is damaged: run `pagekin verify --repair` first. No copy was removed."
            )


def _rows_at(places: list[int], block: Placed, part: Part, folder: Folder) -> list[bytes]:
    content, size = read_span(*block.span(folder, part)), part.row_bytes
    return [content[place * size : (place + 1) * size] for place in places]


class _NewFiles:
    def __init__(self, draft: Folder, first_segment: int) -> None:
        self._draft, self._segment = draft, first_segment
        self._opened = ExitStack()
        self.close = self._opened.close
        self._files: list[FileIO] = []
        self._vector_files = [self._open(part.vector_file(draft)) for part in _VECTORS]
        self._bodies = self._open(draft.segment(first_segment))
        self._placed: list[Placed] = []
        self._pending: list[tuple[Packable, list[bytes], bool]] = []
        self._pending_bytes = self._rows = 0

    def add(self, page: Packable, vectors: list[bytes], *, is_checked: bool) -> None:
        if self._pending_bytes + len(page.body) > blocks.BLOCK_BYTES:
            self._flush()
        self._pending.append((page, vectors, is_checked))
        self._pending_bytes += len(page.body)

    def add_in_place(self, block: Placed, vectors: list[list[bytes]]) -> None:
        self._flush()
        self._place(block._replace(first_row=self._rows), [b"".join(rows) for rows in vectors])

    def finish(self) -> list[Placed]:
        self._flush()
        for file in self._files:
            sync_file(file.fileno())
        return self._placed

    def _flush(self) -> None:
        if not self._pending:
            return
        if self._bodies.tell() >= SEGMENT_BYTES:
            self._segment += 1
            self._bodies = self._open(self._draft.segment(self._segment))
        pages, rows, are_checked = zip(*self._pending, strict=True)
        packed, vectors = blocks.packed(pages), [b"".join(part) for part in zip(*rows, strict=True)]
        checksums = [
            zlib.crc32(packed),
            *(zlib.crc32(part) if all(are_checked) else None for part in vectors),
        ]
        self._place(
            Placed(self._rows, len(pages), self._segment, self._bodies.tell(), len(packed), *checksums),
            vectors,
        )
        write_all(self._bodies, packed)
        self._pending, self._pending_bytes = [], 0

    def _place(self, block: Placed, vectors: list[bytes]) -> None:
        self._placed.append(block)
        self._rows += block.pages
        for file, content in zip(self._vector_files, vectors, strict=True):
            write_all(file, content)

    def _open(self, path: Path) -> FileIO:
        self._files.append(self._opened.enter_context(open_for_appending(path)))
        return self._files[-1]


def _copy_frontier(old: Path, draft: Folder, kept: list[int], placed: list[Placed]) -> None:
    working = draft.path / "working.sqlite"
    schema.back_up(old, working)
    with closing(sqlite3.connect(working, isolation_level=None)) as frontier:
        frontier.executescript(
            "PRAGMA journal_mode = OFF; PRAGMA synchronous = OFF; PRAGMA temp_store = MEMORY"
        )
        frontier.execute("CREATE TEMP TABLE kept (new INTEGER NOT NULL, old INTEGER PRIMARY KEY)")
        frontier.executemany("INSERT INTO kept VALUES (?, ?)", enumerate(kept))
        frontier.executescript(_RENUMBER)
        frontier.executemany(f"INSERT INTO blocks VALUES ({', '.join('?' * len(Placed._fields))})", placed)
        frontier.execute("INSERT INTO compactions VALUES (?)", (now := time.time(),))
        frontier.execute(
            "INSERT INTO runs VALUES (NULL, ?, 1, ?, 0, ?, ?)", (uuid.uuid4().hex, len(kept), now, now)
        )
        frontier.execute("VACUUM INTO ?", (str(draft.frontier),))
    working.unlink()
    with draft.frontier.open("rb+") as written:
        sync_file(written.fileno())
