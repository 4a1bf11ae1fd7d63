"""Files of vectors and labels, as people save them, and the files that we write."""

import csv
import io
import json

import numpy as np
import pytest

import pagekin
from pagekin._clustering.label_files import classes_of
from pagekin._clustering.vector_files import read_vectors
from tests.template_pages import shop

POINTS = [[1.5, 0], [2, -0.25], [10, 3]]
ARFF = "@relation r\n@attribute x numeric\n@attribute 'y z' REAL\n@attribute c {p,'q r'}\n@data\n"
URLS = ["http://a.test/blog/1", "http://a.test/blog/new", "http://a.test/v?id=3", "http://b.test/caf%C3%A9"]


def saved(tmp_path, text, name="file.csv"):
    (tmp_path / name).write_bytes(text if isinstance(text, bytes) else text.encode())
    return tmp_path / name


def exported(folder, what, name, features=None):
    return pagekin.export(what, workspace=folder, output=folder.parent / name, features=features).output


@pytest.mark.parametrize(
    "text",
    [
        "1.5,0\n2,-0.25\n10,3",
        "x,y\r\n1.5,0\r\n2,-.25\r\n1e1,3\r\n\r\n",
        "\ufeffMy vectors;\n;\nx;y\n1,5;0\n2;-0,25\n10;3\n",
        "Vectors of 2026\n1.5\t0\n2\t-0.25\n10\t3\n".encode("utf-16"),
        'x,y\n"1,5",0\n2,"-0,25"\n10,3\n',
        "name,x,y,label\na,1.5,0,\nb,2,-0.25,\nc,10,3,\nTotal,13.5,2.75,\n",
        "1.5e+00 0\n2 -2.5e-01\n10 3\n",
        "1,5;0\n2;-0,25\n10;3\n",
        ",0,1\n0,1.5,0\n1,2,-0.25\n2,10,3\n",
        "id,x,y,label,cluster\n7,1.5,0,1,0\n8,2,-0.25,1,0\n9,10,3,2,1\n",
    ],
)
def test_csv_as_spreadsheets_save_it(tmp_path, text):
    assert read_vectors(saved(tmp_path, text)).points.tolist() == POINTS


def test_text_columns_become_names_and_classes(tmp_path):
    table = read_vectors(saved(tmp_path, "page,x,y,sort\n/a,1.5,0,p\n/b,2,-0.25,p\n/c,10,3,q\n"))
    assert (table.names, table.classes, table.columns) == (["/a", "/b", "/c"], ["p", "p", "q"], ("x", "y"))


def test_arff_with_comments_quotes_and_sparse_rows(tmp_path):
    table = read_vectors(saved(tmp_path, ARFF + "{0 1.5} % note\n% note\n2 -0.25 'q r'\n10,3,?\n", "a.arff"))
    assert (table.points.tolist(), table.classes, table.columns) == (POINTS, ["p", "q r", None], ("x", "y z"))


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("a.csv", "x,y\n1,2\n3,NaN\n", "line 3, column y holds 'NaN'"),
        ("a.csv", "NaN,NaN\n1,2\n3,4\n", "line 1, column 1 holds 'NaN'"),
        ("a.csv", "x,y\n1,two\n3,4\n5,6\n", "line 2, column y holds 'two'"),
        ("a.csv", "x,y\n1,\n3,4\n5,6\n", "line 2, column y has a missing value"),
        ("a.csv", "x,y\n1\n3,4\n5,6\n", "line 2, column y has a missing value"),
        ("a.csv", "x,y\n1,2\n3,4,5\n5,6\n", "line 3: 3 cells"),
        ("a.csv", "x;y\n1.234;0,5\n", "one decimal mark"),
        ("a.csv", ",2\n3,4\n5,6\n", "line 1, column 1 has a missing value"),
        ("a.csv", "x,y\n", "no numbers"),
        ("a.csv", "1e300,1\n", "too large"),
        ("a.arff", ARFF + "1,?,p\n", "line 6, column y z has a missing value"),
        ("a.arff", ARFF + "1,2\n", "line 6: 2 values for 3"),
        ("a.arff", ARFF + "{9 1}\n", "sparse row"),
        ("a.arff", ARFF, "no numbers"),
        ("a.arff", "1,2\n", "no @data"),
        ("a.npy", "1,2\n", "not a whole .npy"),
        ("a.npy", np.array([[1, 2], [np.nan, 3]]), "row 2, column 1 is NaN"),
        ("a.npy", np.array([["a"]]), "holds text"),
        ("a.npy", np.zeros((2, 2, 2)), "3 dimensions"),
        ("a.npy", np.zeros((0, 2)), "no numbers"),
    ],
)
def test_a_bad_vector_file_gets_its_cause(tmp_path, name, content, cause):
    if isinstance(content, np.ndarray):
        np.save(tmp_path / name, content)
    else:
        saved(tmp_path, content, name)
    with pytest.raises(pagekin.PagekinError, match=cause):
        pagekin.cluster(vectors=tmp_path / name)


