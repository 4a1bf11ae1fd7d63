"""One page, read as the crawl reads a batch."""

from analysis.page.limits import PageLimits
from analysis.page.reading import PageReading, read_pages


def read_page(url, body, content_type=""):
    [reading] = read_pages([(url, body, [("content-type", content_type)])], PageLimits())
    assert isinstance(reading, PageReading), reading
    return reading
