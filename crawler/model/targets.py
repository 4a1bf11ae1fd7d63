"""URLs on their way into the frontier, and out of it."""

from enum import IntEnum
from typing import NamedTuple


class Kind(IntEnum):
    """What a URL is expected to be."""

    ROBOTS = -1  # asked for on the way to other URLs, and never queued
    PAGE = 0
    SITEMAP = 1  # or a feed
    GUESSED_SITEMAP = 2  # /sitemap.xml, unannounced: its absence is no error, and nothing shows it


class Discovery(NamedTuple):
    """A URL on its way into the frontier."""

    url: str
    depth: int = 0  # links from a seed
    kind: int = Kind.PAGE
    hops: int = 0  # redirects that led here
    suspect: bool = False  # found on a page that may be part of a trap
    in_sitemap: bool = False
    lastmod: float | None = None  # as its sitemap says, in seconds since 1970


class Target(NamedTuple):
    """A URL on its way out of the frontier."""

    id: int
    url: str
    depth: int = 0
    kind: int = Kind.PAGE
    hops: int = 0
    suspect: bool = False
    # These five describe the stored copy, when there is one.
    digest: int | None = None
    etag: str | None = None
    modified: str | None = None
    row: int | None = None
    header_digest: int | None = None
    attempts: int = 0
    last_status: int | None = None  # of its latest attempt
    spelling: str | None = None  # to ask for, since the server has redirected to it
    is_spare: bool = False  # the frontier holds the same URL in another spelling, which stands for both

    def after_attempt(self, status: int | None) -> "Target":
        return self._replace(attempts=self.attempts + 1, last_status=status)
