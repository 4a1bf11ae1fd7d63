"""`--like`: fetch the pages that have an example's template, and others only as ways to more of them."""

import math
from collections.abc import Sequence

import numpy as np
from scipy.sparse import csr_array

from analysis.clustering.cue_models import chances
from analysis.clustering.likeness import like_examples, similarities
from crawler.frontier.steered.guide import Scores, by_host
from crawler.frontier.steered.pool import NOBODY, Mask, State
from crawler.frontier.steered.sampler import Sampler

_LIKELY, _SLIM = 0.5, 0.02
_STEPS = 3  # from a listing page down to the wanted pages that count for it, each step at half the worth
_PATIENCE = 5  # misses, times the root of the URLs seen
_MOST_AT_ONCE = 64


class Focus(Sampler):
    """Fetches the URLs that are likely to be wanted, and searches for more when there are none."""

    def __init__(self, examples: Sequence[str]) -> None:
        super().__init__(hosts_apart=False)
        self._examples = examples
        self._searches = 0

    def _never_forgotten(self) -> list[str]:
        return [*super()._never_forgotten(), *self._examples]

    def _promise(self) -> Scores:
        wanted, _ = self._wanted()
        return self._chances(self.pool.table(), wanted) + super()._promise() / 100

    def _pick(self, open_slots: Mask) -> list[int]:
        pool, (wanted, closest) = self.pool, self._wanted()
        if not (found := int(wanted.sum())):
            return []
        table = pool.table()
        direct = self._chances(table, wanted)
        likely = (pool.rows["state"] <= State.OUT) & (direct >= _LIKELY)
        if likely.any():  # even if only on a busy host: the others are not searched meanwhile
            # A few pages of a small template may be clustered with a large one. Gathering the example's
            # closest kin first lets them stand apart.
            return self._best(likely & open_slots, direct + self._chances(table, closest), 1 + found // 8)
        last_find = int(pool.rows["turn"][wanted].max())
        misses = self._turn - last_find
        # The harder the pages were to find, the longer the search for more: as many misses again, and some.
        if misses > last_find - found + _PATIENCE * math.sqrt(len(pool.urls)):
            # With nothing found yet, as long as a sample would go on.
            return super()._pick(open_slots) if found <= len(self._examples) else []
        if misses <= 2:  # the way that has just paid is tried again
            self._searches = 0
        count = min(1 + misses // 8 + self._turn // 100, _MOST_AT_ONCE // 4)
        return self._search(open_slots, table, wanted, direct, count)

    def _search(self, among: Mask, table: csr_array, wanted: Mask, direct: Scores, count: int) -> list[int]:
        """In turn: likely ways to wanted pages, the unknown, and the pages that the site links to most.

        The turns are strict, since a search that follows only what has paid stays in one corner of the site.
        """
        self._searches += 1
        chosen: list[int] = []
        if self._searches % 3 == 1:
            hopes = direct + self._chances(table, self._ways_to(wanted))
            chosen = self._best(among & (hopes >= _SLIM), hopes * self._freshness(), count)
        if not chosen and self._searches % 3:
            chosen = self._explore(among, np.full(len(self.pool.hosts), count))
        return chosen or self._best(among, self.pool.rows["sightings"].astype(np.float64), count)

    def _freshness(self) -> Scores:
        """A folder's pages mostly link to the same ones, so each visit there leaves less to find."""
        folders = np.unique(self.pool.rows["folder"], return_inverse=True)[1]
        visits = np.bincount(folders, self.pool.rows["state"] != State.WAITING)
        return np.asarray(1 / np.sqrt(1 + visits[folders]))

    def _wanted(self) -> tuple[Mask, Mask]:
        """The wanted pages, and those few of them that are most like an example."""
        pool, pages = self.pool, self._pages()
        wanted, closest = np.zeros((2, len(pool.urls)), bool)
        examples = np.flatnonzero(np.isin(pages.slots, pool.find_all(self._examples)))
        if len(examples):
            kin = like_examples(pages.bits, np.arange(len(pages.slots)), pages.templates, examples)
            alike = np.max([similarities(page, pages.bits[kin]) for page in pages.bits[examples]], axis=0)
            count = max(len(examples), math.isqrt(len(alike)))
            wanted[pages.slots[kin]] = True
            closest[pages.slots[kin][np.argsort(-alike, kind="stable")[:count]]] = True
        return wanted, closest

    def _ways_to(self, wanted: Mask) -> Mask:
        """The pages through which wanted ones were found."""
        sources = self.pool.rows["source"]
        linked = sources != NOBODY
        found, total = wanted.astype(np.float64), np.zeros(len(wanted))
        for step in range(_STEPS):
            found = np.bincount(sources[linked], found[linked], len(wanted)).astype(np.float64)
            total += found / 2**step
        return total >= 0.5

    def _chances(self, table: csr_array, hits: Mask) -> Scores:
        tried = self.pool.rows["state"] > State.CLOSED
        return chances(table[tried], hits[tried], table)

    def _best(self, among: Mask, scores: Scores, count: int) -> list[int]:
        groups = by_host(np.flatnonzero(among), scores, self.pool, min(count, _MOST_AT_ONCE))
        return [int(slot) for group in groups for slot in group]
