"""A few fields of the largest templates, for the report. It is made after every crawl, so the work is rationed."""

from analysis.fields.discovery import preview_fields
from analysis.fields.elements import SamplePage
from analysis.fields.rules import Field
from crawler.storage.workspace import Workspace
from pagekin._clustering.stored import StoredClustering
from pagekin._fields.samples import spread

_TEMPLATES = 15
_FIELDS = 5
_PAGES = 3
_CANDIDATES = 16
_SIBLINGS = 6  # the first few rows of a table, or links of a menu, stand for the rest
_LARGEST_PAGE = 1_000_000
#: For all templates together, and one more for every eight stored pages, as the report's own time grows too.
_ELEMENTS = 4000


def field_previews(workspace: Workspace, clustering: StoredClustering | None) -> dict[int, list[Field]]:
    """By cluster."""
    if clustering is None:
        return {}
    rows, found = workspace.rows(), {}
    labels, allowance = clustering.labels[rows], _ELEMENTS + len(rows) // 8
    for cluster in clustering.clusters[:_TEMPLATES]:
        # The smaller pages of a template have the same fields, and less else.
        stored = sorted(
            workspace.pages(spread(rows[labels == cluster.id], _CANDIDATES)), key=lambda own: own.size
        )
        stored = [page for page in stored[len(stored) // 4 :] if page.size <= _LARGEST_PAGE][:_PAGES]
        if len(stored) > 1 and allowance > 0:
            pages = [SamplePage(workspace.parsed(page), _SIBLINGS) for page in stored]
            allowance -= sum(1 for page in pages for _ in page.body.walk())
            found[cluster.id] = preview_fields(pages, _FIELDS)
    return found
