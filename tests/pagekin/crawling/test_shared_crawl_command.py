"""`crawl --frontier`, `status` and `requeue` as a user meets them."""

import asyncio
import json
import socket
import subprocess
import sys
import uuid
from contextlib import contextmanager, suppress
from threading import Thread

import pytest

import pagekin
from tests.loopback_site import page, response
from tests.pagekin.crawling.worker_fleet import Chain, shortest_pause, wait_until
from tests.postgres_server import PASSWORD, address


@pytest.fixture
def name():
    return uuid.uuid4().hex


@pytest.fixture
def where(postgres, name):
    return "--frontier", address(postgres), "--crawl-name", name


@pytest.fixture
def work(cli, where):
    return lambda workspace, *arguments: cli("crawl", *where, "--no-analysis", "-w", workspace, *arguments)


@pytest.fixture
def worker(postgres, name, tmp_path):
    """The coroutine of a worker in this process."""

    def start(workspace, urls=(), **settings):
        shared = {"frontier": address(postgres), "crawl_name": name, "headers": {"X-Worker": workspace}}
        return pagekin.crawl_async(urls, workspace=tmp_path / workspace, analysis=False, **shared, **settings)

    return start


def together(*workers):
    async def run():
        return await asyncio.gather(*workers)

    return asyncio.run(run())


@contextmanager
def in_background(worker):
    """Leaving it is like Ctrl-C."""
    loop = asyncio.new_event_loop()
    task = loop.create_task(worker)
    thread = Thread(target=loop.run_until_complete, args=[asyncio.wait([task])])
    thread.start()
    try:
        yield
    finally:
        loop.call_soon_threadsafe(task.cancel)
        thread.join()
        loop.close()
    with suppress(asyncio.CancelledError):
        task.result()


def add_pages(site, count):
    site.add_page("/", *(f"/{number}" for number in range(1, count)))
    for number in range(1, count):
        site.add_page(f"/{number}")


def one_sentence(outcome, code, *words):
    assert outcome[:2] == (code, "")
    [line] = outcome[2].splitlines()
    assert all(word in line for word in words), line
    assert PASSWORD not in line


def test_max_pages_holds_across_workers_and_can_be_raised(worker, work, make_site):
    sites = [make_site() for _ in range(6)]
    for site in sites:
        add_pages(site, 20)
    urls = [site.url for site in sites]
    results = together(*(worker(name, urls, delay=0.05, max_pages=70) for name in "abc"))
    assert sum(result.new_pages for result in results) == sum(len(site.asked()) for site in sites) == 70
    assert work("d", "--forget", "max-pages")[1].startswith("Stored 50 pages")


def test_the_next_holder_keeps_crawl_delay_and_retry_after(worker, make_site, postgres):
    slow, busy = make_site(), make_site()
    slow.add("/robots.txt", "User-agent: *\nCrawl-delay: 1", headers={"Content-Type": "text/plain"})
    slow.add_page("/")
    answers = iter([response(status=429, headers={"Retry-After": 3})])
    busy.routes["/"] = lambda request: next(answers, page())

    resting = "SELECT 1 FROM pagekin.hosts WHERE name = %s AND rest_until IS NOT NULL"
    with in_background(worker("a", [slow.url, busy.url], delay=0)):
        wait_until(lambda: postgres.sql(resting, busy.host) and slow.asked() and slow.requests[-1].ended)
    together(worker("b"))
    assert shortest_pause(slow) >= 1
    refused = next(request for request in busy.requests if request.path == "/")
    later = [request for request in busy.requests if request.started > refused.started]
    assert later[0].started - refused.ended >= 3
    assert "/" in [request.path for request in later]


def test_a_long_pause_that_a_host_asked_of_one_worker_holds_for_all(work, site, cli):
    site.add_page("/", "/busy")
    site.add("/busy", status=429, headers={"Retry-After": 5000})
    assert work("a", site.url, "--delay", 0)[0] == 0
    asked = len(site.requests)
    assert "1 asked_to_wait" in work("b")[1]
    assert "1 asked_to_wait" in cli("crawl", "--alone", "-w", "b", "--no-analysis")[1]
    assert len(site.requests) == asked


def test_a_joiner_follows_the_scope_to_where_the_seed_led(work, make_site):
    old, new = make_site(), make_site()
    old.add_redirect("/", new.url)
    new.add_page("/", "/1")
    new.add_page("/1", "/2")
    new.add_page("/2")
    assert work("a", old.url, "--delay", 0, "--max-pages", 1)[0] == 0
    assert work("b", "--max-pages", 9)[1].startswith("Stored 2 pages")


