"""Causes as the report shows them: kind by kind, each with a few of its pages and the way to the rest."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import chain, islice
from operator import itemgetter

import numpy as np

from analysis.arrays import Indices
from analysis.audit.causes import Cause
from analysis.audit.kinds import COPIES, ERROR, NOTE, WARNING, Finding, Kind
from pagekin._findings.survey import StoredInventory
from pagekin._web.legend import Legend
from pagekin._web.row_lists import Label, Row, RowLists, Span, joined

_CAUSES_SHOWN = {ERROR: 100, WARNING: 25, NOTE: 10}
_EXAMPLES = 3


@dataclass(frozen=True)
class CauseView:
    cause: Cause
    span: Span

    @property
    def examples(self) -> list[Finding]:
        """One more row takes no more room than saying that there is one."""
        return list(islice(self.cause, _EXAMPLES + (len(self.cause) == _EXAMPLES + 1)))

    @property
    def is_copy(self) -> bool:
        return self.cause.kind in COPIES


@dataclass(frozen=True)
class KindView:
    kind: Kind
    shown: list[CauseView]
    cause_count: int
    #: Its stored pages, each once.
    places: Indices
    other_urls: int
    span: Span


def kind_views(causes: Sequence[Cause], lists: RowLists, *, numbered: bool = False) -> list[KindView]:
    """In the order of each kind's first cause."""
    by_kind: dict[Kind, list[tuple[int, Cause]]] = {}
    for number, cause in enumerate(causes, 1):
        by_kind.setdefault(cause.kind, []).append((number, cause))
    views = []
    for kind, own in by_kind.items():
        label = Label(kind.word, kind.title, kind.severity)
        spans = [lists.add(label, len(c), _rows(c), number if numbered else None) for number, c in own]
        its_causes = [cause for _, cause in own]
        views.append(
            KindView(
                kind,
                list(map(CauseView, its_causes[: _CAUSES_SHOWN[kind.severity]], spans)),
                len(own),
                np.unique(np.fromiter(chain.from_iterable(cause.places for cause in its_causes), np.int64)),
                sum(cause.other_urls for cause in its_causes),
                joined(spans),
            )
        )
    return views


def _rows(cause: Cause) -> Iterator[Row]:
    yield from map(itemgetter(2, 3, 4), cause)


def template_of(pages: StoredInventory, url: str) -> str | None:
    place = pages.places.get(url)
    return None if place is None else pages.names.get(pages.cluster_list[place])


def kinds_by_group(kinds: Iterable[KindView], legend: Legend) -> list[list[tuple[KindView, int]]]:
    """For each of the legend's groups, the kinds that it has, and on how many pages."""
    found: list[list[tuple[KindView, int]]] = [[] for _ in legend.groups]
    for view in kinds:
        for group, pages in Counter(legend.group_of[view.places].tolist()).items():
            found[group].append((view, pages))
    return found
