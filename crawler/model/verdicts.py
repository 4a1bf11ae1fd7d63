"""What `--render auto` has found out."""

from typing import NamedTuple


class Verdict(NamedTuple):
    """Whether the pages of one template need a browser. It is known by its plain pages, before any clustering."""

    number: int
    example: str  # the URL of its first page, or of the last that a browser changed
    # These three tell its pages: see analysis.page.hooks.
    scripts: str
    layout: int
    placeholders: frozenset[str]
    needs_browser: bool = False
    reason: str = ""  # for people: what a browser added to the example
    visits: int = 0
    compared: int = 0  # visits on which the page was rendered
    changed: int = 0  # those on which that changed it
    calm: int = 0  # comparisons since the last change
    loads_data: bool = False  # so that its next page may change, though these did not
    checked_at: float = 0.0
