"""The CPU work between fetching and storing, done for many pages at a time, off the event loop."""

from analysis.page.limits import Excess
from analysis.page.reading import PRODUCT_TOKEN, read_pages
from crawler.engine.bugs import own_fault
from crawler.model.limits import Limits
from crawler.model.outcomes import Outcome
from crawler.model.visits import Batch, Copy, Visit
from crawler.policy.sitemaps import listed_urls
from crawler.storage import blocks


def read_batch(visits: list[Visit], limits: Limits, agent: str = PRODUCT_TOKEN) -> Batch:
    """Read the sitemaps, and parse and compress the pages that differ from their stored copies."""
    visits = _read_or_blame(visits, limits, agent)
    return Batch(visits, blocks.pack([visit.copy for visit in visits if visit.copy]))


def _read_or_blame(visits: list[Visit], limits: Limits, agent: str) -> list[Visit]:
    try:
        return _read(visits, limits, agent)
    except Exception as error:  # one page must not take its batch with it
        if len(visits) == 1:
            fault = own_fault(error)
            return [visits[0].ended_as(fault.outcome, fault.detail)]
        return [read for visit in visits for read in _read_or_blame([visit], limits, agent)]


def _read(visits: list[Visit], limits: Limits, agent: str) -> list[Visit]:
    read, digests = list(visits), dict[int, int]()
    for place, visit in enumerate(visits):
        if visit.outcome is Outcome.SITEMAP:
            listed = tuple(listed_urls(visit.response.body, visit.target))
            read[place] = visit._replace(listed=listed, response=visit.response._replace(body=b""))
        elif visit.outcome is Outcome.STORED and visit.response.status != 304:
            digest = blocks.digest_of(visit.response.body)
            if digest != visit.target.digest:
                digests[place] = digest
    new = [visits[place] for place in digests]
    readings = read_pages([(v.target.url, v.response.body, v.response.headers) for v in new], limits, agent)
    for (place, digest), visit, reading in zip(digests.items(), new, readings, strict=True):
        if isinstance(reading, Excess):
            read[place] = visit.ended_as(Outcome(reading))
        else:
            read[place] = visit._replace(copy=Copy(visit.target.url, visit.response, digest, reading))
    return read
