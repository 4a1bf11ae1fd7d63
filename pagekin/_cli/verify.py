"""`pagekin verify`."""

import json
import shlex
from collections import Counter
from dataclasses import asdict
from typing import TYPE_CHECKING, Annotated

import typer

import pagekin
from analysis.phrases import counted
from pagekin._cli.terminal import (
    DEFAULT_WORKSPACE,
    FAULTS_FOUND,
    Format,
    WorkspaceOption,
    plain,
    progress_bar,
    suggest,
)

if TYPE_CHECKING:
    from pagekin import Fault

_SHOWN_PER_FILE = 5
_SHOWN_URLS = 3


def verify(
    workspace: WorkspaceOption = DEFAULT_WORKSPACE,
    repair: Annotated[
        bool,
        typer.Option("--repair", help="Take what is damaged from a shadow, rebuild it, or queue it again."),
    ] = False,
    form: Annotated[Format, typer.Option("--format", help="json lists every fault and page.")] = Format.TABLE,
) -> None:
    """Read all stored data and name what is damaged. Exits with 3 if any damage remains."""
    from crawler.storage.verifying import QUEUED_AGAIN

    with progress_bar() as progress:
        result = pagekin.verify(workspace=workspace, repair=repair, progress=progress)
    if form is Format.JSON:
        print(json.dumps([asdict(fault) for fault in result.faults], default=str, indent=1))
    elif result.faults:
        _print_faults(result.faults, repair)
    else:
        print(plain(f"Nothing is wrong with {workspace}."))
    left = [fault for fault in result.faults if not fault.repair]
    if left and not repair:
        suggest("verify --repair", workspace)
    elif any(fault.path == workspace / "frontier.sqlite" for fault in left):
        suggest(f"import {shlex.quote(str(workspace))} -w NEW")
    elif any(fault.repair == QUEUED_AGAIN for fault in result.faults):
        suggest("crawl", workspace)
    if left:
        raise typer.Exit(FAULTS_FOUND)


def _print_faults(faults: "tuple[Fault, ...]", repair: bool) -> None:
    from crawler.storage.verifying import QUEUED_AGAIN

    per_file: Counter[object] = Counter()
    for fault in faults:
        per_file[fault.path] += 1
        if per_file[fault.path] > _SHOWN_PER_FILE:
            continue
        pages = f" ({counted(len(fault.urls), 'page')})" if fault.urls else ""
        done = f": {fault.repair or 'not mended'}" if repair else ""
        print(plain(f"{fault.path} {fault.problem}{pages}{done}."))
        for url in fault.urls[:_SHOWN_URLS]:
            print(f"  {plain(url)}")
        if len(fault.urls) > _SHOWN_URLS:
            print(f"  and {len(fault.urls) - _SHOWN_URLS:,} more")
    for path, count in per_file.items():
        if count > _SHOWN_PER_FILE:
            print(plain(f"{path} has {count - _SHOWN_PER_FILE:,} more, which --format json lists."))
    mended = f", {sum(bool(fault.repair) for fault in faults):,} mended" if repair else ""
    print(f"{counted(len(faults), 'fault')}{mended}.")
    if queued := len({url for fault in faults if fault.repair == QUEUED_AGAIN for url in fault.urls}):
        print(f"{counted(queued, 'page')} must be crawled or imported again.")