def test_a_worker_with_nothing_to_do_succeeds_and_holds_no_page_or_error(work, cli, where, site):
    add_pages(site, 3)
    work("a", site.url, "--delay", 0)
    code, out, err = cli("crawl", *where, "-w", "b")
    assert (code, "3 elsewhere" in out, "pagekin import" in err) == (0, True, True)
    found = pagekin.status(workspace="b")
    assert (found.stored, found.errors, found.queued, found.shared.stored) == (0, 0, 0, 3)
    rows = map(json.loads, cli("export", "pages", "--format", "jsonl", "-w", "b")[1].splitlines())
    assert {(row["outcome"], row["status"]) for row in rows} == {("elsewhere", None)}
    for merged, order in ("m1", "ab"), ("m2", "ba"):
        assert cli("import", *order, "-w", merged)[0] == 0
        assert pagekin.status(workspace=merged).outcomes == {"stored": 3}


def test_failures_and_refusals_are_tried_again_by_a_new_worker(work, site):
    site.add_page("/", "/later", "/left-out")
    site.add_page("/left-out")
    work("a", site.url, "--delay", 0, "--exclude", "left")
    site.add_page("/later")
    assert work("b", "--retry-failed")[1].startswith("Stored 1 page")
    assert work("c", "--forget", "exclude")[1].startswith("Stored 1 page")


def test_a_mistyped_seed_fails_and_can_be_corrected(work, site):
    site.add_page("/")
    code, _, err = work("a", f"{site.url}/typo", "--delay", 0)
    assert (code, "404" in err) == (1, True)
    code, _, err = work("a", site.url)
    assert (code, "typo" in err) == (0, False)


def test_a_local_crawl_becomes_a_shared_one_and_refills_an_empty_server(cli, work, site, postgres, name):
    add_pages(site, 6)
    cli("crawl", site.url, "--delay", 0, "--max-pages", 2, "--no-analysis", "-w", "a")
    assert work("a", "--max-pages", 4)[1].startswith("Stored 2 pages")
    postgres.sql("SELECT pagekin.drop_crawl(%s)", name)
    assert work("a")[1].startswith("Stored 0 pages")
    shared = pagekin.shared_status(address(postgres), crawl_name=name)
    assert (shared.stored, len(site.asked())) == (4, 4)
    assert "4 elsewhere" in work("b")[1]


def test_named_crawls_share_a_database_and_nothing_else(cli, postgres, site, name):
    add_pages(site, 2)
    crawl = "crawl", site.url, "--frontier", address(postgres), "--delay", 0, "--no-analysis"
    for other in "12":
        assert cli(*crawl, "--crawl-name", name + other, "-w", other)[1].startswith("Stored 2 pages")
    one_sentence(cli(*crawl, "--crawl-name", f"{name}2", "-w", "1"), 2, f"belongs to the crawl '{name}1'")
    one_sentence(cli("crawl", "-w", "1"), 2, "--frontier", "--alone")
    one_sentence(cli("status", "--frontier", address(postgres), "--crawl-name", "x"), 2, f"{name}2")


def test_the_address_may_come_from_the_file_or_the_environment(
    cli, postgres, site, name, tmp_path, monkeypatch
):
    site.add_page("/")
    (tmp_path / "pagekin.toml").write_text(f'frontier = "{address(postgres)}"\ncrawl-name = "{name}"\n')
    assert cli("crawl", site.url, "--delay", 0, "--no-analysis")[0] == 0
    assert "(this one)" in cli("status")[1]
    assert cli("crawl", "--alone", "--no-analysis")[0] == 0
    (tmp_path / "pagekin.toml").unlink()
    login = {"HOST": "127.0.0.1", "PORT": postgres.port, "USER": "crawler", "DATABASE": "postgres"}
    for variable, value in {**login, "PASSWORD": PASSWORD}.items():
        monkeypatch.setenv(f"PG{variable}", str(value))
    assert cli("crawl", "--frontier", "postgresql://", "--no-analysis")[0] == 0


