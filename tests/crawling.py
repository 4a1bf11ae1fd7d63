"""Running a crawl in a test, and looking at what it stored."""

import socket
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import pagekin
from crawler.storage import blocks
from crawler.storage.workspace import Workspace
from tests.readings import read_page


@dataclass
class Crawled:
    """A workspace's URLs, named by path on `origin` and by whole URL elsewhere."""

    folder: Path
    origin: str

    def __post_init__(self):
        with Workspace.open(self.folder) as workspace:
            self.visits = {self._name(visit.url): visit for visit in workspace.urls}
            self.pages = {self._name(page.url): page for page in workspace.pages()}
            self.html = {name: workspace.html(page) for name, page in self.pages.items()}
            self.rows = workspace.row_count
        self.outcomes = {name: visit.outcome for name, visit in self.visits.items()}
        self.stored = set(self.pages)

    def _name(self, url):
        return url.removeprefix(self.origin) if url.startswith(f"{self.origin}/") else url


class Enough(Exception):
    pass


def crawl_site(folder, site, *seeds, may_fail=False, stop_at=None, **options):
    """Crawl from `seeds` (paths or URLs; by default the home page), quickly and without analysis."""

    def watch(progress):
        if stop_at and progress.stored >= stop_at:
            raise Enough

    urls = [site.url + seed if seed.startswith("/") else seed for seed in seeds or ["/"]]
    with suppress(Enough, *[pagekin.PagekinError] * may_fail):
        options = {"workspace": folder, "analysis": False, "delay": 0, "watch": watch, **options}
        folder = options["workspace"]
        folder = pagekin.crawl(urls, **options).status.workspace
    return Crawled(folder, site.url)


def everything_in(folder):
    files = [file.read_bytes() for file in folder.rglob("*") if file.is_file()]
    segment = folder / "bodies" / "00000.seg"
    frames = [
        blocks.read_frame(segment, at, frame) for at in blocks.offsets_in(segment) for frame in blocks.Frame
    ]
    return b"".join(files + frames)


def stand_in_for_dns(monkeypatch, addresses_of):
    """Names under .test are looked up by this function, which gives None for one that does not exist."""
    real = socket.getaddrinfo

    def getaddrinfo(name, *arguments, **options):
        addresses = addresses_of(name) if name.endswith(".test") else [name]
        if addresses is None:
            raise socket.gaierror(socket.EAI_NONAME, "unknown")
        return [answer for address in addresses for answer in real(address, *arguments, **options)]

    monkeypatch.setattr(socket, "getaddrinfo", getaddrinfo)


def add_tree(site, size, fanout=4):
    """Pages /1 to /size, reached from the home page. Returns the paths of all of them."""
    site.add_page("/", "/1")
    for number in range(1, size + 1):
        children = range(fanout * (number - 1) + 2, min(size, fanout * number + 1) + 1)
        site.add_page(f"/{number}", "/", *(f"/{child}" for child in children))
    return {"/", *(f"/{number}" for number in range(1, size + 1))}


def gaps(site):
    """Seconds from the end of each answer to the start of the next request."""
    return [
        after.started - before.ended for before, after in zip(site.requests, site.requests[1:], strict=False)
    ]


def assert_whole(crawled, site, paths):
    """Exactly the site's pages, each once, with the body, links and vectors that belong to it."""
    assert crawled.stored == paths
    assert crawled.rows == len(paths)
    with Workspace.open(crawled.folder) as workspace:
        links = dict(workspace.links())
        for path, page in crawled.pages.items():
            reading = read_page(page.url, site.routes[path].encode())
            assert crawled.html[path] == site.routes[path]
            assert links[page.row] == list(reading.links)
            assert workspace.tag_counts()[page.row].tobytes() == reading.tag_counts
            assert workspace.structure()[page.row].tobytes() == reading.structure
