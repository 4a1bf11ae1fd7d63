"""The `crawl` fixture makes every wait 25 times shorter, so 0.3 s here stand for 7.5 s."""

import time

import pytest

import pagekin
from crawler.model.options import CrawlOptions
from crawler.model.outcomes import Outcome
from crawler.model.targets import Target
from crawler.model.visits import Response, Visit
from crawler.policy.last_tries import LastTries
from tests.crawling import add_tree
from tests.loopback_site import page, response
from tests.postgres_server import address

FAILURES = {
    "500": response(status=500),
    "503": response(status=503),
    "hang-up": [],
    "ban": response(status=403),
}


def break_down(site, failure, *, after, seconds, spared=("/robots.txt",)):
    """Returns the requests that failed. The outage begins once so many have been served."""
    pages, site.routes, failed = site.routes, {}, []

    def answer(request):
        is_over = failed and time.monotonic() > failed[0].started + seconds
        if len(site.requests) <= after or is_over or request.path in spared:
            return pages.get(request.path)
        failed.append(request)
        return failure

    site.fallback = answer
    return failed


@pytest.mark.parametrize(
    ("failure", "per_host"), [("500", 1), ("503", 8), ("hang-up", 1), ("ban", 1), ("ban", 8)]
)
def test_an_outage_is_sat_out_with_few_requests(site, crawl, caplog, failure, per_host):
    paths = add_tree(site, 60)
    failed = break_down(site, FAILURES[failure], after=20, seconds=0.8)
    readings = []
    assert crawl(per_host=per_host, watch=readings.append).stored == paths
    assert not any(reading.limited_by_delay for reading in readings)
    assert len(failed) < 40
    assert caplog.text.count("is failing") == 1


def test_forbidden_pages_are_no_ban_and_cost_few_requests(site, crawl, caplog):
    site.add_page("/", *(f"/{number}" for number in range(100)))
    site.fallback = lambda request: response(status=403)
    assert list(crawl().outcomes.values()).count("http_error") == 100
    assert len(site.asked()) < 115
    assert "is failing" not in caplog.text


def test_an_outage_is_noticed_on_a_chain_of_pages(site, crawl):
    paths = add_tree(site, 6, fanout=1)
    break_down(site, FAILURES["500"], after=5, seconds=0.6)
    assert crawl().stored == paths


@pytest.mark.parametrize("spared", [(), ("/robots.txt",), ("/robots.txt", "/")])
def test_a_short_outage_at_the_start_or_behind_a_cached_home_page_loses_nothing(site, crawl, spared):
    site.add_page("/", *(paths := [f"/{number}" for number in range(20)]))
    site.routes |= dict.fromkeys(paths, page())
    break_down(site, FAILURES["503"], after=0, seconds=0.24, spared=spared)
    assert crawl().stored == {"/", *paths}


def test_a_host_that_asks_for_too_short_pauses_is_waited_for(site, crawl):
    paths = add_tree(site, 40)
    break_down(site, response(status=503, headers={"Retry-After": 0}), after=15, seconds=0.3)
    assert crawl().stored == paths


def test_a_site_that_stays_broken_is_given_up_and_finished_by_a_later_run(site, crawl):
    paths = add_tree(site, 80)
    pages = site.routes
    failed = break_down(site, FAILURES["503"], after=15, seconds=600)
    assert set(crawl().outcomes.values()) == {"stored", "http_error", "host_down"}
    assert len(failed) < 40
    site.routes = pages
    assert crawl(retry_failed=True).stored == paths


def test_a_broken_section_is_not_taken_for_an_outage(site, crawl, caplog):
    broken = [f"/broken/{number}" for number in range(20)]
    site.add_page("/", *broken, "/good")
    site.add_page("/good")
    site.routes |= dict.fromkeys(broken, FAILURES["500"])
    for retry_failed in False, True:
        site.requests.clear()
        crawled = crawl(retry_failed=retry_failed)
        assert crawled.stored == {"/", "/good"}
        assert {crawled.outcomes[path] for path in broken} == {"http_error"}
        assert len(site.requests) < 5 * len(broken)
    assert "is failing" not in caplog.text