def test_options_that_conflict_with_the_running_crawl(worker, work, cli, where, site, tmp_path):
    chain = Chain(site)
    with in_background(worker("a", f"{site.url}/page/0", delay=0.05, follow_traps=True)):
        wait_until(chain.pages_asked)
        one_sentence(work("b", "--delay", 2), 2, "with --delay 0.05, not 2")
        one_sentence(work("b", "--max-pages", 5), 2, "without --max-pages")
        one_sentence(work("b", f"{site.url}/other"), 2, "from other URLs")
        one_sentence(work("b", "--sample"), 2, "--sample works on one machine only")
        one_sentence(work("b", "--sample"), 2, "--sample works on one machine only")
        one_sentence(work("b", "--like", site.url), 2, "--like works on one machine only")
        one_sentence(work("a", "--delay", 2, "--header", "X-Worker: a"), 1, "Another pagekin is writing")
        [running] = pagekin.shared_status(where[1], crawl_name=where[3]).workers
        one_sentence(cli("requeue", running.name, *where), 1, "stop it")
        one_sentence(cli("requeue", "nobody", *where), 2, running.name)


def test_wrong_addresses_and_passwords(cli, postgres, site, tmp_path, monkeypatch):
    monkeypatch.delenv("PGPASSWORD", raising=False)
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        nowhere = address(postgres).replace(str(postgres.port), str(closed.getsockname()[1]))
        for frontier, code, words in (
            (nowhere, 1, "No PostgreSQL server answers"),
            (address(postgres, password=f"not-{PASSWORD}"), 1, "refused the user or password"),
            (address(postgres, password=None), 1, "asks for a password"),
            (address(postgres, database="absent"), 1, "no such database"),
            (address(postgres).replace("postgresql", "mysql"), 2, "not a PostgreSQL address"),
            (address(postgres, password=f"{PASSWORD}%zz"), 2, "percent-encoded"),
        ):
            outcome = cli("crawl", site.url, "--frontier", frontier)
            one_sentence(outcome, code, words)
            assert "127.0.0.1" not in outcome[2]
    assert not list(tmp_path.iterdir())


def test_a_database_that_we_may_not_or_cannot_use(cli, postgres, site, name):
    database = postgres.new_database()
    postgres.sql(f"CREATE USER guest_{name} PASSWORD '{PASSWORD}'")
    guest = address(postgres, database=database, user=f"guest_{name}")
    one_sentence(cli("crawl", site.url, "--frontier", guest), 1, "grant it CREATE")
    postgres.sql(
        "CREATE SCHEMA pagekin; CREATE TABLE pagekin.format AS SELECT 99 AS version", database=database
    )
    one_sentence(cli("crawl", site.url, "--frontier", address(postgres, database=database)), 1, "format 99")


def test_options_of_a_shared_crawl_that_cannot_work(cli, work, site):
    one_sentence(cli("crawl", site.url, "--lease", 5), 2, "add --frontier")
    one_sentence(work("a", site.url, "--lease", 0), 2, "from 1 to 3600")
    one_sentence(cli("requeue", "somebody"), 2, "--frontier", "--alone")


def test_without_the_extra(tmp_path, site):
    program = "import sys; sys.modules['psycopg'] = None; from pagekin._cli.main import main; main()"
    command = [sys.executable, "-c", program, "crawl", site.url, "--frontier", f"postgresql://{site.host}/x"]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
    one_sentence((done.returncode, done.stdout, done.stderr), 1, "pagekin[postgres]")


@pytest.mark.parametrize("how", [(), ("--alone",)])
def test_a_workers_secret_goes_only_to_the_url_given_with_it(work, make_site, how):
    sites = [make_site(), make_site()]
    for site in sites:
        site.add_page("/", "/next")
        site.add_page("/next")
    assert work("a", *(site.url for site in sites), "--delay", 0, "--max-pages", 1)[0] == 0
    assert work("a", sites[0].url, "--cookie", "for=one", "--max-pages", 9, *how)[0] == 0
    assert all("/next" in site.asked() for site in sites)
    assert [any("cookie" in request.headers for request in site.requests) for site in sites] == [True, False]


def test_each_worker_refreshes_its_own_pages(worker, work, site, tmp_path, postgres, name):
    paths = [f"/{number}" for number in range(8)]
    site.add_page("/", *paths)
    for path in paths:
        site.add_page(path, text="before")
    work("a", site.url, "--delay", 0, "--max-pages", 5)
    assert "--forget max-pages" in work("a", "--refresh")[2]
    work("b", "--forget", "max-pages")
    site.add_page("/1", text="after")
    site.add_page("/7", "/added", text="after")
    site.add_page("/added")
    del site.routes["/2"]
    site.requests.clear()
    results = together(worker("a", refresh=True), worker("b", refresh=True))
    assert sorted(site.asked()) == sorted(["/", "/added", *paths])
    assert [sum(getattr(r.changes, kind) for r in results) for kind in ("new", "changed", "gone")] == [
        1,
        2,
        1,
    ]
    assert pagekin.shared_status(address(postgres), crawl_name=name).stored == 9
