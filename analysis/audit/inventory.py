"""The current pages as columns. A page's place is its position among them."""

from collections import Counter
from collections.abc import Container, Iterable, Mapping
from functools import cached_property
from typing import Protocol

import numpy as np
from numpy.typing import NDArray

from analysis.arrays import Indices, Labels
from analysis.page.urls import host_of, key_of

_FACTS = np.dtype(
    [
        *((name, np.int64) for name in ("host", "label", "depth", "size", "digest")),
        *((name, np.bool_) for name in ("noindex", "nofollow", "shell", "truncated", "is_document")),
        ("seconds", np.float64),
    ]
)


class PageFacts(Protocol):
    """What the store knows of a page without reading it."""

    @property
    def url(self) -> str: ...
    @property
    def label(self) -> str | None: ...
    @property
    def doc_id(self) -> str | None: ...
    @property
    def canonical(self) -> str | None: ...
    @property
    def depth(self) -> int: ...
    @property
    def size(self) -> int: ...
    @property
    def digest(self) -> int: ...
    @property
    def noindex(self) -> bool: ...
    @property
    def nofollow(self) -> bool: ...
    @property
    def shell(self) -> bool: ...
    @property
    def truncated(self) -> bool: ...
    @property
    def seconds(self) -> float: ...


class Inventory:
    def __init__(
        self,
        pages: Iterable[PageFacts],
        clusters: Labels,
        redirects: Mapping[str, list[str]],
        aliases: Container[str],
    ) -> None:
        self.group(clusters)
        #: The URLs that each one redirects through. A circle ends where it closes.
        self.redirects = redirects
        #: Those of them that are only other names of a file, as guide/ is of guide/index.html.
        self.aliases = aliases
        self.urls: list[str] = []
        #: `host` is a position in `hosts`, and `label` one in `labels`, or -1.
        self.facts = np.empty(len(clusters), _FACTS)
        self.canonicals: dict[int, str] = {}
        hosts: dict[str, int] = {}
        labels: dict[str, int] = {}
        for place, page in enumerate(pages):
            host = hosts.setdefault(host_of(page.url), len(hosts))
            label = labels.setdefault(page.label, len(labels)) if page.label else -1
            flags = page.noindex, page.nofollow, page.shell, page.truncated, page.doc_id is not None
            self.facts[place] = (host, label, page.depth, page.size, page.digest, *flags, page.seconds)
            self.urls.append(page.url)
            if page.canonical and page.canonical != page.url:
                self.canonicals[place] = page.canonical
        self.hosts, self.labels = list(hosts), list(labels)

    def group(self, clusters: Labels) -> None:
        self.clusters = clusters
        self.cluster_list: list[int] = clusters.tolist()
        self.cluster_sizes = Counter(self.cluster_list)

    def __len__(self) -> int:
        return len(self.urls)

    @cached_property
    def places(self) -> dict[str, int]:
        """The page that each URL leads to, directly or by redirects."""
        places = {url: place for place, url in enumerate(self.urls)}
        places.update({url: places[path[-1]] for url, path in self.redirects.items() if path[-1] in places})
        return places

    def place_of(self, url: str) -> int | None:
        """Also of a URL in another spelling than the stored one."""
        place = self.places.get(url)
        return place if place is not None else self._places_by_key.get(key_of(url))

    @cached_property
    def _places_by_key(self) -> dict[str, int]:
        return {key_of(url): place for url, place in self.places.items()}

    @cached_property
    def landings(self) -> set[str]:
        """Where a server's redirects end."""
        return {path[-1] for url, path in self.redirects.items() if url not in self.aliases}

    @cached_property
    def are_seeds(self) -> NDArray[np.bool_]:
        """Where visitors come in. Imported pages all have depth 0, and no seeds."""
        depths = self.facts["depth"]
        seeds: NDArray[np.bool_] = (depths == 0) & ((self.facts["seconds"] > 0) | depths.any())
        return seeds

    @cached_property
    def are_listed(self) -> list[bool]:
        """The web pages that search results would show as they are."""
        facts = self.facts
        unlisted = facts["noindex"] | facts["shell"] | facts["is_document"] | self.declared_copies
        listed: list[bool] = (~unlisted).tolist()
        return listed

    @cached_property
    def declared_copies(self) -> NDArray[np.bool_]:
        """Pages that name another stored page as canonical."""
        copies = np.zeros(len(self), bool)
        copies[[at for at, url in self.canonicals.items() if self.places.get(url, at) != at]] = True
        return copies

    def first_alike(self, keys: Indices, among: NDArray[np.bool_]) -> Indices:
        """For each page, the first place with its key; for those not `among` the compared, its own."""
        firsts, places = np.arange(len(self)), np.flatnonzero(among)
        _, first, group = np.unique(keys[places], return_index=True, return_inverse=True)
        firsts[places] = places[first[group]]
        return firsts
