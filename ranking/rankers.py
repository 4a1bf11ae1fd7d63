"""The rankers that work from the index, and the table of them all."""

from collections.abc import Callable
from functools import reduce

import numpy as np

from ranking.bm25 import NAMES_FIRST, TEXTBOOK, Weights
from ranking.index.arrays import Array
from ranking.neighbours import lift, similarities
from ranking.proximity import proximity
from ranking.request import Matches, Ranking, Request, match, reordered, shortlist
from ranking.selection import best_rows
from ranking.strength_rankers import by_classes, by_strength

#: The results that get a closer look. It is fixed, so that asking for more never changes the order.
_STUDIED = 100
_PROXIMITY_WEIGHT = 0.25
#: Clicks that are taken to have gone elsewhere, so that the first real one does not decide everything.
_DOUBT = 4


def usage_share(clicks: Array) -> Array:
    """Each page's share of a query's clicks, held back while there are few."""
    share: Array = clicks / (clicks.sum() + _DOUBT)
    return share


def link_share(ranks: Array) -> Array:
    """PageRank squeezed into 0..1, with an average page at a half."""
    share: Array = ranks / (ranks + 1)
    return share


def by_default(
    request: Request, weights: Weights = NAMES_FIRST, *, pairs: bool = True, neighbours: bool = True
) -> Ranking:
    """The switches let a benchmark weigh each signal."""
    matches = match(request, weights)
    return _refined(request, matches, {"BM25F": matches.scores}, pairs=pairs, neighbours=neighbours)


def by_meaning(request: Request) -> Ranking:
    """The default, with the closest embedding worth as much as the best keyword match."""
    matches = match(request, NAMES_FIRST)
    allowed = np.flatnonzero(request.allowed)
    meaning = np.zeros_like(matches.scores)
    if len(allowed) and request.words:
        cosines = request.pages.closeness(request.text, request.options)
        closest = cosines[best_rows(allowed, cosines, _STUDIED)]
        floor = max(closest[-1], 0) if len(closest) == _STUDIED else 0
        best = matches.scores[allowed].max() or 1
        meaning = best * np.maximum(cosines - floor, 0) / max(closest[0] - floor, 1e-6)
    return _refined(request, matches, {"BM25F": matches.scores, "meaning": meaning})


def _refined(
    request: Request,
    matches: Matches,
    signals: dict[str, Array],
    *,
    pairs: bool = True,
    neighbours: bool = True,
) -> Ranking:
    signals |= _boosts(request, reduce(np.add, signals.values()))
    rows, total = shortlist(request, reduce(np.add, signals.values()), _STUDIED)
    parts = {name: values[rows] for name, values in signals.items()}
    head, padding = rows[:_STUDIED], (0, max(len(rows) - _STUDIED, 0))
    if pairs and len(head):
        bonus = _PROXIMITY_WEIGHT * proximity(request.index, head, request.text, matches.rarities)
        parts["word pairs"] = np.pad(bonus, padding)
    if neighbours and len(head):
        scores = np.sum(list(parts.values()), axis=0)[:_STUDIED]
        parts["neighbours"] = np.pad(lift(scores, similarities(request.index, head)), padding)
    return reordered(rows, np.sum(list(parts.values()), axis=0), total, matches, parts)


def _boosts(request: Request, scores: Array) -> dict[str, Array]:
    """What links and clicks add to the pages that match."""
    options, boosts = request.options, {}
    if options.link_weight:
        boosts["links"] = options.link_weight * link_share(request.pages.link_ranks())
    if options.usage_weight and (clicks := _clicks(request)).any():
        boosts["clicks"] = options.usage_weight * usage_share(clicks)
    best = scores[request.allowed].max(initial=0) if boosts else 0
    return {name: best * share * (scores > 0) for name, share in boosts.items()}


def _clicks(request: Request) -> Array:
    by_row = np.zeros(request.index.size, np.float32)
    for row, clicks in request.pages.clicks(request.text).items():
        by_row[row] = clicks
    return by_row


def by_bm25(request: Request) -> Ranking:
    matches = match(request, TEXTBOOK)
    rows, total = shortlist(request, matches.scores)
    return reordered(rows, matches.scores[rows], total, matches, {"BM25": matches.scores[rows]})


def by_links(request: Request) -> Ranking:
    matches = match(request, TEXTBOOK)
    rows, total = shortlist(request, matches.scores, request.options.top)
    head = rows[: request.options.top]
    ranks = request.pages.link_ranks()[head]
    return reordered(rows, ranks, total, matches, {"PageRank": ranks, "BM25": matches.scores[head]})


def by_usage(request: Request) -> Ranking:
    """The score is the number of clicks. BM25, squeezed below 1, breaks ties."""
    matches = match(request, TEXTBOOK)
    clicks = _clicks(request).astype(np.float64)
    scores = clicks + matches.scores / (matches.scores.max(initial=0) + 1)
    rows, total = shortlist(request, scores)
    return reordered(
        rows, scores[rows], total, matches, {"clicks": clicks[rows], "BM25": matches.scores[rows]}
    )


RANKER_FUNCTIONS: dict[str, Callable[[Request], Ranking]] = {
    "default": by_default,
    "bm25": by_bm25,
    "strength": by_strength,
    "clustered": by_classes,
    "pagerank": by_links,
    "usage": by_usage,
    "hybrid": by_meaning,
}
