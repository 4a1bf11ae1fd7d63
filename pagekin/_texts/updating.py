"""Bring the text cache up to date. Each step commits as it goes, so an interrupted update resumes."""

from functools import lru_cache
from itertools import islice

import numpy as np

from analysis.content.page_text import read_text
from analysis.page import Page
from analysis.page.urls import host_of
from analysis.progress import Progress
from crawler.storage.workspace import Workspace
from pagekin._texts.learning import has_clustering, learn_sites
from pagekin._texts.records import RecordCodec
from pagekin._texts.store import TextStore

_LISTING_BATCH = 10_000
_READING_BATCH = 500


def matches(store: TextStore, workspace: Workspace) -> bool:
    """Whether the cache is of this version and these pages. A restored frontier may have reused rows."""
    if store.state() is None:
        return False
    last = store.last_listed(below=workspace.row_count)
    return last is None or all(str(page.digest) == last[1] for page in workspace.pages([last[0]]))


def is_current(store: TextStore, workspace: Workspace) -> bool:
    state = store.state()
    if state is None or not state.complete or state.row_count < workspace.row_count:
        return False
    return matches(store, workspace) and (state.clustered or not has_clustering(workspace))


def update(store: TextStore, workspace: Workspace, progress: Progress) -> None:
    state = store.state() or store.create()
    _list_new_pages(store, workspace, state.row_count)
    clustered = learn_sites(store, workspace, progress, had_clustering=state.clustered)
    finished = _read_pages(store, workspace, progress)
    store.finish(complete=finished, clustered=clustered)


def _list_new_pages(store: TextStore, workspace: Workspace, listed: int) -> None:
    if listed >= workspace.row_count:
        return
    rows = workspace.rows()
    pages = workspace.pages(rows[rows >= listed])
    while batch := list(islice(pages, _LISTING_BATCH)):
        store.list_pages([(p.row, host_of(p.url), str(p.digest)) for p in batch], batch[-1].row + 1)
    store.list_pages([], workspace.row_count)


def _read_pages(store: TextStore, workspace: Workspace, progress: Progress) -> bool:
    """Returns False if a process with a later view of the crawl has left pages that we cannot see."""
    unread = np.fromiter(store.unread_rows(), dtype=np.int64)
    rows = np.intersect1d(unread, workspace.rows())
    boilerplate = lru_cache(maxsize=256)(store.boilerplate)
    codec = RecordCodec()
    for done in range(0, len(rows), _READING_BATCH):
        progress("Reading text", done, len(rows))
        records = []
        for page in workspace.pages(rows[done : done + _READING_BATCH]):
            text = read_text(Page.from_html(workspace.html(page), page.url), boilerplate(host_of(page.url)))
            records.append((page.row, codec.pack_text(text)))
        store.add_records(records)
    if len(rows):
        progress("Reading text", len(rows), len(rows))
    return not (unread >= workspace.row_count).any()
