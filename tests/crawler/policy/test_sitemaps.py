import gzip

import pytest

from crawler.fetch import content_coding
from crawler.model.targets import Kind, Target
from crawler.policy import sniffing
from crawler.policy.sitemaps import listed_urls
from tests.loopback_site import page


def urlset(site, *paths):
    entries = "".join(f"<url><loc>\n {site.url}{path} </loc></url>" for path in paths)
    return f'<?xml version="1.0"?><urlset xmlns="http://www.sitemaps.org/schemas/sitemap/0.9">{entries}</urlset>'.encode()


def index(site, *paths):
    return (
        "<sitemapindex>"
        + "".join(f"<sitemap><loc>{site.url}{p}</loc></sitemap>" for p in paths)
        + "</sitemapindex>"
    )


@pytest.fixture
def open_site(site):
    site.fallback = lambda request: (
        None if request.path in ("/robots.txt", "/sitemap.xml") else page(text=request.path)
    )
    return site


@pytest.mark.parametrize(
    ("path", "layers", "headers"),
    [
        ("/s.xml.gz", 0, {"Content-Type": "application/gzip"}),
        ("/s.xml.gz", 1, {"Content-Type": "application/gzip"}),
        ("/s.xml.gz", 1, {"Content-Encoding": "gzip"}),
        ("/s.xml.gz", 2, {"Content-Encoding": "gzip"}),
        ("/s", 0, {}),
    ],
)
def test_a_sitemap_is_known_by_its_leading_bytes(open_site, crawl, path, layers, headers):
    body = urlset(open_site, "/orphan?a=1&amp;b=2", "/bare?a=1&copy=2")
    for _ in range(layers):
        body = gzip.compress(body)
    open_site.add("/robots.txt", f"Sitemap: {path}")
    open_site.add(path, body, headers=headers)
    crawled = crawl()
    assert crawled.stored == {"/", "/orphan?a=1&b=2", "/bare?a=1&copy=2"}
    assert crawled.outcomes[path] == "sitemap"
    assert [name for name, visit in crawled.visits.items() if visit.in_sitemap] == [
        "/orphan?a=1&b=2",
        "/bare?a=1&copy=2",
    ]


def test_the_usual_place_is_tried_and_a_miss_is_no_error(open_site, crawl, tmp_path):
    assert crawl().outcomes == {"/": "stored"}
    open_site.add_page("/sitemap.xml")
    assert crawl(workspace=tmp_path / "catch-all").outcomes == {"/": "stored"}
    open_site.add("/sitemap.xml", urlset(open_site, "/orphan"))
    assert crawl(workspace=tmp_path / "found").stored == {"/", "/orphan"}
    assert crawl(workspace=tmp_path / "off", sitemaps=False).stored == {"/"}


def test_text_lists_and_feeds(open_site, crawl):
    url = open_site.url
    open_site.routes["/"] = '<link rel=alternate type="application/atom+xml" href="/atom"><a href="/rss">'
    open_site.add("/robots.txt", f"Sitemap: {url}/list.txt")
    open_site.add(
        "/list.txt", f"\ufeff# Our pages\r\n{url}/text\r\n\r\n", headers={"Content-Type": "text/plain"}
    )
    open_site.add("/atom", '<feed><link rel="self" href="/me"/><entry><link href="/entry"/></entry></feed>')
    rss = f"<rss><channel><item><link><![CDATA[{url}/item]]></link></item></channel></rss>"
    open_site.add("/rss", rss, headers={"Content-Type": "application/rss+xml"})
    assert crawl().stored == {"/", "/text", "/entry", "/item"}


def test_a_stopped_sitemap_crawl_reads_the_other_children(open_site, crawl):
    open_site.add("/index.xml", index(open_site, "/1.xml", "/2.xml", "/3.xml", "/index.xml"))
    for child in "123":
        open_site.add(f"/{child}.xml", urlset(open_site, f"/p{child}"))
    assert len(crawl("/index.xml", max_pages=1).stored) == 1
    assert crawl("/index.xml", forget="max-pages").stored == {"/p1", "/p2", "/p3"}


