"""`runs`: every crawl, refresh and import."""

from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path
from typing import Literal

from crawler.model.runs import Outage, Stage
from crawler.storage.folder import Folder
from crawler.storage.history import RunRecord
from crawler.storage.workspace import Workspace
from pagekin._defaults import WORKSPACE, StrPath


@dataclass(frozen=True)
class Run:
    run: int  # its number, from 1
    command: str  # crawl, refresh or import
    state: Literal["finished", "running", "interrupted"]
    started_at: datetime
    ended_at: datetime  # or when it last stored anything
    visited: int  # URLs
    stored: int  # new copies of pages
    errors: int
    outages: tuple[Outage, ...]


def runs(*, workspace: StrPath = WORKSPACE) -> list[Run]:
    """Oldest first. A run that was interrupted and resumed is one run."""
    with Workspace.open(Path(workspace)) as opened:
        records = opened.history.runs()
    is_busy = Folder(Path(workspace)).is_busy()
    return [_run(record, is_busy and record is records[-1]) for record in records]


def _run(record: RunRecord, is_written_to: bool) -> Run:
    return Run(
        record.run,
        record.command.value,
        "finished" if record.stage is Stage.FINISHED else "running" if is_written_to else "interrupted",
        datetime.fromtimestamp(record.started_at, UTC),
        datetime.fromtimestamp(record.committed_at, UTC),
        record.visited,
        record.stored,
        record.errors,
        record.outages,
    )
