"""The rows of an extraction, read one page at a time."""

import logging
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from analysis.fields.elements import SamplePage
from analysis.fields.records import find_records
from analysis.fields.rules import Reader, Value
from analysis.fields.tables import tables_of
from analysis.fields.templates import Template
from analysis.page import Page
from crawler.storage.workspace import Workspace
from pagekin._exchange.destinations import Destination
from pagekin._fields.fill_rates import FillRates
from pagekin._fields.plans import Job, Plan

log = logging.getLogger("pagekin")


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
        job: Job,
        plan: Plan,
        *,
        tables: bool = False,
        records: bool = False,
        typed: bool = False,
        is_checked: bool = False,
    ) -> None:
        self._plan, self._is_checked = plan, is_checked
        self._folder, self._is_everything = job.workspace.folder, job.selection.is_everything
        self._rows, self._clustering, self._progress = job.selection.rows, job.clustering, job.progress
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
        self.rows = self.skipped = 0
        with Workspace.open(self._folder) as workspace:
            for rows in self._pages(workspace, rates):
                self.skipped += rows is None
                self.rows += len(rows or ())
                yield from rows or ()
        self.warnings = list(rates.warnings(every_template=self._is_everything)) if self._is_checked else []
        for warning in self.warnings:
            log.warning(warning)

    def write(self, destination: Destination) -> None:
        rows = self if destination.format == "jsonl" else map(flat, self)
        destination.write(rows, self.columns(), more_columns=self._typed or self._tables or self._records)

    def _pages(self, workspace: Workspace, rates: FillRates) -> Iterator[list[dict[str, Any]] | None]:
        """Each page's rows; None if it fits no template."""
        for done, stored in enumerate(workspace.pages(self._rows), 1):
            self._progress("Extracting", done, len(self._rows))
            cluster = self._clustering.cluster_of(stored.row) if self._clustering else None
            if self._plan.passes_over(cluster):
                yield None
                continue
            page, start = workspace.parsed(stored), {"url": stored.url, "cluster": cluster}
            if self._tables:
                numbered = enumerate(tables_of(page), 1)
                yield [
                    start | {"table": n, "fields": self._values(row, page)}
                    for n, rows in numbered
                    for row in rows
                ]
            else:
                rows = self._fields(stored.row, cluster, page, rates)
                yield None if rows is None else [start | {"fields": self._values(row, page)} for row in rows]

    def _fields(
        self, row: int, cluster: int | None, page: Page, rates: FillRates
    ) -> list[dict[str, Value]] | None:
        reader = Reader(page)
        if template := self._plan.template_for(row, cluster, reader):
            rows = list(template.rows(reader))
            rates.count(template, rows)
            return rows
        if self._records and (own := find_records([SamplePage(page)])):  # an outlier with a list of its own
            return list(Template("", tuple(own.fields), own.each).rows(reader))
        return None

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
