"""What more workers gain on slow hosts, and how many URLs a second one PostgreSQL sustains.

python -m benchmarks.shared_frontier [scaling|capacity] [--size 1.0]
"""

import argparse
import asyncio
import json
import subprocess
import sys
import tempfile
import time
import uuid
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from itertools import count
from pathlib import Path

from aiohttp import web

from benchmarks.reference_web import free_port
from crawler.frontier.shared.database import Database
from crawler.frontier.shared.exchange import BATCH
from crawler.frontier.shared.journal import Event
from crawler.frontier.shared.session import Session
from crawler.frontier.shared.shadow import Membership, Shadow
from crawler.frontier.shared.terms import Terms
from crawler.model.options import CrawlOptions
from crawler.storage.folder import Folder
from crawler.storage.store import Store
from tests.postgres_server import Postgres, address, programs

HOSTS, ANSWER_SECONDS, JOBS, PAGES_A_HOST = 96, 0.4, 8, 20
WORKER_COUNTS, SECONDS_EACH, PAGES_A_PUSH, HOSTS_A_WORKER = (1, 4, 16, 32), 10, 200, 50


class SlowHosts:
    """Each page links to two more on its host and to one on the next host."""

    def __init__(self, pages: int) -> None:
        self.pages, self.ports, self.served = pages, list[int](), list[str]()
        self.first = self.last = 0.0

    async def start(self) -> web.ServerRunner:
        await (runner := web.ServerRunner(web.Server(self.answer))).setup()
        for _ in range(HOSTS):
            self.ports.append(free_port())
            await web.TCPSite(runner, "127.0.0.1", self.ports[-1]).start()
        return runner

    async def answer(self, request: web.BaseRequest) -> web.Response:
        self.first = self.first or time.monotonic()
        await asyncio.sleep(ANSWER_SECONDS)
        self.last = time.monotonic()
        if not request.path[1:].isdigit():
            return web.Response(status=404)
        self.served.append(str(request.url))
        number, neighbour = int(request.path[1:]), self.ports[self.ports.index(request.url.port or 0) - 1]
        links = [f"/{child}" for child in (2 * number + 1, 2 * number + 2) if child < self.pages]
        links.append(f"http://127.0.0.1:{neighbour}/{number}")
        return web.Response(
            text="".join(f'<a href="{link}">on</a>' for link in links), content_type="text/html"
        )


async def crawl_with(workers: int, frontier: str, pages: int, folder: Path) -> tuple[float, float]:
    """Pages a second: over the processes' whole lives, and from the first request to the last answer."""
    hosts = SlowHosts(pages)
    runner = await hosts.start()
    command = [sys.executable, "-m", "pagekin", "crawl", *(f"http://127.0.0.1:{p}/0" for p in hosts.ports)]
    command += ["--frontier", frontier, "--crawl-name", uuid.uuid4().hex, "--jobs", str(JOBS)]
    command += ["--delay", "0", "--follow-traps", "--no-analysis", "-w"]
    started = time.monotonic()
    runs = [[*command, str(folder / f"{workers}-{number}")] for number in range(workers)]
    await asyncio.gather(
        *(
            asyncio.to_thread(subprocess.run, run, check=True, capture_output=True, timeout=900)
            for run in runs
        )
    )
    seconds, total = time.monotonic() - started, HOSTS * pages
    await runner.cleanup()
    if not len(hosts.served) == len(set(hosts.served)) == total:
        raise SystemExit(f"{len(hosts.served)} requests for {len(set(hosts.served))} of {total} pages.")
    return total / seconds, total / (hosts.last - hosts.first)


async def scaling(server: Postgres, size: float, folder: Path) -> None:
    pages = max(2, round(PAGES_A_HOST * size))
    print(f"{HOSTS} hosts of {pages} pages that answer in {ANSWER_SECONDS} s; --jobs {JOBS}")
    one, four = [await crawl_with(workers, address(server), pages, folder) for workers in (1, 4)]
    for name, alone, together in zip(("whole processes", "while fetching"), one, four, strict=True):
        print(
            f"  {name}: 1 worker {alone:.1f} pages/s, 4 workers {together:.1f}: {together / alone:.2f} times"
        )


