"""Find the templates among pages, from their markup and fixed words, and with no parameters."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from analysis.arrays import (
    NOISE,
    Indices,
    Labels,
    Points,
    at_most,
    chunks,
    members_by_label,
    numbered_by_size,
)
from analysis.clustering.structure_bits import Bits, Shares, fingerprints
from analysis.clustering.subsets import evenly
from analysis.clustering.template_fitting import Mask, Search, fit_sample
from analysis.clustering.template_model import Placement, TemplateModel
from analysis.clustering.template_odds import COEFFICIENTS
from analysis.clustering.token_table import TokenTable
from analysis.clustering.wording import ReadWordings, Wording, no_wordings
from analysis.progress import Progress, no_progress

SAMPLE_PAGES = 1500
#: A page's wording costs a parse, so a host's sample is thinned to so many pages, or this share if that is more.
_FEWEST_READ, _SHARE_READ = 600, 0.04
_MOST_COPIES = 100  # more pages with the very same markup would only crowd others out of the sample
_ADDED_PAGES = 200
_MOST_ROUNDS = 4
_SMALLEST_HOST, _MANY_HOSTS = 3, 20
_SAFE_LEAD = 4.0  # in log likelihood: about one layout element that one template has and the other lacks


@dataclass(frozen=True)
class Templates:
    labels: Labels
    #: How many pages the templates were fitted on, if those were a sample.
    sample: int | None


def find_templates(
    bits: Bits,
    rows: Indices | None = None,
    hosts: Labels | None = None,
    *,
    wordings: ReadWordings = no_wordings,
    read_ahead: Callable[[Indices], object] = no_wordings,
    count: int | None = None,
    seed: int = 0,
    coefficients: Points = COEFFICIENTS,
    progress: Progress = no_progress,
) -> Templates:
    """Label the given rows (or all) by template, the largest first, with `NOISE` for pages that fit none.

    `bits` may be a memory map of any size. `hosts` numbers each row's host: hosts share no template, unless
    they have too few pages to show any of their own. With `count` there is no noise, and a host has that many
    templates, unless its pages are too alike or come from more sites than that. `read_ahead` is told of
    rows whose wordings will be asked for.
    """
    rows = np.arange(len(bits)) if rows is None else rows
    hosts = np.zeros(len(rows), np.int64) if hosts is None else hosts
    hosts = np.where(np.bincount(hosts)[hosts] < _SMALLEST_HOST, 0, hosts + 1)
    _read_ahead(read_ahead, rows, hosts, progress)
    labels = np.full(len(rows), NOISE)
    found_so_far = done = fitted = 0
    for members in members_by_label(hosts).values():

        def report(pages: int, before: int = done) -> None:
            progress("finding templates", before + pages, len(rows))

        host = _Host(bits, rows[members], wordings, count, coefficients, report)
        found = host.labels(seed)
        labels[members] = np.where(found == NOISE, NOISE, found + found_so_far)
        found_so_far += found.max() + 1
        done += len(members)
        fitted += host.fitted
    return Templates(numbered_by_size(labels), fitted if fitted < len(rows) else None)


def _read_ahead(read: Callable[[Indices], object], rows: Indices, hosts: Labels, progress: Progress) -> None:
    """All pages of small hosts are read and kept, which is far quicker in one pass than host by host."""
    sizes = np.bincount(hosts)
    if np.count_nonzero(sizes) >= _MANY_HOSTS:
        wanted = rows[sizes[hosts] <= _FEWEST_READ]
        for part in chunks(len(wanted)):
            progress("reading fixed words", part.start, len(wanted))
            read(wanted[part])


class _Host:
    """Fit on a sample, place all pages, add those in doubt to the sample, and fit again."""

    def __init__(
        self,
        bits: Bits,
        rows: Indices,
        wordings: ReadWordings,
        count: int | None,
        coefficients: Points,
        report: Callable[[int], None],
    ) -> None:
        self._bits, self._rows, self._read = bits, rows, wordings
        self._count, self._coefficients, self._report = count, coefficients, report
        hashes = np.concatenate([fingerprints(bits[rows[part]]) for part in chunks(len(rows))])
        # Pages with the same markup have one "shape".
        _, self._page_of_shape, self._shape_of_page = np.unique(
            hashes, return_index=True, return_inverse=True
        )
        self.fitted = len(rows)

    def labels(self, seed: int) -> Labels:
        sample = self._first_sample(seed)
        wordings: list[Wording] = []
        smallest = 1 if self._count else min(len(self._rows), 2 if len(self._rows) < 100 else 3)
        found = 0
        for round_number in range(1, _MOST_ROUNDS + 1):
            wordings += self._read(self._rows[sample[len(wordings) :]])
            labels, doubt = self._fit_and_place(sample, wordings)
            known, found = found, int((np.bincount(labels[labels != NOISE]) >= smallest).sum())
            doubtful = np.flatnonzero(doubt > 1)
            doubtful = doubtful[self._early_copies(seed, doubtful)]
            if (
                len(doubtful) < smallest
                or (found <= known and not self._count)
                or round_number == _MOST_ROUNDS
            ):
                break
            # The strangest pages, and a random choice of the rest, in case all those are odd ones out.
            strangest, rest = np.split(doubtful[np.argsort(-doubt[doubtful], kind="stable")], [_ADDED_PAGES])
            sample = np.concatenate([sample, strangest, at_most(_ADDED_PAGES, rest, seed)])
        self.fitted = len(sample)
        self._report(len(self._rows))
        return np.where(np.bincount(labels + 1)[labels + 1] < smallest, NOISE, labels)

    def _first_sample(self, seed: int) -> Indices:
        """As varied in markup as it can be, so that small templates are in it whole."""
        is_early = self._early_copies(seed, np.arange(len(self._rows)))
        sample = at_most(SAMPLE_PAGES, np.flatnonzero(is_early), seed)
        sample = np.union1d(sample, at_most(SAMPLE_PAGES - len(sample), np.flatnonzero(~is_early), seed))
        if len(sample) <= (most := max(_FEWEST_READ, int(_SHARE_READ * len(self._rows)))):
            return sample
        table = TokenTable.of(self._bits[self._rows[sample]], no_wordings(sample))
        groups = members_by_label(Search(table, self._coefficients).small_groups()).values()
        return sample[np.sort(np.concatenate(evenly(list(groups), most, seed=seed)))]

    def _early_copies(self, seed: int, pages: Indices) -> Mask:
        """A random choice of the pages, with no more than so many of each shape."""
        order = np.random.default_rng(seed).permutation(len(pages))
        order = order[np.argsort(self._shape_of_page[pages[order]], kind="stable")]
        shapes, is_early = self._shape_of_page[pages[order]], np.empty(len(pages), bool)
        is_early[order] = np.arange(len(pages)) - np.searchsorted(shapes, shapes) < _MOST_COPIES
        return is_early

    def _fit_and_place(self, sample: Indices, wordings: list[Wording]) -> tuple[Labels, Shares]:
        bits = self._bits[self._rows[sample]]
        groups, templates = fit_sample(bits, wordings, self._coefficients, self._count)
        model = TemplateModel(bits, wordings, groups, templates)
        labels, doubt = np.empty(len(self._rows), np.int64), np.zeros(len(self._rows), np.float32)
        if len(sample) < len(self._rows):
            labels, doubt, lead = self._by_markup(model)
            # Wording is read only where markup leaves the answer open: its lead must beat any that misled it.
            guesses = model.place(bits)
            misleading = np.zeros(templates.max() + 2, np.float32)  # the last is for noise
            wrong = guesses.closest != templates
            np.maximum.at(misleading, guesses.closest[wrong], guesses.lead[wrong])
            is_open = lead <= misleading[labels] + _SAFE_LEAD
            is_open[sample] = False
            open_pages = np.flatnonzero(is_open)
            for part in chunks(len(open_pages)):
                rows = self._rows[open_pages[part]]
                placement = model.place(self._bits[rows], self._read(rows))
                labels[open_pages[part]], doubt[open_pages[part]] = self._chosen(placement), placement.doubt()
                self._report(int(open_pages[part][-1]))
        labels[sample], doubt[sample] = self._chosen(model.place(bits, wordings)), 0
        return labels, doubt

    def _by_markup(self, model: TemplateModel) -> tuple[Labels, Shares, Shares]:
        """Each page's label, doubt and lead. A shape is placed once."""
        labels = np.empty(len(self._page_of_shape), np.int64)
        doubt, lead = np.empty((2, len(labels)), np.float32)
        in_order = np.argsort(self._page_of_shape)
        for part in chunks(len(in_order)):
            shapes = in_order[part]
            placement = model.place(self._bits[self._rows[self._page_of_shape[shapes]]])
            labels[shapes], doubt[shapes], lead[shapes] = (
                self._chosen(placement),
                placement.doubt(),
                placement.lead,
            )
            self._report(int(self._page_of_shape[shapes[-1]]))
        return labels[self._shape_of_page], doubt[self._shape_of_page], lead[self._shape_of_page]

    def _chosen(self, placement: Placement) -> Labels:
        return placement.closest if self._count else placement.labels()
