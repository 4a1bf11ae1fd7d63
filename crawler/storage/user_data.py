"""The files in `user/`, which nothing can make again: whether they are whole, and copying them to shadows."""

import json
import logging
import sqlite3
from collections.abc import Sequence
from contextlib import closing
from pathlib import Path

from crawler.storage import schema
from crawler.storage.clicks import Clicks
from crawler.storage.folder import Folder, copy_file, replacing

log = logging.getLogger("pagekin")

_NOT_DATA = ("-wal", "-shm", "-journal", ".new", ".lock", ".part", ".damaged")


def names_in(folder: Folder) -> set[str]:
    files = filter(Path.is_file, folder.user_data.glob("*"))
    return {file.name for file in files if not file.name.endswith(_NOT_DATA)}


def is_whole(path: Path) -> bool:
    try:
        if path == (clicks := Clicks(path.parent)).path:
            return clicks.is_whole()
        if path.suffix == ".sqlite":
            with closing(schema.open_read_only(path)) as database:
                return database.execute("PRAGMA integrity_check(1)").fetchall() == [("ok",)]
        content = path.read_bytes()
        if path.suffix == ".json":
            json.loads(content)
        return bool(content)
    except (FileNotFoundError, ValueError, sqlite3.DatabaseError):
        return False


def lacks_some_of(path: Path, copy: Path) -> bool:
    """Whether a file was lost and begun anew, so that its copy holds what it does not."""
    return path == (clicks := Clicks(path.parent)).path and bool(clicks.lacking(Clicks(copy.parent)))


def copy_to_shadow(folder: Folder, shadow: Folder) -> None:
    for name in sorted(names_in(folder)):
        source, destination = folder.user_data / name, shadow.user_data / name
        if _last_written(destination) > _last_written(source):
            continue
        if is_whole(source) and not (is_whole(destination) and lacks_some_of(source, destination)):
            copy(source, destination)
        elif destination.exists():
            log.warning(
                f"{source} is not whole, so the shadows keep their own: mend it with `pagekin verify --repair`.",
                extra={"once": True},
            )


def restore(folder: Folder, name: str, donors: Sequence[Folder]) -> str:
    """Returns what was done, in words."""
    path = folder.user_data / name
    copies = [donor.user_data / name for donor in donors if is_whole(donor.user_data / name)]
    if is_whole(path):
        clicks = Clicks(folder.user_data)
        for other in copies:
            clicks.add(clicks.lacking(Clicks(other.parent)))
        return "completed from the shadows"
    aside = folder.set_aside(path, Path(f"{path}-journal"))
    if not copies:
        return f"moved to {aside}, since no shadow has it whole"
    freshest = max(copies, key=_last_written)
    copy(freshest, path)
    return f"taken from {freshest.parent.parent}"


def copy(source: Path, destination: Path) -> None:
    destination.parent.mkdir(exist_ok=True)
    if source.suffix == ".sqlite":
        with replacing(destination) as draft:
            schema.back_up(source, draft)
    else:
        copy_file(source, destination)


def _last_written(path: Path) -> float:
    files = path, Path(f"{path}-wal")
    return max((file.stat().st_mtime for file in files if file.exists()), default=0.0)
