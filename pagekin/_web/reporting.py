"""`report`: one HTML file that shows a workspace, and asks for nothing when it is opened."""

from importlib.metadata import version
from pathlib import Path

import numpy as np

from analysis.audit.kinds import Kind
from analysis.errors import UsageError
from analysis.progress import Progress, no_progress
from crawler.storage.workspace import Workspace
from pagekin._defaults import WORKSPACE, StrPath
from pagekin._demo.marker import demo_hosts
from pagekin._fields.previews import field_previews
from pagekin._findings.survey import StoredInventory, survey
from pagekin._output_files import open_output
from pagekin._texts import PageTexts
from pagekin._web.finding_tally import KindTally, findings_of, tally
from pagekin._web.health import health_of
from pagekin._web.label_views import class_table, histograms
from pagekin._web.legend import Legend
from pagekin._web.map_view import LinkTable, map_view
from pagekin._web.rendering import content_policy, render
from pagekin._web.schematic import schematic_of

_FILE = "report.html"
_CARDS = 100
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
        with open_output(path) as file, PageTexts.open(opened, progress) as texts:
            file.write(_page(StoredInventory(opened), texts, progress))
    return path


def _page(pages: StoredInventory, texts: PageTexts, progress: Progress) -> str:
    legend = Legend(pages.clustering, pages.clusters, _CARDS)
    links = LinkTable(legend)
    found = (finding for cause in survey(pages, progress, links.add).causes for finding in cause)
    kinds = tally(sorted(found, key=lambda finding: finding.place or 0), legend)
    progress("Drawing the report", 0, None)
    hosts = [pages.hosts[host] for host in np.argsort(-np.bincount(pages.facts["host"]), kind="stable")]
    return render(
        "report.html",
        policy=content_policy("form-action 'none'"),
        version=version("pagekin"),
        folder_name=pages.workspace.folder.resolve().name,
        hosts=list(filter(None, hosts)),
        known_host=hosts[0] if len(hosts) == 1 else None,
        is_demo=hosts[0] in demo_hosts(pages.workspace.folder),
        page_count=len(pages),
        clustering=pages.clustering and pages.clustering.result,
        legend=legend,
        fields=field_previews(pages.workspace, pages.clustering),
        cards=[
            (group, schematic_of(pages.workspace, group.cluster), findings_of(group, kinds))
            for group in legend.groups
            if group.cluster
        ],
        kinds=kinds,
        has_every_link=pages.has_every_link,
        not_found=_not_found(kinds, pages),
        map=map_view(pages, texts, legend),
        links=links,
        health=health_of(pages),
        classes=class_table(pages, legend),
        histograms=histograms(pages, legend),
    )


def _not_found(kinds: list[KindTally], pages: StoredInventory) -> list[Kind]:
    """Of the kinds that could have been found in these pages."""
    unsaid = {found.kind for found in kinds}
    if not pages.clustering:
        unsaid.add(Kind.OUTLIER)
    if not pages.has_every_link:
        unsaid.add(Kind.ORPHAN)
    if not pages.facts["seconds"].any():
        unsaid |= {Kind.BROKEN_LINK, Kind.REDIRECT_CHAIN, Kind.ORPHAN, Kind.TRAP, Kind.SLOW}
    if pages.facts["is_document"].all():
        unsaid |= {
            Kind.MISSING_TITLE,
            Kind.REPEATED_TITLE,
            Kind.MISSING_DESCRIPTION,
            Kind.REPEATED_DESCRIPTION,
        }
    return [kind for kind in Kind if kind not in unsaid]
