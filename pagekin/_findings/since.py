"""The findings that the latest run brought and took away, from a survey of the workspace as it stood before."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache, cached_property, lru_cache

import numpy as np

from analysis.audit.causes import Cause, causes_of
from analysis.audit.kinds import Finding, Kind
from analysis.audit.mending import lacking_in
from analysis.page.urls import key_of
from analysis.progress import Progress
from crawler.model.outcomes import FAILED, POSTPONED
from pagekin._clustering.stored import UNCLUSTERED
from pagekin._findings.answers import Answers
from pagekin._findings.survey import StoredInventory, Survey, survey

#: These rest on a timing, an estimate or today's clustering, and so come and go while the site stays as it is.
_UNSTEADY = Kind.SLOW, Kind.NEAR_DUPLICATE, Kind.OUTLIER
_OF_AN_ANSWER = (
    *(Kind.BROKEN_LINK, Kind.BROKEN_ASSET, Kind.UNCHECKED_LINK),
    *(Kind.REDIRECT_CHAIN, Kind.REDIRECTED_LINK, Kind.BAD_CANONICAL, Kind.BAD_SITEMAP_ENTRY),
)
#: These are looked for only on the pages that search results would show.
_OF_A_LISTED_PAGE = (
    *(Kind.MISSING_TITLE, Kind.MISSING_DESCRIPTION, Kind.MISSING_H1),
    *(Kind.LONG_TITLE, Kind.LONG_DESCRIPTION, Kind.ONE_WAY_HREFLANG),
)


@dataclass(frozen=True)
class FindingsSince:
    #: Why nothing can be told, if so.
    obstacle: str | None = None
    new: Sequence[Cause] = ()
    mended: Sequence[Cause] = ()
    #: Those whose pages are gone.
    departed: Sequence[Cause] = ()
    not_compared: Sequence[Kind] = ()
    #: Findings of one run that the other did not look for.
    unknown: int = 0
    #: The earlier run left URLs unread.
    was_partial: bool = False


def findings_since(pages: StoredInventory, found: Survey, progress: Progress) -> FindingsSince:
    workspace = pages.workspace.before_latest_run()
    if workspace is None:
        return FindingsSince("the workspace does not say how the earlier run ended.")
    with workspace:
        if missing := workspace.missing_copies():
            return FindingsSince(
                f"{missing:,} of the earlier run's copies of pages {'was' if missing == 1 else 'were'} compacted "
                "away or damaged. `pagekin compact --keep 2` keeps them."
            )
        if not len(workspace.rows()):
            return FindingsSince("the earlier run stored no page.")
        # An earlier copy counts for the template that its page has today.
        places = (pages.places.get(page.url) for page in workspace.pages())
        clusters = [UNCLUSTERED if place is None else pages.cluster_list[place] for place in places]
        earlier = StoredInventory(workspace, np.array(clusters))
        return _compared(earlier, survey(earlier, progress, compare_texts=False), pages, found)


def _compared(earlier: StoredInventory, before: Survey, pages: StoredInventory, now: Survey) -> FindingsSince:
    not_compared = [*_UNSTEADY, *([] if earlier.has_every_link and pages.has_every_link else [Kind.ORPHAN])]
    kinds = [kind for kind in Kind if kind not in not_compared]
    old_side, new_side = _Side(earlier), _Side(pages)
    new = causes_of(
        filter(old_side.rules_out, lacking_in(before.causes, now.causes, kinds)), pages, pages.names
    )
    mended, departed = list[Finding](), list[Finding]()
    for finding in filter(new_side.rules_out, lacking_in(now.causes, before.causes, kinds)):
        is_gone = finding.place is not None and new_side.place_of(finding.url) is None
        (departed if is_gone else mended).append(finding)
    return FindingsSince(
        new=new,
        mended=causes_of(mended, earlier, pages.names),
        departed=causes_of(departed, earlier, pages.names),
        not_compared=not_compared,
        unknown=old_side.unknown + new_side.unknown,
        was_partial=earlier.workspace.urls.has_queued(),
    )


class _Side:
    """One of the two states, asked about findings that it lacks."""

    def __init__(self, pages: StoredInventory) -> None:
        self._pages = pages
        self._has_answer = cache(self._has_answer_from)
        self._targets = lru_cache(maxsize=20_000)(self._targets_of)
        self.unknown = 0

    def place_of(self, url: str) -> int | None:
        """Of the page at that very URL, and not behind a redirect."""
        place = self._pages.places.get(url)
        return place if place is not None and self._pages.urls[place] == url else None

    def rules_out(self, finding: Finding) -> bool:
        """False if it was not looked for here, and so may have been there all the same."""
        was_looked_for = self._looked_for(finding, self.place_of(finding.url))
        self.unknown += not was_looked_for
        return was_looked_for

    def _looked_for(self, finding: Finding, place: int | None) -> bool:
        if finding.kind in _OF_A_LISTED_PAGE:
            return place is None or self._pages.are_listed[place]
        target = finding.target or finding.url
        if finding.kind not in _OF_AN_ANSWER or self._has_answer(target):
            return True
        if place is None:
            return finding.place is not None
        targets, sheets = self._targets(place)
        is_in_an_unread_sheet = finding.kind is Kind.BROKEN_ASSET and not all(map(self._has_answer, sheets))
        return not (is_in_an_unread_sheet or key_of(target) in targets)

    @cached_property
    def _answers(self) -> Answers:
        return Answers(self._pages.workspace, self._pages.hosts)

    def _has_answer_from(self, url: str) -> bool:
        if fault := self._answers.faults.get(url):
            return fault.kind is not Kind.UNCHECKED_LINK
        if key_of(url) in self._answers.checks:
            return True
        known = self._pages.workspace.urls.landing(url)
        if known is None or known.outcome in POSTPONED or known.status == 429:
            return False
        return known.status is not None or known.outcome in FAILED

    def _targets_of(self, place: int) -> tuple[frozenset[str], list[str]]:
        """The keys of all that a page points to, and its style sheets."""
        pages = self._pages
        [(_, links)], [marks] = pages.workspace.links([pages.rows[place]]), pages.marks_at(np.array([place]))
        return frozenset(map(key_of, (*links, *marks.assets, pages.canonicals.get(place, "")))), marks.sheets
