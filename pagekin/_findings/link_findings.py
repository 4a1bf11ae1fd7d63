"""Findings in the links: broken ones, redirect chains, traps, and pages that nothing links to."""

import json
from collections.abc import Callable, Iterator
from typing import NamedTuple

import numpy as np

from analysis.audit.kinds import Finding, Kind
from analysis.progress import Progress
from crawler.model.outcomes import FAILED, POSTPONED, Outcome
from crawler.storage.statements import REAL_URLS
from pagekin._findings.inventory import Inventory

#: Told of each page's place and of the other pages that it links to.
LinkWatcher = Callable[[int, set[int]], None]

_BROKEN = (FAILED - POSTPONED) | {Outcome.TOO_MANY_REDIRECTS}
# 429 tells of the crawl's pace, not of the link.
_FAULTY_URLS = f"""
SELECT url, outcome, detail FROM urls
WHERE outcome IN (SELECT value FROM json_each(?)) AND status IS NOT 429 AND {REAL_URLS} ORDER BY id"""


class _Fault(NamedTuple):
    kind: Kind
    detail: str


def link_findings(pages: Inventory, progress: Progress, watch: LinkWatcher | None) -> Iterator[Finding]:
    faults, places = _faults(pages), pages.places
    held: set[str] = set()
    linked: set[int] = set()
    for place, (_, targets) in enumerate(pages.workspace.links()):
        if not place % 1000:
            progress("Checking links", place, len(pages))
        reached = {found for found in map(places.get, targets) if found is not None and found != place}
        linked |= reached
        if watch:
            watch(place, reached)
        for target in filter(faults.__contains__, targets):
            held.add(target)
            yield Finding(faults[target].kind, place, pages.urls[place], target, faults[target].detail)
    yield from _unheld(pages, faults, held)
    if pages.has_every_link:
        yield from _orphans(pages, linked)


def _faults(pages: Inventory) -> dict[str, _Fault]:
    """What is wrong with a link to each of these URLs."""
    faults = {}
    for url, word, detail in pages.workspace.select(_FAULTY_URLS, json.dumps([*_BROKEN, Outcome.TRAP])):
        kind = Kind.TRAP if word == Outcome.TRAP else Kind.BROKEN_LINK
        faults[url] = _Fault(kind, detail or Outcome(word).meaning)
    for url, path in pages.redirects.items():
        if url in faults:
            continue
        if (at_end := faults.get(path[-1])) and at_end.kind is Kind.TRAP:
            faults[url] = at_end
        elif at_end:
            faults[url] = _Fault(at_end.kind, f"{at_end.detail}, after a redirect to {path[-1]}")
        elif path[-1] in pages.redirects:
            faults[url] = _Fault(Kind.BROKEN_LINK, Outcome.REDIRECT_LOOP.meaning)
        elif len(path) > 1:
            faults[url] = _Fault(Kind.REDIRECT_CHAIN, f"{len(path)} redirects, to {path[-1]}")
    return faults


def _unheld(pages: Inventory, faults: dict[str, _Fault], held: set[str]) -> Iterator[Finding]:
    """Faulty URLs that came from a seed or a sitemap. Those that a redirect led to were told with it."""
    told = held.copy()
    for url, path in pages.redirects.items():
        if url in held or path[-1] != url:  # a circle with no way in is told once, below
            told.update(path)
    for url, fault in faults.items():
        if url not in told:
            told.update(pages.redirects.get(url, ()))
            yield Finding(fault.kind, None, url, url, fault.detail)


def _orphans(pages: Inventory, linked: set[int]) -> Iterator[Finding]:
    query = "SELECT url FROM urls WHERE in_sitemap AND outcome IN (?, ?)"
    listed = {
        pages.places.get(url) for (url,) in pages.workspace.select(query, Outcome.STORED, Outcome.REDIRECT)
    }
    # A seed is where visitors come in. Imported pages all have depth 0, and no seeds.
    is_seed = (pages.facts["depth"] == 0) & (pages.facts["seconds"] > 0)
    for place in np.flatnonzero(~is_seed).tolist():
        if place in listed and place not in linked:
            yield Finding(Kind.ORPHAN, place, pages.urls[place])
