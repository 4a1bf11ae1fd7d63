"""`pagekin search` and `pagekin import-clicks`."""

import re
import shlex
import sys
from collections.abc import Iterator
from contextlib import redirect_stdout
from enum import StrEnum
from functools import partial
from itertools import pairwise
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any
from urllib.parse import quote

import typer
from typer.core import TyperCommand

import pagekin
from pagekin._cli import ranker_options as shared
from pagekin._cli.hit_printing import hit_record, print_hit, print_json, print_stages
from pagekin._cli.terminal import (
    DEFAULT_WORKSPACE,
    WorkspaceOption,
    counted,
    plain,
    progress_bar,
    suggest,
    tell,
)
from ranking.options import DEFAULT_OPTIONS, RANKERS

if TYPE_CHECKING:
    from pagekin import SearchResults

_EXCLUSION = re.compile(r'-(?![nkW][\d.]+$)(?:[^\W\d_]|")')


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
        words = [place for place, pair in enumerate(pairwise(["", *args[:end]])) if is_exclusion(*pair)]
        kept = [word for place, word in enumerate(args[:end]) if place not in words]
        moved = [args[place] for place in words] + args[end + 1 :]
        return super().parse_args(ctx, [*kept, "--", *moved] if moved else kept)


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
    texts = read_queries(queries) if queries else {"1": " ".join(query or ())}
    options = shared.chosen_options(context)
    asked: dict[str, Any] = {"limit": limit, "ranker": ranker, "cluster": cluster, "operators": not queries}
    with (
        progress_bar() as progress,
        pagekin.Searcher(workspace, options=options, progress=progress) as searcher,
    ):
        answer = (
            searcher.run
            if output_format is Format.TREC
            else partial(searcher.search, explain=explain, topics=topics)
        )
        answers: dict[str, Any] = {}
        for name, text in texts.items():
            answers[name] = answer(text, **asked)
            if queries:
                progress("Searching", len(answers), len(texts))
    if output_format is Format.TREC:
        _print_runs(answers, ranker)
    elif output_format is Format.JSON:
        print_json(_records(answers, named=bool(queries)))
    else:
        for name, results in answers.items():
            _print_results(results, f"Query {name}: {results.query}" if queries else None)
    suggest(f"evaluate --queries {shlex.quote(str(queries))} --qrels FILE" if queries else "serve", workspace)


def _print_results(results: "SearchResults", heading: str | None) -> None:
    if heading:
        print(f"\n{plain(heading)}")
    for topic in results.topics:
        print(f"\n[{plain(topic.label)}]")
        for rank in topic.ranks:
            print_hit(results[rank - 1])
    for hit in () if results.topics else results:
        print_hit(hit)
    print_stages(results.stages)
    tell(results.notice or f"Showing {len(results):,} of {counted(results.total, 'result')}.")


def _records(answers: dict[str, "SearchResults"], *, named: bool) -> Iterator[dict[str, Any]]:
    for name, results in answers.items():
        labels = {rank: topic.label for topic in results.topics for rank in topic.ranks}
        for hit in results:
            record = hit_record(hit, explain=bool(results.stages))
            yield (
                record | ({"query": name} if named else {}) | ({"topic": labels[hit.rank]} if labels else {})
            )
        with redirect_stdout(sys.stderr):
            print_stages(results.stages)
        if results.notice:
            tell(f"Query {name}: {results.notice}" if named else results.notice)


def _print_runs(answers: dict[str, list[tuple[str, float]]], ranker: str) -> None:
    """trec_eval orders by score and not by rank, so a tie is broken by the least step that it can see."""
    import numpy as np

    def field(text: str) -> str:
        return re.sub(r"\s", lambda space: quote(space[0]), plain(text))

    for name, run in answers.items():
        ceiling = np.float32("inf")
        for rank, (document, score) in enumerate(run, 1):
            written = min(np.float32(score), ceiling)
            ceiling = written - max(abs(np.spacing(written)), np.float32(1e-6))
            print(field(name), "Q0", field(document), rank, written, f"pagekin-{ranker}")
    if unanswered := sum(not run for run in answers.values()):
        tell(f"No page matches {unanswered:,} of the {len(answers):,} queries.")


def import_clicks(
    file: Annotated[
        Path, typer.Argument(metavar="FILE", help="A CSV file of query, url and, optionally, clicks.")
    ],
    workspace: WorkspaceOption = DEFAULT_WORKSPACE,
) -> None:
    """Add a log of which result was chosen for which query."""
    imported = pagekin.import_clicks(file, workspace=workspace)
    skipped = f"; skipped {counted(imported.skipped_lines, 'line')}" if imported.skipped_lines else ""
    queries = f"{imported.queries:,} {'query' if imported.queries == 1 else 'queries'}"
    print(f"Imported {counted(imported.clicks, 'click')} for {queries}{skipped}.")
    suggest("search QUERY --ranker usage", workspace)
