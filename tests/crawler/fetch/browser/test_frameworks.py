"""React, Vue, docsify and Swagger UI, in one crawl with --render auto."""

import json

import pytest

import pagekin
from crawler.storage.workspace import Workspace
from tests.crawling import crawl_site
from tests.frameworks import HOW_TO_INSTALL, PACKAGES, REACT_SHELL, bundle
from tests.loopback_site import Site, response

API = {
    "openapi": "3.0.0",
    "info": {"title": "Kennel API", "version": "1"},
    "paths": {"/dogs": {"get": {"summary": "List every dog", "responses": {}}}},
}
SEEDS = "/shop/1", "/notes/", "/docs/", "/swagger/"


def add_frameworks(site):
    def script(path, code):
        site.add(path, code, headers={"Content-Type": "text/javascript"})

    script("/shop.js", bundle("react_shop.jsx"))
    for number in range(1, 6):
        product = {
            "name": f"Kettle {number}",
            "paragraphs": ["Boils."],
            "links": [f"/shop/{min(5, number + 1)}"],
        }
        site.routes[f"/shop/{number}"] = REACT_SHELL
        site.routes[f"/api/shop/{number}"] = json.dumps(product)

    script("/notes.js", bundle("vue_notes.js"))
    site.routes["/notes/"] = '<div id="app"></div><script src="/notes.js"></script>'
    site.routes["/notes/about.txt"] = "Written in haste"

    script("/docsify.js", (PACKAGES / "docsify/dist/docsify.min.js").read_bytes())
    site.routes["/docs/"] = (
        '<div id="app"></div><script>$docsify = {}</script><script src="/docsify.js"></script>'
    )
    site.routes["/docs/README.md"] = "# Welcome\n\n## Start\n\nRead [the guide](guide.md#steps)."
    site.routes["/docs/guide.md"] = "# Guide\n\n## Steps\n\nTurn the crank. [Back](/)"

    script("/swagger.js", (PACKAGES / "swagger-ui-dist/swagger-ui-bundle.js").read_bytes())
    site.routes[
        "/swagger/"
    ] = """<meta charset="utf-8"><div id="swagger-ui"></div><script src="/swagger.js"></script>
        <script>onload = () => SwaggerUIBundle({url: "/api.json", dom_id: "#swagger-ui"})</script>"""
    site.routes["/api.json"] = response(json.dumps(API), headers={"Content-Type": "application/json"})


@pytest.fixture(scope="module")
def crawls(tmp_path_factory):
    """The site, and what it gave without a browser and then with one."""
    if not PACKAGES.is_dir():
        pytest.skip(f"needs the frameworks: {HOW_TO_INSTALL}")
    site, folder = Site(), tmp_path_factory.mktemp("frameworks") / "crawl"
    add_frameworks(site)
    plain = crawl_site(folder, site, *SEEDS)
    yield site, plain, crawl_site(folder, site, *SEEDS, render="auto", per_host=2)
    site.close()


def test_without_a_browser_all_are_flagged_as_shells(crawls):
    _, plain, _ = crawls
    assert {path for path, page in plain.pages.items() if page.shell and not page.rendered} == set(SEEDS)


def test_each_route_is_one_page_with_its_own_text(crawls):
    *_, crawled = crawls
    texts = {
        **{f"/shop/{number}": f"Kettle {number}" for number in range(1, 6)},
        **{"/notes/": "All notes", "/notes/#/note/1": "Note number 1", "/notes/#/note/2": "Note number 2"},
        **{"/notes/#/about": "Written in haste", "/docs/": "Welcome", "/docs/#/guide": "Turn the crank"},
        "/swagger/": "List every dog",
    }
    assert crawled.stored == set(texts)
    for path, text in texts.items():
        assert text in crawled.html[path]
        assert crawled.pages[path].rendered


def test_scripts_are_asked_for_once_and_pictures_never(crawls):
    site, *_ = crawls
    assert site.asked().count("/shop.js") == site.asked().count("/docsify.js") == 1
    assert not [path for path in site.asked() if path.endswith((".png", ".ico")) or "#" in path]


def test_routes_are_links_with_their_text(crawls):
    site, _, crawled = crawls
    with Workspace.open(crawled.folder) as workspace:
        assert (f"{site.url}/notes/#/note/1", "to /note/1") in workspace.parsed(
            crawled.pages["/notes/"]
        ).anchors
    verdicts = pagekin.status(workspace=crawled.folder).verdicts
    assert [verdict.needs_browser for verdict in verdicts] == [True] * 4
