"""Finding templates in a workspace: with no example, as lists, or from the user's examples."""

import logging
from collections.abc import Sequence
from dataclasses import asdict, dataclass, replace
from typing import Any
from urllib.parse import urlsplit

import numpy as np

from analysis.errors import PagekinError
from analysis.fields.discovery import all_readings, find_fields
from analysis.fields.examples import ExampleLearner
from analysis.fields.records import find_records
from analysis.fields.rules import Field, Reader, Rule
from analysis.fields.templates import Template, path_for, signs_of
from pagekin._fields.example_files import Example
from pagekin._fields.samples import Family, Sampler, spread

log = logging.getLogger("pagekin")

_MOST_OTHERS = 20
_URLS = 500


@dataclass(frozen=True)
class Found:
    family: Family
    template: Template


class TemplateFinder:
    def __init__(self, sampler: Sampler) -> None:
        self._sampler, self._workspace = sampler, sampler.workspace
        self._readers: dict[Family, Reader] = {}

    def own_fields(self, family: Family, *, records: bool) -> Found:
        """The template has no fields if its pages have no list, or do not differ."""

        def make() -> dict[str, Any]:
            pages = self._sampler.sample(family)
            if not records:
                fields = find_fields(pages)
                return asdict(Template("", tuple(fields), signs=self._signs(family, fields)))
            each, fields = find_records(pages) or ("", [])
            return asdict(Template("", tuple(fields), each, signs=(each,) if each else ()))

        name = f"{'records' if records else 'fields'}/{self._sampler.families.index(family)}"
        return Found(
            family, replace(_template(self._sampler.remembered(name, make)), name=self._name(family))
        )

    def from_examples(self, examples: Sequence[Example]) -> list[Found]:
        """Examples that name the same fields show one kind of page, wherever the clustering put them."""
        kinds: dict[frozenset[str], list[Example]] = {}
        for example in examples:
            names, family = frozenset(example.fields), self._family_of(example.row)
            same = [
                key for key, own in kinds.items() if key == names or self._family_of(own[0].row) == family
            ]
            kinds.setdefault(same[0] if same else names, []).append(example)
        return [self._learn(own) for own in kinds.values()]

    def _family_of(self, row: int) -> Family:
        sampler = self._sampler
        cluster = sampler.labels[np.searchsorted(sampler.rows, row)]
        for family in sampler.families:
            if cluster in family.clusters or row in family.outliers:
                return family
        return Family((), (row,))

    def _learn(self, examples: list[Example]) -> Found:
        family = _joined([self._family_of(example.row) for example in examples])
        rows = list(dict.fromkeys(example.row for example in examples))
        if not family.clusters:
            family = _joined([family, *self._nearest(rows[0], family)])
        pages = self._sampler.sample(family, rows)
        readings = all_readings(pages)
        learner, fields = ExampleLearner(pages, readings), []
        for name in dict.fromkeys(name for example in examples for name in example.fields):
            given = {rows.index(own.row): own.fields[name] for own in examples if name in own.fields}
            if not any(given.values()):
                log.warning(f"No example has a value for {name}, so it is left out.")
                continue
            wanted = {
                scope: [value] if isinstance(value, str) else value or [] for scope, value in given.items()
            }
            fields.append(
                learner.field(name, wanted, as_list=any(isinstance(v, list) for v in given.values()))
            )
        if not fields:
            raise PagekinError("The examples hold no values: give some, as they stand on the page.")
        family = _joined(
            [family, *(other for other in self._sampler.families if self._also_has(other, family, fields))]
        )
        signs = self._signs(family, [*fields, *find_fields(pages, readings)])
        return Found(family, Template(self._name(family), tuple(fields), signs=signs))

    def _nearest(self, row: int, own: Family) -> list[Family]:
        """For an outlier that was not among those compared, the family whose signs it shows."""
        if own in self._sampler.families:
            return []
        [page] = self._sampler.pages([row])
        fits = {
            f: self.own_fields(f, records=False).template.fit(page.reader)
            for f in self._sampler.families[:_MOST_OTHERS]
        }
        return [max(fits, key=fits.__getitem__)] if any(fits.values()) else []

    def _also_has(self, other: Family, family: Family, fields: list[Field]) -> bool:
        """Whether its pages have what was asked for, in places that are no page's by chance."""
        telling = [
            field for field in fields if any(map(_is_telling, field.rules)) and (field.fill or 0) > 0.5
        ]
        if len(telling) < 2 or _joined([family, other]) == family:
            return False
        stored = self._workspace.pages(spread(self._sampler.rows_of(other), 3))
        readers = [Reader(self._workspace.parsed(page)) for page in stored]
        return bool(np.mean([bool(reader.value(field)) for reader in readers for field in telling]) >= 0.75)

    def _signs(self, family: Family, fields: Sequence[Field]) -> tuple[str, ...]:
        others = [
            other for other in self._sampler.families if _joined([family, other]) != family and other.clusters
        ]
        return signs_of(fields, [self._typical(other) for other in others[:_MOST_OTHERS]])

    def _typical(self, family: Family) -> Reader:
        if family not in self._readers:
            [stored] = self._workspace.pages(spread(self._sampler.rows_of(family), 1))
            self._readers[family] = Reader(self._workspace.parsed(stored))
        return self._readers[family]

    def _name(self, family: Family) -> str:
        clusters = self._sampler.clustering.clusters if self._sampler.clustering else ()
        return next((cluster.name for cluster in clusters if cluster.id in family.clusters), "other pages")

    def portable(self, found: Found) -> Template:
        """With what tells its pages in another crawl. An address outlasts a redesign, and so is preferred."""
        inside = np.isin(self._sampler.rows, self._sampler.rows_of(found.family))
        own, others = self._sampler.rows[inside], self._sampler.rows[~inside & (self._sampler.labels >= 0)]
        urls, other_urls = (
            [page.url for page in self._workspace.pages(spread(rows, _URLS))] for rows in (own, others)
        )
        hosts = {urlsplit(url).netloc for url in urls}
        neighbours = [url for url in other_urls if urlsplit(url).netloc in hosts]
        host = hosts.pop() if len(hosts) == 1 and len(neighbours) < len(other_urls) else ""
        rivals = neighbours if host else other_urls
        path = path_for(urls, rivals, len(own), len(others) * len(rivals) // max(len(other_urls), 1))
        return replace(found.template, host=host, path=path, signs=() if path else found.template.signs)


def _is_telling(rule: Rule) -> bool:
    return bool(rule.json_ld) or (not rule.css.startswith("head") and any(sign in rule.css for sign in ".#["))


def _joined(families: Sequence[Family]) -> Family:
    clusters, outliers = (
        {n for family in families for n in getattr(family, part)} for part in ("clusters", "outliers")
    )
    return Family(tuple(sorted(clusters)), tuple(sorted(outliers)))


def _template(record: dict[str, Any]) -> Template:
    def built(kind: type, own: dict[str, Any], **inner: Any) -> Any:
        return kind(**{name: tuple(v) if isinstance(v, list) else v for name, v in own.items()} | inner)

    fields = (
        built(Field, own, rules=tuple(built(Rule, rule) for rule in own["rules"])) for own in record["fields"]
    )
    template: Template = built(Template, record, fields=tuple(fields))
    return template
