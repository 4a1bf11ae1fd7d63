"""Replacing a workspace's frontier and page files all at once, as compacting must.

The new files are written to `compacting/`. Renaming that to `compacted/` is the commit: before it, a kill
leaves the old files in force, and after it, whoever opens the workspace next moves the new ones into place.
"""

import shutil
from contextlib import closing
from pathlib import Path

from crawler.storage import schema, seals
from crawler.storage.folder import Folder, sync_folder
from crawler.storage.page_files import Extent

_DRAFT, _COMMITTED = "compacting", "compacted"


def generation_of(frontier: Path) -> int:
    """How often its rows were numbered anew."""
    with closing(schema.open_read_only(frontier)) as connection:
        if not connection.execute("SELECT 1 FROM sqlite_master WHERE name = 'compactions'").fetchone():
            return 0
        return int(connection.execute("SELECT count(*) FROM compactions").fetchone()[0])


def is_half_replaced(folder: Folder) -> bool:
    return (folder.path / _COMMITTED).exists()


def draft_in(folder: Folder) -> Folder:
    """An empty folder for the new files. The caller holds the lock, as for all that follows."""
    settle(folder)
    (folder.path / _DRAFT).mkdir()
    return Folder(folder.path / _DRAFT)


def commit(folder: Folder) -> None:
    """The draft's files are whole and synced."""
    sync_folder(folder.path / _DRAFT)
    (folder.path / _DRAFT).rename(folder.path / _COMMITTED)
    sync_folder(folder.path)
    settle(folder)


def settle(folder: Folder) -> None:
    """Drop a draft that was not committed, and finish one that was. Each step may be repeated."""
    shutil.rmtree(folder.path / _DRAFT, ignore_errors=True)
    if not is_half_replaced(folder):
        return
    new = Folder(folder.path / _COMMITTED)
    if new.frontier.exists():
        for frontier in folder.frontier, folder.frontier_shadow:
            for stale in (
                seals.seal_of(frontier),
                *(Path(f"{frontier}-{log}") for log in ("wal", "shm", "journal")),
            ):
                stale.unlink(missing_ok=True)
        folder.frontier_shadow.unlink(missing_ok=True)
        folder.synced.unlink(missing_ok=True)  # until the next sync, no shadow's frontier fits these files
        # Format 1's clustering cannot tell that its rows have gone to other pages.
        (folder.derived / "clustering.npz").unlink(missing_ok=True)
        for file in *new.bodies.glob("*.seg"), *new.structure.parent.glob("*"), new.frontier:
            place = folder.path / file.relative_to(new.path)
            place.parent.mkdir(exist_ok=True)
            file.replace(place)
            sync_folder(place.parent)
    with closing(schema.open_read_only(folder.frontier)) as connection:
        in_use = Extent.of(connection).lengths(folder)
    for segment in set(folder.bodies.glob("*.seg")) - set(in_use):
        segment.unlink()
    shutil.rmtree(new.path)
    sync_folder(folder.path)
