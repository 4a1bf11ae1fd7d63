"""What a search returns. Every string is plain text, and may come from a stranger's page."""

from collections.abc import Iterator
from dataclasses import dataclass

from ranking.request import Stage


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

    def __iter__(self) -> Iterator[SearchHit]:
        return iter(self.hits)

    def __len__(self) -> int:
        return len(self.hits)

    def __getitem__(self, place: int) -> SearchHit:
        return self.hits[place]
