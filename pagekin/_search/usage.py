"""Which result was chosen for which query. Clicks are the user's data, and outlive the index."""

import sqlite3
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from analysis.errors import PagekinError, UsageError
from crawler.storage.workspace import Workspace
from pagekin._defaults import WORKSPACE, StrPath
from ranking.query import query_key

_FILE = "clicks.sqlite"
_SCHEMA = """
CREATE TABLE IF NOT EXISTS clicks (
    key TEXT, url TEXT, origin TEXT, query TEXT, count INTEGER, PRIMARY KEY (key, url, origin, query)
) WITHOUT ROWID"""
_ADD = "INSERT INTO clicks VALUES (?, ?, ?, ?, ?) ON CONFLICT DO UPDATE SET count = count + excluded.count"


def record_click(query: str, *, url: str, workspace: StrPath = WORKSPACE) -> None:
    """Record that the stored page at `url` was chosen for `query`."""
    if not query_key(query):
        raise UsageError("A click needs the query that it answers: give one with at least one word.")
    with Workspace.open(Path(workspace)) as opened:
        page = opened.find(url)
        if page is None:
            raise PagekinError(f"{url} is not stored in {opened.folder}: give the URL of a search result.")
        add_clicks(opened, [(query, page.url, 1)])


@contextmanager
def _database(workspace: Workspace) -> Iterator[sqlite3.Connection]:
    path = workspace.user_data / _FILE
    try:
        path.parent.mkdir(exist_ok=True)
        # A rollback journal, unlike a write-ahead log, is safe with several writers in every SQLite.
        with closing(sqlite3.connect(path, timeout=30)) as database, database:
            database.execute(_SCHEMA)
            yield database
    except (OSError, sqlite3.Error) as error:
        raise PagekinError(
            f"The clicks in {path} cannot be used ({error}): check its permissions, or restore or remove it."
        ) from error


def add_clicks(workspace: Workspace, clicks: Iterable[tuple[str, str, int]], origin: str = "") -> None:
    """Store (query, URL, count) rows. Those of a named origin replace what it gave before."""
    with _database(workspace) as database:
        if origin:
            database.execute("DELETE FROM clicks WHERE origin = ?", (origin,))
        for query, url, count in clicks:
            database.execute(
                _ADD, (query_key(query), url, origin, query.encode(errors="replace").decode(), count)
            )


def clicks_for(workspace: Workspace, query: str) -> Counter[int]:
    """How often each current row was chosen for the query, however it was worded."""
    clicks: Counter[int] = Counter()
    if (workspace.user_data / _FILE).exists():
        with _database(workspace) as database:
            select = "SELECT url, sum(count) FROM clicks WHERE key = ? GROUP BY url"
            chosen = database.execute(select, (query_key(query),)).fetchall()
        for url, count in chosen:
            if page := workspace.find(url):
                clicks[page.row] += count
    return clicks
