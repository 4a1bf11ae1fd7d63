"""What an auditor wants to see beside each page and each link in an export."""

from collections import Counter
from functools import cached_property

from analysis.arrays import Indices
from analysis.audit.marks import Marks
from analysis.page.urls import key_of
from crawler.model.outcomes import Outcome
from crawler.storage.known_urls import KnownUrl
from crawler.storage.workspace import StoredPage, Workspace
from pagekin._findings.page_marks import marks_records

_AHEAD = 32
#: Answers that keep a URL out of search engines. Of others that gave no page, we cannot tell.
_NO_PAGE = {
    Outcome.REDIRECT: "redirect",
    Outcome.ROBOTS_FORBIDDEN: "robots.txt",
    Outcome.REDIRECT_LOOP: "redirect",
}


class AuditColumns:
    """Each part is worked out when first asked for."""

    def __init__(self, workspace: Workspace, rows: Indices) -> None:
        """`rows` ascend, and are those of the pages that are exported."""
        self._workspace, self._rows = workspace, rows
        self._records = marks_records(workspace)
        self._marks_ahead: dict[int, bytes] = {}

    def marks(self, page: StoredPage) -> Marks:
        """Pages mostly come in stored order, so one look-up serves the next few as well."""
        if page.row not in self._marks_ahead:
            later = self._rows[self._rows.searchsorted(page.row, "right") :][:_AHEAD]
            pages = [page, *self._workspace.pages(later)]
            self._marks_ahead = dict(
                zip((each.row for each in pages), self._records.each(pages), strict=True)
            )
        return Marks.unpack(self._marks_ahead[page.row])

    def inlinks(self, url: str) -> int:
        """How many other pages link to it, directly or through redirects."""
        return self._inlinks[url]

    def status(self, url: str) -> int | None:
        return self._statuses.get(key_of(url))

    def indexability(self, visit: KnownUrl, page: StoredPage | None) -> tuple[bool | None, str | None]:
        """Whether a search engine may list the URL, and if not, why."""
        if visit.outcome is Outcome.HTTP_ERROR:
            return False, f"HTTP {visit.status}"
        if visit.outcome in _NO_PAGE or page is None:
            return False if visit.outcome in _NO_PAGE else None, _NO_PAGE.get(visit.outcome)
        if page.noindex:
            return False, "noindex"
        if page.canonical and page.url not in (page.canonical, self._ends.get(page.canonical)):
            return False, "canonical"
        return True, None

    @cached_property
    def _ends(self) -> dict[str, str]:
        redirects = self._workspace.urls.redirects()
        return {url: redirects.end(url) for url in redirects}

    @cached_property
    def _inlinks(self) -> Counter[str]:
        counts, ends = Counter[str](), self._ends
        for page, (_, targets) in zip(self._workspace.pages(), self._workspace.links(), strict=True):
            counts.update({*targets, *map(ends.get, targets, targets)} - {page.url})
        return counts

    @cached_property
    def _statuses(self) -> dict[str, int | None]:
        statuses = {url: check.status for url, check in self._workspace.checks().items()}
        for known in self._workspace.urls:
            is_alias = known.outcome is Outcome.REDIRECT and known.status is None
            statuses[key_of(known.url)] = 200 if is_alias else known.status
        return statuses
