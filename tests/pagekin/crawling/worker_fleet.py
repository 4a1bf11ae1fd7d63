"""Real worker processes, and sites that last for as long as a test needs them to."""

import json
import math
import subprocess
import sys
import time
from collections import Counter
from itertools import pairwise

import pagekin
from crawler.storage.workspace import Workspace
from tests.loopback_site import page

DELAY = 0.05
PATIENCE = 150  # seconds, and only ever used up by a failure


def wait_until(condition):
    give_up = time.monotonic() + PATIENCE
    while not (found := condition()):
        assert time.monotonic() < give_up, "it never happened"
        time.sleep(0.02)
    return found


class Chain:
    """A site on which each page links to the next, until `end`."""

    def __init__(self, site):
        self.site, self.last = site, math.inf
        self.on_request = lambda request: None
        site.fallback = self._answer

    def _answer(self, request):
        if number := request.path.partition("/page/")[2]:
            self.on_request(request)
            return page(*[f"/page/{int(number) + 1}"] * (int(number) < self.last), text=request.path)
        return None

    def pages_asked(self, worker=None):
        requests = [r for r in list(self.site.requests) if worker in (None, r.headers.get("x-worker"))]
        return [int(r.path[6:]) for r in requests if r.path.startswith("/page/")]

    def end(self):
        self.last = max(self.pages_asked(), default=0) + 5

    def urls(self):
        return [f"{self.site.url}/page/{number}" for number in range(self.last + 1)]


def shortest_pause(site):
    """By the server's own log: from the end of an answer to the next request, from whichever worker."""
    requests = sorted(site.requests, key=lambda request: request.started)
    return min(later.started - earlier.ended for earlier, later in pairwise(requests))


class Fleet:
    def __init__(self, folder, chains):
        self.folder, self.chains, self.processes = folder, chains, {}
        self.seeds = [f"{chain.site.url}/page/0" for chain in chains]
        self.terms = "--delay", DELAY, "--lease", 3, "--timeout", 4, "--follow-traps"

    def start(self, name, *arguments):
        command = "crawl", "-w", name, "--no-analysis", "--header", f"X-Worker: {name}", *arguments
        with (self.folder / f"{name}.log").open("a") as log:
            self.processes[name] = subprocess.Popen(
                [sys.executable, "-m", "pagekin", *map(str, command)], cwd=self.folder, stdout=log, stderr=log
            )
        return self.processes[name]

    def start_all(self, names, frontier):
        for name in names:
            self.start(name, *self.seeds, "--frontier", frontier, *self.terms)
        self.wait_for_pages_by(*names)

    def output(self, name):
        return (self.folder / f"{name}.log").read_text()

    def pages_by(self, name):
        assert self.processes[name].poll() is None, self.output(name)
        return sum(len(chain.pages_asked(name)) for chain in self.chains)

    def wait_for_pages_by(self, *names):
        targets = {name: self.pages_by(name) + 4 for name in names}
        wait_until(lambda: all(self.pages_by(name) >= target for name, target in targets.items()))

    def finish(self, *names):
        for chain in self.chains:
            chain.end()
        for name in names:
            assert self.processes[name].wait(PATIENCE) == 0, self.output(name)

    def name_of(self, name):
        return pagekin.status(workspace=self.folder / name).shared.this_worker

    def copies(self, *names):
        """How many of the workspaces hold each page."""
        copies = Counter()
        for name in names:
            with Workspace.open(self.folder / name) as workspace:
                copies.update(stored.url for stored in workspace.pages())
        return copies

    def check(self, cli, *names):
        """Merged, the workspaces hold every page once and nothing else, and no host was rushed."""
        assert cli("import", *(self.folder / name for name in names), "-w", "merged")[0] == 0
        rows = [
            json.loads(line)
            for line in cli("export", "pages", "--format", "jsonl", "-w", "merged")[1].splitlines()
        ]
        expected = [(url, "stored") for chain in self.chains for url in chain.urls()]
        assert sorted((row["url"], row["outcome"]) for row in rows) == sorted(expected)
        with Workspace.open(self.folder / "merged") as merged:
            assert merged.row_count == len(expected)
        assert min(shortest_pause(chain.site) for chain in self.chains) >= DELAY

    def close(self):
        for process in self.processes.values():
            process.kill()
            process.wait()
