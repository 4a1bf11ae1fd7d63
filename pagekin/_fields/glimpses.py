"""A few fields of the largest templates, for the report. It is made after every crawl, so this must be quick."""

import numpy as np

from analysis.fields.discovery import find_fields
from analysis.fields.elements import SamplePage
from analysis.fields.rules import Field
from crawler.storage.workspace import Workspace
from pagekin._clustering.stored import StoredClustering
from pagekin._fields.samples import spread

_TEMPLATES = 15
_FIELDS = 5
_PAGES = 6
_BYTES = 150_000  # of a template's pages together
_FEWEST_PAGES = 3
_LARGEST_PAGE = 400_000


def glimpses(workspace: Workspace, clustering: StoredClustering | None) -> dict[int, list[Field]]:
    """By cluster."""
    found = {}
    for cluster in clustering.clusters[:_TEMPLATES] if clustering else ():
        assert clustering is not None
        rows = workspace.rows()[clustering.labels[workspace.rows()] == cluster.id]
        # The smaller pages of a template have the same fields, and less else.
        stored = sorted(workspace.pages(spread(rows, 4 * _PAGES)), key=lambda page: page.size)
        stored = [page for page in stored[len(stored) // 8 :] if page.size <= _LARGEST_PAGE][:_PAGES]
        count = max(int(np.searchsorted(np.cumsum([page.size for page in stored]), _BYTES)), _FEWEST_PAGES)
        if len(stored) > 1:
            pages = [SamplePage(workspace.parsed(page)) for page in stored[:count]]
            found[cluster.id] = find_fields(pages, most=_FIELDS)
    return found
