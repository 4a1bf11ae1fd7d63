import signal
import subprocess
import sys
import time
from itertools import pairwise

import pytest

import pagekin
from crawler.frontier.steered import frontier, guide, sampler
from tests.loopback_site import response
from tests.opaque_shop import Shop, path

LARGE_KINDS = ("list", "product", "brand", "article", "author")


@pytest.fixture
def shop(site):
    return Shop(site)


@pytest.fixture
def crawl(tmp_path):
    def run(urls=(), **settings):
        return pagekin.crawl(
            urls, **{"workspace": tmp_path / "ws", "delay": 0, "analysis": False, **settings}
        )

    return run


def page(kind, links=()):
    parts = "".join(f'<div class="{kind}-{part}"></div>' for part in "abcd")
    return f'<body class="{kind}">{parts}' + "".join(f'<a href="{link}">link</a>' for link in links)


def assert_surveyed(shop, most=350):
    asked = shop.asked()
    assert min(asked[kind] for kind in LARGE_KINDS) >= 3, asked
    assert asked.total() <= most, asked


def test_a_sample_finds_every_template_and_a_plain_crawl_completes_the_site(shop, crawl):
    result = crawl(shop.site.url, sample=True, analysis=True)
    assert_surveyed(shop)
    assert (result.sample.ending, result.sample.requests) == ("nothing_new", len(shop.site.asked()))
    largest = result.sample.templates[0]
    assert shop.kinds[largest.cluster.examples[0].removeprefix(shop.site.url)] == "product"
    listed = 20 * shop.asked()["list"]
    assert largest.cluster.size < 0.9 * listed <= largest.estimated_size
    assert largest.at_least <= 1200 <= (largest.at_most or 1200)

    assert crawl(per_host=8).sample is None
    assert sorted(shop.site.asked()) == sorted(shop.kinds)


def test_a_sample_goes_on_while_listing_pages_show_new_urls(site, crawl):
    for n in range(150):
        items = [f"/item/{n}-{place}" for place in range(20)]
        site.routes[f"/list/{n}"] = page("list", items) + f'<p class="pager"><a href="/list/{n + 1}">next</a>'
        site.routes |= dict.fromkeys(items, page("item"))
    site.routes["/list/60"] += '<p class="offer"><a href="/offers">offers</a>'
    site.routes["/offers"] = page("offers")
    crawl(site.url + "/list/0", sample=True)
    assert "/offers" in site.asked()
    assert len(site.asked()) <= 480


def test_estimates_count_the_offshoots_of_queued_pages_but_not_pages_that_they_share(site, crawl):
    books = [f"/book/{n}.html" for n in range(600)]
    site.routes["/"] = page("home", books)
    for n, book in enumerate(books):
        reviews, author = f"/reviews/{n}.html", path("author", n % 120)
        site.routes |= {
            book: page("book", [reviews, author]),
            reviews: page("reviews"),
            author: page("author"),
        }
    templates = crawl(site.url, sample=True, analysis=True, max_pages=70).sample.templates
    sizes = {t.cluster.examples[0].split("/")[3]: t.estimated_size for t in templates}
    assert [sizes.pop("book"), sizes.pop("reviews")] == pytest.approx([600, 600], rel=0.05)
    assert 0 < sum(sizes.values()) <= 250  # 120 authors


@pytest.mark.parametrize("is_paged", [False, True])
def test_a_size_has_an_upper_limit_unless_a_pager_runs_out_of_sight(site, crawl, is_paged):
    lists = [f"/list/{n}" for n in range(60)]
    for n, listing in enumerate(lists):
        items = [f"/item/{n}-{place}" for place in range(20)]
        pager = "".join(f'<a href="{near}">page</a>' for near in lists[max(0, n - 1) : n + 2])
        site.routes[listing] = page("list", items) + f'<p class="pager">{pager * is_paged}'
        site.routes |= dict.fromkeys(items, page("item"))
    site.routes["/"] = page("home", lists[:1] if is_paged else lists)
    sample = crawl(site.url, sample=True, analysis=True, max_pages=50).sample
    assert 100 < sample.at_least <= sample.urls_seen < 1261
    assert sample.at_most is None if is_paged else 1261 <= sample.at_most <= 1500


@pytest.mark.parametrize(("folder", "has_limit"), [("offer", True), ("item", False)])
def test_a_template_whose_urls_look_like_a_larger_ones_has_no_upper_limit(site, crawl, folder, has_limit):
    items, offers = [f"/item/{n}" for n in range(300)], [f"/{folder}/{n}" for n in range(300, 400)]
    site.routes |= dict.fromkeys(items, page("item")) | dict.fromkeys(offers, page("offer"))
    site.routes["/"] = page("home", items + offers)
    templates = crawl(site.url, sample=True, analysis=True).sample.templates
    [found] = [t for t in templates if t.cluster.examples[0].removeprefix(site.url) in offers]
    assert found.cluster.size >= 5
    assert (found.at_most is not None) == has_limit


