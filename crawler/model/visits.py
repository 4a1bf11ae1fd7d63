"""What passes from a Fetcher to the store. All are immutable: each stage makes a new value."""

from typing import NamedTuple

from analysis.page.headers import Headers
from analysis.page.reading import PageReading
from crawler.model.outcomes import Outcome, Refusal
from crawler.model.targets import Discovery, Target


class Response(NamedTuple):
    """How one request ended, with an answer or without."""

    outcome: Outcome
    detail: str | None = None  # for people: nothing may depend on its wording
    body: bytes = b""  # decoded from any Content-Encoding
    truncated: bool = False
    broke_off: bool = False  # so that another try may bring the whole
    redirect: str | None = None
    retry_after: float | None = None
    status: int | None = None
    headers: Headers = ()
    fetched_at: float = 0.0
    seconds: float = 0.0
    #: The fetcher has learned how to ask this host, so the request is repeated without counting as a try.
    ask_again: bool = False
    # An imported page may bring these.
    label: str | None = None
    doc_id: str | None = None


class Copy(NamedTuple):
    """A page that was read, and differs from any stored under its URL."""

    url: str
    response: Response
    digest: int
    reading: PageReading


class Visit(NamedTuple):
    """How one URL's visit ended. Success, redirect, failure and refusal all end here."""

    target: Target
    outcome: Outcome
    detail: str | None
    response: Response
    copy: Copy | None = None  # None also for a page that is the same as its stored copy
    listed: tuple[Discovery, ...] = ()  # by a sitemap or a feed

    @classmethod
    def answered(cls, target: Target, response: Response) -> "Visit":
        return cls(target, response.outcome, response.detail, response)

    @classmethod
    def refused(cls, target: Target, refusal: Refusal) -> "Visit":
        """Ended by a rule of ours, before a request or between two tries."""
        return cls.answered(target, Response(refusal.outcome, refusal.detail, status=target.last_status))

    def ended_as(self, outcome: Outcome, detail: str | None = None) -> "Visit":
        """For an answer that turned out to be of no use."""
        return Visit(self.target, outcome, detail, self.response._replace(body=b"", redirect=None))


class Block(NamedTuple):
    """Pages compressed together, ready to append."""

    pages: list[Copy]
    packed: bytes


class Batch(NamedTuple):
    visits: list[Visit]
    blocks: list[Block]
