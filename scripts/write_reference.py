"""Regenerates the parts of the docs that come from the code. tests/test_docs.py fails when they are stale.

python -m scripts.write_reference
"""

import dataclasses
import inspect
import re
from pathlib import Path
from typing import Any

import typer

import pagekin
from crawler.model.outcomes import Outcome
from pagekin._cli.main import app
from pagekin._crawling.settings import CrawlSettings

DOCS = Path(__file__).parent.parent / "docs"


def commands() -> str:
    program: Any = typer.main.get_command(app)
    sections = []
    for name, command in program.commands.items():
        context = command.context_class(command, info_name=f"pagekin {name}")
        records = [
            parameter.get_help_record(context)
            for parameter in command.params
            if parameter.name != "workspace"
        ]
        rows = [f"| `{_cell(spelling)}` | {_cell(text)} |" for spelling, text in filter(None, records)]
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
            written += [f"{setting}=None" for setting in CrawlSettings.__annotations__]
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
            parameters = "..." if name == "crawl_async" else ", ".join(parameters_of(public))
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
    parts = {part.__name__: part for part in (commands, outcomes, functions, results)}
    marked = re.compile(r"<!-- (\w+) -->.*?<!-- /\1 -->", re.DOTALL)
    text = page.read_text(encoding="utf-8")
    return marked.sub(lambda found: f"<!-- {found[1]} -->\n{parts[found[1]]()}\n<!-- /{found[1]} -->", text)


if __name__ == "__main__":
    for doc in DOCS.glob("*.md"):
        if (fresh := regenerated(doc)) != doc.read_text(encoding="utf-8"):
            doc.write_text(fresh, encoding="utf-8")
