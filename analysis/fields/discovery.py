"""A template's fields, found with no example: the places where its pages differ."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence

from analysis.fields.alignment import Alignment
from analysis.fields.columns import PAGE_TITLE, Column, distinct_columns, measured, without_wholes
from analysis.fields.elements import SamplePage
from analysis.fields.names import numbered
from analysis.fields.readings import Reading
from analysis.fields.rules import Field, Reader, Rule
from analysis.fields.scoring import Scorer
from analysis.fields.selectors import quoted
from analysis.fields.slot_readings import read_slots
from analysis.fields.slots import Slot

MOST_FIELDS = 60
_LEAST_SCORE = 0.3
_MOST_OF_A_LIST = 8
_METAS = re.compile(
    r"(?:(?:og|article|product|book|music|video|profile):|citation_|dc\.)(?!.*(?:url|width|height|type|alt|locale)$)"
    r"([\w:.-]+)|(author|description)",
    re.IGNORECASE,
)
# JSON-LD that describes the site, or the page's place in it, and not its subject.
_NOT_THE_SUBJECT = re.compile(
    r"WebSite\.|.*\.(?:potentialAction|publisher\.logo|mainEntityOfPage|isRelatedTo|isSimilarTo)\b|.*\.(?:position|width|height)$"
    r"|BreadcrumbList\.(?!.*name$)"
)
_WRAPPERS = ("name", "value", "offers", "address", "aggregateRating", "itemListElement", "item")


def all_readings(pages: Sequence[SamplePage]) -> list[Reading]:
    readers = [page.reader for page in pages]
    bodies = [page.body.numbered(number) for number, page in enumerate(pages)]
    return [*read_slots(Alignment(bodies, readers)), *_declared(readers)]


def find_fields(pages: Sequence[SamplePage], readings: Sequence[Reading] | None = None) -> list[Field]:
    """The most telling first."""
    columns = _best_columns(pages, readings or all_readings(pages), MOST_FIELDS)
    readers = [page.reader for page in pages]
    fields = (measured(column.field(name), readers) for name, column in columns.items())
    return [field for field in fields if field.fill]


def preview_fields(pages: Sequence[SamplePage], most: int) -> list[Field]:
    """With a name and an example, but without the rules, which take long to write."""
    columns = _best_columns(pages, all_readings(pages), most)
    return [Field(name, (), examples=(own.lead.texts[0][:200],)) for name, own in columns.items()]


def _best_columns(pages: Sequence[SamplePage], readings: Sequence[Reading], most: int) -> dict[str, Column]:
    scorer = Scorer(pages, readings)
    fewest = 1 if len(pages) < 4 else max(2, 0.1 * len(pages))
    scores = {reading: scorer.score(reading) for reading in readings if len(reading.values) >= fewest}
    ranked = sorted(
        (own for own in scores if scores[own] >= _LEAST_SCORE), key=lambda own: -round(scores[own], 3)
    )
    ranked = list(_few_of_each_list(ranked))[: 4 * most]
    wanted = {*without_wholes(ranked), scorer.headline}
    columns = distinct_columns([reading for reading in ranked if reading in wanted])[:most]
    names = [_name(column, scorer.headline) for column in columns]
    return dict(zip(numbered(names, [column.lead for column in columns]), columns, strict=True))


def _name(column: Column, headline: Reading | None) -> str:
    return "title" if column.lead is headline and not column.lead.label else column.name()


def _few_of_each_list(ranked: Sequence[Reading]) -> Iterator[Reading]:
    """A list's every column belongs to `--records`."""
    taken: Counter[Slot | None] = Counter()
    for reading in ranked:
        items = reading.slot and reading.slot.list_slot
        taken[items] += 1
        if not items or taken[items] <= _MOST_OF_A_LIST:
            yield reading


def _declared(readers: Sequence[Reader]) -> Iterator[Reading]:
    """What the pages say of themselves in JSON-LD and in their heads. Microdata is read with its elements."""
    labels = {Rule(json_ld=path): _label_of(path) for reader in readers for path in reader.declared}
    for reader in readers:
        for node in reader.find("head > meta"):
            key = "property" if node.attrs.get("property") else "name"
            if found := _METAS.fullmatch(node.attrs.get(key) or ""):
                labels[Rule(f"head > meta[{key}={quoted(found[0])}]::attr(content)")] = found[1] or found[2]
    labels[_title_rule([reader.page.title for reader in readers])] = PAGE_TITLE
    for rule, label in labels.items():
        if values := {scope: texts for scope, reader in enumerate(readers) if (texts := reader.texts(rule))}:
            is_spare = bool(_NOT_THE_SUBJECT.match(rule.json_ld))
            yield Reading(None, "declared", rule, values, label=label, is_spare=is_spare)


def _label_of(path: str) -> str:
    """`brand`, of `Product.brand.name`."""
    kind, *names = path.split(".")
    telling = [name for name in names if name not in _WRAPPERS]
    return "breadcrumbs" if kind == "BreadcrumbList" else " ".join(telling[-2:] or names[-1:])


def _title_rule(titles: list[str]) -> Rule:
    """Without the site's name, if that ends or begins every title."""
    for separator in (" | ", " - ", " – ", " — ", " · ", " :: ", ": "):
        if len(set(titles)) > 1 and all(separator in title for title in titles):
            if len(ends := {title.rpartition(separator)[2] for title in titles}) == 1:
                return Rule("head > title", before=(separator + ends.pop(),))
            if len(starts := {title.partition(separator)[0] for title in titles}) == 1:
                return Rule("head > title", after=starts.pop() + separator.rstrip())
    return Rule("head > title")
