"""Findings in how single pages were served and marked."""

from collections.abc import Iterator

import numpy as np

from analysis.arrays import NOISE
from analysis.audit.inventory import Inventory
from analysis.audit.kinds import HEAVY_BYTES, SLOW_SECONDS, Finding, Kind


def page_findings(pages: Inventory) -> Iterator[Finding]:
    facts, urls = pages.facts, pages.urls
    flags = {
        Kind.TRUNCATED: facts["truncated"],
        Kind.SHELL: facts["shell"],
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
