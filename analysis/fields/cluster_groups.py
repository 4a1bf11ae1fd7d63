"""Which clusters have the same fields, although the clustering told them apart.

Pages are compared by where their own text stands. The frame and its fixed words, which all of a site's
templates share, play no part.
"""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from typing import NamedTuple
from urllib.parse import urlsplit

import numpy as np
from numpy.typing import NDArray

from analysis.fields.elements import Element, SamplePage
from analysis.fields.regions import is_frame

#: The cosine from which two clusters have the same fields, if their addresses are alike and if they are not.
_SAME_AT_LIKE_ADDRESSES, _SAME_AT_OTHERS = 0.45, 0.8
_DIGITS = re.compile(r"\d+")


class Outline(NamedTuple):
    """All that is kept of a page to compare it."""

    url: str
    runs: frozenset[tuple[int, int]]  # hashes of a place, and of a text in it


def outline(page: SamplePage) -> Outline:
    runs = ((hash(place), hash(run)) for place, run in _runs(page.body, "", page.body.size))
    return Outline(page.page.url, frozenset(runs))


def _runs(element: Element, above: str, page_size: int) -> Iterator[tuple[str, str]]:
    if element.size < 0.6 * page_size and element.linked > 0.5 * element.size and is_frame(element):
        return
    mark = _DIGITS.sub("0", element.marks[0]) if element.marks else ""
    place = f"{above} {mark} {element.parent.tag if element.parent else ''} {element.tag}"
    yield from ((place, run) for run in element.own_runs)
    for child in element.children:
        yield from _runs(child, mark or above, page_size)


def with_same_fields(clusters: Sequence[Sequence[Outline]]) -> list[list[int]]:
    """The numbers of the clusters in each group, in the order of each group's first."""
    profiles = _profiles(clusters)
    addresses = [_addresses([page.url for page in cluster]) for cluster in clusters]
    needed = np.array([[_needed(one, other) for other in addresses] for one in addresses])
    products = profiles @ profiles.T
    members = {number: [number] for number in range(len(clusters))}
    while len(members) > 1:
        lengths = np.sqrt(np.maximum(products.diagonal(), 1e-9))
        margins = np.triu((products / np.outer(lengths, lengths) - needed).round(6), 1)
        kept, gone = divmod(int(margins.argmax()), len(clusters))
        if margins[kept, gone] <= 0:
            break
        members[kept] += members.pop(gone)
        products[kept] += products[gone]
        products[:, kept] += products[:, gone]
        products[gone] = products[:, gone] = 0
        needed[kept] = needed[:, kept] = np.minimum(needed[kept], needed[gone])
    return [sorted(own) for own in members.values()]


def _profiles(clusters: Sequence[Sequence[Outline]]) -> NDArray[np.float64]:
    """For each cluster and place, how many of its pages have a text there that most of the host's lack."""
    pages = [(urlsplit(page.url).netloc, page) for cluster in clusters for page in cluster]
    sizes = Counter(host for host, _ in pages)
    seen = Counter((host, run) for host, page in pages for run in page.runs)
    counts: list[Counter[int]] = [Counter() for _ in clusters]
    for own, cluster in zip(counts, clusters, strict=True):
        for page in cluster:
            host = urlsplit(page.url).netloc
            own.update({run[0] for run in page.runs if seen[host, run] <= max(1, 0.6 * sizes[host])})
    shared = Counter(place for own in counts for place in own)
    columns = {place: at for at, place in enumerate(place for place, count in shared.items() if count > 1)}
    # What only one cluster has matters only by its length, so it takes one column a cluster.
    profiles = np.zeros((len(clusters), len(columns) + len(clusters)))
    for number, own in enumerate(counts):
        for place in own.keys() & columns.keys():
            profiles[number, columns[place]] = own[place]
        profiles[number, len(columns) + number] = (
            sum(n * n for p, n in own.items() if p not in columns) ** 0.5
        )
    return profiles


def _addresses(urls: list[str]) -> set[tuple[str, str, int]]:
    """Each host, first folder and depth."""
    split = [
        (parts.netloc, _DIGITS.sub("0", parts.path).strip("/").split("/")) for parts in map(urlsplit, urls)
    ]
    return {(host, path[0] if len(path) > 1 else "" if path[0] else "/", len(path)) for host, path in split}


def _needed(one: set[tuple[str, str, int]], other: set[tuple[str, str, int]]) -> float:
    return _SAME_AT_LIKE_ADDRESSES if one & other else _SAME_AT_OTHERS
