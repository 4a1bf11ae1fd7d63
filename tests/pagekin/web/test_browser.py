"""The report and the search page in headless Chromium. Any console error or outside request fails a test."""

import csv
import shutil
from contextlib import closing, contextmanager

import pytest

import pagekin
from crawler.importing import Document
from crawler.model.outcomes import Outcome
from crawler.storage.workspace import Workspace
from pagekin._search.usage import clicks_for
from tests.served import MARKUP, marked_up_pages, served, shop

FLAGS = [
    *("--disable-gpu", "--disable-quic", "--disable-background-networking", "--disable-component-update"),
    *("--disable-sync", "--no-proxy-server", "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"),
]
OVERFLOWS = "document.documentElement.scrollWidth > innerWidth"


@pytest.fixture(scope="module")
def browser():
    program = shutil.which("chromium") or pytest.skip("needs chromium on the PATH")
    api = pytest.importorskip("playwright.sync_api", reason="needs playwright")
    with api.sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program, args=FLAGS)


@contextmanager
def tab(browser, *allowed, width=1280, **options):
    """Requests that start with none of `allowed` are stopped, and fail the test."""
    complaints = []

    def gate(route):
        if route.request.url.startswith(allowed):
            route.continue_()
        else:
            complaints.append(route.request.url)
            route.abort()

    with browser.new_context(viewport={"width": width, "height": 800}, **options) as context:
        context.route("**/*", gate)
        page = context.new_page()
        page.on(
            "console",
            lambda message: message.type in ("error", "warning") and complaints.append(message.text),
        )
        page.on("pageerror", lambda error: complaints.append(error))
        page.on("dialog", lambda dialog: (complaints.append(dialog.message), dialog.dismiss()))
        yield page
    assert complaints == []


@pytest.fixture(scope="module")
def demo(tmp_path_factory):
    return pagekin.demo(workspace=tmp_path_factory.mktemp("demo"))


@pytest.fixture
def odd(make_workspace):
    long = [
        (f"https://{'h' * 60}.test/{'x' * 500}{n}", f"<title>{'odd' * 200}</title><pre>odd {n}") for n in "12"
    ]
    folder = make_workspace([*marked_up_pages(), *long])
    pagekin.rename_cluster(pagekin.cluster(workspace=folder).clusters[0].id, name=MARKUP, workspace=folder)
    return folder


def test_the_report_opens_offline_and_hovering_names_a_page(browser, demo):
    address = demo.report.resolve().as_uri()
    with tab(browser, address, offline=True) as page:
        page.goto(address)
        for part in page.locator("#overview .box").all():
            box = part.bounding_box()
            assert box["y"] + box["height"] < 800
        dot = page.locator(".map g circle").first
        title = dot.text_content().splitlines()[0]
        dot.hover()
        assert page.locator(".tip strong").inner_text() == title != ""
        page.locator(".headlines a").first.click()
        assert page.locator(":target h3").inner_text() == "Broken links"
        assert "HTTP 404" in page.locator(":target .causes").first.inner_text()


@pytest.fixture
def troubled(make_workspace):
    """450 pages link to /café, each of the first twelve to a dead URL of its own, and two are titled as a formula."""
    dead = ["caf%C3%A9", *(f"gone-{n}" for n in range(12))]
    titles = ['=1+1, "é"'] * 2 + [f"Page {n}" for n in range(2, 450)]
    pages = [
        (f"https://a.test/p{n}", f'<title>{title}</title><a href="/café">{n}</a><a href="/gone-{n}"></a>')
        for n, title in enumerate(titles)
    ]
    ends = [
        Document(f"https://a.test/{path}", outcome=Outcome.HTTP_ERROR, detail="HTTP 404") for path in dead
    ]
    return pagekin.report(workspace=make_workspace([*pages, *ends])).as_uri()


def downloaded(page):
    with page.expect_download() as download:
        page.keyboard.press("Enter")
    with download.value.path().open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


