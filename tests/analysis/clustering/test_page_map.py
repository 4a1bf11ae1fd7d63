import numpy as np
import pytest
from scipy.spatial.distance import cdist, pdist

from analysis.clustering.page_map import map_pages


@pytest.mark.parametrize("sizes", [[1], [2], [400], [1] * 100, [900, *[3] * 60], list(range(1, 61))])
@pytest.mark.parametrize("spread", [0, 1])
def test_no_dot_hides_another_even_where_all_pages_are_equal(sizes, spread):
    groups = np.repeat(np.arange(len(sizes)), sizes)
    found = map_pages(np.random.default_rng(0).normal(size=(len(groups), 8)) * spread, groups)
    assert (pdist(found.places) > 0.99).all()
    assert found.places.min(axis=0).tolist() == [0, 0]
    assert found.places.max(axis=0).tolist() == [found.width, found.height]
    assert found.width * found.height < 40 * len(groups)


def test_similar_groups_are_neighbours():
    centres = np.array([[0, 0, 0], [9, 9, 0], [0, 1, 0], [9, 8, 0], [1, 0, 0], [8, 9, 0]], float)
    groups = np.repeat(np.arange(6), 30)
    places = map_pages(centres[groups], groups).places
    first, second = places[groups % 2 == 0], places[groups % 2 == 1]
    assert max(pdist(first).mean(), pdist(second).mean()) < cdist(first, second).mean() * 0.75


def test_two_kinds_of_page_keep_to_their_own_sides_of_an_island():
    kinds = np.arange(200) % 2
    places = map_pages(np.eye(2)[kinds], np.zeros(200, np.int64)).places
    apart = cdist(places, places) + np.eye(200) * 99
    assert (kinds[apart.argmin(axis=1)] == kinds).mean() > 0.9
