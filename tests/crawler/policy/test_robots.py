import ast
import codecs
import re

import pytest

from crawler.policy.robots_rules import MAX_BYTES, Rules
from tests.crawling import add_tree, gaps
from tests.loopback_site import page, response

FORBID_A = "User-agent: *\nDisallow: /a\n"


@pytest.fixture
def small(site):
    site.add_page("/", "/a", "/b")
    site.add_page("/a")
    site.add_page("/b")
    return site


def test_a_byte_order_mark_hides_no_group(small, crawl):
    small.add("/robots.txt", codecs.BOM_UTF8 + b"User-agent: *\nDisallow: /")
    assert crawl(may_fail=True).outcomes == {"/": "robots_forbidden"}
    assert [request.path for request in small.requests] == ["/robots.txt"]


@pytest.mark.parametrize("status", [401, 403, 404, 410])
def test_a_client_error_means_no_rules(small, crawl, status):
    small.add("/robots.txt", FORBID_A, status)
    assert set(crawl().outcomes.values()) == {"stored"}


@pytest.mark.parametrize("status", [429, 500, 503])
def test_a_server_error_forbids_all_until_a_later_run(small, crawl, status):
    small.add("/robots.txt", status=status)
    assert crawl(may_fail=True).outcomes == {"/": "robots_unreachable"}
    assert small.asked() == []
    small.add("/robots.txt", FORBID_A)
    assert crawl().stored == {"/", "/b"}


def test_five_redirects_are_followed_even_to_another_host(small, make_site, crawl):
    other = make_site()
    for source, target in [("/robots.txt", "/1"), ("/1", "/2"), ("/2", "/3"), ("/3", "/4")]:
        small.add_redirect(source, target)
    small.add_redirect("/4", f"{other.url}/rules")
    other.add("/rules", FORBID_A)
    assert crawl().stored == {"/", "/b"}


def test_endless_redirects_mean_no_rules(small, crawl):
    small.add_redirect("/robots.txt", "/robots.txt")
    assert len(crawl().stored) == 3


def test_a_hanging_robots_txt_holds_only_its_own_host(small, make_site, crawl):
    hanging = make_site()
    hanging.routes["/robots.txt"] = lambda request: hanging.closing.wait(20) and None
    crawled = crawl("/", f"{hanging.url}/", timeout=1)
    assert crawled.stored == {"/", "/a", "/b"}
    assert (crawled.outcomes[f"{hanging.url}/"], hanging.asked()) == ("timeout", [])


def test_a_huge_file_counts_up_to_its_last_whole_line(small, crawl):
    start = FORBID_A + "#" * (MAX_BYTES - len(FORBID_A) - 12) + "\n"
    small.add("/robots.txt", start + "Disallow: /beyond\n" + "#\n" * 900_000)
    assert crawl().stored == {"/", "/b"}


def test_rules_are_read_once_by_many_jobs(site, crawl):
    add_tree(site, 40)
    crawl(*(f"/{number}" for number in range(1, 30)), per_host=16)
    assert [request.path for request in site.requests].count("/robots.txt") == 1


def test_rules_expire(site, crawl, monkeypatch):
    monkeypatch.setattr("crawler.policy.robots.LIFETIME", 0.5)
    rules = iter(["", *[FORBID_A] * 50])
    site.routes["/robots.txt"] = lambda request: response(next(rules))
    site.routes["/"] = lambda request: site.closing.wait(0.6) or page("/a")
    assert crawl().outcomes["/a"] == "robots_forbidden"


def test_crawl_delay_holds_from_the_first_page_and_beats_per_host(small, crawl):
    small.add("/robots.txt", "User-agent: pagekin\nCrawl-delay: 0.15\n\nUser-agent: *\nDisallow: /")
    assert len(crawl(per_host=8).stored) == 3
    assert min(gaps(small)) >= 0.15


def test_a_crawl_delay_of_a_day_is_neither_broken_nor_sat_out(small, crawl):
    small.add("/robots.txt", "User-agent: *\nCrawl-delay: 86400")
    assert crawl(may_fail=True).outcomes["/"] == "asked_to_wait"
    assert small.asked() == []


