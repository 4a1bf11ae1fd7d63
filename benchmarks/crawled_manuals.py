"""Debian's manuals, each crawled whole and clustered: the truth for the sampling and focused benchmarks."""

import argparse
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pagekin
from analysis.clustering.templates import find_templates
from analysis.clustering.url_patterns import path_of
from benchmarks.reference_web import MANUALS as REFERENCE_MANUALS
from benchmarks.reference_web import nginx
from crawler.storage.workspace import Workspace
from pagekin._clustering.wordings import wordings_in

#: The package, its folder, and the page to start from.
MANUALS = {
    **{name: (*manual, "/index.html") for name, manual in REFERENCE_MANUALS.items()},
    "eigen": ("libeigen3-doc", "/usr/share/doc/libeigen3-dev/html", "/index.html"),
    "rust": ("rust-doc", "/usr/share/doc/rust-doc/html", "/index.html"),
    "vtk": ("vtk9-doc", "/usr/share/doc/vtk9/doxygen/html", "/index.html"),
    "petsc": ("petsc3.18-doc", "/usr/share/doc/petsc3.18-doc/docs", "/index.html"),
    "scipy": ("python-scipy-doc", "/usr/share/doc/python-scipy-doc/html", "/index.html"),
    "cppreference": ("cppreference-doc-en-html", "/usr/share/cppreference/doc/html", "/en/index.html"),
    "qt": ("qtbase5-doc-html", "/usr/share/qt5/doc", "/qtcore/qtcore-index.html"),
    "fpc": ("fp-docs-3.2.2", "/usr/share/doc/fp-docs/3.2.2", "/fpctoc.html"),
    "pike": ("pike8.0-doc", "/usr/share/doc/pike8.0-doc/html", "/reference/index.html"),
    "opencv": ("opencv-doc", "/usr/share/doc/opencv-doc/opencv4/html", "/index.html"),
    "ghc": ("ghc-doc", "/usr/share/doc/ghc-doc/html", "/index.html"),
    "wx": ("wx3.2-doc", "/usr/share/doc/wx3.2-doc/html", "/index.html"),
    "linux": ("linux-doc-6.1", "/usr/share/doc/linux-doc-6.1/html", "/index.html"),
    "racket": ("racket-doc", "/usr/share/doc/racket", "/index.html"),
}


@dataclass
class Manual:
    """Pages go by their paths, since each server has another port."""

    name: str
    links: dict[str, list[str]]  # of every path that a full crawl asks for
    template: dict[str, int]  # of every page

    @property
    def start(self) -> str:
        return MANUALS[self.name][2]

    def templates(self, least: int) -> list[list[str]]:
        """The paths of each template that has so many pages, the largest first."""
        pages: dict[int, list[str]] = {}
        for path, template in self.template.items():
            pages.setdefault(template, []).append(path)
        return [
            sorted(pages[number]) for number in sorted(pages) if number >= 0 and len(pages[number]) >= least
        ]

    def breadth_first(self) -> list[str]:
        order, seen = [self.start], {self.start}
        for path in order:
            order += [link for link in self.links[path] if link not in seen]
            seen.update(self.links[path])
        return order

    def crawl(self, like: str | None = None, **settings: Any) -> tuple[pagekin.CrawlResult, list[str]]:
        """A real crawl, and every path in the server's log, robots.txt included."""
        with tempfile.TemporaryDirectory() as folder:
            log = Path(folder, "access.log")
            with nginx(Path(MANUALS[self.name][1]), log=log) as origin:
                settings |= {"like": like and origin + like, "workspace": Path(folder, "workspace")}
                result = pagekin.crawl(origin + self.start, delay=0, **settings)
            return result, [line.rpartition(" ")[2] for line in log.read_text().splitlines()]


def add_arguments(parser: argparse.ArgumentParser, default: str) -> None:
    parser.add_argument("--manuals", default=default, help=f"any of {', '.join(MANUALS)}")
    parser.add_argument("--keep", type=Path, help="a folder in which to keep the full crawls")


def manuals(arguments: argparse.Namespace) -> Iterator[Manual]:
    names = arguments.manuals.split(",")
    if missing := [MANUALS[name][0] for name in names if not Path(MANUALS[name][1]).exists()]:
        raise SystemExit(f"This needs Debian's manuals: apt-get install {' '.join(missing)}")
    for name in names:
        with _full_crawl(name, arguments.keep) as workspace:
            yield _read(name, workspace)


@contextmanager
def _full_crawl(name: str, keep: Path | None) -> Iterator[Workspace]:
    with tempfile.TemporaryDirectory() as temporary:
        folder = (keep or Path(temporary)) / name
        if not folder.exists():
            _, root, start = MANUALS[name]
            with nginx(Path(root)) as origin:
                pagekin.crawl(origin + start, workspace=folder, delay=0, per_host=64, analysis=False)
        with Workspace.open(folder) as workspace:
            yield workspace


def _read(name: str, workspace: Workspace) -> Manual:
    visits = list(workspace.urls)
    paths = {visit.url: path_of(visit.url) for visit in visits}
    links = {paths[visit.url]: [paths[visit.redirect]] if visit.redirect in paths else [] for visit in visits}
    pages = [paths[page.url] for page in workspace.pages()]
    for path, (_, targets) in zip(pages, workspace.links(), strict=True):
        links[path] = [paths[target] for target in targets if target in paths]
    labels = find_templates(workspace.structure(), workspace.rows(), wordings=wordings_in(workspace)).labels
    return Manual(name, links, dict(zip(pages, labels.tolist(), strict=True)))
