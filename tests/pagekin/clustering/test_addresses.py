"""In a crawl, URLs and the places that link to a page are evidence of its template."""

import pytest

import pagekin
from tests.crawling import crawl_site
from tests.loopback_site import page

FRAME = "".join(f"<div class=frame-{letter}>.</div>" for letter in "ghijklmnop")
ADDED = "<aside class=byline><h2>Posted</h2></aside>"


def templates_of(folder, paths):
    pagekin.cluster(workspace=folder)
    clusters = {row.url: row.cluster for row in pagekin.pages(workspace=folder)}
    return {cluster for url, cluster in clusters.items() if url.endswith(tuple(paths))}


def two_kinds(first, second, added):
    html = f"<title>A site</title>{FRAME}<main>{{}}</main>"
    pages = {first.format(n): html.format("") for n in range(30)}
    return pages | {second.format(n): html.format(added) for n in range(30, 60)}


@pytest.mark.parametrize(
    ("first", "second", "hubs", "added", "count"),
    [
        ("/{}", "/{}", ("/a/list", "/a/more"), ADDED, 1),
        ("/help/{}", "/news/{}", ("/a/list", "/a/more"), ADDED, 2),
        ("/{}", "/{}", ("/help/list", "/news/list"), ADDED, 2),
        ("/help/{}", "/news/{}", ("/help/list", "/news/list"), "", 1),
    ],
    ids=["markup alone", "URLs", "links", "one template in two sections"],
)
def test_addresses_tip_a_close_case(tmp_path, site, first, second, hubs, added, count):
    pages = two_kinds(first, second, added)
    paths = list(pages)
    site.routes.update(pages | {"/": page(*hubs), hubs[0]: page(*paths[:30]), hubs[1]: page(*paths[30:])})
    crawl_site(tmp_path / "w", site)
    assert len(templates_of(tmp_path / "w", paths)) == count


def test_the_urls_of_imported_pages_are_no_evidence(make_workspace):
    pages = two_kinds("http://a.test/help/{}", "http://a.test/news/{}", ADDED)
    assert len(templates_of(make_workspace(pages), pages)) == 1
