"""A workspace's pages, as the index takes them."""

import math
import tempfile
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import numpy as np

from analysis.progress import Progress, no_progress
from crawler.storage.derived.cache import Derived
from crawler.storage.workspace import Workspace
from pagekin._search.presenting import document_of
from pagekin._texts import PageTexts
from ranking.index.arrays import Array
from ranking.index.reader import Index
from ranking.index.segment import Document
from ranking.index.store import Source, open_index


def update_index(workspace: Workspace, progress: Progress = no_progress) -> None:
    """Index whichever pages are new."""
    with PageTexts.open(workspace, progress) as texts:
        current_index(workspace, texts, progress)


def current_index(workspace: Workspace, texts: PageTexts, progress: Progress, share: float = 1) -> Index:
    """The workspace's index, brought up to date; or a temporary one of that share of its pages."""
    source = index_source(workspace, texts)
    if share < 1 and len(source.rows):
        rows = source.rows[: math.ceil(share * len(source.rows))]
        return temporary_index(
            replace(source, rows=rows, row_count=int(rows[-1]) + 1, redirects=tuple), progress
        )
    return open_index(workspace.derived, source, progress)


def temporary_index(source: Source, progress: Progress = no_progress) -> Index:
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder:
        return open_index(Derived(Path(folder)), source, progress)


def index_source(workspace: Workspace, texts: PageTexts) -> Source:
    """Each page's own text, without its template's. Pages marked noindex are left out."""

    def documents(rows: Array) -> Iterator[Document]:
        for page, text in texts.searched(rows):
            yield document_of(page.row, page.url, text)

    rows = np.setdiff1d(workspace.rows(), workspace.noindex_rows(), assume_unique=True)
    return Source(texts.stamp, workspace.row_count, rows, documents, workspace.urls.redirected_rows)
