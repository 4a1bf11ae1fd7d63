"""One contract for every method, then what is particular to each."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn.cluster import DBSCAN

from analysis.clustering import clusterers, point_blocks
from analysis.clustering.clusterers import CLUSTERERS, Parameters
from analysis.clustering.dbscan import dbscan
from analysis.clustering.kmeans import STARTS, partition, squared_error
from analysis.clustering.neighbours import vote
from analysis.errors import UsageError
from analysis.progress import no_progress

TRUTH = np.repeat([0, 1, 2], [90, 60, 40])
BLOBS = np.array([[0, 0], [10, 10], [20, 24]])[TRUTH] + np.random.default_rng(0).uniform(-1, 1, (190, 2))


def fit(method, points, **parameters):
    return CLUSTERERS[method](np.asarray(points, float), Parameters(**parameters), no_progress)


@pytest.mark.parametrize("method", CLUSTERERS)
class TestEveryMethod:
    def test_finds_clear_groups_with_no_parameters_and_numbers_them_by_size(self, method):
        labels = fit(method, BLOBS).labels
        assert (labels == TRUTH).mean() > 0.9
        assert ((labels == TRUTH) | (labels == -1)).all()

    def test_the_same_seed_gives_the_same_result_and_the_input_is_left_alone(self, method):
        points = np.random.default_rng(1).random((120, 3))
        before = points.copy()
        assert np.array_equal(fit(method, points, seed=7).labels, fit(method, points, seed=7).labels)
        assert np.array_equal(points, before)

    @pytest.mark.parametrize("count", [1, 2, 40])
    def test_identical_points_are_one_cluster(self, method, count):
        assert fit(method, np.ones((count, 3))).labels.tolist() == [0] * count

    @pytest.mark.parametrize("count", [2, 3, 5])
    def test_a_handful_of_points_each_get_a_label(self, method, count):
        labels = fit(method, np.arange(count)[:, None] ** 2).labels
        assert len(labels) == count
        assert labels.min() >= -1


@pytest.mark.parametrize("method", ["kmeans", "kmedians"])
class TestCentres:
    @pytest.mark.parametrize("start", STARTS)
    def test_every_start_finds_clear_groups(self, method, start):
        order = np.r_[0, 100, 180, 0:190]
        assert np.array_equal(fit(method, BLOBS[order], k=3, start=start).labels, TRUTH[order])

    def test_k_above_the_number_of_points_is_refused(self, method):
        with pytest.raises(UsageError, match="use -k 190 or less"):
            fit(method, BLOBS, k=191)

    def test_k_above_the_number_of_different_points_says_so(self, method):
        found = fit(method, [[0], [0], [0], [1]], k=3)
        assert found.labels.tolist() == [0, 0, 0, 1]
        assert "only 2" in found.notes[0]


def test_the_starts_are_what_their_names_say():
    points, random = np.array([[0.0, 8], [0, 8], [1, 0], [4, 2]]), np.random.default_rng(0)
    assert STARTS["first"](points, 2, random).tolist() == [[0, 8], [1, 0]]
    assert STARTS["spread"](points, 2, random).tolist() == [[1, 2], [3, 6]]
    assert sorted(STARTS["random"](points, 3, random).tolist()) == [[0, 8], [1, 0], [4, 2]]


def test_restarts_keep_the_least_error_and_seeds_differ():
    points = np.random.default_rng(2).random((200, 2))
    once = [
        squared_error(points, partition(points, 9, start="random", seed=s, restarts=1).labels)
        for s in range(4)
    ]
    assert len(set(once)) > 1
    assert squared_error(points, partition(points, 9, start="random", seed=0, restarts=20).labels) < once[0]


def test_k_medians_resists_an_outlier_that_k_means_gives_a_cluster():
    points = [[0]] * 20 + [[3]] * 19 + [[30]]
    assert fit("kmeans", points, k=2).labels.tolist() == [0] * 39 + [1]
    medians = fit("kmedians", points, k=2)
    assert medians.labels.tolist() == [0] * 20 + [1] * 20
    assert medians.figures["absolute error"] == 27


def test_dbscan_counts_the_point_itself_and_includes_the_boundary():
    found = dbscan(np.array([[0.0], [1], [2], [9]]), eps=1, min_points=3)
    assert found.core.tolist() == [False, True, False, False]
    assert found.labels.tolist() == [0, 0, 0, -1]


@settings(max_examples=120)
@given(
    seed=st.integers(0, 10**6),
    count=st.integers(1, 400),
    dimensions=st.integers(1, 10),
    grid=st.sampled_from([0, 3, 12]),
    eps=st.sampled_from([0.1, 0.2, 0.3, 0.5, 1.0]),
    min_points=st.integers(1, 12),
    offset=st.sampled_from([0, 1e6]),
)
def test_dbscan_equals_scikit_learns(seed, count, dimensions, grid, eps, min_points, offset):
    random = np.random.default_rng(seed)
    # On a grid many distances equal eps, to the last bit or nearly.
    points = (
        random.integers(grid, size=(count, dimensions)) / 10
        if grid
        else random.normal(size=(count, dimensions))
    )
    points += offset
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(point_blocks, "_BLOCK_POINTS", 24)  # so that a few points make many blocks
        ours = dbscan(points, eps, min_points)
    theirs = DBSCAN(eps, min_samples=min_points, algorithm="kd_tree").fit(points)
    assert np.flatnonzero(ours.core).tolist() == theirs.core_sample_indices_.tolist()
    assert ours.labels.tolist() == theirs.labels_.tolist()


def test_dbscan_equals_scikit_learns_on_crowded_points():
    random = np.random.default_rng(0)
    points = random.random((6, 10))[random.integers(6, size=6000)] + random.normal(0, 0.06, (6000, 10))
    assert np.array_equal(dbscan(points, 0.17, 20).labels, DBSCAN(0.17, min_samples=20).fit_predict(points))


def test_the_estimated_eps_gives_the_same_clusters_when_typed():
    estimated = fit("dbscan", BLOBS)
    assert np.array_equal(
        fit("dbscan", BLOBS, eps=float(f"{estimated.figures['eps']:g}")).labels, estimated.labels
    )


def test_hdbscan_on_a_sample_says_so_and_places_every_point(monkeypatch):
    monkeypatch.setattr(clusterers, "_HDBSCAN_SAMPLE", 100)
    found = fit("hdbscan", BLOBS, min_points=20)
    assert np.array_equal(found.labels, TRUTH)
    assert "sample of 100" in found.notes[0]


def test_one_close_neighbour_outvotes_two_far_ones():
    winner = vote(np.array([4.0, 1, 4, 0.5 + 9]), np.array([7, 3, 7, 7]), k=3)
    assert (winner.label, winner.nearest, winner.share) == (3, 1, pytest.approx(1 / 1.5))
