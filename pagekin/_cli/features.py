"""`pagekin features`."""

import json
from dataclasses import asdict
from pathlib import Path
from typing import Annotated

import typer

import pagekin
from pagekin._cli.cluster import FormatOption, LabelsOption
from pagekin._cli.terminal import DEFAULT_WORKSPACE, WorkspaceOption, print_table, suggest, tell


def features(
    workspace: WorkspaceOption = DEFAULT_WORKSPACE,
    tags: Annotated[
        str,
        typer.Option(
            "--features", metavar="LIST", help="The tags to rank: a preset, or a list such as a,div."
        ),
    ] = "tags",
    labels: LabelsOption = None,
    no_labels: Annotated[
        bool, typer.Option("--no-labels", help="Rank as if the pages had no labels.")
    ] = False,
    limit: Annotated[int, typer.Option("-n", metavar="N", help="How many tags to list.")] = 20,
    plot: Annotated[
        Path | None,
        typer.Option(
            "--plot",
            "--output",
            metavar="FILE",
            help="Draw their histograms, coloured by class (.png, .svg or .pdf).",
        ),
    ] = None,
    format: FormatOption = "table",
) -> None:
    """Rank the tags by how well they separate the pages."""
    scores = pagekin.features(
        workspace=workspace, tags=tags, labels=labels, use_labels=not no_labels, limit=limit, plot=plot
    )
    labelled = scores[0].mutual_information is not None
    if format == "json":
        print(json.dumps([asdict(score) for score in scores]))
    else:
        figures = ["mutual_information", "information_gain", "correlation"] * labelled + [
            "spread",
            "redundancy",
        ]
        columns = [figure.replace("_", " ") for figure in figures]
        rows = ([score.name, *(f"{getattr(score, figure):.3f}" for figure in figures)] for score in scores)
        print_table(["tag", *columns], rows, right=columns)
    merit = (
        "mutual information with the labels"
        if labelled
        else "spread (labels of two or more classes rank better)"
    )
    tell(f"Ranked by {merit}, less redundancy with the tags above.")
    tell(f"Wrote {plot}." if plot else "--plot FILE.png draws each tag's histogram.")
    suggest(f"cluster --features {','.join(score.name for score in scores[:10])}", workspace)