def test_a_common_template_gets_enough_pages_to_stand_apart(site, crawl):
    plain, varied = [f"/plain/{n}" for n in range(80)], [f"/varied/{n}" for n in range(200)]
    site.routes |= dict.fromkeys(plain, page("plain")) | {"/": page("home", plain + varied)}
    site.routes |= {each: page("varied") + f"<x-{path('tag', each)[1:]}>" for each in varied}
    templates = crawl(site.url, sample=True, analysis=True).sample.templates
    [found] = [template for template in templates if "/plain/" in template.cluster.examples[0]]
    assert found.cluster.size == len(set(plain).intersection(site.asked())) < 40
    assert found.at_least <= 80 <= found.at_most


def test_a_sitemap_that_lists_every_url_hides_no_template(shop, crawl):
    shop.add_sitemap()
    assert crawl(shop.site.url, sample=True).sample.urls_seen == len(shop.kinds) + 1
    assert_surveyed(shop)


def test_a_sample_follows_redirects(shop, crawl):
    shop.move_everything()
    crawl(shop.site.url, sample=True)
    assert_surveyed(shop, most=490)


def test_each_host_is_sampled(make_site, crawl):
    shops = [Shop(make_site()), Shop(make_site())]
    crawl([shop.site.url for shop in shops], sample=True)
    for shop in shops:
        assert_surveyed(shop)


def test_a_sample_says_which_limit_ended_it(shop, crawl, monkeypatch):
    result = crawl(shop.site.url, sample=True, max_pages=10)
    assert (result.sample.ending, result.status.stored) == ("max_pages", 10)
    monkeypatch.setattr(sampler, "_LEAST_ALLOWANCE", 30)
    monkeypatch.setattr(sampler, "_SHARE_OF_URLS", 0)
    assert crawl(sample=True, forget="max-pages").sample.ending == "allowance"
    assert len(shop.site.asked()) == 30


def test_a_site_of_one_page_is_sampled_whole(site, cli):
    site.add_page("/")
    code, out, _ = cli("crawl", site.url, "--sample", "--delay", 0)
    assert (code, site.asked()) == (0, ["/"])
    assert "nothing is left to fetch" in out


@pytest.mark.parametrize("mode", ["sample", "like"])
def test_politeness_holds(shop, crawl, mode):
    forbidden = path("list", 0)
    shop.site.add(
        "/robots.txt", f"User-agent: *\nDisallow: {forbidden}", headers={"Content-Type": "text/plain"}
    )
    settings = {"sample": True} if mode == "sample" else {"like": shop.url("list", 3)}
    assert crawl(shop.site.url, delay=0.03, max_pages=25, **settings).status.stored == 25
    assert forbidden not in shop.site.asked()
    assert min(b.started - a.ended for a, b in pairwise(shop.site.requests)) >= 0.028


def test_a_killed_sample_resumes(shop, crawl, tmp_path):
    command = [sys.executable, "-m", "pagekin", "crawl", shop.site.url, "--sample", "--delay", "0.04"]
    with subprocess.Popen([*command, "-w", tmp_path / "ws"], stderr=subprocess.DEVNULL) as process:
        deadline = time.monotonic() + 60
        while len(shop.site.asked()) < 30 and process.poll() is None and time.monotonic() < deadline:
            time.sleep(0.01)
        process.kill()
    assert process.returncode == -signal.SIGKILL
    result = crawl(sample=True)
    assert 0 < result.new_pages < result.status.stored
    assert_surveyed(shop)
    assert len(shop.site.asked()) - len(set(shop.site.asked())) <= 15  # those not yet committed


@pytest.mark.parametrize("sitemap", [False, True])
def test_like_collects_a_template_through_its_listings(shop, crawl, sitemap):
    if sitemap:
        shop.add_sitemap()
    focus = crawl(shop.site.url, like=[shop.url("article", 25)]).focus
    assert set(focus.wanted) == {shop.url("article", n) for n in range(60)}
    assert focus.requests == len(shop.site.asked()) + sitemap <= len(shop.kinds) / 3
    assert focus.share == 60 / focus.requests
    assert [shop.kinds[asked] for asked in shop.site.asked()[:120]].count("article") >= 54


def test_like_takes_several_examples_and_resumes(shop, crawl):
    examples = [shop.url("author"), shop.url("news", 2)]
    crawl(like=examples, max_pages=12)
    wanted = crawl(like=examples, forget="max-pages").focus.wanted
    expected = {shop.url("author", n) for n in range(15)} | {shop.url("news", n) for n in range(6)}
    assert set(wanted) - {shop.url("home")} == expected  # the one page of its kind may join either
    assert len(set(shop.site.asked())) == len(shop.site.asked()) < 300


