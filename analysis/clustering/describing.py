"""From labels to clusters that a person can read: names, URL patterns, examples, markup and selectors."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace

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
from analysis.page.structure import Token
from analysis.page.urls import host_of
from analysis.progress import Progress

EXACT_PATTERN_PAGES = 20_000
_SAMPLE_PAGES = 150
_EXAMPLES = 5
_PARSED_PAGES, _TITLED_PAGES = 2, 16
_MANY_CLUSTERS = 200
_AT_ONCE, _REST_PAGES = 40, 2000
_CHECKED_PAGES = 300  # parsed to measure the selectors, over all hosts
_SELECTOR_TRIES = 2
_BROKEN_PROMISE = 0.1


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
    studies: dict[str | None, list[_Study]] = defaultdict(list)
    for done, (cluster, positions) in enumerate(members.items()):
        progress("reading examples", done, len(members))
        study = pages.study(cluster, positions, briefly=many and len(positions) < _TITLED_PAGES)
        studies[study.host if by_host or many else None].append(study)
    clusters: list[Cluster] = []
    for host, rivals in studies.items():
        progress("describing clusters", len(clusters), len(members))
        clusters += pages.set_apart(rivals, pages.of_host(host), labels)
    clusters.sort(key=lambda cluster: (-cluster.size, cluster.id))
    if are_sites:
        sites = Counter(cluster.host for cluster in clusters)
        clusters = [replace(c, name=c.host) if c.host and sites[c.host] == 1 else c for c in clusters]
    names = made_distinct([cluster.name for cluster in clusters], [cluster.host for cluster in clusters])
    return [replace(cluster, name=name) for cluster, name in zip(clusters, names, strict=True)]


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
        self._hosts, self._host_of = host_numbers(urls)
        self._by_host = dict(zip(self._hosts, members_by_label(self._host_of).values(), strict=True))

    def of_host(self, host: str | None) -> Indices:
        return self._by_host[host] if host else np.arange(len(self._urls))

    def study(self, cluster: int, members: Indices, *, briefly: bool) -> _Study:
        sample = at_most(_SAMPLE_PAGES, members)
        bits = self._bits(sample)
        points = weighted_points(bits, used_columns(bits))
        typical = sample[np.argsort(-(points @ points.mean(axis=0)).round(5), kind="stable")]
        parsed = typical[: 1 if briefly else _PARSED_PAGES].tolist()
        titled = list(dict.fromkeys([*parsed, *at_most(2 if briefly else _TITLED_PAGES, members).tolist()]))
        read = list(self._pages_at(self._rows[titled]))
        tokens = set.intersection(*(page.tokens for page in read[: len(parsed)]))
        host, count = Counter(self._host_of[members].tolist()).most_common(1)[0]
        own_host = self._hosts[host] if count == len(members) else None
        return _Study(
            cluster, members, typical, own_host or None, tokens, list(map(Sayings.of, read)), form_of(read[0])
        )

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
