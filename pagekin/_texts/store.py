"""The SQLite file behind the text cache.

It uses a rollback journal and short transactions, so that any number of processes can read it while the
holder of the update lock writes, and so that it can be read from a read-only disk.
"""

import secrets
import sqlite3
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

from analysis.content.boilerplate import Boilerplate
from pagekin._texts.records import RecordCodec

#: Raise this when a change to the code makes it read a page differently.
_VERSION = 4
_BUSY_SECONDS = 60
_SCHEMA = """
CREATE TABLE state (version INTEGER, stamp TEXT, row_count INTEGER, complete INTEGER, clustered INTEGER);
CREATE TABLE sites (id INTEGER PRIMARY KEY, host TEXT UNIQUE, pages INTEGER, learned_from INTEGER,
    lines BLOB);
CREATE TABLE pages (row INTEGER PRIMARY KEY, site INTEGER, digest TEXT);
CREATE INDEX pages_by_site ON pages (site);
CREATE TABLE texts (row INTEGER PRIMARY KEY, record BLOB);
"""


@dataclass(frozen=True)
class State:
    row_count: int  # the workspace's rows below this are listed
    complete: bool  # every listed page has its text
    clustered: bool  # boilerplate has been learned with a clustering at hand


@dataclass(frozen=True)
class Site:
    host: str
    pages: int
    learned_from: int  # its pages when its boilerplate was last learned


class TextStore:
    """Every method may raise sqlite3.Error, and ValueError for a damaged record."""

    def __init__(self, path: Path | None) -> None:
        """With no path, the file is a temporary one that goes when it is closed."""
        self._db = sqlite3.connect(path or "", timeout=_BUSY_SECONDS, check_same_thread=False)
        self._codec = RecordCodec()

    def close(self) -> None:
        self._db.close()

    def state(self) -> State | None:
        """None if the file is new or of another version."""
        if not self._db.execute("SELECT 1 FROM sqlite_master WHERE name = 'state'").fetchall():
            return None
        rows = self._db.execute("SELECT * FROM state").fetchall()
        if not rows or rows[0][0] != _VERSION:
            return None
        _, _, row_count, complete, clustered = rows[0]
        return State(row_count, bool(complete), bool(clustered))

    def stamp(self) -> str:
        return str(self._db.execute("SELECT stamp FROM state").fetchall()[0][0])

    def create(self) -> State:
        with self._db:
            self._db.executescript("BEGIN;" + _SCHEMA)
            self._db.execute("INSERT INTO state VALUES (?, ?, 0, 1, 0)", (_VERSION, secrets.token_hex(8)))
        return State(row_count=0, complete=True, clustered=False)

    def last_listed(self, below: int) -> tuple[int, str] | None:
        """The highest listed row under `below`, and its page's digest."""
        query = "SELECT row, digest FROM pages WHERE row < ? ORDER BY row DESC LIMIT 1"
        return next(iter(self._db.execute(query, (below,)).fetchall()), None)

    def list_pages(self, pages: Iterable[tuple[int, str, str]], row_count: int) -> None:
        """Take note of new pages, each a row, a host and a digest, to be read later."""
        count_page = """
            INSERT INTO sites VALUES (NULL, ?, 1, 0, NULL)
            ON CONFLICT (host) DO UPDATE SET pages = pages + 1"""
        add_page = "INSERT INTO pages SELECT ?1, id, ?3 FROM sites WHERE host = ?2"
        listed = list(pages)
        with self._db:
            self._db.executemany(count_page, [(host,) for _, host, _ in listed])
            self._db.executemany(add_page, listed)
            self._db.execute("UPDATE state SET row_count = ?, complete = 0", (row_count,))

    def sites(self) -> list[Site]:
        return [Site(*row) for row in self._db.execute("SELECT host, pages, learned_from FROM sites")]

    def rows_of(self, host: str) -> Iterable[int]:
        query = "SELECT row FROM pages JOIN sites ON site = id WHERE host = ? ORDER BY row"
        return (row for (row,) in self._db.execute(query, (host,)))

    def boilerplate(self, host: str) -> Boilerplate:
        found = self._db.execute("SELECT lines FROM sites WHERE host = ?", (host,)).fetchall()
        if not found or found[0][0] is None:
            return Boilerplate()
        return self._codec.unpack_boilerplate(found[0][0])

    def note_learning(self, host: str, boilerplate: Boilerplate | None) -> None:
        """Record that a site was studied. New boilerplate discards the texts that were made with the old."""
        with self._db:
            self._db.execute("UPDATE sites SET learned_from = pages WHERE host = ?", (host,))
            if boilerplate is None:
                return
            record = self._codec.pack_boilerplate(boilerplate)
            self._db.execute("UPDATE sites SET lines = ? WHERE host = ?", (record, host))
            its_rows = "SELECT row FROM pages JOIN sites ON site = id WHERE host = ?"
            if self._db.execute(f"DELETE FROM texts WHERE row IN ({its_rows})", (host,)).rowcount:
                self._db.execute("UPDATE state SET stamp = ?, complete = 0", (secrets.token_hex(8),))

    def unread_rows(self) -> Iterable[int]:
        query = "SELECT row FROM pages WHERE row NOT IN (SELECT row FROM texts) ORDER BY row"
        return (row for (row,) in self._db.execute(query))

    def add_records(self, records: Sequence[tuple[int, bytes]]) -> None:
        with self._db:
            self._db.executemany("INSERT OR REPLACE INTO texts VALUES (?, ?)", records)

    def finish(self, *, complete: bool, clustered: bool) -> None:
        with self._db:
            self._db.execute(
                "UPDATE state SET complete = ?, clustered = max(clustered, ?)", (complete, clustered)
            )

    def records(self, rows: Sequence[int]) -> dict[int, bytes]:
        places = ", ".join("?" * len(rows))
        return dict(self._db.execute(f"SELECT row, record FROM texts WHERE row IN ({places})", rows))
