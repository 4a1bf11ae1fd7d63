"""Sites on disk, each read whole and clustered: the truth for the sampling and focused benchmarks.

A steered crawl's guide does no I/O, so it is replayed on the files, without a server.
"""

import argparse
import pickle
import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from urllib.parse import unquote

import numpy as np

from analysis.arrays import members_by_label
from analysis.clustering.templates import find_templates
from analysis.clustering.wording import wording_of
from analysis.page import Page
from benchmarks.generated_blogs import BLOGS
from benchmarks.labelled_sites import FAMILIAR, MANUALS, UNSEEN, unpacked
from crawler.frontier.steered.cues import Cue, link_cues
from crawler.frontier.steered.guide import Guide, Known
from crawler.frontier.steered.observations import Observation
from crawler.model.outcomes import Outcome

ORIGIN = "http://site.test"
#: A manual's package, and its folder in the package.
_FOLDERS = {name: manual[:2] for name, manual in (MANUALS | UNSEEN | FAMILIAR).items()} | {
    "java": ("openjdk-17-doc", "usr/share/doc/openjdk-17-jre-headless/api"),
    "eigen": ("libeigen3-doc", "usr/share/doc/libeigen3-dev/html"),
    "petsc": ("petsc3.18-doc", "usr/share/doc/petsc3.18-doc/docs"),
    "pike": ("pike8.0-doc", "usr/share/doc/pike8.0-doc/html/reference"),
}
#: The sites on which nothing of either mode was tuned.
UNTUNED = ",".join(UNSEEN)
_STARTS = {
    "mkdocs": "/blog/",
    "xerces": "/annotated.html",
    "qt": "/qtcore/qtcore-index.html",
    "qtquick": "/qtquick/qtquick-index.html",
    "ant": "/api/index.html",
    "groovy": "/overview-summary.html",
}
_NO_CUES: list[Cue] = []
_PAGE = re.compile(r"(\.html?|/[^.]*)$")


@dataclass
class Site:
    name: str
    root: Path
    #: Of every URL that a full crawl asks for, breadth-first. The links are without their cues.
    visits: dict[str, Observation] = field(default_factory=dict)
    template: dict[str, int] = field(default_factory=dict)
    cues: dict[str, dict[str, list[Cue]]] = field(default_factory=dict)

    @property
    def start(self) -> str:
        return ORIGIN + _STARTS.get(self.name, "/index.html")

    def read(self) -> "Site":
        order, seen = [self.start], {self.start: self.start}
        for url in order:
            if page := self._page(url):
                inner = (link for link in page.reading.links if link.startswith(ORIGIN) and link != url)
                targets = [link for link in inner if _PAGE.search(link, len(ORIGIN))]
                order += [link for link in targets if link not in seen]
                links = {seen.setdefault(link, link): _NO_CUES for link in targets}
                visit = Observation(
                    url, Outcome.STORED, page.reading.structure, links, None, wording_of(page)
                )
            else:
                visit = Observation(url, Outcome.HTTP_ERROR)
            self.visits[url] = visit
        self.template = self.clustered([url for url, visit in self.visits.items() if visit.structure])
        return self

    def clustered(self, urls: list[str]) -> dict[str, int]:
        pages = [self.visits[url] for url in urls]
        bits = np.array([np.frombuffer(page.structure or b"", np.uint8) for page in pages])
        found = find_templates(bits, wordings=lambda rows: [pages[row].wording for row in rows])
        return dict(zip(urls, found.labels.tolist(), strict=True))

    def templates(self, least: int) -> list[list[str]]:
        """The URLs of each template that has so many pages, the largest first."""
        urls, members = list(self.template), members_by_label(np.array(list(self.template.values())))
        return [[urls[at] for at in own] for own in members.values() if len(own) >= least]

    def replay(self, guide: Guide, examples: tuple[str, ...] = (), most: int = 10**9) -> list[str]:
        """The URLs that the guide asks for, in order."""
        asked: list[str] = []
        guide.admit(Known(url, queued=True) for url in (*examples, self.start))
        guide.hurry([*examples, self.start])
        while len(asked) < most and (chosen := guide.choose()):
            visits = list(map(self._with_cues, chosen))
            guide.learn(visits, {url: Known(url, queued=True) for visit in visits for url in visit.links})
            asked += chosen
        return asked

    def _with_cues(self, url: str) -> Observation:
        visit = self.visits.get(url) or Observation(url, Outcome.HTTP_ERROR)
        if url not in self.cues:
            cues = link_cues(page) if (page := self._page(url)) else {}
            self.cues[url] = {link: cues.get(link, []) for link in visit.links}
        return visit._replace(links=self.cues[url])

    def _page(self, url: str) -> Page | None:
        file = self.root / unquote(url.removeprefix(ORIGIN).partition("?")[0]).lstrip("/")
        file = file / "index.html" if file.is_dir() else file
        return Page(url, file.read_bytes()) if file.is_file() else None


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("folder", type=Path, help="where packages are unpacked, and what was read is kept")
    parser.add_argument("--sites", default=UNTUNED, help=f"any of {', '.join([*_FOLDERS, *BLOGS])}")


def sites(folder: Path, names: str) -> Iterator[Site]:
    (folder := folder.resolve()).mkdir(exist_ok=True)
    for name in names.split(","):
        if not (kept := folder / f"{name}.pickle").exists():
            if name in BLOGS:
                root = BLOGS[name][0](folder / name)
            else:
                root = unpacked(_FOLDERS[name][0], folder) / _FOLDERS[name][1]
            kept.write_bytes(pickle.dumps(Site(name, root).read()))
        yield pickle.loads(kept.read_bytes())
