"""The URLs that a steered crawl has in mind, with their cues: a sparse table of bounded size."""

from array import array
from collections.abc import Iterable
from enum import IntEnum
from itertools import compress
from typing import Any
from zlib import crc32

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from analysis.clustering.wording import Wording
from analysis.page.urls import host_of
from crawler.frontier.steered.cues import Cue, Family, url_cues

Mask = NDArray[np.bool_]

NOBODY = -1
_MOST_CUES = 48  # of one URL


class State(IntEnum):
    WAITING = 0
    OUT = 1  # being fetched
    CLOSED = 2  # not in the queue, and nothing was learned from it
    REFUSED = 3  # by a rule, so not asked for
    MISSED = 4  # asked for, and it gave no new page
    SITEMAP = 5
    PAGE = 6


class Columns:
    """Columns of integers that grow a row at a time."""

    def __init__(self, **defaults: int) -> None:
        self._defaults = defaults
        self.cells = {name: array("i") for name in defaults}

    def append(self, **values: int) -> None:
        for name, default in self._defaults.items():
            self.cells[name].append(values.get(name, default))

    def __getitem__(self, name: str) -> NDArray[np.int32]:
        return np.array(self.cells[name], np.int32)

    def __setitem__(self, name: str, values: NDArray[Any]) -> None:
        self.cells[name] = array("i", values.astype(np.int32).tobytes())

    def keep(self, kept: Mask) -> None:
        for name in self.cells:
            self[name] = self[name][kept]


def seen_once(columns: Columns) -> Mask:
    """The URLs, or the cues, that only their source has shown."""
    return np.asarray((columns["sightings"] == 1) & (columns["source"] != NOBODY))


