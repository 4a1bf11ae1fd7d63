"""`pagekin requeue`, and what `crawl` and `status` say of a shared crawl."""

from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

import pagekin
from analysis.errors import PagekinError
from analysis.phrases import counted
from pagekin._cli.crawl_options import typer_option
from pagekin._cli.terminal import (
    DEFAULT_WORKSPACE,
    WorkspaceOption,
    plain,
    print_table,
    suggest,
    tell,
)

if TYPE_CHECKING:
    from pagekin import SharedStatus, Status

FrontierOption = Annotated[str | None, typer_option("frontier")]
CrawlNameOption = Annotated[str | None, typer_option("crawl_name")]


def requeue(
    worker: Annotated[str, typer.Argument(metavar="WORKER", help="Its name in `pagekin status`.")],
    workspace: WorkspaceOption = DEFAULT_WORKSPACE,
    frontier: FrontierOption = None,
    crawl_name: CrawlNameOption = None,
    alone: Annotated[
        bool, typer.Option("--alone", help="In this workspace, as PostgreSQL is gone too.")
    ] = False,
) -> None:
    """Queue again the pages of a worker whose disk is lost."""
    count = pagekin.requeue(
        worker, frontier=frontier, crawl_name=crawl_name, alone=alone, workspace=workspace
    )
    print(plain(f"Queued {counted(count, 'page')} of {worker} again."))
    suggest("crawl --alone" if alone else "crawl --frontier DSN", workspace)


def with_live_workers(found: "Status", frontier: str, crawl_name: str | None) -> "Status":
    """When the server is away, a worker still has its last figures to show."""
    try:
        live = pagekin.shared_status(frontier, crawl_name=crawl_name, workspace=found.workspace)
    except PagekinError as error:
        if found.shared is None:
            raise
        tell(f"{error} The workers are shown as this one last saw them.")
        return found
    return replace(found, shared=live)


def print_workers(shared: "SharedStatus", age: Callable[[float], str]) -> None:
    when = f", as of {age(shared.age)} ago" if shared.age >= 2 else ""
    counts = f"{counted(shared.stored, 'page')} stored, {shared.queued:,} queued, {counted(shared.errors, 'error')}"
    print(plain(f"The shared crawl {shared.name!r}{when}: {counts}."), end="\n\n")
    print_table(
        ["worker", "state", "last heard", "stored", "hosts", "workspace"],
        [
            (
                *(worker.name, worker.state, f"{age(worker.age)} ago", worker.stored, worker.hosts),
                worker.workspace + (" (this one)" if worker.name == shared.this_worker else ""),
            )
            for worker in shared.workers
        ],
    )


def suggest_for_shared(queued: int, workspace: Path) -> None:
    if queued:
        suggest("crawl --frontier DSN", workspace)
    else:
        suggest_merging()


def suggest_merging() -> None:
    tell(
        "Each worker holds its own pages: merge their workspaces on one machine, and `requeue` any that is lost."
    )
    suggest("import WORKSPACE... -w merged")
