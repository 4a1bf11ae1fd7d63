"""Ranks side by side, and imported links."""

import json
import random
from pathlib import Path

import pytest
from scipy import stats

import pagekin
from crawler.importing import Document
from pagekin._search.comparing import read_own_ranks


def test_correlations_agree_with_scipy_on_the_pages_that_both_orders_have():
    chance = random.Random(0)
    ours, theirs = (
        {f"p{page}": chance.randint(1, 9) for page in range(start, start + 20)} for start in (0, 5)
    )
    [found] = pagekin.correlate_ranks({"ours": ours, "theirs": theirs})
    both = [[ranks[f"p{page}"] for page in range(5, 20)] for ranks in (ours, theirs)]
    assert found.pages == 15
    assert (found.spearman, found.kendall) == pytest.approx(
        (stats.spearmanr(*both)[0], stats.kendalltau(*both)[0])
    )
    assert pagekin.correlate_ranks({"a": ["x"], "b": ["y"]}) == [
        pagekin.RankCorrelation("a", "b", 0, None, None)
    ]


@pytest.mark.parametrize(
    "text",
    [
        "http://a.test/b\nHTTP://A.test/c#top\n",
        "\ufeffrank;url\r\n2;http://a.test/c\r\n1;http://a.test/b\r\n",
        "url,title,rank\nhttp://a.test/c,Cake,2\nhttp://a.test/b,Bun,1\nhttp://a.test/d,Dough,\n",
    ],
)
def test_own_ranks_are_a_list_or_a_table(tmp_path, text):
    (tmp_path / "ranks").write_text(text, "utf-8")
    assert read_own_ranks(tmp_path / "ranks") == {"http://a.test/b": 1, "http://a.test/c": 2}


def test_rank_sets_the_given_order_and_ones_own_beside_its_own(cli, site):
    for number in range(3):
        site.add_page(f"/{number}", title="Note", text="tea " * (number + 1) + "cake " * 9)
    urls = [f"{site.url}/{number}" for number in range(3)]
    Path("mine").write_text("\n".join([urls[2], urls[0], urls[1]]))
    arguments = ["rank", "tea", *urls, "--delay", 0, "--ranker", "k-value", "--own-ranks", "mine"]
    rows = [line.split() for line in cli(*arguments)[1].splitlines()]
    assert [urls[2], "3", "1", "1", "23.08"] in rows  # 3 of 13 words
    assert ["engine", "and", "k-value", "3", "-1.000", "-1.000"] in rows
    assert ["own", "and", "k-value", "3", "0.500", "0.333"] in rows
    assert json.loads(cli(*arguments, "--format", "json")[1])[0]["ranks"] == {
        "engine": 3,
        "own": 1,
        "k-value": 1,
    }


@pytest.fixture
def papers(make_workspace):
    texts = {"1": "tea tea tea", "2": "tea tea cake", "3": "tea cake cake"}
    return make_workspace(
        [Document(f"doc:{name}", text.encode(), doc_id=name) for name, text in texts.items()]
    )


@pytest.mark.parametrize(
    "text",
    [
        "citing-id\tcited-id\n1\t3\n2\t3\n1\t2\n1\t9\n",
        "1 3\n2 3\n1 2\n9 1\n",
        "to,from\n3,1\n3,2\n2,doc:1\n9,1",
    ],
)
def test_imported_links_give_pagerank_something_to_go_by(cli, papers, text):
    def order():
        return [hit.doc_id for hit in pagekin.search("tea", workspace=papers, ranker="pagerank")]

    assert order() == ["1", "2", "3"]
    Path("links").write_text(text)
    code, out, err = cli("import-links", "links", "-w", papers)
    assert (code, out, "'9' is not a stored page" in err) == (0, "Imported 3 links; skipped 1 line.\n", True)
    assert order() == ["3", "2", "1"]
    out = cli("search", "tea", "--ranker", "pagerank", "--compare", "-w", papers)[1]
    assert ["engine", "and", "pagerank", "3", "-1.000", "-1.000"] in map(str.split, out.splitlines())
    Path("links").write_text("a b\n")
    assert cli("import-links", "links", "-w", papers)[0] == 1
    assert order() == ["3", "2", "1"]


def test_the_k_of_knn_decides_who_votes(make_workspace):
    pages = {
        f"http://a.test/{n}": "<p>" + "tea " * (1 + n * n % 7) + f"cake{n} " * (1 + 3 * n) for n in range(14)
    }
    workspace = make_workspace(pages)

    def classes(neighbours):
        options = pagekin.RankerOptions(neighbours=neighbours, classes=5)
        stages = pagekin.search(
            "tea", workspace=workspace, ranker="clustered", explain=True, options=options
        ).stages
        return [row[1:3] for stage in stages if stage.title == "Classes" for row in stage.rows]

    assert all(cluster == voted for cluster, voted in classes(1))
    assert any(cluster != voted for cluster, voted in classes(13))
