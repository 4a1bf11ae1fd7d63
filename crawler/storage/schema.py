"""The frontier's tables."""

import sqlite3
from contextlib import closing
from pathlib import Path

from crawler.model.outcomes import Outcome
from crawler.model.targets import Kind
from crawler.storage.folder import FORMAT, replacing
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
    page INTEGER,  -- the row of its last good copy, while the four columns above say what the server said last
    change TEXT,   -- what the latest refresh found: new, changed, unchanged or gone
    run INTEGER,   -- the last that asked for it
    urgency REAL,  -- in a refresh, these go first, the greatest before the others
    listed_in INTEGER,  -- the last refresh that found it in a sitemap
    key TEXT  -- see spellings.py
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
    modified TEXT,
    header_digest INTEGER,  -- NULL where format 1 stored the page
    revalidated INTEGER NOT NULL DEFAULT 0,  -- the two validators are newer than those in its block
    rendered INTEGER NOT NULL DEFAULT 0
);
CREATE TABLE blocks (
    first_row INTEGER PRIMARY KEY,
    pages INTEGER NOT NULL,
    segment INTEGER NOT NULL,
    offset INTEGER NOT NULL,
    length INTEGER NOT NULL,
    block_crc INTEGER,  -- NULL where format 1 stored the block
    tags_crc INTEGER,
    structure_crc INTEGER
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
"""
#: The tables, indexes and triggers that format 1 lacks.
ADDED_IN_FORMAT_2 = """
CREATE INDEX keys ON urls (key) WHERE key IS NOT NULL;
CREATE INDEX urgent ON urls (host, urgency) WHERE outcome IS NULL AND urgency IS NOT NULL;
-- The runs that users see. One that is interrupted and resumed has several rows in `runs`, and one here.
CREATE TABLE history_runs (
    run INTEGER PRIMARY KEY,
    command TEXT NOT NULL,  -- crawl, refresh or import
    stage TEXT NOT NULL,    -- fetching, fetched or finished
    started_at REAL NOT NULL,
    committed_at REAL NOT NULL,
    visited INTEGER NOT NULL,
    stored INTEGER NOT NULL,  -- new copies
    errors INTEGER NOT NULL,
    outages TEXT NOT NULL DEFAULT '[]'
);
-- How a URL stood after a run, if that differs from its row before.
CREATE TABLE history_visits (
    url INTEGER NOT NULL,
    run INTEGER NOT NULL,
    outcome TEXT NOT NULL,
    status INTEGER,
    detail TEXT,
    redirect TEXT,
    page INTEGER,  -- names no row of `pages` once that copy is compacted away or lost
    PRIMARY KEY (url, run)
) WITHOUT ROWID;
CREATE TRIGGER keep_history AFTER UPDATE OF run ON urls
WHEN new.run IS NOT NULL AND new.outcome IS NOT NULL AND (new.outcome, new.status, new.redirect, new.page) IS NOT (
    SELECT outcome, status, redirect, page FROM history_visits WHERE url = new.id ORDER BY run DESC LIMIT 1
) BEGIN
    INSERT OR REPLACE INTO history_visits
    VALUES (new.id, new.run, new.outcome, new.status, new.detail, new.redirect, new.page);
END;
-- What `history_visits` does not say of how the run before the latest ended. See earlier_state.py.
CREATE TABLE history_endings (
    only_row INTEGER PRIMARY KEY,
    run INTEGER NOT NULL,
    last_url INTEGER,
    in_sitemap TEXT NOT NULL,  -- a JSON list of ids
    checks TEXT NOT NULL       -- a JSON list of the rows of `checks`
);
-- The columns are those of crawler.model.verdicts.Verdict.
CREATE TABLE render_verdicts (
    number INTEGER PRIMARY KEY,
    example TEXT NOT NULL,
    scripts TEXT NOT NULL,
    layout TEXT NOT NULL,        -- hexadecimal
    placeholders TEXT NOT NULL,  -- a JSON list
    needs_browser INTEGER NOT NULL,
    reason TEXT NOT NULL,
    visits INTEGER NOT NULL,
    compared INTEGER NOT NULL,
    changed INTEGER NOT NULL,
    calm INTEGER NOT NULL,
    loads_data INTEGER NOT NULL,
    checked_at REAL NOT NULL
);
-- How the assets and outside links answered that --check asked about.
CREATE TABLE checks (
    url TEXT PRIMARY KEY,  -- as its key, like the others here
    outcome TEXT NOT NULL,
    status INTEGER,
    detail TEXT,
    redirect TEXT,
    loads TEXT,  -- of a style sheet: JSON pairs of a URL and whether that is a sheet
    refresh INTEGER NOT NULL  -- the run of the last refresh before it, or 0
) WITHOUT ROWID;
-- One row: the checks that have been brought to their end, and after which run.
CREATE TABLE finished_checks (names TEXT NOT NULL, run INTEGER);
-- How often the rows were numbered anew. Files of two generations do not fit each other.
CREATE TABLE compactions (at REAL NOT NULL);
"""

#: The pages that no later copy has replaced.
CURRENT_PAGES = "pages JOIN urls ON urls.id = pages.url AND urls.page = pages.row"
#: The URLs that belong to the site, as against a guess of ours that missed.
REAL_URLS = f"(kind != {Kind.GUESSED_SITEMAP} OR outcome IN ('{Outcome.SITEMAP}', '{Outcome.TOO_LARGE}'))"
#: Among the values of a parameter that is a JSON list.
LISTED = "IN (SELECT value FROM json_each(?))"


def create(path: Path) -> None:
    with replacing(path) as draft:
        connection = sqlite3.connect(draft)
        try:
            connection.executescript(
                f"PRAGMA journal_mode = OFF; PRAGMA synchronous = OFF; PRAGMA user_version = {FORMAT}"
            )
            connection.executescript(_SCHEMA + ADDED_IN_FORMAT_2)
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
    if isinstance(error, UnicodeDecodeError):  # SQLite's complaint quotes the damaged bytes
        return True
    code = getattr(error, "sqlite_errorcode", 0) & 0xFF
    return code in (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB)
