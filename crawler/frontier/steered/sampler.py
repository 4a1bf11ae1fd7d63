"""`--sample`: fetch what is likely to show a new template, until nothing is."""

import numpy as np
from scipy.sparse import csr_array

from analysis.arrays import Indices
from crawler.frontier.steered.appraisal import Appraisal, appraise
from crawler.frontier.steered.guide import Guide, Scores, by_host
from crawler.frontier.steered.pool import Mask, State

# A cue's value must reach this bar, which rises with the share of the host's URLs already requested.
_BAR, _BAR_RISE = 0.1, 0.6
_AMPLE_SHARE = 0.25  # below which there is no bar on a host that is still unfolding

# However varied a host is, its sample ends after so many requests, or this share of its URLs if that is more.
_LEAST_ALLOWANCE = 480
_SHARE_OF_URLS = 0.04

_SHORTLIST = 300
_MOST_AT_ONCE = 32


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
        values = appraise(self.pool, table, self._pages()).values()
        return np.asarray(table @ (values / np.maximum(table.sum(axis=0), 1)))

    def _requests_and_urls(self) -> tuple[Indices, Indices]:
        requests = np.array([self.requests[host] for host in self.pool.hosts])
        return requests, np.bincount(self.pool.rows["host"], minlength=len(requests))

    def _explore(self, open_slots: Mask, counts: Indices) -> list[int]:
        """Up to `counts[host]` URLs of each host."""
        table, hosts = self.pool.table(), self.pool.rows["host"]
        cues = appraise(self.pool, table, self._pages())
        requests, seen = self._requests_and_urls()
        unopened = (self.pool.rows["state"] <= State.OUT) & (table @ cues.doors > 0)
        shares, doors = requests / np.maximum(seen, 1), np.bincount(hosts[unopened], minlength=len(seen))
        # A host with doors left is larger than it looks. It gets few URLs at once, or a lone pager would lag.
        is_unfolding = (doors > 0) & (shares < _AMPLE_SHARE)
        bars = np.where(is_unfolding, 0, _BAR + _BAR_RISE * shares)
        counts = np.where(is_unfolding, np.minimum(counts, 2 * doors), counts)
        best = np.maximum.reduceat(np.append(cues.values()[table.indices], 0), table.indptr[:-1])
        promising = np.flatnonzero(open_slots & (best >= bars[hosts]))
        chosen = []
        for shortlist in by_host(promising, table @ cues.urgencies(), self.pool, _SHORTLIST):
            host = hosts[shortlist[0]]
            self.is_cut_short |= bool(counts[host] <= 0)
            picks = _varied(table[shortlist], cues, bars[host], min(counts[host], _MOST_AT_ONCE))
            chosen += shortlist[picks].tolist()
        return chosen


def _varied(rows: csr_array, cues: Appraisal, bar: float, count: int) -> list[int]:
    """The best few rows, each chosen as if those before it had brought nothing."""
    used = np.unique(rows.indices)
    has_cue, cues = rows[:, used].toarray(), Appraisal(*(column[used] for column in cues))
    chosen = []
    for _ in range(count):
        scores = (has_cue @ cues.urgencies()) * (has_cue @ (cues.values() >= bar) > 0)
        if not scores[best := int(scores.argmax())]:
            break
        chosen.append(best)
        cues = cues._replace(trials=cues.trials + has_cue[best])
        has_cue[best] = 0
    return chosen
