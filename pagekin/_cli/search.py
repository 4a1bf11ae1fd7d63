"""`pagekin search`."""

import re
import shlex
import sys
from collections.abc import Callable, Iterator
from contextlib import redirect_stdout
from enum import StrEnum
from functools import partial
from itertools import pairwise
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer
from typer.core import TyperCommand

import pagekin
from analysis.phrases import counted
from pagekin._cli import rank_comparison as comparison
from pagekin._cli import ranker_options as shared
from pagekin._cli.hit_printing import hit_record, print_chunks, print_hit, print_json, print_stages
from pagekin._cli.terminal import (
    DEFAULT_WORKSPACE,
    WorkspaceOption,
    plain,
    progress_bar,
    suggest,
    tell,
)
from pagekin._cli.trec_runs import print_runs
from ranking.options import DEFAULT_OPTIONS, RANKERS

if TYPE_CHECKING:
    from pagekin import SearchResults

_EXCLUSION = re.compile(r'-(?![nkW][\d.]+$)(?:[^\W\d_]|")')
#: So many of BM25's results have a rank to compare with.
_COMPARED = 100


class Format(StrEnum):
    TABLE = "table"
    JSON = "json"
    TREC = "trec"


class SearchCommand(TyperCommand):
    """Reads `-word` as part of the query, and not as `-w ord` or a mistyped option."""

    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        options = {name: option for option in self.get_params(ctx) for name in option.opts}
        with_values = {
            name
            for name, option in options.items()
            if name[0] == "-" and not getattr(option, "is_flag", False)
        }

        def is_exclusion(before: str, word: str) -> bool:
            names_option = (
                word in options or f"-{word}" in options or (word[:2] == "-w" and Path(word[2:255]).is_dir())
            )
            return bool(_EXCLUSION.match(word)) and before not in with_values and not names_option

        end = args.index("--") if "--" in args else len(args)
        pairs = list(pairwise(["", *args[:end]]))
        if not any(is_exclusion(*pair) for pair in pairs):
            return super().parse_args(ctx, args)
        # The whole query goes behind `--`, in its order: `python -m venv` is not `python venv -m`.
        kept: list[str] = []
        query: list[str] = []
        for before, word in pairs:
            is_query = is_exclusion(before, word) or not (word.startswith("-") or before in with_values)
            (query if is_query else kept).append(word)
        return super().parse_args(ctx, [*kept, "--", *query, *args[end + 1 :]])


def search(
    context: typer.Context,
    query: Annotated[
        list[str] | None,
        typer.Argument(metavar="QUERY", help='Words, "a phrase", -word and site:host.', show_default=False),
    ] = None,
    workspace: WorkspaceOption = DEFAULT_WORKSPACE,
    limit: Annotated[int, typer.Option("-n", "--limit", metavar="N", help="How many results to show.")] = 10,
    ranker: Annotated[str, typer.Option(metavar="NAME", help=f"One of {', '.join(RANKERS)}.")] = "default",
    cluster: Annotated[int | None, typer.Option(metavar="ID", help="Search only this cluster.")] = None,
    explain: shared.ExplainOption = False,
    chunks: Annotated[
        bool, typer.Option("--chunks", help="Give the best chunks, in Markdown, and not pages.")
    ] = False,
    compare: comparison.CompareOption = False,
    own_ranks: comparison.OwnRanksOption = None,
    topics: Annotated[bool, typer.Option("--topics", help="Group the results by subject.")] = False,
    output_format: Annotated[
        Format, typer.Option("--format", help="How to print the results.")
    ] = Format.TABLE,
    queries: Annotated[
        Path | None,
        typer.Option(metavar="FILE", help="Run these queries, as plain words: BEIR's {_id, text} lines."),
    ] = None,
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
    """Search the stored pages."""
    from pagekin._search.judged_files import read_queries

    if bool(query) == bool(queries):
        raise pagekin.UsageError(
            'Give either a query or --queries FILE, as in `pagekin search "some words"`.'
        )
    if output_format is Format.TREC and (explain or topics):
        raise pagekin.UsageError(
            "A TREC run has no room for --explain or --topics: use --format table or json."
        )
    if (compare or own_ranks) and (queries or output_format is Format.TREC):
        raise pagekin.UsageError(
            "Ranks are compared for one query at a time: leave out --queries and --format trec."
        )
    if chunks and (explain or topics or compare or own_ranks or output_format is Format.TREC):
        raise pagekin.UsageError(
            "--chunks has no room for other views: use it with only --format table or json."
        )
    own, ranks = comparison.own_ranks(own_ranks), comparison.NO_RANKS
    texts = read_queries(queries) if queries else {"1": " ".join(query or ())}
    options = shared.chosen_options(context)
    asked: dict[str, Any] = {"limit": limit, "ranker": ranker, "cluster": cluster, "operators": not queries}
    with (
        progress_bar() as progress,
        pagekin.Searcher(workspace, options=options, progress=progress) as searcher,
    ):
        answer: Callable[..., Any] = partial(searcher.search, explain=explain, topics=topics)
        if chunks or output_format is Format.TREC:
            answer = searcher.chunks if chunks else searcher.run
        answers: dict[str, Any] = {}
        for name, text in texts.items():
            answers[name] = answer(text, **asked)
            if queries:
                progress("Searching", len(answers), len(texts))
            elif compare or own:
                engine = searcher.search(
                    text, ranker="bm25", cluster=cluster, limit=max(limit, top, _COMPARED)
                )
                ranks = comparison.ranks_by_source(answers[name], [hit.url for hit in engine], own)
    if chunks:
        print_chunks(answers, named=bool(queries), as_json=output_format is Format.JSON)
    elif output_format is Format.TREC:
        print_runs(answers, ranker)
    elif output_format is Format.JSON:
        print_json(_records(answers, ranks, named=bool(queries)))
    else:
        for name, results in answers.items():
            _print_results(results, f"Query {name}: {results.query}" if queries else None)
            comparison.print_comparison(results, ranks)
    suggest(f"evaluate --queries {shlex.quote(str(queries))} --qrels FILE" if queries else "serve", workspace)


def _instead(results: "SearchResults") -> str:
    return f"Searched for: {results.searched_for}"


def _print_results(results: "SearchResults", heading: str | None) -> None:
    if heading:
        print(f"\n{plain(heading)}")
    if results.searched_for:
        print(plain(_instead(results)))
    for topic in results.topics:
        print(f"\n[{plain(topic.label)}]")
        for rank in topic.ranks:
            print_hit(results[rank - 1])
    for hit in () if results.topics else results:
        print_hit(hit)
    print_stages(results.stages)
    tell(results.notice or f"Showing {len(results):,} of {counted(results.total, 'result')}.")


def _records(
    answers: dict[str, "SearchResults"], ranks: comparison.Ranks, *, named: bool
) -> Iterator[dict[str, Any]]:
    for name, results in answers.items():
        labels = {rank: topic.label for topic in results.topics for rank in topic.ranks}
        for hit in results:
            record = hit_record(hit, explain=bool(results.stages)) | comparison.ranks_of_page(ranks, hit.url)
            record |= {"searched_for": results.searched_for} if results.searched_for else {}
            yield (
                record | ({"query": name} if named else {}) | ({"topic": labels[hit.rank]} if labels else {})
            )
        with redirect_stdout(sys.stderr):
            print_stages(results.stages)
            comparison.print_comparison(results, ranks)
        for sentence in filter(None, [results.searched_for and _instead(results), results.notice]):
            tell(f"Query {name}: {sentence}" if named else sentence)
