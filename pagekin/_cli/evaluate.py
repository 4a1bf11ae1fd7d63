"""`pagekin evaluate`."""

import json
from dataclasses import asdict, astuple
from pathlib import Path
from typing import Annotated

import typer

import pagekin
from analysis.phrases import counted
from pagekin._cli import ranker_options as shared
from pagekin._cli.terminal import (
    DEFAULT_WORKSPACE,
    Format,
    WorkspaceOption,
    print_table,
    progress_bar,
    suggest,
    tell,
)
from ranking.metrics import RECALLS
from ranking.options import DEFAULT_OPTIONS


def evaluate(
    context: typer.Context,
    queries: Annotated[Path, typer.Option(metavar="FILE", help="BEIR's {_id, text} lines, or TREC topics.")],
    qrels: Annotated[Path, typer.Option(metavar="FILE", help="Judgements, in BEIR's or TREC's form.")],
    workspace: WorkspaceOption = DEFAULT_WORKSPACE,
    rankers: Annotated[
        list[str] | None,
        typer.Option(
            "--ranker", "--rankers", metavar="NAME", help="Measure only these; repeat it, or use commas."
        ),
    ] = None,
    cutoff: Annotated[int, typer.Option(metavar="N", help="How many results count as shown.")] = 10,
    plot: Annotated[
        Path | None,
        typer.Option(metavar="FILE", help="Chart precision, recall and time, as .png, .svg or .pdf."),
    ] = None,
    per_query: Annotated[bool, typer.Option("--per-query", help="Show each query's scores too.")] = False,
    curves: Annotated[
        bool, typer.Option("--curves", help="Show the precision at 11 levels of recall.")
    ] = False,
    output_format: shared.FormatOption = Format.TABLE,
    top: shared.TopOption = DEFAULT_OPTIONS.top,
    keyword_weight: shared.KeywordWeightOption = DEFAULT_OPTIONS.keyword_weight,
    classes: shared.ClassesOption = DEFAULT_OPTIONS.classes,
    neighbours: shared.NeighboursOption = DEFAULT_OPTIONS.neighbours,
    exact: shared.ExactOption = False,
    synonyms: shared.SynonymsOption = None,
    no_synonyms: shared.NoSynonymsOption = False,
    link_weight: shared.LinkWeightOption = DEFAULT_OPTIONS.link_weight,
    usage_weight: shared.UsageWeightOption = DEFAULT_OPTIONS.usage_weight,
    model: shared.ModelOption = str(DEFAULT_OPTIONS.model),
) -> None:
    """Compare the rankers on queries whose right answers are known."""
    options = shared.chosen_options(context)
    names = [name for listed in rankers or () for name in listed.replace(",", " ").split()]
    with progress_bar() as progress:
        comparison = pagekin.evaluate(
            queries,
            qrels=qrels,
            workspace=workspace,
            rankers=names,
            cutoff=cutoff,
            plot=plot,
            options=options,
            progress=progress,
        )
    if output_format is Format.JSON:
        left_out = ["by_query"] * (not per_query) + ["curves"] * (not curves)
        print(
            json.dumps(
                {name: value for name, value in asdict(comparison).items() if name not in left_out}, indent=1
            )
        )
    else:
        _print_tables(comparison, per_query=per_query, curves=curves)
    tell(
        f"Queries: {comparison.queries:,}, on {counted(comparison.pages, 'page')}."
        + f" The plot is in {plot}." * bool(plot)
    )
    suggest(
        f"search QUERY --explain --ranker {max(comparison.scores, key=lambda s: s.ndcg_at_10).ranker}",
        workspace,
    )


def _print_tables(comparison: "pagekin.RankerComparison", *, per_query: bool, curves: bool) -> None:
    def cells(scores: "pagekin.RankerScores") -> tuple[str, ...]:
        ranker, *values, milliseconds = astuple(scores)
        return ranker, *(f"{value:.4f}" for value in values), f"{milliseconds:.1f}"

    columns = [f"{name}@{comparison.cutoff}" for name in ("precision", "recall", "accuracy", "F")]
    columns += ["MAP", "MRR", "nDCG@10", "ms"]
    if per_query:
        rows = [(query, *cells(scores)) for query, found in comparison.by_query.items() for scores in found]
        print_table(["query", "ranker", *columns], rows, right=columns)
        print("\nMeans over the queries.")
    print_table(["ranker", *columns], list(map(cells, comparison.scores)), right=columns)
    if curves:
        print("\nInterpolated precision at each recall.")
        levels = zip(RECALLS, *comparison.curves.values(), strict=True)
        rows = [(f"{recall:.1f}", *(f"{value:.4f}" for value in values)) for recall, *values in levels]
        print_table(["recall", *comparison.curves], rows, right=list(comparison.curves))
