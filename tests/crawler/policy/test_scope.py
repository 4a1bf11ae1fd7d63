import pytest

from crawler.model.options import CrawlOptions
from crawler.policy.scope import Scope
from tests.crawling import add_tree
from tests.loopback_site import page

SEED = "http://www.a.co.uk/docs/index.html"
URLS = {
    "inside": "https://www.a.co.uk/docs/x/y",
    "folder": "http://www.a.co.uk/docs",
    "sibling": "http://www.a.co.uk/docs-old/",
    "port": "http://www.a.co.uk:81/docs/",
    "subdomain": "http://shop.a.co.uk/",
    "stranger": "http://b.co.uk/docs/",
}


@pytest.mark.parametrize(("kind", "count"), [("path", 2), ("host", 3), ("domain", 5), ("any", 6)])
def test_each_scope_holds_the_one_before(kind, count):
    scope = Scope(CrawlOptions(seeds=(SEED,), scope=kind))
    assert [name for name, url in URLS.items() if scope.contains(url)] == list(URLS)[:count]


def test_a_seed_that_turns_out_to_be_a_folder_is_the_path(site, crawl):
    site.add_redirect("/a/docs", "/a/docs/")
    site.add_page("/a/docs/", "in", "../out")
    crawl("/a/docs", scope="path")
    assert site.asked() == ["/a/docs", "/a/docs/", "/a/docs/in"]


def test_include_and_exclude_leave_a_reason_and_spare_the_seed(site, crawl):
    site.add_page("/", "/blog/1", "/blog/draft", "/shop")
    site.fallback = lambda request: page() if "blog" in request.path else None
    outcomes = crawl(include="/blog/", exclude=["draft$"]).outcomes
    assert outcomes == {"/": "stored", "/blog/1": "stored", "/blog/draft": "excluded", "/shop": "excluded"}
    assert site.asked() == ["/", "/blog/1"]


def test_a_wider_scope_follows_the_links_already_stored(site, make_site, crawl):
    other = make_site()
    site.add_page("/", f"{other.url}/")
    other.add_page("/")
    assert crawl().stored == {"/"}
    assert crawl(scope="any").stored == {"/", f"{other.url}/"}
    assert site.asked() == ["/"]


def test_max_pages_is_exact_and_wastes_no_request(site, crawl):
    paths = add_tree(site, 150)
    del site.routes["/6"]
    assert len(crawl(max_pages=37, per_host=16).stored) == 37
    assert len(site.asked()) == 38
    site.add_page("/6", "/22", "/23", "/24", "/25")
    assert len(crawl().stored) == 37
    assert crawl(forget="max-pages", retry_failed=True).stored == paths


def test_depth_is_the_shortest_way_even_when_that_way_is_slow(site, crawl):
    site.add_page("/", "/slow", "/a")
    site.routes["/slow"] = lambda request: site.closing.wait(0.4) or page("/target")
    site.add_page("/a", "/b")
    site.add_page("/b", "/target")
    site.add_page("/target", "/leaf")
    site.add_page("/leaf", "/beyond")
    site.add_page("/beyond")
    outcomes = crawl(max_depth=3, per_host=8).outcomes
    assert (outcomes["/leaf"], outcomes["/beyond"]) == ("stored", "beyond_max_depth")
    assert crawl(max_depth=4).outcomes["/beyond"] == "stored"


def test_a_feed_can_be_excluded(site, crawl):
    site.routes["/"] = '<link rel="alternate" type="application/rss+xml" href="/private/feed">'
    assert crawl(exclude="/private/").outcomes["/private/feed"] == "excluded"
