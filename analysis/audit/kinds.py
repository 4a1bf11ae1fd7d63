"""Every kind of finding, the gravest first. The same words stand in the report and in `export findings`."""

from enum import Enum
from typing import NamedTuple

SLOW_SECONDS = 1
HEAVY_BYTES = 1_000_000
ERROR, WARNING, NOTE = "error", "warning", "note"


class Kind(Enum):
    BROKEN_LINK = (
        ERROR,
        "Broken links",
        "The target gave an error or no answer. Links that leave the crawl's scope were not checked.",
    )
    TRUNCATED = ERROR, "Pages cut short", "The answer ended before the page did."
    SHELL = (
        WARNING,
        "JavaScript shells",
        "These are empty until a script has run, so a crawler sees neither their text nor their links.",
    )
    REDIRECT_CHAIN = WARNING, "Redirect chains", "Two or more redirects in a row: link straight to the end."
    MISSING_TITLE = WARNING, "Missing titles", "Search results and browser tabs have nothing to call these."
    DUPLICATE = (
        WARNING,
        "Duplicates",
        "The same bytes as an earlier page. Redirect the copy, or name the original as canonical.",
    )
    REPEATED_TITLE = WARNING, "Repeated titles", "Different pages of one host have the same title."
    ORPHAN = WARNING, "Orphans", "A sitemap lists these, or a link once led to them, but now no page does."
    TRAP = WARNING, "Traps cut", "Links into an endless run of URLs, which the crawler stopped following."
    SLOW = WARNING, "Slow pages", f"The whole answer took over {SLOW_SECONDS} s during the crawl."
    HEAVY = WARNING, "Heavy pages", f"Over {HEAVY_BYTES // 10**6} MB of HTML, without images or scripts."
    NEAR_DUPLICATE = (
        NOTE,
        "Near-duplicates",
        "Leaving out menus and footers, the text is nearly that of an earlier page.",
    )
    NOINDEX = NOTE, "Marked noindex", "These ask search engines to leave them out. Check that this is meant."
    MISSING_DESCRIPTION = NOTE, "Missing descriptions", "There is no meta description for search results."
    REPEATED_DESCRIPTION = NOTE, "Repeated descriptions", "Different pages of one host have the same one."
    OUTLIER = NOTE, "Outliers", "Their structure is like that of no group: one-off, old or broken pages."

    def __init__(self, severity: str, title: str, meaning: str) -> None:
        self.severity, self.title, self.meaning = severity, title, meaning
        self.word = self.name.lower()


class Finding(NamedTuple):
    kind: Kind
    #: The page to mend, as a place in the inventory; None if `url` is not a stored page.
    place: int | None
    url: str
    #: The link's target, or the page that this one repeats.
    target: str | None = None
    detail: str | None = None
