"""Regenerates what follows from the code: parts of the docs, and the keywords of `crawl`.

tests/test_docs.py fails when they are stale.

python -m scripts.write_reference
"""

import dataclasses
import inspect
import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import typer

import pagekin
from crawler.model.options import OPTIONS, REMEMBERED
from crawler.model.outcomes import Outcome
from pagekin._cli.crawl_options import help_by_heading
from pagekin._cli.main import app

DOCS = Path(__file__).parent.parent / "docs"
KEYWORDS = DOCS.parent / "pagekin" / "_crawling" / "keywords.py"
_KEYWORDS_START = '''"""Written by scripts/write_reference.py from crawler/model/options.py."""

from collections.abc import Iterable, Mapping
from typing import TypedDict

from pagekin._defaults import StrPath


class CrawlSettings(TypedDict, total=False):
    """The options of `pagekin crawl`. One that is absent or None is as the workspace remembers it."""

'''


def keywords() -> str:
    lines = []
    for name, option in sorted(OPTIONS.items()):
        one = "StrPath" if option.is_path else "str" if option.kind is tuple else option.kind.__name__
        kind = {tuple: f"{one} | Iterable[{one}]", Mapping: "Mapping[str, str]"}.get(option.kind, one)
        lines.append(f"    {name}: {kind} | None\n")
    return _KEYWORDS_START + "".join(lines)


def lifetimes() -> str:
    kinds = {
        "For one run only": [o for o in OPTIONS.values() if o.name not in REMEMBERED],
        "Remembered, and a change gives refused URLs another look": [o for o in OPTIONS.values() if o.rule],
        "Remembered by each worker of a shared crawl for itself": [o for o in OPTIONS.values() if o.own],
    }
    return "\n".join(
        f"- **{kind}:** {', '.join(f'`{o.flag}`' for o in found)}." for kind, found in kinds.items()
    )


def commands() -> str:
    program: Any = typer.main.get_command(app)
    sections = []
    for name, command in program.commands.items():
        context = command.context_class(command, info_name=f"pagekin {name}")
        groups = help_by_heading(command, context)
        rows = []
        for heading, records in groups.items():
            rows += [f"| **{heading}** | |"] * (len(groups) > 2)
            shown = [record for record in records if not record[0].startswith(("-w,", "--help"))]
            rows += [f"| `{_cell(spelling)}` | {_cell(text)} |" for spelling, text in shown]
        usage = " ".join(["pagekin", name, *command.collect_usage_pieces(context)])
        text = f"## {name}\n\n`{usage}`\n\n{inspect.cleandoc(command.help)}"
        sections.append("\n".join([text, *["\n| Option | Meaning |\n| --- | --- |"] * bool(rows), *rows]))
    return "\n\n".join(sections)


def _cell(text: str) -> str:
    return " ".join(re.sub(r" <list.*>", "", text).replace("|", "\\|").split())


def outcomes() -> str:
    return "\n".join(["| Outcome | Meaning |\n| --- | --- |", *(f"| `{o}` | {o.meaning} |" for o in Outcome)])


def parameters_of(function: Any) -> list[str]:
    """As a caller writes them: `*` before the keyword-only ones, and each default."""
    written: list[str] = []
    for name, parameter in inspect.signature(function).parameters.items():
        if parameter.kind is parameter.KEYWORD_ONLY and "*" not in written:
            written.append("*")
        if parameter.kind is parameter.VAR_KEYWORD:
            written += [f"{setting}=None" for setting in OPTIONS]
        elif parameter.default is parameter.empty:
            written += [name] * (name != "self")
        else:
            is_plain = not (callable(parameter.default) or dataclasses.is_dataclass(parameter.default))
            written.append(f"{name}={parameter.default!r}" if is_plain else f"{name}=...")
    return written


def functions() -> str:
    entries = []
    for name in sorted(pagekin.__all__, key=str.lower):
        public = getattr(pagekin, name)
        if inspect.isfunction(public):
            parameters = "..." if name in ("crawl_async", "stream") else ", ".join(parameters_of(public))
            entries.append(f"### {name}\n\n`{name}({parameters})`\n\n{inspect.getdoc(public)}")
    return "\n\n".join(entries)


def results() -> str:
    classes = [getattr(pagekin, name) for name in sorted(pagekin.__all__)]
    rows = [
        f"| `{kind.__name__}` | {', '.join(field.name for field in dataclasses.fields(kind))} |"
        for kind in classes
        if dataclasses.is_dataclass(kind)
    ]
    return "\n".join(["| Class | Fields |\n| --- | --- |", *rows])


def regenerated(page: Path) -> str:
    """The page, with what stands between `<!-- name -->` and `<!-- /name -->` made afresh."""
    parts = {part.__name__: part for part in (commands, lifetimes, outcomes, functions, results)}
    marked = re.compile(r"<!-- (\w+) -->.*?<!-- /\1 -->", re.DOTALL)
    text = page.read_text(encoding="utf-8")
    return marked.sub(lambda found: f"<!-- {found[1]} -->\n{parts[found[1]]()}\n<!-- /{found[1]} -->", text)


if __name__ == "__main__":
    KEYWORDS.write_text(keywords(), encoding="utf-8")
    for doc in DOCS.glob("*.md"):
        if (fresh := regenerated(doc)) != doc.read_text(encoding="utf-8"):
            doc.write_text(fresh, encoding="utf-8")
