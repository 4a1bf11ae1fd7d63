"""`report`: one HTML file that shows a workspace, and asks for nothing when it is opened."""

from functools import partial
from importlib.metadata import version
from pathlib import Path

import numpy as np

from analysis.audit.kinds import ALARMS, Kind
from analysis.errors import UsageError
from analysis.progress import Progress, no_progress
from crawler.storage.workspace import Workspace
from pagekin._defaults import WORKSPACE, StrPath
from pagekin._demo.marker import demo_hosts
from pagekin._fields.previews import field_previews
from pagekin._findings.survey import StoredInventory, Survey, survey
from pagekin._output_files import open_output
from pagekin._web.finding_views import kind_views, kinds_by_group, template_of
from pagekin._web.health import health_of
from pagekin._web.label_views import class_table, histograms
from pagekin._web.legend import Legend
from pagekin._web.map_view import LinkTable, map_view
from pagekin._web.rendering import content_policy, render
from pagekin._web.row_lists import RowLists, joined
from pagekin._web.schematic import schematic_of

_FILE = "report.html"
_CARDS = 100
_STYLES, _SCRIPTS = ("style.css", "report.css"), ("report_lists.js", "report_map.js")
_OTHER_FORMATS = (".pdf", ".csv", ".json", ".jsonl", ".md", ".png", ".docx", ".xlsx", ".sqlite", ".gz")


def report(
    *, workspace: StrPath = WORKSPACE, output: StrPath | None = None, progress: Progress = no_progress
) -> Path:
    """Write the report, by default to `report.html` in the workspace, and return its path."""
    path = Path(workspace) / _FILE if output is None else Path(output).expanduser()
    if str(path) == "-":
        raise UsageError("The report is written to a file: end --output in .html.")
    if path.is_dir():
        path /= _FILE
    if path.suffix.lower() in _OTHER_FORMATS:
        raise UsageError(f"The report is HTML, not {path.suffix}: end --output in .html.")
    with Workspace.open(Path(workspace)) as opened:
        opened.require_pages()
        with open_output(path) as file:
            file.write(_page(StoredInventory(opened), progress))
    return path


def _page(pages: StoredInventory, progress: Progress) -> str:
    workspace, legend = pages.workspace, Legend(pages.clustering, pages.clusters, _CARDS)
    links, lists = LinkTable(legend), RowLists()
    found = survey(pages, progress, links.add)
    kinds = kind_views(found.causes, lists, numbered=True)
    since = None
    if workspace.history.latest() > 1:
        from pagekin._web.since_view import since_view  # a first crawl need not import it

        since = since_view(pages, found, lists, progress)
    progress("Drawing the report", 0, None)
    hosts = [pages.hosts[host] for host in np.argsort(-np.bincount(pages.facts["host"]), kind="stable")]
    return render(
        "report.html",
        policy=content_policy("form-action 'none'", styles=_STYLES, scripts=_SCRIPTS),
        styles=_STYLES,
        scripts=_SCRIPTS,
        version=version("pagekin"),
        folder_name=workspace.folder.resolve().name,
        hosts=list(filter(None, hosts)),
        known_host=hosts[0] if len(hosts) == 1 else None,
        is_demo=hosts[0] in demo_hosts(workspace.folder),
        page_count=len(pages),
        clustering=pages.clustering and pages.clustering.result,
        legend=legend,
        fields=field_previews(workspace, pages.clustering),
        cards=[
            (group, schematic_of(workspace, group.cluster), own)
            for group, own in zip(legend.groups, kinds_by_group(kinds, legend), strict=True)
            if group.cluster
        ],
        kinds=kinds,
        alarms=[view for view in kinds if view.kind in ALARMS],
        all_findings=joined([view.span for view in kinds]),
        not_checked=found.not_checked,
        reasons_not_checked=_by_reason(found.not_checked),
        not_found=_not_found(found, pages),
        since=since,
        packed=lists.pack(len(pages), partial(template_of, pages)),
        map=map_view(pages, legend),
        links=links,
        health=health_of(pages),
        classes=class_table(pages, legend),
        histograms=histograms(pages, legend),
    )


def _by_reason(reasons: dict[Kind, str]) -> dict[str, list[Kind]]:
    return {why: [kind for kind in Kind if reasons.get(kind) == why] for why in reasons.values()}


def _not_found(found: Survey, pages: StoredInventory) -> list[Kind]:
    """Of the kinds that were looked for."""
    unsaid = {cause.kind for cause in found.causes} | {*found.not_checked, *ALARMS, Kind.UNCHECKED_LINK}
    if pages.facts["is_document"].all():
        unsaid |= {Kind.MISSING_TITLE, Kind.REPEATED_TITLE, Kind.LONG_TITLE, Kind.MISSING_H1}
        unsaid |= {Kind.MISSING_DESCRIPTION, Kind.REPEATED_DESCRIPTION, Kind.LONG_DESCRIPTION}
    return [kind for kind in Kind if kind not in unsaid]
