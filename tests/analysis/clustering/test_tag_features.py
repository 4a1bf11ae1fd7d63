import numpy as np
import pytest
from sklearn.decomposition import PCA, TruncatedSVD

from analysis.clustering.feature_scores import rank_features
from analysis.clustering.scaling import Projection, RangeScaling
from analysis.clustering.tag_ratios import PRESETS, chosen_tags, tag_ratios
from analysis.errors import UsageError
from tests.readings import read_page


def test_a_ratio_is_a_share_of_all_elements_known_or_not():
    page = read_page("http://a.test/", b"<p><a></a><a></a><my-own></my-own><img>", "text/html")
    counts = np.frombuffer(page.tag_counts, np.uint32)[None]
    assert tag_ratios(counts, np.array([0]), ["a", "img", "ol"]).tolist() == [[2 / 8, 1 / 8, 0]]


def test_presets_and_lists():
    assert [len(chosen_tags(preset)) for preset in ("tags5", "TAGS10", "tags20")] == [5, 10, 20]
    assert set(PRESETS["tags5"]) < set(PRESETS["tags10"]) < set(PRESETS["tags20"]) < set(PRESETS["tags"])
    assert chosen_tags(" A, <div>,a,") == ("a", "div")


@pytest.mark.parametrize(
    ("features", "remedy"), [("a,buton", "mean button"), ("tags11", "mean tags1"), (",", "a,div")]
)
def test_an_unknown_tag_gets_a_suggestion(features, remedy):
    with pytest.raises(UsageError, match=remedy):
        chosen_tags(features)


def test_scaling_is_by_minimum_and_range_and_ignores_constant_columns():
    scale = RangeScaling.fit(np.array([[2.0, 5], [6, 5]]))
    assert scale(np.array([[3.0, 5], [10, 9]])).tolist() == [[0.25, 0], [2, 0]]


@pytest.mark.parametrize(("centred", "peer"), [(True, PCA(2)), (False, TruncatedSVD(2, algorithm="arpack"))])
def test_projections_equal_scikit_learns_up_to_sign(centred, peer):
    points = np.random.default_rng(0).random((50, 5)) * [9, 5, 2, 1, 1]
    ours = Projection.fit(points, centred=centred, dimensions=2)(points)
    assert np.abs(ours) == pytest.approx(np.abs(peer.fit_transform(points)))


def test_a_projection_keeps_most_of_the_variance_by_default():
    points = np.random.default_rng(0).normal(size=(200, 4)) * [10, 8, 0.5, 0.5]
    assert Projection.fit(points, centred=True, dimensions=None)(points).shape == (200, 2)


def test_ranking_puts_a_second_signal_above_a_copy_of_the_first():
    classes = np.repeat([0, 1, 2, 3], [60, 20, 60, 20])
    halves, rare, noise = classes // 2, classes % 2, np.random.default_rng(0).random(160)
    points = np.column_stack([noise, halves, 3 * halves, rare, np.ones(160)]).astype(float)
    names = ("noise", "halves", "copy", "rare", "constant")
    best, second, *rest = rank_features(points, names, classes)
    assert (best.name, second.name, rest[-1].name) == ("halves", "rare", "constant")
    assert (best.information_gain, best.mutual_information, best.correlation) == pytest.approx((1, 1, 1))
    assert second.information_gain == pytest.approx(0.8113, abs=1e-4)  # the entropy of one in four
    unlabelled = {score.name: score for score in rank_features(points, names, None)}
    assert list(unlabelled) == ["halves", "rare", "noise", "copy", "constant"]
    assert (unlabelled["halves"].spread, unlabelled["copy"].redundancy) == pytest.approx((0.5, 1))
    assert unlabelled["halves"].mutual_information is None
