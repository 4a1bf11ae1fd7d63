"""Which rows may be results, and picking the best of them."""

from collections.abc import Callable, Iterable
from urllib.parse import unquote

import numpy as np

from ranking.index.arrays import Array
from ranking.index.reader import Index
from ranking.query import Query


def allowed_rows(index: Index, query: Query, urls: Callable[[Array], Iterable[str]]) -> Array:
    """By row, whether the page passes the query's phrases, exclusions and sites."""
    allowed = index.live.copy()
    if query.sites:
        allowed &= np.any([on_site(index, site, urls) for site in query.sites], axis=0)
    for site in query.excluded_sites:
        allowed &= ~on_site(index, site, urls)
    for phrase in query.phrases:
        allowed &= index.with_phrase(phrase)
    for phrase in query.excluded:
        allowed &= ~index.with_phrase(phrase)
    return allowed


def on_site(index: Index, site: str, urls: Callable[[Array], Iterable[str]]) -> Array:
    """By row, whether the page is on the host or a subdomain of it, and under the path if one is given."""
    wanted, _, path = site.strip('"').split("://")[-1].partition("/")
    names, by_row = index.hosts
    wanted = _ascii_host(wanted)
    matching: Array = np.array([_is_within(name, wanted) for name in names] or [False])[by_row] & index.live
    if path:
        rows = np.flatnonzero(matching)
        paths = (url.split("://")[-1].partition("/")[2] for url in urls(rows))
        matching[rows] = [unquote(found).startswith(unquote(path)) for found in paths]
    return matching


def _ascii_host(host: str) -> str:
    host = host.lower().lstrip("*.")
    try:
        return host.encode("idna").decode()
    except UnicodeError:
        return host


def _is_within(host: str, wanted: str) -> bool:
    name, _, port = host.rpartition(":")
    return any(f".{form}".endswith(f".{wanted}") for form in ([host, name] if port.isdigit() else [host]))


def without_copies(index: Index, rows: Array, scores: Array) -> Array:
    """Of each set of duplicates among the ascending `rows`, the one that scores best, or else the first."""
    if not index.has_copies:
        return rows
    originals = index.originals[rows]
    best = np.zeros(index.size, scores.dtype)
    np.maximum.at(best, originals, scores[rows])
    winners = scores[rows] == best[originals]
    first = np.full(index.size, index.size)
    np.minimum.at(first, originals[winners], rows[winners])
    kept: Array = rows[first[originals] == rows]
    return kept


def best_rows(rows: Array, scores: Array, count: int) -> Array:
    """The `count` rows with the highest scores, best first. Of equal rows the earlier comes first."""
    values = scores[rows]
    if len(rows) > count:
        lowest = np.partition(values, -count)[-count]
        above = np.flatnonzero(values > lowest)
        kept = np.concatenate([above, np.flatnonzero(values == lowest)[: count - len(above)]])
        rows, values = rows[kept], values[kept]
    return rows[np.argsort(-values, kind="stable")]
