"""What the latest run changed. The report and a refresh's summary both tell it, and it is worked out once."""

from dataclasses import astuple
from typing import NamedTuple

from analysis.progress import Progress
from crawler.model.runs import Stage
from crawler.storage.derived.cache import Entry
from crawler.storage.workspace import Workspace
from pagekin._clustering.stored import load_clustering
from pagekin._history.causes import Tally
from pagekin._history.changes import Comparison
from pagekin._history.diff import with_templates
from pagekin._history.summary import Cause, DiffSummary
from pagekin._history.templates import Templates

_ENTRY = "last-run"
_VERSION = 1


class RunChanges(NamedTuple):
    summary: DiffSummary
    #: Those of each of its causes.
    urls: list[list[str]]
    #: The URLs whose new copies say nothing new.
    same_in_content: list[str]


def last_run_changes(workspace: Workspace, progress: Progress) -> RunChanges:
    run, clustering = workspace.history.runs()[-1], load_clustering(workspace)
    templates = clustering and (clustering.stamp, [cluster.name for cluster in clustering.clusters])
    state = run.run, run.started_at, run.visited, run.stored, run.errors, run.stage is Stage.FETCHING
    made_from = f"{_VERSION} {state} {templates}"
    if (entry := workspace.derived.load(_ENTRY, made_from)) is None:
        entry = _compared(workspace, run.run, progress)
        workspace.derived.save(_ENTRY, made_from, entry, by_row=False)  # so it outlasts `compact`
    new, changed, gone, failed, causes = entry["summary"]
    summary = DiffSummary(new, changed, gone, failed, tuple(Cause(*cause) for cause in causes))
    return RunChanges(summary, entry["urls"], entry["same"])


def _compared(workspace: Workspace, run: int, progress: Progress) -> Entry:
    templates = Templates(workspace, workspace, may_cluster=False)
    tally, same = Tally(templates, keeps_urls=True), []
    for found in with_templates(Comparison.of_runs(workspace, run - 1, run).changes(progress), templates):
        tally.add(found)
        if not (found.changes or found.is_unknown):
            same.append(found.move.url)
    return {"summary": astuple(tally.summary()), "urls": tally.urls(), "same": same}
