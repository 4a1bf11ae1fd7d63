"""The report's "Since the last run"."""

from dataclasses import dataclass

from analysis.progress import Progress
from crawler.model.runs import Stage
from crawler.storage.history import RunRecord
from pagekin._findings.since import FindingsSince, findings_since
from pagekin._findings.survey import StoredInventory, Survey
from pagekin._history.last_run import last_run_changes
from pagekin._history.summary import Cause, DiffSummary
from pagekin._web.finding_views import KindView, kind_views
from pagekin._web.row_lists import Label, RowLists, Span, joined


@dataclass(frozen=True)
class SinceView:
    earlier: RunRecord
    run: RunRecord
    findings: FindingsSince
    new: list[KindView]
    mended: list[KindView]
    departed: list[KindView]
    summary: DiffSummary
    #: Each with its URLs.
    changes: list[tuple[Cause, list[str], Span]]

    @property
    def is_unfinished(self) -> bool:
        return self.run.stage is Stage.FETCHING

    @property
    def totals(self) -> str:
        """Such as "2 new, 1 gone"."""
        counts = {word: getattr(self.summary, word) for word in ("new", "changed", "gone", "failed")}
        return ", ".join(f"{count:,} {word}" for word, count in counts.items() if count)

    @property
    def all_changes(self) -> Span:
        return joined([span for _, _, span in self.changes])

    def span_of(self, views: list[KindView]) -> Span:
        return joined([view.span for view in views])


def since_view(pages: StoredInventory, found: Survey, lists: RowLists, progress: Progress) -> SinceView:
    """The workspace must have had two runs."""
    earlier, run = pages.workspace.history.runs()[-2:]
    findings = findings_since(pages, found, progress)
    new, mended, departed = (
        kind_views(own, lists) for own in (findings.new, findings.mended, findings.departed)
    )
    summary, urls, _ = last_run_changes(pages.workspace, progress)
    changes = [
        (cause, own, lists.add(Label(cause.what, cause.what), len(own), ((url, None, None) for url in own)))
        for cause, own in zip(summary.causes, urls, strict=True)
    ]
    return SinceView(earlier, run, findings, new, mended, departed, summary, changes)
