"""What a run queues before it starts: its seeds, and the visited URLs that deserve another visit."""

import asyncio
import json
from collections.abc import Iterable
from dataclasses import dataclass
from itertools import islice

from crawler.model.options import CrawlOptions
from crawler.model.outcomes import FAILED, POSTPONED, REFUSED, Outcome
from crawler.model.records import Discovery
from crawler.policy.admission import Admission
from crawler.policy.scope import Scope
from crawler.storage.store import Store
from crawler.storage.workspace import Workspace

_QUEUE_AGAIN = (
    "UPDATE urls SET outcome = NULL, status = iif(page IS NULL, NULL, status), detail = NULL, redirect = NULL"
)
_LISTED = "IN (SELECT value FROM json_each(?))"
# Each seed's chain of redirects, in order.
SEED_CHAINS = f"""
WITH RECURSIVE chain (url, redirect) AS (
    SELECT url, redirect FROM urls WHERE url {_LISTED}
    UNION SELECT urls.url, urls.redirect FROM chain JOIN urls ON urls.url = chain.redirect
) SELECT url, redirect FROM chain"""


@dataclass(frozen=True)
class Revisits:
    refresh: bool = False
    retry_failed: bool = False


async def prepare(
    store: Store, options: CrawlOptions, earlier: CrawlOptions, revisits: Revisits
) -> Admission:
    """`earlier` holds the options of the run before."""
    chains = await store.select(SEED_CHAINS, json.dumps(options.seeds))
    admission = Admission(options, Scope(options, [hop for hop in chains if hop[1]]))
    if revisits.refresh and not store.refreshing:
        await store.set_refreshing(True)
        await store.change(f"{_QUEUE_AGAIN}, change = NULL WHERE outcome IS NOT NULL AND url LIKE 'http%'")
    # The URLs whose answers stopped their host wait until the rest have had a turn, or they might stop it again.
    by_outcome = f"{_QUEUE_AGAIN} WHERE outcome {_LISTED}"
    if not await store.change(f"{by_outcome} AND status IS NULL", json.dumps(list(POSTPONED))):
        await store.change(by_outcome, json.dumps(list(POSTPONED)))
    again = set(FAILED if revisits.retry_failed else ())
    if not options.has_rules_of(earlier):
        again |= REFUSED
    if again:
        await store.change(by_outcome, json.dumps(list(again)))
    # Someone who runs a crawl again after its seed failed has mended something, and expects a new try.
    await store.change(
        f"{_QUEUE_AGAIN} WHERE url {_LISTED} AND outcome {_LISTED}",
        json.dumps([*options.seeds, *(url for url, _ in chains)]),
        json.dumps([*FAILED, *REFUSED, Outcome.NOT_HTML]),
    )
    await store.add([Discovery(seed) for seed in options.seeds])
    if (options.scope, options.seeds, options.ignore_robots) != (
        earlier.scope,
        earlier.seeds,
        earlier.ignore_robots,
    ):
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
                await store.add(chunk)


def _chunk_of(found: Iterable[Discovery]) -> list[Discovery]:
    return list(islice(found, 5000))
