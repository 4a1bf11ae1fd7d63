import pytest

from analysis.page import Page
from analysis.page.reading import read_pages
from crawler.model.limits import Limits
from tests.loopback_site import page
from tests.readings import read_page

URL = "http://a.test/dir/page?q=1"


def links_of(html, headers=()):
    [reading] = read_pages([(URL, html.encode(), list(headers))], Limits())
    return [link.removeprefix("http://a.test") for link in reading.links]


@pytest.mark.parametrize(
    ("html", "expected"),
    [
        ('<A HREF=" /x\n/y\t ">', ["/x/y"]),
        ('<a href="\\x\\y">', ["/x/y"]),
        ('<a href="?">', ["/dir/page"]),
        ('<a href="a b?c d#e">', ["/dir/a%20b?c%20d"]),
        ('<a href="//A.TEST:80">', ["/"]),
        ('<a href="/100%">', ["/100%"]),
        ('<a href="/x?a=1&amp;b=2&copy=3">', ["/x?a=1&b=2&copy=3"]),
        ('<a href="http://me:secret@a.test/x">', ["/x"]),
        ('<a href="/x#1"></a><a href="/x#2"></a><a href="../x">', ["/x"]),
        ('<a href><a href="#top"><a href="mailto:a@b.test"><a href="javascript:go()">', []),
        ('<base href="../b/"><base href="/c/"><a href="x">', ["/b/x"]),
        ('<a href="x"></a><base target="_top"><base href="/late/">', ["/late/x"]),
        ('<base href="javascript:;"><a href="x">', ["/dir/x"]),
        ('<map><area href="/area"></map>', ["/area"]),
        ('<frameset><frame src="/left"><frame src="/right"></frameset>', ["/left", "/right"]),
        ('<frameset></frameset><noframes><a href="/plain">x</a></noframes>', []),
        ('<iframe src="/inner"></iframe>', ["/inner"]),
        ("<iframe srcdoc=\"<a href='/inside'>\"></iframe>", ["/inside"]),
        ('<svg><a xlink:href="/old"></a><a href="/new"></a></svg>', ["/old", "/new"]),
        ('<body><noscript><a href="/basic"></a></noscript>', ["/basic"]),
        ('<object data="/o.html"></object><embed src="/movie.swf">', ["/o.html"]),
        (
            '<link rel="NEXT" href="/2"><link rel="stylesheet" href="/s.css"><link rel="icon" href="/i">',
            ["/2"],
        ),
        (
            '<link rel="alternate" hreflang="de" href="/de"><link rel="alternate stylesheet" href="/s">',
            ["/de"],
        ),
        ("<meta http-equiv=Refresh content=\"0; URL='/moved'\">", ["/moved"]),
        (
            '<meta http-equiv="refresh" content="5,/moved"><meta http-equiv="refresh" content="30">',
            ["/moved"],
        ),
        ('<div><template shadowrootmode="open"><a href="/shadow"></a></template></div>', ["/shadow"]),
        ('<template><a href="/inert"></a></template><!-- <a href="/no"> --><textarea><a href="/no">', []),
        ('<a href="/t?session=opening-keynote-address">', ["/t?session=opening-keynote-address"]),
        (f'<a href="/(S({"a1" * 12}))">', ["/"]),
        *(
            (f'<a href="/t{named}">', [f"/t{named}"])
            for named in (
                *(
                    "?session=day1track2room3talk4morning",
                    "?session=keynote2024morning",
                    "?sid=1234567890123456",
                    ";sid=12",
                ),
                *("?sid=507f1f77bcf86cd799439011", "?session=day1track2room3slot4"),
            )
        ),
        (
            f'<a href="/t?sid={"0a" * 16}&id=1"><a href="/u?session=k3j5h2g8f9d0s1a4l6m7n8b9vc">',
            ["/t?id=1", "/u"],
        ),
        (
            '<link rel=alternate type="application/json" href=/api><link rel=next type=TEXT/HTML href=/2>',
            ["/2"],
        ),
        ('</html><a href="/after">', ["/after"]),
        ('<a href="/x?utm_source=a&id=1&fbclid=b"><a href="/y?gclid=1">', ["/x?id=1", "/y"]),
        ('<a href="/x;jsessionid=1A?sid=7"><a href="/y?PHPSESSID=ab">', ["/x?sid=7", "/y"]),
    ],
)
def test_links_are_found_and_resolved_as_in_a_browser(html, expected):
    assert links_of(html) == expected


