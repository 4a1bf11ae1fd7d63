"""The rows of `export findings`: one for each page of each cause, in the order in which to mend them."""

from collections.abc import Iterable, Iterator

from analysis.audit.causes import Cause
from analysis.progress import Progress
from crawler.storage.workspace import Workspace
from pagekin._clustering.stored import UNCLUSTERED
from pagekin._findings.survey import StoredInventory, survey

FINDING_COLUMNS: dict[str, type] = {
    "finding": str,
    "severity": str,
    "cluster": int,
    "cluster_name": str,
    "url": str,
    "target": str,
    "detail": str,
    "cause": int,
    "in_frame": bool,
    "summary": str,
}


def finding_rows(workspace: Workspace, progress: Progress) -> Iterator[dict[str, object]]:
    pages = StoredInventory(workspace)
    yield from rows_of(survey(pages, progress).causes, pages)


def rows_of(causes: Iterable[Cause], pages: StoredInventory) -> Iterator[dict[str, object]]:
    for number, cause in enumerate(causes, 1):
        for kind, place, *said in cause:
            cluster = UNCLUSTERED if place is None else pages.cluster_list[place]
            template = None if cluster == UNCLUSTERED else cluster, pages.names.get(cluster)
            cells = kind.word, kind.severity, *template, *said, number, cause.in_frame, cause.sentence
            yield dict(zip(FINDING_COLUMNS, cells, strict=True))
