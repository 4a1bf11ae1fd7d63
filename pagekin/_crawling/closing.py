"""What follows the fetching: clustering, the index, the report, and a refresh's differences."""

from pathlib import Path
from typing import TYPE_CHECKING

from analysis.progress import Progress
from crawler.engine import event_loop
from crawler.run import finish_refresh
from crawler.storage.workspace import Workspace
from pagekin._history.summary import DiffSummary

if TYPE_CHECKING:
    from pagekin import Clustering


def analyse(folder: Path, progress: Progress, *, is_refresh: bool) -> tuple["Clustering", Path]:
    """The clustering and the report. After a refresh that found nothing, the clustering at hand is still true."""
    import pagekin
    from pagekin._clustering.stored import load_clustering
    from pagekin._search.indexing import update_index

    report = folder / "report.html"
    with Workspace.open(folder) as workspace:
        is_current = (
            is_refresh and report.exists() and report.stat().st_mtime > workspace.history.last_news_at()
        )
        if (
            is_current
            and (stored := load_clustering(workspace))
            and stored.rows.tolist() == workspace.rows().tolist()
        ):
            update_index(workspace, progress)
            return stored.result, pagekin.report(workspace=folder, progress=progress)
    clustering = pagekin.cluster(workspace=folder, progress=progress)
    with Workspace.open(folder) as workspace:
        update_index(workspace, progress)
    return clustering, pagekin.report(workspace=folder, progress=progress)


def close_refresh(folder: Path, run: int, progress: Progress) -> DiffSummary:
    """Until this has ended, the same command finishes this run instead of beginning another."""
    summary, same_in_content = DiffSummary(), list[str]()
    with Workspace.open(folder) as workspace:
        if any(workspace.history.moves(run - 1, run)):
            from pagekin._history.last_run import last_run_changes  # slow to import

            summary, _, same_in_content = last_run_changes(workspace, progress)
    event_loop.run(finish_refresh(folder, same_in_content))
    return summary
