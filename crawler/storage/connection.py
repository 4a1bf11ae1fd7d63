"""The one connection that writes to the frontier.

Statements take and give a whole batch as one JSON array. `executemany`, or a result of many rows, would take
the GIL back after every row, and wait for the busy event loop each time.
"""

import json
import sqlite3
from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager, suppress
from pathlib import Path
from typing import Any

import aiosqlite

_PRAGMAS = """
PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL; PRAGMA fullfsync = ON;
PRAGMA cache_size = -32768; PRAGMA wal_autocheckpoint = 8192; PRAGMA journal_size_limit = 67108864;
"""


def json_rows(*columns: str) -> str:
    """A subquery that reads the first parameter, a JSON list of rows, as a table."""
    fields = ", ".join(f"json_extract(value, '$[{index}]') AS {name}" for index, name in enumerate(columns))
    # The LIMIT keeps SQLite from inlining the fields, which would parse them again at every use.
    return f"(SELECT {fields} FROM json_each(?1) LIMIT -1 OFFSET 0)"


class Connection:
    def __init__(self, connection: aiosqlite.Connection) -> None:
        self._connection = connection

    @classmethod
    @asynccontextmanager
    async def open(cls, path: Path) -> AsyncIterator["Connection"]:
        """What is not committed is dropped."""
        async with aiosqlite.connect(path, timeout=30) as connection:
            await connection.executescript(_PRAGMAS)
            yield cls(connection)
            await connection.rollback()
            # One plain file can be copied, and read from a read-only disk. A reader may prevent this.
            with suppress(sqlite3.OperationalError):
                await connection.executescript("PRAGMA busy_timeout = 0; PRAGMA journal_mode = DELETE")

    @property
    def total_changes(self) -> int:
        return self._connection.total_changes

    async def select(self, query: str, *parameters: Any) -> list[Any]:
        return list(await self._connection.execute_fetchall(query, parameters))

    async def value(self, query: str, *parameters: Any) -> Any:
        """The first column of the first row, or None."""
        rows = await self.select(query, *parameters)
        return rows[0][0] if rows else None

    async def change(self, statement: str, *parameters: Any) -> int:
        """Returns how many rows it changed."""
        return (await self._connection.execute(statement, parameters)).rowcount

    async def change_all(self, statement: str, rows: Sequence[Sequence[Any]], *parameters: Any) -> None:
        if rows:
            await self.change(statement, json.dumps(rows), *parameters)

    async def commit(self) -> None:
        await self._connection.commit()
