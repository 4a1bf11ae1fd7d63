"""The rows behind the report's lists, compressed so that the browser reads them only when a list is opened."""

import json
import zlib
from array import array
from base64 import b64encode
from bisect import bisect_right
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from itertools import chain, count, islice
from typing import NamedTuple

import numpy as np

from pagekin._web.rendering import harmless

MOST_ROWS = 2_000_000
#: The addresses take most of the room, so a site with more pages gets only as many rows.
MOST_PAGES = 250_000

#: A URL, what it points to, and a detail.
Row = tuple[str, str | None, str | None]


class Span(NamedTuple):
    """The causes from `first` up to `end`, which one button lists."""

    first: int
    end: int
    rows: int


class Label(NamedTuple):
    word: str
    title: str
    severity: str | None = None  # None for a change, which is no finding


class PackedRows(NamedTuple):
    """Both are zlib streams in base64, as report_lists.js reads them."""

    tables: str
    cells: str
    #: The rows that the largest causes were cut to, or None if all are there.
    cut_to: int | None


class RowLists:
    def __init__(self) -> None:
        self._causes: list[tuple[Label, int | None, int, Iterable[Row]]] = []

    def add(self, label: Label, size: int, rows: Iterable[Row], number: int | None = None) -> Span:
        """One cause. Its `rows` are read by `pack`, and `number` is its `cause` in `export findings`."""
        self._causes.append((label, number, size, rows))
        return Span(len(self._causes) - 1, len(self._causes), size)

    def pack(self, page_count: int, template_of: Callable[[str], str | None]) -> PackedRows:
        sizes = [size for _, _, size, _ in self._causes]
        kept = _shares_of(MOST_ROWS if page_count <= MOST_PAGES else MOST_PAGES, sizes)
        texts: defaultdict[str | None, int] = defaultdict(count(1).__next__, {None: 0})
        labels: defaultdict[Label, int] = defaultdict(count().__next__)
        cells, causes = array("i"), []
        for (label, number, _, rows), length in zip(self._causes, kept, strict=True):
            if length:
                cells.extend(map(texts.__getitem__, chain.from_iterable(islice(rows, length))))
                causes.append((labels[label], number, length))
        names: defaultdict[str | None, int] = defaultdict(count().__next__)
        tables = {
            "texts": [harmless(text or "") for text in texts],
            "templates": [names[text and template_of(text)] for text in texts],
            "names": [harmless(name or "") for name in names],
            "labels": [list(map(harmless, label)) for label in labels],
            "causes": causes,
        }
        # Column by column, and as steps, since neighbouring rows mostly differ by nothing or by one.
        steps = np.diff(np.frombuffer(cells, np.intc).reshape(-1, 3).T.ravel(), prepend=np.intc(0))
        return PackedRows(
            _packed(json.dumps(tables, ensure_ascii=False, separators=(",", ":")).encode()),
            _packed(steps.astype("<i4", copy=False).tobytes()),
            max(kept) if kept != sizes else None,
        )


def joined(spans: Sequence[Span]) -> Span:
    """They were added one after another."""
    return Span(spans[0].first, spans[-1].end, sum(span.rows for span in spans)) if spans else Span(0, 0, 0)


def _shares_of(room: int, sizes: list[int]) -> list[int]:
    """Only the largest causes lose rows, down to one each; after that, the last causes go."""
    if sum(sizes) <= room:
        return sizes
    counts = np.array(sizes)
    most = bisect_right(range(1, room + 1), room, key=lambda limit: int(counts.clip(max=limit).sum()))
    return [min(size, most or int(at < room)) for at, size in enumerate(sizes)]


def _packed(content: bytes) -> str:
    return b64encode(zlib.compress(content, 3)).decode()
