import json
from urllib.parse import unquote_to_bytes

import pytest
from hypothesis import given
from hypothesis import strategies as st

import pagekin
from analysis.page.urls import key_of, with_even_escapes
from crawler.storage.workspace import Workspace
from tests.loopback_site import page

LOWER, UPPER = "/caf%c3%a9", "/caf%C3%A9"


@pytest.fixture
def open_site(site):
    site.fallback = lambda request: None if "." in request.path else page(text=request.path)
    return site


def test_every_escape_has_its_one_key():
    for escape in (f"%{a}{b}" for a in "0123456789abcdefABCDEF" for b in "0123456789abcdefABCDEF"):
        assert key_of(f"http://a.test/{escape}") == f"http://a.test/{with_even_escapes(escape)}"


@given(
    st.lists(st.sampled_from([*"%%/?=+aA~41", "%2f", "%2F", "%25", "%34", "%7e", "%c3", "%E9"])).map("".join)
)
def test_a_key_is_its_own_key_and_names_the_same_bytes(path):
    key = key_of(f"http://a.test/{path}")
    assert (key_of(key), unquote_to_bytes(key)) == (key, unquote_to_bytes(f"http://a.test/{path}"))
    assert key.count("/") == path.count("/") + 3


@pytest.mark.parametrize("on_one_page", [True, False])
def test_equal_spellings_are_one_page_and_it_is_asked_for_as_first_written(open_site, crawl, on_one_page):
    first = [LOWER, "/%7Eme", "/plain", "/q?a=%e9", "/a%2Fb", "/q?a=1%262"]
    second = [UPPER, "/~me", "/pl%61in", "/q?%61=%E9", "/%7e%6De"]
    others = ["/a/b", "/q?a=1&2", "/Plain"]
    open_site.add_page("/", *first, *second * on_one_page, "/more")
    open_site.add_page("/more", *second, *others)
    crawled = crawl()
    assert sorted(open_site.asked()) == sorted(crawled.outcomes) == sorted(["/", "/more", *first, *others])
    with Workspace.open(crawled.folder) as workspace:
        [(_, links)] = workspace.links([crawled.pages["/more"].row])
        assert links == [open_site.url + path for path in first[:4] + others]
        assert workspace.find(f"{open_site.url}/café") == crawled.pages[LOWER]
    pagekin.export("links", workspace=crawled.folder, output=(output := crawled.folder.with_suffix(".jsonl")))
    assert {json.loads(line)["text"] for line in output.read_text().splitlines()} == {"link"}


def test_sitemaps_redirects_canonicals_and_later_seeds_meet_the_known_spelling(open_site, crawl):
    open_site.add_page("/", LOWER, "/old")
    open_site.add_redirect("/old", UPPER)
    open_site.routes[LOWER] = f'<link rel="canonical" href="{UPPER}">'
    crawl(sitemaps=False)
    open_site.add(
        "/map", f"<urlset><loc>{open_site.url}{UPPER}</loc></urlset>", headers={"Content-Type": "text/xml"}
    )
    for refresh in False, True:
        crawled = crawl("/map", UPPER, refresh=refresh)
        assert crawled.stored == {"/", LOWER}
        assert crawled.visits[LOWER].in_sitemap
        assert crawled.visits["/old"].redirect == crawled.pages[LOWER].canonical == open_site.url + LOWER
    assert UPPER not in open_site.asked()


def test_a_server_that_insists_on_one_spelling_is_obeyed(open_site, crawl):
    open_site.add_page("/", LOWER, "/%61")
    open_site.add_redirect(LOWER, UPPER)
    open_site.add_redirect("/%61", "/a")
    open_site.add_redirect("/a", "/%61")
    crawled = crawl()
    assert crawled.outcomes == {"/": "stored", LOWER: "stored", "/%61": "too_many_redirects"}
    assert UPPER in crawled.html[LOWER]


def test_the_scope_and_its_filters_see_through_spellings(open_site, crawl):
    open_site.add_page(f"{LOWER}/", f"{UPPER}/in", f"{UPPER}/%7Eout", "/elsewhere")
    assert crawl(f"{LOWER}/", scope="path", exclude="~out").stored == {f"{LOWER}/", f"{UPPER}/in"}


def test_an_import_replaces_the_page_of_another_spelling(make_workspace):
    folder = make_workspace({f"http://a.test{LOWER}": "<p>old", f"http://a.test{UPPER}": "<p>new"})
    with Workspace.open(folder) as workspace:
        assert [(p.url, workspace.html(p)) for p in workspace.pages()] == [
            (f"http://a.test{LOWER}", "<p>new")
        ]
