"""The template that a page fits, if any."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from analysis.arrays import NOISE, Indices, Labels, chunks, members_by_label
from analysis.clustering.structure_bits import (
    BIT_WEIGHTS,
    Bits,
    Shares,
    token_shares,
    total_weight,
    unpack,
    used_columns,
)
from analysis.clustering.template_evidence import EVIDENCE

_ALWAYS, _NEVER = 0.8, 0.02
_FEW_PAGES = 5


@dataclass(frozen=True)
class Placement:
    """Each page's closest template, and how the page departs from it, in token weights."""

    closest: Labels
    lacking: Shares  # markup that the template nearly always has, and the page has not
    foreign: Shares  # markup that the page has, and the template never has
    expected: Shares  # all that the template always has
    seen: Indices  # the pages that the template is known from

    def fits(self) -> NDArray[np.bool_]:
        replaced = np.minimum(self.lacking, self.foreign)
        # Of a template known from few pages, "always" and "never" say little.
        allowed = EVIDENCE.least + (0.01 + 0.25 / self.seen) * self.expected
        return (replaced <= allowed) & (self.lacking <= self.expected / 2)

    def doubt(self) -> Shares:
        """Above 1 for pages that might make a template of their own, if there were several like them."""
        replaced, changed = np.minimum(self.lacking, self.foreign), np.maximum(self.lacking, self.foreign)
        doubt: Shares = np.maximum(replaced / EVIDENCE.least, 2 * changed / (self.expected + 1))
        return doubt

    def labels(self) -> Labels:
        return np.where(self.fits(), self.closest, NOISE)


class TemplateModel:
    """Small groups of very similar pages, each of which belongs to a template."""

    def __init__(self, bits: Bits, groups: Labels, templates: Labels) -> None:
        """`groups` and `templates` number each page's group and template from 0."""
        self._columns = used_columns(bits)
        pages, weights = unpack(bits, self._columns), BIT_WEIGHTS[self._columns]
        members = members_by_label(groups).values()
        self._template_of_group = np.array([templates[rows[0]] for rows in members])
        # A page is closest to the group most likely to produce it, token by token. Unlike a distance, this
        # counts a token for more the more firmly a group has it or lacks it.
        chances = 0.02 + 0.96 * token_shares(pages, groups)
        self._gain, self._base = weights * np.log(chances / (1 - chances)), np.log(1 - chances) @ weights
        shares, self._sizes = token_shares(pages, templates), np.bincount(templates)
        # One page does not vouch for its own markup, or an odd page in a small template would always fit.
        sizes = self._sizes[:, None]
        vouched = (shares > _NEVER) & ((shares * sizes > 1.5) | (sizes < _FEW_PAGES))
        self._always, self._ever = weights * (shares >= _ALWAYS), weights * vouched

    @classmethod
    def of(cls, bits: Bits, labels: Labels) -> "TemplateModel":
        """From pages whose templates are numbered from 0, with no gaps. At least one must not be noise."""
        known = labels != NOISE
        return cls(bits[known], labels[known], labels[known])

    def place(self, bits: Bits) -> Placement:
        closest = np.zeros(len(bits), np.int64)
        shared, known = np.zeros((2, len(bits)), np.float32)
        for part in chunks(len(bits)):
            pages = unpack(bits[part], self._columns)
            closest[part] = self._template_of_group[(pages @ self._gain.T + self._base).argmax(axis=1)]
            shared[part] = np.einsum("ij,ij->i", pages, self._always[closest[part]])
            known[part] = np.einsum("ij,ij->i", pages, self._ever[closest[part]])
        expected = self._always.sum(axis=1)[closest]
        return Placement(
            closest, expected - shared, total_weight(bits) - known, expected, self._sizes[closest]
        )


def fits_template(page: Bits, members: Bits) -> bool:
    """Whether one page, as an array of one row, could be another of these pages."""
    return bool(TemplateModel.of(members, np.zeros(len(members), np.int64)).place(page).fits()[0])
