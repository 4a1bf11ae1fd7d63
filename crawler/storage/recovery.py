"""Bringing a workspace back to a whole state when it is opened."""

import logging
import sqlite3
from collections.abc import Iterator
from contextlib import closing, suppress
from pathlib import Path

from analysis.errors import PagekinError
from crawler.storage import generations, mending, migrations, schema, seals, shadows
from crawler.storage.folder import Folder, copy_file
from crawler.storage.page_files import Extent, Part, size_of

log = logging.getLogger("pagekin")


class BeyondRepair(PagekinError):
    """The frontier is damaged, and so is every copy of it."""


def mark_verified(folder: Folder) -> None:
    """The last step of whatever wrote to the frontier."""
    seals.seal(folder.frontier)


def sync_and_mark(folder: Folder) -> None:
    """Bring every shadow up to date, and then `mark_verified`."""
    shadows.Shadows(folder).sync_all()
    mark_verified(folder)


def _journal(folder: Folder) -> Path:
    """Left by a kill while the frontier changed its journal mode. Only a writer can roll it back."""
    return Path(f"{folder.frontier}-journal")


def looks_whole(folder: Folder) -> bool:
    """A reader's quick test of the frontier."""
    if generations.is_half_replaced(folder):
        return False
    if _journal(folder).exists():
        return folder.is_busy()
    being_written = Path(f"{folder.frontier}-wal").exists() and folder.is_busy()
    return seals.is_sound(folder.frontier, being_written=being_written)


def repair(folder: Folder, *, suspected: bool = False) -> Extent:
    """Make the frontier and the files agree. The caller holds the lock."""
    roll_back(folder)
    is_doubtful = seals.differs_from_unsealed_copy(folder)
    if not seals.is_sound(folder.frontier, thorough=suspected or is_doubtful):
        if folder.frontier.exists() or folder.bodies.exists() or folder.frontier_shadow.exists():
            log.warning(
                f"The frontier was damaged and has been {restore_frontier(folder)}. "
                "`pagekin crawl` fetches again whatever came after that shadow."
            )
        else:
            schema.create(folder.frontier)
    elif is_doubtful:
        aside = folder.set_aside(folder.frontier_shadow)
        shadows.shadow_frontier(folder)
        log.warning(
            f"The frontier of {folder} and its copy differ, so one is damaged. The copy is kept in {aside}: if "
            f"results look wrong, put it in the place of {folder.frontier.name}, and delete {folder.verified.name}."
        )
    for path in filter(Path.exists, seals.altered_files(folder)):
        log.warning(f"{path} is not as pagekin left it: if you did not change it, check what it says.")
    with closing(schema.open_read_only(folder.frontier)) as frontier:
        extent = Extent.of(frontier)
        if not extent.is_present(folder):
            _mend_short_files(folder, frontier, extent)
    extent.cut_tails(folder)
    migrations.migrate(folder)
    return extent


def roll_back(folder: Folder) -> None:
    """Undo or finish what a kill interrupted."""
    generations.settle(folder)
    if _journal(folder).exists() and folder.frontier.exists():
        with suppress(sqlite3.DatabaseError), closing(sqlite3.connect(folder.frontier)) as frontier:
            frontier.execute("SELECT count(*) FROM sqlite_master")


def sound_copy_of_frontier(folder: Folder) -> Path | None:
    return next((path for path in _copies_of_frontier(folder) if seals.is_sound(path, thorough=True)), None)


def restore_frontier(folder: Folder) -> str:
    """Returns what was done, in words."""
    shadow = sound_copy_of_frontier(folder)
    if shadow is None:
        raise BeyondRepair(
            f"The frontier of {folder} is damaged and no shadow of it is whole: recover the pages with "
            f"`pagekin import {folder} -w NEW`."
        )
    # Rows may be about to go to other pages, which format 1's clustering cannot tell.
    (folder.derived / "clustering.npz").unlink(missing_ok=True)
    # A left-over log would be replayed over the restored file.
    files = [Path(f"{folder.frontier}{suffix}") for suffix in ("-wal", "-shm", "-journal", "")]
    aside = folder.set_aside(*files, folder.verified)
    copy_file(shadow, folder.frontier)
    seals.seal(folder.frontier)
    return f"restored from the shadow {shadow}" + (f"; what was left of it is in {aside}" * aside.exists())


def _copies_of_frontier(folder: Folder) -> Iterator[Path]:
    """Freshest first: the workspace's own shadow is made before it is copied to the others."""
    yield folder.frontier_shadow
    yield from (shadow.frontier for shadow in shadows.past_states_of(folder))


def _mend_short_files(folder: Folder, frontier: sqlite3.Connection, extent: Extent) -> None:
    """The files are shorter than what was committed: a copy was cut short, or a disk lied about a sync."""
    sizes = {path: size_of(path) for path in extent.lengths(folder)}
    checks, donors, lost = mending.checks_on(folder, frontier), shadows.within_reach(folder), []
    mending.fill_out(folder, extent)
    for block in checks.blocks():
        for part in Part:
            path, start, length = block.span(folder, part)
            if start + length <= sizes[path]:
                continue
            if part is not Part.BODIES:
                mending.rebuild_vectors(checks, block, part)
            elif not mending.restore_block(checks, block, donors):
                lost.append(block)
    if queued := mending.give_up(folder, lost):
        log.warning(
            f"The files of {folder} were cut short, so {queued:,} pages are queued again: "
            "run `pagekin crawl` (or the import) to get them back."
        )
    else:
        log.warning(f"The files of {folder} were cut short, and have been made whole again.")
