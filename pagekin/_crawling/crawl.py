"""`crawl`: fetch, and then cluster, index and report."""

import asyncio
import logging
import time
from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING, Unpack

from analysis.errors import PagekinError
from analysis.page.urls import host_of
from analysis.progress import Progress, no_progress
from crawler.engine import event_loop
from crawler.frontier.steered.opening import Steering
from crawler.model.options import CrawlOptions
from crawler.model.progress import CrawlProgress
from crawler.model.runs import Command
from crawler.run import Plan, crawl_into, finish_refresh
from crawler.storage.workspace import Workspace
from pagekin._crawling.closing import analyse, close_refresh
from pagekin._crawling.keywords import CrawlSettings
from pagekin._crawling.meanwhile import analyse_meanwhile
from pagekin._crawling.planning import plan_run
from pagekin._crawling.seed_failures import has_pages, seed_failures
from pagekin._crawling.settings import several
from pagekin._crawling.status import Status, status
from pagekin._crawling.summaries import FocusSummary, SampleSummary, focus_summary, sample_summary
from pagekin._crawling.user_filter import guarded
from pagekin._defaults import WORKSPACE, StrPath
from pagekin._demo.marker import demo_hosts, discard_demo
from pagekin._history.runs import Run, runs
from pagekin._history.summary import DiffSummary

if TYPE_CHECKING:
    from pagekin import Clustering

log = logging.getLogger("pagekin")

_FAILED_SEEDS_NAMED = 5


@dataclass(frozen=True)
class CrawlResult:
    status: Status  # its `workspace` is a shadow if the crawl failed over to one
    new_pages: int  # stored by this run
    seconds: float  # spent fetching
    clustering: "Clustering | None" = None  # these two are None without analysis
    report: Path | None = None
    sample: SampleSummary | None = None  # with `sample`
    focus: FocusSummary | None = None  # with `like`
    run: Run | None = None  # None if there was nothing to fetch; see its `outages`
    changes: DiffSummary | None = None  # with `refresh`
    checked: int | None = None  # with `check`: the assets and outside links that this run asked about

    @property
    def complete(self) -> bool:
        """False while URLs fail in a way that may pass: `status.failing` counts them, and `retry_failed` tries them."""
        return not self.status.failing


def crawl(
    urls: str | Iterable[str] = (),
    *,
    workspace: StrPath = WORKSPACE,
    analysis: bool = True,
    keep: Callable[[str], object] | None = None,
    watch: Callable[[CrawlProgress], None] | None = None,
    progress: Progress = no_progress,
    **settings: Unpack[CrawlSettings],
) -> CrawlResult:
    """Crawl from `urls`, or resume the workspace's crawl. Raises PagekinError if it ends with no page.

    `keep` is asked about each URL in scope, seeds aside, and only those for which it is true are fetched.
    `watch` is called four times a second while fetching, and `progress` during the analysis.
    """
    result, plan = event_loop.run(_fetched(urls, workspace, analysis, keep, watch, progress, settings))
    return _finished(result, plan, analysis, progress)


async def crawl_async(
    urls: str | Iterable[str] = (),
    *,
    workspace: StrPath = WORKSPACE,
    analysis: bool = True,
    keep: Callable[[str], object] | None = None,
    watch: Callable[[CrawlProgress], None] | None = None,
    progress: Progress = no_progress,
    **settings: Unpack[CrawlSettings],
) -> CrawlResult:
    """`crawl` on the running event loop. When cancelled, it stores what has arrived and can be resumed."""
    result, plan = await _fetched(urls, workspace, analysis, keep, watch, progress, settings)
    return await asyncio.to_thread(_finished, result, plan, analysis, progress)


async def _fetched(
    urls: str | Iterable[str],
    workspace: StrPath,
    analysis: bool,
    keep: Callable[[str], object] | None,
    watch: Callable[[CrawlProgress], None] | None,
    progress: Progress,
    settings: CrawlSettings,
) -> tuple[CrawlResult, Plan]:
    started_at, started = time.time(), time.monotonic()
    urls = several(urls)
    plan = await plan_run(urls, Path(workspace), settings)  # first, since a refused command changes nothing
    is_elsewhere = any(host_of(str(url)) not in demo_hosts(Path(workspace)) for url in urls[:1])
    if is_elsewhere or any(map(settings.get, ("seeds", "like", "frontier"))):
        await asyncio.to_thread(discard_demo, Path(workspace))
    plan = replace(plan, watch=watch or plan.watch, meanwhile=analyse_meanwhile if analysis else None)
    with guarded(keep) as asked:
        folder = await crawl_into(Path(workspace), replace(plan, keep=asked))
    seconds = time.monotonic() - started
    new_pages = await asyncio.to_thread(_review, folder, plan.options, started_at)
    checked = None
    if plan.options.check:
        from pagekin._crawling.checking import run_checks

        with guarded(keep) as asked:
            checked = await run_checks(folder, replace(plan, keep=asked), progress)
    latest = await asyncio.to_thread(runs, workspace=folder)
    own = [run for run in latest[-1:] if run.ended_at.timestamp() >= started_at or run.state != "finished"]
    found = await asyncio.to_thread(status, workspace=folder)
    if found.stored and found.flags.get("noindex") == found.stored:
        log.warning("Every page says noindex, so search engines will drop this site.")
    return CrawlResult(found, new_pages, seconds, run=next(iter(own), None), checked=checked), plan


def _finished(result: CrawlResult, plan: Plan, analysis: bool, progress: Progress) -> CrawlResult:
    steering = plan.open_frontier if isinstance(plan.open_frontier, Steering) else None
    if steering and steering.examples:
        result = replace(result, focus=focus_summary(result.status, steering.examples))
    folder, run = result.status.workspace, result.run
    refresh = run.run if run and run.command == Command.REFRESH else None
    try:
        if analysis and result.status.stored:
            clustering, report = analyse(
                folder, progress, is_refresh=refresh is not None and not plan.options.check
            )
            result = replace(result, clustering=clustering, report=report)
    except Exception:  # unlike Ctrl-C, it would come again, and no new refresh could ever begin
        if refresh:
            event_loop.run(finish_refresh(folder, []))
        raise
    if refresh:
        changes = close_refresh(folder, refresh, progress)
        result = replace(
            result, changes=changes, run=runs(workspace=folder)[-1], status=status(workspace=folder)
        )
    if steering and not steering.examples:
        result = replace(
            result, sample=sample_summary(result.status, result.clustering, steering, plan.options)
        )
    return result


def _review(folder: Path, options: CrawlOptions, started_at: float) -> int:
    """Tell of seeds that failed, and count the pages stored since `started_at`."""
    with Workspace.open(folder) as workspace:
        failures = list(islice(seed_failures(workspace, options.seeds), _FAILED_SEEDS_NAMED))
        empty = not has_pages(workspace)
        for failure in failures[empty:]:
            log.warning(failure)
        if empty:
            raise PagekinError(failures[0] if failures else "No page was stored: `pagekin status` says why.")
        first = workspace.find(options.seeds[0])
        if first and first.nofollow and not options.ignore_robots:
            log.warning(
                f"{first.url} says nofollow, so its links were left: if it is yours, add --ignore-robots."
            )
        return workspace.activity.pages_stored(started_at - 0.001)
