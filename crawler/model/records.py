"""What passes between the frontier, the CrawlJobs and the writer."""

from dataclasses import dataclass, field
from enum import IntEnum
from typing import NamedTuple

from analysis.page.headers import Headers
from analysis.page.reading import PageReading
from crawler.model.outcomes import Outcome


class Kind(IntEnum):
    """What a URL is expected to be."""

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


@dataclass(slots=True)
class Target:
    """A URL on its way out of the frontier."""

    id: int
    url: str
    depth: int = 0
    kind: int = Kind.PAGE
    hops: int = 0
    suspect: bool = False
    # These three describe the stored copy, when a refresh has one.
    digest: int | None = None
    etag: str | None = None
    modified: str | None = None
    attempts: int = 0
    last_status: int | None = None  # of its latest attempt


@dataclass(slots=True)
class Result:
    """How one URL's visit ended. Success, redirect, failure and refusal all end here."""

    target: Target
    outcome: Outcome
    status: int | None = None
    detail: str | None = None
    redirect: str | None = None
    retry_after: float | None = None
    headers: Headers = field(default_factory=list)
    body: bytes = b""
    truncated: bool = False
    seconds: float = 0.0
    fetched_at: float = 0.0
    label: str | None = None
    doc_id: str | None = None
    digest: int = 0
    reading: PageReading | None = None  # None for a page that is the same as its stored copy
    listed: list[Discovery] = field(default_factory=list)  # by a sitemap or a feed


class Block(NamedTuple):
    """Pages compressed together, ready to append."""

    pages: list[Result]
    packed: bytes


class Batch(NamedTuple):
    results: list[Result]
    blocks: list[Block]
