"""Bringing a frontier of an earlier format up to today's.

A frontier names its own format, so one that is restored from an old shadow is migrated like any other.
Each step is one transaction, and bodies and vectors are never touched, so a kill at any point loses nothing.
"""

import sqlite3
from contextlib import closing
from pathlib import Path

from crawler.model.outcomes import FAILED, PASSED_OVER, Outcome
from crawler.storage import schema, seals, spellings
from crawler.storage.folder import FORMAT, Folder
from crawler.storage.shadows import Shadows

_UNASKED = tuple(sorted(map(str, PASSED_OVER | {Outcome.ELSEWHERE})))
# Format 1 kept no history, so all that it holds becomes run 1. A refresh that was under way becomes run 2.
_FROM_1 = f"""
ALTER TABLE urls ADD run INTEGER;
ALTER TABLE urls ADD urgency REAL;
ALTER TABLE urls ADD listed_in INTEGER;
ALTER TABLE urls ADD key TEXT;
UPDATE urls SET key = stored_key(url) WHERE instr(url, '%') AND stored_key(url) IS NOT NULL;
ALTER TABLE pages ADD header_digest INTEGER;
ALTER TABLE pages ADD revalidated INTEGER NOT NULL DEFAULT 0;
ALTER TABLE pages ADD rendered INTEGER NOT NULL DEFAULT 0;
ALTER TABLE blocks ADD block_crc INTEGER;
ALTER TABLE blocks ADD tags_crc INTEGER;
ALTER TABLE blocks ADD structure_crc INTEGER;
{schema.ADDED_IN_FORMAT_2}
INSERT INTO history_visits
SELECT id, 1, iif(page IS NULL, outcome, '{Outcome.STORED}'), status, detail, redirect, page FROM urls
WHERE page IS NOT NULL OR outcome NOT IN {_UNASKED};
INSERT INTO history_runs SELECT * FROM (
    SELECT
        1, iif(EXISTS (SELECT 1 FROM pages WHERE seconds = 0) AND NOT max(fetched), 'import', 'crawl'), 'finished',
        min(started_at) AS started_at, max(committed_at), (SELECT count(*) FROM history_visits),
        (SELECT count(*) FROM pages),
        (SELECT count(*) FROM urls WHERE outcome IN {tuple(sorted(map(str, FAILED)))} AND {schema.REAL_URLS}), '[]'
    FROM runs
) WHERE started_at IS NOT NULL;
INSERT INTO history_runs SELECT 2, 'refresh', 'fetching', committed_at, committed_at, 0, 0, 0, '[]'
FROM history_runs, flags WHERE name = 'refreshing';
DROP TABLE flags;
"""
#: By the format that each starts from.
_STEPS = {1: _FROM_1}


def is_due(frontier: Path) -> bool:
    with closing(schema.open_read_only(frontier)) as connection:
        return _format_of(connection) < FORMAT


def migrate(folder: Folder) -> None:
    """The caller holds the lock, and has found the frontier sound."""
    if not is_due(folder.frontier):
        return
    seals.seal_of(folder.frontier).unlink(missing_ok=True)
    folder.mark(folder.identity())  # first, so that no earlier release writes to what follows
    _run_steps(folder.frontier)
    if folder.frontier_shadow.exists():  # a folder without one is itself a shadow
        Shadows(folder).sync_all()
    seals.seal(folder.frontier)


def migrated_copy(frontier: Path, destination: Path) -> None:
    """For reading a workspace that cannot be written to."""
    schema.back_up(frontier, destination)
    _run_steps(destination)


def _run_steps(frontier: Path) -> None:
    with closing(sqlite3.connect(frontier, timeout=30)) as connection:
        connection.create_function("stored_key", 1, spellings.stored_key, deterministic=True)
        for old in range(_format_of(connection), FORMAT):
            connection.executescript(f"BEGIN; {_STEPS[old]}; PRAGMA user_version = {old + 1}; COMMIT")


def _format_of(frontier: sqlite3.Connection) -> int:
    return int(frontier.execute("PRAGMA user_version").fetchone()[0]) or 1
