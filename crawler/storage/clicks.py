"""Which result was chosen for which query. Clicks are the user's data, and outlive the index."""

import sqlite3
from collections.abc import Iterable, Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from analysis.errors import PagekinError

_SCHEMA = """
CREATE TABLE IF NOT EXISTS clicks (
    key TEXT, url TEXT, origin TEXT, query TEXT, count INTEGER, PRIMARY KEY (key, url, origin, query)
) WITHOUT ROWID"""
_ADD = "INSERT INTO clicks VALUES (?, ?, ?, ?, ?) ON CONFLICT DO UPDATE SET count = count + excluded.count"


class Clicks:
    """A query's key is the same however the query was worded."""

    def __init__(self, user_data: Path) -> None:
        self.path = user_data / "clicks.sqlite"

    def add(self, clicks: Iterable[tuple[str, str, str, int]], origin: str = "") -> None:
        """Store (key, query, URL, count) rows. Those of a named origin replace what it gave before."""
        with self._database() as database:
            if origin:
                database.execute("DELETE FROM clicks WHERE origin = ?", (origin,))
            for key, query, url, count in clicks:
                database.execute(_ADD, (key, url, origin, query.encode(errors="replace").decode(), count))

    def chosen_for(self, key: str) -> list[tuple[str, int]]:
        """The URLs that were chosen for a query, and how often."""
        if not self.path.exists():
            return []
        with self._database() as database:
            query = "SELECT url, sum(count) FROM clicks WHERE key = ? GROUP BY url"
            return database.execute(query, (key,)).fetchall()

    @contextmanager
    def _database(self) -> Iterator[sqlite3.Connection]:
        try:
            self.path.parent.mkdir(exist_ok=True)
            # A rollback journal, unlike a write-ahead log, is safe with several writers in every SQLite.
            with closing(sqlite3.connect(self.path, timeout=30)) as database, database:
                database.execute(_SCHEMA)
                yield database
        except (OSError, sqlite3.Error) as error:
            raise PagekinError(
                f"The clicks in {self.path} cannot be used ({error}): "
                "check its permissions, or restore or remove it."
            ) from error
