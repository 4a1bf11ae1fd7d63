"""What we ask of the SQLite that Python was built with."""

import sqlite3
from contextlib import closing
from functools import cache
from pathlib import PurePath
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
