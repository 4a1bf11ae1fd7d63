"""Putting damaged blocks and vectors right, in place. The caller holds the lock."""

import os
import sqlite3
from collections.abc import Sequence
from contextlib import closing, suppress
from pathlib import Path

from crawler.storage import seals
from crawler.storage.block_checks import BlockChecks
from crawler.storage.folder import Folder, sync_file
from crawler.storage.page_files import Extent, Part, Placed, open_for_appending, read_span, size_of


def checks_on(folder: Folder, frontier: sqlite3.Connection) -> BlockChecks:
    return BlockChecks(
        folder, lambda query, *values: frontier.execute(query, values).fetchall(), Extent.of(frontier).rows
    )


def restore_block(checks: BlockChecks, block: Placed, donors: Sequence[Folder]) -> Folder | None:
    """Returns the first donor that had the same pages whole in the same place."""
    for donor in donors:
        packed = b""
        with suppress(OSError):
            packed = read_span(*block.span(donor, Part.BODIES))
        if checks.holds_its_pages(block, packed):
            _write_at(checks.folder.segment(block.segment), block.offset, packed)
            return donor
    return None


def rebuild_vectors(checks: BlockChecks, block: Placed, part: Part) -> None:
    if vectors := checks.vectors(block):
        path, start, _ = block.span(checks.folder, part)
        _write_at(path, start, vectors[part])


def give_up(folder: Folder, lost: Sequence[Placed]) -> int:
    """Queue the blocks' pages again, and return how many those are.

    The blocks stay listed, so that their rows and bytes are never given to other pages.
    """
    queue_again = """
        UPDATE urls SET outcome = NULL, status = NULL, page = NULL
        WHERE id IN (SELECT url FROM pages WHERE row >= ?1 AND row < ?2) AND page >= ?1 AND page < ?2"""
    ranges = [(block.rows.start, block.rows.stop) for block in lost]
    with closing(sqlite3.connect(folder.frontier, timeout=30)) as frontier, frontier:
        queued = frontier.executemany(queue_again, ranges).rowcount
        frontier.executemany("DELETE FROM pages WHERE row >= ? AND row < ?", ranges)
    seals.seal(folder.frontier)
    return queued


def fill_out(folder: Folder, extent: Extent) -> None:
    """Give files that are short their length, so that what is appended lands where the frontier says."""
    for path, length in extent.lengths(folder).items():
        if size_of(path) < length:
            open_for_appending(path).close()
            os.truncate(path, length)


def _write_at(path: Path, start: int, content: bytes) -> None:
    if not path.exists():
        open_for_appending(path).close()
    with path.open("rb+") as file:
        file.seek(start)
        file.write(content)
        file.flush()
        sync_file(file.fileno())
