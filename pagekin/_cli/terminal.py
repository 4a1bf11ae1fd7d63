"""All printing: results to standard output, progress and advice to standard error, never a page's control codes."""

import re
import shlex
import sys
import time
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, nullcontext, suppress
from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from analysis.progress import Progress, no_progress
from pagekin._defaults import WORKSPACE, StrPath

if TYPE_CHECKING:
    from rich.console import Console

WorkspaceOption = Annotated[
    Path, typer.Option("--workspace", "-w", metavar="DIR", help="The workspace folder.")
]
DEFAULT_WORKSPACE = Path(WORKSPACE)
#: The exit code of a check that found faults.
FAULTS_FOUND = 3

# Control codes, the marks that reverse the direction of text, and what cannot be encoded.
_UNSAFE = re.compile("[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]+")
_PLAIN_LINE_SECONDS = 5.0


class Format(StrEnum):
    TABLE = "table"
    JSON = "json"


def plain(text: object) -> str:
    """One line that is safe to print."""
    return _UNSAFE.sub(" ", str(text))


def console(*, stderr: bool = False) -> "Console":
    """A console that reads no markup in what it prints, and wraps nothing that goes to a file or pipe."""
    from rich.console import Console

    width = None if (sys.stderr if stderr else sys.stdout).isatty() else 10_000
    return Console(stderr=stderr, markup=False, emoji=False, highlight=False, width=width)


def print_table(
    columns: Sequence[str], rows: Iterable[Sequence[object]], *, right: Sequence[str] = ()
) -> None:
    """Columns of numbers, and those named in `right`, are aligned to the right. None is an empty cell."""
    from rich.table import Table

    rows = list(rows)
    table = Table(box=None, pad_edge=False, header_style="bold")
    for index, name in enumerate(columns):
        numeric = name in right or any(isinstance(row[index], int | float) for row in rows)
        table.add_column(
            plain(name), justify="right" if numeric else "left", overflow="fold", no_wrap=numeric
        )
    for row in rows:
        table.add_row(*(f"{c:,}" if type(c) is int else "" if c is None else plain(c) for c in row))
    output = console()
    with output.capture() as captured:
        output.print(table)
    print(re.sub(" +\n", "\n", captured.get()), end="")


def in_bytes(size: int) -> str:
    from rich.filesize import decimal

    return decimal(size)


def tell(text: str) -> None:
    sys.stdout.flush()
    with suppress(OSError):  # a job goes on though nobody reads its progress
        print(plain(text), file=sys.stderr, flush=True)


def suggest(command: str, workspace: StrPath | None = None) -> None:
    """Name the next step: `command` is what follows `pagekin`."""
    elsewhere = workspace is not None and Path(workspace) != DEFAULT_WORKSPACE
    tell(f"Next: pagekin {command}" + (f" -w {shlex.quote(str(workspace))}" if elsewhere else ""))


@contextmanager
def progress_bar() -> Iterator[Progress]:
    """A bar on a terminal; elsewhere a plain line every few seconds."""
    if not sys.stderr.isatty():
        yield _plain_progress()
        return
    from rich import progress as bars

    columns = bars.TextColumn("{task.description}", markup=False), bars.BarColumn(), bars.MofNCompleteColumn()
    display = bars.Progress(*columns, console=console(stderr=True), transient=True, redirect_stdout=False)
    tasks: dict[str, bars.TaskID] = {}

    def show(stage: str, done: int, total: int | None) -> None:
        if stage not in tasks:
            display.start()
            if tasks:
                display.remove_task(tasks.popitem()[1])
            tasks[stage] = display.add_task(plain(stage), total=total)
        display.update(tasks[stage], completed=done, total=total)

    try:
        yield show
    finally:
        if tasks:
            display.stop()


@contextmanager
def progress_of_rows(output: Path | None) -> Iterator[Progress]:
    """None if the rows go to the screen, where a bar would be drawn over them."""
    with progress_bar() if output or not sys.stdout.isatty() else nullcontext(no_progress) as progress:
        yield progress


def _plain_progress() -> Progress:
    last = time.monotonic()

    def show(stage: str, done: int, total: int | None) -> None:
        nonlocal last
        if time.monotonic() - last >= _PLAIN_LINE_SECONDS:
            last = time.monotonic()
            tell(f"{stage}: {done:,}" + (f" of {total:,}" if total else ""))

    return show
