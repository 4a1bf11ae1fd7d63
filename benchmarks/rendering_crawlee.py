"""Crawlee's PlaywrightCrawler on the job of `--render always`. Arguments: seed, browser, tabs, pages.

It gets every help that its manual offers: fixed concurrency, no fingerprints, no pictures, and a selector to wait for.
"""

import asyncio
import sys

from crawlee import ConcurrencySettings
from crawlee.crawlers import PlaywrightCrawler
from crawlee.storage_clients import MemoryStorageClient

FLAGS = [
    *("--no-sandbox", "--disable-gpu", "--disable-background-networking", "--no-proxy-server"),
    *("--blink-settings=imagesEnabled=false", "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"),
]


async def crawl(seed: str, browser: str, tabs: int, pages: int) -> None:
    stored = []
    crawler = PlaywrightCrawler(
        browser_launch_options={"executable_path": browser, "args": FLAGS},
        fingerprint_generator=None,
        storage_client=MemoryStorageClient(),
        concurrency_settings=ConcurrencySettings(tabs, tabs, desired_concurrency=tabs),
    )

    @crawler.router.default_handler
    async def store(context) -> None:
        await context.page.wait_for_selector("h1")
        stored.append(await context.page.content())
        await context.enqueue_links()

    await crawler.run([seed])
    if len(stored) != pages:
        raise SystemExit(f"Crawlee stored {len(stored)} of {pages} pages.")


if __name__ == "__main__":
    asyncio.run(crawl(sys.argv[1], sys.argv[2], int(sys.argv[3]), int(sys.argv[4])))
