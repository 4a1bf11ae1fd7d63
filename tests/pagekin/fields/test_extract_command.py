import csv
import json
from pathlib import Path

import pytest

import pagekin
from crawler.importing import Document, add_documents
from tests.book_shop import ORIGIN, book, book_page, shelf_page, shop
from tests.served import MARKUP, served

EXAMPLE = {"url": f"{ORIGIN}/book/1", "fields": {"name": book(1)["title"], "cost": book(1)["price"]}}


@pytest.fixture(scope="module")
def books(tmp_path_factory):
    folder = tmp_path_factory.mktemp("books") / "data"
    add_documents(folder, (Document(url, html.encode(), []) for url, html in shop().items()))
    pagekin.cluster(workspace=folder)
    return folder


@pytest.fixture
def extract(cli, books):
    def run(*options, workspace=books):
        code, output, errors = cli("extract", "-w", workspace, *options)
        assert code == 0, errors
        return [json.loads(line) for line in output.splitlines()], errors

    return run


def test_with_no_option_each_template_has_its_own_fields(extract):
    rows, _ = extract()
    assert [list(row) for row in rows] == [["url", "cluster", "fields"]] * 32
    assert all(rows[n]["fields"].items() >= book(n).items() for n in range(24))
    assert "isbn" not in rows[-1]["fields"]


def test_fields_shows_names_rates_examples_and_selectors(cli, books):
    _, output, errors = cli("fields", "-w", books, "--match", "/book/")
    [line] = [line for line in output.splitlines() if line.startswith("translator")]
    assert line.split()[1] == "33%"
    assert book(0)["translator"] in line
    assert line.endswith('th:contains("Translator") + td')
    assert "Next: pagekin extract --match /book/ --output" in errors


def test_a_split_kind_keeps_its_columns_and_one_example_reaches_all_of_it(make_workspace):
    folder = make_workspace(shop())
    assert len(pagekin.cluster(workspace=folder, method="kmeans", features="tags", k=5).clusters) == 5
    rows = list(pagekin.extract(workspace=folder, examples=[EXAMPLE]))
    assert len({row["cluster"] for row in rows}) > 1
    assert [row["fields"] for row in rows] == [
        {"name": book(n)["title"], "cost": book(n)["price"]} for n in range(24)
    ]
    assert (
        len({tuple(row["fields"]) for row in pagekin.extract(workspace=folder) if "/book/" in row["url"]})
        == 1
    )


def test_pages_stored_since_the_clustering_are_told_by_their_signs(make_workspace):
    folder = make_workspace(shop())
    pagekin.cluster(workspace=folder)
    make_workspace({f"{ORIGIN}/book/{n}": book_page(n) for n in range(24, 80)}, folder)
    rows = [row for row in pagekin.extract(workspace=folder) if "/book/" in row["url"]]
    assert [row["fields"]["isbn"] for row in rows] == [book(n)["isbn"] for n in range(80)]


def test_selectors(extract):
    rows, errors = extract(
        "--field",
        "who=.author a",
        "--field",
        "image=img.cover@src",
        "--field",
        "x=.typo",
        "--match",
        "/book/[12]$",
    )
    assert [row["fields"] for row in rows] == [
        {"who": book(1)["author"][0], "image": book(1)["cover"], "x": None},
        {"who": book(2)["author"], "image": book(2)["cover"], "x": None},
    ]
    assert "The field x is empty in every row" in errors


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        (["--field", "a=p["], "is not a CSS selector"),
        (["--field", ".price"], "needs a name and a selector"),
        (["--field", "a=p", "--field", "a=b"], "names a twice"),
        (["--field", "a=p", "--tables"], "give one of them"),
        (["--each", "li"], "name their fields"),
        (["--output", "a.xlsx"], "choose --format"),
    ],
)
def test_bad_options_are_refused_before_the_workspace_is_opened(cli, options, cause):
    code, _, errors = cli("extract", "-w", "nowhere", *options)
    assert (code, cause in errors) == (2, True), errors


def test_records_from_a_single_page_and_with_own_selectors(extract, make_workspace):
    rows, _ = extract("--records", workspace=make_workspace({f"{ORIGIN}/shelf/0": shelf_page(0)}))
    assert [row["fields"]["cost"] for row in rows] == [book(n)["price"] for n in range(6)]
    for items in ["--records"], ["--each", ".card"]:
        rows, _ = extract(*items, "--field", "name=h3", "--match", "/shelf/")
        assert [row["fields"] for row in rows] == [{"name": book(n)["title"]} for n in range(48)]


def test_tables_in_csv_keep_formulas_as_text(extract, make_workspace):
    pages = {f"{ORIGIN}/{n}": f"<table><tr><th>url<th>={n}<tr><td>=1+1<td>b</table>" for n in "xy"}
    extract("--tables", "-o", "t.csv", workspace=make_workspace(pages))
    assert list(csv.reader(Path("t.csv").read_text().splitlines())) == [
        ["url", "cluster", "table", "fields.url", "'=x", "'=y"],
        [f"{ORIGIN}/x", "", "1", "'=1+1", "b", ""],
        [f"{ORIGIN}/y", "", "1", "'=1+1", "", "b"],
    ]


def test_typed_parquet(extract):
    parquet = pytest.importorskip("pyarrow.parquet", reason="needs the parquet extra")
    extract("--typed", "--match", "/book/", "-o", "t.parquet")
    row, own = parquet.read_table("t.parquet").to_pylist()[2], book(2)
    expected = {
        "price": float(own["price"][1:]),
        "price_currency": "GBP",
        "pages": 126,
        "published": "1992-03-03",
    }
    assert row.items() >= (expected | {"isbn": own["isbn"], "author": own["author"]}).items()


