"""Searching a workspace."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Self

import numpy as np

from analysis.errors import UsageError
from analysis.progress import Progress, no_progress
from pagekin._defaults import WORKSPACE, StrPath
from pagekin._search.presenting import all_stages, findings, own_text, page_language
from pagekin._search.results import SearchChunk, SearchHit, SearchResults, Topic
from pagekin._search.snapshot import Snapshot
from pagekin._search.synonym_file import read_synonyms
from ranking.index.arrays import Array
from ranking.options import DEFAULT_OPTIONS, RANKERS, RankerOptions, check_ranker
from ranking.query import Query, parse_query
from ranking.rankers import RANKER_FUNCTIONS
from ranking.request import Ranking, Request
from ranking.selection import allowed_rows, is_code, on_site
from ranking.spelling import suggestions, with_words_replaced
from ranking.topics import group_by_topic, telling_words

_DUPLICATES_LISTED = 20


def search(
    query: str,
    *,
    workspace: StrPath = WORKSPACE,
    limit: int = 10,
    ranker: str = "default",
    cluster: int | None = None,
    site: str | None = None,
    explain: bool = False,
    topics: bool = False,
    options: RankerOptions = DEFAULT_OPTIONS,
    progress: Progress = no_progress,
) -> SearchResults:
    """Search a workspace, building or updating its index if need be. For many queries, use a `Searcher`."""
    with Searcher(workspace, options=options, progress=progress) as searcher:
        return searcher.search(
            query, limit=limit, ranker=ranker, cluster=cluster, site=site, explain=explain, topics=topics
        )


class Searcher:
    """A workspace held open for searching, by one thread at a time. It sees the pages stored by then."""

    def __init__(
        self,
        workspace: StrPath = WORKSPACE,
        *,
        options: RankerOptions = DEFAULT_OPTIONS,
        progress: Progress = no_progress,
    ) -> None:
        self._options = options
        self._synonyms = [] if options.synonyms is None else read_synonyms(options.synonyms)
        self._progress = progress
        self._pages = Snapshot(Path(workspace), progress)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self._pages.close()

    def refresh(self) -> None:
        """Take in the pages and the clustering stored since. Clicks always count at once."""
        self._pages = self._pages.renewed()

    def sites(self) -> list[tuple[str, int]]:
        """Each host and its number of pages, largest first."""
        names, by_row = self._pages.index.hosts
        pages = np.bincount(by_row[self._pages.index.live], minlength=len(names)).tolist()
        found = [(name, count) for name, count in zip(names, pages, strict=True) if name and count]
        return sorted(found, key=lambda site: -site[1])

    def rankers(self) -> list[str]:
        """The rankers that can answer promptly. `hybrid` is among them once it has been used here."""
        from pagekin._search.embeddings import is_prepared

        ready = is_prepared(self._pages.workspace, self._pages.index, str(self._options.model))
        return [name for name in RANKERS if name != "hybrid" or ready]

    def search(
        self,
        query: str,
        *,
        limit: int = 10,
        offset: int = 0,
        ranker: str = "default",
        cluster: int | None = None,
        site: str | None = None,
        explain: bool = False,
        topics: bool = False,
        operators: bool = True,
    ) -> SearchResults:
        """`explain` adds the ranking's stages, and `topics` groups the hits.

        With `operators` off, quotes, `-` and `site:` are ordinary punctuation.
        """
        _check(ranker, limit, offset)
        request = self._request(query, offset + limit, cluster, site, operators=operators)
        ranking = RANKER_FUNCTIONS[ranker](request)
        hits = self._hits(ranking, range(offset, min(offset + limit, len(ranking.rows))), request.allowed)
        return SearchResults(
            query,
            ranker,
            hits,
            ranking.total,
            notice=None if hits else _notice(request, ranking),
            topics=self._topics(hits) if topics else (),
            stages=all_stages(ranking, hits) if explain else (),
            searched_for=with_words_replaced(query, ranking.intent.mended) if ranking.intent.mended else None,
        )

    def chunks(
        self,
        query: str,
        *,
        limit: int = 10,
        ranker: str = "default",
        cluster: int | None = None,
        site: str | None = None,
        operators: bool = True,
    ) -> list[SearchChunk]:
        """The best chunks of the best pages, as context for a language model. A page may give several."""
        from pagekin._search.chunk_search import best_chunks, pages_needed

        _check(ranker, limit, 0)
        request = self._request(query, pages_needed(limit), cluster, site, operators=operators)
        return best_chunks(self._pages, RANKER_FUNCTIONS[ranker](request), limit)

    def suggest(self, typed: str, *, limit: int = 8) -> list[str]:
        """What someone who has typed this far may mean: the text with its last word completed or corrected."""
        _check("default", limit, 0)
        return suggestions(self._pages.index, typed, limit)

    def run(
        self,
        query: str,
        *,
        limit: int = 1000,
        ranker: str = "default",
        cluster: int | None = None,
        site: str | None = None,
        operators: bool = False,
    ) -> list[tuple[str, float]]:
        """Names and scores only, for evaluation. A page's name is its imported id, or else its URL.

        Duplicates are all listed, since judgements name each of them.
        """
        _check(ranker, limit, 0)
        request = self._request(query, limit, cluster, site, operators=operators)
        ranking = RANKER_FUNCTIONS[ranker](replace(request, collapse=False))
        scores: dict[str, float] = {}
        for name, score in zip(
            self._pages.names(ranking.rows[:limit]), ranking.scores.tolist(), strict=False
        ):
            scores.setdefault(name, score)
        return list(scores.items())

    def similar(self, row: int, *, limit: int = 10) -> list[SearchHit]:
        """The pages closest in wording to the one at a hit's `row`."""
        index = self._pages.index
        if not (0 <= row < index.size and index.live[row]):
            return []
        text = self._pages.texts.get(row)
        words = telling_words(index, text.title, own_text(text), page_language(text))
        request = self._request(" ".join(words), limit, None, None, operators=False)
        request = replace(request, allowed=request.allowed & (index.originals != index.originals[row]))
        ranking = RANKER_FUNCTIONS["bm25"](request)
        return list(self._hits(ranking, range(len(ranking.rows)), request.allowed))

    def _request(
        self, typed: str, count: int, cluster: int | None, site: str | None, *, operators: bool
    ) -> Request:
        pages = self._pages
        query = parse_query(typed, partial(is_code, pages.index)) if operators else Query(typed)
        allowed = allowed_rows(pages.index, query, pages.urls)
        if cluster is not None:
            allowed &= pages.in_cluster(cluster)
        if site:
            allowed &= on_site(pages.index, site, pages.urls)
        # With a filter and nothing to rank by, the pages that pass the filter are the answer.
        filtered = cluster is not None or site or query != Query(query.text)
        list_all = bool(filtered) and not query.text.strip()
        request = Request(pages.index, pages, query.text, allowed, count, self._options, self._synonyms)
        quoted = frozenset(word for phrase in query.phrases for word in phrase)
        return replace(request, list_all=list_all, quoted=quoted, typed=typed)

    def _hits(self, ranking: Ranking, places: range, allowed: Array) -> tuple[SearchHit, ...]:
        pages, rows = self._pages, ranking.rows[places.start : places.stop]
        copies = self._copies(rows, allowed)
        found = findings(pages.index, ranking, places, pages.texts.iterate(rows))
        return tuple(
            SearchHit(
                row=page.row,
                url=page.url,
                cluster=pages.clustering.cluster_of(page.row) if pages.clustering else None,
                doc_id=page.doc_id,
                duplicates=tuple(pages.urls(others[:_DUPLICATES_LISTED].tolist())),
                duplicate_count=len(others),
                **fields,
            )
            for page, others, fields in zip(pages.workspace.pages(rows), copies, found, strict=True)
        )

    def _copies(self, rows: Array, allowed: Array) -> list[Array]:
        originals = self._pages.index.originals
        if not self._pages.index.has_copies:
            return [rows[:0]] * len(rows)
        shown = np.zeros(len(originals), bool)
        shown[originals[rows]] = True
        others = np.setdiff1d(np.flatnonzero(shown.take(originals) & allowed), rows, assume_unique=True)
        groups = originals[others]
        return [others[groups == group] for group in originals[rows].tolist()]

    def _topics(self, hits: Sequence[SearchHit]) -> tuple[Topic, ...]:
        rows = np.array([hit.row for hit in hits], np.int64)
        texts = [
            (text.title, own_text(text), page_language(text)) for text in self._pages.texts.iterate(rows)
        ]
        groups = group_by_topic(self._pages.index, rows, texts)
        return tuple(Topic(label, tuple(hits[place].rank for place in places)) for label, places in groups)


def _check(ranker: str, limit: int, offset: int) -> None:
    check_ranker(ranker)
    if limit < 1:
        raise UsageError(f"The number of results cannot be {limit}: ask for 1 or more.")
    if offset < 0:
        raise UsageError(f"The offset cannot be {offset}: give 0 or more.")


def _notice(request: Request, ranking: Ranking) -> str:
    if not request.index.page_count:
        return "The workspace holds no pages yet, or only ones marked noindex: crawl a site or import some."
    if ranking.total:
        return f"The results end at number {ranking.total:,}: go back to an earlier page of them."
    if not request.words and not request.list_all:
        return "The query has no words to search for: use letters or digits."
    if np.count_nonzero(request.allowed) < request.index.page_count:
        return "No page matches: try without the quotes, exclusions or filters."
    return "No page matches: check the spelling, or try other words."
