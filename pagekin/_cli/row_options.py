"""The options of the commands that write rows."""

from typing import Annotated

import typer

ClusterOption = Annotated[
    list[str] | None,
    typer.Option("--cluster", metavar="ID|NAME", help="Only the pages of this cluster. May be repeated."),
]
MatchOption = Annotated[
    str | None, typer.Option("--match", metavar="REGEX", help="Only the URLs in which this is found.")
]