def test_every_page_of_a_cause_is_listed_filtered_and_downloaded_by_keyboard(browser, troubled):
    with tab(browser, troubled, offline=True) as page:
        page.goto(troubled)
        tab_to(page, "#broken_link .causes .opens")
        page.keyboard.press("Enter")
        page.get_by_text("450 rows; the first 200 are shown").wait_for()
        page.keyboard.press("Tab")
        rows = downloaded(page)
        assert [row["url"] for row in rows] == [f"https://a.test/p{n}" for n in range(450)]
        assert {(row["finding"], row["target"], row["cause"]) for row in rows} == {
            ("broken_link", "https://a.test/caf%C3%A9", "1")
        }
        page.locator("#list-more").press("Enter")
        assert page.locator("#list tbody tr").count() == 450
        page.fill("#list-filter", "CAFÉ p44")
        assert page.locator("#list-count").inner_text() == "11 of 450 rows."
        page.locator("#list-close").press("Enter")
        assert page.locator(":focus").inner_text() == "List all 450"
        page.locator("#findings .opens").first.press("Enter")
        page.keyboard.type("repeated")
        page.get_by_text("2 of ").last.wait_for()
        page.keyboard.press("Tab")
        assert [row["detail"] for row in downloaded(page)] == ['\'=1+1, "é"'] * 2


def test_print_loses_no_row(browser, troubled):
    pdfium = pytest.importorskip("pypdfium2", reason="needs pypdfium2")

    def printed():
        with closing(pdfium.PdfDocument(page.pdf())) as document:
            return set(" ".join(sheet.get_textpage().get_text_bounded() for sheet in document).split())

    with tab(browser, troubled) as page:
        page.goto(troubled)
        assert not page.locator("#broken_link").get_by_text("/gone-9").is_visible()
        assert {f"/gone-{n}" for n in range(12)} <= printed()
        page.locator("#broken_link .causes .opens").first.click()
        page.locator("#list tbody tr").first.wait_for()
        assert {f"/p{n}" for n in range(450)} <= printed()


def test_the_map_names_its_pages_to_a_finger_and_to_the_keyboard(browser, make_workspace):
    folder = make_workspace(shop())
    pagekin.cluster(workspace=folder)
    address = pagekin.report(workspace=folder).as_uri()
    with tab(browser, address, width=340, has_touch=True) as page:
        page.goto(address)
        page.locator(".map circle").nth(4).tap()
        assert (page.url, page.locator("#chosen strong").inner_text()) == (address, "Fresh quince")
        page.locator("#enlarge").tap()
        assert page.locator(".map text").first.is_visible()
        assert not page.evaluate(OVERFLOWS)
        for key, path in ("ArrowRight", "/product/5"), ("ArrowDown", "/recipe/0"):
            page.locator(".map-frame").press(key)
            assert page.locator("#chosen a").get_attribute("href") == f"https://shop.test{path}"


def test_the_report_fits_a_phone_and_follows_the_dark_setting(browser, odd):
    address, colours = pagekin.report(workspace=odd).as_uri(), []
    for scheme, width in ("light", 340), ("dark", 1000):
        with tab(browser, address, width=width, color_scheme=scheme) as page:
            page.goto(address)
            page.locator(".map g circle").first.hover()
            assert not page.evaluate(OVERFLOWS)
            page.locator("#findings .opens").first.click()
            page.locator("#list tbody").get_by_text("<script>alert(1)").first.wait_for()
            assert page.locator("#list :is(img, script, a:not([href^=http]))").count() == 0
            assert page.locator("#list-rows").evaluate("rows => rows.scrollWidth <= rows.clientWidth")
            colours.append(page.evaluate("getComputedStyle(document.body).backgroundColor"))
    light, dark = (int(colour[4:].split(",")[0]) for colour in colours)
    assert dark < 50 < 200 < light


def tab_to(page, selector):
    for _ in range(40):
        if page.locator(f"{selector}:focus").count():
            return
        page.keyboard.press("Tab")
    pytest.fail(f"the keyboard cannot reach {selector}")


def enter(page):
    with page.expect_navigation():
        page.keyboard.press("Enter")


def test_search_click_and_rename_by_keyboard_without_javascript(browser, make_workspace, site):
    folder = make_workspace(shop(site.url))
    pagekin.cluster(workspace=folder)
    site.fallback = lambda request: '<link rel="icon" href="data:,"><h1>The live page</h1>'
    with served(folder) as server, tab(browser, server.url, site.url, java_script_enabled=False) as page:
        page.goto(server.url)
        tab_to(page, "[name=q]")
        page.keyboard.type("quince jam")
        enter(page)
        tab_to(page, ".hits h3 a")
        enter(page)
        assert (page.url, page.locator("h1").inner_text()) == (f"{site.url}/recipe/4", "The live page")
        assert "referer" not in site.requests[0].headers
        page.goto(f"{server.url}/templates")
        tab_to(page, ".card h3 a")
        enter(page)
        tab_to(page, "[name=name]")
        page.keyboard.type("Fruit crates")
        enter(page)
        assert page.locator("h1").inner_text() == "Fruit crates"
    with Workspace.open(folder) as workspace:
        assert clicks_for(workspace, "quince jam").total() == 1


