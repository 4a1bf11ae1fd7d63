"""How many of the queued URLs seem to belong to each template."""

import numpy as np

from analysis.arrays import NOISE, Labels, at_most
from analysis.cue_models import expected_counts
from crawler.outcomes import Outcome
from crawler.records import Kind
from crawler.steering.pool import Pool, State
from crawler.workspace import Workspace

_MOST_URLS = 30_000  # a longer queue is sampled
_MOST_VISITS = 5_000
_QUEUED = f"FROM urls WHERE outcome IS NULL AND page IS NULL AND kind = {Kind.PAGE}"
_NO_PAGE = f"outcome IN ('{Outcome.HTTP_ERROR}', '{Outcome.NOT_HTML}', '{Outcome.ROBOTS_FORBIDDEN}')"


def queued_by_template(workspace: Workspace, templates: Labels, pool: Pool) -> dict[int, float]:
    """`templates` labels the workspace's pages. URLs that look like those that gave no page count for none."""
    [(count,)] = workspace.select(f"SELECT count(*) {_QUEUED}")
    if not count:
        return {}
    # The multiplication scatters the ids, in which kinds of URL may take turns.
    drawn = workspace.select(f"SELECT url {_QUEUED} ORDER BY id * 2654435761 % 4294967296 LIMIT {_MOST_URLS}")
    queued = [url for (url,) in drawn if (slot := pool.find(url)) is None or pool.state(slot) != State.CLOSED]
    pages = at_most(_MOST_VISITS, np.arange(len(templates)))
    misses = workspace.select(f"SELECT url FROM urls WHERE {_NO_PAGE} LIMIT {_MOST_VISITS}")
    visited = [page.url for page in workspace.pages(workspace.rows()[pages])] + [url for (url,) in misses]
    labels = np.append(templates[pages], np.full(len(misses), NOISE))
    expected = expected_counts(pool.table_of(visited), labels, pool.table_of(queued))
    return {template: pages * count / len(drawn) for template, pages in expected.items()}
