"""The PageRank of a workspace's pages."""

import zlib
from array import array

import numpy as np
from numpy.typing import NDArray

from crawler.storage.derived.cache import Entry
from crawler.storage.workspace import Workspace
from pagekin._search.link_import import link_pairs, saved_links


def page_ranks(workspace: Workspace) -> NDArray[np.float64]:
    """By row: a mean of 1 over the current pages, and 0 for retired rows."""
    rows, imported = workspace.rows(), saved_links(workspace)

    def make() -> Entry:
        ranks = np.zeros(workspace.row_count)
        ranks[rows] = _compute(workspace, link_pairs(imported))
        return {"ranks": ranks}

    made_from = f"{workspace.row_count} {zlib.crc32(rows.tobytes())} {zlib.crc32(imported)}"
    return np.asarray(workspace.derived.entry("pagerank", made_from, make)["ranks"])


def _compute(workspace: Workspace, imported: list[tuple[str, str]]) -> NDArray[np.float64]:
    from ranking.pagerank import pagerank  # scipy is slow to import

    rows = workspace.rows()
    places = {page.url: place for place, page in enumerate(workspace.pages())}
    places |= {url: int(rows.searchsorted(row)) for url, row in workspace.urls.redirected_rows()}
    targets, counts = array("i"), []
    for _, urls in workspace.links():
        stored = [place for place in map(places.get, urls) if place is not None]
        targets.fromlist(stored)
        counts.append(len(stored))
    sources = np.arange(len(rows), dtype=np.int32).repeat(np.array(counts, np.int64))
    more = [
        (places[source], places[target])
        for source, target in imported
        if source in places and target in places
    ]
    links = np.hstack(
        [[sources, np.frombuffer(targets, np.int32)], np.array(more, np.int32).reshape(-1, 2).T]
    )
    return pagerank(links[0], links[1], len(rows))
