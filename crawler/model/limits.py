"""The most that one URL may cost. Past a limit it gets a named outcome, and the crawl goes on."""

from dataclasses import dataclass

from analysis.page.limits import PageLimits
from crawler.model.declaration import Group, option


def _limit(default: int, help: str, *, zero: bool = False) -> int:
    return option(default, Group.LIMITS, "N", help, rule=True, zero=zero)


@dataclass(frozen=True, kw_only=True)
class Limits(PageLimits):
    max_nesting: int = _limit(PageLimits.max_nesting, "The depth of a page's tree")
    max_elements: int = _limit(PageLimits.max_elements, "Elements in a page")
    max_links: int = _limit(PageLimits.max_links, "Distinct links in a page")
    max_body_bytes: int = _limit(16 * 1024 * 1024, "A page's size after decompression")
    max_url_length: int = _limit(2048, "Characters in a URL")
    max_redirects: int = _limit(20, "Hops in a row", zero=True)  # as in browsers
    timeout: float = option(30.0, Group.LIMITS, "S", "Seconds for a whole request")