def test_the_demo_can_be_searched_after_its_sites_are_gone(browser, demo):
    with served(demo.status.workspace) as server, tab(browser, server.url) as page:
        page.goto(f"{server.url}/search?q=brakes")
        page.keyboard.press("/")
        page.keyboard.type("sourdough")
        enter(page)
        with page.expect_navigation():
            page.get_by_label("Why this rank").click()
        assert "Final order" in page.locator("#stages").inner_text()
        with page.expect_navigation():
            page.locator(".hits h3 a").first.click()
        assert "sourdough" in page.locator(".prose").inner_text()


def test_odd_pages_run_nothing_and_fit_a_phone(browser, odd):
    with served(odd) as server, tab(browser, server.url, width=340) as page:
        for path in "/", "/templates", "/templates/0", "/templates/1", "/search?q=odd&explain=1&topics=1":
            page.goto(server.url + path)
            assert not page.evaluate(OVERFLOWS), path
        with page.expect_navigation():
            page.locator(".stored").first.click()
        assert "<script>alert(1)</script>" in page.locator("h1").inner_text()
        assert not page.evaluate(OVERFLOWS)


def test_a_form_on_another_site_cannot_rename(browser, make_workspace, site):
    folder = make_workspace(shop())
    name = pagekin.cluster(workspace=folder).clusters[0].name
    with served(folder) as server, browser.new_context() as context:
        site.add(
            "/", f'<form method=post action="{server.url}/templates/0"><button name=name value=x>Go</button>'
        )
        page = context.new_page()
        page.goto(site.url)
        with page.expect_navigation() as sent:
            page.click("button")
        assert sent.value.status == 403
        assert server.get("/api/clusters").json["clusters"][0]["name"] == name


def test_the_box_suggests_as_one_types(browser, make_workspace):
    with served(make_workspace(shop())) as server, tab(browser, server.url) as page:
        page.goto(server.url)
        page.get_by_role("combobox", name="Words to search for").press_sequentially("fresh qui")
        page.get_by_role("option", name="fresh quince").wait_for()
        page.keyboard.press("ArrowDown")
        enter(page)
        assert page.locator(".hits h3").first.inner_text().startswith("Fresh quince")
        page.fill("[name=q]", "mel")
        with page.expect_navigation():
            page.get_by_role("option", name="melon").click()
        assert page.input_value("[name=q]") == "melon"


def test_back_and_reload_show_the_controls_of_the_results_on_view(browser, make_workspace):
    def controls():
        return (
            page.input_value("[name=q]"),
            page.input_value("[name=ranker]"),
            page.is_checked("[name=explain]"),
        )

    with served(make_workspace(shop())) as server, tab(browser, server.url) as page:
        page.goto(f"{server.url}/search?q=plum")
        page.select_option("[name=ranker]", "bm25")
        page.fill("[name=q]", "zz")
        with page.expect_navigation():
            page.get_by_label("Why this rank").click()
        assert controls() == ("zz", "bm25", True)
        page.go_back()
        assert controls() == ("plum", "default", False)
        page.fill("[name=q]", "zz")
        page.reload()
        assert controls() == ("plum", "default", False)


def test_a_click_after_a_restart_counts_and_leads_to_the_section(browser, make_workspace, site):
    html = '<link rel="icon" href="data:,"><title>Trains</title><h1>Trains</h1><h2 id="fares">Fares</h2><p>Two pounds.'
    site.add("/trains", html)
    folder = make_workspace({f"{site.url}/trains": html})
    with tab(browser, "http://127.0.0.1:") as page:
        with served(folder) as server:
            page.goto(f"{server.url}/search?q=pounds")
        with served(folder, server.port), page.expect_navigation():
            page.get_by_role("link", name="Trains › Fares").click()
        assert (page.url, page.locator(":target").inner_text()) == (f"{site.url}/trains#fares", "Fares")
    with Workspace.open(folder) as workspace:
        assert clicks_for(workspace, "pounds").total() == 1
