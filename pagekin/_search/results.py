"""What a search returns. Every string is plain text, and may come from a stranger's page."""

from collections.abc import Iterator
from dataclasses import dataclass
from urllib.parse import quote

from ranking.request import Stage

_SAFE_IN_FRAGMENT = "!$&'()*+,;=:@/?"


@dataclass(frozen=True)
class SearchHit:
    """One result. `highlights` are the (start, end) offsets of the query's words in `snippet`."""

    rank: int
    row: int
    url: str
    title: str
    score: float
    snippet: str
    highlights: tuple[tuple[int, int], ...]
    cluster: int | None = None
    doc_id: str | None = None
    #: The URLs of some of the copies that were folded into this result.
    duplicates: tuple[str, ...] = ()
    #: What the score is made of.
    parts: tuple[tuple[str, float], ...] = ()
    #: The heading of the section that matches best, and the id that scrolls to it. Either may be empty.
    heading: str = ""
    anchor: str = ""
    #: How many copies there are in all.
    duplicate_count: int = 0

    @property
    def link(self) -> str:
        """The address of that section."""
        return link_to(self.url, self.anchor)


def link_to(url: str, anchor: str) -> str:
    return (
        f"{url}#{quote(anchor, safe=_SAFE_IN_FRAGMENT, errors='replace')}"
        if anchor and "#" not in url
        else url
    )


@dataclass(frozen=True)
class SearchChunk:
    """A chunk that answers a query. But for `rank` and `score`, its fields are those of `export chunks`."""

    rank: int
    score: float
    id: str
    url: str
    page: str
    title: str
    headings: tuple[str, ...]
    position: int
    markdown: str
    text: str


@dataclass(frozen=True)
class Topic:
    """A group of hits on one subject."""

    label: str
    ranks: tuple[int, ...]


@dataclass(frozen=True)
class FailedPage:
    """A page that `rank` could not fetch. `outcome` is one of the crawler's."""

    url: str
    outcome: str
    detail: str


@dataclass(frozen=True)
class SearchResults:
    """The hits, best first. It can be iterated, indexed and measured like a list of them."""

    query: str
    ranker: str
    hits: tuple[SearchHit, ...]
    #: How many results there are in all.
    total: int
    #: When there are no hits, a sentence that says why.
    notice: str | None = None
    topics: tuple[Topic, ...] = ()
    stages: tuple[Stage, ...] = ()
    failed: tuple[FailedPage, ...] = ()
    #: What was searched for in place of the query, if a typo was mended or half a word completed.
    searched_for: str | None = None
    #: From `rank`: the URLs before ranking, in the engines' merged order, or else as they were given.
    given_order: tuple[str, ...] = ()

    def __iter__(self) -> Iterator[SearchHit]:
        return iter(self.hits)

    def __len__(self) -> int:
        return len(self.hits)

    def __getitem__(self, place: int) -> SearchHit:
        return self.hits[place]
