"""`pagekin import`."""

from typing import Annotated

import typer

import pagekin
from analysis.phrases import counted
from pagekin._cli.terminal import DEFAULT_WORKSPACE, WorkspaceOption, progress_bar, suggest


def import_pages(
    paths: Annotated[
        list[str],
        typer.Argument(
            metavar="PATH...",
            help="Folders of HTML, WARC files, workspaces, or JSON Lines of {url, html, label} or "
            "{_id, title, text}.",
            show_default=False,
        ),
    ],
    workspace: WorkspaceOption = DEFAULT_WORKSPACE,
    base_url: Annotated[
        str | None, typer.Option(metavar="URL", help="The address that a folder of HTML has on the web.")
    ] = None,
) -> None:
    """Add pages from files, or merge workspaces."""
    with progress_bar() as progress:
        result = pagekin.import_pages(paths, workspace=workspace, base_url=base_url, progress=progress)
    others = {"replaced": result.replaced, "already there": result.unchanged, "skipped": result.skipped}
    details = ", ".join(f"{count:,} {name}" for name, count in others.items() if count)
    total = f"; the workspace holds {result.pages:,}" if result.pages != result.added else ""
    print(f"Imported {counted(result.added, 'new page')}{details and f' ({details})'}{total}.")
    suggest("cluster", workspace)
