"""The map of the pages as dots and labels, and the table of which groups link to which."""

from collections import Counter
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from analysis.arrays import Indices, Points, at_most, members_by_label
from analysis.clustering.page_map import map_pages
from analysis.clustering.structure_bits import used_columns, weighted_points
from analysis.phrases import clipped
from pagekin._findings.survey import StoredInventory
from pagekin._web.legend import Group, Legend

WIDTH = 1000
_TALLEST = 560
_MARGIN = 40
_DOTS = 2000
_FEWEST_OF_A_GROUP = 3
_WIDEST_STEP = 17
_LETTER, _LINE = 6.9, 14  # of a label
_LINKED_GROUPS = 20


class Dot(NamedTuple):
    x: float
    y: float
    url: str
    title: str


@dataclass(frozen=True)
class Island:
    group: Group
    dots: list[Dot]
    #: Its text and place; None where there is no room.
    label: tuple[str, float, float] | None


@dataclass(frozen=True)
class MapView:
    islands: list[Island]
    radius: float
    #: The empty width on either side.
    left: int
    height: int
    pages: int


def map_view(pages: StoredInventory, legend: Legend) -> MapView:
    places = _sample(legend)
    bits = np.asarray(pages.workspace.structure()[pages.rows[places]])
    groups = legend.group_of[places]
    found = map_pages(weighted_points(bits, used_columns(bits)).astype(np.float64), groups)
    step = min(_WIDEST_STEP, (WIDTH - 2 * _MARGIN) / (found.width + 1), _TALLEST / (found.height + 1))
    spots = (found.places * step + ((WIDTH - found.width * step) / 2, _MARGIN)).round(1)
    dots = [
        Dot(x, y, pages.urls[place], clipped(marks.title or marks.h1 or "", 90))
        for (x, y), place, marks in zip(spots.tolist(), places, pages.marks_at(places), strict=True)
    ]
    labeller = _Labeller(spots, step / 2)
    islands = [
        Island(group, [dots[at] for at in members], labeller.place(clipped(group.name, 24), spots[members]))
        for group, members in zip(legend.groups, members_by_label(groups).values(), strict=True)
    ]
    height = int(found.height * step) + 2 * _MARGIN
    return MapView(islands, round(step * 0.43, 1), labeller.empty_width(), height, len(places))


def _sample(legend: Legend) -> Indices:
    """The same share of every group, but a few pages of even the smallest."""
    share = _DOTS / len(legend.group_of)
    members = members_by_label(legend.group_of).values()
    chosen = [at_most(max(round(len(places) * share), _FEWEST_OF_A_GROUP), places) for places in members]
    return np.sort(np.concatenate(chosen))


class _Labeller:
    """Puts each name above or below its island, unless it would cover a dot or another name."""

    def __init__(self, spots: Points, radius: float) -> None:
        self._radius = radius
        self._taken = np.hstack([spots, np.full((len(spots), 2), radius)])  # centres and half sizes

    def place(self, name: str, spots: Points) -> tuple[str, float, float] | None:
        half = np.array([sum(1 if letter < "\u2e80" else 2 for letter in name) * _LETTER, _LINE]) / 2
        x = np.clip((spots[:, 0].min() + spots[:, 0].max()) / 2, half[0], WIDTH - half[0])
        away = self._radius + half[1] + 2
        for y in spots[:, 1].min() - away, spots[:, 1].max() + away:
            if not (np.abs(self._taken[:, :2] - (x, y)) < self._taken[:, 2:] + half).all(axis=1).any():
                self._taken = np.vstack([self._taken, [x, y, half[0] + 4, half[1]]])
                return name, round(float(x), 1), round(float(y) + 4, 1)
        return None

    def empty_width(self) -> int:
        reach = (np.abs(self._taken[:, 0] - WIDTH / 2) + self._taken[:, 2]).max()
        return int(np.clip(WIDTH / 2 - reach - _LINE, 0, WIDTH / 4))


class LinkTable:
    """For the largest clusters: how many pages of each link to another page of each."""

    def __init__(self, legend: Legend) -> None:
        hosts = [group.cluster.host for group in legend.groups[:_LINKED_GROUPS] if group.cluster]
        # Those of one host stand together, since most links stay on it.
        self._order = sorted(range(len(hosts)), key=lambda number: hosts.index(hosts[number]))
        self.groups = [legend.groups[number] for number in self._order]
        self._group_of: list[int] = legend.group_of.tolist()
        self._pages: Counter[tuple[int, int]] = Counter()

    def add(self, place: int, linked: set[int]) -> None:
        source = self._group_of[place]
        for target in set(map(self._group_of.__getitem__, linked)):
            self._pages[source, target] += 1

    def rows(self) -> list[tuple[Group, list[int]]]:
        """Empty unless there are two groups and a link."""
        rows = [[self._pages[source, target] for target in self._order] for source in self._order]
        return list(zip(self.groups, rows, strict=True)) if len(rows) > 1 and any(map(any, rows)) else []
