"""Worker processes and PostgreSQL servers that come, go, freeze and die."""

import json
import shutil
import signal
import threading
import time

import pytest

import pagekin
from tests.pagekin.crawling.worker_fleet import Chain, Fleet, wait_until
from tests.postgres_server import PASSWORD, Postgres, address

pytestmark = pytest.mark.skipif(not hasattr(signal, "SIGSTOP"), reason="these send POSIX signals")


@pytest.fixture
def fleet(tmp_path, make_site, postgres):
    fleet = Fleet(tmp_path, [Chain(make_site()) for _ in range(4)])
    yield fleet
    fleet.close()


@pytest.fixture
def frontier(postgres):
    return address(postgres, database=postgres.new_database())


def test_workers_share_the_hosts_and_keep_the_password_to_themselves(fleet, frontier, cli, tmp_path):
    fleet.terms = "--delay", 0.05, "--follow-traps"
    fleet.start_all("ab", frontier)
    fleet.start("c", "--frontier", frontier)  # late, and with no URLs or options
    fleet.wait_for_pages_by(*"abc")

    code, out, err = cli("status", "--frontier", frontier, "-w", "none")
    assert (code, out.count("working")) == (0, 3)
    assert all(str(tmp_path / name) in out for name in "abc")
    fleet.finish(*"abc")
    fleet.check(cli, *"abc")
    assert set(fleet.copies(*"abc").values()) == {1}

    total, own = len(fleet.copies(*"abc")), len(fleet.copies("c"))
    status = json.loads(cli("status", "-w", "c", "--format", "json")[1])
    assert status["outcomes"] == {"stored": own, "elsewhere": total - own}
    assert (status["errors"], status["shared"]["stored"], len(status["shared"]["workers"])) == (0, total, 3)
    written = b"".join(path.read_bytes() for path in tmp_path.rglob("*") if path.is_file())
    for secret in PASSWORD, frontier.partition("@")[2]:
        assert secret.encode() not in written + (out + err).encode()


def test_a_worker_is_killed_and_its_disk_lost(fleet, frontier, cli, tmp_path):
    fleet.start_all("ab", frontier)
    lost = fleet.name_of("b")
    wait_until(lambda: any(w.name == lost and w.stored for w in pagekin.shared_status(frontier).workers))
    fleet.processes["b"].kill()
    wait_until(
        lambda: (lost, "silent") in [(w.name, w.state) for w in pagekin.shared_status(frontier).workers]
    )
    shutil.rmtree(tmp_path / "b")

    code, out, _ = cli("requeue", lost, "--frontier", frontier)
    assert code == 0
    assert not out.startswith("Queued 0")
    fleet.finish("a")
    fleet.check(cli, "a")


def test_a_worker_paused_past_its_lease_wakes_with_urls_in_hand_and_leaves_them(fleet, frontier, cli):
    [chain] = fleet.chains = fleet.chains[:1]
    site, paused = chain.site, threading.Event()
    extras = [f"/extra/{number}" for number in range(20)]
    site.add_page("/", "/page/0", *extras)
    for path in extras:
        site.add_page(path)

    def pause(request):
        if not paused.is_set():
            fleet.processes["a"].send_signal(signal.SIGSTOP)
            paused.set()

    chain.on_request = pause
    fleet.start("a", site.url, "--frontier", frontier, *fleet.terms)
    wait_until(paused.is_set)
    fleet.start("b", "--frontier", frontier)
    fleet.wait_for_pages_by("b")
    asked_before = [request for request in site.requests if request.headers["x-worker"] == "a"]
    with pytest.importorskip("psycopg").connect(frontier) as blocker:
        blocker.execute(
            "LOCK pagekin.leases"
        )  # so that only its own clock can tell it that the lease is lost
        fleet.processes["a"].send_signal(signal.SIGCONT)
        time.sleep(1)
        assert [request for request in site.requests if request.headers["x-worker"] == "a"] == asked_before
    wait_until(lambda: all(worker.state == "working" for worker in pagekin.shared_status(frontier).workers))
    fleet.finish(*"ab")

    first_by_b = next(request for request in site.requests if request.headers["x-worker"] == "b")
    assert first_by_b.started - asked_before[-1].started > 3.5  # beyond the lease, for its last request
    chain_urls = chain.urls()
    chain.urls = lambda: [*chain_urls, *(site.url + path for path in ["/", *extras])]
    fleet.check(cli, *"ab")


def test_the_primary_is_killed_and_a_standby_that_lags_is_promoted(fleet, cli):
    with Postgres() as primary, Postgres(standby_of=primary) as standby:
        frontier = address(standby, primary)

        def stored(server):
            return server.sql("SELECT sum(stored) FROM pagekin.crawls")[0][0]

        fleet.start_all("ab", frontier)
        wait_until(lambda: standby.sql("SELECT to_regclass('pagekin.crawls')")[0][0] and stored(standby))
        standby.sql("ALTER SYSTEM SET primary_conninfo = ''")
        standby.sql("SELECT pg_reload_conf()")
        wait_until(lambda: not standby.sql("SELECT 1 FROM pg_stat_wal_receiver"))
        wait_until(lambda: stored(primary) > stored(standby) + 10)
        primary.kill()
        wait_until(lambda: all("waits and tries again" in fleet.output(name) for name in "ab"))
        standby.promote()

        fleet.wait_for_pages_by(*"ab")
        fleet.finish(*"ab")
        fleet.check(cli, *"ab")
        assert stored(standby) == len(fleet.copies(*"ab"))


def test_both_servers_are_killed_and_one_worker_finishes_alone(fleet, cli, tmp_path):
    with Postgres() as primary, Postgres(standby_of=primary) as standby:
        frontier = address(primary, standby)
        fleet.start_all("ab", frontier)
        wait_until(lambda: "elsewhere" in pagekin.status(workspace=tmp_path / "a").outcomes)
        lost = fleet.name_of("b")
        wait_until(lambda: len(pagekin.status(workspace=tmp_path / "a").shared.workers) == 2)
        primary.kill()
        standby.kill()
        wait_until(lambda: all("waits and tries again" in fleet.output(name) for name in "ab"))
        fleet.processes["b"].kill()
        fleet.processes["a"].send_signal(signal.SIGINT)
        assert fleet.processes["a"].wait(60) == 130

        code, _, err = cli("crawl", "-w", "a", "--frontier", frontier)
        assert (code, "--alone" in err) == (1, True)
        code, out, err = cli("status", "-w", "a", "--frontier", frontier)
        assert (code, lost in out, "last saw them" in err) == (0, True, True)
        fleet.start("a", "--alone")
        fleet.finish("a")
        fleet.check(cli, *"ab")

        # Without the other's disk, and then with the server back.
        assert cli("requeue", lost, "--alone", "-w", "a")[0] == 0
        assert cli("crawl", "--alone", "-w", "a", "--no-analysis")[0] == 0
        assert fleet.copies("a").keys() == fleet.copies(*"ab").keys()
        primary.start()
        assert cli("crawl", "--frontier", frontier, "-w", "a", "--no-analysis")[0] == 0
        shared = pagekin.shared_status(frontier)
        assert (shared.stored, shared.queued) == (len(fleet.copies("a")), 0)
