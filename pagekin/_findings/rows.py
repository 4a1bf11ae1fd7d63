"""The rows of `export findings`."""

from collections.abc import Iterator

from analysis.progress import Progress
from crawler.storage.workspace import Workspace
from pagekin._clustering.stored import UNCLUSTERED
from pagekin._findings.survey import StoredInventory, findings
from pagekin._texts import PageTexts

FINDING_COLUMNS = ("finding", "severity", "cluster", "cluster_name", "url", "target", "detail")


def finding_rows(workspace: Workspace, progress: Progress) -> Iterator[dict[str, object]]:
    pages = StoredInventory(workspace)
    names = {cluster.id: cluster.name for cluster in pages.clustering.clusters} if pages.clustering else {}
    with PageTexts.open(workspace, progress) as texts:
        for kind, place, *said in findings(pages, texts, progress):
            cluster = UNCLUSTERED if place is None else int(pages.clusters[place])
            known = None if cluster == UNCLUSTERED else cluster
            cells = kind.word, kind.severity, known, names.get(cluster), *said
            yield dict(zip(FINDING_COLUMNS, cells, strict=True))
