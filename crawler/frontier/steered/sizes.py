"""How many pages each template seems to have beyond those that a sample fetched."""

import re
from collections import defaultdict
from itertools import islice

import numpy as np

from analysis.arrays import NOISE, Labels, at_most
from analysis.clustering.cue_models import label_shares
from crawler.frontier.steered.cues import EXTENSION
from crawler.frontier.steered.pool import NOBODY, Pool, State, seen_once
from crawler.model.outcomes import Outcome
from crawler.storage.workspace import Workspace

_MOST_URLS = 30_000  # a longer queue is sampled
_MOST_VISITS = 5_000
_FEWEST_PARENTS = 5
_NO_PAGE = Outcome.HTTP_ERROR, Outcome.NOT_HTML, Outcome.ROBOTS_FORBIDDEN


def unfetched_by_template(workspace: Workspace, templates: Labels, pool: Pool) -> dict[int, float]:
    """`templates` labels the workspace's pages. URLs that look like those that gave no page count for none."""
    count, drawn = workspace.urls.queued_pages(_MOST_URLS)
    if not count:
        return {}
    queued = [url for url in drawn if (slot := pool.find(url)) is None or pool.state(slot) != State.CLOSED]
    pages = at_most(_MOST_VISITS, np.arange(len(templates)))
    misses = [known.url for known in islice(workspace.urls.ended_as(_NO_PAGE), _MOST_VISITS)]
    visited = [page.url for page in workspace.pages(workspace.rows()[pages])] + misses
    labels = np.append(templates[pages], np.full(len(misses), NOISE))
    offshoots = _offshoots(pool, visited[: len(pages)])
    rows = pool.table_of(queued + [url for urls in offshoots for url in urls])
    names, shares = label_shares(pool.table_of(visited), labels, rows)
    expected = shares[:, : len(queued)].sum(axis=1) * count / len(drawn)

    # Each queued page will bring as many offshoots of each template as a typical fetched one did.
    brought = np.zeros((len(pages), len(names)))
    parents = np.repeat(np.arange(len(pages)), [len(urls) for urls in offshoots])
    np.add.at(brought, (parents, shares[:, len(queued) :].argmax(axis=0)), 1)
    total = expected.astype(np.float64)
    for name, waiting in zip(names, expected, strict=True):
        if name != NOISE and len(own := brought[templates[pages] == name]) >= _FEWEST_PARENTS:
            total += waiting * np.quantile(own, 0.5, axis=0, method="lower")
    return dict(zip(names.tolist(), total.tolist(), strict=True))


def _offshoots(pool: Pool, pages: list[str]) -> list[list[str]]:
    """For each page, the URLs that only it links to and that bear its name, as /kettle/reviews does.

    Without the name, an author whom few sampled articles share would count as one article's own.
    """
    sources = pool.rows["source"]
    children = defaultdict(list)
    for slot in np.flatnonzero(seen_once(pool.rows)):
        children[int(sources[slot])].append(pool.urls[slot])
    offshoots = []
    for page in pages:
        name = EXTENSION.sub("", page.rstrip("/").rpartition("/")[2])
        bears_it = re.compile(rf"[/=]{re.escape(name)}(?![^\W_])")
        offshoots.append([url for url in children[pool.slots.get(page, NOBODY)] if bears_it.search(url, 8)])
    return offshoots
