"""What we ask of the SQLite that Python was built with."""

import os
import shutil
import sqlite3
from contextlib import closing, suppress
from functools import cache
from pathlib import Path, PurePath
from urllib.parse import quote

from analysis.errors import PagekinError

_OLDEST = (3, 33)  # for UPDATE ... FROM


def require_sqlite() -> None:
    if sqlite3.sqlite_version_info < _OLDEST or not _has_json():
        raise PagekinError(
            f"This Python has SQLite {sqlite3.sqlite_version}, and pagekin needs {_OLDEST[0]}.{_OLDEST[1]} or later, "
            "with JSON: install it under a newer Python, as `uv tool install --managed-python` does."
        )


@cache
def _has_json() -> bool:
    try:
        with closing(sqlite3.connect(":memory:")) as database:
            return bool(database.execute("SELECT json_valid('[]')").fetchone()[0])
    except sqlite3.OperationalError:
        return False


def uri_of(absolute: PurePath, mode: str) -> str:
    """`Path.as_uri` makes a share's server the URI's host, which SQLite refuses."""
    path = absolute.as_posix()
    escaped = quote(path if path.startswith("/") else f"/{path}", safe="/:", errors="surrogateescape")
    return f"file://{escaped}?mode={mode}"


def full_temporary_folder(error: BaseException, workspace: Path) -> Path | None:
    """SQLite has one error for a full disk, whether that holds the database or its temporary files."""
    if getattr(error, "sqlite_errorcode", 0) != sqlite3.SQLITE_FULL:
        return None
    # In SQLite's order.
    choices = (os.environ.get("SQLITE_TMPDIR"), os.environ.get("TMPDIR"), "/var/tmp", "/tmp")
    with suppress(OSError, StopIteration):
        folder = next(Path(choice) for choice in choices if choice and os.access(choice, os.W_OK))
        if 2 * shutil.disk_usage(folder).free < shutil.disk_usage(workspace).free:
            return folder
    return None