class Pool:
    """A URL's number is its slot. `source` is the slot of the first page that showed a URL or a cue, and
    `sightings` counts the pages that did."""

    def __init__(self, *, hosts_apart: bool) -> None:
        self.urls: list[str] = []
        self.slots: dict[str, int] = {}  # a URL that redirects has the slot of its target
        self.hosts: dict[str, int] = {}
        self.pages: dict[int, tuple[bytes, Wording]] = {}  # with their structure, in order of arrival
        self.rows = Columns(state=0, host=0, folder=0, source=NOBODY, sightings=0, turn=0, template=0, lot=0)
        self.cues = Columns(family=0, source=NOBODY, latest=NOBODY, sightings=0)
        self._hosts_apart = hosts_apart
        self._cue_numbers: dict[int, int] = {}
        self._cues_of: list[array[int]] = []

    def find(self, url: str) -> int | None:
        """The slot at the end of a URL's redirects."""
        slot = self.slots.get(url)
        while slot is not None and (target := self.slots[self.urls[slot]]) != slot:
            slot = target
        return slot

    def find_all(self, urls: Iterable[str]) -> list[int]:
        return [slot for slot in map(self.find, urls) if slot is not None]

    def add(self, url: str, state: State, source: int = NOBODY) -> int:
        if (slot := self.find(url)) is None:
            slot = self.slots[url] = len(self.urls)
            self.urls.append(url)
            self._cues_of.append(array("i"))
            host = self.hosts.setdefault(host_of(url), len(self.hosts))
            # The lot breaks ties, the same way on every run and whatever the port.
            lot = crc32(url.split("/", 3)[-1].encode()) >> 1
            folder = crc32(url.partition("?")[0].removesuffix("/").rpartition("/")[0].encode()) >> 1
            self.rows.append(state=state, host=host, folder=folder, lot=lot)
            self.attach(slot, url_cues(url), source)
        return slot

    def state(self, slot: int) -> State:
        return State(self.rows.cells["state"][slot])

    def set(self, slot: int, **values: int) -> None:
        for name, value in values.items():
            self.rows.cells[name][slot] = value

    def link(self, source: int, slot: int, cues: Iterable[Cue]) -> None:
        """A page that links to a URL takes over from a sitemap as its source: it says where the URL belongs."""
        rows = self.rows.cells
        first = rows["source"][slot]
        if rows["state"][slot] <= State.CLOSED and (first == NOBODY or rows["state"][first] == State.SITEMAP):
            rows["source"][slot] = source
        rows["sightings"][slot] += 1
        self.attach(slot, cues, source)

    def attach(self, slot: int, cues: Iterable[Cue], source: int) -> None:
        own, columns = self._cues_of[slot], self.cues.cells
        host = self.rows.cells["host"][slot]
        for cue in cues:
            key = self._key(host, cue)
            number = self._cue_numbers.get(key)
            # A popular URL would gather a cue from every page. The last places are kept for positions.
            has_room = len(own) < (_MOST_CUES if cue[0] == Family.POSITION else _MOST_CUES * 3 // 4)
            if number is None:
                if not has_room:
                    continue
                number = self._cue_numbers[key] = len(self._cue_numbers)
                self.cues.append(family=cue[0], source=source)
            if columns["latest"][number] != source:
                columns["latest"][number] = source
                columns["sightings"][number] += 1
            if has_room and number not in own:
                own.append(number)

    def redirect(self, slot: int, target: int) -> None:
        """What is known of a URL holds for its target. To lead to a visited page is to miss."""
        if target == slot:
            return
        self.slots[self.urls[slot]] = target
        if self.state(target) <= State.CLOSED:
            own = self._cues_of[target]
            own.extend([cue for cue in self._cues_of[slot] if cue not in own][: _MOST_CUES - len(own)])
            self.set(target, source=self.rows.cells["source"][slot])
            self.set(slot, state=State.CLOSED, source=NOBODY)

    def table(self) -> csr_array:
        """A row for each slot and a column for each cue."""
        return self._table(self._cues_of)

    def table_of(self, urls: Iterable[str]) -> csr_array:
        """A row for each of any URLs."""
        rows = []
        for url in urls:
            if (slot := self.find(url)) is None:
                host = self.hosts.get(host_of(url), NOBODY)
                numbers = (self._cue_numbers.get(self._key(host, cue)) for cue in url_cues(url))
                rows.append(array("i", [number for number in numbers if number is not None]))
            else:
                rows.append(self._cues_of[slot])
        return self._table(rows)

    def _key(self, host: int, cue: Cue) -> int:
        return hash((host if self._hosts_apart else 0, cue))

    def _table(self, rows: "list[array[int]]") -> csr_array:
        columns = np.frombuffer(bytearray().join(rows), np.int32)
        starts = np.zeros(len(rows) + 1, np.int32)
        np.cumsum(np.fromiter(map(len, rows), np.int32), out=starts[1:])
        return csr_array((np.ones(len(columns)), columns, starts), (len(rows), len(self._cue_numbers)))

    def keep(self, kept: Mask) -> None:
        """Forget the other URLs, and the cues that only they had. Slots change."""
        table = self.table()[kept]
        used = np.bincount(table.indices, minlength=table.shape[1]) > 0
        new_cue = (np.cumsum(used) - 1).astype(np.int32)
        new_slot = np.append(np.where(kept, np.cumsum(kept) - 1, NOBODY), NOBODY)
        self._cues_of = [
            array("i", own.tobytes()) for own in np.split(new_cue[table.indices], table.indptr[1:-1])
        ]
        self._cue_numbers = {key: number for number, key in enumerate(compress(self._cue_numbers, used))}
        ends = zip(self.slots, new_slot[self.find_all(self.slots)].tolist(), strict=True)
        leading = {url: slot for url, slot in ends if slot != NOBODY}
        self.urls = list(compress(self.urls, kept))
        self.slots = {url: slot for slot, url in enumerate(self.urls)} | leading
        self.pages = {int(new_slot[slot]): page for slot, page in self.pages.items() if kept[slot]}
        self.rows.keep(kept)
        self.cues.keep(used)
        for columns, name in (self.rows, "source"), (self.cues, "source"), (self.cues, "latest"):
            columns[name] = new_slot[columns[name]]
