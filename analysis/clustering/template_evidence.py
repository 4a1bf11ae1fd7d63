"""When two groups of pages are two templates.

Similarity alone cannot say: two templates of one site may share 95% of their markup, and two articles in one
template half of it. What tells them apart is the shape of the difference. Content and optional parts (a
table, comments, a pager) only add markup, so one group has what the other lacks. Another template replaces
markup, so each group has something that the other hardly ever has.
"""

from dataclasses import dataclass

import numpy as np

from analysis.arrays import Indices
from analysis.clustering.structure_bits import Shares

_LEAST_SHARE = 0.005  # of a page's markup: on a large page, one or two tokens mean less
_ADDED = 0.8  # markup that is only added makes another template when it comes to this much of the rest


@dataclass(frozen=True)
class Evidence:
    """How much markup of its own, in token weights, each of two groups needs to be a template apart."""

    #: A token is one group's own when the other has it at most this many times as often.
    rarity: float = 0.3
    least: float = 0.6
    #: Groups that vary within differ by chance, so this share of a group's variance is needed as well.
    for_variety: float = 0.25
    #: So do small groups: this share of a page's markup, divided by the smaller group's pages.
    for_few_pages: float = 0.125
    #: The more pages a group has, the odder its oddest few: this share of its variance is needed for
    #: each tenfold that it outnumbers the other, after the first.
    for_imbalance: float = 0.25

    def separation(self, a: Shares, pages_a: Indices, b: Shares, pages_b: Indices, weights: Shares) -> Shares:
        """The evidence found over the evidence needed: 1 or more means two templates.

        Rows of `a` and `b` hold the share of a group's pages that has each token, for pairs of groups.
        """
        gap = np.abs(a - b)
        strength = gap * np.sqrt(gap)  # a token on all of a group's pages says more than two on half
        own_a = (strength * (b <= self.rarity * a)) @ weights
        own_b = (strength * (a <= self.rarity * b)) @ weights
        markup = np.maximum(np.minimum(a @ weights, b @ weights), self.least)
        variety_a, variety_b = (a * (1 - a)) @ weights, (b * (1 - b)) @ weights
        pages, imbalance = np.minimum(pages_a, pages_b), np.log10(pages_a / pages_b)
        by_chance = (
            (_LEAST_SHARE + self.for_few_pages / pages) * markup
            + self.for_variety * np.where(own_a < own_b, variety_a, variety_b)
            + self.for_imbalance
            * np.maximum(np.abs(imbalance) - 1, 0)
            * np.where(imbalance > 0, variety_a, variety_b)
        )
        replaced = np.minimum(own_a, own_b) / (self.least + by_chance)
        added = np.maximum(own_a, own_b) / (_ADDED * markup * (1 + 1 / pages))
        separation: Shares = np.maximum(replaced, added)
        return separation


EVIDENCE = Evidence()
