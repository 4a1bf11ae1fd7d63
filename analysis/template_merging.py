"""When two groups of pages are one template, and merging groups until all are distinct.

Similarity alone cannot say: two templates of one site may share 95% of their markup, and two articles in one
template half of it. What tells them apart is the shape of the difference. Content and optional parts (a
table, comments, a pager) only add markup, so one group has what the other lacks. Another template replaces
markup, so each group has something that the other never has.
"""

from dataclasses import dataclass

import numpy as np

from analysis.arrays import Indices, Labels
from analysis.structure_bits import Shares

_LEAST_SHARE = 0.005  # of a page's markup: on a large page, one or two tokens mean less
_ADDED = 0.8  # markup that is only added makes another template when it comes to this much of the rest


@dataclass(frozen=True)
class Evidence:
    """How much markup of its own, in token weights, each of two groups needs to be a template apart."""

    #: A token is one group's own when the other has it at most this many times as often.
    rarity: float = 0.2
    least: float = 0.6
    #: Groups that vary within differ by chance, so this share of a group's variance is needed as well.
    for_variety: float = 0.3
    #: So do small groups: this share of a page's markup, divided by the smaller group's pages.
    for_few_pages: float = 0.125


EVIDENCE = Evidence()


def merge_groups(shares: Shares, sizes: Indices, weights: Shares, evidence: Evidence) -> Labels:
    """The template of each group. `shares` holds the share of a group's pages that has each token."""
    groups = _Groups(shares, sizes, weights, evidence)
    templates = np.arange(len(sizes))
    while pair := groups.closest_alike():
        groups.merge(*pair)
        templates[templates == pair[1]] = pair[0]
    return np.unique(templates, return_inverse=True)[1]


class _Groups:
    def __init__(self, shares: Shares, sizes: Indices, weights: Shares, evidence: Evidence) -> None:
        self._shares, self._sizes = shares.copy(), sizes.copy()
        self._weights, self._evidence = weights, evidence
        self._alive = np.arange(len(sizes))
        self._costs = np.full((len(sizes), len(sizes)), np.inf)
        for group in self._alive[1:]:
            self._compare(group, self._alive[:group])

    def closest_alike(self) -> tuple[int, int] | None:
        first, second = divmod(int(self._costs.argmin()), len(self._costs))
        return (first, second) if np.isfinite(self._costs[first, second]) else None

    def merge(self, kept: int, gone: int) -> None:
        pair = [kept, gone]
        self._shares[kept] = np.average(self._shares[pair], axis=0, weights=self._sizes[pair])
        self._sizes[kept] += self._sizes[gone]
        self._costs[gone] = self._costs[:, gone] = np.inf
        self._alive = self._alive[self._alive != gone]
        self._compare(kept, self._alive[self._alive != kept])

    def _compare(self, group: int, others: Indices) -> None:
        """The clearest cases merge first, so that doubtful ones are judged on larger groups."""
        a, b = self._shares[group], self._shares[others]
        pages = np.minimum(self._sizes[group], self._sizes[others])
        separation = self._separation(a, b, pages)
        costs = (separation + 0.05) * ((a - b) ** 2 @ self._weights) * np.sqrt(pages)
        self._costs[group, others] = self._costs[others, group] = np.where(separation < 1, costs, np.inf)

    def _separation(self, a: Shares, b: Shares, pages: Indices) -> Shares:
        """The evidence for two templates over the evidence needed, between `a` and each row of `b`."""
        weights, evidence = self._weights, self._evidence
        gap = np.abs(a - b)
        strength = gap * np.sqrt(gap)  # a token on all of a group's pages says more than two on half
        own_a = (strength * (b <= evidence.rarity * a)) @ weights
        own_b = (strength * (a <= evidence.rarity * b)) @ weights
        markup = np.maximum(np.minimum(a @ weights, b @ weights), evidence.least)
        variety = np.where(own_a < own_b, (a * (1 - a)) @ weights, (b * (1 - b)) @ weights)
        by_chance = evidence.for_variety * variety + (_LEAST_SHARE + evidence.for_few_pages / pages) * markup
        replaced = np.minimum(own_a, own_b) / (evidence.least + by_chance)
        added = np.maximum(own_a, own_b) / (_ADDED * markup * (1 + 1 / pages))
        separation: Shares = np.maximum(replaced, added)
        return separation
