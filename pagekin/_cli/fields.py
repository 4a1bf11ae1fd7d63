"""`pagekin fields`."""

import shlex
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

import pagekin
from analysis.errors import UsageError
from analysis.phrases import counted
from pagekin._cli.row_options import ClusterOption, MatchOption
from pagekin._cli.terminal import (
    DEFAULT_WORKSPACE,
    WorkspaceOption,
    plain,
    print_table,
    progress_bar,
    suggest,
    tell,
)

if TYPE_CHECKING:
    from pagekin._fields.listing import TemplateFields

ExamplesOption = Annotated[
    Path | None,
    typer.Option(metavar="FILE", help="Find the fields whose values this JSONL of {url, fields} gives."),
]
_FIRST_FIELDS = 12
_EXAMPLE_WIDTH = 30


def fields(
    workspace: WorkspaceOption = DEFAULT_WORKSPACE,
    cluster: ClusterOption = None,
    match: MatchOption = None,
    examples: ExamplesOption = None,
    records: Annotated[
        bool, typer.Option("--records", help="The columns of each template's main list.")
    ] = False,
    output: Annotated[
        Path | None,
        typer.Option("--output", "-o", metavar="FILE", help="Write them as rules for `extract --rules`."),
    ] = None,
    format: Annotated[
        str, typer.Option(metavar="table|jsonl", help="jsonl has a row for each field.")
    ] = "table",
) -> None:
    """Show each template's fields, with examples and selectors."""
    if format not in ("table", "jsonl"):
        raise UsageError(f"Fields cannot be shown as {format!r}: choose --format table or jsonl.")
    with progress_bar() as progress:
        templates = pagekin.fields(
            workspace=workspace,
            cluster=cluster,
            match=match,
            examples=examples,
            records=records,
            output=output,
            progress=progress,
        )
    for template in templates:
        if format == "jsonl":
            _print_rows(template)
        else:
            print_fields(template, _FIRST_FIELDS if len(templates) > 1 else None)
    if not templates:
        tell("These pages have no list." if records else "These pages do not differ, so they have no fields.")
    elif output:
        tell(f"Wrote the rules to {output}.")
        suggest(f"extract --rules {shlex.quote(str(output))} --output table.csv", workspace)
    else:
        how = f"--examples {shlex.quote(str(examples))} " if examples else _choice(templates[0], match)
        # Lists side by side lose which values belong together.
        is_listing = not examples and sum(field.many for field in templates[0].fields[:8]) > 4
        suggest(f"extract {how}{'--records ' * (records or is_listing)}--output table.csv", workspace)


def _choice(template: "TemplateFields", match: str | None) -> str:
    if match:
        return f"--match {shlex.quote(match)} "
    return f"--cluster {','.join(map(str, template.clusters))} " if template.clusters else ""


def _print_rows(template: "TemplateFields") -> None:
    from pagekin._exchange.tables import as_json

    for field in template.fields:
        print(
            as_json(
                {"template": template.name, "clusters": template.clusters, "each": template.each}
                | asdict(field)
            )
        )


def print_fields(template: "TemplateFields", most: int | None) -> None:
    ids = ",".join(map(str, template.clusters))
    about = [f"cluster {ids}"] * bool(ids) + [
        counted(template.pages, "page"),
        counted(len(template.fields), "field"),
    ]
    print(
        plain(
            f"{template.name}: {', '.join(about)}" + (f", for each {template.each}" if template.each else "")
        )
    )
    rows = [
        (
            field.name + "[]" * field.many,
            f"{field.fill:.0%}",
            "; ".join(map(_shortened, field.examples[:2])),
            f"{field.selector} {field.cut}".strip(),
        )
        for field in template.fields[:most]
    ]
    print_table(("Field", "Fill", "Examples", "Selector"), rows, right=("Fill",))
    if len(rows) < len(template.fields):
        print(
            f"and {len(template.fields) - len(rows)} more"
            + (f": --cluster {template.clusters[0]} shows all" if ids else "")
        )
    print()


def _shortened(text: str) -> str:
    if len(text) <= _EXAMPLE_WIDTH:
        return text
    # Addresses differ at their ends.
    return f"…{text[1 - _EXAMPLE_WIDTH :]}" if text.startswith("http") else f"{text[: _EXAMPLE_WIDTH - 1]}…"
