"""Each formula against an example worked by hand, or against a library that does the same."""

import math
import random
from collections import Counter

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from ranking import classes, metrics
from ranking.bm25 import idf, length_norm, saturation
from ranking.fusion import reciprocal_rank_fusion
from ranking.neighbours import lift
from ranking.pagerank import pagerank
from ranking.rankers import link_share, usage_share
from ranking.strength import PageStrength, dictionary, k_value, relevancy, root_counts, strength


def test_bm25_parts():
    assert idf(2, 10) == pytest.approx(math.log(4.4))
    assert saturation(np.array([0, 1, 3])) == pytest.approx([0, 1, 6.6 / 4.2])
    assert length_norm(np.array([1, 3]), 0.75) == pytest.approx([1, 2.5])


def test_cleaning_drops_symbols_and_stop_words_and_counts_roots():
    assert root_counts("The runner RUNS; running & ran!", "en") == {"runner": 1, "run": 2, "ran": 1}


def test_the_dictionary_holds_roots():
    assert dictionary(["cars", "the", "automobiles"], "en") == {"car", "automobil"}


def test_two_of_four_keywords_and_five_of_fifty_words_give_a_relevancy_of_three_tenths():
    page = PageStrength(Counter(car=1, auto=1, red=2), Counter(car=5, road=45), {"car", "auto"})
    assert (page.keyword_strength, page.content_strength) == (0.5, 0.1)
    assert relevancy(0.5, 0.1, 0.5) == pytest.approx(0.30)
    assert relevancy(0.5, 0.1, 0.75) == pytest.approx(0.40)
    assert k_value(page.matched, page.words) == pytest.approx(100 * 7 / 54)


def test_an_empty_part_earns_nothing():
    assert strength(0, 0) == k_value(0, 0) == 0


def test_standardising_leaves_a_constant_column_at_zero():
    assert classes.standardised(np.array([[1.0, 5], [3, 5]])).tolist() == [[-1, 0], [1, 0]]


def test_kmeans_finds_three_groups_or_as_many_as_there_are():
    labels = classes.kmeans_labels(np.array([[0.0], [0.1], [5], [5.1], [9], [9.1]]), 3)
    assert labels[::2].tolist() == labels[1::2].tolist()
    assert len(set(labels)) == 3
    assert classes.kmeans_labels(np.zeros((2, 4)), 3).tolist() == [0, 0]


def test_a_point_changes_class_only_when_near_neighbours_outvote_it():
    # The first point's own vote is 1. Class 1 has 1/1 + 1/1.5, and class 0 gains 1/10, or 1/1.25 when nearer.
    labels = np.array([0, 1, 1, 0])
    assert classes.knn_classes(np.array([[0], [1], [1.5], [-10]]), labels)[0] == 1
    assert classes.knn_classes(np.array([[0], [1], [1.5], [-1.25]]), labels)[0] == 0
    assert classes.knn_classes(np.array([[0.0], [1], [5]]), np.arange(3)).tolist() == [0, 1, 2]


def test_classes_are_placed_by_mean_relevancy():
    places = classes.class_places(np.array([0, 0, 2, 5]), np.array([0.9, 0.1, 0.6, 0.2]))
    assert places.tolist() == [1, 1, 0, 2]


def test_a_neighbour_with_equal_say_lifts_a_page_half_way():
    cosines = np.array([[0, 0, 0.25], [0, 0, 0], [0.25, 0, 0]])
    assert lift(np.array([10.0, 5, 2]), cosines).tolist() == [0, 0, 4]


@given(st.integers(0, 1000))
def test_lifting_lowers_no_page_and_keeps_the_best_first(seed):
    generator = np.random.default_rng(seed)
    scores, cosines = generator.random(20), generator.random((20, 20))
    lifted = scores + lift(scores, cosines)
    assert (lifted >= scores).all()
    assert lifted.argmax() == scores.argmax()


def test_shares_of_clicks_and_links():
    assert usage_share(np.array([0, 1, 5])) == pytest.approx([0, 0.1, 0.5])
    assert link_share(np.array([0, 1, 3])) == pytest.approx([0, 0.5, 0.75])


def test_fusion_favours_what_both_engines_list():
    fused = reciprocal_rank_fusion([["a", "b", "b"], ["c", "b"]])
    assert list(fused) == ["b", "a", "c"]
    assert fused["b"] == pytest.approx(2 / 62)


def test_pagerank_of_a_cycle_with_a_feeder():
    # c = 0.15; a = 0.15 + 0.85 (b + c); b = 0.15 + 0.85 a
    ranks = pagerank(np.array([0, 1, 2]), np.array([1, 0, 0]), 3)
    assert ranks == pytest.approx([0.405 / 0.2775, 0.15 + 0.85 * 0.405 / 0.2775, 0.15])


@pytest.mark.parametrize(("links", "damping"), [(0, 0.85), (150, 0.85), (900, 0.5)])
def test_pagerank_agrees_with_networkx(links, damping):
    networkx = pytest.importorskip("networkx", reason="needs networkx")
    sources, targets = np.random.default_rng(links).integers(0, [[60], [100]], (2, links))
    graph = networkx.DiGraph([(a, b) for a, b in zip(sources, targets, strict=True) if a != b])
    graph.add_nodes_from(range(100))
    expected = networkx.pagerank(graph, damping, tol=1e-13, max_iter=1000)
    assert pagerank(sources, targets, 100, damping) / 100 == pytest.approx(
        [expected[page] for page in range(100)]
    )


def test_set_measures_by_hand():
    ranked, grades = ["a", "x", "b", "y", "c"], {"a": 1, "b": 2, "c": 1, "x": 0}
    assert metrics.precision(ranked, grades, 4) == 0.5
    assert metrics.recall(ranked, grades, 4) == pytest.approx(2 / 3)
    assert metrics.f_measure(0.5, 2 / 3) == pytest.approx(4 / 7)
    assert metrics.accuracy(ranked, grades, 4, documents=20) == pytest.approx(17 / 20)


def test_measures_agree_with_trec_eval():
    pytrec_eval = pytest.importorskip("pytrec_eval", reason="needs pytrec_eval")
    chance, documents = random.Random(0), [f"d{number}" for number in range(40)]
    for _ in range(200):
        grades = {name: chance.randint(0, 3) for name in chance.sample(documents, chance.randint(1, 20))}
        ranked = chance.sample(documents, chance.randint(1, 30))
        judge = pytrec_eval.RelevanceEvaluator(
            {"q": grades}, {"P.5", "recall.5", "map", "recip_rank", "ndcg_cut.10"}
        )
        assert judge.evaluate({"q": {name: -rank for rank, name in enumerate(ranked)}})["q"] == pytest.approx(
            {
                "P_5": metrics.precision(ranked, grades, 5),
                "recall_5": metrics.recall(ranked, grades, 5),
                "map": metrics.average_precision(ranked, grades),
                "recip_rank": metrics.reciprocal_rank(ranked, grades),
                "ndcg_cut_10": metrics.ndcg(ranked, grades, 10),
            }
        )
