"""The rankers that work from the index, and the table of them all."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import reduce

import numpy as np

from ranking.bm25 import NAMES_FIRST, TEXTBOOK, Weights
from ranking.index.arrays import Array
from ranking.neighbours import lift, similarities
from ranking.passages import CloseReading
from ranking.request import Matches, Ranking, Request, match, reordered, shortlist
from ranking.selection import best_rows
from ranking.strength_rankers import by_classes, by_k_value, by_strength

#: The results that get a closer look. It is fixed, so that asking for more never changes the order.
_STUDIED = 100
#: Closeness in meaning is measured from that of the page at this place, or of the middle page if there are fewer.
_FAR_PLACE = 1000
#: So many of the best results lend the query their meaning.
_EXAMPLES = 3
#: Clicks that are taken to have gone elsewhere, so that the first real one does not decide everything.
_DOUBT = 4


@dataclass(frozen=True)
class Blend:
    """What each signal counts for beside BM25F. Benchmarks vary it."""

    fields: Weights = NAMES_FIRST
    passage: float = 0.6
    name: float = 0.7
    pairs: float = 0.25
    phrase: float = 1
    neighbours: float = 1
    #: What the closest page in meaning gains, beside the best keyword match.
    meaning: float = 1.5
    #: The say of the best results in what the query means, beside its own.
    feedback: float = 0.7


BLEND = Blend()


def usage_share(clicks: Array) -> Array:
    """Each page's share of a query's clicks, held back while there are few."""
    share: Array = clicks / (clicks.sum() + _DOUBT)
    return share


def link_share(ranks: Array) -> Array:
    """PageRank squeezed into 0..1, with an average page at a half."""
    share: Array = ranks / (ranks + 1)
    return share


def by_default(request: Request, blend: Blend = BLEND) -> Ranking:
    matches = match(request, blend.fields, request.intent)
    return _refined(request, matches, {"BM25F": matches.scores}, blend)


def by_meaning(request: Request, blend: Blend = BLEND) -> Ranking:
    """The default, and the closeness of each page's closest piece; twice, with Rocchio's feedback between."""
    matches = match(request, blend.fields, request.intent)
    allowed = np.flatnonzero(request.allowed)
    if not (len(allowed) and request.words):
        return _refined(request, matches, {"BM25F": matches.scores}, blend)
    meanings = request.pages.meanings(request.options)
    most = blend.meaning * (matches.scores[allowed].max() or 1)
    query = meanings.embed(request.intent.text)
    meaning = most * _stretched(meanings.closeness(query), allowed)
    if blend.feedback and len(allowed) >= _STUDIED:  # among fewer, the best three may be anything
        examples = meanings.closest_pieces(query, best_rows(allowed, matches.scores + meaning, _EXAMPLES))
        meaning = most * _stretched(
            meanings.closeness(query + blend.feedback * examples.mean(axis=0)), allowed
        )
    ranking = _refined(request, matches, {"BM25F": matches.scores, "meaning": meaning}, blend)
    return replace(ranking, closeness=lambda row: meanings.of_row(row) @ query)


def _stretched(cosines: Array, allowed: Array) -> Array:
    """1 for the closest page, and 0 for those that are far."""
    closest = cosines[best_rows(allowed, cosines, min(_FAR_PLACE, len(allowed) // 2 + 1))]
    floor = max(closest[-1], 0) if len(allowed) >= _STUDIED else 0
    stretched: Array = np.maximum(cosines - floor, 0) / max(closest[0] - floor, 1e-6)
    return stretched


def _refined(request: Request, matches: Matches, signals: dict[str, Array], blend: Blend) -> Ranking:
    index = request.index
    boosts = _boosts(request, reduce(np.add, signals.values()))
    rows, total = shortlist(request, reduce(np.add, (signals | boosts).values()), _STUDIED)
    parts = {name: values[rows] for name, values in signals.items()}
    head, padding = rows[:_STUDIED], (0, max(len(rows) - _STUDIED, 0))
    if len(head) and matches.words:
        reading = CloseReading(index, head, matches.words, matches.intent.forms)
        own_words = 1 - blend.fields.listing * index.listedness[head]
        parts["passage"] = np.pad(blend.passage * own_words * reading.best_passages(), padding)
        parts["name"] = np.pad(blend.name * reading.names(), padding)
        parts["word pairs"] = np.pad(blend.pairs * own_words * reading.pairs(matches.intent.pairs), padding)
        if matches.intent.phrase:
            parts["as typed"] = np.pad(
                blend.phrase * own_words * reading.phrase(matches.intent.phrase), padding
            )
    if boosts:  # they are shares of the best score, which the closer reading has raised
        first, now = sum(parts[name] for name in signals), np.sum(list(parts.values()), axis=0)
        growth = now.max(initial=0) / (np.max(first, initial=0) or 1)
        parts |= {name: growth * values[rows] for name, values in boosts.items()}
    if blend.neighbours and len(head):
        scores = np.sum(list(parts.values()), axis=0)[:_STUDIED]
        parts["neighbours"] = np.pad(blend.neighbours * lift(scores, similarities(index, head)), padding)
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
    for row, clicks in request.pages.clicks(request.typed or request.text).items():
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
    "k-value": by_k_value,
    "pagerank": by_links,
    "usage": by_usage,
    "hybrid": by_meaning,
}
