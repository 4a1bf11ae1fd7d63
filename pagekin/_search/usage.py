"""Which result was chosen for which query."""

from collections import Counter
from collections.abc import Iterable
from pathlib import Path

from analysis.errors import PagekinError, UsageError
from crawler.storage.workspace import Workspace
from pagekin._defaults import WORKSPACE, StrPath
from ranking.query import query_key


def record_click(query: str, *, url: str, workspace: StrPath = WORKSPACE) -> None:
    """Record that the stored page at `url` was chosen for `query`."""
    if not query_key(query):
        raise UsageError("A click needs the query that it answers: give one with at least one word.")
    with Workspace.open(Path(workspace)) as opened:
        page = opened.find(url)
        if page is None:
            raise PagekinError(f"{url} is not stored in {opened.folder}: give the URL of a search result.")
        add_clicks(opened, [(query, page.url, 1)])


def add_clicks(workspace: Workspace, clicks: Iterable[tuple[str, str, int]], origin: str = "") -> None:
    """Store (query, URL, count) rows. Those of a named origin replace what it gave before."""
    workspace.clicks.add(((query_key(query), query, url, count) for query, url, count in clicks), origin)


def clicks_for(workspace: Workspace, query: str) -> Counter[int]:
    """How often each current row was chosen for the query, however it was worded."""
    clicks: Counter[int] = Counter()
    for url, count in workspace.clicks.chosen_for(query_key(query)):
        if page := workspace.find(url):
            clicks[page.row] += count
    return clicks
