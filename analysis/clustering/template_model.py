"""The template that a page fits, if any."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from analysis.arrays import NOISE, Indices, Labels
from analysis.clustering.structure_bits import Bits, Shares, token_shares, total_weight, unpack
from analysis.clustering.token_table import Vocabulary
from analysis.clustering.wording import NO_WORDING, Wording

_ALWAYS, _NEVER = 0.8, 0.02
_FEW_PAGES = 5
_A_TOKEN = 0.6  # the weight of a block's class: the least markup that can set a page apart


@dataclass(frozen=True)
class Placement:
    """Each page's closest template, and how the page departs from it, in token weights."""

    closest: Labels
    lead: Shares  # in log likelihood, over the next closest
    lacking: Shares  # markup that the template nearly always has, and the page has not
    foreign: Shares  # markup that the page has, and the template never has
    unsaid: Shares  # the template's fixed words that the page has not, if its wording was read
    expected: Shares  # all the markup that the template always has
    seen: Indices  # the pages that the template is known from

    def fits(self) -> NDArray[np.bool_]:
        replaced = np.minimum(self.lacking, self.foreign)
        # Of a template known from few pages, "always" and "never" say little.
        allowed = _A_TOKEN + (0.01 + 0.25 / self.seen) * self.expected
        return (replaced <= allowed) & (self.lacking <= self.expected / 2)

    def doubt(self) -> Shares:
        """Above 1 for pages that might make a template of their own, if there were several like them."""
        replaced, changed = np.minimum(self.lacking, self.foreign), np.maximum(self.lacking, self.foreign)
        doubt: Shares = np.maximum((replaced + self.unsaid) / _A_TOKEN, 2 * changed / (self.expected + 1))
        return doubt

    def labels(self) -> Labels:
        return np.where(self.fits(), self.closest, NOISE)


class TemplateModel:
    """Small groups of very similar pages, each of which belongs to a template."""

    def __init__(self, bits: Bits, wordings: Sequence[Wording], groups: Labels, templates: Labels) -> None:
        """`groups` and `templates` number each page's group and template from 0, with no gaps."""
        self._vocabulary = Vocabulary(bits, wordings)
        pages, weights = self._vocabulary.rows(bits, wordings), self._vocabulary.weights
        self._markup = markup = len(self._vocabulary.bits)
        self._template_of_group = templates[np.unique(groups, return_index=True)[1]]
        # A page is closest to the group most likely to produce it, token by token. Unlike a distance, this
        # counts a token for more the more firmly a group has it or lacks it.
        chances = _NEVER + (1 - 2 * _NEVER) * token_shares(pages, groups)
        self._gain, absent = weights * np.log(chances / (1 - chances)), weights * np.log(1 - chances)
        self._base, self._markup_base = absent.sum(axis=1), absent[:, :markup].sum(axis=1)
        shares, self._sizes = token_shares(pages, templates), np.bincount(templates)
        # One page does not vouch for its own markup, or an odd page in a small template would always fit.
        sizes = self._sizes[:, None]
        vouched = (shares > _NEVER) & ((shares * sizes > 1.5) | (sizes < _FEW_PAGES))
        self._always, self._ever = ((weights * which)[:, :markup] for which in (shares >= _ALWAYS, vouched))
        self._fixed_words = (weights * (shares >= 1 - _NEVER))[:, markup:]

    def place(self, bits: Bits, wordings: Sequence[Wording] | None = None) -> Placement:
        """Up to a few thousand pages at once. Without their wordings, they are judged by markup alone."""
        if wordings is None:
            markup = unpack(bits, self._vocabulary.bits)
            likelihoods = markup @ self._gain[:, : self._markup].T + self._markup_base
        else:
            pages = self._vocabulary.rows(bits, wordings)
            markup, likelihoods = pages[:, : self._markup], pages @ self._gain.T + self._base
        closest = self._template_of_group[likelihoods.argmax(axis=1)]
        rivals = np.where(self._template_of_group == closest[:, None], -np.inf, likelihoods)
        expected, unsaid = self._always.sum(axis=1)[closest], np.zeros(len(bits), np.float32)
        if wordings is not None:
            unsaid = np.einsum("ij,ij->i", 1 - pages[:, self._markup :], self._fixed_words[closest])
        return Placement(
            closest=closest,
            lead=likelihoods.max(axis=1) - rivals.max(axis=1),
            lacking=expected - np.einsum("ij,ij->i", markup, self._always[closest]),
            foreign=total_weight(bits) - np.einsum("ij,ij->i", markup, self._ever[closest]),
            unsaid=unsaid,
            expected=expected,
            seen=self._sizes[closest],
        )


def fits_template(page: Bits, members: Bits) -> bool:
    """Whether one page, as an array of one row, could be another of these pages."""
    all_one = np.zeros(len(members), np.int64)
    return bool(TemplateModel(members, [NO_WORDING] * len(members), all_one, all_one).place(page).fits()[0])
