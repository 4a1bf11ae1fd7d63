"""`pagekin search` and `pagekin import-clicks`."""

import json
import subprocess
import sys
from pathlib import Path

import pytest

import pagekin
from crawler.importing import Document

ARTICLE = "<title>{}</title><body class=article><article><h1>Notes</h1><p>{}</p></article>"
LISTING = "<title>{}</title><body class=shop><table class=goods><tr class=item><td class=name>{}</table>"
PAGES = {
    "http://a.test/tea": ARTICLE.format("Tea", "Steep the tea leaves."),
    "http://a.test/pot": ARTICLE.format("Pots", "A pot keeps tea warm for an hour or more."),
    "http://a.test/odd": ARTICLE.format(
        "\x1b[31m[bold]Odd\x9b", "An infusion \x1b]0;x\x07 of [red]herbs[/red]."
    ),
}


@pytest.fixture(autouse=True)
def workspace(make_workspace, tmp_path):
    return make_workspace(PAGES, tmp_path / "pagekin-data")


def found(cli, *arguments):
    code, out, err = cli("search", "--format", "json", *arguments)
    assert code == 0, err
    return [record["url"].rpartition("/")[2] for record in json.loads(out)]


def test_the_table_has_title_address_and_snippet(cli):
    code, out, err = cli("search", "steep", "tea", "-n", 1)
    title, url, snippet = out.splitlines()
    assert (code, title[:7], url.strip()) == (0, " 1. Tea", "http://a.test/tea")
    assert "Steep the tea leaves." in snippet
    assert "1 of 2 results" in err
    assert "Next: pagekin" in err


@pytest.mark.parametrize(
    "arguments",
    [["tea", "-warm"], ["-warm tea"], ["-n1", "tea"], ["-wpagekin-data", '-"a pot"', "--", "--tea"]],
)
def test_an_exclusion_is_not_taken_for_an_option(cli, arguments):
    assert found(cli, *arguments) == ["tea"]


def test_json_has_the_fixed_keys(cli):
    [record] = json.loads(cli("search", "steep", "--format", "json")[1])
    assert {"url", "title", "score", "snippet", "cluster"} <= record.keys()
    assert (record["title"], record["cluster"]) == ("Tea", None)


def test_no_match_is_an_empty_list_and_a_sentence(cli):
    code, out, err = cli("search", "coffee", "--format", "json")
    assert (code, json.loads(out)) == (0, [])
    assert "No page matches" in err


@pytest.mark.parametrize(
    "options", [[], ["--explain", "--ranker", "clustered"], ["--topics"], ["--format", "json"]]
)
def test_a_page_cannot_write_control_codes_or_markup(cli, options):
    _, out, err = cli("search", "herbs", *options)
    assert "[bold]Odd" in out
    assert "[red]herbs[/red]" in out
    assert not set(out + err) & set("\x1b\x9b\x07")


def test_explain_shows_every_stage(cli):
    _, out, _ = cli("search", "pots", "--ranker", "clustered", "--explain", "-W", 0.3)
    for expected in (
        "Dictionary",
        "synonym",
        "Word counts",
        "R = 0.3 ×",
        "Clusters",
        "Classes",
        "k value",
        "Final order",
    ):
        assert expected in out


def test_a_cluster_filters_without_indexing_again(cli, make_workspace, workspace):
    make_workspace(
        {f"http://a.test/a{n}": ARTICLE.format(f"Note {n}", f"Nothing {n}") for n in range(9)}, workspace
    )
    make_workspace(
        {f"http://a.test/shop{n}": LISTING.format(f"Box {n}", f"tea {n}") for n in range(9)}, workspace
    )
    assert "pagekin cluster" in cli("search", "tea", "--cluster", 0)[2]
    pagekin.cluster(workspace=workspace, method="kmeans", k=1)
    assert len(found(cli, "tea", "--cluster", 0, "-n", 20)) == 11
    index = sorted((workspace / "derived" / "index").iterdir())
    pagekin.cluster(workspace=workspace, method="kmeans", k=2)
    cluster = pagekin.search("steep", workspace=workspace)[0].cluster
    assert found(cli, "tea", "--cluster", cluster) == ["tea", "pot"]
    assert "no cluster 7: give an id that `pagekin cluster --show`" in cli("search", "tea", "--cluster", 7)[2]
    assert sorted((workspace / "derived" / "index").iterdir()) == index


