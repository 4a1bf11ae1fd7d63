"""Fit the coefficients of the templates' criterion, and score each site by a fit that left it out.

python -m benchmarks.clustering_fit FOLDER        FOLDER is that of benchmarks.labelled_sites

The sites that are set aside play no part.
"""

import random
import sys
from collections.abc import Iterator
from dataclasses import replace
from itertools import combinations
from pathlib import Path
from typing import NamedTuple

import numpy as np
from scipy.optimize import minimize
from scipy.special import expit

from analysis.arrays import Labels, Points, at_most, members_by_label
from analysis.clustering.template_fitting import Search, families_of
from analysis.clustering.template_odds import COEFFICIENTS
from analysis.clustering.token_table import TokenTable
from benchmarks.labelled_pages import LabelledPages
from benchmarks.labelled_sites import FAMILIAR, SET_ASIDE, SITES
from tests.template_pages import CONTENT, html_of

_MOST_OF_A_KIND = 300
_PART_WEIGHT = 0.3  # of a part of a site, beside the whole
_MISLABELLED = 0.01  # the chance that a pair's label is wrong, which bounds the pull of any one pair
_PRIOR = 0.05
_NEEDLESS_SPLIT = 2  # costs so much more than a needless merger, since it breaks up a table of fields
#: Tokens of each sort, for a frame as rich as a commercial site's. It changes no page's template.
_RICH_FRAME = np.array([150, 20, 1, 8, 0], np.float32)
_RICH_SHARE = 0.1


class Pair(NamedTuple):
    measures: Points
    are_two: bool
    weight: float  # the share of a kind that a wrong decision would misplace
    site: str


def tuning_sites(folder: Path) -> dict[tuple[str, str], LabelledPages]:
    """By site and draw."""
    sites = {(name, "balanced"): site for name, site in LabelledPages.read("templates").by_site().items()}
    sites["mlbhc.example", "natural"] = LabelledPages.read("whole-site")
    for name in sorted({*SITES, *FAMILIAR} - {*SET_ASIDE}):
        sites |= {(name, draw): LabelledPages.read(name, folder, draw) for draw in ("balanced", "natural")}
    for name, site in LabelledPages.read("extraction/details").by_site().items():
        sites[name, "one kind"] = replace(site, labels=site.sites)
    return sites


def plain_sites() -> Iterator[LabelledPages]:
    """Small sites whose kinds differ by only a few table headers or elements, and others that vary in one kind."""
    draw = random.Random(0)
    optional = [f"<p class=note-{letter}><em>.</em>" for letter in "ghijklmnop"]
    frame = "".join(f"<div class=frame-{letter}><a href=/>Home</a></div>" for letter in "ghijklmnop")
    for own in ("<table><th>{}</table>", "<section class={}></section>"):
        for kinds, marks, pages in (2, 4, 30), (2, 3, 60), (3, 5, 12), (4, 2, 40), (3, 3, 8):
            triples = []
            for kind in "wxyz"[:kinds] * pages:
                content = "".join(draw.sample(optional, 2)) * (pages > 20)
                fixed = "".join(own.format(kind + letter) for letter in "ghijk"[:marks])
                triples.append((f"<title>A site</title>{frame}<main>{fixed}{content}</main>", "plain", kind))
            yield LabelledPages.of(triples)
    comments = "<section class=comments><div class=comment><div class=who>A reader</div></div></section>"
    for pages in (30, 120, 400):
        articles = [html_of("article", number) for number in range(pages)]
        yield LabelledPages.of((page, "plain", "article") for page in articles)
        yield LabelledPages.of(
            (page + comments * (n % 2), "plain", "article") for n, page in enumerate(articles)
        )
    yield LabelledPages.of((html_of("listing") + block, "plain", "article") for block in CONTENT * 20)


def parts_of(site: LabelledPages, draw: np.random.Generator) -> Iterator[LabelledPages]:
    """Sites that might have been: of one kind, of two kinds in any proportion, or crawled only a little."""
    kinds = list(site.kinds().values())
    if len(kinds) > 1:
        yield from (site[rows[:200]] for rows in kinds if len(rows) >= 30)
    for _ in range(min(3, len(kinds) - 1)):
        first, second = (kinds[at] for at in draw.permutation(len(kinds))[:2])
        yield site[np.concatenate([first[:100], second[: draw.choice([5, 10, 30, 100])]])]
    yield site[draw.permutation(len(site))[:40]]


