"""`--sample`: fetch what is likely to show a new template, until nothing is.

By Good and Turing's argument, the chance that a cue's next URL brings something new is about the share of
its visits so far whose find is still rare: a template, markup, or links that few other pages had. Finds stop
counting as they recur, so the estimate dies away by itself.
"""

from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array

from analysis.arrays import NOISE, Indices
from analysis.kinship import rare_markup
from analysis.vector_layout import LAYOUT, ROOT
from crawler.steering.cues import Family
from crawler.steering.guide import Guide, Scores, by_host
from crawler.steering.pool import NOBODY, Mask, State

_ENOUGH_PAGES = 3  # of a template, for it to be known

# The finds granted to a cue before its first visit. The host's keep a sample going for a while after the
# last find, since a template may hide behind any page.
_GRANTED = {Family.HOST: 1.5, Family.SHAPE: 0.5, Family.POSITION: 0.3, Family.LIST: 0.03}
_PRIORS = np.array([_GRANTED.get(family, 0.12) for family in Family])
# What lesser finds count for, beside a page of a rare template.
_RARE_TOKEN, _ALL_RARE_TOKENS = 0.04, 0.3
_SOLE_CUE = np.array([{Family.SHAPE: 0.25, Family.POSITION: 0.05}.get(family, 0.0) for family in Family])
_SOLE_URL = 1 / 400

_REFUSED_VISIT = 0.2  # of a trial: it says little of the URLs that no rule refuses
_MENU_SIGHTINGS = 30
_AMPLE_STAKE, _TOP_STAKE = 100, 25_000  # URLs
# A cue's value must reach this bar, which rises with the share of the host's URLs already requested.
_BAR, _BAR_RISE = 0.1, 0.6

# However varied a host is, its sample ends after so many requests, or this share of its URLs if that is more.
_LEAST_ALLOWANCE = 480
_SHARE_OF_URLS = 0.04

_NORM = 6
_SHORTLIST = 300
_MOST_AT_ONCE = 32


class _Cues(NamedTuple):
    finds: Scores
    trials: Scores
    stakes: Scores  # URLs waiting

    def values(self, top_stake: int = _TOP_STAKE) -> Scores:
        """The chance of a find, times a slowly growing measure of how much could hide there."""
        return self.finds / (self.trials + 1) * np.cbrt(np.minimum(self.stakes, top_stake))

    def urgencies(self) -> Scores:
        """For ordering URLs, to which a small template counts as much as a large one.

        The power lets a URL's best cue outweigh the many middling ones that a popular page has.
        """
        return self.values(_AMPLE_STAKE) ** _NORM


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
        """Up to `counts[host]` URLs of each host."""
        table, hosts = self.pool.table(), self.pool.rows["host"]
        cues = self._appraise(table)
        requests, seen = self._requests_and_urls()
        bars = _BAR + _BAR_RISE * requests / np.maximum(seen, 1)
        best = np.maximum.reduceat(np.append(cues.values()[table.indices], 0), table.indptr[:-1])
        promising = np.flatnonzero(open_slots & (best >= bars[hosts]))
        chosen = []
        for shortlist in by_host(promising, table @ cues.urgencies(), self.pool, _SHORTLIST):
            host = hosts[shortlist[0]]
            self.is_cut_short |= bool(counts[host] <= 0)
            picks = _varied(table[shortlist], cues, bars[host], min(counts[host], _MOST_AT_ONCE))
            chosen += shortlist[picks].tolist()
        return chosen

    def _appraise(self, table: csr_array) -> _Cues:
        states, cues = self.pool.rows["state"], self.pool.cues
        waiting = (states == State.WAITING) @ table
        visited = (states > State.CLOSED) | (states == State.OUT)
        trials = np.where(states == State.REFUSED, _REFUSED_VISIT, visited) @ table
        is_item = (cues["family"] == Family.LABEL) & (waiting > 0)
        # A menu's item has one URL, and may stand for a whole section.
        stakes = np.maximum(waiting, is_item * np.minimum(cues["sightings"], _MENU_SIGHTINGS))
        rarity = self._rarity()
        found = np.maximum(rarity, self._credit_for_links(rarity))
        # What a sitemap lists speaks for other sitemaps, not for the host's pages.
        finds = np.where(
            cues["family"] == Family.HOST, (found * (states != State.SITEMAP)) @ table, found @ table
        )
        return _Cues(finds + _PRIORS[cues["family"]], trials, stakes)

    def _rarity(self) -> Scores:
        """1 for a page whose template is not known yet. Rare markup hints at one that more pages would split off."""
        pages, rarity = self._pages(), np.zeros(len(self.pool.urls))
        if len(pages.slots):
            sizes = np.bincount(pages.templates + 1)[pages.templates + 1]
            layout = _RARE_TOKEN * rare_markup(pages.bits, LAYOUT, _ENOUGH_PAGES)
            # A class on <body> often names the template, unless most pages have one of their own.
            named = rare_markup(pages.bits, ROOT, _ENOUGH_PAGES) > 0
            markup = np.maximum(np.minimum(layout, _ALL_RARE_TOKENS), named * max(0, 1 - 2 * named.mean()))
            rarity[pages.slots] = np.where((pages.templates == NOISE) | (sizes < _ENOUGH_PAGES), 1, markup)
        return rarity

    def _credit_for_links(self, rarity: Scores) -> Scores:
        """Up to 1 for a page that was the only way to some URLs, to some kinds of URL, or to a rare page."""
        pool = self.pool
        credit = np.zeros(len(pool.urls))
        url_weights = _SOLE_URL + rarity / 2
        for columns, weights in (pool.cues, _SOLE_CUE[pool.cues["family"]]), (pool.rows, url_weights):
            sole = (columns["sightings"] == 1) & (columns["source"] != NOBODY)
            credit += np.bincount(columns["source"][sole], weights[sole], len(credit))
        return np.minimum(credit, 1)


def _varied(rows: csr_array, cues: _Cues, bar: float, count: int) -> list[int]:
    """The best few rows, each chosen as if those before it had brought nothing."""
    used = np.unique(rows.indices)
    has_cue, cues = rows[:, used].toarray(), _Cues(*(column[used] for column in cues))
    chosen = []
    for _ in range(count):
        scores = (has_cue @ cues.urgencies()) * (has_cue @ (cues.values() >= bar) > 0)
        if not scores[best := int(scores.argmax())]:
            break
        chosen.append(best)
        cues = cues._replace(trials=cues.trials + has_cue[best])
        has_cue[best] = 0
    return chosen
