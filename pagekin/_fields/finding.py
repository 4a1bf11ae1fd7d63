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
from pagekin._fields.samples import ClusterGroup, Sampler, spread

log = logging.getLogger("pagekin")

_MOST_OTHERS = 20
_URLS = 500


@dataclass(frozen=True)
class Found:
    group: ClusterGroup
    template: Template


class TemplateFinder:
    def __init__(self, sampler: Sampler) -> None:
        self._sampler, self._workspace = sampler, sampler.workspace
        self._readers: dict[ClusterGroup, Reader] = {}

    def own_fields(self, group: ClusterGroup, *, records: bool) -> Found:
        """The template has no fields if its pages have no list, or do not differ."""

        def make() -> dict[str, Any]:
            pages = self._sampler.sample(group)
            if not records:
                fields = find_fields(pages)
                return asdict(Template("", tuple(fields), signs=self._signs(group, fields)))
            each, fields = find_records(pages) or ("", [])
            return asdict(Template("", tuple(fields), each, signs=(each,) if each else ()))

        name = f"{'records' if records else 'fields'}/{self._sampler.groups.index(group)}"
        return Found(group, replace(_template(self._sampler.remembered(name, make)), name=self._name(group)))

    def from_examples(self, examples: Sequence[Example]) -> list[Found]:
        """Examples that name the same fields show one kind of page, wherever the clustering put them."""
        kinds: dict[frozenset[str], list[Example]] = {}
        for example in examples:
            names, group = frozenset(example.fields), self._group_of(example.row)
            same = [key for key, own in kinds.items() if key == names or self._group_of(own[0].row) == group]
            kinds.setdefault(same[0] if same else names, []).append(example)
        return [self._learn(own) for own in kinds.values()]

    def _group_of(self, row: int) -> ClusterGroup:
        sampler = self._sampler
        cluster = sampler.labels[np.searchsorted(sampler.rows, row)]
        for group in sampler.groups:
            if cluster in group.clusters or row in group.outliers:
                return group
        return ClusterGroup((), (row,))

    def _learn(self, examples: list[Example]) -> Found:
        group = _joined([self._group_of(example.row) for example in examples])
        rows = list(dict.fromkeys(example.row for example in examples))
        if not group.clusters:
            group = _joined([group, *self._nearest(rows[0], group)])
        pages = self._sampler.sample(group, rows)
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
        group = _joined(
            [group, *(other for other in self._sampler.groups if self._also_has(other, group, fields))]
        )
        signs = self._signs(group, [*fields, *find_fields(pages, readings)])
        return Found(group, Template(self._name(group), tuple(fields), signs=signs))

    def _nearest(self, row: int, own: ClusterGroup) -> list[ClusterGroup]:
        """For an outlier that was not among those compared, the group whose signs it shows."""
        if own in self._sampler.groups:
            return []
        [page] = self._sampler.pages([row])
        fits = {
            f: self.own_fields(f, records=False).template.fit(page.reader)
            for f in self._sampler.groups[:_MOST_OTHERS]
        }
        return [max(fits, key=fits.__getitem__)] if any(fits.values()) else []

    def _also_has(self, other: ClusterGroup, group: ClusterGroup, fields: list[Field]) -> bool:
        """Whether its pages have what was asked for, in places that are no page's by chance."""
        telling = [
            field for field in fields if any(map(_is_telling, field.rules)) and (field.fill or 0) > 0.5
        ]
        if len(telling) < 2 or _joined([group, other]) == group:
            return False
        stored = self._workspace.pages(spread(self._sampler.rows_of(other), 3))
        readers = [Reader(self._workspace.parsed(page)) for page in stored]
        return bool(np.mean([bool(reader.value(field)) for reader in readers for field in telling]) >= 0.75)

    def _signs(self, group: ClusterGroup, fields: Sequence[Field]) -> tuple[str, ...]:
        others = [
            other for other in self._sampler.groups if _joined([group, other]) != group and other.clusters
        ]
        return signs_of(fields, [self._typical(other) for other in others[:_MOST_OTHERS]])

    def _typical(self, group: ClusterGroup) -> Reader:
        if group not in self._readers:
            [stored] = self._workspace.pages(spread(self._sampler.rows_of(group), 1))
            self._readers[group] = Reader(self._workspace.parsed(stored))
        return self._readers[group]

    def _name(self, group: ClusterGroup) -> str:
        clusters = self._sampler.clustering.clusters if self._sampler.clustering else ()
        return next((cluster.name for cluster in clusters if cluster.id in group.clusters), "other pages")

    def portable(self, found: Found) -> Template:
        """With what tells its pages in another crawl. An address outlasts a redesign, and so is preferred."""
        inside = np.isin(self._sampler.rows, self._sampler.rows_of(found.group))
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


def _joined(groups: Sequence[ClusterGroup]) -> ClusterGroup:
    clusters, outliers = (
        {n for group in groups for n in getattr(group, part)} for part in ("clusters", "outliers")
    )
    return ClusterGroup(tuple(sorted(clusters)), tuple(sorted(outliers)))


def _template(record: dict[str, Any]) -> Template:
    def built(kind: type, own: dict[str, Any], **inner: Any) -> Any:
        return kind(**{name: tuple(v) if isinstance(v, list) else v for name, v in own.items()} | inner)

    fields = (
        built(Field, own, rules=tuple(built(Rule, rule) for rule in own["rules"])) for own in record["fields"]
    )
    template: Template = built(Template, record, fields=tuple(fields))
    return template
