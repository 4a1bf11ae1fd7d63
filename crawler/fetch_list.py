"""Fetching a few given URLs with the crawler's manners, into no workspace of the user's."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory

from analysis.page import urls
from crawler.engine import event_loop
from crawler.model.options import CrawlOptions
from crawler.model.outcomes import Outcome
from crawler.run import Plan, crawl_into
from crawler.storage.workspace import KnownUrl, Workspace


@dataclass(frozen=True)
class FetchedPage:
    url: str  # as given
    final_url: str
    outcome: Outcome
    detail: str | None
    html: str | None


def fetch_pages(
    addresses: Sequence[str], *, delay: float = 1.0, public_only: bool = False
) -> list[FetchedPage]:
    """One result for each address, in order. Set `public_only` when a stranger chose the addresses."""
    seeds = [urls.resolve(address) for address in addresses]
    options = CrawlOptions(
        seeds=tuple(dict.fromkeys(filter(None, seeds))), delay=delay, max_depth=0, scope="any", max_wait=30
    )
    with TemporaryDirectory(prefix="pagekin-") as folder:
        event_loop.run(crawl_into(Path(folder), Plan(options, trusts_seeds=not public_only)))
        with Workspace.open(Path(folder)) as workspace:
            visits = {visit.url: visit for visit in workspace.known_urls()}
            return [
                _page(address, seed, visits, workspace)
                for address, seed in zip(addresses, seeds, strict=True)
            ]


def _page(address: str, seed: str | None, visits: dict[str, KnownUrl], workspace: Workspace) -> FetchedPage:
    if seed is None:
        return FetchedPage(address, address, Outcome.EXCLUDED, "not an http or https address", None)
    visit = visits[seed]
    for _ in range(len(visits)):
        if visit.outcome is Outcome.REDIRECT and visit.redirect in visits:
            visit = visits[visit.redirect]
    page = workspace.find(visit.url)
    html = workspace.html(page) if page else None
    return FetchedPage(
        address, visit.url, visit.outcome, visit.detail or (None if page else visit.outcome.meaning), html
    )
