"""Measure selectors by running them on parsed pages.

The structure bits predict what a selector matches, but wrongly where two tokens share a bit. So they only sort
the pages into strata, by cluster and prediction, and some pages of each stratum are parsed.
"""

from collections.abc import Callable, Iterable

import numpy as np

from analysis.arrays import Indices, Labels, Points, members_by_label
from analysis.clustering.match import Match
from analysis.clustering.selectors import Selector
from analysis.clustering.structure_bits import Bits
from analysis.clustering.subsets import evenly
from analysis.page import Page
from analysis.page.page import PagePart
from analysis.parallel import read_in_threads

_FEWEST_OF_A_STRATUM, _MANY_STRATA = 2, 40


def measure_selectors(
    selectors: dict[int, Selector],
    bits: Bits,
    labels: Labels,
    weights: Points,
    pages_at: Callable[[Indices], Iterable[Page]],
    budget: int,
) -> dict[int, Match]:
    """By cluster. Each row of `bits` stands for `weights` pages. With no more rows than `budget`, it is exact."""
    keys = np.column_stack([labels, *(selector.predicted(bits) for selector in selectors.values())])
    strata = list(members_by_label(np.unique(keys, axis=0, return_inverse=True)[1].ravel()).values())
    shares = np.zeros(len(bits))
    fewest = _FEWEST_OF_A_STRATUM if len(strata) <= _MANY_STRATA else 1
    for stratum, drawn in zip(strata, evenly(strata, budget, fewest), strict=True):
        shares[drawn] = weights[stratum].sum() / len(drawn)
    parsed = np.flatnonzero(shares)

    def tried_on(page: Page) -> list[bool]:
        tokens = {text for _, text in page.tokens}
        return [selector.matches(page, tokens) for selector in selectors.values()]

    found = np.array(list(read_in_threads(tried_on, pages_at(parsed), PagePart.TOKENS)))
    matches = {}
    for (cluster, selector), matched in zip(selectors.items(), found.T, strict=True):
        own, pages = labels[parsed] == cluster, shares[parsed]
        right = float(pages[own & matched].sum())
        precision = right / float(pages[matched].sum()) if right else 0.0
        matches[cluster] = Match(selector.text, precision, right / float(pages[own].sum()))
    return matches
