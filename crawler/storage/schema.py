"""The frontier's tables."""

import sqlite3
from contextlib import closing
from pathlib import Path

from crawler.model.outcomes import Outcome
from crawler.model.targets import Kind
from crawler.storage.folder import replacing
from crawler.storage.sqlite_library import uri_of

_SCHEMA = """
CREATE TABLE hosts (
    id INTEGER PRIMARY KEY,
    name TEXT NOT NULL UNIQUE,
    rest_until REAL NOT NULL DEFAULT 0  -- a Retry-After outlives the process
);
CREATE TABLE urls (
    id INTEGER PRIMARY KEY,
    url TEXT NOT NULL UNIQUE,
    host INTEGER NOT NULL,
    depth INTEGER NOT NULL,
    kind INTEGER NOT NULL DEFAULT 0,
    hops INTEGER NOT NULL DEFAULT 0,
    suspect INTEGER NOT NULL DEFAULT 0,
    in_sitemap INTEGER NOT NULL DEFAULT 0,
    outcome TEXT,  -- NULL while queued
    status INTEGER,
    detail TEXT,
    redirect TEXT,
    page INTEGER,  -- the row of its current copy
    change TEXT    -- what the latest refresh found: new, changed, unchanged or gone
);
CREATE INDEX queue ON urls (host, depth) WHERE outcome IS NULL;
CREATE TABLE pages (
    row INTEGER PRIMARY KEY,  -- also its row in both vector files
    url INTEGER NOT NULL,
    status INTEGER NOT NULL,
    size INTEGER NOT NULL,
    digest INTEGER NOT NULL,
    label TEXT,
    doc_id TEXT,
    canonical TEXT,
    noindex INTEGER NOT NULL,
    nofollow INTEGER NOT NULL,
    shell INTEGER NOT NULL,
    truncated INTEGER NOT NULL,
    unusable_links INTEGER NOT NULL,
    session_links INTEGER NOT NULL,
    seconds REAL NOT NULL,
    fetched_at REAL NOT NULL,
    etag TEXT,
    modified TEXT
);
CREATE TABLE blocks (
    first_row INTEGER PRIMARY KEY,
    pages INTEGER NOT NULL,
    segment INTEGER NOT NULL,
    offset INTEGER NOT NULL,
    length INTEGER NOT NULL
);
-- One row for each time that the workspace was written to. A copy is a past state of this workspace
-- if its last run stands here with at least as many commits.
CREATE TABLE runs (
    id INTEGER PRIMARY KEY,
    token TEXT NOT NULL UNIQUE,
    commits INTEGER NOT NULL,
    rows INTEGER NOT NULL,  -- in the vector files at its last commit
    fetched INTEGER NOT NULL,
    started_at REAL NOT NULL,
    committed_at REAL NOT NULL
);
CREATE TABLE flags (name TEXT PRIMARY KEY) WITHOUT ROWID;
"""

#: The pages that no later copy has replaced.
CURRENT_PAGES = "pages JOIN urls ON urls.id = pages.url AND urls.page = pages.row"
#: The URLs that belong to the site, as against a guess of ours that missed.
REAL_URLS = f"(kind != {Kind.GUESSED_SITEMAP} OR outcome = '{Outcome.SITEMAP}')"
#: Among the values of a parameter that is a JSON list.
LISTED = "IN (SELECT value FROM json_each(?))"


def create(path: Path) -> None:
    with replacing(path) as draft:
        connection = sqlite3.connect(draft)
        try:
            connection.executescript(f"PRAGMA journal_mode = OFF; PRAGMA synchronous = OFF; {_SCHEMA}")
        finally:
            connection.close()


def open_read_only(path: Path) -> sqlite3.Connection:
    """Only the writer may write or checkpoint: two connections that do can corrupt SQLite before 3.51.3."""
    return sqlite3.connect(uri_of(path.absolute(), "ro"), uri=True, timeout=30, check_same_thread=False)


class Corrupt(sqlite3.DatabaseError):
    sqlite_errorcode = sqlite3.SQLITE_CORRUPT


def back_up(source: Path, destination: Path) -> None:
    """Copy what is committed. Raises unless the copy passes SQLite's check."""
    with closing(open_read_only(source)) as original, closing(sqlite3.connect(destination)) as copy:
        copy.executescript("PRAGMA journal_mode = OFF; PRAGMA synchronous = OFF")
        original.backup(copy)  # in one step: a stepwise backup starts again at every write
        copy.execute("PRAGMA journal_mode = DELETE")
        if copy.execute("PRAGMA quick_check(1)").fetchall() != [("ok",)]:
            raise Corrupt(f"{source} fails its integrity check")


def is_corruption(error: BaseException) -> bool:
    code = getattr(error, "sqlite_errorcode", 0) & 0xFF
    return code in (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB)
