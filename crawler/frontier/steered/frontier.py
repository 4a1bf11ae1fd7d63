"""A frontier that hands out only what a guide chooses. All else stays queued, for a later plain crawl."""

import asyncio
from collections.abc import Sequence
from itertools import islice

from crawler.frontier.local import LocalFrontier
from crawler.frontier.protocol import Crawl
from crawler.frontier.steered.guide import POOL_URLS, Guide, Known
from crawler.frontier.steered.observations import Observation, observations_of, stored_observations
from crawler.model.outcomes import Outcome
from crawler.model.targets import Discovery, Kind, Target
from crawler.model.visits import Batch
from crawler.storage.queue import QueueEntry
from crawler.storage.workspace import Workspace

_REPLAYED_AT_ONCE = 32
_URGENT_SITEMAPS = 5


class SteeredFrontier(LocalFrontier):
    def __init__(self, running: Crawl, guide: Guide) -> None:
        super().__init__(running.store, running.options)
        self._admission = running.admission
        self._guide = guide
        self._out: set[str] = set()
        self._has_news = self._visited_since_sweep = True
        self._swept_to: int | None = 0  # the id up to which the queue has been shown to the guide

    async def start(self, examples: Sequence[str]) -> None:
        known = await self._look_up(examples)
        await self._queue.add([Discovery(url) for url in examples if url not in known])
        await self._queue.again_as_seeds(examples)
        await self._store.commit()
        await self.load()
        if not self.totals.queued:
            return
        with Workspace(self._store.folder) as workspace:
            observations = stored_observations(workspace)
            while chunk := await asyncio.to_thread(list, islice(observations, _REPLAYED_AT_ONCE)):
                await self._teach(chunk)
        while self._swept_to is not None:
            await self._sweep()
        self._guide.hurry([*examples, *await self._queue.spelled(self._options.seeds)])

    async def take(self) -> list[Target]:
        targets: list[Target] = []
        while self._has_news and not targets:
            if chosen := await asyncio.to_thread(self._guide.choose):
                targets = await self._hand_out(chosen)
            elif self._out or not await self._recall_forgotten():
                self._has_news = False
        self._has_news = False
        return targets

    async def record(self, batch: Batch, found: Sequence[Discovery]) -> None:
        await super().record(batch, found)
        self._out.difference_update(visit.target.url for visit in batch.visits)
        await self._teach(await asyncio.to_thread(observations_of, batch.visits))
        if sitemaps := [discovery for discovery in found if discovery.kind != Kind.PAGE]:
            known = await self._look_up([sitemap.url for sitemap in sitemaps])
            await asyncio.to_thread(self._guide.admit, known.values())
            # A site's own sitemaps go first. An index's parts and deeper pages' feeds must earn their turn.
            own = [sitemap.url for sitemap in sitemaps if sitemap.depth <= 1 and not sitemap.hops]
            self._guide.hurry(own[:_URGENT_SITEMAPS])
        self._has_news = self._visited_since_sweep = True

    async def again(self, urls: Sequence[str]) -> None:
        await super().again(urls)
        self._guide.hurry(urls)
        self._has_news = True

    def is_done(self) -> bool:
        return not self._out and not self._has_news

    async def _hand_out(self, chosen: list[str]) -> list[Target]:
        taken = await self._queue.take_these([url for url in chosen if url not in self._out])
        targets = {target.url: target for target in taken}
        self._out.update(targets)
        self._guide.close(url for url in chosen if url not in self._out)
        return [targets[url] for url in chosen if url in targets]

    async def _teach(self, observations: list[Observation]) -> None:
        """The frontier's table says which links are in scope, and which of those are still queued."""
        linked = {
            url for observation in observations for url in (*observation.links, observation.redirect) if url
        }
        known = await self._look_up([url for url in linked if url not in self._guide.pool.slots])
        await asyncio.to_thread(self._guide.learn, observations, known)

    async def _look_up(self, urls: Sequence[str]) -> dict[str, Known]:
        return {known.url: known for known in map(self._known, await self._queue.look_up(urls))}

    def _known(self, entry: QueueEntry) -> Known:
        return Known(entry.url, entry.is_queued and self._passes(entry.url), entry.is_sitemap)

    def _passes(self, url: str) -> bool:
        """URLs that the filters leave out would teach the guide that their look-alikes are worthless."""
        if not (self._options.include or self._options.exclude):
            return True
        refusal = self._admission.refusal(Target(0, url, depth=1))
        return refusal is None or refusal.outcome is not Outcome.EXCLUDED

    async def _recall_forgotten(self) -> bool:
        """Before giving up, go through the URLs for which the guide had no room. False if there are none."""
        if self._swept_to is None:
            if not (self._guide.has_forgotten and self._visited_since_sweep):
                return False
            self._swept_to, self._guide.has_forgotten, self._visited_since_sweep = 0, False, False
        await self._sweep()
        return True

    async def _sweep(self) -> None:
        entries = await self._queue.queued_after(self._swept_to or 0, POOL_URLS // 2)
        await asyncio.to_thread(self._guide.admit, list(map(self._known, entries)))
        self._swept_to = entries[-1].id if entries else None