@pytest.mark.parametrize("agent", ["mybot/2 (me@a.test)", "Mozilla/5.0 (compatible; MyBot/2)"])
def test_the_user_agent_is_sent_and_picks_the_group(small, crawl, agent):
    small.add(
        "/robots.txt",
        "User-agent: my\nUser-agent: Mozilla\nDisallow: /b\n\nUser-agent: mybot/1.0\nDisallow: /a",
    )
    assert crawl(user_agent=agent).stored == {"/", "/b"}
    assert {request.headers["user-agent"] for request in small.requests} == {agent}


def test_an_owner_may_ignore_the_rules_on_a_later_run(small, crawl):
    small.add("/robots.txt", FORBID_A)
    assert crawl().outcomes["/a"] == "robots_forbidden"
    assert crawl(ignore_robots=True).outcomes["/a"] == "stored"


@pytest.mark.parametrize(
    ("markup", "header", "noindex", "follows"),
    [
        ('<meta name="ROBOTS" content="NoIndex, NoFollow">', None, True, False),
        ('<meta name="pagekin" content="none">', None, True, False),
        ('<meta name="otherbot" content="none">', None, False, True),
        ('<meta name="robots" content="noindex, max-image-preview: none">', None, True, True),
        ("", "nofollow", False, False),
        ("", "pagekin: noindex", True, True),
        ("", "otherbot: noindex, nofollow", False, True),
        ("", "otherbot: noindex, pagekin: nofollow", False, False),
        ("", "noindex, otherbot: nofollow", True, True),
        ("", "PageKin/1: noindex, otherbot: none", True, True),
        ("", "unavailable_after: Friday, 25-Jun-10 15:00:00 PST, noindex", True, True),
        ("", "otherbot: max-snippet: 0, noindex, pagekin: max-image-preview: none", False, True),
    ],
)
def test_a_pages_own_rules_are_obeyed(small, crawl, markup, header, noindex, follows):
    small.add("/", markup + page("/a"), headers={"X-Robots-Tag": header})
    crawled = crawl()
    assert (crawled.pages["/"].noindex, "/a" in small.asked()) == (noindex, follows)


@pytest.mark.parametrize(
    ("text", "forbidden", "allowed"),
    [
        (b"User-agent: page\nUser-agent: pagekin-news\nUser-agent: kin\nDisallow: /", [], ["/"]),
        (b"User-agent: *\nDisallow: /\nUser-agent: PageKin\nDisallow:", [], ["/"]),
        (b"User-agent: pagekin\nCrawl-delay: 1\nUser-agent: other\nDisallow: /a", ["/a"], ["/b"]),
        (b"User-agent: *\nSitemap: /s\nNoindex: /x\nUser-agent: other\nDisallow: /a", ["/a"], ["/b"]),
        (
            b"User-agent: *\nDisallow: /a\nUser-agent: x\nDisallow: /b\nUser-agent: *\nDisallow: /c",
            ["/c"],
            ["/b"],
        ),
        (b"User-agent: *\nCrawl-delay: 1\n\nUser-agent: other\nDisallow: /", [], ["/"]),
        (b"User-agent: *\n\nUser-agent: other\n\nDisallow: /", ["/"], []),
        (b"Disallow: /a\nUser-agent: *\nDisallow: /b", ["/b"], ["/a"]),
        (b"User-agent: *\nDisallow: /caf%E9", ["/caf%e9"], ["/caf%E8", "/caf%C3%A9"]),
        (b"User-agent: *\nDisallow: /caf\xe9", ["/caf%E9"], ["/caf%E8"]),
        ("User-agent: *\nDisallow: /voilà\nDisallow: /a b".encode(), ["/voil%c3%a0", "/a%20b"], ["/a"]),
        (b"User-agent: *\nDisallow: /%7Eme\nDisallow: /a%2Fb", ["/~me", "/%7e%6De", "/a%2fb"], ["/a/b"]),
        (b"User-agent: *\nDisallow: /*?\nDisallow: /a%2A", ["/x?y", "/a*"], ["/why%3F", "/ab"]),
        (b"User-agent: *\nDisallow: /*.pdf$\nDisallow: /a*a$", ["/x.pdf.pdf", "/aa"], ["/x.pdf?y", "/a"]),
        (b"User-agent: *\nDisallow: /go?to=https://a", ["/go?to=https%3A%2F%2Fa"], ["/go"]),
        (b"User-agent: *\nDisallow: /" + b"*a" * 50 + b"b", [], ["/" + "a" * 1000]),
        (b"# one\n\xef\xbb\xbfUser-agent:\xc2\xa0*\rDisallow /a # why", ["/a"], ["/b"]),
    ],
)
def test_groups_and_paths_are_read_as_the_rfc_says(text, forbidden, allowed):
    rules = Rules(text, "http://a.test/robots.txt", "pagekin")
    assert [path for path in forbidden + allowed if rules.allows(f"http://a.test{path}")] == allowed


