"""Bringing a workspace back to a whole state when it is opened."""

import logging
import shutil
import sqlite3
import time
from contextlib import closing, suppress
from pathlib import Path

from analysis.errors import PagekinError
from analysis.page.vector_layout import STRUCTURE_BYTES
from crawler.storage import schema
from crawler.storage.folder import Folder, copy_file, read_json, write_json
from crawler.storage.page_files import TAG_ROW_BYTES, Extent, Placed, size_of

log = logging.getLogger("pagekin")

# Checking takes about a second for each 200 MB. A larger frontier is opened on trust, and checked by
# its next shadow copy and by every query.
_CHECKED_ON_OPENING = 128 * 1024 * 1024


class BeyondRepair(PagekinError):
    """The frontier is damaged, and so is every copy of it."""


def is_sound(path: Path, *, thorough: bool = True) -> bool:
    if not size_of(path):
        return False
    try:
        with closing(schema.open_read_only(path)) as frontier:
            Extent.of(frontier)
            return not thorough or frontier.execute("PRAGMA quick_check(1)").fetchall() == [("ok",)]
    except sqlite3.DatabaseError as error:
        if schema.is_corruption(error) or error.sqlite_errorcode == sqlite3.SQLITE_ERROR:
            return False
        raise
    except UnicodeDecodeError:  # SQLite's complaint quotes the damaged bytes
        return False


def mark_verified(folder: Folder) -> None:
    """Spare later readers the check, for as long as the frontier stays untouched."""
    with suppress(OSError):
        write_json(folder.verified, _stamp(folder))


def _stamp(folder: Folder) -> dict[str, int]:
    return {"size": size_of(folder.frontier), "modified": folder.frontier.stat().st_mtime_ns}


def _journal(folder: Folder) -> Path:
    """Left by a kill while the frontier changed its journal mode. Only a writer can roll it back."""
    return Path(f"{folder.frontier}-journal")


def looks_whole(folder: Folder) -> bool:
    """A reader's quick test."""
    if _journal(folder).exists() and not folder.is_busy():
        return False
    untouched = folder.frontier.exists() and read_json(folder.verified) == _stamp(folder)
    thorough = not untouched and size_of(folder.frontier) < _CHECKED_ON_OPENING and not folder.is_busy()
    if not is_sound(folder.frontier, thorough=thorough):
        return False
    with closing(schema.open_read_only(folder.frontier)) as frontier:
        return Extent.of(frontier).is_present(folder)


def repair(folder: Folder, *, suspected: bool = False) -> Extent:
    """Make the frontier and the files agree. The caller holds the lock."""
    if _journal(folder).exists() and folder.frontier.exists():
        with suppress(sqlite3.DatabaseError), closing(sqlite3.connect(folder.frontier)) as frontier:
            frontier.execute("SELECT count(*) FROM sqlite_master")
    if not is_sound(folder.frontier, thorough=suspected or size_of(folder.frontier) < _CHECKED_ON_OPENING):
        _replace_frontier(folder)
    with closing(sqlite3.connect(folder.frontier, timeout=30)) as frontier:
        if not Extent.of(frontier).is_present(folder):
            _requeue_missing_pages(folder, frontier)
        extent = Extent.of(frontier)
    extent.cut_tails(folder)
    return extent


def _replace_frontier(folder: Folder) -> None:
    if not folder.frontier.exists() and not folder.bodies.exists() and not folder.frontier_shadow.exists():
        schema.create(folder.frontier)
        return
    shadow = next((path for path in _copies_of_frontier(folder) if is_sound(path)), None)
    if shadow is None:
        raise BeyondRepair(
            f"The frontier of {folder} is damaged and no shadow of it is whole: recover the pages with "
            f"`pagekin import {folder} -w NEW`."
        )
    aside = folder.path / f"damaged-{time.strftime('%Y%m%d-%H%M%S')}-{time.time_ns() % 10**6:06}"
    aside.mkdir()
    # Rows are about to be given to other pages. A left-over log would be replayed over the restored file.
    shutil.rmtree(folder.derived, ignore_errors=True)
    for suffix in "-wal", "-shm", "-journal", "":
        with suppress(FileNotFoundError):
            Path(f"{folder.frontier}{suffix}").rename(aside / f"{folder.frontier.name}{suffix}")
    copy_file(shadow, folder.frontier)
    log.warning(
        f"The frontier was damaged and has been restored from the shadow {shadow}; the damaged file is in "
        f"{aside}. `pagekin crawl` fetches again whatever came after that shadow."
    )


def _copies_of_frontier(folder: Folder) -> list[Path]:
    """Freshest first: the workspace's own shadow is made before it is copied to the others."""
    from crawler.storage.shadows import past_states_of

    return [folder.frontier_shadow, *(shadow.frontier for shadow in past_states_of(folder))]


def _requeue_missing_pages(folder: Folder, frontier: sqlite3.Connection) -> None:
    """The files are shorter than what was committed: a copy was cut short, or a disk lied about a sync."""
    rows = min(size_of(folder.tag_counts) // TAG_ROW_BYTES, size_of(folder.structure) // STRUCTURE_BYTES)
    sizes = {number: size_of(folder.segment(number)) for number in Extent.of(frontier).segments}
    blocks = map(Placed._make, frontier.execute("SELECT * FROM blocks ORDER BY first_row").fetchall())
    cut = next(
        block.first_row
        for block in blocks
        if block.first_row + block.pages > rows or block.offset + block.length > sizes[block.segment]
    )
    shutil.rmtree(folder.derived, ignore_errors=True)
    folder.frontier_shadow.unlink(missing_ok=True)
    with frontier:
        lost = frontier.execute(
            "UPDATE urls SET outcome = NULL, status = NULL, page = NULL WHERE page >= ?", (cut,)
        ).rowcount
        frontier.execute("DELETE FROM pages WHERE row >= ?", (cut,))
        frontier.execute("DELETE FROM blocks WHERE first_row >= ?", (cut,))
        # A shadow that still has those pages is no longer a past state of this workspace.
        frontier.execute("UPDATE runs SET commits = -1 WHERE rows > ?", (cut,))
    log.warning(
        f"The files of {folder} were cut short, so {lost:,} pages are queued again: "
        "run `pagekin crawl` (or the import) to get them back."
    )
