"""A read-only connection to the frontier. It holds no transaction, so it never blocks a crawl."""

import sqlite3
import threading
from typing import Any

from analysis.errors import PagekinError
from crawler.storage import recovery, schema
from crawler.storage.folder import Folder


class Reader:
    def __init__(self, folder: Folder) -> None:
        self._folder = folder
        self._frontier = schema.open_read_only(folder.frontier)
        self._lock = threading.Lock()

    def select(self, query: str, *parameters: Any) -> list[Any]:
        try:
            with self._lock:
                return self._frontier.execute(query, parameters).fetchall()
        except sqlite3.DatabaseError as error:
            if not schema.is_corruption(error):
                raise
            with self._folder.locked():
                recovery.repair(self._folder, suspected=True)
            raise PagekinError("The frontier had to be restored: run the command again.") from error

    def value(self, query: str, *parameters: Any) -> Any:
        """The first column of the first row, or None."""
        rows = self.select(query, *parameters)
        return rows[0][0] if rows else None

    def close(self) -> None:
        self._frontier.close()