def test_like_searches_longer_when_the_wanted_pages_came_one_at_a_time(make_site, crawl, tmp_path):
    def fruitless_requests(links_of_post):
        site = make_site()
        items, posts = [f"/item/{n}" for n in range(1500)], [f"/post/{n}" for n in range(24)]
        site.routes |= dict.fromkeys(items, page("item")) | dict.fromkeys(rare, page("rare"))
        site.routes |= {post: page("post", links_of_post(n)) for n, post in enumerate(posts)}
        site.routes["/"] = page("home", items + posts)
        focus = crawl(site.url, like=site.url + rare[0], workspace=tmp_path / str(site.port)).focus
        assert set(focus.wanted) == {site.url + wanted for wanted in rare}
        return next(n for n, asked in enumerate(reversed(site.asked())) if asked in rare)

    rare = [f"/rare/{n}" for n in range(8)]
    listed_together = fruitless_requests(lambda n: rare)
    scattered = fruitless_requests(lambda n: [] if n % 3 else [rare[n // 3]])
    assert listed_together + 20 < scattered < 600


def test_like_tries_the_pages_that_the_site_links_to_most(site, crawl):
    items, rare = [path("item", n) for n in range(1500)], [path("rare", n) for n in range(20)]
    hub = items[777]
    site.routes |= {item: page("item", rare if item == hub else [hub, *items[:30]]) for item in items}
    site.routes |= {"/": page("item", items)} | dict.fromkeys(rare, page("rare", []))
    focus = crawl(site.url, like=[site.url + example for example in rare[:3]]).focus
    assert set(focus.wanted) == {site.url + wanted for wanted in rare}
    assert focus.requests < 500


def test_an_example_may_redirect(shop, crawl):
    shop.move_everything()
    wanted = crawl(shop.site.url, like=shop.url("article")).focus.wanted
    assert set(wanted) == {shop.url("article", n) + "/" for n in range(60)}


def test_a_redirect_that_sets_a_cookie_and_comes_back_is_followed(site, crawl):
    site.add_page("/a")
    site.routes["/"] = lambda request: (
        '<a href="/a">a</a>' if "cookie" in request.headers else response("", 302, {"Location": "/set"})
    )
    site.add("/set", status=302, headers={"Location": "/", "Set-Cookie": "seen=1"})
    assert crawl(site.url, sample=True).status.stored == 2


def test_wanted_urls_beyond_the_pool_are_recalled_from_disk(site, crawl, monkeypatch):
    monkeypatch.setattr(guide, "POOL_URLS", 100)
    monkeypatch.setattr(frontier, "POOL_URLS", 100)
    items = [f"/item/{n}" for n in range(300)]
    site.add_page("/", *items)
    site.fallback = lambda request: '<body class="item"><main class="a"><div class="b"><form class="c">'
    site.routes["/robots.txt"] = site.routes["/sitemap.xml"] = None
    assert len(crawl(site.url, like=site.url + items[0]).focus.wanted) == 300


def test_excluded_urls_cost_a_sample_nothing(shop, crawl):
    crawl(shop.site.url, sample=True, exclude=r"\d/[0-3]")
    assert not [asked for asked in shop.site.asked() if asked[1:2] in list("0123")]
    assert min(shop.asked()[kind] for kind in ("list", "product", "brand")) >= 3


def test_a_missing_example_is_named_and_not_remembered(shop, crawl, caplog):
    with pytest.raises(pagekin.PagekinError, match=r"The example \S+/typo gave no page"):
        crawl(shop.site.url, like=shop.site.url + "/typo")
    assert sorted(shop.site.asked()) == ["/", "/typo"]
    assert crawl(max_pages=5).focus is None
    assert "typo" not in caplog.text


@pytest.mark.parametrize(
    ("arguments", "complaint"),
    [
        (["--sample", "--like", "SITE"], "--sample and --like"),
        (["--sample", "--refresh"], "--sample and --refresh"),
        (["--like", "not an address"], "is not a web address"),
    ],
)
def test_wrong_usage_writes_nothing(site, cli, tmp_path, arguments, complaint):
    code, _, err = cli("crawl", site.url, *(site.url if word == "SITE" else word for word in arguments))
    assert (code, site.requests, list(tmp_path.iterdir())) == (2, [], [])
    assert complaint in err


def test_the_commands_print_estimates_and_the_share(site, cli):
    shop = Shop(site, products=300, articles=20)
    code, out, err = cli("crawl", site.url, "--sample", "--delay", 0)
    assert code == 0
    assert "estimated size" in out
    assert "Sizes are estimates" in out
    assert f"{site.url}/" in out.partition("Examples")[2]
    assert "a crawl without --sample completes the site" in err
    code, out, _ = cli("crawl", "--like", shop.url("article"), "--no-analysis")
    assert f"20 of {len(site.asked())} requests ({20 / len(site.asked()):.0%}) gave a wanted page" in out