@pytest.mark.parametrize(
    "options", [[], ["--records", "--match", "/shelf/"], ["--examples", "examples.jsonl"]]
)
def test_saved_rules_give_the_same_rows(cli, extract, books, options):
    Path("examples.jsonl").write_text(json.dumps(EXAMPLE, indent=2))
    assert cli("fields", "-w", books, "-o", "rules.toml", *options)[0] == 0
    rows, errors = extract("--rules", "rules.toml")
    assert rows == extract(*options)[0]
    assert "may have changed" not in errors


def test_rules_warn_of_a_redesign(cli, books, make_workspace):
    pagekin.fields(workspace=books, output="rules.toml")
    later = make_workspace(shop(60, price_class="amount"))
    code, _, errors = cli("extract", "-w", later, "--rules", "rules.toml", "--strict")
    [warning] = [line for line in errors.splitlines() if "may have changed" in line]
    assert code == 3
    assert "price" in warning
    assert "0% of 60 rows, down from 100%" in warning
    elsewhere = make_workspace({f"{ORIGIN}/new/1": "<p>All new"})
    assert "No page fits" in cli("extract", "-w", elsewhere, "--rules", "rules.toml")[2]


def test_the_first_format_of_rules_is_read(extract):
    """Users keep these files, so this one must never need a change."""
    Path("rules.toml").write_text("""version = 1
        [[template]]
        name = "books"
        host = "books.test"
        path = "/book/{id}"
        signs = ["h1", ".gone", ".facts"]
        [template.fields]
        title = "h1"
        pages = { css = "p", after = "Pages:", before = "Published:", fill = 1.0 }
        year = { css = "p", after = "Published:", split = " ", part = -1 }
        sku = { css = ".sku", or = [{ json_ld = "Book.sku" }], many = "auto" }
        by = { css = ".author a", many = true }""")
    rows, _ = extract("--rules", "rules.toml")
    own = book(23)
    assert len(rows) == 24
    assert rows[-1]["fields"] == {
        "title": own["title"],
        "pages": own["pages"],
        "year": "2013",
        "sku": own["sku"],
        "by": own["author"],
    }


@pytest.mark.parametrize(
    ("option", "text", "cause"),
    [
        ("--rules", "version = 2", "upgrade"),
        ("--rules", "title = h1", "is not TOML"),
        (
            "--rules",
            "[[template]]\nfields.a = { ccs = 'p' }",
            "field a: there is no key 'ccs'; did you mean css?",
        ),
        ("--rules", "[[template]]\nfields.a = 'p['", "field a: 'p[' is not a CSS selector"),
        ("--rules", "[[template]]\nfields.a = { css = 'p', fill = 90 }", "from 0 to 1"),
        ("--examples", "\n\n{'url': 1}", "line 3, is not JSON"),
        ("--examples", '{"url": "https://books.test/no", "fields": {"a": "b"}}', "crawl or import it first"),
        (
            "--examples",
            '{"url": "https://books.test/book/1", "fields": {"a": "Prnt"}}',
            "nearest text there is 'Print'",
        ),
    ],
)
def test_a_bad_file_is_named_with_its_cause(cli, books, option, text, cause):
    Path("given").write_text(text)
    code, _, errors = cli("extract", "-w", books, option, "given", "-o", "rows.csv")
    assert code
    assert cause in errors
    assert not Path("rows.csv").exists()


def test_hostile_text_stays_text_in_rules(make_workspace, tmp_path):
    text = MARKUP.replace("<", "&lt;")
    folder = make_workspace(
        {f"{ORIGIN}/{n}": f'<h1>{text} {n}</h1><p>It\'s "a\\b": {n}</p>' for n in range(4)}
    )
    pagekin.fields(workspace=folder, output=tmp_path / "rules.toml")
    rows = list(pagekin.extract(workspace=folder, rules=tmp_path / "rules.toml"))
    assert rows[3]["fields"] == {"title": f"{MARKUP} 3", "its_a_b": "3"}


def test_the_report_and_the_server_show_the_fields(books, tmp_path):
    report = pagekin.report(workspace=books, output=tmp_path / "report.html").read_text()
    assert "<code>isbn</code>" in report
    cluster = next(iter(pagekin.extract(workspace=books)))["cluster"]
    with served(books) as server:
        assert f'href="/templates/{cluster}/table"' in server.get(f"/templates/{cluster}").text
        assert book(0)["isbn"] in server.get(f"/templates/{cluster}/table").text
        download = server.get(f"/templates/{cluster}/table.csv")
        assert server.get("/templates/99/table.csv").status == 404
    assert "attachment" in download.headers["Content-Disposition"]
    assert next(csv.DictReader(download.text.splitlines(keepends=True)))["isbn"] == book(0)["isbn"]


def test_an_example_may_have_entities_and_accents_written_apart(make_workspace):
    names = ["Café & Bar", "Pie & Mash", "Zoë's"]
    workspace = make_workspace({f"{ORIGIN}/{n}": f"<h1>{name}</h1>" for n, name in enumerate(names)})
    examples = [{"url": f"{ORIGIN}/0", "fields": {"name": "Cafe\u0301 &amp; Bar"}}]
    assert [row["fields"]["name"] for row in pagekin.extract(workspace=workspace, examples=examples)] == names
