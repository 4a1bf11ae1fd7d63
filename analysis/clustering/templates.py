"""Find the templates among pages, from their structure bits and with no parameters."""

from dataclasses import dataclass

import numpy as np

from analysis.arrays import NOISE, Indices, Labels, at_most, chunks, members_by_label, numbered_by_size
from analysis.clustering.structure_bits import Bits, Shares, fingerprints
from analysis.clustering.template_evidence import EVIDENCE, Evidence
from analysis.clustering.template_fitting import fit_sample
from analysis.clustering.template_model import TemplateModel
from analysis.progress import Progress, no_progress

_SAMPLE_PAGES = 1500
_MOST_COPIES = 100  # more pages with the very same tokens would only crowd others out of the sample
_ADDED_PAGES = 200
_MOST_ROUNDS = 4
_SMALLEST_HOST = 3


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
    seed: int = 0,
    evidence: Evidence = EVIDENCE,
    progress: Progress = no_progress,
) -> Templates:
    """Label the given rows (or all) by template, the largest first, with `NOISE` for pages that fit none.

    `bits` may be a memory map of any size. `hosts` numbers each row's host: hosts share no template, unless
    they have too few pages to show any of their own.
    """
    rows = np.arange(len(bits)) if rows is None else rows
    hosts = np.zeros(len(rows), np.int64) if hosts is None else hosts
    hosts = np.where(np.bincount(hosts)[hosts] < _SMALLEST_HOST, 0, hosts + 1)
    labels = np.full(len(rows), NOISE)
    count = done = fitted = 0
    for members in members_by_label(hosts).values():

        def report(stage: str, pages: int, _: int | None, before: int = done) -> None:
            progress(stage, before + pages, len(rows))

        host = _Host(bits, rows[members], seed, evidence, report)
        found = host.labels()
        labels[members] = np.where(found == NOISE, NOISE, found + count)
        count += found.max() + 1
        done += len(members)
        fitted += host.fitted
    return Templates(numbered_by_size(labels), fitted if fitted < len(rows) else None)


class _Host:
    """Fit on a sample, place all pages, add those in doubt to the sample, and fit again."""

    def __init__(self, bits: Bits, rows: Indices, seed: int, evidence: Evidence, progress: Progress) -> None:
        self._bits, self._seed, self._evidence, self._progress = bits, seed, evidence, progress
        hashes = np.concatenate([fingerprints(bits[rows[part]]) for part in chunks(len(rows))])
        # Pages with the same tokens have one "shape", which is placed once.
        _, firsts, self._shape_of_page = np.unique(hashes, return_index=True, return_inverse=True)
        self._row_of_shape = rows[firsts]
        self._copies = np.bincount(self._shape_of_page)
        self.fitted = len(rows)

    def labels(self) -> Labels:
        pool = np.repeat(np.arange(len(self._copies)), np.minimum(self._copies, _MOST_COPIES))
        sample = at_most(_SAMPLE_PAGES, pool, self._seed)
        for round_number in range(1, _MOST_ROUNDS + 1):
            labels, doubt = self._fit_and_place(sample)
            doubt[sample] = 0
            doubtful = pool[doubt[pool] > 1]
            if len(doubtful) < self._smallest_template() or round_number == _MOST_ROUNDS:
                break
            # The strangest pages, and a random choice of the rest, in case all those are odd ones out.
            strangest, rest = np.split(doubtful[np.argsort(-doubt[doubtful], kind="stable")], [_ADDED_PAGES])
            sample = np.concatenate([sample, strangest, at_most(_ADDED_PAGES, rest, self._seed)])
        if len(pool) > _SAMPLE_PAGES:
            self.fitted = len(sample)
        labels = labels[self._shape_of_page]
        return np.where(np.bincount(labels + 1)[labels + 1] < self._smallest_template(), NOISE, labels)

    def _smallest_template(self) -> int:
        pages = len(self._shape_of_page)
        return min(pages, 2 if pages < 100 else 3)

    def _fit_and_place(self, sample: Indices) -> tuple[Labels, Shares]:
        bits = self._bits[self._row_of_shape[sample]]
        groups, templates = fit_sample(bits, self._evidence)
        model = TemplateModel(bits, groups, templates)
        labels, doubt = np.empty(len(self._copies), np.int64), np.empty(len(self._copies), np.float32)
        in_order = np.argsort(self._row_of_shape)
        done = 0
        for part in chunks(len(in_order)):
            shapes = in_order[part]
            placement = model.place(self._bits[self._row_of_shape[shapes]])
            labels[shapes], doubt[shapes] = placement.labels(), placement.doubt()
            done += int(self._copies[shapes].sum())
            self._progress("finding templates", done, None)
        return labels, doubt
