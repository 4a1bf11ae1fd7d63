"""All the findings of a workspace, grouped into causes, and what could not be looked for."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from analysis.audit.causes import Cause, causes_of
from analysis.audit.inventory import Inventory
from analysis.audit.kinds import Finding, Kind
from analysis.audit.link_findings import Fault, LinkEvidence, LinkWatcher, link_findings
from analysis.audit.page_findings import page_findings
from analysis.audit.text_findings import text_findings
from analysis.progress import Progress
from crawler.model.outcomes import FAILED, POSTPONED, Outcome
from crawler.storage.workspace import Workspace
from pagekin._clustering.stored import UNCLUSTERED, load_clustering
from pagekin._texts import PageTexts

_BROKEN = (FAILED - POSTPONED - {Outcome.INTERNAL_ERROR}) | {Outcome.TOO_MANY_REDIRECTS}


class StoredInventory(Inventory):
    """Of a workspace's current pages."""

    def __init__(self, workspace: Workspace) -> None:
        self.workspace = workspace
        self.rows = rows = workspace.rows()
        self.clustering = load_clustering(workspace)
        clusters = self.clustering.labels[rows] if self.clustering else np.full(len(rows), UNCLUSTERED)
        self.names = {found.id: found.name for found in self.clustering.clusters} if self.clustering else {}
        #: False while some of the site's pages are still queued, or lie with another worker.
        self.has_every_link = not (workspace.urls.has_queued() or workspace.urls.has_pages_elsewhere())
        redirects = workspace.urls.redirects()
        super().__init__(workspace.pages(), clusters, {url: redirects.path(url) for url in redirects})


class Survey(NamedTuple):
    #: In the order in which to mend them.
    causes: list[Cause]
    #: The kinds that were not looked for, or only in part, each with a sentence that says why.
    not_checked: dict[Kind, str]


def survey(pages: StoredInventory, progress: Progress, watch_links: LinkWatcher | None = None) -> Survey:
    with PageTexts.open(pages.workspace, progress) as texts:
        causes = causes_of(findings(pages, texts, progress, watch_links), pages, pages.names)
    return Survey(causes, _not_checked(pages))


def _not_checked(pages: StoredInventory) -> dict[Kind, str]:
    reasons = {Kind.BROKEN_LINK: "Links to other sites were not checked: crawl with --check external."}
    reasons[Kind.BROKEN_ASSET] = "Crawl with --check assets."
    reasons[Kind.BROKEN_FRAGMENT] = "Crawl with --check fragments."
    if not pages.clustering:
        reasons[Kind.OUTLIER] = "The pages have not been clustered: run `pagekin cluster`."
    if not pages.has_every_link:
        reasons[Kind.ORPHAN] = "Some pages are unread, and may hold the links."
    if not pages.facts["seconds"].any():
        kinds = Kind.BROKEN_LINK, Kind.REDIRECT_CHAIN, Kind.ORPHAN, Kind.TRAP, Kind.SLOW
        reasons |= dict.fromkeys(kinds, "The pages were imported, not crawled.")
    return reasons


def findings(
    pages: StoredInventory, texts: PageTexts, progress: Progress, watch_links: LinkWatcher | None = None
) -> Iterator[Finding]:
    yield from link_findings(pages, _link_evidence(pages), progress, watch_links)
    yield from text_findings(pages, lambda places: texts.iterate(pages.rows[places]), progress)
    yield from page_findings(pages)
    for known in pages.workspace.urls.ended_as([Outcome.TOO_LARGE]):
        yield Finding(
            Kind.HEAVY, None, known.url, detail=f"not stored: {known.detail or known.outcome.meaning}"
        )


def _link_evidence(pages: StoredInventory) -> LinkEvidence:
    urls = pages.workspace.urls
    dead_ends = {
        known.url: Fault(
            Kind.TRAP if known.outcome is Outcome.TRAP else Kind.BROKEN_LINK,
            (known.detail or known.outcome.meaning)
            + "; its other findings are of its last good copy" * known.is_stale,
        )
        for known in urls.ended_as([*_BROKEN, Outcome.TRAP])
        if known.status != 429  # that tells of the crawl's pace, not of the link
    }
    entrances = {known.url for known in urls.entrances() if known.is_stale or known.row is None}
    expected = (known.url for known in urls.expected_in_links()) if pages.has_every_link else None
    return LinkEvidence((targets for _, targets in pages.workspace.links()), dead_ends, entrances, expected)
