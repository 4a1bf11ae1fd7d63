"""The rankers' names and settings. Light to import, so that the command line can list them."""

import math
import os
from dataclasses import dataclass

from analysis.errors import UsageError

RANKERS = {
    "default": "BM25 over names, text and the best passage, with typos mended and half words completed",
    "bm25": "plain BM25 over titles and text",
    "strength": "BM25's top results, by the share of their words that match the query or its synonyms",
    "clustered": "the same results, grouped by k-means and k-NN and ordered by k-value",
    "k-value": "the same results, by k-value alone",
    "pagerank": "BM25's top results, by PageRank",
    "usage": "the pages most often chosen for this query, then BM25",
    "hybrid": "the default blended with a small embedding model",
}


def check_ranker(name: str) -> None:
    """Refuse a name that is not a ranker's."""
    if name not in RANKERS:
        raise UsageError(f"There is no ranker called {name!r}: choose one of {', '.join(RANKERS)}.")


@dataclass(frozen=True, kw_only=True)
class RankerOptions:
    """Settings of the rankers. docs/search.md says which ranker uses which."""

    #: How many of BM25's results `strength`, `clustered`, `k-value` and `pagerank` put in order.
    top: int = 14
    #: W, the share of relevancy that comes from a page's keywords.
    keyword_weight: float = 0.5
    #: The k of k-means in `clustered`.
    classes: int = 3
    #: The k of k-NN in `clustered`.
    neighbours: int = 3
    #: Whether `default` and `hybrid` leave typos and half words as they were typed.
    exact: bool = False
    #: A file of your own synonyms, a group to a line.
    synonyms: str | os.PathLike[str] | None = None
    #: Whether to use any synonyms at all, WordNet's or your own.
    use_synonyms: bool = True
    #: The most that PageRank adds to a score, as a share of the best score.
    link_weight: float = 0.0
    #: The most that clicks add to a score, as a share of the best score.
    usage_weight: float = 1.0
    #: The embedding model of `hybrid`: a name on Hugging Face, or a folder.
    model: str | os.PathLike[str] = "Xenova/all-MiniLM-L6-v2"

    def __post_init__(self) -> None:
        if not 0 < self.keyword_weight < 1:
            raise UsageError(
                f"The keyword weight W cannot be {self.keyword_weight}: give one between 0 and 1."
            )
        for name, count in (("top", self.top), ("classes", self.classes), ("neighbours", self.neighbours)):
            if count < 1:
                raise UsageError(f"--{name} cannot be {count}: give 1 or more.")
        for name, weight in (("link", self.link_weight), ("usage", self.usage_weight)):
            if not 0 <= weight < math.inf:
                raise UsageError(f"The {name} weight cannot be {weight}: give 0 or more.")
        if self.synonyms is not None and not self.use_synonyms:
            raise UsageError("--synonyms and --no-synonyms contradict each other: give only one.")


DEFAULT_OPTIONS = RankerOptions()
