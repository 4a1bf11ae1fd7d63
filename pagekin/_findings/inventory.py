"""The current pages as columns. A page's place is its position among them."""

from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from analysis.arrays import Indices, Labels
from analysis.page.urls import host_of
from crawler.model.outcomes import Outcome
from crawler.storage.statements import REAL_URLS
from crawler.storage.workspace import Workspace
from pagekin._clustering.stored import UNCLUSTERED, load_clustering

_LONGEST_PATH = 100
_FACTS = np.dtype(
    [
        *((name, np.int64) for name in ("host", "label", "depth", "size", "digest")),
        *((name, np.bool_) for name in ("noindex", "shell", "truncated", "is_document")),
        ("seconds", np.float64),
    ]
)


class Inventory:
    def __init__(self, workspace: Workspace) -> None:
        self.workspace = workspace
        self.rows = workspace.rows()
        self.clustering = load_clustering(workspace)
        self.clusters: Labels = (
            self.clustering.labels[self.rows] if self.clustering else np.full(len(self.rows), UNCLUSTERED)
        )
        self.urls: list[str] = []
        #: `host` is a position in `hosts`, and `label` one in `labels`, or -1.
        self.facts = np.empty(len(self.rows), _FACTS)
        self._canonicals: dict[int, str] = {}
        hosts: dict[str, int] = {}
        labels: dict[str, int] = {}
        for place, page in enumerate(workspace.pages()):
            host = hosts.setdefault(host_of(page.url), len(hosts))
            label = labels.setdefault(page.label, len(labels)) if page.label else -1
            flags = page.noindex, page.shell, page.truncated, page.doc_id is not None
            self.facts[place] = (host, label, page.depth, page.size, page.digest, *flags, page.seconds)
            self.urls.append(page.url)
            if page.canonical and page.canonical != page.url:
                self._canonicals[place] = page.canonical
        self.hosts, self.labels = list(hosts), list(labels)

    def __len__(self) -> int:
        return len(self.rows)

    @cached_property
    def redirects(self) -> dict[str, list[str]]:
        """The URLs that each one redirects through. A circle ends where it closes."""
        query = "SELECT url, redirect FROM urls WHERE redirect IS NOT NULL AND page IS NULL"
        steps: dict[str, str] = dict(self.workspace.select(query))
        paths = {}
        for start, step in steps.items():
            path = [start, step]
            while path[-1] in steps and path[-1] not in path[:-1] and len(path) < _LONGEST_PATH:
                path.append(steps[path[-1]])
            paths[start] = path[1:]
        return paths

    @cached_property
    def places(self) -> dict[str, int]:
        """The page that each URL leads to, directly or by redirects."""
        places = {url: place for place, url in enumerate(self.urls)}
        places.update({url: places[path[-1]] for url, path in self.redirects.items() if path[-1] in places})
        return places

    @cached_property
    def has_every_link(self) -> bool:
        """False while some of the site's pages are still queued, or lie with another worker."""
        query = f"SELECT 1 FROM urls WHERE (outcome IS NULL OR outcome = ?) AND {REAL_URLS} LIMIT 1"
        return not self.workspace.select(query, Outcome.ELSEWHERE)

    def declared_copies(self) -> NDArray[np.bool_]:
        """Pages that name another stored page as canonical."""
        copies = np.zeros(len(self), bool)
        copies[[at for at, url in self._canonicals.items() if self.places.get(url, at) != at]] = True
        return copies

    def first_alike(self, keys: Indices, among: NDArray[np.bool_]) -> Indices:
        """For each page, the first place with its key; for those not `among` the compared, its own."""
        firsts, places = np.arange(len(self)), np.flatnonzero(among)
        _, first, group = np.unique(keys[places], return_index=True, return_inverse=True)
        firsts[places] = places[first[group]]
        return firsts
