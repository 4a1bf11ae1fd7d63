"""Findings in the links: broken ones, redirects, traps, and pages that nothing links to."""

from collections.abc import Callable, Container, Iterable, Iterator, Mapping
from typing import NamedTuple

import numpy as np

from analysis.audit.inventory import Inventory
from analysis.audit.kinds import Finding, Kind
from analysis.progress import Progress

#: Told of each page's place and of the other pages that it links to.
LinkWatcher = Callable[[int, set[int]], None]
_BROKEN = Kind.BROKEN_LINK


class Fault(NamedTuple):
    """What is wrong with pointing to a URL."""

    kind: Kind
    detail: str


class LinkEvidence(NamedTuple):
    targets: Iterable[list[str]]  # of each page, in order
    faults: Mapping[str, Fault]
    entrances: Container[str]  # the dead ends and redirects that a seed or a sitemap names
    in_sitemap: Iterable[str]
    #: The URLs that should be linked to: those in a sitemap, and those that a link once led to. None while some
    #: pages are unread, since those may hold the link that an orphan seems to lack.
    expected: Iterable[str] | None


def link_findings(
    pages: Inventory, links: LinkEvidence, progress: Progress, watch: LinkWatcher | None
) -> Iterator[Finding]:
    faults, places = links.faults, pages.places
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
            kind, detail = faults[target]
            if kind is not Kind.REDIRECTED_LINK or target != pages.canonicals.get(place):  # told below
                yield Finding(kind, place, pages.urls[place], target, detail)
    yield from _unheld(pages, faults, held, links.entrances)
    yield from _misnamed(pages, links)
    if links.expected is not None:
        yield from _orphans(pages, links.expected, linked)


def with_redirects(
    dead_ends: Mapping[str, Fault], paths: Mapping[str, list[str]], moved: Container[str], own: Container[str]
) -> dict[str, Fault]:
    """The faults of the URLs that redirect along `paths`, too. Only the site's `own` redirects are faults as such.

    A single one is only if it has `moved` for good: a link to a login or to /latest is as it should be.
    """
    faults = dict(dead_ends)
    for url, path in paths.items():
        if url in faults:
            continue
        if (at_end := dead_ends.get(path[-1])) and at_end.kind is Kind.TRAP:
            faults[url] = at_end
        elif at_end:
            faults[url] = Fault(at_end.kind, f"{at_end.detail}, after a redirect to {path[-1]}")
        elif path[-1] in paths:
            faults[url] = Fault(_BROKEN, "redirects in a circle")
        elif sum(step in own for step in (url, *path)) > 1 and url in own:
            faults[url] = Fault(Kind.REDIRECT_CHAIN, f"{len(path)} redirects, to {path[-1]}")
        elif url in moved:
            faults[url] = Fault(Kind.REDIRECTED_LINK, f"moved to {path[-1]}")
    return faults


def _unheld(
    pages: Inventory, faults: Mapping[str, Fault], held: set[str], entrances: Container[str]
) -> Iterator[Finding]:
    """Faulty URLs that came from a seed or a sitemap. Those that a redirect led to were told with it."""
    told = held.copy()
    for url, path in pages.redirects.items():
        # A circle with no way in is told once, below.
        if url in held or (url in entrances and path[-1] != url):
            told.update(path)
    for url, fault in faults.items():
        if url not in told and url in entrances and fault.kind is not Kind.REDIRECTED_LINK:
            told.update(pages.redirects.get(url, ()))
            yield Finding(fault.kind, None, url, url, fault.detail)


def _misnamed(pages: Inventory, links: LinkEvidence) -> Iterator[Finding]:
    """A canonical URL and a sitemap's entry should each be the final address of a page that may be indexed."""
    noindex = pages.facts["noindex"]

    def objection(url: str) -> str | None:
        if (fault := links.faults.get(url)) and fault.kind is _BROKEN:
            return fault.detail
        if url in pages.redirects and url not in pages.aliases:
            return f"redirects to {pages.redirects[url][-1]}"
        return "noindex" if url in pages.places and noindex[pages.places[url]] else None

    for place, canonical in pages.canonicals.items():
        if not noindex[place] and (detail := objection(canonical)):
            yield Finding(Kind.BAD_CANONICAL, place, pages.urls[place], canonical, detail)
    for url in links.in_sitemap:
        if (detail := objection(url)) == "noindex":
            yield Finding(
                Kind.BAD_SITEMAP_ENTRY, pages.places[url], pages.urls[pages.places[url]], None, detail
            )
        elif detail:
            yield Finding(Kind.BAD_SITEMAP_ENTRY, None, url, None, detail)


def _orphans(pages: Inventory, expected: Iterable[str], linked: set[int]) -> Iterator[Finding]:
    listed = set(map(pages.places.get, expected))
    for place in np.flatnonzero(~pages.are_seeds).tolist():
        if place in listed and place not in linked:
            yield Finding(Kind.ORPHAN, place, pages.urls[place])
