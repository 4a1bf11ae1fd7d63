"""The templates of a sample of pages, and the template that any other page fits."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from analysis.arrays import NOISE, Labels, chunks, members_by_label
from analysis.structure_bits import (
    BIT_WEIGHTS,
    Bits,
    Shares,
    fingerprints,
    total_weight,
    unit_rows,
    unpack,
    used_columns,
    weighted_points,
)
from analysis.template_merging import EVIDENCE, Evidence, merge_groups

_KIN = 0.5  # pages that no chain of this similarity connects are never compared further
_GROUPS = 40
_ALWAYS, _NEVER = 0.9, 0.02


@dataclass(frozen=True)
class Placement:
    """Each page's closest template, and how the page departs from it, in token weights."""

    closest: Labels
    lacking: Shares  # markup that the template always has, and the page has not
    foreign: Shares  # markup that the page has, and the template never has
    expected: Shares  # all that the template always has

    def fits(self) -> NDArray[np.bool_]:
        replaced = np.minimum(self.lacking, self.foreign)
        return (replaced <= 1 + 0.1 * self.expected) & (self.lacking <= self.expected / 2)

    def doubtful(self) -> NDArray[np.bool_]:
        """Pages that would make a template of their own, if there were several like them."""
        replaced = np.minimum(self.lacking, self.foreign)
        return (replaced > EVIDENCE.least) | (np.maximum(self.lacking, self.foreign) > self.expected / 2)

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
        chances = 0.02 + 0.96 * _shares(pages, groups)
        self._gain, self._base = weights * np.log(chances / (1 - chances)), np.log(1 - chances) @ weights
        shares = _shares(pages, templates)
        self._always, self._ever = weights * (shares >= _ALWAYS), weights * (shares > _NEVER)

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
        return Placement(closest, expected - shared, total_weight(bits) - known, expected)


def fits_template(page: Bits, members: Bits) -> bool:
    """Whether one page, as an array of one row, could be another of these pages."""
    return bool(TemplateModel.of(members, np.zeros(len(members), np.int64)).place(page).fits()[0])


def fit_sample(bits: Bits, evidence: Evidence) -> tuple[Labels, Labels]:
    """The small group and the template of each page. Takes time and memory quadratic in the pages."""
    groups, templates = np.zeros((2, len(bits)), np.int64)
    group_count = template_count = 0
    for rows in members_by_label(_families(bits)).values():
        own_groups, template_of_group = _fit_family(bits[rows], evidence)
        groups[rows] = own_groups + group_count
        templates[rows] = template_of_group[own_groups] + template_count
        group_count += len(template_of_group)
        template_count += template_of_group.max() + 1
    return groups, templates


def _families(bits: Bits) -> Labels:
    points = weighted_points(bits, used_columns(bits))
    kin = points @ points.T >= _KIN
    if kin[0].all():
        return np.zeros(len(bits), np.int64)
    from scipy.sparse.csgraph import connected_components

    families: Labels = connected_components(kin, directed=False)[1]
    return families


def _fit_family(bits: Bits, evidence: Evidence) -> tuple[Labels, Labels]:
    columns = used_columns(bits)
    pages = unpack(bits, columns)
    counts = pages.sum(axis=0)
    shared = counts > 1  # a token on one page cannot mark a template
    pages, weights, counts = pages[:, shared], BIT_WEIGHTS[columns[shared]], counts[shared]
    groups = np.unique(fingerprints(bits), return_inverse=True)[1]
    most = max(_GROUPS, len(bits) // 20)
    if groups.max() >= most:
        groups = _ward(unit_rows(pages * np.sqrt(weights * (np.log(len(bits) / counts) + 0.1))), most)
    return groups, merge_groups(_shares(pages, groups), np.bincount(groups), weights, evidence)


def _ward(points: Shares, count: int) -> Labels:
    from scipy.cluster.hierarchy import fcluster, linkage
    from scipy.spatial.distance import squareform

    squared = np.maximum(2 - 2 * points @ points.T, 0).round(5)
    tree = linkage(np.sqrt(squareform(squared, checks=False)), "ward")
    return np.unique(fcluster(tree, count, "maxclust"), return_inverse=True)[1]


def _shares(pages: Shares, labels: Labels) -> Shares:
    return np.array([pages[rows].mean(axis=0) for rows in members_by_label(labels).values()])
