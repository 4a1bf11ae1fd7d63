"""The PageRank of a workspace's pages."""

import zlib
from array import array
from contextlib import suppress
from zipfile import BadZipFile

import numpy as np
from numpy.typing import NDArray

from analysis.errors import PagekinError
from crawler.storage.workspace import Workspace
from pagekin._output_files import open_output


def page_ranks(workspace: Workspace) -> NDArray[np.float64]:
    """By row: a mean of 1 over the current pages, and 0 for retired rows."""
    rows = workspace.rows()
    newest = [page.digest for page in workspace.pages(rows[-1:])]
    stamp = np.array([workspace.row_count, zlib.crc32(rows.tobytes()), *newest])
    path = workspace.derived / "pagerank.npz"
    with suppress(OSError, ValueError, KeyError, EOFError, BadZipFile), path.open("rb") as file:
        saved = np.load(file)
        if np.array_equal(saved["stamp"], stamp):
            return np.asarray(saved["ranks"], np.float64)
    ranks = np.zeros(workspace.row_count)
    ranks[rows] = _compute(workspace)
    # Without the file, the ranks are only slower to get next time.
    with suppress(PagekinError), open_output(path, binary=True) as file:
        np.savez(file, stamp=stamp, ranks=ranks)
    return ranks


def _compute(workspace: Workspace) -> NDArray[np.float64]:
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
    return pagerank(sources, np.frombuffer(targets, np.int32), len(rows))
