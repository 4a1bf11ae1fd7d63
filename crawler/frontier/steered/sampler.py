"""`--sample`: fetch what is likely to show a new template, until nothing is.

By Good and Turing's argument, the chance that a cue's next URL brings something new is about the share of
its visits so far whose find is still rare. Finds stop counting as they recur, so the chance dies away by itself.
"""

from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array

from analysis.arrays import NOISE, Indices
from analysis.clustering.likeness import rare_layout
from crawler.frontier.steered.cues import Family
from crawler.frontier.steered.guide import Guide, Scores, by_host
from crawler.frontier.steered.pool import Mask, State, seen_once

_ENOUGH_PAGES = 3  # of a template, for it to be known
#: What a rare layout element, URL shape or link position counts for, beside a page of a rare template. A URL
#: that no other page shows counts for as much less again.
_HINT = 0.05
_AMPLE_STAKE = 20  # URLs
# However varied a host is, its sample ends after so many requests, or this share of its URLs if that is more.
_LEAST_ALLOWANCE, _SHARE_OF_URLS = 480, 0.04
# These only bound the work of one choice.
_SHORTLIST, _MOST_AT_ONCE = 300, 32


class _Appraisal(NamedTuple):
    """Of each cue."""

    finds: Scores
    trials: Scores
    stakes: Scores  # the URLs that wait, and those that they will show

    def values(self, most: float = np.inf) -> Scores:
        """The chance of a find, times a slowly growing measure of how much could hide there."""
        return self.finds / (self.trials + 1) * np.cbrt(np.minimum(self.stakes, most))

    def urgencies(self) -> Scores:
        """For ordering URLs, to which a small template counts as much as a large one.

        The power lets a URL's best cue outweigh the many middling ones that a popular page has.
        """
        return self.values(_AMPLE_STAKE) ** 4


class Sampler(Guide):
    def __init__(self, *, hosts_apart: bool = True) -> None:
        super().__init__(hosts_apart=hosts_apart)

    def _pick(self, open_slots: Mask) -> list[int]:
        requests, seen = self._requests_and_urls()
        left = np.maximum(_LEAST_ALLOWANCE, (_SHARE_OF_URLS * seen).astype(int)) - requests
        # Half of what is left, since each URL may redirect.
        return self._explore(open_slots, np.minimum((left + 1) // 2, 1 + requests // 25))

    def _promise(self) -> Scores:
        """A cue's value is shared among its URLs, so that the pool keeps some of every kind."""
        table = self.pool.table()
        return np.asarray(table @ (self._appraise(table).values() / np.maximum(table.sum(axis=0), 1)))

    def _requests_and_urls(self) -> tuple[Indices, Indices]:
        requests = np.array([self.requests[host] for host in self.pool.hosts])
        return requests, np.bincount(self.pool.rows["host"], minlength=len(requests))

    def _explore(self, open_slots: Mask, counts: Indices) -> list[int]:
        """Up to `counts[host]` URLs of each host, whose best cue is worth the share of it already requested."""
        table, hosts = self.pool.table(), self.pool.rows["host"]
        cues = self._appraise(table)
        requests, seen = self._requests_and_urls()
        bars = requests / np.maximum(seen, 1)
        best = np.maximum.reduceat(np.append(cues.values()[table.indices], 0), table.indptr[:-1])
        promising = np.flatnonzero(open_slots & (best >= bars[hosts]))
        chosen = []
        for shortlist in by_host(promising, table @ cues.urgencies(), self.pool, _SHORTLIST):
            host = hosts[shortlist[0]]
            self.is_cut_short |= bool(counts[host] <= 0)
            picks = _varied(table[shortlist], cues, bars[host], min(counts[host], _MOST_AT_ONCE))
            chosen += shortlist[picks].tolist()
        return chosen

    def _appraise(self, table: csr_array) -> _Appraisal:
        rows, families = self.pool.rows, self.pool.cues["family"]
        states = rows["state"]
        sole_urls = np.bincount(rows["source"][seen_once(rows)], minlength=len(states))
        finds = self._finds(sole_urls) @ table
        trials = ((states > State.CLOSED) | (states == State.OUT)) @ table
        # Each cue starts with one visit that is as good as those of the other cues of its family were.
        rates = np.bincount(families, finds / np.maximum(trials, 1))
        priors = (rates + 1) / (np.bincount(families, trials > 0) + 1)
        stakes = ((states == State.WAITING) @ table) * (1 + sole_urls @ table / np.maximum(trials, 1))
        return _Appraisal(finds + priors[families], trials, stakes)

    def _finds(self, sole_urls: Indices) -> Scores:
        """For each URL: 1 if it gave a page whose template is not known yet, and less for hints of one."""
        cues, pages = self.pool.cues, self._pages()
        sole_cues = seen_once(cues) & np.isin(cues["family"], [Family.SHAPE, Family.POSITION])
        hints = np.bincount(cues["source"][sole_cues], minlength=len(sole_urls)) + _HINT * sole_urls
        hints[pages.slots] += rare_layout(pages.bits, _ENOUGH_PAGES)
        finds: Scores = 1 - (1 - _HINT) ** hints
        sizes = np.bincount(pages.templates + 1)[pages.templates + 1]
        finds[pages.slots[(pages.templates == NOISE) | (sizes < _ENOUGH_PAGES)]] = 1
        return finds


def _varied(rows: csr_array, cues: _Appraisal, bar: float, count: int) -> list[int]:
    """The best few rows, each chosen as if those before it had brought nothing."""
    used = np.unique(rows.indices)
    has_cue, cues = rows[:, used].toarray(), _Appraisal(*(column[used] for column in cues))
    chosen = []
    for _ in range(count):
        scores = (has_cue @ cues.urgencies()) * (has_cue @ (cues.values() >= bar) > 0)
        if not scores[best := int(scores.argmax())]:
            break
        chosen.append(best)
        cues = cues._replace(trials=cues.trials + has_cue[best])
        has_cue[best] = 0
    return chosen
