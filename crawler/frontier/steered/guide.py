"""What both steered crawls do alike: take note of each visit, and cluster the pages as they arrive."""

from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Iterable, Mapping
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from analysis.arrays import Indices, Labels
from analysis.clustering.likeness import nearest_templates
from analysis.clustering.structure_bits import Bits
from analysis.clustering.templates import find_templates
from analysis.page.urls import host_of
from analysis.page.vector_layout import STRUCTURE_BYTES
from crawler.frontier.steered.costs import NOT_REQUESTED
from crawler.frontier.steered.cues import Family
from crawler.frontier.steered.observations import Observation
from crawler.frontier.steered.pool import NOBODY, Mask, Pool, State
from crawler.model.outcomes import Outcome

Scores = NDArray[np.float64]

#: Beyond this many URLs, the least promising half is left to the queue on disk.
POOL_URLS = 100_000
_POOL_VISITS = 5_000
_WORTH_RECALLING = 0.1
_GROWTH = 1.25  # of the pages, between two clusterings
_UNPLACED = -2
_SITEMAP_CUE = (Family.SHAPE, "sitemap")


class Known(NamedTuple):
    """A URL as the frontier has it."""

    url: str
    queued: bool
    is_sitemap: bool = False


class Pages(NamedTuple):
    slots: Indices
    bits: Bits
    templates: Labels


class Guide(ABC):
    """Does no I/O. It learns the same from a crawl's stored pages as it did from the crawl."""

    def __init__(self, *, hosts_apart: bool) -> None:
        self.pool = Pool(hosts_apart=hosts_apart)
        self.requests: Counter[str] = Counter()  # by host
        self.has_forgotten = False  # promising URLs, for want of room
        self.is_cut_short = False  # by its allowance, though some URL was still promising
        self._hosts_apart = hosts_apart
        self._urgent: dict[str, None] = {}
        self._turn = self._pages_since_clustering = 0

    @abstractmethod
    def _pick(self, open_slots: Mask) -> list[int]:
        """A few of the waiting URLs, for each host. None if they are not worth a request."""

    @abstractmethod
    def _promise(self) -> Scores:
        """How much each URL deserves its place in the pool, from 0 to about 1."""

    def hurry(self, urls: Iterable[str]) -> None:
        """These go first, whatever they promise."""
        self._urgent.update(dict.fromkeys(urls))

    def admit(self, known: Iterable[Known]) -> None:
        for entry in known:
            self._add(entry, NOBODY)
        self._make_room()

    def learn(self, observations: Iterable[Observation], known: Mapping[str, Known]) -> None:
        """`known` has those of the observations' URLs that are in the frontier and not yet in the pool."""
        for observation in observations:
            self._learn(observation, known)
        self._make_room()

    def close(self, urls: Iterable[str]) -> None:
        """These were chosen, and turned out not to be queued."""
        for slot in map(self.pool.find, urls):
            if slot is not None and self.pool.state(slot) is State.OUT:
                self.pool.set(slot, state=State.CLOSED)

    def choose(self) -> list[str]:
        """The urgent URLs, or else the next ones for the hosts that have none out."""
        pool = self.pool
        chosen, self._urgent = list(self._urgent), {}
        if not chosen:
            states, hosts = pool.rows["state"], pool.rows["host"]
            open_slots = (states == State.WAITING) & ~np.isin(hosts, hosts[states == State.OUT])
            chosen = [pool.urls[slot] for slot in self._pick(open_slots)] if open_slots.any() else []
        for slot in map(pool.find, chosen):
            if slot is not None and pool.state(slot) is State.WAITING:
                pool.set(slot, state=State.OUT)
        return chosen

    def _add(self, entry: Known, source: int) -> int:
        slot = self.pool.add(entry.url, State.WAITING if entry.queued else State.CLOSED, source)
        if entry.is_sitemap:
            self.pool.attach(slot, [_SITEMAP_CUE], source)
        return slot

    def _learn(self, observation: Observation, known: Mapping[str, Known]) -> None:
        pool = self.pool
        slot = pool.add(observation.url, State.CLOSED)
        requested = observation.outcome not in NOT_REQUESTED
        self.requests[host_of(observation.url)] += requested
        self._turn += 1
        if observation.structure is not None:
            pool.set(slot, state=State.PAGE, turn=self._turn, template=_UNPLACED)
            pool.pages[slot] = observation.structure, observation.wording
            self._pages_since_clustering += 1
        elif pool.state(slot) is not State.PAGE:
            missed = State.MISSED if requested else State.REFUSED
            pool.set(
                slot,
                state=State.SITEMAP if observation.outcome is Outcome.SITEMAP else missed,
                turn=self._turn,
            )
        for url, cues in observation.links.items():
            if (target := self._slot_of(url, known, slot)) is not None:
                pool.link(slot, target, cues)
        if (
            observation.redirect
            and (target := self._slot_of(observation.redirect, known, NOBODY)) is not None
        ):
            pool.redirect(slot, target)
            self.hurry([observation.redirect])

    def _slot_of(self, url: str, known: Mapping[str, Known], source: int) -> int | None:
        slot = self.pool.find(url)
        return self._add(known[url], source) if slot is None and url in known else slot

    def _pages(self) -> Pages:
        """Between two clusterings, a new page joins the template of the page most like it."""
        pool = self.pool
        slots = np.fromiter(pool.pages, np.int64)
        bits = np.frombuffer(b"".join(own for own, _ in pool.pages.values()), np.uint8).reshape(
            -1, STRUCTURE_BYTES
        )
        column = pool.rows["template"]
        templates = column[slots].astype(np.int64)
        if self._pages_since_clustering > len(slots) * (1 - 1 / _GROWTH):
            hosts = pool.rows["host"][slots].astype(np.int64) if self._hosts_apart else None
            templates = find_templates(
                bits, hosts=hosts, wordings=lambda at: [pool.pages[s][1] for s in slots[at]]
            ).labels
            self._pages_since_clustering = 0
        elif (new := templates == _UNPLACED).any():
            templates[new] = nearest_templates(bits[new], bits[~new], templates[~new])
        column[slots] = templates
        pool.rows["template"] = column
        return Pages(slots, bits, templates)

    def _make_room(self) -> None:
        pool = self.pool
        if len(pool.urls) <= POOL_URLS and len(pool.pages) <= 2 * _POOL_VISITS:
            return
        states = pool.rows["state"]
        waiting, visited = np.flatnonzero(states == State.WAITING), np.flatnonzero(states > State.CLOSED)
        kept = states == State.OUT
        promise = self._promise()
        kept[waiting[np.argsort(-promise[waiting])[: POOL_URLS // 2]]] = True
        kept[visited[np.argsort(-pool.rows["turn"][visited])[:_POOL_VISITS]]] = True
        kept[pool.find_all(self._never_forgotten())] = True
        self.has_forgotten |= bool((promise[waiting[~kept[waiting]]] >= _WORTH_RECALLING).any())
        pool.keep(kept)

    def _never_forgotten(self) -> list[str]:
        return list(self._urgent)


def by_host(slots: Indices, scores: Scores, pool: Pool, most: int) -> list[Indices]:
    """The best `most` of the slots of each host, best first."""
    hosts = pool.rows["host"][slots]
    order = np.lexsort((pool.rows["lot"][slots], -scores[slots].astype(np.float32), hosts))
    groups = np.split(slots[order], np.flatnonzero(np.diff(hosts[order])) + 1)
    return [group[:most] for group in groups if len(group)]
