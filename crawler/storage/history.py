"""Questions about runs, and about how URLs stood after each."""

import json
from collections.abc import Iterator
from typing import NamedTuple

from analysis.errors import UsageError
from crawler.model.outcomes import Outcome
from crawler.model.runs import Command, Outage, Stage
from crawler.storage.reader import Reader
from crawler.storage.schema import REAL_URLS

_CHUNK = 5000
_STANDING = ", ".join(f"{{0}}.{column}" for column in ("outcome", "status", "detail", "redirect", "page"))
_AFTER = (
    "{0}.url = urls.id AND {0}.run = (SELECT max(run) FROM history_visits WHERE url = urls.id AND run <= {1})"
)
_MOVES = f"""
SELECT urls.id, urls.url, {_STANDING.format("old")}, {_STANDING.format("new")}
FROM (
    SELECT id, url FROM urls WHERE id > ?3 AND {REAL_URLS} AND EXISTS (
        SELECT 1 FROM history_visits WHERE url = urls.id AND run > min(?1, ?2) AND run <= max(?1, ?2)
    ) ORDER BY id LIMIT {_CHUNK}
) AS urls
LEFT JOIN history_visits AS old ON {_AFTER.format("old", "?1")}
LEFT JOIN history_visits AS new ON {_AFTER.format("new", "?2")}
ORDER BY urls.id"""


class RunRecord(NamedTuple):
    run: int
    command: Command
    stage: Stage
    started_at: float
    committed_at: float
    visited: int
    stored: int
    errors: int
    outages: tuple[Outage, ...]


class Standing(NamedTuple):
    """How a URL stood after a run: what the server had said last, and the last good copy."""

    outcome: Outcome | None = None  # None if no run had asked for it yet
    status: int | None = None
    detail: str | None = None
    redirect: str | None = None
    row: int | None = None  # `Workspace.pages` has no such row if the copy was compacted away


class Move(NamedTuple):
    url: str
    old: Standing
    new: Standing


class History:
    def __init__(self, reader: Reader) -> None:
        self._reader = reader

    def runs(self) -> list[RunRecord]:
        """Oldest first."""
        return [
            RunRecord._make(
                (run, Command(command), Stage(stage), *counts, tuple(Outage(*o) for o in json.loads(down)))
            )
            for run, command, stage, *counts, down in self._reader.select(
                "SELECT * FROM history_runs ORDER BY run"
            )
        ]

    def latest(self) -> int:
        return int(self._reader.value("SELECT max(run) FROM history_runs") or 0)

    def last_news_at(self) -> float:
        """When the latest run began that found any URL to stand differently."""
        query = "SELECT started_at FROM history_runs WHERE run = (SELECT max(run) FROM history_visits)"
        return float(self._reader.value(query) or 0)

    def check(self, run: int) -> None:
        """Run 0 is the empty workspace."""
        if not 0 <= run <= (latest := self.latest()):
            raise UsageError(
                f"There is no run {run}: the latest is {latest}, and `pagekin runs` lists them all."
            )

    def moves(self, old: int, new: int) -> Iterator[Move]:
        """The URLs that stood differently after two runs, in the order in which they were found."""
        last = 0
        while chunk := self._reader.select(_MOVES, old, new, last):
            last = chunk[-1][0]
            for _, url, *columns in chunk:
                before, after = _standing(*columns[:5]), _standing(*columns[5:])
                if before._replace(detail=None) != after._replace(detail=None):
                    yield Move(url, before, after)


def _standing(
    outcome: str | None, status: int | None, detail: str | None, redirect: str | None, row: int | None
) -> Standing:
    return Standing(Outcome(outcome) if outcome else None, status, detail, redirect, row)
