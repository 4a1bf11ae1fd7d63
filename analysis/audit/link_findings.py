"""Findings in the links: broken ones, redirect chains, traps, and pages that nothing links to."""

from collections.abc import Callable, Container, Iterable, Iterator, Mapping
from typing import NamedTuple

import numpy as np

from analysis.audit.inventory import Inventory
from analysis.audit.kinds import Finding, Kind
from analysis.progress import Progress

#: Told of each page's place and of the other pages that it links to.
LinkWatcher = Callable[[int, set[int]], None]


class Fault(NamedTuple):
    kind: Kind
    detail: str


class LinkEvidence(NamedTuple):
    targets: Iterable[list[str]]  # of each page, in order
    dead_ends: Mapping[str, Fault]  # URLs that failed, or were cut as traps
    entrances: Container[str]  # the dead ends and redirects that a seed or a sitemap names
    #: The URLs that should be linked to: those in a sitemap, and those that a link once led to. None while some
    #: pages are unread, since those may hold the link that an orphan seems to lack.
    expected: Iterable[str] | None


def link_findings(
    pages: Inventory, links: LinkEvidence, progress: Progress, watch: LinkWatcher | None
) -> Iterator[Finding]:
    faults, places = _faults(pages, links.dead_ends), pages.places
    held: set[str] = set()
    linked: set[int] = set()
    for place, targets in enumerate(links.targets):
        if not place % 1000:
            progress("Checking links", place, len(pages))
        reached = {found for found in map(places.get, targets) if found is not None and found != place}
        linked |= reached
        if watch:
            watch(place, reached)
        for target in filter(faults.__contains__, targets):
            held.add(target)
            yield Finding(faults[target].kind, place, pages.urls[place], target, faults[target].detail)
    yield from _unheld(pages, faults, held, links.entrances)
    if links.expected is not None:
        yield from _orphans(pages, links.expected, linked)


def _faults(pages: Inventory, dead_ends: Mapping[str, Fault]) -> dict[str, Fault]:
    """What is wrong with a link to each of these URLs."""
    faults = dict(dead_ends)
    for url, path in pages.redirects.items():
        if url in faults:
            continue
        if (at_end := faults.get(path[-1])) and at_end.kind is Kind.TRAP:
            faults[url] = at_end
        elif at_end:
            faults[url] = Fault(at_end.kind, f"{at_end.detail}, after a redirect to {path[-1]}")
        elif path[-1] in pages.redirects:
            faults[url] = Fault(Kind.BROKEN_LINK, "redirects in a circle")
        elif len(path) > 1:
            faults[url] = Fault(Kind.REDIRECT_CHAIN, f"{len(path)} redirects, to {path[-1]}")
    return faults


def _unheld(
    pages: Inventory, faults: dict[str, Fault], held: set[str], entrances: Container[str]
) -> Iterator[Finding]:
    """Faulty URLs that came from a seed or a sitemap. Those that a redirect led to were told with it."""
    told = held.copy()
    for url, path in pages.redirects.items():
        if url in held or (
            url in entrances and path[-1] != url
        ):  # a circle with no way in is told once, below
            told.update(path)
    for url, fault in faults.items():
        if url not in told and url in entrances:
            told.update(pages.redirects.get(url, ()))
            yield Finding(fault.kind, None, url, url, fault.detail)


def _orphans(pages: Inventory, expected: Iterable[str], linked: set[int]) -> Iterator[Finding]:
    listed = set(map(pages.places.get, expected))
    # A seed is where visitors come in. Imported pages all have depth 0, and no seeds.
    is_seed = (pages.facts["depth"] == 0) & (pages.facts["seconds"] > 0)
    for place in np.flatnonzero(~is_seed).tolist():
        if place in listed and place not in linked:
            yield Finding(Kind.ORPHAN, place, pages.urls[place])
