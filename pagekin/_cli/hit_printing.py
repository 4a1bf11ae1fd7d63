"""Results on the terminal, for `search` and `rank`."""

import json
import shutil
import sys
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import asdict
from typing import TYPE_CHECKING, Any

from analysis.phrases import counted
from pagekin._cli.terminal import console, plain, print_table, tell

if TYPE_CHECKING:
    from pagekin import SearchChunk, SearchHit, Stage

_INDENT = 4


def print_hit(hit: "SearchHit") -> None:
    """The title, the address and the snippet. On a terminal, the query's words are bold."""
    from rich.text import Text

    facts = [f"score {hit.score:.3g}"]
    if hit.cluster is not None and hit.cluster >= 0:
        facts.append(f"cluster {hit.cluster}")
    if hit.duplicates:
        facts.append(counted(hit.duplicate_count, "duplicate"))
    snippet, done = Text(), 0
    for start, end in hit.highlights:
        snippet.append(plain(hit.snippet[done:start])).append(plain(hit.snippet[start:end]), "bold yellow")
        done = end
    snippet.append(plain(hit.snippet[done:]))

    output, margin = console(), " " * _INDENT
    title = Text.assemble(
        f"{hit.rank:>2}. ",
        (plain(hit.title or hit.url), "bold"),
        plain(f" › {hit.heading}" if hit.heading else ""),
        (f"  ({', '.join(facts)})", "dim"),
    )
    output.print(title, soft_wrap=True)
    output.print(Text.assemble(margin, (plain(hit.link), "cyan")), soft_wrap=True)
    width = shutil.get_terminal_size().columns - _INDENT if sys.stdout.isatty() else output.width
    for line in snippet.wrap(output, max(width, 20)) if hit.snippet else ():
        output.print(Text.assemble(margin, line), soft_wrap=True)


def print_chunks(answers: Mapping[str, Sequence["SearchChunk"]], *, named: bool, as_json: bool) -> None:
    """`answers` are by query. They are `named` if the queries came from a file."""
    if as_json:
        print_json(
            asdict(chunk) | ({"query": name} if named else {})
            for name, found in answers.items()
            for chunk in found
        )
    for name, found in answers.items():
        if not found:
            tell(f"No chunk matches query {name}." if named else "No chunk matches: try other words.")
        for chunk in () if as_json else found:
            where = " › ".join(dict.fromkeys([chunk.title, *chunk.headings[-1:]]))
            label = f"Query {name}, " * named + f"{chunk.rank}. {where}  (score {chunk.score:.3g})"
            print(*map(plain, [label, chunk.url, "", *chunk.markdown.splitlines(), ""]), sep="\n")


def print_stages(stages: Iterable["Stage"]) -> None:
    for stage in stages:
        print(f"\n{stage.title}. {stage.note}")
        print_table(stage.columns, stage.rows)


def hit_record(hit: "SearchHit", *, explain: bool) -> dict[str, Any]:
    """A hit as `--format json` has it."""
    names = ["url", "title", "score", "snippet", "cluster", "highlights"]
    names += [
        name
        for name in ("doc_id", "duplicates", "duplicate_count", "heading", "anchor")
        if getattr(hit, name)
    ]
    names += ["link"] * bool(hit.anchor)
    return {name: getattr(hit, name) for name in names} | ({"parts": dict(hit.parts)} if explain else {})


def print_json(records: Iterable[dict[str, Any]]) -> None:
    """A list with a record on each line. It is ASCII, so no page's control codes reach the terminal."""
    print("[" + ",\n ".join(map(json.dumps, records)) + "]")
