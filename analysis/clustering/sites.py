"""Group pages by site, from their structure alone: a site is a family of templates with one frame."""

import numpy as np

from analysis.arrays import NOISE, Indices, at_most, chunks, members_by_label, numbered_by_size
from analysis.clustering.structure_bits import Bits, weighted_points
from analysis.clustering.templates import Templates, find_templates
from analysis.page.vector_layout import STRUCTURE_BITS
from analysis.progress import Progress, no_progress

#: Templates of one site share its header, menus and footer, which make up more than this cosine similarity.
_SAME_SITE = 0.42
_PROFILE_PAGES = 200
_ALL_COLUMNS = np.arange(STRUCTURE_BITS)


def find_sites(bits: Bits, rows: Indices, *, seed: int = 0, progress: Progress = no_progress) -> Templates:
    """Average linkage over templates, each counting once, so that a site's commonest page has no more say."""
    from scipy.cluster.hierarchy import fcluster, linkage
    from scipy.spatial.distance import squareform

    templates = find_templates(bits, rows, seed=seed, progress=progress)
    samples = [
        rows[at_most(_PROFILE_PAGES, members)] for members in members_by_label(templates.labels).values()
    ]
    if not samples:
        return templates
    means = np.array([weighted_points(bits[sample], _ALL_COLUMNS).mean(axis=0) for sample in samples])
    sites = np.zeros(1, np.int64)
    if len(means) > 1:
        tree = linkage(squareform(np.maximum(1 - means @ means.T, 0), checks=False), "average")
        sites = fcluster(tree, 1 - _SAME_SITE, "distance").astype(np.int64)
    labels = sites[templates.labels]
    # A page of no template, such as a home page, still belongs to a site.
    outliers = np.flatnonzero(templates.labels == NOISE)
    for part in chunks(len(outliers)):
        alike = weighted_points(bits[rows[outliers[part]]], _ALL_COLUMNS) @ means.T
        labels[outliers[part]] = np.where(alike.max(axis=1) >= _SAME_SITE, sites[alike.argmax(axis=1)], NOISE)
    return Templates(numbered_by_size(labels), templates.sample)


def fits_site(page: Bits, members: Bits) -> bool:
    """Whether one page, as an array of one row, has the frame of these pages."""
    alike = weighted_points(members, _ALL_COLUMNS) @ weighted_points(page, _ALL_COLUMNS)[0]
    return bool(alike.max() >= _SAME_SITE)
