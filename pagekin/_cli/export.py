"""`pagekin export`."""

from pathlib import Path
from typing import Annotated, Any

import typer

import pagekin
from analysis.phrases import counted
from pagekin._cli.row_options import ClusterOption, MatchOption
from pagekin._cli.terminal import DEFAULT_WORKSPACE, WorkspaceOption, progress_of_rows, suggest, tell


def _of_text(*names: str, **settings: Any) -> Any:
    return typer.Option(*names, rich_help_panel="Markdown and chunks", **settings)


def export(
    what: Annotated[
        str, typer.Argument(metavar="[pages|chunks|links|vectors|clusters|findings]", help="What to write.")
    ] = "pages",
    workspace: WorkspaceOption = DEFAULT_WORKSPACE,
    format: Annotated[
        str | None,
        typer.Option(
            metavar="jsonl|csv|parquet|arff|npy|warc|markdown",
            help="By default, the output's suffix or jsonl.",
        ),
    ] = None,
    output: Annotated[
        Path | None,
        typer.Option("--output", "-o", metavar="FILE", help="Not standard output. For markdown, a folder."),
    ] = None,
    cluster: ClusterOption = None,
    match: MatchOption = None,
    since: Annotated[
        int | None,
        typer.Option(metavar="RUN", help="Only what is new, changed or gone since this run (see `runs`)."),
    ] = None,
    columns: Annotated[
        list[str] | None,
        typer.Option(metavar="A,B", help="Only these columns, in this order. Pages also have html."),
    ] = None,
    features: Annotated[
        str | None, typer.Option(metavar="NAME", help="The columns of vectors, as for `cluster` (tags).")
    ] = None,
    links: Annotated[bool, _of_text("--links/--no-links", help="Keep the addresses of links.")] = True,
    images: Annotated[
        bool, _of_text("--images/--no-images", help="Keep images, not only their alt text.")
    ] = False,
    max_words: Annotated[int | None, _of_text(metavar="N", help="The most words in a chunk (300).")] = None,
    overlap: Annotated[
        int, _of_text(metavar="N", help="Begin a chunk with the last words of the one before.")
    ] = 0,
    unique: Annotated[bool, _of_text("--unique", help="Leave out a chunk whose text came before.")] = False,
) -> None:
    """Write pages, chunks, links, vectors, clusters or findings."""
    with progress_of_rows(output) as progress:
        try:
            result = pagekin.export(
                what,
                workspace=workspace,
                format=format,
                output=output,
                cluster=cluster,
                match=match,
                since=since,
                columns=columns,
                links=links,
                images=images,
                max_words=max_words,
                overlap=overlap,
                unique=unique,
                features=features,
                progress=progress,
            )
        except BrokenPipeError:  # `| head` has seen enough, and typer would make it a failure
            return
    noun = "page" if result.format in ("warc", "markdown") else "chunk" if what == "chunks" else "row"
    removed = (
        f", and removed {counted(result.removed, 'file')} of pages that are gone" if result.removed else ""
    )
    tell(f"Wrote {counted(result.rows, noun)}{f' to {result.output}' if result.output else ''}{removed}.")
    suggest("report", workspace)
