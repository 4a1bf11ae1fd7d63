"""How many pages a site and its templates have, judged from a sample.

The least comes from the URLs seen. For the most, each unfetched page is taken to show as many URLs of its own as
the fetched pages of its template did, and so on. That errs upward, since later pages repeat more links. Where it
does not settle, as behind a pager whose end is not in sight, no most is given.
"""

import math
from collections import Counter
from collections.abc import Mapping, Sequence
from itertools import chain
from typing import NamedTuple

import numpy as np

from analysis.arrays import NOISE, Labels
from analysis.clustering.addresses import traits_of
from analysis.clustering.cue_models import label_chances
from crawler.frontier.steered.guide import Scores
from crawler.frontier.steered.pool import NOBODY, Pool, State, seen_once

#: For the queued URLs that are misjudged, as factors. They are set so that nine ranges in ten hold.
_SITE_MARGIN, _TEMPLATE_MARGIN = 1.1, 1.5
_FEWEST_PAGES = 5  # fewer may be stray pages of a larger template
_GENERATIONS = 20
_CHAIN = 4  # pages of one template, each found on the one before
_SURE = 0.8
_NO_PAGE, _SITEMAP = NOISE - 1, NOISE - 2


class Size(NamedTuple):
    likeliest: int
    at_least: int
    at_most: int | None


def estimate_sizes(
    pool: Pool, templates: Mapping[str, int], queued: int, drawn: Sequence[str]
) -> tuple[Size, dict[int, Size]]:
    """The site's size, and each template's. `templates` has the fetched pages' URLs.

    `drawn` is a random choice of the `queued` URLs, which serves if the pool has no room for them all.
    """
    fetched = dict(zip(*np.unique(list(templates.values()), return_counts=True), strict=True))
    states, table = pool.rows["state"], pool.table()
    labels = np.where(states == State.SITEMAP, _SITEMAP, _NO_PAGE)
    for url, template in templates.items():
        if url in pool.slots:
            labels[pool.slots[url]] = template
    tried, waiting = states > State.CLOSED, states <= State.OUT
    if not (queued and tried.any()):
        return _exactly(len(templates)), {int(name): _exactly(int(size)) for name, size in fetched.items()}
    is_whole = queued <= (~tried).sum()
    rows, scale = (table[waiting], 1.0) if is_whole else (pool.table_of(drawn), queued / len(drawn))
    names, chances = label_chances(table[tried], labels[tried], rows)
    likeliest = chances.argmax(axis=0)
    seen = scale * np.bincount(likeliest, minlength=len(names)).astype(np.float64)
    unseen, likely_unseen = np.full(len(names), np.inf), np.zeros(len(names))
    if is_whole:
        labels[waiting] = names[likeliest]
        unseen = _descendants(pool, names, labels, seen)
        likely_unseen = np.where(np.isfinite(unseen), np.minimum(unseen, _by_chao(pool, names, labels)), 0)
    sure = scale * (chances >= _SURE).sum(axis=1)
    possible = np.maximum(seen, scale * (chances / chances.sum(axis=0)).sum(axis=1))
    more = seen + likely_unseen
    sizes = {int(name): Size(int(size), int(size), None) for name, size in fetched.items()}
    traits = {url: set(chain(*traits_of(url))) for url in templates}
    for at in np.flatnonzero(names > NOISE):
        known = int(fetched[names[at]])
        is_its_own = known >= _FEWEST_PAGES and _lookalikes(traits, templates, names[at]) < known
        most = possible[at] + unseen[at] if is_its_own else np.inf
        sizes[int(names[at])] = _size(known, sure[at], more[at], most, _TEMPLATE_MARGIN)
    least, likely, most = (counts[names >= NOISE].sum() for counts in (seen, more, seen + unseen))
    return _size(len(templates), least, likely, most, _SITE_MARGIN), sizes


def _lookalikes(traits: Mapping[str, set[str]], templates: Mapping[str, int], template: int) -> int:
    """Other templates' pages whose URLs look like this one's. Where they are many, it is often a piece of theirs."""
    own = [traits[url] for url, label in templates.items() if label == template]
    fixed = {trait for trait, count in Counter(chain(*own)).items() if count >= 0.9 * len(own)}
    return sum(fixed <= traits[url] for url, label in templates.items() if label not in (template, NOISE))


def _exactly(count: int) -> Size:
    return Size(count, count, count)


def _size(known: int, least: float, likely: float, most: float, margin: float) -> Size:
    """From the fetched pages, and three counts of the others."""
    top = known + math.ceil(most * margin) if math.isfinite(most) else None
    return Size(known + round(max(likely, least / margin)), known + int(least / margin), top)


def _by_chao(pool: Pool, names: Labels, labels: Labels) -> Scores:
    """The unseen URLs of each name, from those seen once and twice (Chao, 1984). Many, if none was seen twice."""
    once, twice = (((labels == names[:, None]) & (pool.rows["sightings"] == n)).sum(axis=1) for n in (1, 2))
    return np.where(twice, once**2 / np.maximum(2 * twice, 1), np.inf)


def _descendants(pool: Pool, names: Labels, labels: Labels, waiting: Scores) -> Scores:
    """For each of the names, the unseen URLs to which the waiting ones lead."""
    rows, kinds = pool.rows, np.searchsorted(names, labels).clip(max=len(names) - 1)
    states, sources = rows["state"], rows["source"]
    children = np.flatnonzero(seen_once(rows) & (states != State.CLOSED))
    offspring = np.zeros((len(names), len(names)))
    np.add.at(offspring, (kinds[sources[children]], kinds[children]), 1)
    offspring /= np.maximum(np.bincount(kinds[states > State.CLOSED], minlength=len(names)), 1)[:, None]
    # The links of a pager point back as well, so its pages are not seen just once: it shows as a chain.
    ends = np.flatnonzero(states <= State.OUT)
    for _ in range(_CHAIN):
        ends = sources[ends[(sources[ends] != NOBODY) & (labels[sources[ends]] == labels[ends])]]
    offspring[kinds[ends], kinds[ends]] += 2
    total = np.zeros(len(names))
    for _ in range(_GENERATIONS):
        waiting = waiting @ offspring
        total += waiting
    return np.where(waiting < 1, total, np.inf)
