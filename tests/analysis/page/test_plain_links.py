import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from analysis.page import native, urls
from analysis.page.links import LinkResolver
from tests.readings import read_page

compiled = pytest.mark.skipif(native.ROUTINE is None, reason="needs a C compiler when pagekin is installed")

BASES = st.sampled_from(
    [
        *(
            "http://a/",
            "https://a.org:8443/b/c/d.html",
            "http://a.org/b//c/?q=/x/y",
            "http://u:p@a.org/b/#/c/",
        ),
        *("http://a.org/b;jsessionid=1/c", "http://a.org/é/", "http://[::1]/b/", "file:///a/b", "a page"),
    ]
)
USUAL = st.sampled_from(["../", "./", "/", "a", "B-_9", ".html", "http://a.org/", "https://a.org:8443/"])
ODD = st.sampled_from([*".:?#;\\ \té%", "..", "%2e", "http:", "http://a.org", "?utm_source=x"])
HOSTS = st.lists(st.sampled_from([*"aB1.-_:@/", "0x", "xn--", ".org"]), max_size=5).map("".join)
SIGNS = st.sampled_from([*"~+,=@!$&*'()[]|^", "%20", "%2E", "%zz"])
PATHS = st.lists(st.one_of(USUAL, USUAL, ODD, SIGNS), max_size=5).map("".join)
HREFS = PATHS | st.tuples(st.sampled_from(["http://", "https://"]), HOSTS, PATHS).map("".join)


@compiled
@settings(max_examples=500)
@given(BASES, st.lists(HREFS, max_size=8))
def test_the_shortcut_agrees_with_the_url_parser(base, hrefs):
    for href, target in zip(hrefs, LinkResolver(base, None, "utf-8").resolve_all(hrefs), strict=True):
        assert target == urls.resolve(href, base)


@compiled
def test_the_shortcut_answers_for_plain_paths_alone():
    hrefs = ["d.html", "./d/", "../../../d", "/d", "http://a.org/d", "https://b.org"]
    hrefs += ["//b.org/", "d?e", "d/../e", ""]
    assert native.ROUTINE.resolve_plain("http://a.org/b/", hrefs) == [
        *("http://a.org/b/d.html", "http://a.org/b/d/", "http://a.org/d", "http://a.org/d", "http://a.org/d"),
        "https://b.org/",
        *[None] * 4,
    ]


def test_links_are_the_same_without_the_shortcut(monkeypatch):
    html = b'<a href="../d">1</a><a href="?e">2</a><a href="/d">3</a><a href="f">4</a>'
    expected = ("http://a.org/d", "http://a.org/b/c?e", "http://a.org/b/f")
    assert read_page("http://a.org/b/c", html).links == expected
    monkeypatch.setattr(native, "ROUTINE", None)
    assert read_page("http://a.org/b/c", html).links == expected
