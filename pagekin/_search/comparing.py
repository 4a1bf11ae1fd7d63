"""Several orders of the same pages side by side: an engine's, a person's own, and a ranker's."""

import re
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from itertools import combinations

from analysis.errors import PagekinError, UsageError
from analysis.page.urls import parse_seed
from pagekin._defaults import StrPath
from pagekin._user_files import BadLines, parse_number, read_table
from ranking.agreement import kendall, shared_ranks, spearman

_ADDRESS = re.compile(r"https?://\S+", re.IGNORECASE)


@dataclass(frozen=True)
class RankCorrelation:
    """Over the pages that both orders have: 1 if they agree, -1 if one is the other reversed."""

    first: str
    second: str
    pages: int
    spearman: float | None
    kendall: float | None


def correlate_ranks(orders: Mapping[str, Mapping[str, float] | Sequence[str]]) -> list[RankCorrelation]:
    """Compare each two named orders. An order is a list of URLs, best first, or a mapping from URL to rank."""
    ranks = {name: ranks_of(order) for name, order in orders.items()}
    shared = {pair: shared_ranks(ranks[pair[0]], ranks[pair[1]]) for pair in combinations(ranks, 2)}
    return [
        RankCorrelation(*pair, len(both[0]), spearman(*both), kendall(*both)) for pair, both in shared.items()
    ]


def ranks_of(order: Sequence[str] | Mapping[str, float]) -> Mapping[str, float]:
    if isinstance(order, Mapping):
        return order
    return {url: rank for rank, url in enumerate(dict.fromkeys(order), 1)}


def read_own_ranks(path: StrPath) -> Mapping[str, float]:
    """A URL on each line, best first; or a table with a URL and its rank in each row."""
    rows = [
        (number, _stored_spelling(url), [rank for rank in map(parse_number, cells) if rank is not None])
        for number, cells in read_table(path)
        for url in [cell for cell in cells if _ADDRESS.fullmatch(cell)][:1]
    ]
    if not rows:
        raise PagekinError(f"{path} holds no web addresses: put one on each line, the best page first.")
    if not any(ranks for _, _, ranks in rows):
        return ranks_of([url for _, url, _ in rows])
    bad_lines = BadLines(path)
    for number, _, ranks in rows:
        if len(ranks) > 1:
            raise PagekinError(f"{path}, line {number}, has several numbers: keep only the URL and its rank.")
        if not ranks:
            bad_lines.skip(number, "it has no rank")
    return {url: ranks[0] for _, url, ranks in reversed(rows) if ranks}


def _stored_spelling(url: str) -> str:
    with suppress(UsageError):
        return parse_seed(url)[0]
    return url
