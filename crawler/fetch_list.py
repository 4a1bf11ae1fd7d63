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
from crawler.storage.workspace import Workspace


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
            return [_page(*pair, workspace) for pair in zip(addresses, seeds, strict=True)]


def _page(address: str, seed: str | None, workspace: Workspace) -> FetchedPage:
    if seed is None or (end := workspace.urls.landing(seed)) is None:
        return FetchedPage(address, address, Outcome.EXCLUDED, "not an http or https address", None)
    if page := workspace.find(end.url):
        return FetchedPage(address, end.url, end.outcome, end.detail, workspace.html(page))
    return FetchedPage(address, end.url, end.outcome, end.detail or end.outcome.meaning, None)