def test_vectors_need_no_workspace_and_scaling_matters(tmp_path, cli):
    np.save(tmp_path / "v.npy", np.array([[0, 0], [40, 0], [100, 0], [0, 1], [60, 1], [100, 1]], np.int16))
    found = []
    for options in ([], ["--no-scale"]):
        assert cli("cluster", "--vectors", "v.npy", "-k", 2, "--output", "out.csv", *options)[0] == 0
        found.append(
            "".join(row["cluster"] for row in csv.DictReader(io.StringIO((tmp_path / "out.csv").read_text())))
        )
    assert found == ["000111", "001011"]
    assert not (tmp_path / "pagekin-data").exists()


@pytest.mark.parametrize(
    "text",
    [
        "http://a.test/blog/1,post\n*/blog/*,other\n/v?id={id},video\nb.test,café\n",
        "\ufeffMy labels\n\nLabel;URL\nother;/blog/*\npost;a.test/blog/1\nvideo;*/v?id=*\ncafé;http://b.test/café\n",
        "Address\tSort\n/blog/{id}\tpost\n/blog/{slug}\tother\n/v?id=3\tvideo\nhttp://b.test/*\tcafé\n".encode(
            "cp1252"
        ),
        "label\npost\nother\nvideo\ncafé\n",
    ],
)
def test_labels_by_url_pattern_host_or_order(tmp_path, text, caplog):
    assert classes_of(URLS, [], saved(tmp_path, text)) == ["post", "other", "video", "café"]
    assert all("was read as" in message for message in caplog.messages)


def test_labels_that_match_nothing(tmp_path, caplog):
    with pytest.raises(pagekin.PagekinError, match=r"match no page.*http://a.test/blog/1"):
        classes_of(URLS, [], saved(tmp_path, "url,label\nhttp://c.test/,x\n"))
    with pytest.raises(pagekin.PagekinError, match="needs URLs with hosts"):
        classes_of(["doc:1"], [], "host")
    with pytest.raises(pagekin.PagekinError, match="2 labels, for 4 pages"):
        classes_of(URLS, [], saved(tmp_path, "x\ny\n"))
    assert classes_of(URLS, [], saved(tmp_path, "/typo/*,x\nb.test,y\n")) == [None, None, None, "y"]
    assert "1 of its rows label no page; the first is line 1" in caplog.text


@pytest.mark.parametrize("features", [None, "tags5", "structure"])
def test_exported_vectors_read_back_the_same_in_every_format(make_workspace, features):
    pages = [(url, html, f"it's 100% {label},\n{{x}}") for url, html, label in shop(article=6, product=5)]
    folder = make_workspace(pages)
    points = np.load(exported(folder, "vectors", "v.npy", features))
    for name in ("v.csv", "v.arff"):
        table = read_vectors(exported(folder, "vectors", name, features))
        assert np.array_equal(table.points, points)
        assert table.classes == [label for *_, label in pages]
    lines = exported(folder, "vectors", "v.jsonl", features).read_text().splitlines()
    assert [list(json.loads(line)["vector"].values()) for line in lines] == points.tolist()


def test_no_csv_carries_control_codes(make_workspace):
    folder = make_workspace([("http://a.test/", "<title>A\x1b[2J\x9bB</title><p>", "\x1b=1")])
    pagekin.cluster(workspace=folder)
    pagekin.rename_cluster(0, name="A\x1b[2J\x9bB", workspace=folder)
    assert "\n0,A[2JB,1," in exported(folder, "clusters", "c.csv").read_text()
    assert exported(folder, "vectors", "v.csv").read_text().endswith(",'=1\n")


@pytest.mark.parametrize(("name", "remedy"), [("v.jsonl", "as .npy, .arff or .csv"), ("v.npy.gz", "unzip")])
def test_an_export_that_cannot_be_read_back_is_named_for_what_it_is(make_workspace, tmp_path, name, remedy):
    pagekin.export("vectors", workspace=make_workspace(shop(article=3)), output=tmp_path / name)
    with pytest.raises(pagekin.PagekinError, match=remedy):
        read_vectors(tmp_path / name)


def test_exported_clusters(make_workspace):
    folder = make_workspace(shop(product=5, article=6))
    pagekin.cluster(workspace=folder)
    pagekin.rename_cluster(1, name="=1+1", workspace=folder)
    rows = list(csv.DictReader(io.StringIO(exported(folder, "clusters", "c.csv").read_text())))
    assert [(row["cluster"], row["name"], row["size"]) for row in rows] == [
        ("0", "Blog", "6"),
        ("1", "'=1+1", "5"),
    ]
    first = json.loads(exported(folder, "clusters", "c.jsonl").read_text().splitlines()[0])
    assert (first["pattern"], first["pattern_coverage"]) == ("/blog/{id}/{slug}", 1)
    assert np.load(exported(folder, "clusters", "c.npy")).tolist() == [1] * 5 + [0] * 6
    assert exported(folder, "clusters", "c.arff").read_text().count(",cluster1\n") == 5
