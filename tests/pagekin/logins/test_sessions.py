import pytest

import pagekin
from analysis.page import Page
from crawler.policy.login_links import is_logout_address, ways_out
from tests.crawling import Crawled, everything_in, gaps
from tests.loopback_site import page, response
from tests.members_site import FORM, LOGIN, PASSWORD, TURNING_AWAY, Members

LOGOUT = '<a href="/logout">Leave</a>'


@pytest.mark.parametrize(
    "path",
    [
        *(
            "logout",
            "users/sign_out",
            "Account/LogOff",
            "logout.php?x=1",
            "wp-login.php?action=logout&_wpnonce=1",
        ),
        *("ucp.php?mode=logout", "?logout", "my-account/customer-logout/", "doLogout.action", "log-out/all"),
        *(
            "index.php?title=Special:UserLogout",
            "j_spring_security_logout",
            "connect/endsession",
            "d%C3%A9connexion",
        ),
    ],
)
def test_addresses_that_log_out(path):
    assert is_logout_address(f"http://a.test/{path}")


@pytest.mark.parametrize(
    "path", ["catalog-outlet", "blog-outline", "design/outdoor", "help/how-to-log-out", "dialog_off", "login"]
)
def test_addresses_that_do_not(path):
    assert not is_logout_address(f"http://logout.test/{path}")


@pytest.mark.parametrize(
    ("html", "ways"),
    [
        ('<A HREF="/bye"><i class=icon></i> Sign&#32;in</A><a href=/b>\n<b>Log out</b> (ann)</a>', ["/b"]),
        ('<a href=/b title="Sign out"><svg><path d="M1"/></svg></a>', ["/b"]),
        ("<a href=/b>Выйти</a><a href=/c>Se déconnecter</a>", ["/b", "/c"]),
        ("<form action=/b method=post><button>Log out</button></form>", []),
        ('<a href="#" onclick="go()">Logout</a> <a href="/">Logout</a>', []),
        ("<a href=/b>How to log out of a bank</a> <a href=/c>x</a> Log out", None),
    ],
)
def test_links_that_say_that_they_log_out(html, ways):
    found = ways_out(Page.from_html(html, "http://a.test/x"))
    assert (found and sorted(url.removeprefix("http://a.test") for url in found)) == ways


@pytest.mark.parametrize("way", ["login", "cookies", "headers", "auth"])
def test_with_any_login_no_link_that_logs_out_is_followed(site, crawl, way):
    site.add_page("/", "/logout", "/go", "/a")
    site.add_redirect("/go", "/users/sign_out")
    site.add("/a", '<a href="/bye">Sign out</a>', headers={"ETag": '"1"'})
    Members(site)
    given = LOGIN if way == "login" else {way: "me:hush" if way == "auth" else {"X-Id": "1"}}
    for refresh in False, True:
        outcomes = crawl(refresh=refresh, **given).outcomes
        assert {url for url in outcomes if outcomes[url] == "logs_out"} == {
            "/logout",
            "/users/sign_out",
            "/bye",
        }
        site.add("/a", status=304)
    assert not {"/logout", "/users/sign_out", "/bye"} & set(site.asked())
    crawl(follow_logout=True, **given)
    assert "/logout" in site.asked()


@pytest.mark.parametrize("given", [{}, {"headers": {"Accept-Language": "de"}}])
def test_without_a_login_they_are_pages_like_any_other(site, crawl, given):
    site.add_page("/", "/logout")
    site.add_page("/logout")
    assert crawl(**given).stored == {"/", "/logout"}


@pytest.mark.parametrize("menu", ["", LOGOUT])
@pytest.mark.parametrize("turning_away", TURNING_AWAY)
def test_when_the_session_ends_it_logs_in_again(site, crawl, turning_away, menu):
    members = Members(site, turning_away=turning_away, lasts=6, menu=menu)
    crawled = crawl(**LOGIN, per_host=4)
    assert crawled.stored == members.paths
    assert all("Members only" in html for html in crawled.html.values())
    assert len(members.sent) == 3


@pytest.mark.parametrize("turning_away", TURNING_AWAY)
def test_or_else_it_stops_and_can_be_resumed(site, crawl, turning_away, tmp_path):
    members = Members(site, turning_away=turning_away, lasts=6)
    with pytest.raises(pagekin.PagekinError, match=r"The session has ended.*fresh --cookie"):
        crawl(cookies={"sid": members.new_session()}, per_host=4)
    assert set(Crawled(tmp_path / "crawl", site.url).outcomes.values()) == {"stored", "queued"}
    members.lasts = 100
    crawled = crawl(cookies={"sid": members.new_session()})
    assert crawled.stored == members.paths
    assert all("Members only" in html for html in crawled.html.values())


