"""`pagekin export`."""

import sys
from contextlib import nullcontext
from pathlib import Path
from typing import Annotated

import typer

import pagekin
from analysis.progress import no_progress
from pagekin._cli.terminal import DEFAULT_WORKSPACE, WorkspaceOption, counted, progress_bar, suggest, tell


def export(
    what: Annotated[
        str, typer.Argument(metavar="[pages|links|vectors|clusters|findings]", help="What to write.")
    ] = "pages",
    workspace: WorkspaceOption = DEFAULT_WORKSPACE,
    format: Annotated[
        str | None,
        typer.Option(
            metavar="jsonl|csv|arff|npy|warc|markdown", help="By default, the output's suffix or jsonl."
        ),
    ] = None,
    output: Annotated[
        Path | None,
        typer.Option("--output", "-o", metavar="FILE", help="Not standard output. For markdown, a folder."),
    ] = None,
    features: Annotated[
        str | None, typer.Option(metavar="NAME", help="The columns of vectors, as for `cluster` (tags).")
    ] = None,
) -> None:
    """Write pages, links, vectors, clusters or findings for other programs."""
    # A bar would be drawn over rows that go to the same screen.
    with progress_bar() if output or not sys.stdout.isatty() else nullcontext(no_progress) as progress:
        try:
            result = pagekin.export(
                what, workspace=workspace, format=format, output=output, features=features, progress=progress
            )
        except BrokenPipeError:  # `| head` has seen enough, and typer would make it a failure
            return
    noun = "page" if result.format in ("warc", "markdown") else "row"
    tell(f"Wrote {counted(result.rows, noun)}{f' to {result.output}' if result.output else ''}.")
    suggest("report", workspace)
