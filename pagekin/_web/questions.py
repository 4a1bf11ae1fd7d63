"""What the pages and the JSON API both ask of a workspace, read from a request."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Self

from aiohttp import web

from analysis.errors import UsageError
from analysis.page.urls import key_of
from crawler.storage.workspace import StoredPage
from pagekin._clustering.user_names import rename_cluster
from pagekin._search.results import SearchChunk, SearchHit, SearchResults
from pagekin._texts import PageText
from pagekin._web.legend import Group
from pagekin._web.library import Library, View

LIBRARY = web.AppKey("library", Library)
LONGEST_NAME = 80
MOST_HITS = 1000
_QUICK_HITS = 30
_MOST_CHUNKS = 100
_SIMILAR = 8


@dataclass(frozen=True)
class Search:
    q: str
    ranker: str
    cluster: int | None
    site: str | None
    limit: int
    offset: int
    topics: bool
    explain: bool

    @classmethod
    def of(cls, asked: Mapping[str, str]) -> Self:
        topics = _flag(asked, "topics")
        limit = number(asked, "limit")
        if limit is not None and limit > MOST_HITS:
            raise UsageError(f"limit cannot be {limit}: ask for up to {MOST_HITS:,} at a time, with offset.")
        return cls(
            asked.get("q", "").strip(),
            asked.get("ranker") or "default",
            number(asked, "cluster"),
            asked.get("site") or None,
            (30 if topics else 10) if limit is None else limit,
            number(asked, "offset") or 0,
            topics,
            _flag(asked, "explain"),
        )

    @property
    def is_slow(self) -> bool:
        return self.limit > _QUICK_HITS or self.ranker not in ("default", "bm25")

    def chunks(self, view: View) -> list[SearchChunk]:
        self._check_ready(view)
        if self.offset or self.limit > _MOST_CHUNKS:
            raise UsageError(
                f"Chunks come in one answer: give a limit of up to {_MOST_CHUNKS}, and no offset."
            )
        return view.searcher.chunks(
            self.q, limit=self.limit, ranker=self.ranker, cluster=self.cluster, site=self.site
        )

    def _check_ready(self, view: View) -> None:
        if self.ranker == "hybrid" and self.ranker not in view.searcher.rankers():
            raise UsageError(
                "hybrid must embed every page first: run `pagekin search --ranker hybrid WORDS` once."
            )

    def run(self, view: View) -> SearchResults:
        self._check_ready(view)
        return view.searcher.search(
            self.q,
            limit=self.limit,
            offset=self.offset,
            ranker=self.ranker,
            cluster=self.cluster,
            site=self.site,
            explain=self.explain,
            topics=self.topics,
        )


def number(asked: Mapping[str, str], name: str) -> int | None:
    text = asked.get(name, "").strip()
    if text and not re.fullmatch(r"-?[0-9]{1,9}", text):
        raise UsageError(f"{name} cannot be {text[:40]!r}: give a whole number.")
    return int(text) if text else None


def _flag(asked: Mapping[str, str], name: str) -> bool:
    return asked.get(name, "").lower() not in ("", "0", "false", "no", "off")


@dataclass(frozen=True)
class PageFacts:
    page: StoredPage
    text: PageText
    cluster: int | None
    #: Each target, and the first words that link to it.
    links: list[tuple[str, str]]
    similar: list[SearchHit]


def stored_page(view: View, url: str) -> StoredPage:
    if not url:
        raise UsageError("No page is named: give its address as url.")
    if page := view.workspace.find(url):
        return page
    raise web.HTTPNotFound(text="That page is not stored here: take its address from a search result.")


def page_facts(view: View, url: str) -> PageFacts:
    page = stored_page(view, url)
    text = view.texts.get(page.row)
    [(_, targets)] = view.workspace.links([page.row])
    words = text.link_texts()
    return PageFacts(
        page,
        text,
        view.clustering.cluster_of(page.row) if view.clustering else None,
        [(target, words.get(key_of(target), "")) for target in targets if target != page.url],
        view.searcher.similar(page.row, limit=_SIMILAR),
    )


def group_of(view: View, cluster: int) -> Group:
    if cluster not in view.groups:
        raise web.HTTPNotFound(
            text=f"There is no cluster {cluster}: the pages may have been clustered again."
        )
    return view.groups[cluster]


def rename(view: View, cluster: int, name: str) -> Group:
    group_of(view, cluster)
    if len(name) > LONGEST_NAME:
        raise UsageError(f"That name has {len(name):,} characters: keep it to {LONGEST_NAME}.")
    rename_cluster(cluster, name=name, workspace=view.workspace.folder)
    view.read_clustering()
    return group_of(view, cluster)