def pushes(worker: int) -> Iterator[str]:
    """Each stores the URLs that the one before it found, and finds as many: two writes for each URL."""

    def changes(batch: int, **ending: object) -> Iterator[dict[str, object]]:
        for number in range(batch * PAGES_A_PUSH, (batch + 1) * PAGES_A_PUSH):
            host = f"www.site-{worker}-{number % HOSTS_A_WORKER}.test"
            url = f"https://{host}/articles/{number}/a-title-of-the-usual-length"
            yield {
                "url": url,
                "host": host,
                "depth": 3,
                "kind": 0,
                "hops": 0,
                "suspect": 0,
                "in_sitemap": 0,
                **ending,
            }

    for batch in count():
        stored = changes(batch, event=Event.VISITED, outcome="stored", status=200)
        yield json.dumps([*stored, *changes(batch + 1, event=Event.FOUND)])


async def exchange_flat_out(session: Session, worker: int, until: float) -> int:
    """A worker's traffic, without its fetching or its shadow. Returns the URLs that it stored."""
    pulled = stored = 0
    for changes in pushes(worker):
        await session.push(changes, 0)
        await session.report(0, 0)
        while (pull := await session.pull(pulled, BATCH)).size == BATCH:
            pulled = pull.version
        pulled, stored = pull.version or pulled, stored + PAGES_A_PUSH
        if time.monotonic() >= until:
            break
    return stored


async def join(server: Postgres, name: str, folder: Folder) -> Session:
    folder.claim()
    database = Database(address(server), patience=300)
    return await Session.begin(database, Terms(CrawlOptions()), Membership(name, folder.path.name), folder)


async def shadow_speed(server: Postgres, name: str, folder: Folder) -> float:
    """The changes a second that a worker takes into its shadow, by its own CPU time."""
    session, changes, started = await join(server, name, folder), 0, time.process_time()
    async with Store.open(folder) as store:
        shadow = await Shadow.open(store, name)
        while (pull := await session.pull(shadow.membership.pulled, BATCH)).size:
            await shadow.take_in(pull.urls, pull.hosts, pull.version)
            await store.commit()
            changes += pull.size
    session.database.close()
    return changes / (time.process_time() - started)


async def server_cpu(sessions: list[Session]) -> float:
    """Seconds that their server processes have used, which a busy machine hardly changes. Linux only."""
    processes = [await session.database.value("SELECT pg_backend_pid()") for session in sessions]
    return sum(int(Path(f"/proc/{pid}/schedstat").read_text().split()[0]) for pid in processes) / 1e9


async def capacity(server: Postgres, size: float, folder: Path) -> None:
    print("URLs found and stored through one PostgreSQL, with every worker pulling every change")
    for workers in WORKER_COUNTS:
        name = f"capacity-{workers}"
        sessions = [await join(server, name, Folder(folder / f"{name}-{n}")) for n in range(workers)]
        started, cpu_before = time.monotonic(), await server_cpu(sessions)
        until = started + SECONDS_EACH * size
        stored = sum(await asyncio.gather(*(exchange_flat_out(s, n, until) for n, s in enumerate(sessions))))
        speed, cpu = stored / (time.monotonic() - started), await server_cpu(sessions) - cpu_before
        print(
            f"  {workers:2} workers: {speed:6,.0f} URLs/s, or {speed / workers:6,.0f} for each; "
            f"{cpu / stored * 1e6:.0f} µs of the server's CPU for a URL"
        )
        for session in sessions:
            session.database.close()
    server.sql("VACUUM ANALYZE pagekin.urls")
    [(size_of_url,)] = server.sql(
        "SELECT pg_total_relation_size('pagekin.urls') / count(*) FROM pagekin.urls"
    )
    speed = await shadow_speed(server, "capacity-4", Folder(folder / "shadow"))
    print(
        f"  a shadow takes in {speed:,.0f} changes for each second of CPU; the server keeps {size_of_url} bytes a URL"
    )


async def measure(parts: list[str], size: float) -> None:
    asyncio.get_running_loop().set_default_executor(ThreadPoolExecutor(max(WORKER_COUNTS)))
    with Postgres(durable=True) as server, tempfile.TemporaryDirectory() as folder:
        for part in parts:
            await {"scaling": scaling, "capacity": capacity}[part](server, size, Path(folder))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("part", nargs="?", choices=["scaling", "capacity"])
    parser.add_argument("--size", type=float, default=1.0, help="scales the pages and the seconds")
    arguments = parser.parse_args()
    if not programs():
        raise SystemExit("This needs PostgreSQL: apt-get install postgresql")
    asyncio.run(measure([arguments.part] if arguments.part else ["scaling", "capacity"], arguments.size))


if __name__ == "__main__":
    main()
