"""The rankers that read a page's words or links, on a workspace."""

import pytest

import pagekin
from crawler.importing import Document
from crawler.model.outcomes import Outcome
from crawler.storage.workspace import Workspace
from pagekin._search.link_ranks import page_ranks
from tests.pagekin.search.search_pages import html, urls


def test_strength_is_the_published_formula(make_workspace):
    text = "car " * 5 + " ".join(f"word{number}" for number in range(45))
    workspace = make_workspace({"http://a.test/": html("The car and automobile repair guide", text)})

    def score(**options):
        return pagekin.search(
            "cars", workspace=workspace, ranker="strength", options=pagekin.RankerOptions(**options)
        )[0].score

    assert score() == pytest.approx(0.30)
    assert score(keyword_weight=0.75) == pytest.approx(0.40)
    assert score(use_synonyms=False) == pytest.approx(0.175)


def test_clustered_orders_classes_by_relevancy_and_pages_by_k_value(make_workspace):
    pages = {
        f"http://a.test/{kind}{n}": html(
            title, "tea " * (matches + n) + " ".join(f"w{kind}{n}x{w}" for w in range(words))
        )
        for kind, title, matches, words in (
            ("weak", "Notes", 1, 300),
            ("dense", "Notes", 30, 10),
            ("named", "Tea", 1, 10),
        )
        for n in range(3)
    }
    results = pagekin.search("tea", workspace=make_workspace(pages), ranker="clustered", explain=True)
    assert urls(results) == [f"a.test/{kind}{n}" for kind in ("named", "dense", "weak") for n in (2, 1, 0)]
    titles = ["Query words", "Dictionary", "Word counts", "Relevancy", "Clusters", "Classes", "Final order"]
    assert [stage.title for stage in results.stages] == titles


def test_pagerank_says_when_there_are_no_links(make_workspace, caplog):
    workspace = make_workspace({f"http://a.test/{n}": html("Tea", "tea " * n) for n in (1, 2)})
    assert len(pagekin.search("tea", workspace=workspace, ranker="pagerank")) == 2
    assert "Links favour no page" in caplog.text


def test_pagerank_is_a_ranker_and_a_signal(make_workspace):
    pages = [(f"http://a.test/{n}", html(f"Note {n}", "Other things.", [("/old", "see")])) for n in range(5)]
    pages += [
        ("http://a.test/lone", html("Tea", "tea tea")),
        ("http://a.test/hub", html("Tea", "tea and cake")),
    ]
    moved = Document("http://a.test/old", outcome=Outcome.REDIRECT, status=301, redirect="http://a.test/hub")
    workspace = make_workspace([*pages, moved])
    assert urls(pagekin.search("tea", workspace=workspace)) == ["a.test/lone", "a.test/hub"]
    assert urls(pagekin.search("tea", workspace=workspace, ranker="pagerank")) == [
        "a.test/hub",
        "a.test/lone",
    ]
    linked = pagekin.search("tea", workspace=workspace, options=pagekin.RankerOptions(link_weight=1))
    assert urls(linked) == ["a.test/hub", "a.test/lone"]
    (workspace / "derived" / "pagerank.arrays").write_bytes(b"PK damaged")
    with Workspace.open(workspace) as opened:
        assert page_ranks(opened).mean() == pytest.approx(1)
