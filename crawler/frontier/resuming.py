"""What a run queues before it starts: its seeds, and the visited URLs that deserve another visit."""

import asyncio
import logging
from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from itertools import islice

from crawler.model.options import CrawlOptions
from crawler.model.outcomes import FAILED, POSTPONED, REFUSED, Outcome
from crawler.model.targets import Discovery
from crawler.policy.admission import Admission
from crawler.policy.scope import Scope
from crawler.storage.store import Store
from crawler.storage.workspace import Workspace

log = logging.getLogger("pagekin")


@dataclass(frozen=True)
class Revisits:
    refresh: bool = False
    retry_failed: bool = False
    only_own: bool = False  # as a worker of a shared crawl, which leaves the others' pages to them


async def prepare(
    store: Store,
    options: CrawlOptions,
    earlier: CrawlOptions,
    revisits: Revisits,
    keep: Callable[[str], bool] | None = None,
) -> Admission:
    """`earlier` holds the options of the run before."""
    queue = store.queue
    seeds = [*await queue.spelled(options.seeds), *await queue.forwarded_seeds()]
    seed_redirects = (await queue.redirects(seeds)).steps()
    admission = Admission(options, Scope(replace(options, seeds=tuple(seeds)), seed_redirects), keep)
    if revisits.refresh and store.run.is_resumed:
        log.warning(
            f"Run {store.run.number} was interrupted, so it is finished now; the next --refresh begins anew."
        )
    elif revisits.refresh:
        await queue.all_again(only_own=revisits.only_own)
    # The URLs whose answers stopped their host wait until the rest have had a turn, or they might stop it again.
    if not await queue.again(POSTPONED, only_unasked=True):
        await queue.again(POSTPONED)
    if earlier.had_credentials:  # this run's may be better
        await queue.again([Outcome.NEEDS_LOGIN])
    if revisits.retry_failed:
        await queue.again(FAILED)
    if not options.has_rules_of(earlier):
        await queue.again(REFUSED)
    elif keep:  # it may be another function than last time
        await queue.again([Outcome.EXCLUDED])
    if options.documents and not earlier.documents:
        await queue.again([Outcome.NOT_HTML])
    if options.render not in ("off", earlier.render) and earlier.render != "always":
        await queue.again([Outcome.STORED])  # which a browser may change
    # Someone who runs a crawl again after its seed failed has mended something, and expects a new try.
    starts = [*seeds, *(landing for _, landing in seed_redirects)]
    await queue.again([*FAILED, *REFUSED, Outcome.NOT_HTML], among=starts)
    await queue.add([Discovery(seed) for seed in options.seeds])
    if any(getattr(options, name) != getattr(earlier, name) for name in ("scope", "seeds", "ignore_robots")):
        await _follow_stored_links(store, admission, options)
    await store.commit()
    return admission


async def _follow_stored_links(store: Store, admission: Admission, options: CrawlOptions) -> None:
    """Links that led out of the earlier scope may be inside this one."""
    with Workspace(store.folder) as workspace:
        if not workspace.row_count:
            return
        pages = (
            Discovery(link, page.depth + 1)
            for page, (_, links) in zip(workspace.pages(), workspace.links(), strict=True)
            if options.ignore_robots or not page.nofollow
            for link in admission.unseen(links, page.depth + 1)
        )
        redirects = (
            Discovery(link, visit.depth, hops=1)
            for visit in workspace.urls
            if visit.redirect
            for link in admission.unseen([visit.redirect], visit.depth)
        )
        for found in pages, redirects:
            while chunk := await asyncio.to_thread(_chunk_of, found):
                await store.queue.add(chunk)


def _chunk_of(found: Iterable[Discovery]) -> list[Discovery]:
    return list(islice(found, 5000))
