"""The one criterion: the odds that two groups of pages are two templates.

Similarity alone cannot say: two templates may share 95% of their markup, and two articles in one template half of
it. What counts is what each group has *fixed*, in markup or in words, that the other lacks, beside what both have
fixed. Content and optional parts only add tokens, so the group that has less of its own matters apart.

The log odds are linear in the measures below. The coefficients come from a fit of greatest likelihood on labelled
sites, which `python -m benchmarks.clustering_fit` repeats. The likelihood is flat, so a new fit moves them a little.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from analysis.arrays import Indices, Points
from analysis.clustering.structure_bits import Shares
from analysis.clustering.wording import Sort

#: In the order of `Comparison.measures`.
COEFFICIENTS = np.array([3.93, 3.88, -0.26, -1.04, -0.17, -0.81, -1.01, -1.84, -3.62])
#: What the tokens of each `Sort` say when one group has them, and when both do. A title's word may name a month
#: as well as a kind, so it parts two groups less than it joins them.
_APART, _TOGETHER = np.array([1.3, 2.8, 1.3, 1.2, 0]), np.array([0.6, 1.8, 2.6, 2.0, 0])
#: Added to the log odds where each group has addresses of its own. That tips a close case, and no more: one
#: template often serves several sections.
_OWN_ADDRESSES = 3.0


@dataclass(frozen=True)
class Comparison:
    """Compares groups within some pages."""

    sorts: Shares  # as in `TokenTable`
    counts: Shares  # how many of all the pages have each token
    pages: int
    coefficients: Points

    def log_odds(self, a: Shares, pages_a: Indices, b: Shares, pages_b: Indices) -> Points:
        """Above 0 for two templates. A row of `a` or `b` counts a group's pages that have each token."""
        measures, own_a, own_b = self._measured(a, pages_a, b, pages_b)
        odds: Points = measures @ self.coefficients
        if len(addresses := self._addresses):
            odds += _OWN_ADDRESSES * np.minimum(
                own_a[:, addresses].max(axis=1), own_b[:, addresses].max(axis=1)
            )
        return odds

    def measures(self, a: Shares, pages_a: Indices, b: Shares, pages_b: Indices) -> Points:
        return self._measured(a, pages_a, b, pages_b)[0]

    @cached_property
    def _addresses(self) -> Indices:
        return self.sorts[:, Sort.ADDRESS].nonzero()[0]

    def _measured(
        self, a: Shares, pages_a: Indices, b: Shares, pages_b: Indices
    ) -> tuple[Points, Shares, Shares]:
        """Also, for each group and token, how surely it has that fixed while the other lacks it."""
        size_a, size_b = pages_a[:, None].astype(np.float32), pages_b[:, None].astype(np.float32)
        fixed_a, fixed_b = _firmly(a, size_a), _firmly(b, size_b)
        only_a, only_b = fixed_a * _firmly(size_b - b, size_b), fixed_b * _firmly(size_a - a, size_a)
        own_a, own_b = self._amount(only_a, _APART), self._amount(only_b, _APART)
        both, rest = fixed_a * fixed_b, self.pages - size_a - size_b
        shared = self._amount(both, _TOGETHER)
        variety = np.log1p(np.minimum(self._variance(a / size_a), self._variance(b / size_b)))
        measures = [
            np.log1p(np.minimum(own_a, own_b)),  # what is replaced
            np.log1p(np.maximum(own_a, own_b)),  # what is added
            shared,
            self._amount(both * _firmly(rest - (self.counts - a - b), rest), _TOGETHER),  # theirs alone
            shared / (1 + rest[:, 0]),  # with no other pages, any of it may be theirs alone
            # Groups that vary within differ by chance, and so do small ones.
            variety[:, Sort.MARKUP],
            variety[:, Sort.HEADING],
            1 / np.sqrt(np.minimum(pages_a, pages_b)),
            np.ones(len(shared)),
        ]
        return np.array(measures).T, only_a, only_b

    def _amount(self, tokens: Shares, weights: Points) -> Points:
        """Tokens of one sort come in blocks, so each further one says less."""
        amount: Points = np.log1p(tokens @ self.sorts) @ weights
        return amount

    def _variance(self, shares: Shares) -> Shares:
        variance: Shares = (shares * (1 - shares)) @ self.sorts
        return variance


def _firmly(count: Shares, pages: Shares) -> Shares:
    """The chance that four more pages of a group would all be among those counted. Few pages vouch for less."""
    chance: Shares = np.square(np.square(count / (pages + 0.5)))
    return chance
