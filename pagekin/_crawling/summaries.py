"""What a sample and a focused crawl end with. The counts cover the whole workspace, earlier runs included."""

import logging
from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Literal

from analysis.errors import PagekinError
from crawler.frontier.steered.costs import NOT_REQUESTED
from crawler.frontier.steered.opening import Steering
from crawler.model.options import CrawlOptions
from crawler.storage.workspace import Workspace
from pagekin._crawling.seed_failures import seed_failures
from pagekin._crawling.status import Status

if TYPE_CHECKING:
    from pagekin import Cluster, Clustering

log = logging.getLogger("pagekin")

_DRAWN_URLS = 30_000  # of a queue too long for memory


@dataclass(frozen=True)
class TemplateEstimate:
    cluster: "Cluster"  # its size is that of the sample
    #: The likeliest size. Without `at_most` it counts only the URLs seen, and may be far too low.
    estimated_size: int
    #: The size is within these about nine times in ten. `at_most` is None where the sample cannot tell.
    at_least: int
    at_most: int | None


@dataclass(frozen=True)
class SampleSummary:
    requests: int  # URLs asked for; robots.txt and retries are not counted
    urls_seen: int
    #: Why it ended: no URL is left, none promises anything new, or a limit was reached first.
    ending: Literal["complete", "nothing_new", "allowance", "max_pages"]
    templates: tuple[TemplateEstimate, ...]  # the largest first; empty without analysis
    #: The pages of the whole site, as in `TemplateEstimate`. Both are None without analysis.
    at_least: int | None = None
    at_most: int | None = None


@dataclass(frozen=True)
class FocusSummary:
    requests: int  # URLs asked for; robots.txt and retries are not counted
    wanted: tuple[str, ...]  # the URLs of the stored pages that have an example's template
    share: float  # of the requests that gave a wanted page


def sample_summary(
    status: Status, clustering: "Clustering | None", steering: Steering, options: CrawlOptions
) -> SampleSummary:
    from crawler.frontier.steered.sizes import estimate_sizes

    templates: list[TemplateEstimate] = []
    site: tuple[int | None, int | None] = None, None
    if clustering:
        with Workspace.open(status.workspace) as workspace:
            labels = dict(
                zip((page.url for page in workspace.pages()), clustering.labels.tolist(), strict=True)
            )
            whole, sizes = estimate_sizes(
                steering.guide.pool, labels, *workspace.urls.queued_pages(_DRAWN_URLS)
            )
        templates = [TemplateEstimate(cluster, *sizes[cluster.id]) for cluster in clustering.clusters]
        site = whole.at_least, whole.at_most
    templates.sort(key=lambda template: -template.estimated_size)
    ending: Literal["complete", "nothing_new", "allowance", "max_pages"] = "nothing_new"
    if not status.queued:
        ending = "complete"
    elif options.max_pages and status.stored >= options.max_pages:
        ending = "max_pages"
    elif steering.guide.is_cut_short:
        ending = "allowance"
    return SampleSummary(_requests(status), sum(status.outcomes.values()), ending, tuple(templates), *site)


def focus_summary(status: Status, examples: Sequence[str]) -> FocusSummary:
    """Raises PagekinError if no example gave a page."""
    import numpy as np

    from analysis.clustering.likeness import like_examples
    from analysis.clustering.templates import find_templates
    from pagekin._clustering.wordings import wordings_in

    with Workspace.open(status.workspace) as workspace:
        found = [page.row for page in map(workspace.find, examples) if page]
        failures = [f"The example {failure}" for failure in seed_failures(workspace, examples)]
        for failure in failures[not found :]:
            log.warning(failure)
        if not found:
            raise PagekinError(
                failures[0] if failures else "No example was stored: give an HTML page, or raise --max-pages."
            )
        bits, rows = workspace.structure(), workspace.rows()
        templates = find_templates(bits, rows, wordings=wordings_in(workspace)).labels
        wanted = like_examples(bits, rows, templates, np.searchsorted(rows, found))
        urls = tuple(page.url for page in workspace.pages(rows[wanted]))
    requests = _requests(status)
    return FocusSummary(requests, urls, len(urls) / requests)


def _requests(status: Status) -> int:
    return sum(count for outcome, count in status.outcomes.items() if outcome not in NOT_REQUESTED)
