"""What a running crawl says about itself."""

from dataclasses import dataclass


@dataclass(frozen=True)
class CrawlProgress:
    """The counts cover the whole workspace, earlier runs included."""

    pages_per_second: float  # over the last five seconds
    stored: int
    visited: int  # URLs with any outcome
    queued: int
    errors: int
    hosts: int
    limited_by_delay: bool  # jobs stand idle while hosts rest
