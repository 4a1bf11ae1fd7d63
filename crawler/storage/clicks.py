"""Which result was chosen for which query. Clicks are the user's data, and outlive the index.

SQLite would not notice a changed URL or count, so the file's `user_version` holds a sum over all clicks, which
each change adjusts. Format 1 left it at 0.
"""

import sqlite3
import zlib
from collections.abc import Iterable, Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path

from analysis.errors import PagekinError
from crawler.storage.page_files import size_of

#: Key, URL, origin, query and count.
Row = tuple[str, str, str, str, int]

_SCHEMA = """
CREATE TABLE IF NOT EXISTS clicks (
    key TEXT, url TEXT, origin TEXT, query TEXT, count INTEGER, PRIMARY KEY (key, url, origin, query)
) WITHOUT ROWID"""
_ROWS = "SELECT key, url, origin, query, count FROM clicks"
_ADD = "INSERT INTO clicks VALUES (?, ?, ?, ?, ?) ON CONFLICT DO UPDATE SET count = count + excluded.count"
_MODULUS = 2**31 - 1
#: A search checks a file of up to about 10,000 clicks. `verify` and the shadows check any.
_CHECKED_BYTES = 1024 * 1024


class Clicks:
    """A query's key is the same however the query was worded."""

    def __init__(self, user_data: Path) -> None:
        self.path = user_data / "clicks.sqlite"
        self._is_checked = False

    def add(self, clicks: Iterable[tuple[str, str, str, int]], origin: str = "") -> None:
        """Store (key, query, URL, count) rows. Those of a named origin replace what it gave before."""
        with self._database() as database:
            database.execute("BEGIN IMMEDIATE")
            database.execute(_SCHEMA)
            total = _saved_sum(database) or _sum(database.execute(_ROWS))
            if origin:
                total -= _sum(database.execute(f"{_ROWS} WHERE origin = ?", (origin,)))
                database.execute("DELETE FROM clicks WHERE origin = ?", (origin,))
            for key, query, url, count in clicks:
                row = key, url, origin, query.encode(errors="replace").decode(), count
                database.execute(_ADD, row)
                total += _sum([row])
            database.execute(f"PRAGMA user_version = {total % _MODULUS}")

    def chosen_for(self, key: str) -> list[tuple[str, int]]:
        """The URLs that were chosen for a query, and how often."""
        if not self.path.exists():
            return []
        with self._database() as database:
            if not self._is_checked and size_of(self.path) <= _CHECKED_BYTES:
                _check(database)
                self._is_checked = True
            query = "SELECT url, sum(count) FROM clicks WHERE key = ? GROUP BY url"
            return database.execute(query, (key,)).fetchall()

    def is_whole(self) -> bool:
        if self.path.exists():
            with suppress(PagekinError), self._database() as database:
                _check(database)
                return database.execute("PRAGMA integrity_check(1)").fetchall() == [("ok",)]
        return False

    def lacking(self, other: "Clicks") -> list[tuple[str, str, str, int]]:
        """The recorded clicks that only `other` has, as `add` takes them. Imported ones may have been replaced."""
        ours = self._recorded()
        counts = ((click, count - ours.get(click, 0)) for click, count in other._recorded().items())
        return [(*click, count) for click, count in counts if count > 0]

    def _recorded(self) -> dict[tuple[str, str, str], int]:
        with self._database() as database:
            rows = database.execute(f"{_ROWS} WHERE origin = ''")
            return {(key, query, url): count for key, url, _, query, count in rows}

    @contextmanager
    def _database(self) -> Iterator[sqlite3.Connection]:
        try:
            self.path.parent.mkdir(exist_ok=True)
            # A rollback journal, unlike a write-ahead log, is safe with several writers in every SQLite.
            with closing(sqlite3.connect(self.path, timeout=30)) as database, database:
                yield database
        except (OSError, sqlite3.Error, UnicodeDecodeError) as error:
            raise PagekinError(
                f"The clicks in {self.path} cannot be used ({error}): "
                "check its permissions, or mend it with `pagekin verify --repair`."
            ) from error


def _check(database: sqlite3.Connection) -> None:
    database.execute("BEGIN")
    if _saved_sum(database) not in (0, _sum(database.execute(_ROWS)) % _MODULUS):
        raise sqlite3.DatabaseError("they fail their checksum")


def _saved_sum(database: sqlite3.Connection) -> int:
    return int(database.execute("PRAGMA user_version").fetchone()[0])


def _sum(rows: Iterable[Row]) -> int:
    counted = ((ascii(click).encode(), count) for *click, count in rows)
    return sum(zlib.crc32(click) * count if isinstance(count, int) else 1 for click, count in counted)
