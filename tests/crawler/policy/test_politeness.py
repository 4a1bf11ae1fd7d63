import socket
import time
from email.utils import formatdate

import pytest

from tests.crawling import add_tree, gaps
from tests.loopback_site import page, response


def in_turn(*answers):
    """A route that gives these answers one after another, and the last from then on."""
    remaining = list(answers)
    return lambda request: remaining.pop(0) if len(remaining) > 1 else remaining[0]


def test_the_delay_runs_from_the_end_of_a_slow_answer_and_across_a_restart(site, crawl):
    site.routes["/"] = lambda request: site.closing.wait(0.2) or page("/a", "/b")
    site.routes["/a"] = in_turn([], response(status=500), page())
    site.add_page("/b")
    crawl(delay=0.15, max_pages=1)
    assert len(crawl(delay=0.15, max_pages=9).stored) == 3
    assert min(gap for gap in gaps(site) if gap < 100) >= 0.15


@pytest.mark.parametrize("per_host", [1, 4])
def test_no_more_requests_at_a_time_than_per_host(site, crawl, per_host):
    site.add_page("/", *(f"/{number}" for number in range(12)))
    site.fallback = lambda request: site.closing.wait(0.05) or page()
    crawl(per_host=per_host)
    overlaps = [
        sum(other.started <= r.started < other.ended for other in site.requests) for r in site.requests
    ]
    assert max(overlaps) == per_host


@pytest.mark.parametrize("status", [429, 503])
@pytest.mark.parametrize("as_date", [False, True])
def test_retry_after_rests_the_whole_host_and_no_other(site, make_site, crawl, status, as_date):
    other = make_site()
    add_tree(other, 5)
    # The server's clock is an hour off.
    dated = {
        "Date": formatdate(time.time() - 3600, usegmt=True),
        "Retry-After": formatdate(time.time() - 3599, usegmt=True),
    }
    site.add_page("/", "/a", "/b")
    site.routes["/a"] = in_turn(
        response(status=status, headers=dated if as_date else {"Retry-After": 1}), page()
    )
    site.add_page("/b")
    assert len(crawl("/", f"{other.url}/").stored) == 9
    refused = [request.path for request in site.requests].index("/a")
    assert gaps(site)[refused] >= 1
    assert other.requests[-1].ended < site.requests[refused + 1].started


def test_a_long_pause_outlives_the_run(site, crawl):
    site.add_page("/", "/a", "/b")
    site.add("/a", status=429, headers={"Retry-After": 3600})
    assert crawl().outcomes == {"/": "stored", "/a": "asked_to_wait", "/b": "asked_to_wait"}
    before = len(site.requests)
    assert crawl(retry_failed=True).outcomes["/b"] == "asked_to_wait"
    assert len(site.requests) == before


def test_a_rate_limited_site_is_crawled_whole(site, crawl):
    paths, served = add_tree(site, 60), []
    pages, site.routes = site.routes, {}

    def limited(request):
        if sum(time.monotonic() - moment < 0.04 for moment in served) >= 5:
            return response(status=429)
        served.append(time.monotonic())
        return pages.get(request.path)

    site.fallback = limited
    assert crawl(per_host=16).stored == paths


def test_passing_failures_are_retried_and_lasting_ones_on_request(site, crawl):
    site.add_page("/", "/flaky", "/broken", "/missing")
    site.routes["/flaky"] = in_turn(response(status=502), [], page())
    site.add("/broken", status=500)
    crawled = crawl()
    assert (crawled.outcomes["/flaky"], crawled.visits["/broken"].status) == ("stored", 500)
    assert [site.asked().count(path) for path in ("/flaky", "/broken", "/missing")] == [3, 4, 1]
    site.add_page("/broken")
    assert "/broken" not in crawl().stored
    assert "/broken" in crawl(retry_failed=True).stored


def test_a_host_that_dies_is_given_up_quickly_and_resumed_later(site, crawl):
    site.add_page("/", *(f"/{number}" for number in range(200)))
    site.routes["/robots.txt"] = in_turn(response(status=404), [])
    site.fallback = lambda request: []
    assert set(crawl().outcomes.values()) == {"stored", "host_down"}
    assert len(site.requests) < 20
    site.routes["/robots.txt"] = None
    site.fallback = lambda request: page()
    assert len(crawl().stored) == 201


def test_a_run_of_bad_urls_is_not_taken_for_a_dead_host(site, crawl):
    site.add_page("/", *(f"/bad{number}" for number in range(15)), "/good")
    site.add_page("/good")
    site.fallback = lambda request: [] if "bad" in request.path else None
    assert crawl().stored == {"/", "/good"}


def test_an_unreachable_host_is_named_and_the_rest_go_on(site, crawl):
    site.add_page("/")
    with socket.socket() as unused:
        unused.bind(("127.0.0.1", 0))
        dead = f"http://127.0.0.1:{unused.getsockname()[1]}/"
        visit = crawl("/", dead).visits[dead]
    assert (visit.outcome, visit.status, visit.detail) == ("connection_error", None, "connection refused")


@pytest.mark.parametrize("how", ["resting", "slow"])
def test_a_slow_host_never_holds_up_another(site, make_site, crawl, how):
    quick = make_site()
    paths = add_tree(quick, 10)
    site.add("/robots.txt", "User-agent: *\nCrawl-delay: 30" if how == "resting" else "")
    site.fallback = lambda request: site.closing.wait(30) and None
    seeds = [f"/{number}" for number in range(1000)]
    crawled = crawl(*seeds, f"{quick.url}/", jobs=4, per_host=4, stop_at=len(paths))
    assert crawled.stored == {quick.url + path for path in paths}


def test_a_server_that_closes_each_connection_unannounced_loses_no_page(site, crawl):
    def then_hang_up(request):
        yield response(pages[request.path]) if request.path in pages else response(status=404)
        site.closing.wait(0.02)  # long enough for the next request to be on its way

    paths = add_tree(site, 40)
    pages, site.routes, site.fallback = site.routes, {}, then_hang_up
    assert crawl(per_host=4).stored == paths


def test_urls_that_always_ask_for_a_pause_do_not_block_every_run(site, crawl):
    site.add_page("/", "/shop", "/a", "/b")
    site.add("/shop", status=503, headers={"Retry-After": "0.01"})
    site.fallback = lambda request: page()
    assert crawl(max_wait=0).stored == {"/"}
    assert crawl().stored == {"/", "/a", "/b"}
    site.add_page("/shop")
    assert "/shop" in crawl().stored
