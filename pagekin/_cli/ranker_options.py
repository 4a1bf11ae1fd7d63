"""The options that `search`, `rank` and `evaluate` share."""

from dataclasses import fields
from pathlib import Path
from typing import Annotated

import typer

from pagekin._cli.terminal import Format
from ranking.options import RankerOptions

FormatOption = Annotated[Format, typer.Option("--format", help="How to print the results.")]
TopOption = Annotated[
    int,
    typer.Option(
        metavar="N", help="How many of BM25's results strength, clustered, k-value and pagerank put in order."
    ),
]
KeywordWeightOption = Annotated[
    float,
    typer.Option(
        "--keyword-weight", "-W", metavar="W", help="The keywords' share of relevancy, between 0 and 1."
    ),
]
ClassesOption = Annotated[
    int, typer.Option("--classes", "-k", metavar="K", help="The k of k-means in the clustered ranker.")
]
NeighboursOption = Annotated[
    int, typer.Option("--neighbours", metavar="K", help="The k of k-NN in the clustered ranker.")
]
ExactOption = Annotated[bool, typer.Option("--exact", help="Mend no typos, and complete no words.")]
SynonymsOption = Annotated[
    Path | None, typer.Option("--synonyms", metavar="FILE", help="Your own synonyms, a group to a line.")
]
NoSynonymsOption = Annotated[bool, typer.Option("--no-synonyms", help="Use no synonyms.")]
LinkWeightOption = Annotated[
    float, typer.Option(metavar="X", help="How much PageRank counts in the default.")
]
UsageWeightOption = Annotated[float, typer.Option(metavar="X", help="How much clicks count in the default.")]
ModelOption = Annotated[
    str,
    typer.Option(metavar="NAME|DIR", help="The hybrid ranker's ONNX model, on Hugging Face or in a folder."),
]
ExplainOption = Annotated[bool, typer.Option("--explain", help="Show every stage of the ranking.")]


def chosen_options(context: typer.Context) -> RankerOptions:
    """The command's parameters that are named after a field of RankerOptions, and --no-synonyms."""
    given = {
        field.name: context.params[field.name]
        for field in fields(RankerOptions)
        if field.name in context.params
    }
    return RankerOptions(**given, use_synonyms=not context.params["no_synonyms"])
