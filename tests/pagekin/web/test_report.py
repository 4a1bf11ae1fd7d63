import json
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
from crawler.model.verdicts import Verdict
from crawler.storage.workspace import Workspace
from pagekin._web import row_lists
from pagekin._web.schematic import HEIGHT, WIDTH, draw
from tests.crawling import add_tree, crawl_site
from tests.reports import cells, listed, reported, said
from tests.served import MARKUP, marked_up_pages, shop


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
    assert said(tree, ".headlines li strong, .headlines .figure") == ["Missing descriptions", "20 pages"]
    assert "{id} stands for digits" in said(tree, "#overview")[0]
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


@pytest.fixture
def with_dead_links(make_workspace):
    """/a is in the footer of every product, and /b in one recipe."""
    pages = [
        (url, html.replace("<footer>", '<a href="/a"></a><footer>').replace("/product/7", "/b"))
        for url, html, _ in shop()
    ]
    dead = [
        Document(f"https://shop.test/{path}", outcome=Outcome.HTTP_ERROR, detail="HTTP 410") for path in "ab"
    ]
    folder = make_workspace([*pages, *dead])
    pagekin.rename_cluster(pagekin.cluster(workspace=folder).clusters[0].id, name="goods", workspace=folder)
    return folder


def test_one_dead_link_in_a_menu_is_one_cause_that_leads_to_all_its_pages(with_dead_links, cli):
    tree = reported(with_dead_links)
    frame, article = said(tree, "#broken_link .causes > li")
    assert frame.startswith("/a HTTP 410 in the frame of 1 template")
    assert frame.endswith("on 12 pages /product/0 /product/1 /product/2 and 9 more List all 12")
    assert article == "/b HTTP 410 on 1 page /recipe/7"
    assert [url for _, url, _ in listed(tree, "#broken_link .causes")] == [url for url, *_ in shop()][:12]
    [explained] = said(tree, "#broken_link .explained")
    assert "gets an error or no answer. To mend: Correct or remove the link" in explained
    exported = map(json.loads, cli("export", "findings", "-w", with_dead_links)[1].splitlines())
    rows = [(row["finding"], row["url"], row["target"] or "") for row in exported]
    assert sorted(listed(tree, "#findings")) == sorted(rows)


@pytest.mark.parametrize(
    ("limit", "room", "kept"), [("MOST_ROWS", 16, [5, 1, 5, 5]), ("MOST_PAGES", 3, [1, 1, 1])]
)
def test_beyond_the_limit_the_widest_causes_are_cut_and_the_export_is_named(
    with_dead_links, monkeypatch, limit, room, kept
):
    monkeypatch.setattr(row_lists, limit, room)
    tree = reported(with_dead_links)
    assert len(listed(tree, "#findings")) == sum(kept)
    assert len(listed(tree, "#broken_link")) == sum(kept[:2])
    assert f"at most {kept[0]} row" in said(tree, "#findings .lead")[0]
    assert "pagekin export findings" in said(tree, "#findings .lead > code")


def test_what_was_not_checked_does_not_pass_for_sound(clustered):
    tree = reported(clustered)
    [unchecked], [sound] = said(tree, "#not-checked"), said(tree, "#none-found")
    assert "imported, not crawled" in unchecked
    assert [kind in unchecked for kind in ("Broken links", "Orphans", "Missing titles")] == [
        True,
        True,
        False,
    ]
    assert [kind in sound for kind in ("Broken links", "Orphans", "Missing titles")] == [False, False, True]


def test_a_site_that_is_all_noindex_is_told_first(site, crawl):
    site.fallback = lambda request: '<meta name="robots" content="noindex"><a href="/a"></a><a href="/b"></a>'
    site.add("/b", status=404)
    tree = reported(crawl().folder)
    assert said(tree, "#overview .notice")[0].startswith("The whole site is noindex.")
    assert [box.id for box in tree.css(".finding")][:2] == ["site_noindex", "broken_link"]


def test_the_verdicts_of_rendering_are_shown(clustered, monkeypatch):
    verdict = Verdict(
        1, "https://shop.test/product/3", "", 0, frozenset(), True, "<b>12 more links", 12, 11, 10
    )
    monkeypatch.setattr(Workspace, "render_verdicts", lambda _: [verdict])
    assert said(reported(clustered), "#rendering li") == [
        "Rendered: pages like /product/3 (“ goods ”) "
        "11 of 12 visits went through the browser, which changed 10: <b>12 more links"
    ]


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


def test_a_part_of_a_site_does_not_pass_for_the_whole(site, tmp_path):
    add_tree(site, 21)
    crawl_site(tmp_path / "w", site, max_pages=2)
    pagekin.cluster(workspace=tmp_path / "w")
    tree = reported(tmp_path / "w")
    assert "only part of the site: 4 URLs are still unread" in said(tree, "#partial")[0]
    assert said(tree, "#overview h2")[0] == "Templates among the pages read"
    assert "%" not in "".join(said(tree, "#overview .figure, .about > p"))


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
    assert not any("alert" in script.text() for script in tree.css("script[type=module], script:not([type])"))
    assert len(tree.css("script")) == 4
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
