"""Questions about the URLs that a workspace knows, stored or not."""

import json
from collections.abc import Callable, Iterable, Iterator
from functools import cached_property
from typing import NamedTuple

from analysis.page.urls import resolve
from crawler.model.outcomes import PASSING, PASSING_STATUSES, REFUSED, Outcome
from crawler.model.targets import Kind
from crawler.storage import redirects, spellings
from crawler.storage.reader import Reader
from crawler.storage.redirects import Redirects
from crawler.storage.schema import LISTED, REAL_URLS

_CHUNK = 5000
_OUTCOMES = {outcome.value: outcome for outcome in Outcome}
_UNREAD = (PASSING | REFUSED | {Outcome.ELSEWHERE, Outcome.INTERNAL_ERROR, Outcome.BAD_RESPONSE}) - {
    *(Outcome.ROBOTS_FORBIDDEN, Outcome.TRAP, Outcome.RESPELLED, Outcome.LOGS_OUT, Outcome.NEEDS_LOGIN),
    *(Outcome.TOO_MANY_REDIRECTS, Outcome.URL_TOO_LONG, Outcome.BROKEN_DOCUMENT, Outcome.ENCRYPTED_DOCUMENT),
}
_QUEUED_PAGES = f"FROM urls WHERE outcome IS NULL AND page IS NULL AND kind = {Kind.PAGE}"
# Most URLs of a large crawl are queued, and the index counts those without a sort. The other rows correct
# that count: a page that awaits its refresh is still stored, and a guessed sitemap is no URL of the site.
_COUNTS = f"""
SELECT name, outcome, change, has_copy, sum(count) FROM hosts JOIN (
    SELECT host, '{Outcome.QUEUED}' AS outcome, NULL AS change, false AS has_copy, count(*) AS count
    FROM urls INDEXED BY queue WHERE outcome IS NULL GROUP BY host
    UNION ALL
    SELECT host, coalesce(outcome, iif(page IS NULL, '{Outcome.QUEUED}', '{Outcome.STORED}')), change, page IS NOT NULL,
        sum(iif({REAL_URLS}, 1, -(outcome IS NULL)))
    FROM urls WHERE outcome IS NOT NULL OR page IS NOT NULL OR kind = {Kind.GUESSED_SITEMAP} GROUP BY 1, 2, 3, 4
) ON host = hosts.id GROUP BY 1, 2, 3, 4 HAVING sum(count)"""


class KnownUrl(NamedTuple):
    """`row` is its last good copy, and the rest is what the server said last."""

    url: str
    outcome: Outcome
    status: int | None
    detail: str | None
    depth: int
    row: int | None
    redirect: str | None
    in_sitemap: bool
    change: str | None  # what the latest refresh found: new, changed, unchanged or gone

    @property
    def is_stale(self) -> bool:
        """Its copy is from an earlier visit, since the last one failed."""
        return self.row is not None and self.outcome is not Outcome.STORED


class UrlCount(NamedTuple):
    host: str
    outcome: str
    change: str | None
    has_copy: bool
    urls: int


