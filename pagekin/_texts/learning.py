"""Learn each site's boilerplate from a few pages of each of its templates, and no more often than needed."""

import random
from collections import defaultdict
from collections.abc import Hashable, Iterator
from urllib.parse import urlsplit

import numpy as np
from numpy.typing import NDArray

from analysis.arrays import Labels
from analysis.content.boilerplate import FEWEST_PAGES, Boilerplate, Sample, learn_boilerplate
from analysis.content.main_text import main_lines
from analysis.page import Page
from analysis.progress import Progress
from crawler.storage.workspace import Workspace
from pagekin._clustering.stored import load_clustering
from pagekin._texts.store import Site, TextStore

Rows = NDArray[np.int64]

_PAGES_PER_TEMPLATE = 12
_MOST_TEMPLATES = 40
_CANDIDATES = 20_000
#: A site is studied again when it has this many times the pages, so on average a page is reread at most once.
_GROWTH = 2
#: Old texts are kept unless what was learned would change this share of a page's main text, on average.
_WORTH_REREADING = 0.02
_TRIAL_PAGES = 40


def has_clustering(workspace: Workspace) -> bool:
    return _cluster_labels(workspace) is not None


def learn_sites(store: TextStore, workspace: Workspace, progress: Progress, *, had_clustering: bool) -> bool:
    """Study the sites that are new, have grown, or are clustered for the first time.

    Returns whether there was a clustering. A later one is no reason to study again: what repeats on a site
    stays the same however its pages are grouped.
    """
    labels = _cluster_labels(workspace)
    first_clustering = labels is not None and not had_clustering
    due = [site for site in store.sites() if site.pages >= FEWEST_PAGES and (first_clustering or _grew(site))]
    current = np.zeros(workspace.row_count, dtype=bool)
    current[workspace.rows()] = True
    for done, site in enumerate(due):
        progress("Learning what repeats", done, len(due))
        rows = np.fromiter(store.rows_of(site.host), dtype=np.int64)
        rows = rows[rows < len(current)]
        rows = rows[current[rows]]
        learned = learn_boilerplate(_samples(workspace, group) for group in _groups(workspace, rows, labels))
        is_news = not site.learned_from or _matters(workspace, rows, store.boilerplate(site.host), learned)
        store.note_learning(site.host, learned if is_news else None)
    return labels is not None


def _cluster_labels(workspace: Workspace) -> Labels | None:
    clustering = load_clustering(workspace)
    return clustering.labels if clustering else None


def _grew(site: Site) -> bool:
    return site.pages >= _GROWTH * site.learned_from


def _groups(workspace: Workspace, rows: Rows, labels: Labels | None) -> list[Rows]:
    """A site's largest templates. Pages that are in no cluster are grouped by their top folder."""
    groups: dict[Hashable, list[int]] = defaultdict(list)
    candidates = _choose(rows, _CANDIDATES)
    for page in workspace.pages(candidates):
        label = int(labels[page.row]) if labels is not None and page.row < len(labels) else -1
        folder, slash, _ = urlsplit(page.url).path[1:].partition("/")
        groups[label if label >= 0 else folder if slash else ""].append(page.row)
    largest = sorted(groups.values(), key=len, reverse=True)[:_MOST_TEMPLATES]
    return [np.array(group) for group in largest]


def _choose(rows: Rows, count: int) -> Rows:
    """Some of the rows, in order, and the same ones every time."""
    if len(rows) <= count:
        return rows
    return rows[sorted(random.Random(0).sample(range(len(rows)), count))]


def _pages(workspace: Workspace, rows: Rows, count: int) -> Iterator[Page]:
    return (Page.from_html(workspace.html(page), page.url) for page in workspace.pages(_choose(rows, count)))


def _samples(workspace: Workspace, rows: Rows) -> list[Sample]:
    return [Sample.of(page) for page in _pages(workspace, rows, _PAGES_PER_TEMPLATE)]


def _matters(workspace: Workspace, rows: Rows, old: Boilerplate, new: Boilerplate) -> bool:
    if old == new:
        return False
    changes = []
    for page in _pages(workspace, rows, _TRIAL_PAGES):
        pairs = list(zip(main_lines(page, old), main_lines(page, new), strict=True))
        changed = sum(abs(len(before) - len(after)) for before, after in pairs)
        changes.append(changed / max(1, sum(len(before or after) for before, after in pairs)))
    return sum(changes) > _WORTH_REREADING * len(changes)
