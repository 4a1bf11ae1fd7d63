"""`pagekin classify`."""

import json
from typing import TYPE_CHECKING, Annotated, Any

import typer

import pagekin
from pagekin._cli.cluster import FormatOption
from pagekin._cli.terminal import DEFAULT_WORKSPACE, WorkspaceOption, print_table, suggest, tell

if TYPE_CHECKING:
    from pagekin import Classification


def classify(
    pages: Annotated[list[str], typer.Argument(metavar="URL|FILE...", help="The pages to place.")],
    workspace: WorkspaceOption = DEFAULT_WORKSPACE,
    neighbours: Annotated[
        int, typer.Option("--neighbours", "-k", metavar="N", help="Nearest pages that vote.")
    ] = 5,
    delay: Annotated[
        float, typer.Option(metavar="S", min=0, help="Seconds between requests to a host.")
    ] = 1.0,
    format: FormatOption = "table",
) -> None:
    """Place a new page in a cluster, or say that it fits none."""
    placed = pagekin.classify(pages, workspace=workspace, neighbours=neighbours, delay=delay)
    read = [one for one in placed if not one.error]
    if format == "json":
        print(json.dumps([_record(one) for one in placed]))
    elif read:
        print_table(["page", "cluster", "name", "votes", "most like"], map(_cells, read), right=["votes"])
    for one in placed:
        if one.error:
            tell(f"Error: {one.page}: {one.error}. Give an HTML file, or a page's whole URL.")
    if len(read) < len(placed):
        raise typer.Exit(1)
    suggest("cluster --show", workspace)


def _cells(one: "Classification") -> list[object]:
    if one.cluster is None:
        return [one.page, None, "none of these", None, None]
    return [one.page, one.cluster.id, one.cluster.name, f"{one.votes:.0%}", one.nearest]


def _record(one: "Classification") -> dict[str, Any]:
    cluster = {"cluster": one.cluster and one.cluster.id, "name": one.cluster and one.cluster.name}
    return {"page": one.page, **cluster, "votes": one.votes, "nearest": one.nearest, "error": one.error}
