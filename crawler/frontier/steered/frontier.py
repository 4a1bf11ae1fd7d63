"""A frontier that hands out only what a guide chooses. All else stays queued, for a later plain crawl."""

import asyncio
import json
from collections.abc import Sequence
from itertools import islice

from crawler.engine.loop import Crawl
from crawler.frontier.local import LocalFrontier
from crawler.frontier.steered.guide import POOL_URLS, Guide, Known
from crawler.frontier.steered.lessons import Lesson, lessons_of, stored_lessons
from crawler.model.outcomes import Outcome
from crawler.model.records import Batch, Discovery, Kind, Target
from crawler.storage.workspace import Workspace

_LISTED = "IN (SELECT value FROM json_each(?))"
# One row of JSON, since the connection's thread would wait for the GIL after each of many.
_KNOWN = f"SELECT json_group_array(json_array(id, url, outcome IS NULL, kind != {Kind.PAGE})) FROM"
_TARGETS = f"""
SELECT id, urls.url, depth, kind, hops, suspect, digest, etag, modified
FROM urls LEFT JOIN pages ON row = page WHERE urls.url {_LISTED} AND outcome IS NULL"""
_QUEUE_EXAMPLES = f"""
UPDATE urls SET outcome = NULL, status = NULL, detail = NULL, depth = 0
WHERE url {_LISTED} AND page IS NULL AND outcome IS NOT '{Outcome.REDIRECT}'"""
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
        await self._store.add([Discovery(url) for url in examples if url not in known])
        await self._store.change(_QUEUE_EXAMPLES, json.dumps(examples))
        await self._store.commit()
        await self.load()
        if not self.totals.queued:
            return
        with Workspace(self._store.folder) as workspace:
            lessons = stored_lessons(workspace)
            while chunk := await asyncio.to_thread(list, islice(lessons, _REPLAYED_AT_ONCE)):
                await self._teach(chunk)
        while self._swept_to is not None:
            await self._sweep()
        self._guide.hurry([*examples, *self._options.seeds])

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
        self._out.difference_update(result.target.url for result in batch.results)
        await self._teach(await asyncio.to_thread(lessons_of, batch.results))
        if sitemaps := [discovery for discovery in found if discovery.kind != Kind.PAGE]:
            known = await self._look_up([sitemap.url for sitemap in sitemaps])
            await asyncio.to_thread(self._guide.admit, known.values())
            # A site's own sitemaps go first. An index's parts and deeper pages' feeds must earn their turn.
            own = [sitemap.url for sitemap in sitemaps if sitemap.depth <= 1 and not sitemap.hops]
            self._guide.hurry(own[:_URGENT_SITEMAPS])
        self._has_news = self._visited_since_sweep = True

    def is_done(self) -> bool:
        return not self._out and not self._has_news

    async def _hand_out(self, chosen: list[str]) -> list[Target]:
        rows = await self._store.select(_TARGETS, json.dumps([url for url in chosen if url not in self._out]))
        targets = {row[1]: Target(*row) for row in rows}
        self._out.update(targets)
        self._guide.close(url for url in chosen if url not in self._out)
        return [targets[url] for url in chosen if url in targets]

    async def _teach(self, lessons: list[Lesson]) -> None:
        """The frontier's table says which links are in scope, and which of those are still queued."""
        linked = {url for lesson in lessons for url in (*lesson.links, lesson.redirect) if url}
        known = await self._look_up([url for url in linked if url not in self._guide.pool.slots])
        await asyncio.to_thread(self._guide.learn, lessons, known)

    async def _look_up(self, urls: Sequence[str]) -> dict[str, Known]:
        return (await self._select_known(f"urls WHERE url {_LISTED}", json.dumps(urls)))[1]

    async def _select_known(self, rows: str, *parameters: object) -> tuple[int, dict[str, Known]]:
        """With the highest id among them."""
        [(listed,)] = await self._store.select(f"{_KNOWN} {rows}", *parameters)
        found = json.loads(listed)
        known = {url: Known(url, queued and self._passes(url), sitemap) for _, url, queued, sitemap in found}
        return max((row[0] for row in found), default=0), known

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
        rows = "(SELECT * FROM urls NOT INDEXED WHERE id > ? AND outcome IS NULL ORDER BY id LIMIT ?)"
        last, known = await self._select_known(rows, self._swept_to, POOL_URLS // 2)
        await asyncio.to_thread(self._guide.admit, known.values())
        self._swept_to = last or None
