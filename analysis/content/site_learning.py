"""Learn a site's boilerplate from a few pages of each of its templates, and no more often than needed."""

import random
from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable
from dataclasses import dataclass
from urllib.parse import urlsplit

import numpy as np

from analysis.arrays import Indices, Labels
from analysis.content.boilerplate import FEWEST_PAGES, Boilerplate, Sample, learn_boilerplate
from analysis.content.main_text import main_lines
from analysis.page import Page
from analysis.page.page import PagePart
from analysis.parallel import read_in_threads

_PAGES_PER_TEMPLATE = 12
_MOST_TEMPLATES = 40
_CANDIDATES = 20_000
#: A site is studied again when it has this many times the pages, so on average a page is reread at most once.
_GROWTH = 2
#: Old texts are kept unless what was learned would change this share of a page's main text, on average.
_WORTH_REREADING = 0.02
_TRIAL_PAGES = 40


def is_due(pages: int, learned_from: int, *, first_clustering: bool) -> bool:
    """A later clustering is no reason to study again: what repeats stays the same however pages are grouped."""
    return pages >= FEWEST_PAGES and (first_clustering or pages >= _GROWTH * learned_from)


@dataclass(frozen=True)
class Site:
    """The rows of a site's pages, and how to get the URLs or the parsed pages of some of them."""

    rows: Indices
    urls: Callable[[Indices], Iterable[str]]
    pages: Callable[[Indices], Iterable[Page]]

    def learn(self, labels: Labels | None) -> Boilerplate:
        """`labels` has a cluster for each row, if the pages have been clustered."""
        samples = (_choose(group, _PAGES_PER_TEMPLATE) for group in self._templates(labels))
        return learn_boilerplate(
            read_in_threads(Sample.of, self.pages(rows), PagePart.LAYOUT) for rows in samples
        )

    def is_worth_rereading(self, old: Boilerplate, new: Boilerplate) -> bool:
        if old == new:
            return False
        changes = []
        for page in self.pages(_choose(self.rows, _TRIAL_PAGES)):
            pairs = list(zip(main_lines(page, old), main_lines(page, new), strict=True))
            changed = sum(abs(len(before) - len(after)) for before, after in pairs)
            changes.append(changed / max(1, sum(len(before or after) for before, after in pairs)))
        return sum(changes) > _WORTH_REREADING * len(changes)

    def _templates(self, labels: Labels | None) -> list[Indices]:
        """The largest ones. Pages that are in no cluster are grouped by their top folder."""
        groups: dict[Hashable, list[int]] = defaultdict(list)
        candidates = _choose(self.rows, _CANDIDATES)
        for row, url in zip(candidates.tolist(), self.urls(candidates), strict=True):
            label = int(labels[row]) if labels is not None and row < len(labels) else -1
            folder, slash, _ = urlsplit(url).path[1:].partition("/")
            groups[label if label >= 0 else folder if slash else ""].append(row)
        largest = sorted(groups.values(), key=len, reverse=True)[:_MOST_TEMPLATES]
        return [np.array(group) for group in largest]


def _choose(rows: Indices, count: int) -> Indices:
    """Some of the rows, in order, and the same ones every time."""
    if len(rows) <= count:
        return rows
    return rows[sorted(random.Random(0).sample(range(len(rows)), count))]