@pytest.mark.parametrize(
    ("text", "seconds"),
    [
        (b"User-agent: *\nCrawl-delay: 2\nUser-agent: other\nCrawl-delay: 900\nDisallow: /a", 2),
        (b"User-agent: other\nCrawl-delay: 900\nUser-agent: *\nDisallow: /a", 0),
        (b"User-agent: *\nUser-agent: other\nDisallow: /a\nCrawl-delay: 0.5", 0.5),
        *((b"User-agent: *\nCrawl-delay: " + value, 0) for value in (b"-1", b"nan", b"soon", b"9" * 5000)),
    ],
)
def test_a_crawl_delay_is_for_the_names_just_above_it(text, seconds):
    assert Rules(text, "http://a.test/robots.txt", "pagekin").crawl_delay == seconds


def spec_cases(folder):
    strings = r'((?:"(?:[^"\\]|\\.)*"\s*)+)'
    for file in sorted(folder.glob("*.textproto")):
        for test in file.read_text().split("robotstxt:")[1:]:
            pieces = re.findall(r'"(?:[^"\\]|\\.)*"', re.match(rf"\s*{strings}", test)[1])
            content = b"".join(codecs.escape_decode(piece[1:-1].encode())[0] for piece in pieces)
            for case in test.split("testurl:")[1:]:
                url, agent = map(ast.literal_eval, re.match(r'\s*(".*")\s*useragent: (".*")', case).groups())
                yield file.stem, content, url, agent, "DISALLOWED" not in case


def test_the_public_conformance_suite(shared_data):
    cases = list(spec_cases(shared_data / "formats" / "robots-spec"))
    assert len(cases) == 146
    wrong = [
        (name, url)
        for name, content, url, agent, allowed in cases
        if Rules(content, "http://a.test/robots.txt", agent).allows(url) != allowed
    ]
    # On purpose: a byte-order mark hides no later line either; and as the RFC says, an allowed index.html is
    # not its folder, and escaped and unescaped spellings of a path are one path.
    assert [name for name, _ in wrong] == ["BOM-characters", "index-page", "non-ascii-paths"]


def test_the_public_samples(shared_data):
    def rules(name, agent="pagekin"):
        return Rules(
            (shared_data / "formats" / "robots-samples" / name).read_bytes(),
            "http://a.test/robots.txt",
            agent,
        )

    for name in "utf8", "utf16le", "utf16be":
        assert not rules(f"robots-with-{name}-bom.txt").allows("http://a.test/profile")
    assert rules("relative-sitemap-robots.txt").sitemaps == ["http://a.test/sitemap.xml"]
    assert not rules("rfc9309-example-longest-match-robots.txt", "foobot").allows(
        "http://a.test/example/page/disallowed.gif"
    )
    for file in (shared_data / "formats" / "robots-samples").glob("*.txt"):
        assert rules(file.name).allows("http://a.test/robots.txt")


def test_an_owner_may_ignore_a_robots_txt_that_gives_no_answer(small, crawl):
    small.routes["/robots.txt"] = []
    assert len(crawl(ignore_robots=True).stored) == 3


def test_crawl_delay_holds_across_a_restart(small, crawl):
    small.add("/robots.txt", "User-agent: *\nCrawl-delay: 0.4")
    crawl(max_pages=1)
    crawl(max_pages=2)
    assert min(gaps(small)) >= 0.4
