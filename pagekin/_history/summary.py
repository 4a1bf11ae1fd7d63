"""What a diff comes to. All strings but ours are crawled text: escape them."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Cause:
    pages: int
    cluster: int | None  # None without a clustering, and for URLs that never gave a page
    template: str | None  # that cluster's name
    what: str  # such as "became noindex"; for people, and its wording may change
    example: str  # a URL


@dataclass(frozen=True)
class DiffSummary:
    """Counts of pages. A page that failed keeps its earlier copy, and is not gone."""

    new: int = 0
    changed: int = 0
    gone: int = 0
    failed: int = 0
    causes: tuple[Cause, ...] = ()  # the most pages first