def test_a_trec_run_names_documents_by_id_and_has_no_ties(cli, make_workspace):
    documents = [Document(f"doc:{n}", b"<title>Same</title>green tea", doc_id=f"d {n}") for n in range(3)]
    Path("queries.jsonl").write_text('{"_id": "q1", "text": "tea -green"}\n{"_id": 2, "text": "coffee"}\n')
    code, out, err = cli(
        "search", "--queries", "queries.jsonl", "--format", "trec", "-w", make_workspace(documents)
    )
    lines = [line.split() for line in out.splitlines()]
    assert (code, [line[:4] for line in lines]) == (
        0,
        [["q1", "Q0", f"d%20{n}", str(n + 1)] for n in range(3)],
    )
    assert float(lines[0][4]) > float(lines[1][4]) > float(lines[2][4])
    assert "1 of the 2 queries" in err


@pytest.mark.parametrize("text", ["tea, infusion\n", "\ufeff# mine\r\nTeas;Infusion;;\r\n", "tea infusion"])
def test_synonyms_of_your_own(cli, text):
    Path("mine.txt").write_text(text, "utf-8")
    assert "odd" not in found(cli, "tea", "--ranker", "strength")
    assert "odd" in found(cli, "tea", "--ranker", "strength", "--synonyms", "mine.txt")
    assert found(cli, "tea", "--synonyms", "mine.txt") == ["tea", "pot", "odd"]


def test_wordnet_can_be_switched_off(cli):
    assert found(cli, "extract", "--ranker", "strength") == ["odd"]
    assert found(cli, "extract", "--ranker", "strength", "--no-synonyms") == []


@pytest.mark.parametrize(
    ("arguments", "expected", "words"),
    [
        ([], 2, "either a query or --queries"),
        (["tea", "--ranker", "best"], 2, "no ranker called 'best'"),
        (["tea", "-ranker", "bm25"], 2, "No such option"),
        (["tea", "-n", 0], 2, "1 or more"),
        (["tea", "-W", 1], 2, "between 0 and 1"),
        (["tea", "--link-weight", "nan"], 2, "0 or more"),
        (["tea", "--top", 0], 2, "1 or more"),
        (["tea", "--synonyms", "a", "--no-synonyms"], 2, "contradict"),
        (["tea", "--explain", "--format", "trec"], 2, "no room"),
        (["tea", "--synonyms", "missing.txt"], 1, "cannot be read"),
        (["--queries", "missing.jsonl"], 1, "cannot be read"),
    ],
)
def test_bad_arguments_get_one_sentence(cli, arguments, expected, words):
    code, out, err = cli("search", *arguments)
    assert (code, out, err.count("\n")) == (expected, "", 1)
    assert words in err


def test_searching_imports_no_heavy_library(workspace):
    script = (
        "import sys; from pagekin._cli.main import run; "
        f"assert run(['search', 'tea', '-w', {str(workspace)!r}]) == 0; "
        "assert not {'sklearn', 'matplotlib', 'scipy', 'aiohttp', 'onnxruntime'} & sys.modules.keys()"
    )
    subprocess.run([sys.executable, "-c", script], check=True, capture_output=True)


@pytest.mark.parametrize(
    "table",
    [
        "query,url,clicks\ntea,http://a.test/pot,1200\ntea,http://a.test/tea,2\n",
        'Search log\n\nClicks;URL;Query\n"1.200";http://a.test/pot;Tea\n2;http://a.test/tea#top;teas\n',
        "tea\thttp://a.test/pot\t1200\ntea\thttp://a.test/tea\ntea\thttp://a.test/tea\n",
    ],
)
def test_clicks_are_imported_once_however_often_the_file_is(cli, table):
    Path("clicks.csv").write_text(table)
    for _ in range(2):
        assert cli("import-clicks", "clicks.csv")[:2] == (0, "Imported 1,202 clicks for 1 query.\n")
    assert [int(hit.score) for hit in pagekin.search("tea", ranker="usage")] == [1200, 2]
    assert found(cli, "tea", "--ranker", "usage") == ["pot", "tea"]


def test_bad_clicks_are_named_by_line(cli):
    Path("clicks.csv").write_text(
        "query,url,clicks\ntea,http://b.test/,1\ntea,http://a.test/pot,-2\n,http://a.test/pot,1\n"
    )
    code, _, err = cli("import-clicks", "clicks.csv")
    assert code == 1
    assert [f"line {number}" in err for number in (2, 3, 4)] == [True] * 3


def test_damaged_clicks_are_reported_and_kept(cli, workspace):
    pagekin.record_click("tea", url="http://a.test/pot")
    [path] = workspace.rglob("clicks.sqlite")
    path.write_text("not a database " * 100)
    code, out, err = cli("search", "tea")
    assert (code, "http://a.test/tea" in out, "verify --repair" in err) == (0, True, True)
    assert path.read_text().startswith("not a database")
