"""Whether a frontier is sound. SQLite notices a broken structure, but not a changed URL or number.

So a frontier at rest has a seal beside it: its checksum, and the small files that went with it. Every commit
moves the counter in SQLite's header, which makes the seal void instead of broken, whoever the writer is.
"""

import json
import sqlite3
import zlib
from contextlib import closing, suppress
from pathlib import Path
from typing import Any

from crawler.storage import schema
from crawler.storage.errands import Pulse
from crawler.storage.folder import Folder, read_json, write_json
from crawler.storage.page_files import ALWAYS_CHECKED, Extent, size_of

_HEADER_BYTES = 100
_JOURNAL_MODE, _ROLLBACK = 18, 1
_COUNTER = slice(24, 28)
# SQLite's check takes about a second for each 200 MB. A larger frontier without a seal is opened on trust,
# and checked by its next shadow copy and by every query.
_CHECKED_ON_OPENING = 128 * 1024 * 1024


def seal_of(frontier: Path) -> Path:
    return frontier.with_suffix(".verified")


def seal(frontier: Path, checksum: int | None = None) -> None:
    """The caller holds the lock. Without a seal the frontier is only checked less well, so this never fails."""
    folder, earlier = Folder(frontier.parent), sealed_files(frontier)
    with suppress(OSError):
        if counter := _counter(frontier):
            files = {path.name: read_json(path) or earlier.get(path.name) for path in _small_files(folder)}
            content = _stamp(frontier) | {"counter": counter, "files": files}
            content["checksum"] = checksum_of(frontier) if checksum is None else checksum
            write_json(
                seal_of(frontier), content | {"own_checksum": zlib.crc32(json.dumps(content).encode())}
            )


def sealed_files(frontier: Path) -> dict[str, Any]:
    """By name, what workspace.json and options.json held when the frontier was last sealed."""
    return dict(_read_seal(frontier).get("files", {}))


def altered_files(folder: Folder) -> list[Path]:
    """The small files that have changed or gone, though nothing has been written to the frontier since."""
    sealed = _read_seal(folder.frontier)
    if not sealed or sealed["counter"] != _counter(folder.frontier):
        return []
    return [
        path for path in _small_files(folder) if sealed["files"][path.name] not in (None, read_json(path))
    ]


def is_seal_damaged(frontier: Path) -> bool:
    is_of_format_1 = read_json(seal_of(frontier)).keys() == {"size", "modified"}
    return seal_of(frontier).exists() and not is_of_format_1 and not _read_seal(frontier)


def is_broken(frontier: Path) -> bool:
    """Whether its seal shows it to be damaged."""
    return _matches_seal(frontier, lambda: None) is False


def is_sound(
    frontier: Path, *, thorough: bool = False, being_written: bool = False, pulse: Pulse = lambda: None
) -> bool:
    """Unless `thorough`, a large frontier is read through only if it was touched since it was sealed."""
    if not (size := size_of(frontier)):
        return False
    hurried = not thorough and size > ALWAYS_CHECKED
    stamp, sealed = _stamp(frontier), read_json(seal_of(frontier))
    # Format 1 kept only the stamp.
    untouched = (hurried and stamp.items() <= sealed.items()) or (not thorough and stamp == sealed)
    matches = untouched or _matches_seal(frontier, pulse)
    if matches is False:
        return False
    trusted = not thorough and (matches or being_written or size > _CHECKED_ON_OPENING)
    check = "quick_check" if hurried else "integrity_check"  # which also holds the indexes to the tables
    try:
        with closing(schema.open_read_only(frontier)) as connection:
            connection.set_progress_handler(pulse, 100_000)
            Extent.of(connection)
            return trusted or connection.execute(f"PRAGMA {check}(1)").fetchall() == [("ok",)]
    except sqlite3.DatabaseError as error:
        if schema.is_corruption(error) or getattr(error, "sqlite_errorcode", 1) == sqlite3.SQLITE_ERROR:
            return False
        raise
    except (UnicodeDecodeError, TypeError):  # SQLite's complaint quotes the damaged bytes; a number is none
        return False


def differs_from_unsealed_copy(folder: Folder) -> bool:
    """Format 1 kept no checksum, but a run that ended left the frontier and its own shadow alike."""
    pair = folder.frontier, folder.frontier_shadow
    if _read_seal(folder.frontier) or not all(map(_counter, pair)):
        return False
    with suppress(sqlite3.DatabaseError, UnicodeDecodeError):
        ours, theirs = map(_format_and_commits, pair)
        if ours == theirs and not ours[0]:
            return len({checksum_of(path, _HEADER_BYTES) for path in pair}) > 1
    return False


def _format_and_commits(frontier: Path) -> tuple[int, float]:
    query = "SELECT (SELECT * FROM pragma_user_version), total(commits) FROM runs"
    with closing(schema.open_read_only(frontier)) as connection:
        return tuple(connection.execute(query).fetchone())


def checksum_of(path: Path, start: int = 0, pulse: Pulse = lambda: None) -> int:
    checksum = 0
    with path.open("rb") as file:
        file.seek(start)
        while chunk := file.read(1 << 20):
            checksum = zlib.crc32(chunk, checksum)
            pulse()
    return checksum


def _matches_seal(frontier: Path, pulse: Pulse) -> bool | None:
    """None if it has no seal, or a void one."""
    sealed = _read_seal(frontier)
    if not sealed or sealed["counter"] != _counter(frontier):
        return None
    if checksum_of(frontier, pulse=pulse) == sealed["checksum"]:
        return True
    return False if sealed["counter"] == _counter(frontier) else None  # a writer may have begun meanwhile


def _counter(frontier: Path) -> str | None:
    """None unless the file is at rest. Only then may it be opened: closing it drops this process's locks."""
    if not frontier.exists() or any(Path(f"{frontier}{log}").exists() for log in ("-wal", "-journal")):
        return None
    with frontier.open("rb") as file:
        header = file.read(_HEADER_BYTES)
    at_rest = len(header) == _HEADER_BYTES and header[_JOURNAL_MODE] == _ROLLBACK
    return header[_COUNTER].hex() if at_rest else None


def _read_seal(frontier: Path) -> dict[str, Any]:
    content = read_json(seal_of(frontier))
    return content if content.pop("own_checksum", None) == zlib.crc32(json.dumps(content).encode()) else {}


def _stamp(frontier: Path) -> dict[str, Any]:
    return {"size": size_of(frontier), "modified": frontier.stat().st_mtime_ns}


def _small_files(folder: Folder) -> tuple[Path, Path]:
    return folder.marker, folder.options
