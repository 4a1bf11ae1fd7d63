"""Several workers on one frontier, driven step by step."""

import asyncio
import random
import shutil
import time
import uuid
from collections import Counter
from contextlib import AsyncExitStack

import pytest

from analysis.errors import PagekinError
from analysis.page.urls import host_of
from crawler.model.outcomes import Outcome
from crawler.model.targets import Discovery
from tests.crawler.frontier.frontier_driver import driving, in_a_loop, shared
from tests.postgres_server import address

A, B = "http://a.test/", "http://b.test/"


class SharedCrawl:
    def __init__(self, server, folder):
        self.name, self._server, self._folder = uuid.uuid4().hex, server, folder

    def worker(self, name, *seeds, **options):
        return driving(shared(address(self._server), self.name), self._folder / name, *seeds, **options)

    def sql(self, statement):
        ours = f"crawl = (SELECT id FROM pagekin.crawls WHERE name = '{self.name}')"
        return self._server.sql(statement.replace("OURS", ours))

    def expire_leases(self):
        self.sql("UPDATE pagekin.leases SET expires_at = now() WHERE OURS")


@pytest.fixture
def crawl(postgres, tmp_path):
    return SharedCrawl(postgres, tmp_path)


async def take_for_jobs(driver):
    """As in a crawl: URLs wait in the scheduler, from which the frontier may take them back."""
    await driver.take()
    driver.crawl.scheduler.add(driver.in_hand.values())
    driver.in_hand.clear()


@in_a_loop
async def test_the_schema_is_created_once_though_many_start_at_once(postgres):
    from crawler.frontier.shared.database import Database

    fresh = postgres.new_database()

    async def start():
        async with Database(address(postgres, database=fresh)) as database:
            await together.wait()
            await database.create_schema()

    together = asyncio.Barrier(4)
    await asyncio.gather(*(start() for _ in range(4)))
    assert postgres.sql("SELECT count(*) FROM pagekin.format", database=fresh) == [(1,)]


@in_a_loop
async def test_hosts_spread_to_late_joiners(crawl):
    seeds = [f"http://host{number}.test/" for number in range(9)]
    async with AsyncExitStack() as stack:
        workers = []
        for name, fair in ("a", 9), ("b", 4), ("c", 3):
            workers.append(await stack.enter_async_context(crawl.worker(name, *seeds)))
            for worker in workers * 4:
                await take_for_jobs(worker)
            held = [worker.frontier.exchange.leases.hosts() for worker in workers]
            assert sorted(host for hosts in held for host in hosts) == list(map(host_of, seeds))
            assert min(map(len, held)) >= 0.75 * fair


@in_a_loop
async def test_a_host_is_not_handed_over_while_a_request_is_under_way(crawl):
    async with crawl.worker("a", A, B) as first:
        await first.take()
        async with crawl.worker("b", A, B) as second:
            for _ in range(3):
                await first.take()
                assert await second.take() == []
            await first.visit(A, links=[f"{A}next"])
            await first.visit(B, links=[f"{B}next"])
            kept = await first.take()
            assert sorted(kept + await second.take()) == [f"{A}next", f"{B}next"]
            assert len(kept) == 1


@in_a_loop
async def test_a_lapsed_holder_is_fenced_off_and_the_next_waits_out_its_requests(crawl):
    async with crawl.worker("a", A) as first:
        await first.take()
        exchange = first.frontier.exchange
        async with crawl.worker("b", A) as second:
            stale = exchange.leases.describe(["a.test"])
            async with exchange._one_round:  # so that it does not lease the host again itself
                crawl.expire_leases()
                assert await second.take() == [A]
            wait = second.crawl.scheduler.host("a.test").ready_at - time.monotonic()
            assert wait > 1100  # most of a third of the lease, and the timeout

            await exchange._session.release(stale)
            assert crawl.sql("SELECT expires_at > now() FROM pagekin.leases WHERE OURS") == [(True,)]
            await exchange._renew(exchange._session)
            assert not exchange.leases.may_ask("a.test")
            await first.visit(A, Outcome.TIMEOUT)
            assert await first.outcomes() == await second.outcomes() == {A: None}


