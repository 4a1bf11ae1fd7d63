"""`pagekin rank`."""

import sys
from contextlib import redirect_stdout
from pathlib import Path
from typing import Annotated

import typer

import pagekin
from pagekin._cli import rank_comparison as comparison
from pagekin._cli import ranker_options as shared
from pagekin._cli.hit_printing import hit_record, print_hit, print_json, print_stages
from pagekin._cli.terminal import DEFAULT_WORKSPACE, Format, plain, progress_bar, suggest, tell
from ranking.options import DEFAULT_OPTIONS


def rank(
    context: typer.Context,
    query: Annotated[str, typer.Argument(metavar="QUERY", show_default=False)],
    urls: Annotated[
        list[str] | None,
        typer.Argument(
            metavar="[URL]...", help="The pages to rank, or files that list them.", show_default=False
        ),
    ] = None,
    url_file: Annotated[
        Path | None, typer.Option("--urls", metavar="FILE", help="A file of URLs to rank.")
    ] = None,
    engines: Annotated[
        list[str] | None,
        typer.Option("--engine", metavar="URL", help="A SearXNG instance to ask; repeatable."),
    ] = None,
    top: Annotated[
        int, typer.Option("-n", "--top", metavar="N", help="How many of the engines' results to rank.")
    ] = DEFAULT_OPTIONS.top,
    ranker: Annotated[
        str, typer.Option(metavar="NAME", help="One of strength, clustered, k-value, default, bm25, hybrid.")
    ] = "strength",
    explain: shared.ExplainOption = False,
    compare: comparison.CompareOption = False,
    own_ranks: comparison.OwnRanksOption = None,
    output_format: shared.FormatOption = Format.TABLE,
    delay: Annotated[float, typer.Option(metavar="S", help="Seconds between requests to one host.")] = 1.0,
    allow_private: Annotated[
        bool, typer.Option("--allow-private", help="Let a public engine's results lead to private addresses.")
    ] = False,
    keyword_weight: shared.KeywordWeightOption = DEFAULT_OPTIONS.keyword_weight,
    classes: shared.ClassesOption = DEFAULT_OPTIONS.classes,
    neighbours: shared.NeighboursOption = DEFAULT_OPTIONS.neighbours,
    synonyms: shared.SynonymsOption = None,
    no_synonyms: shared.NoSynonymsOption = False,
    model: shared.ModelOption = str(DEFAULT_OPTIONS.model),
    workspace: Annotated[
        Path, typer.Option("--workspace", "-w", metavar="DIR", help="Not used: nothing is stored.")
    ] = DEFAULT_WORKSPACE,
) -> None:
    """Fetch given pages, or a search engine's results, and rank them."""
    options, own = shared.chosen_options(context), comparison.own_ranks(own_ranks)
    addresses = _addresses(urls or [], url_file)
    with progress_bar() as progress:
        results = pagekin.rank(
            query,
            urls=addresses,
            engines=engines or (),
            ranker=ranker,
            explain=explain,
            delay=delay,
            allow_private=allow_private,
            options=options,
            progress=progress,
        )
    ranks = comparison.ranks_by_source(results, results.given_order, own) if compare or own else {}
    if output_format is Format.JSON:
        _print_records(results, ranks)
    else:
        for hit in results:
            print_hit(hit)
        for page in results.failed:
            print(plain(f"failed: {page.url} ({page.outcome}: {page.detail})"))
        print_stages(results.stages)
        comparison.print_comparison(results, ranks)
    if results.failed and not results.hits:
        raise pagekin.PagekinError(results.notice)
    if results.notice:
        tell(results.notice)
    suggest("crawl URL", workspace)


def _addresses(arguments: list[str], url_file: Path | None) -> list[str]:
    from pagekin._crawling.seed_files import read_seeds

    files = [argument for argument in arguments if "://" not in argument and Path(argument[:255]).is_file()]
    listed = [url for path in [*map(Path, files), *filter(None, [url_file])] for url, _ in read_seeds(path)]
    return [argument for argument in arguments if argument not in files] + listed


def _print_records(results: "pagekin.SearchResults", ranks: comparison.Ranks) -> None:
    blank = {"title": "", "score": None, "snippet": "", "cluster": None}
    failed = [
        {"url": page.url, **blank, "failed": f"{page.outcome}: {page.detail}"} for page in results.failed
    ]
    explain = bool(results.stages)
    found = [hit_record(hit, explain=explain) | comparison.ranks_of_page(ranks, hit.url) for hit in results]
    print_json([*found, *failed])
    with redirect_stdout(sys.stderr):
        print_stages(results.stages)
        comparison.print_comparison(results, ranks)
