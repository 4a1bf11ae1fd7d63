"""The Python peers of benchmarks/crawl.py, each run as a process of its own. Neither leaves its seeds' origins.

python -m benchmarks.crawl_peers scrapy|aiohttp URL_FILE PER_HOST [MAX_DEPTH]
"""

import asyncio
import sys
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import Any

JOBS = 64


def run_scrapy(seeds: list[str], per_host: int, max_depth: int = 0) -> None:
    """Tuned: uvloop, XPath in place of LinkExtractor, its own seen set, no logging. Counts tags; stores nothing."""
    import scrapy
    from scrapy.crawler import CrawlerProcess
    from scrapy.http import HtmlResponse

    origins = tuple({seed[: seed.index("/", 8) + 1] for seed in seeds})
    seen = set(seeds)

    class Spider(scrapy.Spider):
        name = "peer"
        start_urls = seeds

        def parse(self, response: Any) -> Iterator[Any]:
            if not isinstance(response, HtmlResponse):
                return
            root = response.selector.root
            self.tags = Counter(element.tag for element in root.iter())
            for href in {href.partition("#")[0].strip() for href in root.xpath("//a/@href | //area/@href")}:
                try:
                    url = response.urljoin(href)
                except ValueError:
                    continue
                if url not in seen and url.startswith(origins):
                    seen.add(url)
                    yield scrapy.Request(url, dont_filter=True)

    off = "COOKIES_ENABLED", "RETRY_ENABLED", "TELNETCONSOLE_ENABLED", "LOG_ENABLED", "ROBOTSTXT_OBEY"
    redirects = "REDIRECT_ENABLED", "METAREFRESH_ENABLED"  # these could lead away from loopback
    settings = dict.fromkeys(off + redirects, False) | {
        "CONCURRENT_REQUESTS": JOBS,
        "CONCURRENT_REQUESTS_PER_DOMAIN": per_host,
        "DOWNLOAD_DELAY": 0,
        "DEPTH_LIMIT": max_depth,
        "ASYNCIO_EVENT_LOOP": "uvloop.Loop",
    }
    process = CrawlerProcess(settings)
    process.crawl(Spider)
    process.start()


def run_aiohttp(urls: list[str], per_host: int) -> None:
    """The ceiling: fetches a given list of URLs, and does nothing with them."""
    import aiohttp
    import uvloop

    async def job(session: aiohttp.ClientSession, remaining: Iterator[str]) -> None:
        for url in remaining:
            async with session.get(url, allow_redirects=False) as response:
                await response.read()

    async def fetch_all() -> None:
        remaining = iter(urls)
        async with aiohttp.ClientSession(
            connector=aiohttp.TCPConnector(ssl=False, limit_per_host=per_host)
        ) as session:
            await asyncio.gather(*(job(session, remaining) for _ in range(JOBS)))

    uvloop.run(fetch_all())


if __name__ == "__main__":
    peer = {"scrapy": run_scrapy, "aiohttp": run_aiohttp}[sys.argv[1]]
    peer(Path(sys.argv[2]).read_text().split(), *map(int, sys.argv[3:]))
