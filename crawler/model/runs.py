"""A run: one crawl, refresh or import, however often it is interrupted and resumed."""

from dataclasses import dataclass
from enum import StrEnum


class Command(StrEnum):
    CRAWL = "crawl"
    REFRESH = "refresh"
    IMPORT = "import"


class Stage(StrEnum):
    FETCHING = "fetching"
    FETCHED = "fetched"  # only a refresh waits here, until its result has been told
    FINISHED = "finished"


@dataclass(frozen=True)
class Outage:
    """A host that a run could not read. Its pages keep their earlier copies."""

    host: str
    pages: int
    cause: str  # such as "HTTP 503" or "redirect to https://example.org/maintenance"