def test_headers_lead_to_pages_too():
    headers = [("refresh", "1; url=/soon"), ("link", '</s.css>; rel=preload, </2>; title="x"; rel="next"')]
    assert links_of("", headers) == ["/soon", "/2"]


@pytest.mark.parametrize(
    ("header", "links", "feeds"),
    [
        ('</api/1>; rel="alternate"; type="application/json"', [], []),
        ("</api/1>; TYPE=application/json; rel=alternate, </de>; rel=alternate; hreflang=de", ["/de"], []),
        ('</rss>; rel="alternate"; type="Application/RSS+xml"', [], ["/rss"]),
        ('</a,b>; title="x, <y>; rel=preload"; rel=next; rel=preload', ["/a,b"], []),
        ('</2>; rel=next; anchor="/other", </s>; title="; rel=next"', [], []),
    ],
)
def test_a_link_header_is_followed_by_its_relation_and_type(header, links, feeds):
    reading = Page(URL, b"", [("link", header)]).reading
    assert [reading.links, reading.feeds] == [tuple(f"http://a.test{p}" for p in ps) for ps in (links, feeds)]


def test_a_link_with_a_query_in_a_legacy_encoding_keeps_its_text():
    body = '<a href="/s?q=мост">мосты</a>'.encode("cp1251")
    page = Page(URL, body, [("content-type", "text/html; charset=windows-1251")])
    assert page.anchors == [(page.reading.links[0], "мосты")] == [("http://a.test/s?q=%EC%EE%F1%F2", "мосты")]


def test_a_query_is_sent_in_the_encoding_of_its_page():
    reading = read_page(URL, '<a href="/é?q=é">'.encode("cp1252"), "text/html; charset=latin1")
    assert reading.links == ("http://a.test/%C3%A9?q=%E9",)


def test_the_base_element_is_obeyed(site, crawl):
    site.routes["/shop/7/hat"] = f'<base href="{site.url}/"><a href="help">'
    site.add_page("/help")
    crawl("/shop/7/hat")
    assert site.asked() == ["/shop/7/hat", "/help"]


def test_one_bad_link_is_counted_and_loses_no_other(site, crawl):
    site.add_page("/", "/a", "http://[your site]/", "/b")
    site.add_page("/a")
    site.add_page("/b")
    crawled = crawl()
    assert crawled.stored == {"/", "/a", "/b"}
    assert crawled.pages["/"].unusable_links == 1


def test_a_trailing_slash_is_requested_as_linked(site, crawl):
    site.add_page("/", "/team/")
    site.add_page("/team/")
    site.add_redirect("/team", "/team/")
    crawl()
    assert site.asked() == ["/", "/team/"]


def test_canonical_links_and_exact_duplicates_are_recorded(site, crawl):
    site.add_page("/", "/a", "/b")
    site.routes["/a"] = site.routes["/b"] = '<link rel="canonical" href="a?utm_medium=x">' + page(text="same")
    pages = crawl().pages
    assert pages["/a"].canonical == pages["/b"].canonical == f"{site.url}/a"
    assert pages["/a"].digest == pages["/b"].digest != pages["/"].digest


@pytest.mark.parametrize(
    ("html", "is_shell"),
    [
        ('<div id="root"></div><script src="/app.js"></script>', True),
        ("<body><noscript>Please enable JavaScript to use this.</noscript><script>go()</script>", True),
        ("<body>Loading…<script>go()</script>", True),
        ("<p>Thank you.</p><script>count()</script>", False),
        (f'<div id="ad"></div><p>{"Real words. " * 20}</p><script>go()</script>', False),
        ('<div id="root"></div>', False),
    ],
)
def test_an_empty_javascript_shell_is_flagged(html, is_shell):
    assert read_page(URL, html.encode()).shell is is_shell


def test_a_self_closing_script_in_xhtml_hides_nothing(site, crawl):
    xhtml = '<html><head><title/><script src="a.js"/></head><body><br/><a href="/next">on</a></body></html>'
    site.add("/", xhtml, headers={"Content-Type": "application/xhtml+xml"})
    site.add_page("/next")
    crawled = crawl()
    assert crawled.stored == {"/", "/next"}
    assert '<script src="a.js"></script></head><body><br/>' in crawled.html["/"]


def test_a_link_to_the_page_itself_is_not_passed_on_to_its_neighbours():
    html = b'<a href=" "></a><a href="http:"></a><a href="x"></a>'
    for name in "one", "two":
        url = f"http://a.test/folder/{name}"
        assert read_page(url, html).links == (url, "http://a.test/folder/x")
