"""The rows of `export pages` and `export links`."""

from collections.abc import Callable, Iterator
from dataclasses import asdict
from datetime import UTC, datetime
from functools import cache

import numpy as np
from numpy.typing import NDArray

from analysis.content.block_cutting import count_words
from analysis.content.posts import Post
from analysis.page.urls import key_of
from crawler.model.outcomes import Outcome
from crawler.storage.known_urls import KnownUrl
from crawler.storage.workspace import StoredPage, Workspace
from pagekin._clustering.stored import load_clustering
from pagekin._exchange.exported_pages import ExportedPages
from pagekin._exchange.tables import Columns, Row
from pagekin._findings.columns import AuditColumns
from pagekin._search.link_ranks import page_ranks
from pagekin._texts import PageText, PageTexts

PAGE_COLUMNS: Columns = {
    "url": str,
    "status": int,
    "outcome": str,
    "reason": str,
    "redirect": str,
    "depth": int,
    "in_sitemap": bool,
    "change": str,
    "title": str,
    "description": str,
    "language": str,
    "cluster": int,
    "label": str,
    "id": str,
    "pagerank": float,
    "canonical": str,
    "duplicate_of": str,
    "noindex": bool,
    "nofollow": bool,
    "shell": bool,
    "truncated": bool,
    "size": int,
    "seconds": float,
    "fetched_at": str,
    "text": str,
    "main_text": str,
    "headline": str,
    "author": str,
    "published": str,
    "modified": str,
    "type": str,
    "detected_language": str,
    "stale": bool,
    "rendered": bool,
    "comments": str,
    "posts": Post,
    "h1": str,
    "words": int,
    "inlinks": int,
    "indexable": bool,
    "indexable_reason": str,
    "markdown": str,
    "html": str,
}
LINK_COLUMNS: Columns = {"source": str, "target": str, "text": str, "status": int, "rel": str}


def page_rows(pages: ExportedPages, columns: Columns) -> Iterator[Row]:
    """A row for every URL known, in the order in which they were found. Costly columns are made only if wanted."""
    workspace = pages.workspace
    clustering, audit = load_clustering(workspace), AuditColumns(workspace, pages.selection.rows)
    originals, ranks = cache(lambda: _first_copies(workspace)), cache(lambda: page_ranks(workspace))

    def original_of(page: StoredPage) -> str | None:
        row = originals()[page.row]
        return None if row == page.row else next(workspace.pages([row])).url

    costly: dict[str, Callable[[StoredPage, PageText], object]] = {
        "cluster": lambda page, _: clustering.cluster_of(page.row) if clustering else None,
        "pagerank": lambda page, _: float(f"{ranks()[page.row]:.6g}"),
        "duplicate_of": lambda page, _: original_of(page),
        "detected_language": lambda _, text: text.detected_language or None,
        "h1": lambda page, _: audit.marks(page).h1,
        "words": lambda _, text: count_words(text.main_text),
        "markdown": lambda page, text: pages.document(page, text).markdown(),
        "html": lambda page, _: workspace.html(page),
    }

    def fields_of(page: StoredPage, text: PageText) -> tuple[StoredPage, dict[str, object]]:
        wanted = {name: make(page, text) for name, make in costly.items() if name in columns}
        return page, _page_fields(page, text) | wanted

    for visit, made in pages.each("Writing pages", fields_of):
        page, fields = made or (None, {})
        row = dict.fromkeys(PAGE_COLUMNS) | _visit_fields(visit) | fields
        row["indexable"], row["indexable_reason"] = audit.indexability(visit, page)
        row["inlinks"] = audit.inlinks(visit.url) if "inlinks" in columns else None
        yield row


def link_rows(pages: ExportedPages) -> Iterator[Row]:
    """A row for each distinct target of each page, with the first text that links to it."""
    workspace, rows = pages.workspace, pages.selection.rows
    audit = AuditColumns(workspace, rows)
    with PageTexts.open(workspace, pages.progress) as texts:
        found = zip(workspace.pages(rows), workspace.links(rows), texts.iterate(rows), strict=True)
        for done, (page, (_, targets), text) in enumerate(found, 1):
            words = text.link_texts()
            relations = {key_of(url): relation for url, relation in audit.marks(page).relations.items()}
            for url, key in zip(targets, map(key_of, targets), strict=True):
                cells = page.url, url, words.get(key, ""), audit.status(key), relations.get(key)
                yield dict(zip(LINK_COLUMNS, cells, strict=True))
            pages.progress("Writing links", done, len(rows))


def _first_copies(workspace: Workspace) -> NDArray[np.int64]:
    """By row, the earliest current row with the same body."""
    rows = workspace.rows()
    digests = np.fromiter((page.digest for page in workspace.pages()), np.int64, len(rows))
    _, first, group = np.unique(digests, return_index=True, return_inverse=True)
    originals = np.arange(workspace.row_count)
    originals[rows] = rows[first[group]]
    return originals


def _visit_fields(visit: KnownUrl) -> dict[str, object]:
    meaning = None if visit.outcome is Outcome.STORED else visit.outcome.meaning
    return {
        "url": visit.url,
        "status": visit.status,
        "stale": visit.is_stale,
        "outcome": visit.outcome.value,
        "reason": visit.detail or meaning,
        "redirect": visit.redirect,
        "depth": visit.depth,
        "in_sitemap": visit.in_sitemap,
        "change": visit.change,
        "title": "",
        "text": "",
        "main_text": "",
        "comments": "",
        "posts": [],
        "markdown": "",
    }


def _page_fields(page: StoredPage, text: PageText) -> dict[str, object]:
    return {
        "title": text.title,
        "description": text.description,
        "language": text.language,
        "label": page.label,
        "id": page.doc_id,
        "canonical": page.canonical,
        "noindex": page.noindex,
        "nofollow": page.nofollow,
        "shell": page.shell,
        "rendered": bool(page.rendered),
        "truncated": page.truncated,
        "size": page.size,
        "seconds": round(page.seconds, 4),
        "fetched_at": datetime.fromtimestamp(page.fetched_at, UTC).isoformat(timespec="seconds"),
        "text": text.text,
        "main_text": text.main_text,
        "comments": text.comments,
        "posts": text.post_fields(),
        **{name: value or None for name, value in asdict(text.metadata).items()},
    }
