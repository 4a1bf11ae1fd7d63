"""Quality on real labelled pages, from their HTML alone. Lower a floor only with a reason."""

import numpy as np
import pytest

from analysis.clustering.clusterers import Parameters
from analysis.clustering.sites import find_sites
from benchmarks.labelled_pages import LabelledPages


@pytest.fixture(scope="module")
def sites(shared_data):
    return list(LabelledPages.read("templates", shared_data).by_site().values())


@pytest.fixture(scope="module")
def genres(shared_data):
    return LabelledPages.read("genres", shared_data)


def test_templates_with_no_options(sites):
    assert np.mean([site.score(site.templates()).accuracy for site in sites]) >= 0.95


def test_templates_with_k_given(sites):
    assert np.mean([site.score(site.with_k_given()).accuracy for site in sites]) >= 0.98


def test_small_kinds_on_a_whole_site(shared_data):
    site = LabelledPages.read("whole-site", shared_data)
    assert site.f1_by_kind(site.templates()) >= 0.9


def test_templates_by_k_means(sites):
    found = [site.cluster("kmeans", "structure", Parameters(k=len(site.kinds()))) for site in sites]
    assert np.mean([site.score(labels).accuracy for site, labels in zip(sites, found, strict=True)]) >= 0.95


def test_one_kind_alone_is_one_cluster(sites):
    """Some kinds, labelled by path, do hold several sets of headings: batting, pitching and fielding, say."""
    found = [site[rows].templates() for site in sites for rows in site.kinds().values()]
    assert np.mean([labels.max() == 0 for labels in found]) >= 0.8
    assert np.mean([np.mean(labels == 0) for labels in found]) >= 0.96


def test_sites_with_no_options(genres):
    assert genres.score(find_sites(genres.bits, np.arange(len(genres))).labels, by_site=True).accuracy >= 0.99


def test_genres_by_k_means(genres):
    assert genres.score(genres.cluster("kmeans", "structure", Parameters(k=3))).accuracy >= 0.97
    assert genres.score(genres.with_k_given(3)).accuracy >= 0.97
    assert genres.score(genres.with_k_given(5), by_site=True).accuracy >= 0.98
