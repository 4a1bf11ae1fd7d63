from itertools import permutations

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn import metrics

from analysis.clustering.evaluation import evaluate_clusters, silhouette


@pytest.mark.parametrize(
    ("table", "noise", "weka_accuracy", "accuracy"),
    [
        ([[1323, 293, 21], [83, 1418, 5], [6, 43, 747]], 0, 88.5504, 88.5504),
        ([[43, 219, 2], [219, 2, 1], [9, 0, 134]], 0, 90.9380, 90.9380),
        ([[5, 0, 69], [53, 0, 2], [5, 41, 0]], 35, 94.2857, 77.6190),
        ([[217, 10, 2, 0], [1, 148, 37, 0], [0, 5, 0, 137]], 72, 91.2560, 79.8092),
    ],
)
def test_the_published_tables(table, noise, weka_accuracy, accuracy):
    rows = zip(["video", "sport", "forum"], table, strict=True)
    pages = [(name, cluster) for name, row in rows for cluster, n in enumerate(row) for _ in range(n)]
    classes, labels = zip(*pages, *[("sport", -1)] * noise, strict=True)
    found = evaluate_clusters(classes, np.array(labels))
    assert 100 * found.weka_accuracy == pytest.approx(weka_accuracy, abs=5e-5)
    assert 100 * found.accuracy == pytest.approx(accuracy, abs=5e-5)
    assert found.noise_share == noise / len(labels)


def test_accuracy_is_one_to_one_and_purity_is_not():
    found = evaluate_clusters(["a", "a", "a", "a", "b", "b", None], np.array([5, 5, 5, 7, 2, -1, 7]))
    assert found.table == {"a": {5: 3, 7: 1}, "b": {-1: 1, 2: 1}}
    assert found.matching == {"a": 5, "b": 2}
    assert (found.pages, found.accuracy, found.purity) == (6, 4 / 6, 5 / 6)


def test_without_classes_there_is_no_evaluation():
    assert evaluate_clusters([None, None], np.array([0, 1])) is None


@settings(max_examples=60)
@given(st.lists(st.tuples(st.sampled_from("abc"), st.integers(-1, 3)), min_size=1, max_size=30))
def test_figures_equal_exhaustive_search_and_scikit_learns(pages):
    classes, labels = zip(*pages, strict=True)
    found = evaluate_clusters(classes, np.array(labels))
    mappings = (set(zip("abc", clusters, strict=True)) for clusters in permutations(range(4), 3))
    assert found.accuracy == max(sum(page in mapping for page in pages) for mapping in mappings) / len(pages)
    assert found.ari == pytest.approx(metrics.adjusted_rand_score(classes, labels))
    assert found.nmi == pytest.approx(metrics.normalized_mutual_info_score(classes, labels), abs=1e-9)


def test_silhouette_equals_scikit_learns_without_the_noise():
    random = np.random.default_rng(0)
    points, labels = random.random((80, 4)), np.append(random.integers(-1, 3, size=79), 9)
    expected = metrics.silhouette_score(points[labels >= 0], labels[labels >= 0])
    assert silhouette(points, labels) == pytest.approx(expected, abs=1e-6)
    assert silhouette(points, np.zeros(80, int)) is None
