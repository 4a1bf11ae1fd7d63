"""`pagekin extract`."""

from pathlib import Path
from typing import Annotated

import typer

import pagekin
from analysis.phrases import counted
from pagekin._cli.fields import ExamplesOption
from pagekin._cli.row_options import ClusterOption, MatchOption
from pagekin._cli.terminal import DEFAULT_WORKSPACE, FAULTS_FOUND, WorkspaceOption, progress_of_rows, tell


def extract(
    workspace: WorkspaceOption = DEFAULT_WORKSPACE,
    field: Annotated[
        list[str] | None,
        typer.Option(metavar="NAME=CSS[@attr]", help="A field by its selector. May be repeated."),
    ] = None,
    examples: ExamplesOption = None,
    rules: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Rules, as `fields --output` writes them.")
    ] = None,
    records: Annotated[
        bool, typer.Option("--records", help="A row for each item of a page's main list.")
    ] = False,
    each: Annotated[
        str | None, typer.Option(metavar="CSS", help="A row for each of these, with --field inside it.")
    ] = None,
    tables: Annotated[bool, typer.Option("--tables", help="A row for each row of a page's tables.")] = False,
    cluster: ClusterOption = None,
    match: MatchOption = None,
    typed: Annotated[bool, typer.Option("--typed", help="Read numbers, prices and dates.")] = False,
    strict: Annotated[
        bool, typer.Option("--strict", help="Exit with 3 if a field's fill rate has dropped.")
    ] = False,
    format: Annotated[
        str | None,
        typer.Option(metavar="jsonl|csv|parquet", help="By default, the output's suffix or jsonl."),
    ] = None,
    output: Annotated[
        Path | None, typer.Option("--output", "-o", metavar="FILE", help="Not standard output.")
    ] = None,
) -> int:
    """Write a row of fields for each page, list item or table row."""
    with progress_of_rows(output) as progress:
        try:
            result = pagekin.extract(
                workspace=workspace,
                field=field or (),
                examples=examples,
                rules=rules,
                records=records,
                each=each,
                tables=tables,
                cluster=cluster,
                match=match,
                typed=typed,
                format=format,
                output=output or "-",
                progress=progress,
            )
        except BrokenPipeError:  # `| head` has seen enough, and typer would make it a failure
            return 0
    tell(f"Wrote {counted(result.rows, 'row')}{f' to {output}' if output else ''}.")
    if result.skipped:
        reason = "no list" if records else "other fields"
        tell(f"Left out {counted(result.skipped, 'page')} with {reason}.")
    return FAULTS_FOUND if strict and result.warnings else 0