def test_a_site_that_only_shows_guests_less(site, crawl):
    members = Members(site, lasts=6, menu=LOGOUT)
    members.turn_away = lambda path: page(text=f"A teaser of {path}")
    assert all("Members only" in html for html in crawl(**LOGIN).html.values())


@pytest.mark.parametrize("turning_away", ["redirect", "form in place", "401"])
@pytest.mark.parametrize("cookies", [{"sid": "stale"}, None])
def test_a_refresh_without_a_session_keeps_the_copies(site, crawl, turning_away, cookies, tmp_path):
    Members(site, turning_away=turning_away)
    before = crawl(**LOGIN)
    with pytest.raises(pagekin.PagekinError, match="The session has ended"):
        crawl(refresh=True, cookies=cookies)
    assert Crawled(tmp_path / "crawl", site.url).html == before.html


@pytest.mark.parametrize("per_host", [1, 4])
def test_a_link_that_logs_out_unannounced_is_found_out(site, crawl, per_host):
    members = Members(site, menu='<a href="/a1">x</a><a href="/z">x</a>')
    site.routes["/a1"] = site.routes["/z"] = members.end_sessions
    crawled = crawl(**LOGIN, per_host=per_host)
    assert crawled.stored == members.paths
    assert {url for url, outcome in crawled.outcomes.items() if outcome == "logs_out"} == {"/a1", "/z"}


def test_a_session_that_never_lasts_is_not_renewed_for_ever(site, crawl):
    members = Members(site, lasts=3)
    site.routes["/p/1"] = lambda request: setattr(members, "lasts", 0) or members.end_sessions()
    with pytest.raises(pagekin.PagekinError, match="does not last"):
        crawl(**LOGIN)
    assert len(members.sent) == 3


def test_pages_that_are_closed_to_this_user_are_no_end_of_the_session(site, crawl):
    closed = {f"/closed/{name.replace(' ', '-')}": answer("/") for name, answer in TURNING_AWAY.items()}
    closed |= {f"/closed/twin{number}": response(FORM) for number in range(3)}
    members = Members(site, menu=page(*closed))
    site.routes.update(closed)
    crawled = crawl(**LOGIN)
    assert len(members.sent) == 1
    assert crawled.stored - members.paths == {"/closed/form-in-place"}
    outcomes = [crawled.outcomes[f"/closed/{name}"] for name in ("redirect", "twin1", "403", "401")]
    assert outcomes == ["needs_login", "needs_login", "http_error", "http_error"]
    site.add_page("/closed/redirect")
    assert "/closed/redirect" in crawl(**LOGIN).stored


def test_a_manual_about_logins_is_crawled_whole(site, crawl):
    site.add_page("/", "/docs/login", "/old", "/docs/sign-off")
    site.add_redirect("/docs/login", "/docs/login/")
    site.add_redirect("/old", "/docs/oauth/")
    site.fallback = lambda request: page("?", text=request.path)
    crawled = crawl(auth="me:hush", sitemaps=False)
    assert crawled.stored == {"/", "/docs/login/", "/docs/oauth/", "/docs/sign-off"}
    assert not any(stored.session_links for stored in crawled.pages.values())


def test_a_login_box_on_public_pages_costs_few_requests(site, crawl):
    site.add_page("/", *(f"/{number}" for number in range(60)))
    site.fallback = lambda request: page(text=request.path) + FORM
    assert len(crawl(cookies={"consent": "yes"}, sitemaps=False).stored) == 61
    assert len(site.asked()) < 70


def test_cookies_that_were_never_good_store_no_login_page(site, crawl):
    Members(site)
    with pytest.raises(pagekin.PagekinError, match=r"gave its login page instead.*fresh --cookies"):
        crawl(cookies={"sid": "stale"})


def test_logging_in_keeps_the_delay(site, crawl):
    Members(site, pages=3, lasts=3)
    crawl(**LOGIN, delay=0.03)
    assert min(gaps(site)) > 0.025


def test_a_page_that_repeats_a_secret_is_stored_without_it(site, crawl):
    Members(site)
    site.routes["/"] = lambda request: response(
        page("/on", text=f"{request.headers} {PASSWORD}").encode(),
        headers={"X-Got": request.headers["x-api-key"]},
    )
    site.routes["/on"] = lambda request: response(
        status=302, headers={"Location": f"/on/?key={request.headers['x-api-key']}"}
    )
    crawled = crawl(**LOGIN, headers={"X-Api-Key": "hush-0123", "X-Tenant": "acme-corp"})
    assert "acme-corp" in crawled.html["/"]
    assert b"hush" not in everything_in(crawled.folder)


def test_a_session_goes_to_no_other_server_on_the_same_machine(site, make_site, crawl):
    other = make_site()
    Members(site, pages=1, menu=page(f"{other.url}/x"))
    crawl(**LOGIN, scope="any")
    assert other.asked() == ["/x"]
    assert not any("cookie" in request.headers for request in other.requests)
