"""A read-only connection to the frontier. It holds no transaction, so it never blocks a crawl."""

import sqlite3
import threading
from contextlib import ExitStack, closing, suppress
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from analysis.errors import PagekinError
from crawler.storage import migrations, recovery, schema
from crawler.storage.folder import Folder, WorkspaceBusy


class Reader:
    def __init__(self, folder: Folder) -> None:
        self._folder = folder
        self._opened = ExitStack()
        self._frontier = self._opened.enter_context(closing(schema.open_read_only(self._in_todays_format())))
        self._lock = threading.Lock()

    def select(self, query: str, *parameters: Any) -> list[Any]:
        try:
            with self._lock:
                return self._frontier.execute(query, parameters).fetchall()
        except (sqlite3.DatabaseError, UnicodeDecodeError) as error:
            if not schema.is_corruption(error):
                raise
            with self._folder.locked():
                recovery.repair(self._folder, suspected=True)
            raise PagekinError("The frontier had to be restored: run the command again.") from error

    def value(self, query: str, *parameters: Any) -> Any:
        """The first column of the first row, or None."""
        rows = self.select(query, *parameters)
        return rows[0][0] if rows else None

    def define(self, script: str) -> None:
        """Make temporary tables and views, which only this reader sees."""
        with self._lock:
            self._frontier.executescript(script)

    def close(self) -> None:
        self._opened.close()

    def _in_todays_format(self) -> Path:
        """An old workspace that is read-only, or that an earlier release is crawling, is read through a copy."""
        folder = self._folder
        if migrations.is_due(folder.frontier):
            with suppress(WorkspaceBusy, OSError, sqlite3.OperationalError), folder.locked():
                recovery.repair(folder)  # which migrates it, once it is known to be sound
            if migrations.is_due(folder.frontier):
                temporary = self._opened.enter_context(TemporaryDirectory(prefix="pagekin-"))
                migrations.migrated_copy(folder.frontier, copy := Path(temporary, folder.frontier.name))
                return copy
        return folder.frontier
