"""`pagekin demo`."""

from pathlib import Path
from typing import Annotated

import typer

import pagekin
from analysis.phrases import counted
from pagekin._cli.terminal import progress_bar, suggest, tell

_WITH_FIELDS = "player"  # the template whose fields are shown


def demo(
    workspace: Annotated[
        Path | None,
        typer.Option(
            "--workspace",
            "-w",
            metavar="DIR",
            help="The workspace folder (pagekin-data, or pagekin-demo if that holds pages of yours).",
        ),
    ] = None,
) -> None:
    """Try it all on five small made-up sites. Needs no network."""
    from pagekin._cli.cluster_tables import print_templates
    from pagekin._cli.fields import print_fields

    tell("Crawling five made-up sites (video, sport and forum), served on this machine...")
    with progress_bar() as progress:
        result = pagekin.demo(workspace=workspace, progress=progress)
    folder = result.status.workspace
    print(f"Stored {counted(result.new_pages, 'page')} in {result.seconds:.1f} s.\n")
    if result.clustering:
        print_templates(result.clustering)
        print()
        for template in pagekin.fields(workspace=folder, cluster=_WITH_FIELDS)[:1]:
            print_fields(template, 4)
    tell(f"The demo's pages are in {folder}, until a crawl or import of your own takes their place.")
    if result.report:
        tell(f"The report is in {result.report}.")
    suggest(f"extract --cluster {_WITH_FIELDS} --output players.csv", folder)
    suggest('search "squealing brakes"', folder)
    suggest("serve", folder)
