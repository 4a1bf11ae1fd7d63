"""What every frontier promises. Each test runs on SQLite and on PostgreSQL."""

import random
import time
from functools import partial

import pytest

from crawler.frontier.local import open_local_frontier
from crawler.model.outcomes import Outcome
from crawler.model.targets import Discovery, Kind
from crawler.storage.workspace import Workspace
from tests.crawler.frontier.frontier_driver import driving, in_a_loop, shared
from tests.postgres_server import address

A, B = "http://a.test/", "http://b.test/"


@pytest.fixture(params=["sqlite", "postgresql"])
def frontier(request, tmp_path):
    """Opens the same frontier each time it is called."""
    if request.param == "sqlite":
        return partial(driving, open_local_frontier, tmp_path)
    return partial(driving, shared(address(request.getfixturevalue("postgres"))), tmp_path)


@in_a_loop
async def test_a_url_is_given_out_once_however_often_it_is_found(frontier):
    async with frontier(A) as driver:
        assert await driver.take() == [A]
        await driver.find(A)
        assert await driver.take() == []
        await driver.visit(A, links=[A, B, B])
        assert await driver.take() == [B]
        await driver.visit(B, links=[A])
        assert await driver.is_done()


@in_a_loop
async def test_it_is_not_done_while_a_url_is_in_hand(frontier):
    async with frontier(A) as driver:
        await driver.take()
        assert not await driver.is_done()


@in_a_loop
async def test_a_host_goes_nearest_first_and_a_shorter_way_counts(frontier):
    async with frontier(A) as driver:
        await driver.take()
        await driver.find(*(Discovery(f"{B}{depth}", depth) for depth in range(200, 1, -1)))
        await driver.find(Discovery(f"{B}200", 1))
        taken = await driver.take()
        assert 1 < len(taken) < 199  # a batch, not the whole queue
        assert {driver.in_hand[url].depth for url in taken} == set(range(1, len(taken) + 1))


@in_a_loop
async def test_a_shorter_way_brings_a_url_back_within_the_depth(frontier):
    async with frontier(A, max_depth=1) as driver:
        await driver.find(Discovery(B, 2))
        await driver.take()
        await driver.visit(B, Outcome.BEYOND_MAX_DEPTH)
        assert await driver.take() == []
        await driver.visit(A, links=[B])
        assert await driver.take() == [B]


@in_a_loop
async def test_what_was_in_hand_is_given_out_again_after_a_restart(frontier, tmp_path):
    async with frontier(A, B) as driver:
        await driver.take()
        await driver.visit(A)
    async with frontier(A, B) as driver:
        assert await driver.take() == [B]
    with Workspace.open(tmp_path) as workspace:
        assert [workspace.html(page) for page in workspace.pages()] == [f"<p>{A}"]


@in_a_loop
async def test_a_redirect_loop_across_hosts_ends(frontier):
    async with frontier(A) as driver:
        for _ in range(20):
            for url in await driver.take():
                other, hops = (A if url == B else B), driver.in_hand[url].hops
                await driver.visit(
                    url, Outcome.REDIRECT, redirect=other, links=[Discovery(other, hops=hops + 1)]
                )
        assert await driver.is_done()
        assert Outcome.REDIRECT_LOOP in (await driver.outcomes()).values()


@in_a_loop
async def test_a_guessed_sitemap_that_is_missing_is_no_error(frontier):
    async with frontier(A) as driver:
        await driver.find(Discovery(f"{A}sitemap.xml", 1, Kind.GUESSED_SITEMAP))
        for url in await driver.take():
            await driver.visit(url, Outcome.HTTP_ERROR)
        assert await driver.is_done()
        assert driver.frontier.totals.errors == 1


@in_a_loop
async def test_a_pause_is_remembered(frontier):
    async with frontier(A) as driver:
        await driver.take()
        await driver.frontier.rest("a.test", until := time.time() + 500)
        await driver.settle()
    async with frontier(A) as driver:
        [(remembered,)] = await driver.crawl.store.sql.select("SELECT rest_until FROM hosts")
        assert until <= remembered < until + 60


@in_a_loop
async def test_awkward_urls_and_details_are_kept(frontier):
    noise = random.Random(0).randbytes(20_000).hex()  # too long for an index, even compressed
    awkward = [f"{A}?{noise}", f"http://{noise}.test/", f"{A}?q=\\u0000'%s%(x)s\\"]
    async with frontier(A) as driver:
        await driver.find(*awkward)
        for url in await driver.take():
            await driver.visit(url, Outcome.NOT_HTML, detail='té"xt\\/\0\U0001f600')
        assert await driver.is_done()
        assert await driver.outcomes() == dict.fromkeys([A, *awkward], Outcome.NOT_HTML)


@pytest.mark.parametrize("seed", range(3))
@in_a_loop
async def test_any_order_of_events_visits_each_url_once(frontier, seed):
    """A URL is unknown, then queued, then in hand, then visited. Only a restart takes it a step back."""
    chance = random.Random(seed)
    urls = [f"http://host{host}.test/{path}" for host in range(4) for path in range(12)]
    model = {urls[0]: None}

    async def step(driver, *, finding):
        taken = await driver.take() if chance.random() < 0.4 or not driver.in_hand else []
        assert all(model[url] is None for url in taken)
        links = chance.sample(urls, chance.randrange(4)) if finding else []
        if driver.in_hand:
            url = chance.choice(sorted(driver.in_hand))
            model[url] = chance.choice([Outcome.STORED, Outcome.STORED, Outcome.HTTP_ERROR, Outcome.NOT_HTML])
            await driver.visit(url, model[url], links=links)
        else:
            assert None not in model.values()
            await driver.find(*links)
        model.update((link, None) for link in links if link not in model)

    async def check(driver):
        assert await driver.outcomes() == model
        totals, outcomes = driver.frontier.totals, list(model.values())
        assert (totals.queued, totals.visited) == (outcomes.count(None), len(model) - outcomes.count(None))
        assert (totals.stored, totals.errors) == tuple(
            map(outcomes.count, (Outcome.STORED, Outcome.HTTP_ERROR))
        )

    # A seed that failed would be queued again at each start, so the seed is stored first.
    async with frontier(A) as driver:
        await driver.take()
        await driver.visit(A, links=list(model))
        model[A] = Outcome.STORED
    for _ in range(3):
        async with frontier(A) as driver:
            for _ in range(chance.randrange(15)):
                await step(driver, finding=True)
            await check(driver)
    async with frontier(A) as driver:
        while None in model.values():
            assert not await driver.is_done()
            await step(driver, finding=False)
        assert await driver.is_done()
        await check(driver)


@in_a_loop
async def test_equal_spellings_are_given_out_once(frontier):
    async with frontier(A) as driver:
        await driver.take()
        await driver.find(f"{A}%7ea", f"{A}~a")
        await driver.find(f"{A}%7Ea", f"{A}~%61")
        assert await driver.take() == [f"{A}%7ea"]


@in_a_loop
async def test_a_url_that_failed_can_be_given_out_again(frontier):
    async with frontier(A) as driver:
        await driver.take()
        await driver.visit(A, Outcome.TIMEOUT)
        assert await driver.is_done()
        await driver.frontier.again([A])
        assert not driver.frontier.is_done()
        assert await driver.take() == [A]
