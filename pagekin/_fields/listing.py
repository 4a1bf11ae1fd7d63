"""`fields`: what can be taken from each template."""

from dataclasses import dataclass
from pathlib import Path

from analysis.errors import PagekinError, UsageError
from analysis.fields.rules import Field, Rule
from analysis.progress import Progress, no_progress
from crawler.storage.workspace import Workspace
from pagekin._defaults import WORKSPACE, StrPath
from pagekin._exchange.selection import Clusters
from pagekin._fields.example_files import Examples
from pagekin._fields.plans import ChosenPages
from pagekin._fields.rule_files import write_rules


@dataclass(frozen=True)
class TemplateField:
    name: str
    #: CSS as parsel reads it. For a value that is only in JSON-LD, `json_ld:` and its path.
    selector: str
    #: What is then cut from the text, in words; empty if the selector says it all.
    cut: str
    #: The selector with its cut, where XPath can say that.
    xpath: str | None
    many: bool
    #: The share of the sampled pages, or items, that have a value.
    fill: float
    examples: tuple[str, ...]


@dataclass(frozen=True)
class TemplateFields:
    name: str
    #: Several where the clustering split pages that have the same fields.
    clusters: tuple[int, ...]
    pages: int
    #: The selector of a list's items, with `records`.
    each: str | None
    #: The most telling first; a list's in the order of an item.
    fields: tuple[TemplateField, ...]


def fields(
    *,
    workspace: StrPath = WORKSPACE,
    cluster: Clusters = None,
    match: str | None = None,
    examples: Examples | None = None,
    records: bool = False,
    output: StrPath | None = None,
    progress: Progress = no_progress,
) -> list[TemplateFields]:
    """Each template's fields, the largest template first. `output` is a file for them as rules.

    `examples` is a JSON Lines file, or a list, of `{"url": ..., "fields": {name: value}}`. With `records`,
    the fields are the columns of each template's main list.
    """
    if output is not None and (
        str(output) == "-" or Path(output).suffix.lower() in (".csv", ".jsonl", ".parquet")
    ):
        raise UsageError(
            "--output names a file for the rules, such as rules.toml: `pagekin extract` writes rows."
        )
    with Workspace.open(Path(workspace)) as opened:
        pages = ChosenPages(opened, cluster, match, progress)
        found = pages.find(examples, records=records)
        if output is not None:
            if not found:
                raise PagekinError("No fields were found, so there are no rules: name some with --examples.")
            write_rules([pages.finder.portable(own) for own in found], output)
        return [
            TemplateFields(
                own.template.name,
                own.group.clusters,
                len(pages.sampler.rows_of(own.group)),
                own.template.each or None,
                tuple(map(summary, own.template.fields)),
            )
            for own in found
        ]


def summary(field: Field) -> TemplateField:
    first, *others = field.rules
    cuts = [_cut_in_words(first), *(f"or {_selector(rule)} {_cut_in_words(rule)}".strip() for rule in others)]
    cut, many = " ".join(filter(None, cuts)), field.many is not False
    return TemplateField(
        field.name, _selector(first), cut, field.xpath or None, many, field.fill or 0, field.examples
    )


def _selector(rule: Rule) -> str:
    return rule.css or f"json_ld:{rule.json_ld}"


def _cut_in_words(rule: Rule) -> str:
    cuts = [
        ("after", rule.after),
        *(("before", end) for end in rule.before),
        ("split", rule.split),
        ("part", rule.part),
    ]
    return " ".join(f"{word} {value!r}" for word, value in cuts if value)