class KnownUrls:
    """Iterating gives every URL, in the order in which they were found."""

    def __init__(self, reader: Reader, row_count: int, lost_rows: Callable[[], frozenset[int]]) -> None:
        self._reader = reader
        self._row_count, self._lost_rows = row_count, lost_rows

    def __iter__(self) -> Iterator[KnownUrl]:
        return self._where(REAL_URLS)

    def ended_as(self, outcomes: Iterable[Outcome]) -> Iterator[KnownUrl]:
        return self._where(f"outcome {LISTED} AND {REAL_URLS}", json.dumps(list(outcomes)))

    def entrances(self) -> Iterator[KnownUrl]:
        """Those that need no link to be visited: seeds, sitemaps, and what sitemaps list."""
        return self._where(f"(depth = 0 OR in_sitemap OR kind != {Kind.PAGE})")

    def expected_in_links(self) -> Iterator[KnownUrl]:
        """Those in a sitemap, and those that were found by a link before the latest refresh."""
        return self._where("(in_sitemap OR (depth > 0 AND change IN ('changed', 'unchanged')))")

    def get(self, url: str) -> KnownUrl | None:
        """Also finds a URL as people type it."""
        url = url.encode(errors="replace").decode()
        readings = [url, resolve(url) or url]
        stored = self.spelled(readings)
        found = self._where("url IN (?, ?)", *(stored.get(reading, reading) for reading in readings))
        return min(found, key=lambda known: known.row is None, default=None)

    def spelled(self, urls: Iterable[str]) -> dict[str, str]:
        """Those of them that are stored in another spelling, each with that spelling."""
        question = spellings.question(urls, has_keys=self._has_keys)
        return json.loads(self._reader.value(spellings.KNOWN_AS, question)) if question else {}

    @cached_property
    def _has_keys(self) -> bool:
        return bool(self._reader.value(spellings.HAS_KEYS))

    def landing(self, url: str) -> KnownUrl | None:
        """The last known URL on the way that `url` redirects along; itself if it does not."""
        known = self.get(url)
        if known is None or known.redirect is None:
            return known
        path = self.redirects([known.url]).path(known.url)
        return next(filter(None, map(self.get, reversed(path))), known)

    def redirects(self, starts: Iterable[str] | None = None) -> Redirects:
        """All of them, or those that are reached from `starts`."""
        if starts is None:
            return Redirects(self._reader.value(redirects.ALL))
        return Redirects(self._reader.value(redirects.STARTING_AT, json.dumps(list(starts))))

    def redirected_rows(self) -> list[tuple[str, int]]:
        """Each URL that redirects to a current page, and that page's row."""
        found = self.redirects()
        ends = {url: found.end(url) for url in found}
        query = f"SELECT url, page FROM urls WHERE url {LISTED} AND page < ?"
        rows = dict(self._reader.select(query, json.dumps(list(ends.values())), self._row_count))
        return [
            (url, rows[end])
            for url, end in ends.items()
            if end in rows and rows[end] not in self._lost_rows()
        ]

    def counts(self) -> list[UrlCount]:
        return list(map(UrlCount._make, self._reader.select(_COUNTS)))

    def failing(self) -> int:
        """How many last failed in a way that may have passed."""
        query = f"""
            SELECT count(*) FROM urls WHERE {REAL_URLS}
            AND (outcome {LISTED} OR (outcome = '{Outcome.HTTP_ERROR}' AND status IN {PASSING_STATUSES}))"""
        return int(self._reader.value(query, json.dumps(list(PASSING))))

    def has_queued(self) -> bool:
        if self._lost_rows():
            return True
        return bool(self._reader.value(f"SELECT 1 FROM urls WHERE outcome IS NULL AND {REAL_URLS} LIMIT 1"))

    def has_unread_pages(self) -> bool:
        """Those that may be there and hold links, and that search engines would read."""
        query = f"""
            SELECT 1 FROM urls WHERE kind = {Kind.PAGE} AND page IS NULL
            AND (outcome {LISTED} OR (outcome = '{Outcome.HTTP_ERROR}' AND status IN {PASSING_STATUSES})) LIMIT 1"""
        return bool(self._reader.value(query, json.dumps(list(_UNREAD))))

    def has_pages_elsewhere(self) -> bool:
        """With other workers of a shared crawl."""
        return bool(self._reader.value("SELECT 1 FROM urls WHERE outcome = ? LIMIT 1", Outcome.ELSEWHERE))

    def queued_pages(self, at_most: int) -> tuple[int, list[str]]:
        """How many URLs are queued as pages, and an even sample of them."""
        # The multiplication scatters the ids, in which kinds of URL may take turns.
        query = f"SELECT url {_QUEUED_PAGES} ORDER BY id * 2654435761 % 4294967296 LIMIT ?"
        drawn = [url for (url,) in self._reader.select(query, at_most)]
        return self._reader.value(f"SELECT count(*) {_QUEUED_PAGES}"), drawn

    def _where(self, condition: str, *parameters: object) -> Iterator[KnownUrl]:
        query = f"""
            SELECT url, outcome, status, detail, depth, page, redirect, in_sitemap, change, id FROM urls
            WHERE {condition} AND id > ? ORDER BY id LIMIT {_CHUNK}"""
        last = 0
        while True:
            chunk = self._reader.select(query, *parameters, last)
            for url, outcome, status, detail, depth, row, redirect, in_sitemap, change, _ in chunk:
                if row is not None and row >= self._row_count:  # stored since this workspace was opened
                    outcome = status = row = None
                elif row is not None and row in self._lost_rows():
                    outcome, status, row, detail = None, None, None, "its stored copy is damaged"
                ended = _OUTCOMES[outcome or (Outcome.QUEUED if row is None else Outcome.STORED)]
                yield KnownUrl(url, ended, status, detail, depth, row, redirect, bool(in_sitemap), change)
            if len(chunk) < _CHUNK:
                return
            last = chunk[-1][-1]
