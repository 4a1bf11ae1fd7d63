"""`extract`: rows of fields, one at a time."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path

from analysis.errors import UsageError
from analysis.fields.rules import Field, Rule
from analysis.fields.selectors import compile_selector
from analysis.fields.templates import Template
from analysis.progress import Progress, no_progress
from crawler.storage.workspace import Workspace
from pagekin._defaults import WORKSPACE, StrPath
from pagekin._exchange.destinations import Destination
from pagekin._exchange.selection import Clusters
from pagekin._fields.example_files import Examples
from pagekin._fields.plans import ChosenPages, Plan
from pagekin._fields.rows import Extraction, Rows
from pagekin._fields.rule_files import read_rules


def extract(
    *,
    workspace: StrPath = WORKSPACE,
    field: Mapping[str, str] | Sequence[str] = (),
    examples: Examples | None = None,
    rules: StrPath | None = None,
    records: bool = False,
    each: str | None = None,
    tables: bool = False,
    cluster: Clusters = None,
    match: str | None = None,
    typed: bool = False,
    format: str | None = None,
    output: StrPath | None = None,
    progress: Progress = no_progress,
) -> Extraction:
    """Rows of each template's own fields, or of those given by selectors, `examples` or `rules`.

    `field` maps names to selectors, or lists `NAME=CSS` texts. With an `output` (`"-"` is standard output) or
    a `format`, the rows are written at once. Otherwise pages are read as the result is iterated over.
    """
    named = _named_fields(field)
    _check_sources(field=bool(named), examples=examples is not None, rules=rules is not None, tables=tables)
    if (records or each) and (tables or rules is not None):
        raise UsageError(
            f"--{'tables' if tables else 'rules'} says what a row is: leave out --records and --each."
        )
    if each:
        compile_selector(each)
        if not named:
            raise UsageError(
                "--each names the items of a list: name their fields with --field, or use --records."
            )
    destination = None if output is None and format is None else Destination.choose(output, format)
    templates = read_rules(rules) if rules is not None else None
    with Workspace.open(Path(workspace)) as opened:
        pages = ChosenPages(opened, cluster, match, progress)
        # The user has chosen its pages.
        if templates and len(templates) == 1 and not pages.selection.is_everything:
            plan = Plan([replace(templates[0], host="", path="", signs=())])
        elif templates or tables:
            plan = Plan(templates or [])
        elif named and (each or not records):
            plan = Plan([Template("", named, each or "")])
        else:
            found = pages.find(examples, records=records)
            plan = Plan.of(
                [
                    replace(own, template=replace(own.template, fields=named or own.template.fields))
                    for own in found
                ]
            )
        is_checked = bool(templates or (named and not records) or each)
        rows = Rows(
            pages, plan, tables=tables, records=records and not named, typed=typed, is_checked=is_checked
        )
    if destination:
        rows.write(destination)
    return rows


def _check_sources(**given: bool) -> None:
    if len(chosen := [f"--{name}" for name, is_given in given.items() if is_given]) > 1:
        raise UsageError(f"{' and '.join(chosen)} each say what to extract: give one of them.")


def _named_fields(given: Mapping[str, str] | Sequence[str]) -> tuple[Field, ...]:
    pairs = given.items() if isinstance(given, Mapping) else [text.partition("=")[::2] for text in given]
    fields: dict[str, Field] = {}
    for name, css in ((name.strip(), css.strip()) for name, css in pairs):
        if not name or not css or "[" in name:
            raise UsageError(
                f"--field {name or css!r} needs a name and a selector, as in --field price=.price."
            )
        if name in fields:
            raise UsageError(f"--field names {name} twice: rename one, or join the selectors with a comma.")
        compile_selector(css)
        fields[name] = Field(name, (Rule(css),), many=None)
    return tuple(fields.values())
