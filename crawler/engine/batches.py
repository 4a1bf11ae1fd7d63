"""The CPU work between fetching and storing, done for many pages at a time, off the event loop."""

from xxhash import xxh3_64_intdigest

from analysis.page.limits import Excess
from analysis.page.reading import PRODUCT_TOKEN, PageReading, read_pages
from crawler.model.limits import Limits
from crawler.model.outcomes import Outcome, Refusal
from crawler.model.records import Batch, Result
from crawler.policy.sitemaps import listed_urls
from crawler.storage import blocks


def read_batch(results: list[Result], limits: Limits, agent: str = PRODUCT_TOKEN) -> Batch:
    """Parse and compress the pages that differ from their stored copies."""
    pages = [result for result in results if result.outcome is Outcome.STORED and result.status != 304]
    for page in pages:
        page.digest = xxh3_64_intdigest(page.body) - 2**63  # SQLite's integers are signed
    pages = [page for page in pages if page.digest != page.target.digest]
    for page, reading in zip(pages, _readings(pages, limits, agent), strict=True):
        if isinstance(reading, PageReading):
            page.reading = reading
        else:
            page.outcome, page.detail, page.body = reading.outcome, reading.detail, b""
    for sitemap in results:
        if sitemap.outcome is Outcome.SITEMAP:
            sitemap.listed, sitemap.body = listed_urls(sitemap.body, sitemap.target), b""
    return Batch(results, blocks.pack([page for page in pages if page.reading]))


def _readings(pages: list[Result], limits: Limits, agent: str) -> list[PageReading | Refusal]:
    try:
        readings = read_pages([(page.target.url, page.body, page.headers) for page in pages], limits, agent)
        return [Refusal(Outcome(reading)) if isinstance(reading, Excess) else reading for reading in readings]
    except Exception as error:  # one bad page must not take its batch with it
        if len(pages) == 1:
            return [Refusal(Outcome.BAD_RESPONSE, f"the page could not be read: {error!a}")]
        return [reading for page in pages for reading in _readings([page], limits, agent)]
