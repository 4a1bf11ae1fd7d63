"""Which of the URLs that failed in passing get another try once all else is done, and when."""

import time
from collections.abc import Iterable

from analysis.page.urls import host_of
from crawler.model.options import CrawlOptions
from crawler.model.outcomes import FAILED, PASSING, PASSING_STATUSES, Outcome
from crawler.model.targets import Kind
from crawler.model.visits import Visit
from crawler.policy import politeness

_MOST_URLS = 100_000
_MOST_TRIES = 5
# Waits before each try, in first back-offs of half a second. A gateway's error or a broken connection is more
# likely to pass than a script's 500.
_GATEWAY_WAITS = 4, 12
_OTHER_WAITS = (4,)
# Nobody waits for what is slow to fail, or for a host that was given up. They get a try if it is this long ago.
_LONG_AGO = 40


class LastTries:
    """Holds the URLs that have had one."""

    def __init__(self, options: CrawlOptions) -> None:
        self._is_wanted = options.retries > 0
        self._max_wait = options.max_wait
        self._tries: dict[str, int] = {}
        self._awaited: dict[str, float] = {}  # when each is due
        self._unawaited: dict[str, float] = {}
        self._spent: list[str] = []  # these go on only while the last tries mend others
        self._given_up: dict[str, float] = {}  # hosts, and when each is due
        self._has_helped = False

    def __contains__(self, url: object) -> bool:
        return url in self._tries

    def note(self, visits: Iterable[Visit]) -> None:
        for visit in visits:
            if visit.outcome in FAILED:
                self._note_failure(visit)
            elif self._tries and visit.target.url in self._tries:
                self._has_helped = True

    def add(self, urls: Iterable[str]) -> None:
        """Those whose failure looked final, until their host turned out to be down."""
        if self._is_wanted:
            self._awaited |= {url: time.monotonic() for url in urls if url not in self._tries}

    def take(self) -> list[str] | None:
        """The URLs to try now. None if there will be some after a wait."""
        now = time.monotonic()
        if self._given_up:
            self._unawaited |= {
                url: self._awaited.pop(url) for url in list(self._awaited) if host_of(url) in self._given_up
            }
        if max(self._awaited.values(), default=now) > now:
            return None
        urls = [*self._awaited, *self._unawaited, *(self._spent if self._has_helped else ())]
        urls = [
            url
            for url in urls
            if max(self._unawaited.get(url, 0), self._given_up.get(host_of(url), 0)) <= now
        ]
        for url in urls:
            self._tries[url] = self._tries.get(url, 0) + 1
            self._unawaited.pop(url, None)
        self._given_up = {host: due for host, due in self._given_up.items() if due > now}
        self._awaited, self._spent, self._has_helped = {}, [], False
        return urls

    def _note_failure(self, visit: Visit) -> None:
        url, response, unit = visit.target.url, visit.response, politeness.FIRST_BACKOFF
        tries, now = self._tries.get(url, 0), time.monotonic()
        is_passing = visit.outcome in PASSING or response.status in PASSING_STATUSES
        is_full = len(self._tries) + len(self._awaited) + len(self._unawaited) >= _MOST_URLS
        if not (self._is_wanted and is_passing) or (is_full and not tries):
            return
        if not response.fetched_at:  # not asked for
            self._given_up.setdefault(host_of(url), now + _LONG_AGO * unit)
        if visit.outcome is Outcome.ASKED_TO_WAIT:
            self._given_up[host_of(url)] = float("inf")
        is_slow = (
            visit.outcome is Outcome.TIMEOUT or response.status == 429 or response.retry_after is not None
        )
        waits = _OTHER_WAITS if response.status in (408, 425, 500) else _GATEWAY_WAITS
        if is_slow or not response.fetched_at or visit.target.kind == Kind.GUESSED_SITEMAP:
            if not tries:
                self._unawaited[url] = now + _LONG_AGO * unit * (visit.target.kind != Kind.GUESSED_SITEMAP)
        elif tries < len(waits):
            self._awaited[url] = now + min(waits[tries] * unit, self._max_wait)
        elif tries < _MOST_TRIES:
            self._spent.append(url)
