"""The templates of a sample of pages: cut it into small groups, and merge those that are not distinct."""

import numpy as np
from numpy.typing import NDArray

from analysis.arrays import Indices, Labels, members_by_label
from analysis.clustering.structure_bits import (
    BIT_WEIGHTS,
    Bits,
    Shares,
    fingerprints,
    token_shares,
    unit_rows,
    unpack,
    used_columns,
    weighted_points,
)
from analysis.clustering.template_evidence import Evidence

_KIN = 0.5  # pages that no chain of this cosine similarity connects are never compared further
_FEWEST_GROUPS, _PAGES_PER_GROUP = 40, 20
_SMALLEST_SPLIT = 3
_ROUNDS = 2
_CHANCE_MEETINGS = 4  # two tokens shun each other if they share no page, and chance would give this many
_CLEARLY = 4.0  # a split that leaves pages aside needs this many times the evidence
_MOST_PAIRS = 500


def fit_sample(bits: Bits, evidence: Evidence) -> tuple[Labels, Labels]:
    """The small group and the template of each page. Takes time and memory quadratic in the pages."""
    groups, templates = np.zeros((2, len(bits)), np.int64)
    for rows in members_by_label(_families(bits)).values():
        own_groups, own_templates = _fit_family(bits[rows], evidence)
        groups[rows] = own_groups + groups.max() + 1
        templates[rows] = own_templates + templates.max() + 1
    return groups - 1, templates - 1


def _families(bits: Bits) -> Labels:
    points = weighted_points(bits, used_columns(bits))
    kin = points @ points.T >= _KIN
    if kin[0].all():
        return np.zeros(len(bits), np.int64)
    from scipy.sparse.csgraph import connected_components

    families: Labels = connected_components(kin, directed=False)[1]
    return families


def _fit_family(bits: Bits, evidence: Evidence) -> tuple[Labels, Labels]:
    groups = _numbered(fingerprints(bits))
    if not groups.any():
        return groups, groups
    columns = used_columns(bits)
    pages = unpack(bits, columns)
    shared = pages.sum(axis=0) > 1  # a token on one page cannot mark a template
    pages, weights = pages[:, shared], BIT_WEIGHTS[columns[shared]]
    if groups.max() >= (most := max(_FEWEST_GROUPS, len(bits) // _PAGES_PER_GROUP)):
        groups = _ward(pages, weights, most)
    # Merging alone goes wrong in two ways: small groups merge on little evidence, and a bare page that is
    # part of every template joins them all. So each round ends by looking inside for splits that hold.
    templates = groups
    for _ in range(_ROUNDS):
        merged = _merged(pages, templates, weights, evidence)
        templates = _split(pages, merged, weights, evidence)
        if templates.max() == merged.max():
            break
    return _numbered(templates * len(bits) + groups), templates


def _ward(pages: Shares, weights: Shares, count: int) -> Labels:
    from scipy.cluster.hierarchy import fcluster, linkage
    from scipy.spatial.distance import squareform

    rarity = np.log(len(pages) / pages.sum(axis=0)) + 0.1
    points = unit_rows(pages * np.sqrt(weights * rarity))
    squared = np.maximum(2 - 2 * points @ points.T, 0).round(5)
    return _numbered(fcluster(linkage(np.sqrt(squareform(squared, checks=False)), "ward"), count, "maxclust"))


def _merged(pages: Shares, groups: Labels, weights: Shares, evidence: Evidence) -> Labels:
    merger = _Merger(token_shares(pages, groups), np.bincount(groups), weights, evidence)
    templates = groups.copy()
    while pair := merger.closest_alike():
        merger.merge(*pair)
        templates[templates == pair[1]] = pair[0]
    return _numbered(templates)


def _split(pages: Shares, templates: Labels, weights: Shares, evidence: Evidence) -> Labels:
    templates = templates.copy()
    pending = list(members_by_label(templates).values())
    while pending:
        rows = pending.pop()
        if (side := _best_split(pages[rows], weights, evidence)) is not None:
            templates[rows[side]] = templates.max() + 1
            pending += [rows[side], rows[~side]]
    return templates


def _best_split(pages: Shares, weights: Shares, evidence: Evidence) -> NDArray[np.bool_] | None:
    """The pages with a certain token, if they are a template apart from the others, or from some others."""
    counts = pages.sum(axis=0)
    marks = pages[:, (counts >= _SMALLEST_SPLIT) & (counts <= len(pages) - _SMALLEST_SPLIT)].T
    if not len(marks):
        return None
    marks = np.array(list({mark.tobytes(): mark for mark in marks}.values()))
    pages, weights, counts = pages[:, counts > 0], weights[counts > 0], counts[counts > 0]
    having, together = marks.sum(axis=1, keepdims=True), marks @ pages
    shares, sizes = together / having, having[:, 0].astype(np.int64)
    rest = (counts - together) / (len(pages) - having)
    separation = evidence.separation(shares, sizes, rest, len(pages) - sizes, weights)
    if separation.max() >= 1:
        return np.asarray(marks[separation.argmax()], bool)
    # Many bare pages water down the rest. Two tokens that shun each other still show two templates.
    by_chance = np.triu(np.outer(sizes, sizes) / len(pages) * (marks @ marks.T == 0))
    a, b = np.nonzero(by_chance >= _CHANCE_MEETINGS)
    likeliest = np.argsort(-by_chance[a, b], kind="stable")[:_MOST_PAIRS]
    a, b = a[likeliest], b[likeliest]
    separation = evidence.separation(shares[a], sizes[a], shares[b], sizes[b], weights)
    if separation.max(initial=0) >= _CLEARLY:
        return np.asarray(marks[a[separation.argmax()]], bool)
    return None


def _numbered(values: NDArray[np.integer]) -> Labels:
    return np.unique(values, return_inverse=True)[1]


class _Merger:
    def __init__(self, shares: Shares, sizes: Indices, weights: Shares, evidence: Evidence) -> None:
        self._shares, self._sizes, self._weights, self._evidence = shares, sizes, weights, evidence
        self._alive = np.arange(len(sizes))
        self._costs = np.full((len(sizes), len(sizes)), np.inf)
        for group in range(1, len(sizes)):
            self._compare(group, self._alive[:group])

    def closest_alike(self) -> tuple[int, int] | None:
        first, second = divmod(int(self._costs.argmin()), len(self._costs))
        return (first, second) if np.isfinite(self._costs[first, second]) else None

    def merge(self, kept: int, gone: int) -> None:
        pair = [kept, gone]
        self._shares[kept] = self._sizes[pair] @ self._shares[pair] / self._sizes[pair].sum()
        self._sizes[kept] += self._sizes[gone]
        self._costs[gone] = self._costs[:, gone] = np.inf
        self._alive = self._alive[self._alive != gone]
        self._compare(kept, self._alive[self._alive != kept])

    def _compare(self, group: int, others: Indices) -> None:
        """The clearest and smallest cases merge first, so that doubtful ones are judged on more pages."""
        a, b = self._shares[group], self._shares[others]
        pages = np.minimum(self._sizes[group], self._sizes[others])
        separation = self._evidence.separation(a, self._sizes[[group]], b, self._sizes[others], self._weights)
        costs = (separation + 0.05) * ((a - b) ** 2 @ self._weights) * np.sqrt(pages)
        self._costs[group, others] = self._costs[others, group] = np.where(separation < 1, costs, np.inf)