def test_a_sitemap_may_lie_on_another_host_but_brings_no_page_of_it(open_site, make_site, crawl):
    store, third = make_site(), make_site()
    open_site.add("/robots.txt", f"Sitemap: {store.url}/index\nSitemap: {store.url}/page\nSitemap: /moved")
    open_site.add_redirect("/moved", f"{store.url}/sitemap-2")
    store.add("/robots.txt", f"Sitemap: /its-own\nSitemap: {third.url}/sitemap")
    store.add("/index", index(store, "/part") + index(third, "/sitemap"))
    store.add("/part", urlset(open_site, "/orphan") + urlset(store, "/foreign"))
    store.add("/sitemap-2", urlset(open_site, "/second"))
    store.add_page("/page")
    assert crawl().stored == {"/", "/orphan", "/second"}
    assert (sorted(store.asked()), third.requests) == (["/index", "/page", "/part", "/sitemap-2"], [])


def test_a_sitemap_that_is_too_large_is_named_even_at_the_usual_place(open_site, crawl):
    open_site.add("/sitemap.xml", gzip.compress(urlset(open_site, *["/orphan"] * 999)))
    assert crawl(max_body_bytes=1000).outcomes == {"/": "stored", "/sitemap.xml": "too_large"}


@pytest.mark.parametrize("media", ["application/xml", "text/html"])
@pytest.mark.parametrize(
    "start",
    [
        b"<!--" + b"licence " * 200 + b"-->",
        b"<!--" + b"licence " * 50_000 + b"-->",
        b"\n" * 5000,
        b"<br /><b>Warning</b>: Undefined variable in <b>map.php</b><br />\n",
    ],
    ids=["comment", "long comment", "blank lines", "warning"],
)
def test_a_sitemap_is_read_whatever_stands_before_it(open_site, crawl, start, media):
    open_site.add("/sitemap.xml", start + urlset(open_site, "/orphan"), headers={"Content-Type": media})
    assert crawl().stored == {"/", "/orphan"}


def test_a_page_after_a_long_comment_is_still_a_page(site, crawl):
    site.add("/", f"<!--{'licence ' * 50_000}-->{page()}", headers={"Content-Type": None})
    assert crawl().stored == {"/"}


@pytest.mark.parametrize(
    ("entry", "paths"),
    [
        *((b"<loc>/x&#%b;</loc>" % number, []) for number in (b"9" * 4400, b"x" + b"f" * 99, b"0", b"xD800")),
        (b"<loc>/x&#%b65;</loc>" % (b"0" * 4400), ["/xA"]),
        (b"<loc>/x?a&notit;&#x26;b</loc>", ["/x?a&notit;&b"]),
        (b"<loc>/caf\xe9</loc>", ["/caf%C3%A9"]),
        (b"<loc>/cut-o", []),
    ],
    ids=range(8),
)
def test_an_odd_entry_costs_at_most_itself(entry, paths):
    body = b'<?xml version="1.0" encoding="ISO-8859-1"?><urlset><loc>/good</loc>' + entry
    found = listed_urls(body, Target(0, "http://a.test/map"))
    assert [each.url.removeprefix("http://a.test") for each in found] == ["/good", *paths]


def test_the_public_samples(shared_data):
    target = Target(0, "http://www.example.com/map", kind=Kind.SITEMAP)
    counts = {}
    for file in (shared_data / "formats" / "sitemaps").iterdir():
        body, _ = content_coding.decode(file.read_bytes(), "", 10**6)
        if sniffing.outcome_of("", body, target) == "sitemap":
            counts[file.name] = len(listed_urls(body, target))
    assert counts == {
        **{"atom.xml": 3, "feed.rss": 4, "pagemaps-sitemap.xml": 2, "sitemap-images.xml": 1},
        **{"sitemap-links.xml": 3, "sitemap-mobile.xml": 3, "sitemap-news.xml": 2, "sitemap-videos.xml": 3},
        **{"sitemap-videos-tvshow.xml": 1, "sitemap-with-bom.txt": 2, "sitemap.badns.xml": 2},
        **{
            "sitemap.index.xml": 15,
            "sitemap.ns.xml": 2,
            "sitemap.txt": 2,
            "sitemap.txt.gz": 5,
            "xmlSitemap.gz": 5,
        },
    }
