"""Which rows may be results, and picking the best of them."""

from collections.abc import Callable, Iterable
from urllib.parse import unquote

import numpy as np

from ranking.index.arrays import Array
from ranking.index.reader import Index
from ranking.query import Phrase, Query
from ranking.words import chunks, split_chunk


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


def is_code(index: Index, option: str, phrase: Phrase) -> bool:
    """Whether a page has `-option` with its minus, and the phrase. For one letter, the phrase's words will do."""
    written = [name for chunk in chunks(option) for name in split_chunk(chunk)[1] if name.startswith("-")]
    if not written or not len(rows := index.postings(written[0])[0]):
        return False
    runs = [(word,) for word in phrase] if len(written[0]) == len("-m") else [phrase]
    return bool(np.all([index.with_phrase(run)[rows] for run in runs], axis=0).any())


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
    """One of each set of copies among the ascending `rows`: the canonical, or the best, or else the first."""
    if not index.has_copies:
        return rows
    merits = np.where(index.canonical[rows], np.inf, scores[rows])
    originals = index.originals[rows]
    best = np.zeros(index.size, merits.dtype)
    np.maximum.at(best, originals, merits)
    winners = merits == best[originals]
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
