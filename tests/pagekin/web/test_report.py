import shutil

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from selectolax.lexbor import LexborHTMLParser

import pagekin
from analysis.page import Page
from analysis.page.outline import outline_of
from crawler.importing import Document
from crawler.model.outcomes import Outcome
from pagekin._web.schematic import HEIGHT, WIDTH, draw
from tests.crawling import add_tree, crawl_site
from tests.served import MARKUP, marked_up_pages, shop


def reported(folder):
    return LexborHTMLParser(pagekin.report(workspace=folder).read_text(encoding="utf-8"))


def said(node, selector):
    return [" ".join(found.text(separator=" ").split()) for found in node.css(selector)]


def cells(node, selector):
    return [said(row, "th, td") for row in node.css(f"{selector} tr")]


@pytest.fixture
def clustered(make_workspace):
    folder = make_workspace(shop())
    products, recipes = pagekin.cluster(workspace=folder).clusters
    pagekin.rename_cluster(products.id, name="goods", workspace=folder)
    pagekin.rename_cluster(recipes.id, name="jams", workspace=folder)
    return folder


def test_the_first_screen_and_the_cards(clustered):
    tree = reported(clustered)
    assert said(tree, "h1") == ["20 pages from shop.test, in 2 templates"]
    assert cells(tree, "#overview") == [
        ["goods", "/product/{id}", "12", "60%"],
        ["jams", "/recipe/{id}", "8", "40%"],
    ]
    assert said(tree, ".headlines li") == [
        "Missing descriptions on all 12 pages of “ goods ”, and elsewhere 20 pages"
    ]
    goods, jams = tree.css(".card")
    assert "body.buy" in said(goods, "code")
    assert said(jams, ".chips a") == ["Missing descriptions 8"]
    assert [a.attributes["href"][:25] for a in jams.css(".examples a")] == ["https://shop.test/recipe/"] * 3
    assert goods.css_first(".picture").html != jams.css_first(".picture").html
    ids = {node.id for node in tree.css("[id]")}
    assert {a.attributes["href"][1:] for a in tree.css("a[href^='#']")} <= {"", *ids}


def test_the_map_has_every_page_and_the_table_counts_pages_that_link(clustered):
    tree = reported(clustered)
    assert [len(island.css("circle")) for island in tree.css(".map g")] == [12, 8]
    assert "Fresh quince /product/4" in said(tree, ".map title")
    assert "sample" not in said(tree, "#map .lead")[0]
    assert cells(tree, "#links")[1:] == [["goods", "", "100"], ["jams", "100", ""]]


def test_labels_add_the_class_table_and_histograms(clustered, make_workspace, tmp_path):
    tree = reported(clustered)
    assert cells(tree, "#labels")[1:] == [["product", "12", ""], ["recipe", "", "8"]]
    assert said(tree, "#labels .key li") == ["product", "recipe"]
    assert len(tree.css("#labels figure")) == 12
    plain = make_workspace([page[:2] for page in shop()])
    pagekin.cluster(workspace=plain)
    assert not reported(plain).css("#labels")
    (tmp_path / "labels.csv").write_text("".join(f"{url},{label}\n" for url, _, label in shop()))
    pagekin.cluster(workspace=plain, labels=tmp_path / "labels.csv")
    assert cells(reported(plain), "#labels")[1:] == [["product", "12", ""], ["recipe", "", "8"]]


def test_one_dead_link_in_a_menu_is_one_line_with_its_pages(make_workspace):
    pages = [
        (url, html.replace("<footer>", '<a href="/a"></a><a href="/b"></a><footer>'))
        for url, html, _ in shop()
    ]
    dead = [
        Document(f"https://shop.test/{path}", outcome=Outcome.HTTP_ERROR, detail="HTTP 410") for path in "ab"
    ]
    folder = make_workspace([*pages, *dead])
    pagekin.cluster(workspace=folder)
    [group] = reported(folder).css("#broken_link details")
    assert said(group, "summary .figure") == ["12 of 12"]
    holders = "HTTP 410 Linked from 12 pages, such as /product/0 /product/1 /product/2"
    assert said(group, "li") == [f"/a {holders}", f"/b {holders}"]


def test_a_crawl_ends_with_its_report_which_tells_its_health(site, tmp_path):
    add_tree(site, 21)
    site.add_page("/", "/1", "/missing")
    result = pagekin.crawl(site.url, workspace=tmp_path / "w", delay=0)
    assert result.report == tmp_path / "w" / "report.html"
    speed, depth, outcomes, hosts = LexborHTMLParser(result.report.read_bytes()).css("#health .box")
    assert speed.css_first("polyline")
    assert cells(depth, "") == [["0", "", "1"], ["1", "", "1"], ["2", "", "4"], ["3", "", "16"]]
    assert [(row[0], row[2]) for row in cells(outcomes, "")[1:]] == [("stored", "22"), ("http_error", "1")]
    assert cells(hosts, "")[1:] == [[site.host, "22", "1", "0"]]


def test_the_speed_leaves_out_long_pauses(make_workspace):
    times = [1e9 + n / 2 + 86_400 * (n >= 50) for n in range(102)]
    folder = make_workspace(
        [Document(f"http://a.test/{t}", b"<p>", seconds=0.1, fetched_at=t) for t in times]
    )
    tree = reported(folder)
    assert said(tree, ".chart .axis") == ["start 50 s"]
    assert said(tree, "#health .box p")[0].startswith("2 on average")


def test_an_unfinished_crawl_says_so(site, tmp_path):
    add_tree(site, 21)
    crawl_site(tmp_path / "w", site, max_pages=2)
    assert "unfinished: 4 URLs still queued" in said(reported(tmp_path / "w"), "#overview .lead")[0]


