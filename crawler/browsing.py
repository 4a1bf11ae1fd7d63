"""The browser's part in a run, which without `--render` is none."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from typing import TYPE_CHECKING

from crawler.fetch.browser.finding import find_browser
from crawler.fetch.credentials import Credentials
from crawler.fetch.fetcher import Fetcher
from crawler.fetch.http_client import HttpClient
from crawler.model.options import CrawlOptions
from crawler.model.outcomes import Outcome
from crawler.storage.earlier_copies import EarlierCopies
from crawler.storage.store import Store

if TYPE_CHECKING:
    from crawler.fetch.browser.renderer import Renderer
    from crawler.policy.rendering import Verdicts


class Browsing:
    def __init__(self, options: CrawlOptions, renderer: "Renderer | None") -> None:
        self._options = options
        self._renderer = renderer
        self._verdicts: Verdicts | None = None

    @classmethod
    @asynccontextmanager
    async def open(
        cls, browser: str | None, client: HttpClient, options: CrawlOptions, credentials: Credentials
    ) -> AsyncIterator["Browsing"]:
        if options.render == "off":
            yield cls(options, None)
            return
        address = find_browser(browser)
        from crawler.fetch.browser.renderer import Renderer

        renderer = Renderer(address, client, options, credentials)
        try:
            await renderer.start()
            yield cls(options, renderer)
        finally:
            await renderer.close()

    async def around(self, plain: Fetcher, store: Store, earlier: EarlierCopies) -> Fetcher:
        if self._renderer is None:
            return plain
        from crawler.fetch.browser.fetcher import BrowserFetcher
        from crawler.policy.rendering import Verdicts

        if self._options.render == "auto":
            self._verdicts = Verdicts(await store.verdicts.load(), store.verdicts.note)
        return BrowserFetcher(plain, self._renderer, self._options, self._verdicts, earlier.get)

    async def queue_misjudged(self, store: Store) -> bool:
        """The pages that were stored plain before their template showed its need. Whether there were any."""
        urls = self._verdicts.take_misjudged() if self._verdicts else []
        if urls:
            await store.queue.again([Outcome.STORED], among=urls)
            await store.commit()
        return bool(urls)
