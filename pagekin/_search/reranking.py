"""Ranking pages from outside any workspace."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np

from analysis.content.page_text import read_text
from analysis.errors import UsageError
from analysis.page import Page
from analysis.page.urls import parse_seed
from analysis.progress import Progress, no_progress
from crawler.engine import event_loop
from crawler.fetch_list import FetchedPage, fetch_pages
from pagekin._search.engines import ask_engines, is_local
from pagekin._search.presenting import all_stages, document_of, findings, pieces_of, wording_of
from pagekin._search.results import FailedPage, SearchHit, SearchResults
from pagekin._search.synonym_file import read_synonyms
from ranking.embedding import Embedder
from ranking.fusion import reciprocal_rank_fusion
from ranking.index.arrays import Array
from ranking.index.store import index_in_memory
from ranking.meanings import Meanings
from ranking.options import DEFAULT_OPTIONS, RankerOptions, check_ranker
from ranking.query import parse_query
from ranking.rankers import RANKER_FUNCTIONS
from ranking.request import Request, Stage, Wording
from ranking.words import split_words


def rank(
    query: str,
    *,
    urls: Sequence[str] = (),
    engines: Sequence[str] = (),
    ranker: str = "strength",
    explain: bool = False,
    delay: float = 1.0,
    allow_private: bool = False,
    options: RankerOptions = DEFAULT_OPTIONS,
    progress: Progress = no_progress,
) -> SearchResults:
    """Fetch `urls` and the engines' top `options.top` results, and rank them all for the query.

    A public engine's results may not lead to private addresses unless `allow_private` is set.
    """
    text = parse_query(query).text
    _check(text, ranker, delay)
    urls, engines = ([given] if isinstance(given, str) else list(given) for given in (urls, engines))
    if not urls and not engines:
        raise UsageError("There is nothing to rank: give some URLs, --urls FILE or --engine URL.")
    addresses = [parse_seed(url)[0] for url in urls]
    own_synonyms = [] if options.synonyms is None else read_synonyms(options.synonyms)

    lists = event_loop.run(ask_engines(engines, query, options.top, delay)) if engines else []
    merged = dict(list(reciprocal_rank_fusion(lists).items())[: options.top])
    addresses = list(dict.fromkeys([*addresses, *merged]))
    if not addresses:
        return SearchResults(query, ranker, (), 0, "The engine found nothing: try other words.")
    progress("Fetching", 0, len(addresses))
    fetched = fetch_pages(
        addresses, delay=delay, public_only=not (allow_private or all(map(is_local, engines)))
    )
    pages = _FetchedPages([page for page in fetched if page.html is not None])
    failed = tuple(
        FailedPage(page.url, page.outcome.value, page.detail or "") for page in fetched if page.html is None
    )
    count = len(pages.texts)
    if not count:
        return SearchResults(
            query, ranker, (), 0, "No page could be fetched: check the addresses.", failed=failed
        )

    index = index_in_memory(pages.documents)
    options = replace(options, top=count, exact=True)  # a handful of pages cannot say what is a typo
    request = Request(
        index, pages, text, index.live, count, options, own_synonyms, collapse=False, list_all=True
    )
    ranking = RANKER_FUNCTIONS[ranker](request)
    rows = ranking.rows.tolist()
    found = findings(index, ranking, range(count), (pages.texts[row] for row in rows))
    hits = tuple(
        SearchHit(row=row, url=pages.fetched[row].url, **fields)
        for row, fields in zip(rows, found, strict=True)
    )
    stages = (*_engine_stages(lists, merged), *all_stages(ranking, hits)) if explain else ()
    return SearchResults(
        query, ranker, hits, count, stages=stages, failed=failed, given_order=tuple(merged or addresses)
    )


def _check(text: str, ranker: str, delay: float) -> None:
    check_ranker(ranker)
    if ranker in ("pagerank", "usage"):
        raise UsageError(f"The {ranker} ranker needs a whole site: crawl it, and use `pagekin search`.")
    if not split_words(text):
        raise UsageError("The query has no words to rank by: use letters or digits.")
    if not 0 <= delay < math.inf:
        raise UsageError(f"--delay cannot be {delay}: give 0 or more seconds.")


def _engine_stages(lists: list[list[str]], merged: Mapping[str, float]) -> list[Stage]:
    columns = ("page", *(f"engine {number}" for number in range(1, len(lists) + 1)), "merged")
    rows = tuple(
        (url, *(str(urls.index(url) + 1) if url in urls else "" for urls in lists), f"{score:.4f}")
        for url, score in merged.items()
    )
    return [
        Stage("Engines", "Each engine's ranks, merged as the sum of 1 / (60 + rank).", columns, rows)
    ] * bool(rows)


class _FetchedPages:
    """A handful of pages, with no clicks and no link graph to speak of."""

    def __init__(self, fetched: list[FetchedPage]) -> None:
        self.fetched = fetched
        self.texts = [read_text(Page.from_html(page.html or "", page.final_url)) for page in fetched]
        self.documents = [
            document_of(row, page.final_url, self.texts[row]) for row, page in enumerate(fetched)
        ]

    def wording(self, row: int) -> Wording:
        page = self.fetched[row]
        return wording_of(page.url, self.texts[row], len((page.html or "").encode(errors="replace")))

    def link_ranks(self) -> Array:
        return np.ones(len(self.fetched))

    def clicks(self, text: str) -> Mapping[int, int]:
        return {}

    def meanings(self, options: RankerOptions) -> Meanings:
        embed = Embedder(str(options.model)).embed
        pages = [np.array([embed(piece) for _, piece in pieces_of(text)]) for text in self.texts]
        return Meanings(embed, pages, np.arange(len(pages)))