def test_broken_seeds_do_not_speak_for_the_good_ones_after_them(site, crawl):
    site.fallback = lambda request: FAILURES["500"] if "broken" in request.path else page()
    good = [f"/good/{number}" for number in range(20)]
    assert crawl(*(f"/broken/{number}" for number in range(15)), *good).stored == set(good)


@pytest.mark.parametrize(("mended_in", "rounds"), [([], 2), ([1], 2), ([2, 3], 4), ([1, 2, 3, 4, 5], 5)])
def test_last_tries_go_on_while_they_help(mended_in, rounds):
    def visit(url, status):
        outcome = Outcome.STORED if status == 200 else Outcome.HTTP_ERROR
        return Visit.answered(Target(0, url), Response(outcome, status=status, fetched_at=1))

    last_tries, taken = LastTries(CrawlOptions(max_wait=0)), 0
    mended = {f"http://a.test/{number}": number for number in mended_in}
    last_tries.note(
        [visit("http://a.test/gone", 404), *(visit(url, 503) for url in ["http://a.test/", *mended])]
    )
    while urls := last_tries.take():
        taken += 1
        assert "http://a.test/gone" not in urls
        last_tries.note(visit(url, 200 if mended.get(url) == taken else 503) for url in urls)
    assert taken == rounds


def test_a_host_that_was_given_up_long_ago_gets_another_chance(site, make_site, crawl):
    slow = make_site()
    slow.routes["/"] = lambda request: slow.closing.wait(1.6) or page()
    paths = add_tree(site, 5)
    break_down(site, [], after=0, seconds=0.5, spared=())
    assert crawl("/", f"{slow.url}/").stored == {*paths, f"{slow.url}/"}


def test_no_retries_means_no_waiting(site, crawl):
    site.add_page("/", "/a")
    site.add("/a", status=503)
    crawl(retries=0)
    assert site.asked() == ["/", "/a"]


def test_a_steered_crawl_has_its_last_tries_too(site, crawl):
    site.add_page("/", "/list")
    answers = iter([FAILURES["503"]] * 4)
    site.routes["/list"] = lambda request: next(answers, page("/item"))
    site.add_page("/item")
    assert "/list" in crawl(sample=True).stored


def test_a_crawl_says_that_it_is_incomplete_and_how_to_finish_it(site, crawl, cli):
    site.add_page("/", "/failing", "/missing")
    site.add("/failing", status=503)
    options = "--delay", 0, "--no-analysis", "-w", "shop"
    code, out, _ = cli("crawl", site.url, *options)
    assert code == 0
    assert "incomplete: 1 URL" in out
    assert "--retry-failed" in out
    assert "; incomplete" in cli("status", "-w", "shop")[1]
    assert not pagekin.crawl(workspace="shop", analysis=False).complete
    assert [(run.visited, run.errors) for run in pagekin.runs(workspace="shop")] == [(3, 2)]
    site.add_page("/failing")
    assert "incomplete" not in "".join(cli("crawl", "--retry-failed", *options)[1:])
    result = pagekin.crawl(workspace="shop", analysis=False)
    assert (result.complete, result.status.failing, result.status.errors) == (True, 0, 1)


def test_a_shared_crawl_sits_out_an_outage_and_has_its_last_tries(site, crawl, postgres):
    paths = add_tree(site, 30)
    answers = iter([FAILURES["503"]] * 4)
    break_down(site, FAILURES["503"], after=10, seconds=0.3)
    site.routes["/30"] = lambda request: next(answers, page())
    assert crawl(frontier=address(postgres), crawl_name="outage").stored == paths


def test_a_late_answer_from_before_a_ban_does_not_hide_its_first_refusals(site, crawl):
    later, served, refused = [f"/later/{number}" for number in range(8)], [], []
    site.add_page("/", "/slow", "/early")

    def answer(request):
        if request.path == "/slow" and not served:
            served.append(request)
            time.sleep(0.3)
            return page(*later)
        if request.path == "/robots.txt":
            return response("", 404)
        if refused and time.monotonic() > refused[0] + 1.1:
            return page(text=request.path)
        refused.append(time.monotonic())
        return FAILURES["ban"]

    site.fallback = answer
    assert crawl(per_host=8, sitemaps=False).stored == {"/", "/slow", "/early", *later}
