"""`--compare` and `--own-ranks`, for `search` and `rank`."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from pagekin._cli.terminal import print_table, tell

if TYPE_CHECKING:
    from pagekin import SearchResults

Ranks = Mapping[str, Mapping[str, float]]
NO_RANKS: Ranks = {}

CompareOption = Annotated[
    bool, typer.Option("--compare", help="Show the engine's ranks beside ours, and their correlation.")
]
OwnRanksOption = Annotated[
    Path | None,
    typer.Option(
        "--own-ranks", metavar="FILE", help="Compare with your own order too: URLs, the best first."
    ),
]


def own_ranks(path: Path | None) -> Ranks:
    from pagekin._search.comparing import read_own_ranks

    return {"own": read_own_ranks(path)} if path else {}


def ranks_by_source(results: "SearchResults", engine: Sequence[str], own: Ranks) -> Ranks:
    from pagekin._search.comparing import ranks_of

    return {"engine": ranks_of(engine), **own, results.ranker: {hit.url: hit.rank for hit in results}}


def ranks_of_page(ranks: Ranks, url: str) -> dict[str, dict[str, float | None]]:
    """What a JSON record gains."""
    return {"ranks": {source: of_source.get(url) for source, of_source in ranks.items()}} if ranks else {}


def print_comparison(results: "SearchResults", ranks: Ranks) -> None:
    from pagekin import correlate_ranks

    if not (ranks and results):
        return
    print("\nRanks side by side.")
    rows = [
        (
            hit.url,
            *(f"{known[hit.url]:g}" if hit.url in known else "" for known in ranks.values()),
            f"{hit.score:.4g}",
        )
        for hit in results
    ]
    print_table(["page", *ranks, "score"], rows, right=[*ranks, "score"])
    print("\nRank correlation. 1 is the same order, and -1 the reverse.")
    columns = ["pages", "Spearman", "Kendall"]
    rows = [
        (
            f"{pair.first} and {pair.second}",
            str(pair.pages),
            *("" if value is None else f"{value:.3f}" for value in (pair.spearman, pair.kendall)),
        )
        for pair in correlate_ranks(ranks)
    ]
    print_table(["orders", *columns], rows, right=columns)
    if missing := ranks.get("own", {}).keys() - ranks[results.ranker].keys():
        tell(
            f"Your own ranks name pages that are not among the results ({len(missing):,}), such as {min(missing)}."
        )
