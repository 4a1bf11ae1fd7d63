"""The rows of `export pages` and `export links`."""

from collections.abc import Iterator
from dataclasses import asdict
from datetime import UTC, datetime
from itertools import islice

import numpy as np
from numpy.typing import NDArray

from analysis.progress import Progress
from crawler.model.outcomes import Outcome
from crawler.storage.known_urls import KnownUrl
from crawler.storage.workspace import StoredPage, Workspace
from pagekin._clustering.stored import load_clustering
from pagekin._exchange.tables import Columns, Row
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
}
LINK_COLUMNS: Columns = {"source": str, "target": str, "text": str}
_BATCH = 1000


def page_rows(workspace: Workspace, progress: Progress) -> Iterator[Row]:
    """A row for every URL known, in the order in which they were found."""
    clustering = load_clustering(workspace)
    originals = _first_copies(workspace)
    done = 0
    with PageTexts.open(workspace, progress) as texts:
        ranks = page_ranks(workspace)
        visits = iter(workspace.urls)
        while batch := list(islice(visits, _BATCH)):
            rows = [visit.row for visit in batch if visit.row is not None]
            pages = {page.row: page for page in workspace.pages({*rows, *originals[rows].tolist()})}
            page_texts = texts.iterate(rows)
            for visit in batch:
                row = dict.fromkeys(PAGE_COLUMNS) | _visit_fields(visit)
                if visit.row is not None:
                    original = pages[originals[visit.row]]
                    row |= _page_fields(pages[visit.row], next(page_texts))
                    row["cluster"] = clustering.cluster_of(visit.row) if clustering else None
                    row["pagerank"] = float(f"{ranks[visit.row]:.6g}")
                    row["duplicate_of"] = original.url if original.row != visit.row else None
                yield row
            done += len(rows)
            progress("Writing pages", done, len(workspace.rows()))


def link_rows(workspace: Workspace, progress: Progress) -> Iterator[Row]:
    """A row for each distinct target of each page, with the first text that links to it."""
    with PageTexts.open(workspace, progress) as texts:
        pages = zip(workspace.pages(), workspace.links(), texts.iterate(), strict=True)
        for done, (page, (_, targets), text) in enumerate(pages, 1):
            words = dict(reversed(text.anchors))
            yield from ({"source": page.url, "target": url, "text": words.get(url, "")} for url in targets)
            progress("Writing links", done, len(workspace.rows()))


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
        "truncated": page.truncated,
        "size": page.size,
        "seconds": round(page.seconds, 4),
        "fetched_at": datetime.fromtimestamp(page.fetched_at, UTC).isoformat(timespec="seconds"),
        "text": text.text,
        "main_text": text.main_text,
        **{name: value or None for name, value in asdict(text.metadata).items()},
        "detected_language": text.detected_language or None,
    }
