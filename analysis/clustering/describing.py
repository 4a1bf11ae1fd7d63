"""From labels to clusters that a person can read: names, URL patterns, examples, markup and selectors."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import chain
from typing import NamedTuple, TypeVar

import numpy as np

from analysis.arrays import NOISE, Indices, Labels, at_most, members_by_label
from analysis.clustering.cluster import Cluster
from analysis.clustering.match import Match, f_measure
from analysis.clustering.name_clues import Sayings, form_of
from analysis.clustering.names import Clues, made_distinct, name_clusters
from analysis.clustering.selector_checks import measure_selectors
from analysis.clustering.selectors import Markup
from analysis.clustering.structure_bits import Bits, used_columns, weighted_points
from analysis.clustering.url_patterns import best_pattern, path_of
from analysis.page import Page
from analysis.page.page import PagePart
from analysis.page.structure import Token
from analysis.page.urls import host_of
from analysis.parallel import read_in_threads
from analysis.progress import Progress

Read = TypeVar("Read")

EXACT_PATTERN_PAGES = 20_000
_SAMPLE_PAGES = 150
_EXAMPLES = 5
_PARSED_PAGES, _TITLED_PAGES = 2, 16
_MANY_CLUSTERS, _CLUSTERS_READ_TOGETHER = 200, 500
_AT_ONCE, _REST_PAGES = 40, 2000
_CHECKED_PAGES = 300  # parsed to measure the selectors, over all hosts
_SELECTOR_TRIES = 2
_BROKEN_PROMISE = 0.1


class _Draw(NamedTuple):
    """The pages of one cluster that are to be read, as positions in the run."""

    id: int
    members: Indices
    sample: Indices  # the most typical first
    typical: list[int]  # these are read whole
    titled: list[int]  # these only for what they say


class _Look(NamedTuple):
    """What is taken from a typical page."""

    sayings: Sayings
    tokens: set[Token]
    form: str


@dataclass(frozen=True)
class _Study:
    """What was read of one cluster. Its pages are positions in the run."""

    id: int
    members: Indices
    sample: Indices  # the most typical first
    host: str | None
    tokens: set[Token]
    sayings: list[Sayings]
    form: str


def describe_clusters(
    pages: "Pages", labels: Labels, progress: Progress, *, by_host: bool, are_sites: bool
) -> list[Cluster]:
    """The largest first. With `by_host`, as for templates, each is set apart only from the others of its host."""
    members = members_by_label(labels)
    many = len(members) > _MANY_CLUSTERS
    rivals: dict[str | None, list[int]] = defaultdict(list)
    for cluster, positions in members.items():
        rivals[pages.host_of_all(positions) if by_host or many else None].append(cluster)
    clusters: list[Cluster] = []
    for hosts in _waves({host: rivals[host] for host in (None, *pages.hosts) if host in rivals}):
        progress("describing clusters", len(clusters), len(members))
        studies = pages.study({c: members[c] for host in hosts for c in rivals[host]}, among_many=many)
        for host in hosts:
            clusters += pages.set_apart([studies[c] for c in rivals[host]], pages.of_host(host), labels)
            progress("describing clusters", len(clusters), len(members))
    clusters.sort(key=lambda cluster: (-cluster.size, cluster.id))
    if are_sites:
        sites = Counter(cluster.host for cluster in clusters)
        clusters = [replace(c, name=c.host) if c.host and sites[c.host] == 1 else c for c in clusters]
    names = made_distinct([cluster.name for cluster in clusters], [cluster.host for cluster in clusters])
    return [replace(cluster, name=name) for cluster, name in zip(clusters, names, strict=True)]


def _look_at(page: Page) -> _Look:
    return _Look(Sayings.of(page), page.tokens, form_of(page))


def _waves(rivals: dict[str | None, list[int]]) -> Iterator[list[str | None]]:
    """Hosts that were crawled side by side share blocks, so their pages are read together."""
    wave, clusters = list[str | None](), 0
    for host, own in rivals.items():
        wave.append(host)
        if (clusters := clusters + len(own)) >= _CLUSTERS_READ_TOGETHER:
            yield wave
            wave, clusters = [], 0
    if wave:
        yield wave


def host_numbers(urls: Sequence[str]) -> tuple[list[str], Labels]:
    """The hosts, and each URL's position among them."""
    numbers: dict[str, int] = {}
    of_url = np.fromiter(
        (numbers.setdefault(host_of(url), len(numbers)) for url in urls), np.int64, len(urls)
    )
    return list(numbers), of_url


