import io
import json

import pyarrow.parquet as pq
import pytest

import pagekin
from tests.template_pages import shop

ARTICLE = "<title>T</title><h1>Fares</h1><p>Every <a href=/b>fare</a> is listed here, for each of our lines."


@pytest.fixture
def clustered(make_workspace, tmp_path):
    folder = make_workspace(shop(product=5, article=6), tmp_path / "pagekin-data")
    pagekin.cluster(workspace=folder)
    return folder


def rows(cli, *arguments):
    code, out, err = cli("export", *arguments)
    assert code == 0, err
    return [json.loads(line) for line in io.StringIO(out)]


@pytest.mark.parametrize(
    ("what", "column"), [("pages", "url"), ("chunks", "page"), ("links", "source"), ("vectors", "url")]
)
def test_pages_are_chosen_by_cluster_and_by_address(cli, clustered, what, column):
    def urls(*arguments):
        return {row[column] for row in rows(cli, what, *arguments)}

    blog = {url for url in urls() if "/blog/" in url}
    assert len(blog) == 6
    assert urls("--cluster", "0") == urls("--cluster", "Blog") == urls("--match", r"/blog/\d") == blog
    assert urls("--cluster", "0,1") == urls("--cluster", "0", "--cluster", "1") == urls()
    assert urls("--cluster", "1", "--match", "/blog/") == set()


def test_the_other_exports_take_a_cluster_too(cli, clustered):
    assert rows(cli, "clusters", "--cluster", "blog", "--columns", "size") == [{"size": 6}]
    assert {row["cluster"] for row in rows(cli, "findings", "--cluster", "1")} == {1}
    for name in ("blog.warc", "blog.md"):
        assert pagekin.export(workspace=clustered, output=name, cluster=0).rows == 6


@pytest.mark.parametrize("what", ["pages", "chunks", "links", "clusters", "findings"])
def test_parquet_holds_what_json_lines_does(cli, clustered, what):
    cli("export", what, "--output", "rows.parquet")
    assert pq.read_table("rows.parquet").to_pylist() == rows(cli, what)


def test_columns_come_as_asked_and_html_only_then(cli, make_workspace, tmp_path):
    make_workspace({"http://a.test/": ARTICLE}, tmp_path / "pagekin-data")
    [usual], [chosen] = rows(cli), rows(cli, "--columns", "html, markdown", "--no-links")
    assert ("html" in usual, "[fare](http://a.test/b)" in usual["markdown"]) == (False, True)
    assert (list(chosen), chosen["html"], "Every fare" in chosen["markdown"]) == (
        ["html", "markdown"],
        ARTICLE,
        True,
    )
    assert (
        cli("export", "--format", "csv", "--columns", "title,url")[1] == "title,url\r\nT,http://a.test/\r\n"
    )


def test_a_chunk_says_where_it_is_from_and_repeats_go_on_request(cli, make_workspace, tmp_path):
    html = ARTICLE.replace("<h1>", "<h1 id='fares é'>")
    make_workspace({"http://a.test/": html, "http://b.test/": html}, tmp_path / "pagekin-data")
    first, second = rows(cli, "chunks")
    assert (first["url"], first["title"], first["headings"]) == (
        "http://a.test/#fares%20%C3%A9",
        "T",
        ["Fares"],
    )
    assert first["id"] != second["id"]
    assert rows(cli, "chunks", "--unique") == [first]


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (["--columns", "url,titel"], "no column 'titel'"),
        (["--columns", "url", "--format", "markdown"], "no columns"),
        (["--match", "*.html"], "not a regular expression"),
        (["--cluster", "7"], "no cluster '7'"),
        (["--max-words", "50"], "export of chunks"),
        (["chunks", "--max-words", "0"], "5 or more"),
        (["chunks", "--overlap", "300"], "0 to 295"),
    ],
)
def test_a_mistake_is_named(cli, clustered, arguments, words):
    code, out, err = cli("export", *arguments)
    assert (code, out, words in err) == (2, "", True)
