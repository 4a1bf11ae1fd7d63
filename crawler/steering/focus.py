"""`--like`: fetch the pages that have an example's template, and others only as ways to more of them."""

import math
from collections.abc import Sequence

import numpy as np
from scipy.sparse import csr_array

from analysis.cue_models import chances
from analysis.kinship import like_examples, similarities
from crawler.steering.guide import Scores, by_host
from crawler.steering.pool import NOBODY, Mask, State
from crawler.steering.sampler import Sampler

_LIKELY, _SLIM = 0.5, 0.1
_STEPS = 3  # from a listing page down to the wanted pages that count for it, each step at half the worth
_MOST_AT_ONCE = 64
_LEAST_PATIENCE, _MOST_PATIENCE = 30, 150


class Focus(Sampler):
    """When no URL is likely to be wanted, it takes turns between likely ways and a sample's exploring."""

    def __init__(self, examples: Sequence[str]) -> None:
        super().__init__(hosts_apart=False)
        self._examples = examples
        self._explores = False

    def _never_forgotten(self) -> list[str]:
        return [*super()._never_forgotten(), *self._examples]

    def _promise(self) -> Scores:
        wanted, _ = self._wanted()
        return self._chances(self.pool.table(), wanted) + super()._promise() / 100

    def _pick(self, open_slots: Mask) -> list[int]:
        pool, (wanted, closest) = self.pool, self._wanted()
        if not wanted.any():
            return []
        table = pool.table()
        direct = self._chances(table, wanted)
        likely = (pool.rows["state"] <= State.OUT) & (direct >= _LIKELY)
        if likely.any():  # even if only on a busy host: the others are not searched meanwhile
            # A few pages of a small template are clustered with a large one. Fetching the example's
            # closest kin first gathers enough of them to stand apart.
            kinship = direct + self._chances(table, closest)
            return self._best(likely & open_slots, kinship, 1 + int(wanted.sum()) // 8)
        last_find = int(pool.rows["turn"][wanted].max())
        misses = self._turn - last_find
        if misses > self._patience(last_find):
            # With nothing found yet, as long as a sample would go on.
            return super()._pick(open_slots) if wanted.sum() <= len(self._examples) else []
        count = 1 + misses // 8 + self._turn // 100
        self._explores = misses > 2 and not self._explores
        hopes = direct + self._chances(table, self._ways_to(wanted))
        is_hopeless = misses > _LEAST_PATIENCE and hopes[open_slots].max() < _SLIM
        if self._explores or is_hopeless:
            explored = self._explore(open_slots, np.full(len(pool.hosts), count))
            if explored or is_hopeless:
                return explored
        return self._best(open_slots, hopes, count)

    def _patience(self, last_find: int) -> float:
        """How many requests in a row may find nothing: more on a larger site, and after a longer crawl."""
        for_the_site = 4 * math.sqrt(len(self.pool.urls))
        return max(_LEAST_PATIENCE, min(for_the_site, _MOST_PATIENCE), last_find / 4)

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
