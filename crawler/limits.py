"""The most that one URL may cost. Past a limit it gets a named outcome, and the crawl goes on."""

from dataclasses import dataclass


@dataclass(frozen=True, kw_only=True)
class Limits:
    max_body_bytes: int = 16 * 1024 * 1024  # after decompression
    max_nesting: int = 4096  # old pages with unclosed tags nest by the thousand, and browsers show them
    max_elements: int = 500_000
    max_links: int = 50_000  # distinct, fragments aside
    max_url_length: int = 2048
    max_redirects: int = 20  # as in browsers
    timeout: float = 30.0  # seconds for a whole request
