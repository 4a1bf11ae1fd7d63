"""The most that one URL may cost. Past a limit it gets a named outcome, and the crawl goes on."""

from dataclasses import dataclass

from analysis.page.limits import PageLimits


@dataclass(frozen=True, kw_only=True)
class Limits(PageLimits):
    max_body_bytes: int = 16 * 1024 * 1024  # after decompression
    max_url_length: int = 2048
    max_redirects: int = 20  # as in browsers
    timeout: float = 30.0  # seconds for a whole request
