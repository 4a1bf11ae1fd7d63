import pytest

from tests.crawling import gaps
from tests.loopback_site import page, response


def test_escapes_survive_a_redirect(site, crawl):
    site.add_redirect("/wiki/Salt_&_Pepper", "/wiki/Salt_%26_Pepper")
    site.add_page("/wiki/Salt_%26_Pepper")
    crawl("/wiki/Salt_&_Pepper")
    assert site.asked() == ["/wiki/Salt_&_Pepper", "/wiki/Salt_%26_Pepper"]


@pytest.mark.parametrize(("raw", "path"), [("/caf\xc3\xa9", "/caf%C3%A9"), ("/caf\xe9", "/caf%E9")])
def test_raw_bytes_in_location_are_escaped_as_they_came(site, crawl, raw, path):
    site.add_redirect("/", raw)
    site.add_page(path)
    assert crawl().stored == {path}


@pytest.mark.parametrize("status", [301, 302, 303, 307, 308])
def test_a_redirects_target_is_fetched_once(site, crawl, status):
    site.add_page("/", "/old", "/new")
    site.add_redirect("/old", "new#part", status)
    site.add_page("/new")
    crawled = crawl()
    assert site.asked().count("/new") == 1
    assert (crawled.outcomes["/old"], crawled.visits["/old"].redirect) == ("redirect", f"{site.url}/new")


def test_the_scope_follows_a_seed_to_another_site_and_says_so(site, make_site, crawl, caplog):
    real = make_site("127.0.0.2")
    site.add_redirect("/", f"{real.url}/")
    real.add_page("/", "/one")
    real.add_page("/one", "/two")
    real.add_page("/two")
    assert crawl(max_pages=1).stored == {f"{real.url}/"}
    assert "redirects to another site" in caplog.text
    assert len(crawl(max_pages=9).stored) == 3


def test_an_inside_link_that_redirects_outside_is_recorded_and_not_followed(site, make_site, crawl):
    outside = make_site()
    site.add_page("/", "/go?id=4")
    site.add_redirect("/go?id=4", f"{outside.url}/", 302)
    assert crawl().visits["/go?id=4"].redirect == f"{outside.url}/"
    assert outside.requests == []


def test_robots_and_the_delay_hold_on_every_hop(site, crawl):
    site.add("/robots.txt", "User-agent: *\nDisallow: /secret")
    site.add_page("/", "/a")
    site.add_redirect("/a", "/b")
    site.add_redirect("/b", "/secret")
    assert crawl(delay=0.1).outcomes["/secret"] == "robots_forbidden"
    assert min(gaps(site)) >= 0.1


def test_circles_and_endless_chains_end_with_a_name(site, crawl):
    site.add_page("/", "/a", "/self", "/n0", "/nowhere", "/ftp")
    site.add_redirect("/a", "/b")
    site.add_redirect("/b", "/a")
    site.add_redirect("/self", "/self")
    site.add("/nowhere", status=302)
    site.add_redirect("/ftp", "ftp://a.test/")
    site.fallback = lambda r: (
        (r.path[1] == "n" and response("", 302, {"Location": f"/n{int(r.path[2:]) + 1}"})) or None
    )
    outcomes = crawl(max_redirects=5).outcomes
    assert {outcomes["/a"], outcomes["/b"]} == {"redirect", "redirect_loop"}
    assert outcomes["/self"] == "redirect_loop"
    assert (outcomes["/n5"], outcomes["/n6"]) == ("redirect", "too_many_redirects")
    assert (outcomes["/nowhere"], outcomes["/ftp"]) == ("http_error", "bad_response")


@pytest.mark.parametrize("by_way_of", ["/", "/consent"])
def test_a_redirect_that_only_sets_a_cookie_comes_back(site, crawl, by_way_of):
    consent = response("", 302, {"Location": "/", "Set-Cookie": "ok=1"})
    refusal = consent if by_way_of == "/" else response("", 302, {"Location": by_way_of})
    site.routes["/consent"] = consent
    site.routes["/"] = lambda request: page() if request.headers.get("cookie") == "ok=1" else refusal
    assert crawl().stored == {"/"}


def test_a_server_that_insists_on_a_session_id_is_obeyed(site, crawl):
    site.add_redirect("/", "/;jsessionid=1", 302)
    site.add_page("/;jsessionid=1")
    assert crawl().stored == {"/;jsessionid=1"}


def test_a_resumed_crawl_passes_a_cookie_gate_again(site, crawl):
    site.add("/gate", status=302, headers={"Location": "/", "Set-Cookie": "ok=1"})
    inside, outside = page(*(f"/{number}" for number in range(30))), response("", 302, {"Location": "/gate"})
    site.fallback = lambda request: inside if request.headers.get("cookie") else outside
    site.routes["/robots.txt"] = None
    assert len(crawl(max_pages=5, sitemaps=False).stored) == 5
    assert len(crawl(max_pages=99).stored) == 31


@pytest.mark.parametrize("in_header", [False, True])
def test_the_scope_follows_a_seed_that_forwards_by_a_refresh_also_after_a_restart(
    site, make_site, crawl, in_header
):
    moved = make_site()
    moved.add_page("/", "/a")
    moved.add_page("/a", "/b")
    moved.add_page("/b")
    refresh = f"0; url={moved.url}/"
    site.add(
        "/",
        f'<meta http-equiv="refresh" content="{refresh}">' * (not in_header),
        headers={"Refresh": refresh if in_header else None},
    )
    assert crawl(max_pages=2).stored == {"/", f"{moved.url}/"}
    assert f"{moved.url}/b" in crawl(forget="max-pages").stored


def test_a_late_refresh_or_one_on_another_page_moves_no_scope(site, make_site, crawl):
    other = make_site()
    site.routes["/"] = f'<meta http-equiv="refresh" content="1800; url={other.url}/logout"><a href="/out">'
    site.routes["/out"] = f'<meta http-equiv="refresh" content="0; url={other.url}/">'
    assert (crawl().stored, other.requests) == ({"/", "/out"}, [])
