"""`pagekin import-clicks` and `pagekin import-links`."""

from pathlib import Path
from typing import Annotated

import typer

import pagekin
from analysis.phrases import counted
from pagekin._cli.terminal import DEFAULT_WORKSPACE, WorkspaceOption, suggest


def import_clicks(
    file: Annotated[
        Path, typer.Argument(metavar="FILE", help="A CSV file of query, url and, optionally, clicks.")
    ],
    workspace: WorkspaceOption = DEFAULT_WORKSPACE,
) -> None:
    """Add a log of which result was chosen for which query."""
    imported = pagekin.import_clicks(file, workspace=workspace)
    skipped = f"; skipped {counted(imported.skipped_lines, 'line')}" if imported.skipped_lines else ""
    queries = counted(imported.queries, "query")
    print(f"Imported {counted(imported.clicks, 'click')} for {queries}{skipped}.")
    suggest("search QUERY --ranker usage", workspace)


def import_links(
    file: Annotated[
        Path, typer.Argument(metavar="FILE", help="A table of links, from and to, by imported id or URL.")
    ],
    workspace: WorkspaceOption = DEFAULT_WORKSPACE,
) -> None:
    """Add a collection's links or citations, for PageRank."""
    imported = pagekin.import_links(file, workspace=workspace)
    skipped = f"; skipped {counted(imported.skipped_lines, 'line')}" if imported.skipped_lines else ""
    print(f"Imported {counted(imported.links, 'link')}{skipped}.")
    suggest("search QUERY --ranker pagerank", workspace)
