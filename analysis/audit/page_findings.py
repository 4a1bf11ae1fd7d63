"""Findings in how single pages were served and marked."""

from collections.abc import Iterator

import numpy as np

from analysis.arrays import NOISE
from analysis.audit.inventory import Inventory
from analysis.audit.kinds import HEAVY_BYTES, SLOW_SECONDS, Finding, Kind


def alarms(pages: Inventory) -> Iterator[Finding]:
    """One finding for each host that hides from search engines, and each seed that stops them."""
    facts = pages.facts
    sizes, hidden = (np.bincount(facts["host"], weights) for weights in (None, facts["noindex"]))
    for host in np.flatnonzero((sizes == hidden) & (sizes >= min(2, len(pages)))).tolist():
        place = int(np.argmax(facts["host"] == host))
        detail = f"all {sizes[host]:,} pages of {pages.hosts[host]}" if sizes[host] > 1 else "its one page"
        yield Finding(Kind.SITE_NOINDEX, place, pages.urls[place], detail=detail)
    seeds = np.count_nonzero(pages.are_seeds)
    for place in np.flatnonzero(pages.are_seeds & facts["nofollow"]).tolist():
        if seeds == 1 or pages.urls[place].split("/", 3)[-1] in ("", "index.html"):
            yield Finding(Kind.HOME_NOFOLLOW, place, pages.urls[place])


def page_findings(pages: Inventory) -> Iterator[Finding]:
    facts, urls = pages.facts, pages.urls
    flags = {
        Kind.TRUNCATED: facts["truncated"],
        Kind.NOINDEX: facts["noindex"],
        Kind.OUTLIER: pages.clusters == NOISE,
    }
    for kind, flagged in flags.items():
        yield from (Finding(kind, place, urls[place]) for place in np.flatnonzero(flagged).tolist())
    for kind, values, limit, unit, symbol in (
        (Kind.SLOW, facts["seconds"], SLOW_SECONDS, 1, "s"),
        (Kind.HEAVY, facts["size"], HEAVY_BYTES, 10**6, "MB"),
    ):
        over = np.flatnonzero(values > limit)
        for place in over[np.argsort(-values[over], kind="stable")].tolist():
            yield Finding(kind, place, urls[place], detail=f"{values[place] / unit:.1f} {symbol}")
