"""Every kind of finding, the gravest first. The same words stand in the report, `check` and `export findings`."""

from enum import Enum
from typing import NamedTuple

from analysis.page.urls import key_of

SLOW_SECONDS = 1
HEAVY_BYTES = 1_000_000
TITLE_WIDTH, DESCRIPTION_WIDTH = 60, 160
ERROR, WARNING, NOTE = SEVERITIES = "error", "warning", "note"
#: What the findings of one cause have in common.
TARGET, DETAIL, TEMPLATE = "target", "detail", "template"


class Kind(Enum):
    SITE_NOINDEX = (
        *(WARNING, DETAIL, "The whole site is noindex"),
        "Search engines will drop every page of it.",
        "Unless this is a test site, remove noindex from the shared <head> or the X-Robots-Tag header.",
    )
    HOME_NOFOLLOW = (
        *(WARNING, DETAIL, "The home page is nofollow"),
        "Crawlers stop there, so search engines may miss the rest of the site.",
        "Remove nofollow from its robots <meta> or X-Robots-Tag header.",
    )
    BROKEN_LINK = (
        *(ERROR, TARGET, "Broken links"),
        "Whoever follows the link gets an error or no answer.",
        "Correct or remove the link, or redirect its target.",
    )
    BROKEN_ASSET = (
        *(ERROR, TARGET, "Broken assets"),
        "An image, script, style sheet, font or media file does not load, so the page looks or works wrongly.",
        "Publish the file, or correct its address.",
    )
    BROKEN_FRAGMENT = (
        *(ERROR, TARGET, "Broken fragments"),
        "The page has no such #place, so the reader lands at its top.",
        "Correct the link, or give the place that id.",
    )
    TRUNCATED = (
        *(ERROR, TEMPLATE, "Pages cut short"),
        "The answer ended before the page did.",
        "Look in the server's log for a crash or a time limit.",
    )
    SOFT_404 = (
        *(WARNING, TEMPLATE, "Soft 404s"),
        "The page says that it was not found but answers 200, which hides broken links.",
        "Answer with 404 or 410, and mend the links to it.",
    )
    MIXED_CONTENT = (
        *(WARNING, TARGET, "Mixed content"),
        "An https page loads a file over http, which browsers block or rewrite.",
        "Load it over https.",
    )
    SHELL = (
        *(WARNING, TEMPLATE, "JavaScript shells"),
        "These are empty until a script has run, so a crawler sees neither their text nor their links.",
        "Send the content in the HTML.",
    )
    BAD_CANONICAL = (
        *(WARNING, TARGET, "Faulty canonicals"),
        "Search engines distrust a canonical URL that is broken, redirected or noindex.",
        "Name the final address of a page that may be indexed.",
    )
    BAD_SITEMAP_ENTRY = (
        *(WARNING, TEMPLATE, "Faulty sitemap entries"),
        "The sitemap sends search engines to a URL that is broken, redirected or noindex.",
        "List only the final addresses of pages that may be indexed.",
    )
    ONE_WAY_HREFLANG = (
        *(WARNING, TARGET, "hreflang without a return link"),
        "Search engines ignore a translation that does not name this page in return.",
        "Give each translation the same hreflang links.",
    )
    INVALID_JSON_LD = (
        *(WARNING, TEMPLATE, "Invalid JSON-LD"),
        "Search engines skip structured data that is not valid JSON.",
        "Write it with a JSON encoder, not by joining strings.",
    )
    REDIRECT_CHAIN = (
        *(WARNING, TARGET, "Redirect chains"),
        "Two or more redirects in a row slow every visit.",
        "Link straight to the end.",
    )
    MISSING_TITLE = (
        *(WARNING, TEMPLATE, "Missing titles"),
        "Search results and browser tabs have nothing to call these.",
        "Give each a <title>.",
    )
    DUPLICATE = (
        *(WARNING, TARGET, "Duplicates"),
        "The same bytes stand at two addresses, which compete in search results.",
        "Redirect the copy, or name the original as canonical.",
    )
    REPEATED_TITLE = (
        *(WARNING, DETAIL, "Repeated titles"),
        "Different pages of one host have the same title, so readers cannot tell them apart.",
        "Put each page's own subject in its title.",
    )
    ORPHAN = (
        *(WARNING, TEMPLATE, "Orphans"),
        "A sitemap lists these, or a link once led to them, but now no page does.",
        "Link to them, or retire them.",
    )
    TRAP = (
        *(WARNING, DETAIL, "Traps cut"),
        "Links lead into an endless run of URLs, which wastes every crawler's time.",
        "End the run, or forbid it in robots.txt.",
    )
    MISSING_ALT = (
        *(WARNING, TARGET, "Missing alt text"),
        "A screen reader can only read out the image's file name.",
        'Describe it in alt, or write alt="" if it is decoration.',
    )
    SLOW = (
        *(WARNING, TEMPLATE, "Slow pages"),
        f"The whole answer took over {SLOW_SECONDS} s during the crawl, and readers leave slow pages.",
        "Cache the page, or find what its template waits for.",
    )
    HEAVY = (
        *(WARNING, TEMPLATE, "Heavy pages"),
        f"Over {HEAVY_BYTES // 10**6} MB of HTML, without images or scripts, is slow to load on a phone.",
        "Split the page, or move inline data to files.",
    )
    UNCHECKED_LINK = (
        *(NOTE, TARGET, "Could not be checked"),
        "The server turns robots away or was busy, so the target may well be sound.",
        "Open it in a browser.",
    )
    REDIRECTED_LINK = (
        *(NOTE, TARGET, "Links through a redirect"),
        "The target has moved for good, and each visit costs one more request.",
        "Link to the new address.",
    )
    NEAR_DUPLICATE = (
        *(NOTE, TARGET, "Near-duplicates"),
        "Leaving out menus and footers, the text is nearly that of an earlier page.",
        "Merge them, or name one as canonical.",
    )
    NOINDEX = (
        *(NOTE, TEMPLATE, "Marked noindex"),
        "These ask search engines to leave them out.",
        "Remove noindex where it is not meant.",
    )
    MISSING_H1 = (
        *(NOTE, TEMPLATE, "Missing main headings"),
        "Screen readers and search engines look for an <h1> to learn what a page is about.",
        "Mark the page's heading as <h1>.",
    )
    LONG_TITLE = (
        *(NOTE, TEMPLATE, "Long titles"),
        f"Search results cut a title off at about {TITLE_WIDTH} characters.",
        "Shorten it, or put what matters first.",
    )
    MISSING_DESCRIPTION = (
        *(NOTE, TEMPLATE, "Missing descriptions"),
        "Without a meta description, search results show whatever text they find.",
        'Sum the page up in <meta name="description">.',
    )
    REPEATED_DESCRIPTION = (
        *(NOTE, DETAIL, "Repeated descriptions"),
        "Different pages of one host have the same one, so their search results look alike.",
        "Describe each page by itself.",
    )
    LONG_DESCRIPTION = (
        *(NOTE, TEMPLATE, "Long descriptions"),
        f"Search results cut a description off at about {DESCRIPTION_WIDTH} characters.",
        "Shorten it.",
    )
    OUTLIER = (
        *(NOTE, TEMPLATE, "Outliers"),
        "Their structure is like that of no group: one-off, old or broken pages.",
        "Look at each, and move the old ones to a current template.",
    )

    def __init__(self, severity: str, grouped_by: str, title: str, meaning: str, remedy: str) -> None:
        self.severity, self.grouped_by, self.title = severity, grouped_by, title
        #: One sentence each: why it matters, and how to mend it.
        self.meaning, self.remedy = meaning, remedy
        self.word = self.name.lower()


#: These hide a whole site, and so are said before all else. They are no errors, since test sites mean them.
ALARMS = Kind.SITE_NOINDEX, Kind.HOME_NOFOLLOW
#: Their target is another copy of the page, not something that the page points to.
COPIES = Kind.DUPLICATE, Kind.NEAR_DUPLICATE


class Finding(NamedTuple):
    kind: Kind
    #: The page to mend, as a place in the inventory; None if `url` is not a stored page.
    place: int | None
    url: str
    #: What the page points to, or the page that this one repeats.
    target: str | None = None
    detail: str | None = None

    @property
    def identity(self) -> tuple[str, str, str]:
        """Equal from run to run for as long as the fault lasts, whatever becomes of templates and details."""
        url, target = key_of(self.url), key_of(self.target or "")
        if self.kind in COPIES:  # which of the two came first is chance
            url, target = sorted((url, target))
        return self.kind.word, url, target
