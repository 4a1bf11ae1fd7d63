"""All the findings of a workspace, one at a time, so that their number does not matter."""

from collections.abc import Iterator

import numpy as np

from analysis.arrays import NOISE
from analysis.audit.kinds import HEAVY_BYTES, SLOW_SECONDS, Finding, Kind
from analysis.progress import Progress
from crawler.model.outcomes import Outcome
from pagekin._findings.inventory import Inventory
from pagekin._findings.link_findings import LinkWatcher, link_findings
from pagekin._findings.text_findings import text_findings
from pagekin._texts import PageTexts


def findings(
    pages: Inventory, texts: PageTexts, progress: Progress, watch_links: LinkWatcher | None = None
) -> Iterator[Finding]:
    yield from link_findings(pages, progress, watch_links)
    yield from text_findings(pages, texts, progress)
    yield from _page_findings(pages)


def _page_findings(pages: Inventory) -> Iterator[Finding]:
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
    for url, detail in pages.workspace.select(
        "SELECT url, detail FROM urls WHERE outcome = ?", Outcome.TOO_LARGE
    ):
        yield Finding(Kind.HEAVY, None, url, detail=f"not stored: {detail or Outcome.TOO_LARGE.meaning}")
