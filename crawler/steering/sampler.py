"""`--sample`: fetch what is likely to show a new template, until nothing is.

By Good and Turing's argument, the chance that a cue's next URL brings something new is the share of its
visits so far that brought something still rare: a rare template, rare markup, or links seen nowhere else.
"""

import numpy as np
from scipy.sparse import csr_array

from analysis.arrays import NOISE, Indices
from analysis.kinship import rare_frame
from crawler.steering.cues import Family
from crawler.steering.guide import Guide, Scores, by_host
from crawler.steering.pool import NOBODY, Mask, State

#: A template is known once the sample has this many of its pages.
ENOUGH_PAGES = 3
P = dict(
    pri=(0.5, 0.12, 0.3, 0.12, 0.12, 0.03),
    theta=0.3,
    power=1 / 3,
    frame=8,
    fw=0.5,
    sole=1.0,
    urls=200,
    tw=1.0,
    sight=30,
    norm=2,
    gate=(1, 1, 0.3, 0, 0, 0),
    learn=0,
)
_LEAST_ALLOWANCE = 480
_SHARE_OF_URLS = 0.04
_SHORTLIST = 300


class Sampler(Guide):
    def __init__(self, *, hosts_apart: bool = True) -> None:
        super().__init__(hosts_apart=hosts_apart)

    def _pick(self, open_slots: Mask) -> list[int]:
        return self._sample(open_slots, None)

    def _sample(self, open_slots: Mask, count: int | None) -> list[int]:
        table = self.pool.table()
        worth, trials = self._cue_values(table)
        values = worth / (trials + 1)
        slots = np.flatnonzero(open_slots & (table @ (values >= P["theta"]) > 0))
        names, hosts = list(self.pool.hosts), self.pool.rows["host"]
        known = np.bincount(hosts)
        chosen = []
        for shortlist in by_host(slots, table @ values ** P["norm"], self.pool, _SHORTLIST):
            host = hosts[shortlist[0]]
            requests = self.requests[names[host]]
            left = max(_LEAST_ALLOWANCE, int(_SHARE_OF_URLS * known[host])) - requests
            self.is_cut_short |= left <= 0
            chosen += _varied(
                shortlist, table, worth, trials, count or min((left + 1) // 2, 1 + requests // 25, 32)
            )
        return chosen

    def _promise(self) -> Scores:
        table = self.pool.table()
        worth, trials = self._cue_values(table)
        return table @ (worth / (trials + 1) / np.maximum(table.sum(axis=0), 1))

    def _cue_values(self, table: csr_array) -> tuple[Scores, Scores]:
        pool = self.pool
        states, families = pool.rows["state"], pool.cues["family"]
        waiting = (states == State.WAITING) @ table
        trials = (
            np.where(states == State.REFUSED, 0.2, (states > State.CLOSED) | (states == State.OUT)) @ table
        )
        priors = np.array(P["pri"])[families]
        menu = np.where(families == Family.LABEL, np.minimum(pool.cues["sightings"], P["sight"]), 0)
        stakes = np.maximum(waiting, menu * (waiting > 0)) ** P["power"]
        return (self._novelty(priors, table) @ table + priors) * stakes, trials

    def _novelty(self, priors, table) -> Scores:
        pool, pages = self.pool, self._pages()
        size = len(pool.urls)
        novelty = np.zeros(size)
        if len(pages.slots):
            rare = (pages.templates == NOISE) | (
                np.bincount(pages.templates + 1)[pages.templates + 1] < ENOUGH_PAGES
            )
            novelty[pages.slots] = np.maximum(
                P["tw"] * rare, P["fw"] * np.minimum(1, rare_frame(pages.bits, ENOUGH_PAGES) / P["frame"])
            )
        sources = pool.cues["source"]
        fam = pool.cues["family"]
        sole = (pool.cues["sightings"] == 1) & (sources != NOBODY) & (fam != Family.WORD)
        ways = np.bincount(sources[sole], (priors * np.array(P["gate"])[fam])[sole], size) * P["sole"]
        sources = pool.rows["source"]
        sole = (pool.rows["sightings"] == 1) & (sources != NOBODY)
        ways = ways + np.bincount(sources[sole], minlength=size) / P["urls"]
        return np.maximum(novelty, np.minimum(ways, 1))


def _varied(shortlist: Indices, table: csr_array, worth: Scores, trials: Scores, count: int) -> list[int]:
    """The best few, each chosen as if those before it had brought nothing."""
    rows = table[shortlist]
    cues = np.unique(rows.indices)
    rows, worth, trials = rows[:, cues].toarray(), worth[cues], trials[cues]
    chosen = []
    for _ in range(count):
        values = worth / (trials + 1)
        scores = (rows @ values ** P["norm"]) * (rows @ (values >= P["theta"]) > 0)
        if not scores[best := scores.argmax()]:
            break
        chosen.append(int(shortlist[best]))
        trials = trials + rows[best]
        rows[best] = 0
    return chosen
