"""The rows of an extraction, read a few pages at a time."""

import logging
from collections import deque
from collections.abc import Iterator, Mapping, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from itertools import islice
from typing import Any

from analysis.fields.elements import SamplePage
from analysis.fields.records import find_records
from analysis.fields.rules import Reader, Value
from analysis.fields.tables import tables_of
from analysis.fields.templates import Template
from analysis.page import Page
from crawler.storage.workspace import StoredPage, Workspace
from pagekin._exchange.destinations import Destination
from pagekin._fields.fill_rates import FillRates
from pagekin._fields.plans import ChosenPages, Plan

log = logging.getLogger("pagekin")

_THREADS = 2
_BATCH = 16  # pages
#: A page's rows, and the planned template that gave them.
_Result = tuple[Template | None, list[dict[str, Any]]]


class Extraction:
    """Iterate over it for the rows, each `{"url": ..., "cluster": ..., "fields": {...}}`.

    After a pass, `rows` says how many there were, `skipped` how many of the chosen pages fitted no template,
    and `warnings` which fields were filled less often than their rules expect.
    """

    rows = 0
    skipped = 0
    warnings: Sequence[str] = ()

    def __iter__(self) -> Iterator[dict[str, Any]]:
        raise NotImplementedError


class Rows(Extraction):
    """All that was settled before the first page is read."""

    def __init__(
        self,
        pages: ChosenPages,
        plan: Plan,
        *,
        tables: bool = False,
        records: bool = False,
        typed: bool = False,
        is_checked: bool = False,
    ) -> None:
        self._plan, self._is_checked = plan, is_checked
        self._folder, self._is_everything = pages.workspace.folder, pages.selection.is_everything
        self._rows, self._clustering, self._progress = pages.selection.rows, pages.clustering, pages.progress
        self._tables, self._records, self._typed = tables, records, typed

    def columns(self) -> dict[str, type]:
        """Those that are known beforehand, with their types."""
        own: dict[str, type] = {"url": str, "cluster": int} | ({"table": int} if self._tables else {})
        fields = (
            [] if self._typed else [field for template in self._plan.templates for field in template.fields]
        )
        lists = {field.name for field in fields if field.many}
        return own | {_column(field.name, own): list if field.name in lists else str for field in fields}

    def __iter__(self) -> Iterator[dict[str, Any]]:
        rates = FillRates(self._plan.templates)
        self.rows, self.skipped = 0, len(self._rows)
        with Workspace.open(self._folder) as workspace:
            for template, rows in self._results(workspace):
                self.skipped -= 1
                self.rows += len(rows)
                if template and self._is_checked:
                    rates.count(template, [row["fields"] for row in rows])
                yield from rows
        self._progress("Extracting", len(self._rows), len(self._rows))
        self.warnings = list(rates.warnings(every_template=self._is_everything)) if self._is_checked else []
        for warning in self.warnings:
            log.warning(warning)

    def write(self, destination: Destination) -> None:
        rows = self if destination.format == "jsonl" else map(flat, self)
        destination.write(rows, self.columns(), more_columns=self._typed or self._tables or self._records)

    def _results(self, workspace: Workspace) -> Iterator[_Result]:
        """In order. The parser gives up the GIL, so one thread parses while another follows selectors."""
        stored = (
            page for page in workspace.pages(self._rows) if not self._plan.passes_over(self._cluster(page))
        )
        with ThreadPoolExecutor(_THREADS, "pagekin-extract") as threads:
            waiting: deque[Future[list[_Result]]] = deque()
            while batch := deque((page, workspace.parsed(page)) for page in islice(stored, _BATCH)):
                self._progress("Extracting", int(self._rows.searchsorted(batch[0][0].row)), len(self._rows))
                waiting.append(threads.submit(self._read_batch, batch))
                if len(waiting) > _THREADS:
                    yield from waiting.popleft().result()
            for future in waiting:
                yield from future.result()

    def _cluster(self, stored: StoredPage) -> int | None:
        return self._clustering.cluster_of(stored.row) if self._clustering else None

    def _read_batch(self, batch: deque[tuple[StoredPage, Page]]) -> list[_Result]:
        """Each tree is freed before the next is built."""
        results = (self._read(*batch.popleft()) for _ in range(len(batch)))
        return [result for result in results if result]

    def _read(self, stored: StoredPage, page: Page) -> _Result | None:
        """None if it fits no template."""
        cluster = self._cluster(stored)
        start = {"url": stored.url, "cluster": cluster}
        if self._tables:
            numbered = ((n, row) for n, rows in enumerate(tables_of(page), 1) for row in rows)
            return None, [start | {"table": n, "fields": self._values(row, page)} for n, row in numbered]
        reader = Reader(page)
        planned = template = self._plan.template_for(stored.row, cluster, reader)
        if not planned and self._records and (own := find_records([SamplePage(page)])):
            template = Template("", tuple(own.fields), own.each)  # an outlier with a list of its own
        if not template:
            return None
        return planned, [start | {"fields": self._values(row, page)} for row in template.rows(reader)]

    def _values(self, fields: dict[str, Value], page: Page) -> Mapping[str, object]:
        if not self._typed:
            return fields
        from analysis.fields.typed import typed_fields

        return typed_fields(fields, page.language)


def flat(row: Mapping[str, Any]) -> dict[str, Any]:
    """With the fields beside the row's own columns."""
    own = {name: value for name, value in row.items() if name != "fields"}
    return own | {_column(name, own): value for name, value in row["fields"].items()}


def _column(name: str, taken: Mapping[str, object]) -> str:
    return f"fields.{name}" if name in taken else name
