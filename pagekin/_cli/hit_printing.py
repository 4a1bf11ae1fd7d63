"""Results on the terminal, for `search` and `rank`."""

import json
import shutil
import sys
from collections.abc import Iterable
from typing import TYPE_CHECKING, Any

from pagekin._cli.terminal import console, counted, plain, print_table

if TYPE_CHECKING:
    from pagekin import SearchHit, Stage

_INDENT = 4


def print_hit(hit: "SearchHit") -> None:
    """The title, the address and the snippet. On a terminal, the query's words are bold."""
    from rich.text import Text

    facts = [f"score {hit.score:.3g}"]
    if hit.cluster is not None and hit.cluster >= 0:
        facts.append(f"cluster {hit.cluster}")
    if hit.duplicates:
        facts.append(counted(len(hit.duplicates), "duplicate"))
    snippet, done = Text(), 0
    for start, end in hit.highlights:
        snippet.append(plain(hit.snippet[done:start])).append(plain(hit.snippet[start:end]), "bold yellow")
        done = end
    snippet.append(plain(hit.snippet[done:]))

    output, margin = console(), " " * _INDENT
    title = Text.assemble(
        f"{hit.rank:>2}. ", (plain(hit.title or hit.url), "bold"), (f"  ({', '.join(facts)})", "dim")
    )
    output.print(title, soft_wrap=True)
    output.print(Text.assemble(margin, (plain(hit.url), "cyan")), soft_wrap=True)
    width = shutil.get_terminal_size().columns - _INDENT if sys.stdout.isatty() else output.width
    for line in snippet.wrap(output, max(width, 20)) if hit.snippet else ():
        output.print(Text.assemble(margin, line), soft_wrap=True)


def print_stages(stages: Iterable["Stage"]) -> None:
    for stage in stages:
        print(f"\n{stage.title}. {stage.note}")
        print_table(stage.columns, stage.rows)


def hit_record(hit: "SearchHit", *, explain: bool) -> dict[str, Any]:
    """A hit as `--format json` has it."""
    names = ["url", "title", "score", "snippet", "cluster", "highlights"]
    names += [name for name in ("doc_id", "duplicates") if getattr(hit, name)]
    return {name: getattr(hit, name) for name in names} | ({"parts": dict(hit.parts)} if explain else {})


def print_json(records: Iterable[dict[str, Any]]) -> None:
    """A list with a record on each line. It is ASCII, so no page's control codes reach the terminal."""
    print("[" + ",\n ".join(map(json.dumps, records)) + "]")
