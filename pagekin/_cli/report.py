"""`pagekin report`."""

from pathlib import Path
from typing import Annotated

import typer

import pagekin
from pagekin._cli.terminal import DEFAULT_WORKSPACE, WorkspaceOption, progress_bar, suggest, tell


def report(
    workspace: WorkspaceOption = DEFAULT_WORKSPACE,
    output: Annotated[
        Path | None,
        typer.Option("--output", "-o", metavar="FILE", help="Where to write (report.html in the workspace)."),
    ] = None,
    show: Annotated[bool, typer.Option("--open", help="Then open it in a browser.")] = False,
) -> None:
    """Write the templates and findings as one HTML file."""
    with progress_bar() as progress:
        path = pagekin.report(workspace=workspace, output=output, progress=progress)
    tell(f"The report is in {path}.")
    if show:
        import webbrowser

        webbrowser.open(path.resolve().as_uri())
    suggest("serve", workspace)