@pytest.mark.parametrize("folder", ["a", "moved"])
@in_a_loop
async def test_a_killed_worker_gets_its_hosts_back_at_once_only_in_the_same_place(crawl, tmp_path, folder):
    async with crawl.worker("a", A) as worker:
        await worker.take()
        worker.frontier.exchange._leave = lambda session: asyncio.sleep(0)
    (tmp_path / "a").rename(tmp_path / folder)
    async with crawl.worker(folder, A) as worker:
        assert await worker.take() == ([A] if folder == "a" else [])
        assert worker.crawl.scheduler.host("a.test").ready_at < time.monotonic() + 1


@in_a_loop
async def test_a_call_that_gets_no_answer_is_cut_off(postgres):
    from crawler.frontier.shared.database import Away, Database

    async with Database(address(postgres)) as database:
        database.patience = 0.1
        with pytest.raises(Away):
            await database.rows("SELECT pg_sleep(60)")


@in_a_loop
async def test_the_server_hears_of_no_page_that_was_not_committed(crawl, monkeypatch):
    async def failing():
        raise OSError("the disk is gone")

    async def store_on_a_failing_disk():
        async with crawl.worker("a", A) as worker:
            await worker.take()
            async with worker.frontier.exchange.store_lock:
                monkeypatch.setattr(worker.crawl.store, "commit", failing)
            await worker.visit(A)
            await worker.frontier.exchange.round()

    with pytest.raises(OSError, match="disk is gone"):
        await store_on_a_failing_disk()
    assert crawl.sql("SELECT outcome FROM pagekin.urls WHERE OURS") == [(None,)]


@in_a_loop
async def test_pages_missing_from_a_restored_copy_are_fetched_again(crawl, tmp_path):
    async with crawl.worker("a", A) as worker:
        await worker.take()
        await worker.visit(A, links=[B])
    shutil.copytree(tmp_path / "a", tmp_path / "copy")
    async with crawl.worker("a", A) as worker:
        await worker.take()
        await worker.visit(B)
    async with crawl.worker("copy", A) as worker:
        assert await worker.take() == [B]


@in_a_loop
async def test_two_copies_of_one_workspace_cannot_both_work(crawl, tmp_path):
    async with crawl.worker("a", A):
        pass
    shutil.copytree(tmp_path / "a", tmp_path / "copy")

    async def both():
        async with crawl.worker("a", A) as original, crawl.worker("copy", A):
            await original.take()

    with pytest.raises(PagekinError, match="copy of this workspace"):
        await both()


@in_a_loop
async def test_more_than_a_batch_goes_both_ways(crawl, monkeypatch):
    monkeypatch.setattr("crawler.frontier.shared.exchange.BATCH", 7)
    links = [Discovery(f"{B}{number}", 2, in_sitemap=True) for number in range(30)]
    async with crawl.worker("a", A) as first:
        await first.take()
        await first.visit(A, links=links)
    async with crawl.worker("b", A) as second:
        for _ in range(4):
            await second.take()
        assert second.in_hand.keys() == {link.url for link in links}
        assert await second.crawl.store.sql.select("SELECT sum(in_sitemap) FROM urls") == [(30,)]


@in_a_loop
async def test_a_server_that_missed_some_commits_is_brought_up_to_date(crawl):
    async with crawl.worker("a", A) as worker:
        await worker.take()
        past = _snapshot(crawl)
        await worker.visit(A, links=[f"{A}gone", f"{A}unsaved"])
        await worker.take()
        await worker.visit(f"{A}gone", Outcome.HTTP_ERROR)
    async with crawl.worker("lost", A) as worker:
        await worker.take()
        await worker.visit(f"{A}unsaved")
    async with crawl.worker("a", A) as worker:
        assert (await worker.outcomes())[f"{A}unsaved"] == Outcome.ELSEWHERE
    _fall_back(crawl, past)
    async with crawl.worker("b", A) as worker:
        await worker.find(B)  # under a version that the first worker believes it has seen
    expected = {A: Outcome.STORED, f"{A}gone": Outcome.HTTP_ERROR, f"{A}unsaved": None, B: None}
    async with crawl.worker("a", A) as worker:
        assert await worker.outcomes() == expected
    assert dict(crawl.sql("SELECT url, outcome FROM pagekin.urls WHERE OURS")) == expected