def groupings(search: Search, truth: Labels) -> Iterator[Labels]:
    """Those that the search passes through, the true one, and that with each kind split where it best can be."""
    small = search.small_groups()
    found = search.templates(small)
    yield from (small, search.merged(small, 2 * found.max() + 3), found, truth)
    for whole in (found, truth):
        halves = 2 * whole
        for rows in members_by_label(whole).values():
            halves[rows] += search.best_split(rows)[1]
        yield halves


def pairs_in(site: LabelledPages, name: str, weight: float, coefficients: Points) -> Iterator[Pair]:
    site = site[np.concatenate([at_most(_MOST_OF_A_KIND, rows) for rows in site.kinds().values()])]
    kinds = np.unique(site.labels, return_inverse=True)[1]
    kind_sizes = np.bincount(kinds)
    for rows in members_by_label(families_of(site.bits)).values():
        search = Search(TokenTable.of(site.bits[rows], list(site.wordings[rows])), coefficients)
        plain, seen = search.comparison, set()
        rich = replace(plain, sorts=plain.sorts + np.outer(plain.counts == len(rows), _RICH_FRAME))
        for groups in groupings(search, kinds[rows]):
            members = list(members_by_label(groups).values())
            if len(members) < 2:
                continue
            counts, sizes = search.table.counts(groups)
            a, b = np.array(list(combinations(range(len(sizes)), 2))).T
            measures = plain.measures(counts[a], sizes[a], counts[b], sizes[b])
            # Only a group's two likeliest partners are ever in question.
            order = np.argsort(measures @ coefficients)
            nearest = {at for g in range(len(sizes)) for at in order[(a[order] == g) | (b[order] == g)][:2]}
            for at in sorted(nearest):
                sides = members[a[at]], members[b[at]]
                if (key := frozenset(side.tobytes() for side in sides)) in seen:
                    continue
                seen.add(key)
                mix = np.array([np.bincount(kinds[rows[side]], minlength=len(kind_sizes)) for side in sides])
                alike = (mix[0] / mix[0].sum()) @ (mix[1] / mix[1].sum())
                if not 0.15 < alike < 0.7:  # mixed groups have no right answer
                    stake = weight * (mix / kind_sizes).max(axis=1).min() / np.sqrt(len(kind_sizes))
                    one, other = a[[at]], b[[at]]
                    framed = rich.measures(counts[one], sizes[one], counts[other], sizes[other])[0]
                    yield Pair(measures[at], alike < 0.5, stake * (1 - _RICH_SHARE), name)
                    yield Pair(framed, alike < 0.5, stake * _RICH_SHARE, name)


def likeliest(pairs: list[Pair]) -> Points:
    signed = np.array([pair.measures * (1 if pair.are_two else -1) for pair in pairs])
    weights = np.array([pair.weight * (1 if pair.are_two else _NEEDLESS_SPLIT) for pair in pairs])

    def loss(coefficients: Points) -> tuple[float, Points]:
        right = expit(signed @ coefficients)
        slope = -signed.T @ (weights * right * (1 - right) / (right + _MISLABELLED))
        cost = -weights @ np.log(right + _MISLABELLED)
        return cost + _PRIOR * coefficients @ coefficients, slope + 2 * _PRIOR * coefficients

    return np.asarray(minimize(loss, COEFFICIENTS, jac=True, method="L-BFGS-B").x)


def all_pairs(sites: dict[tuple[str, str], LabelledPages]) -> list[Pair]:
    draw = np.random.default_rng(0)
    cases = [(site, "plain", _PART_WEIGHT) for site in plain_sites()]
    for (name, form), site in sites.items():
        cases.append((site, name, _PART_WEIGHT if form == "one kind" else 1))
        cases += [(part, name, _PART_WEIGHT) for part in parts_of(site, draw)]
    return [pair for case in cases for pair in pairs_in(*case, COEFFICIENTS)]


def main(sites: dict[tuple[str, str], LabelledPages]) -> None:
    pairs = all_pairs(sites)
    print(f"Coefficients from {len(pairs):,} pairs of groups: {likeliest(pairs).round(2).tolist()}")
    scores: dict[str, dict[str, float]] = {}
    for (name, form), site in sites.items():
        found = site.templates(coefficients=likeliest([pair for pair in pairs if pair.site != name]))
        score = site.f1_by_kind(found) if form == "natural" else site.score(found).accuracy
        scores.setdefault(form, {})[name] = score
    for form, by_site in scores.items():
        lowest = ", ".join(f"{name} {score:.2f}" for name, score in by_site.items() if score < 0.97)
        print(f"{form}, each site left out: {np.mean(list(by_site.values())):.3f} ({lowest})")


if __name__ == "__main__":
    main(tuning_sites(Path(sys.argv[1])))
