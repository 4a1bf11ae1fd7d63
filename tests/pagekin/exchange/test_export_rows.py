import csv
import gzip
import io
import json
import subprocess
import sys

import numpy as np
import pytest

import pagekin

HOSTILE = "=cmd|' /C calc'!A0 \x1b[31m\x9b\u2028"


@pytest.fixture
def crawled(site, tmp_path):
    site.add_page("/", "/a", "/copy", "/old", "/gone", title="Home")
    site.routes["/a"] = site.routes["/copy"] = (
        "<meta name=robots content=noindex><link rel=canonical href=/a><p>A"
    )
    site.add_redirect("/old", "/a")
    pagekin.crawl(site.url, workspace=tmp_path / "pagekin-data", delay=0, analysis=False)
    return site.url


def rows_by_path(cli, origin):
    return {
        row["url"].removeprefix(origin): row
        for row in map(json.loads, cli("export", "pages")[1].splitlines())
    }


def test_every_url_has_a_row(cli, crawled):
    rows = rows_by_path(cli, crawled)
    assert {path: (row["outcome"], row["status"]) for path, row in rows.items()} == {
        "/": ("stored", 200),
        "/a": ("stored", 200),
        "/copy": ("stored", 200),
        "/old": ("redirect", 301),
        "/gone": ("http_error", 404),
    }
    assert len({tuple(row) for row in rows.values()}) == 1
    assert rows["/gone"]["reason"]
    assert (
        rows["/old"]["redirect"]
        == rows["/copy"]["duplicate_of"]
        == rows["/copy"]["canonical"]
        == f"{crawled}/a"
    )
    assert (rows["/a"]["duplicate_of"], rows["/a"]["noindex"], rows["/"]["title"]) == (None, True, "Home")
    assert rows["/a"]["pagerank"] > rows["/"]["pagerank"] > 0


def test_cluster_is_null_until_there_is_a_clustering(cli, crawled):
    assert rows_by_path(cli, crawled)["/"]["cluster"] is None
    cli("cluster", "--method", "kmeans", "-k", "2")
    rows = rows_by_path(cli, crawled)
    assert {rows["/"]["cluster"], rows["/a"]["cluster"], rows["/gone"]["cluster"]} == {0, 1, None}


def test_links(cli, crawled):
    rows = list(csv.reader(io.StringIO(cli("export", "links", "--format", "csv")[1])))
    assert rows[0] == ["source", "target", "text", "status", "rel"]
    assert rows[1] == [f"{crawled}/", f"{crawled}/a", "link", "200", ""]


@pytest.mark.usefixtures("crawled")
def test_the_suffix_chooses_the_format_and_the_option_overrules_it(cli, tmp_path):
    cli("export", "pages", "--output", "deep/pages.CSV.gz")
    assert gzip.decompress((tmp_path / "deep" / "pages.CSV.gz").read_bytes()).startswith(
        b"url,status,outcome,"
    )
    cli("export", "pages", "--output", "pages.csv", "--format", "jsonl")
    assert (tmp_path / "pages.csv").read_text().startswith('{"url"')


@pytest.mark.usefixtures("crawled")
def test_vectors_clusters_and_findings(cli, tmp_path):
    assert cli("export", "vectors", "--features", "tags5", "--output", "v.npy")[0] == 0
    assert np.load(tmp_path / "v.npy").shape == (3, 5)
    assert "pagekin cluster" in cli("export", "clusters")[2]
    cli("cluster", "--method", "kmeans", "-k", "2")
    assert "@data" in cli("export", "clusters", "--format", "arff")[1].lower()
    assert "/gone" in cli("export", "findings", "--format", "csv")[1]


def test_crawled_text_stays_text(cli, make_workspace):
    folder = make_workspace(
        [("http://example.test/", f"<title>\x07+1</title><pre>{HOSTILE}</pre>", "@label")]
    )
    [row] = csv.DictReader(io.StringIO(cli("export", "-w", folder, "--format", "csv")[1]))
    assert (row["title"], row["label"], row["text"]) == ("'+1", "'@label", "'=cmd|' /C calc'!A0 [31m\u2028")
    printed = cli("export", "-w", folder)[1]
    assert printed.rstrip("\n").isprintable()
    assert json.loads(printed)["text"] == HOSTILE


@pytest.mark.usefixtures("crawled")
@pytest.mark.parametrize(
    ("arguments", "code", "words"),
    [
        (["page"], 2, "pages, chunks, links"),
        (["links", "--format", "warc"], 2, "jsonl, csv or parquet"),
        (["pages", "--output", "pages.xlsx"], 2, "--format"),
        (["pages", "--features", "tags"], 2, "vectors"),
        (["pages", "--output", "."], 1, "choose another path"),
        (["pages", "-w", "nowhere", "--output", "pages.csv"], 1, "no workspace"),
        (["clusters", "--output", "clusters.csv"], 1, "cluster"),
    ],
)
def test_a_mistake_gets_a_sentence_and_leaves_no_file(cli, tmp_path, arguments, code, words):
    found, out, err = cli("export", *arguments)
    assert (found, out, words in err, err.count("\n")) == (code, "", True, 1)
    assert [path.name for path in tmp_path.iterdir()] == ["pagekin-data"]


def test_a_closed_pipe_is_no_error(make_workspace):
    folder = make_workspace({f"http://example.test/{n}": f"<p>{n} " + "word " * 2000 for n in range(100)})
    command = [sys.executable, "-m", "pagekin", "export", "pages", "-w", folder]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        assert json.loads(process.stdout.readline())["url"] == "http://example.test/0"
        process.stdout.close()
        assert (process.wait(60), process.stderr.read()) == (0, b"")
