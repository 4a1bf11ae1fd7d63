"""The templates of a sample of pages: cut it into small groups, then merge and split them as the odds say."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from analysis.arrays import Indices, Labels, Points, members_by_label
from analysis.clustering.structure_bits import Bits, unit_rows, used_columns, weighted_points
from analysis.clustering.template_odds import COEFFICIENTS, Comparison
from analysis.clustering.token_table import TokenTable
from analysis.clustering.wording import Wording

Mask = NDArray[np.bool_]

# These bound the search. Its result hardly depends on them.
_KIN = 0.5  # pages that no chain of this cosine similarity connects are never compared further
_FEWEST_GROUPS, _PAGES_PER_GROUP = 40, 20
_SMALLEST_SPLIT = 3
_TRIED_TOKENS = 150
_ROUNDS = 2
_SMALL_SEARCH = 500_000  # pairs times tokens: below this, numpy's calls cost more than their work
#: When the number of templates is set, a small one is the less likely to be among them: by this power of its size.
_SIZE_MATTERS = 1.5


class Search:
    """Groups of a table's pages, which are numbered from 0."""

    def __init__(self, table: TokenTable, coefficients: Points, size_matters: float = 0) -> None:
        self.table, self._size_matters = table, size_matters
        self.comparison = Comparison(table.sorts, table.pages.sum(axis=0), len(table.pages), coefficients)

    def small_groups(self) -> Labels:
        """By Ward's method, with rare tokens counting for more."""
        count, weights = len(self.table.pages), self.table.weights
        if count < 2:
            return np.zeros(count, np.int64)
        from scipy.cluster.hierarchy import fcluster, linkage
        from scipy.spatial.distance import squareform

        rarity = (np.log(count / self.comparison.counts) + 0.1) * (self.comparison.counts > 1)
        points = unit_rows(self.table.pages * np.sqrt(weights * rarity))
        distances = np.sqrt(np.maximum(2 - 2 * points @ points.T, 0).round(4))
        tree = linkage(squareform(distances, checks=False), "ward")
        most = min(max(_FEWEST_GROUPS, count // _PAGES_PER_GROUP), count)
        return _numbered(fcluster(tree, tree[count - most - 1, 2] if most < count else 0, "distance"))

    def templates(self, groups: Labels) -> Labels:
        # Small groups merge on little evidence, so each round looks inside the results for splits that hold.
        templates = self.merged(groups)
        for _ in range(_ROUNDS):
            parts = self._split(templates)
            if parts.max() == templates.max():
                break
            templates = self.merged(parts)
        return templates

    def merged(self, groups: Labels, down_to: int | None = None) -> Labels:
        """The likeliest pair merges first, until all pairs are two templates, or `down_to` groups are left."""
        counts, sizes = self.table.counts(groups)
        groups, alive, odds = groups.copy(), np.arange(len(sizes)), np.full((len(sizes), len(sizes)), np.inf)

        def compare(some: Indices | list[int], others: Indices) -> None:
            """Pair by pair, or one with all."""
            found = self.comparison.log_odds(counts[some], sizes[some], counts[others], sizes[others])
            odds[some, others] = odds[others, some] = found + self._for_size(sizes[some], sizes[others])

        if len(sizes) * counts.size <= _SMALL_SEARCH:
            compare(*np.tril_indices(len(sizes), -1))
        else:
            for group in alive[1:]:
                compare([group], alive[:group])
        while len(alive) > (down_to or 1) and (down_to or odds.min() <= 0):
            kept, gone = divmod(int(odds.argmin()), len(odds))
            counts[kept] += counts[gone]
            sizes[kept] += sizes[gone]
            groups[groups == gone], alive = kept, alive[alive != gone]
            odds[gone] = odds[:, gone] = np.inf
            compare([kept], alive[alive != kept])
        return _numbered(groups)

    def best_split(self, rows: Indices) -> tuple[float, Mask]:
        """The log odds of the best split by one token, or minus infinity, and which of the rows have the token."""
        pages = self.table.pages[rows]
        having = pages.sum(axis=0)
        balance = having * (len(rows) - having)
        usable = np.flatnonzero((having >= _SMALLEST_SPLIT) & (having <= len(rows) - _SMALLEST_SPLIT))
        if not len(usable):
            return -np.inf, np.zeros(len(rows), bool)
        tried = usable[np.argsort(-(self.table.weights * np.sqrt(balance))[usable], kind="stable")]
        marks, used = pages[:, tried[:_TRIED_TOKENS]].T, having > 0
        inside, sizes = marks @ pages[:, used], marks.sum(axis=1).astype(np.int64)
        whole = self.comparison
        comparison = replace(whole, sorts=whole.sorts[used], counts=whole.counts[used])
        odds = comparison.log_odds(inside, sizes, having[used] - inside, len(rows) - sizes)
        odds += self._for_size(sizes, len(rows) - sizes)
        return float(odds.max()), marks[odds.argmax()] > 0

    def _split(self, templates: Labels) -> Labels:
        templates, pending = templates.copy(), list(members_by_label(templates).values())
        while pending:
            rows = pending.pop()
            odds, side = self.best_split(rows)
            if odds > 0:
                templates[rows[side]] = templates.max() + 1
                pending += [rows[side], rows[~side]]
        return templates

    def _for_size(self, a: Indices, b: Indices) -> Points:
        return self._size_matters * np.log(np.minimum(a, b))


def fit_sample(
    bits: Bits,
    wordings: Sequence[Wording],
    coefficients: Points,
    count: int | None = None,
) -> tuple[Labels, Labels]:
    """The small group and the template of each page. Takes time and memory quadratic in the pages.

    With `count`, the templates are then split or merged to that many, though whole sites are not merged.
    """
    groups, templates = np.zeros((2, len(bits)), np.int64)
    families = families_of(bits)
    for rows in members_by_label(families).values():
        search = Search(TokenTable.of(bits[rows], [wordings[row] for row in rows]), coefficients)
        own_groups = search.small_groups()
        templates[rows] = search.templates(own_groups) + templates.max() + 1
        groups[rows] = own_groups + groups.max() + 1
    templates -= 1
    if count:
        sites = int((np.bincount(families) >= len(bits) / (2 * _PAGES_PER_GROUP)).sum())
        search = Search(TokenTable.of(bits, wordings), coefficients, _SIZE_MATTERS)
        templates = _so_many(search, templates, max(count, sites))
    return _numbered(templates * (len(bits) + 1) + groups), templates


def two_parts(bits: Bits, wordings: Sequence[Wording]) -> Mask:
    """One side of the likeliest split of some pages, or none of them if no token sets several apart."""
    return Search(TokenTable.of(bits, wordings), COEFFICIENTS, _SIZE_MATTERS).best_split(
        np.arange(len(bits))
    )[1]


def _so_many(search: Search, templates: Labels, count: int) -> Labels:
    """One split too many is made, so that it can take the place of a weaker one."""
    splits = {label: search.best_split(rows) for label, rows in members_by_label(templates).items()}
    while len(splits) <= count:
        label = max(splits, key=lambda label: splits[label][0])
        odds, side = splits[label]
        if odds == -np.inf:
            break
        templates[np.flatnonzero(templates == label)[side]] = len(splits)
        for part in (label, len(splits)):
            splits[part] = search.best_split(np.flatnonzero(templates == part))
    return search.merged(templates, count)


def families_of(bits: Bits) -> Labels:
    """Pages with wholly different frames."""
    points = weighted_points(bits, used_columns(bits))
    kin = points @ points.T >= _KIN
    if kin[0].all():
        return np.zeros(len(bits), np.int64)
    from scipy.sparse.csgraph import connected_components

    families: Labels = connected_components(kin, directed=False)[1]
    return families


def _numbered(values: NDArray[np.integer]) -> Labels:
    return np.unique(values, return_inverse=True)[1]