@pytest.mark.parametrize(("seed", "loses_commits"), [(0, False), (2, True)])
@in_a_loop
async def test_workers_converge_whatever_the_order_of_events(postgres, tmp_path, seed, loses_commits):
    """Workers come and go, and the server may fall back to an earlier state, as a promoted standby does."""
    chance, fetched = random.Random(seed), Counter()
    urls = [f"http://host{host}.test/{path}" for path in range(8) for host in range(5)]
    web = {url: [*urls[at + 1 : at + 2], *chance.sample(urls, 2)] for at, url in enumerate(urls)}
    crawl = SharedCrawl(postgres, tmp_path)
    stacks, workers = {name: AsyncExitStack() for name in "abc"}, {}

    async def restart(name):
        await stacks[name].aclose()
        workers[name] = await stacks[name].enter_async_context(crawl.worker(name, urls[0]))

    async def work(worker):
        await worker.take()
        for url in chance.sample(sorted(worker.in_hand), min(2, len(worker.in_hand))):
            fetched[url] += 1
            await worker.visit(url, links=web[url])

    try:
        for name in stacks:
            await restart(name)
        for step in range(24):
            await (restart(chance.choice("abc")) if step % 5 == 4 else work(workers[chance.choice("abc")]))
            if loses_commits and step % 12 == 3:
                past = _snapshot(crawl)
            if loses_commits and step % 12 == 11:
                for stack in stacks.values():
                    await stack.aclose()
                _fall_back(crawl, past)
                for name in chance.sample("abc", 3):
                    await restart(name)
                    await work(workers[name])
        for _ in range(100):
            if all([await worker.is_done() for worker in workers.values()]):
                break
            for worker in workers.values():
                await work(worker)
        shadows = [await worker.outcomes() for worker in workers.values()]
    finally:
        for stack in stacks.values():
            await stack.aclose()
    for url in urls:
        outcomes = Counter(shadow[url] for shadow in shadows)
        assert outcomes == Counter({Outcome.STORED: fetched[url], Outcome.ELSEWHERE: 3 - fetched[url]})
        assert fetched[url] >= 1 if loses_commits else fetched[url] == 1
    counts = (
        f"SELECT urls, stored, queued, hosts, hosts_with_work FROM pagekin.crawls WHERE name = '{crawl.name}'"
    )
    assert crawl.sql(counts) == [(40, 40, 0, 5, 0)]
    assert crawl.sql("SELECT sum(stored) FROM pagekin.workers WHERE OURS") == [(40,)]


def _snapshot(crawl):
    """One statement, and so one moment. Returns the table that holds it."""
    table = f"past_{uuid.uuid4().hex}"
    parts = [
        f"ARRAY(SELECT t FROM pagekin.{t} t WHERE OURS) AS {t}"
        for t in ("urls", "hosts", "leases", "workers")
    ]
    crawl.sql(
        f"CREATE TABLE {table} AS SELECT {', '.join(parts)}, c AS crawl "
        f"FROM pagekin.crawls c WHERE name = '{crawl.name}'"
    )
    return table


def _fall_back(crawl, past):
    for table in "urls", "hosts", "leases", "workers":
        crawl.sql(f"DELETE FROM pagekin.{table} WHERE OURS")
        crawl.sql(
            f"INSERT INTO pagekin.{table} OVERRIDING SYSTEM VALUE SELECT t.* FROM {past}, unnest({table}) t"
        )
    columns = "version, urls, queued, stored, errors, hosts, hosts_with_work"
    crawl.sql(
        f"""UPDATE pagekin.crawls SET ({columns}, history) = (
            SELECT {columns}, jsonb_set(history, '{{-1,0}}', '"another server"')
            FROM (SELECT (crawl).* FROM {past}) c
        ) WHERE name = '{crawl.name}'"""
    )
    crawl.expire_leases()


@in_a_loop
async def test_of_two_spellings_that_workers_find_at_once_only_one_is_asked_for(crawl):
    async with crawl.worker("one", A) as one, crawl.worker("two", A) as two:
        await one.find(f"{B}%7ea")
        await two.find(f"{B}~a")
        for driver in one, two, one, two:
            await driver.take()
        targets = [target for url, target in (one.in_hand | two.in_hand).items() if url != A]
        assert [target.is_spare for target in targets].count(False) == 1
