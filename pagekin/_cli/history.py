"""`pagekin runs`, `diff` and `compact`."""

import difflib
import json
from collections.abc import Iterable
from dataclasses import asdict
from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

import pagekin
from analysis.errors import UsageError
from analysis.phrases import counted
from pagekin._cli.terminal import (
    DEFAULT_WORKSPACE,
    WorkspaceOption,
    in_bytes,
    plain,
    print_table,
    progress_bar,
    suggest,
    tell,
)

if TYPE_CHECKING:
    from pagekin import Difference, DiffSummary

_CAUSES_SHOWN = 40
_COLUMNS = {"url": str, "field": str, "old": str, "new": str}


class RunsFormat(StrEnum):
    TABLE = "table"
    JSONL = "jsonl"


class DiffFormat(StrEnum):
    TABLE = "table"
    JSONL = "jsonl"
    CSV = "csv"


def runs(
    workspace: WorkspaceOption = DEFAULT_WORKSPACE,
    form: Annotated[
        RunsFormat, typer.Option("--format", help="jsonl has a line for each run.")
    ] = RunsFormat.TABLE,
) -> None:
    """List the crawls, refreshes and imports, oldest first."""
    found = pagekin.runs(workspace=workspace)
    if form is RunsFormat.JSONL:
        for run in found:
            print(json.dumps(asdict(run), default=lambda time: time.isoformat(timespec="seconds")))
        return
    rows = [
        (
            *(
                run.run,
                run.command,
                f"{run.started_at.astimezone():%Y-%m-%d %H:%M}",
                run.visited,
                run.stored,
                run.errors,
            ),
            run.state + "".join(f"; {outage.host} was down ({outage.cause})" for outage in run.outages[:3]),
        )
        for run in found
    ]
    print_table(["run", "command", "started", "visited", "new copies", "errors", "state"], rows)
    suggest("diff" if len(found) > 1 else "crawl --refresh", workspace)


def diff(
    given: Annotated[
        list[str] | None,
        typer.Argument(
            metavar="[RUN [RUN]] [URL]",
            help="From which run, and to which (the last two).",
            show_default=False,
        ),
    ] = None,
    workspace: WorkspaceOption = DEFAULT_WORKSPACE,
    against: Annotated[
        Path | None, typer.Option(metavar="WORKSPACE", help="Take this other workspace for the old site.")
    ] = None,
    prefixes: Annotated[
        list[str] | None,
        typer.Option(
            "--map", metavar="OLD=NEW", help="How its URLs begin there and here (the main hosts); repeatable."
        ),
    ] = None,
    url: Annotated[
        str | None, typer.Option("--url", metavar="URL", help="Only this page, with its text's diff.")
    ] = None,
    form: Annotated[
        DiffFormat | None,
        typer.Option("--format", help="By default, the output's suffix or table.", show_default=False),
    ] = None,
    output: Annotated[
        Path | None, typer.Option("--output", "-o", metavar="FILE", help="Not standard output.")
    ] = None,
) -> None:
    """Show what changed between two runs, or two workspaces."""
    from pagekin._exchange.destinations import Destination

    numbers = [int(word) for word in given or () if word.isdecimal()]
    urls = [word for word in (*(given or ()), url) if word and not word.isdecimal()]
    if len(numbers) > 2 or len(urls) > 1 or any("." not in word and "/" not in word for word in urls):
        raise UsageError("diff takes at most two numbers from `pagekin runs`, and one URL.")
    if form is DiffFormat.TABLE and output:
        raise UsageError("The table is for the screen: choose --format jsonl or csv for --output.")
    is_table = form is DiffFormat.TABLE or (form is None and output is None)
    destination = None if is_table else Destination.choose(output, form, ("jsonl", "csv"), "differences")
    with progress_bar() as progress:
        found = pagekin.diff(
            *numbers,
            against=against,
            prefixes={old: new for old, _, new in (pair.partition("=") for pair in prefixes or ())},
            url=next(iter(urls), None),
            workspace=workspace,
            progress=progress,
        )
        if destination:
            rows = destination.write(map(vars, found), _COLUMNS)
        elif urls:
            differences = list(found)
        else:
            summary = found.summary()
    between = "From run {} to run {}".format(*found.runs) if found.runs else f"From {against} to {workspace}"
    if destination:
        if destination.path:
            tell(f"Wrote {counted(rows, 'difference')} to {destination.path}.")
    elif urls:
        print(plain(f"{between}: {counted(len(differences), 'difference')} at {urls[0]}."))
        _print_differences(differences)
    else:
        print(plain(f"{between}: {totals(summary)}."))
        print_causes(summary, _CAUSES_SHOWN)


def compact(
    workspace: WorkspaceOption = DEFAULT_WORKSPACE,
    keep: Annotated[
        int, typer.Option(metavar="N", help="Copies to keep of each page; `diff` needs two.")
    ] = 1,
) -> None:
    """Give back the space of old copies of pages, here and in the shadows."""
    with progress_bar() as progress:
        result = pagekin.compact(keep=keep, workspace=workspace, progress=progress)
    if result.removed:
        copies = counted(result.removed, "old copy")
        print(f"Removed {copies}: {in_bytes(result.size_before)} became {in_bytes(result.size)}.")
    else:
        print(f"No page has more copies than that; the workspace takes {in_bytes(result.size)}.")


def totals(summary: "DiffSummary") -> str:
    failed = f", {summary.failed:,} failed" if summary.failed else ""
    return f"{summary.new:,} new, {summary.changed:,} changed, {summary.gone:,} gone{failed}"


def print_causes(summary: "DiffSummary", at_most: int) -> None:
    if not summary.causes:
        return
    print()
    rows = [(cause.pages, cause.template, cause.what, cause.example) for cause in summary.causes]
    print_table(["pages", "template", "change", "example"], rows[:at_most])
    if len(rows) > at_most:
        print(f"and {len(rows) - at_most:,} more; `pagekin diff --format csv` has every difference")


def _print_differences(differences: Iterable["Difference"]) -> None:
    for difference in differences:
        field, old, new = difference.field, difference.old, difference.new
        if field == "main_text":
            print(f"\n{field}:")
            for line in list(difflib.unified_diff(old.splitlines(), new.splitlines(), lineterm="", n=1))[2:]:
                print(plain(line))
            print()
        elif field == "links":
            print(plain(f"links: {'lost' if new is None else 'gained'} {new or old}"))
        else:
            print(
                plain(
                    f"{field}: {json.dumps(old, ensure_ascii=False)} -> {json.dumps(new, ensure_ascii=False)}"
                )
            )