class Pages:
    """The pages of a run: their URLs, their rows in `structure`, and how to get the pages at some rows."""

    def __init__(
        self,
        urls: Sequence[str],
        rows: Indices,
        structure: Bits,
        pages_at: Callable[[Indices], Iterable[Page]],
    ) -> None:
        self._urls, self._rows, self._structure, self._pages_at = urls, rows, structure, pages_at
        self.hosts, self._host_of = host_numbers(urls)
        self._by_host = dict(zip(self.hosts, members_by_label(self._host_of).values(), strict=True))

    def of_host(self, host: str | None) -> Indices:
        return self._by_host[host] if host else np.arange(len(self._urls))

    def host_of_all(self, positions: Indices) -> str | None:
        numbers = self._host_of[positions]
        return (self.hosts[numbers[0]] or None) if (numbers == numbers[0]).all() else None

    def study(self, members: dict[int, Indices], *, among_many: bool) -> dict[int, _Study]:
        draws = [
            self._draw(c, own, briefly=among_many and len(own) < _TITLED_PAGES) for c, own in members.items()
        ]
        looks = self._read(_look_at, [draw.typical for draw in draws], *PagePart)
        said = self._read(Sayings.of, [draw.titled for draw in draws], PagePart.MARKUP, PagePart.LABELS)
        return {
            draw.id: _Study(
                draw.id,
                draw.members,
                draw.sample,
                self.host_of_all(draw.members),
                set.intersection(*(look.tokens for look in typical)),
                [*(look.sayings for look in typical), *sayings],
                typical[0].form,
            )
            for draw, typical, sayings in zip(draws, looks, said, strict=True)
        }

    def _draw(self, cluster: int, members: Indices, *, briefly: bool) -> _Draw:
        sample = at_most(_SAMPLE_PAGES, members)
        bits = self._bits(sample)
        points = weighted_points(bits, used_columns(bits))
        sample = sample[np.argsort(-(points @ points.mean(axis=0)).round(5), kind="stable")]
        typical = sample[: 1 if briefly else _PARSED_PAGES].tolist()
        titled = at_most(2 if briefly else _TITLED_PAGES, members).tolist()
        return _Draw(cluster, members, sample, typical, [each for each in titled if each not in typical])

    def _read(
        self, read: Callable[[Page], Read], groups: list[list[int]], *parts: PagePart
    ) -> list[list[Read]]:
        """For each group of positions. They are read in stored order, which is the quickest."""
        positions = sorted(chain(*groups))
        found = dict(
            zip(positions, read_in_threads(read, self._pages_at(self._rows[positions]), *parts), strict=True)
        )
        return [[found[position] for position in group] for group in groups]

    def set_apart(self, studies: list[_Study], around: Indices, labels: Labels) -> list[Cluster]:
        marks: list[dict[str, float]] = []
        selectors: dict[int, Match] = {}
        # A few clusters are compared at a time, with all the rest as one, or the cost would be quadratic.
        pages, around = len(around), around if len(studies) <= _AT_ONCE else at_most(_REST_PAGES, around)
        for start in range(0, len(studies), _AT_ONCE):
            batch = studies[start : start + _AT_ONCE]
            rest = around[~np.isin(labels[around], [study.id for study in batch])]
            rest_size = pages - sum(len(study.members) for study in batch)
            markup = self._markup(batch, rest, rest_size)
            marks += [markup.marks(number) for number in range(len(batch))]
            budget = _CHECKED_PAGES * pages * len(batch) // (len(self._urls) * len(studies))
            selectors |= self._selectors(markup, batch, rest, rest_size, budget)
        clues = [
            Clues(len(s.members), self._paths(s.sample[:: 1 + len(s.sample) // 40]), s.sayings, s.form, m)
            for s, m in zip(studies, marks, strict=True)
        ]
        clusters = []
        paths_of: dict[str | None, tuple[Indices, list[str]]] = {}
        compared = EXACT_PATTERN_PAGES if len(studies) <= _AT_ONCE else _REST_PAGES
        for number, (study, name) in enumerate(zip(studies, name_clusters(clues), strict=True)):
            neighbours = self.of_host(study.host)
            if study.host not in paths_of:
                chosen = at_most(compared, neighbours)
                paths_of[study.host] = labels[chosen], self._paths(chosen)
            owners, paths = paths_of[study.host]
            others = [paths[at] for at in np.flatnonzero(owners != study.id).tolist()]
            own, size = self._paths(at_most(EXACT_PATTERN_PAGES, study.members)), len(study.members)
            cluster = Cluster(
                id=study.id,
                name=name,
                size=size,
                host=study.host,
                pattern=best_pattern(own, others, size, len(neighbours) - size),
                examples=tuple(self._urls[position] for position in study.sample[:_EXAMPLES]),
                markup=tuple(marks[number]),
                selector=selectors.get(study.id),
            )
            clusters.append(cluster)
        return clusters

    def _selectors(
        self, markup: Markup, studies: list[_Study], rest: Indices, rest_size: int, budget: int
    ) -> dict[int, Match]:
        """One that does worse on parsed pages than its bits promised is chosen again, from other tokens."""
        most = EXACT_PATTERN_PAGES // (len(studies) + 1)
        drawn = [at_most(most, group) for group in (rest, *(study.members for study in studies))]
        lengths = np.array([len(group) for group in drawn])
        sizes = np.array([rest_size, *(len(study.members) for study in studies)])
        order = np.argsort(positions := np.concatenate(drawn))  # stored order is the quickest to read
        positions, weights = positions[order], np.repeat(sizes / np.maximum(lengths, 1), lengths)[order]
        labels = np.repeat([NOISE, *(study.id for study in studies)], lengths)[order]
        bits = self._bits(positions)
        best: dict[int, Match] = {}
        shunned: dict[int, set[str]] = {study.id: set() for study in studies}
        for _ in range(_SELECTOR_TRIES):
            chosen = {
                s.id: markup.selector(n, shunned[s.id]) for n, s in enumerate(studies) if s.id in shunned
            }
            if not (selectors := {cluster: selector for cluster, selector in chosen.items() if selector}):
                break
            measured = measure_selectors(
                selectors,
                bits,
                labels,
                weights,
                lambda at: self._pages_at(self._rows[positions[at]]),
                budget,
            )
            best |= {
                c: match
                for c, match in measured.items()
                if c not in best or f_measure(match) > f_measure(best[c])
            }
            shunned = {
                cluster: shunned[cluster] | {condition.token for condition in selector.conditions}
                for cluster, selector in selectors.items()
                if f_measure(measured[cluster]) < selector.promise - _BROKEN_PROMISE
            }
        return best

    def _markup(self, studies: list[_Study], rest: Indices, rest_size: int) -> Markup:
        samples = [at_most(_REST_PAGES, rest), *(study.sample for study in studies)]
        sizes = np.array([rest_size, *(len(study.members) for study in studies)])
        lengths = np.array([len(sample) for sample in samples])
        owners = np.repeat(np.arange(-1, len(studies)), lengths)
        weights = np.repeat(sizes / np.maximum(lengths, 1), lengths)
        return Markup(
            self._bits(np.concatenate(samples)), owners, weights, [study.tokens for study in studies]
        )

    def _bits(self, positions: Indices) -> Bits:
        return np.asarray(self._structure[self._rows[positions]])

    def _paths(self, positions: Indices) -> list[str]:
        return [path_of(self._urls[position]) for position in positions.tolist()]
