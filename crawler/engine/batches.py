"""The CPU work between fetching and storing, done for many pages at a time, off the event loop."""

from analysis.page.limits import Excess
from analysis.page.reading import PRODUCT_TOKEN, read_pages
from crawler.engine.bugs import own_fault
from crawler.model.headers import header_digest, may_read_differently, updated
from crawler.model.limits import Limits
from crawler.model.outcomes import Outcome
from crawler.model.visits import Batch, Copy, Visit
from crawler.policy.sitemaps import listed_urls
from crawler.storage import blocks
from crawler.storage.earlier_copies import EarlierCopies


def read_batch(
    visits: list[Visit], limits: Limits, agent: str = PRODUCT_TOKEN, earlier: EarlierCopies | None = None
) -> Batch:
    """Read the sitemaps, and parse and compress the pages that differ from their stored copies."""
    visits = _read_or_blame(visits, limits, agent, earlier)
    return Batch(visits, blocks.pack([visit.copy for visit in visits if visit.copy]))


def _read_or_blame(
    visits: list[Visit], limits: Limits, agent: str, earlier: EarlierCopies | None
) -> list[Visit]:
    try:
        return _read(visits, limits, agent, earlier)
    except Exception as error:  # one page must not take its batch with it
        if len(visits) == 1:
            fault = own_fault(error)
            return [visits[0].ended_as(fault.outcome, fault.detail)]
        return [read for visit in visits for read in _read_or_blame([visit], limits, agent, earlier)]


def _read(visits: list[Visit], limits: Limits, agent: str, earlier: EarlierCopies | None) -> list[Visit]:
    read, digests = list(visits), dict[int, int]()
    for place, visit in enumerate(visits):
        if visit.outcome is Outcome.SITEMAP:
            listed = tuple(listed_urls(visit.response.body, visit.target))
            read[place] = visit._replace(listed=listed, response=visit.response._replace(body=b""))
        elif visit.outcome is Outcome.STORED:
            digest = visit.target.digest
            if digest is None or visit.response.status != 304:
                digest = blocks.digest_of(visit.response.body)
            if digest != visit.target.digest:
                digests[place] = digest
            elif earlier and (renewed := _with_new_headers(visit, earlier)):
                read[place], digests[place] = renewed, digest
    new = [read[place] for place in digests]
    readings = read_pages([(v.target.url, v.response.body, v.response.headers) for v in new], limits, agent)
    for (place, digest), visit, reading in zip(digests.items(), new, readings, strict=True):
        if isinstance(reading, Excess):
            read[place] = visit.ended_as(Outcome(reading))
        else:
            read[place] = visit._replace(copy=Copy(visit.target.url, visit.response, digest, reading))
    return read


def _with_new_headers(visit: Visit, earlier: EarlierCopies) -> Visit | None:
    """The same body is a new copy if a header such as X-Robots-Tag now says something else about it."""
    target, response = visit.target, visit.response
    if target.row is None or not may_read_differently(
        response.headers, response.status, target.header_digest
    ):
        return None
    if (stored := earlier.get(target.row)) is None:
        return None if response.status == 304 else visit
    if response.status == 304:
        headers = updated(stored.headers, response.headers)
        response = stored._replace(headers=headers, fetched_at=response.fetched_at, seconds=response.seconds)
    is_news = header_digest(response.headers) != header_digest(stored.headers)
    return visit._replace(response=response) if is_news else None