@pytest.mark.parametrize(
    "page",
    [("https://a.test/", ""), ("https://a.test/", "<frameset>"), Document("doc:1", b"<p>x", doc_id="1")],
)
def test_one_page_before_and_after_clustering(make_workspace, page):
    folder = make_workspace([page])
    before = reported(folder)
    assert "pagekin cluster" in said(before, "#overview code")
    assert len(before.css(".map circle")) == 1
    pagekin.cluster(workspace=folder)
    assert len(reported(folder).css(".card")) == 1


def test_pages_stored_since_the_clustering_are_a_group_of_their_own(clustered, make_workspace):
    make_workspace({"https://shop.test/new": "<p>new", "https://shop.test/recipe/0": "<p>changed"}, clustered)
    rows = [(row[0], row[2]) for row in cells(reported(clustered), "#overview")]
    assert rows == [("goods", "12"), ("jams", "7"), ("not clustered yet", "2")]


def test_many_hosts_with_long_addresses_stay_small_and_every_cut_is_told(make_workspace):
    def page(n):
        host, title = f"https://h{n % 130}.test", f"<title>{'word ' * 200}</title>"
        return (
            f"{host}/{n}/{'x' * (270 if n % 3 else 1900)}",
            f"{title}<p class=k{'abc'[n % 130 % 3]}>{n}",
            f"c{n % 50}",
        )

    folder = make_workspace(map(page, range(3900)))
    pagekin.cluster(workspace=folder)
    tree = reported(folder)
    assert (folder / "report.html").stat().st_size < 5_000_000
    assert "100 largest of 130" in said(tree, "#templates .lead")[0]
    assert f"sample of {len(tree.css('.map circle')):,} of the 3,900 pages" in said(tree, "#map .lead")[0]
    assert "12 largest of 130" in said(tree, "#health")[0]
    assert "36 largest of 50 classes" in said(tree, "#labels")[0]


def test_crawled_text_stays_text(make_workspace):
    folder = make_workspace(marked_up_pages())
    pagekin.rename_cluster(pagekin.cluster(workspace=folder).clusters[0].id, name=MARKUP, workspace=folder)
    tree = reported(folder)
    assert len(tree.css("script")) == 1
    assert not tree.css("img, [onerror], [src]")
    assert all(a.attributes["href"].startswith(("#", "http://", "https://")) for a in tree.css("a"))
    assert "<img src=/planted" in said(tree, "#repeated_title q")[0]
    assert not {"\u202e", "\x1b"} & set(tree.html)


def test_the_command_and_its_refusals(clustered, cli, make_workspace, tmp_path):
    shutil.rmtree(clustered / "derived")
    code, out, err = cli("report", "-w", clustered, "--output", "new/mine.html")
    assert (code, out) == (0, "")
    assert "mine.html" in err
    assert "Next: pagekin serve" in err
    assert cli("report", "-w", clustered, "--output", "new")[0] == 0
    assert sorted(path.name for path in (tmp_path / "new").iterdir()) == ["mine.html", "report.html"]
    for arguments, wanted, words in (
        (["-w", clustered, "--output", "r.pdf"], 2, "end --output in .html"),
        (["-w", clustered, "--output", "-"], 2, "written to a file"),
        (["-w", clustered, "--output", "r.html.gz"], 2, "not .gz"),
        (["-w", clustered, "--output", "new/mine.html/r.html"], 1, "cannot be written"),
        (["-w", make_workspace([])], 1, "holds no pages"),
        (["-w", "absent"], 1, "absent"),
    ):
        code, _, err = cli("report", *arguments)
        assert (code, words in err, err.count("\n")) == (wanted, True, 1)
    assert not (tmp_path / "absent").exists()


TEXT = "<p>" + "word " * 200 + "</p>"


@pytest.mark.parametrize(
    ("html", "regions", "blocks"),
    [
        (
            f"<header><nav>a</nav></header><h1>t</h1>{TEXT}<footer>f</footer>",
            "header nav footer",
            "title text",
        ),
        (f"<div id=sidebar>s</div><h1>t</h1><pre>x</pre>{TEXT}", "left", "title code text"),
        (f"<div class=has-sidebar><h1>t</h1>{TEXT}<aside>s</aside></div>", "right", "title text"),
        ("<article><header><h1>t</h1></header><video></video></article>", "", "title video"),
        ("<div class=item><img><b>x</b></div>" * 5, "", "cards"),
        (
            "<table><tr><td><h1>t</h1><td><table><tr><td>1<td>2<tr><td>3<td>4</table></table>",
            "",
            "title table",
        ),
        ("<div hidden><h1>t</h1></div><input type=hidden><script>x</script>", "", ""),
        ("<div>" * 3000 + "deep", "", ""),
    ],
    ids=range(8),
)
def test_the_sketch_follows_the_markup(html, regions, blocks):
    outline = outline_of(Page.from_html(html, ""))
    assert outline.regions == set(regions.split())
    assert [block.kind for block in outline.blocks] == blocks.split()


TAGS = (
    "header nav aside footer main div table tr td ul li dl pre p h1 img video input a /div /table /ul /aside"
)


@settings(max_examples=150)
@given(st.lists(st.sampled_from([*(f"<{tag}>" for tag in TAGS.split()), "x", TEXT]), max_size=80))
def test_any_sketch_stays_in_its_frame(pieces):
    for shape in draw(outline_of(Page.from_html("".join(pieces), ""))):
        assert 0 <= shape.x < shape.x + shape.width <= WIDTH
        assert 0 <= shape.y < shape.y + shape.height <= HEIGHT
