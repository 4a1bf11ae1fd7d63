"""How well templates are found from HTML alone, on real labelled pages.

python -m benchmarks.clustering_templates [FOLDER]

With the FOLDER of benchmarks.labelled_sites, it scores the sites that were set aside, and nothing else.
"""

import gzip
import json
import sys
import tempfile
from collections.abc import Callable
from itertools import permutations
from pathlib import Path

import numpy as np

import pagekin
from analysis.arrays import Labels
from analysis.clustering.clusterers import Parameters
from analysis.clustering.sites import find_sites
from analysis.page import Page
from benchmarks.labelled_pages import DATA, LabelledPages
from benchmarks.labelled_sites import SET_ASIDE
from crawler.importing import Document, add_documents

METHODS: dict[str, Callable[[LabelledPages], Labels]] = {
    "default": LabelledPages.templates,
    "-k": LabelledPages.with_k_given,
    "plain k-means": lambda site: site.cluster("kmeans", "structure", Parameters(k=len(site.kinds()))),
    "HDBSCAN": lambda site: site.cluster("hdbscan", "structure", Parameters()),
    "tags10 k-means": lambda site: site.cluster("kmeans", "tags10", Parameters(k=len(site.kinds()))),
}


def print_by_site(sites: dict[str, LabelledPages], score: Callable[[LabelledPages, Labels], float]) -> None:
    scores = np.array([[score(site, run(site)) for run in METHODS.values()] for site in sites.values()])
    print("| Site | " + " | ".join(METHODS) + " |\n" + "| --- " * (len(METHODS) + 1) + "|")
    for name, row in zip([*sites, "mean"], [*scores, scores.mean(axis=0)], strict=True):
        print(f"| {name} | " + " | ".join(f"{100 * score:.1f}" for score in row) + " |")


def accuracy(site: LabelledPages, clusters: Labels) -> float:
    return site.score(clusters).accuracy


def one_cluster(sites: list[LabelledPages]) -> str:
    found = [site[rows].templates().max() + 1 for site in sites for rows in site.kinds().values()]
    return f"{found.count(1)} of {len(found)} kinds"


def rare_kinds(sites: list[LabelledPages], common: int) -> str:
    """A rare kind is found when one cluster holds at least 8 of its 10 pages, and at most 2 others."""
    found = []
    for site in sites:
        for many, few in permutations(site.kinds().values(), 2):
            if len(many) >= common:
                labels = site[np.concatenate([many[:common], few[:10]])].templates()
                rare, rest = labels[common:], labels[:common]
                found.append(any((rare == c).sum() >= 8 and (rest == c).sum() <= 2 for c in set(rare) - {-1}))
    return f"{sum(found)} of {len(found)} pairs of kinds"


def selectors_and_classify(folder: Path) -> None:
    """On a workspace of two thirds of each site: the other third is new to the selectors and to `classify`."""
    with gzip.open(DATA / "pages" / "templates.jsonl.gz") as lines:
        pages = [json.loads(line) for line in lines]
    known = [page for number, page in enumerate(pages) if number % 3]
    new = pages[::3]
    urls = [f"http://{page['site']}/{number}" for number, page in enumerate(known)]
    add_documents(folder / "w", (Document(u, p["html"].encode()) for u, p in zip(urls, known, strict=True)))
    result = pagekin.cluster(workspace=folder / "w")
    for number, page in enumerate(new):
        (folder / f"{number}.html").write_text(page["html"], "utf-8")
    placed = pagekin.classify([folder / f"{n}.html" for n in range(len(new))], workspace=folder / "w")
    kinds = np.array([f"{page['site']} {page['label']}" for page in known])
    commonest = {
        c.id: max(set(own := list(kinds[result.labels == c.id])), key=own.count) for c in result.clusters
    }
    right = [
        bool(one.cluster) and commonest[one.cluster.id] == f"{page['site']} {page['label']}"  # type: ignore[union-attr]
        for one, page in zip(placed, new, strict=True)
    ]
    none = np.mean([one.cluster is None for one in placed])
    print(f"classify, {len(new)} new pages: {np.mean(right):.1%} right, {none:.1%} placed nowhere")
    outcomes = [
        (bool(Page.from_html(page["html"], "").css(cluster.selector.text)), one.cluster == cluster)
        for one, page in zip(placed, new, strict=True)
        for cluster in result.clusters
        if cluster.host == page["site"] and cluster.selector
    ]
    matched, inside = np.array(outcomes).T
    print(
        f"Selectors run on them: precision {inside[matched].mean():.1%}, coverage {matched[inside].mean():.1%}"
    )


def set_aside(folder: Path) -> None:
    for draw, title, score in (
        ("balanced", "Accuracy", accuracy),
        ("natural", "F1 by kind", LabelledPages.f1_by_kind),
    ):
        print(f"\n{title}, on the {draw} draw")
        print_by_site({name: LabelledPages.read(name, folder, draw) for name in SET_ASIDE}, score)
        addressed = (LabelledPages.read(name, folder, draw, with_urls=True) for name in SET_ASIDE)
        scores = [100 * score(site, site.templates()) for site in addressed]
        print(f"The default with URLs, as in a crawl: {np.round(scores, 1)}, mean {np.mean(scores):.1f}")


def main() -> None:
    templates, genres = LabelledPages.read("templates"), LabelledPages.read("genres")
    print_by_site(templates.by_site(), accuracy)
    sites = list(templates.by_site().values())
    mixed = templates.templates()
    apart = [site.score(mixed[templates.sites == site.sites[0]]).accuracy for site in sites]
    print(f"\nDefault, all sites under one host: {np.mean(apart):.1%}")
    whole = LabelledPages.read("whole-site")
    print(f"The whole baseball league, F1 by kind: {whole.f1_by_kind(whole.templates()):.3f}")
    by_site = genres.score(find_sites(genres.bits, np.arange(len(genres))).labels, by_site=True)
    print(f"Genres against site, --level site: {by_site.accuracy:.2%}")
    print(
        f"Genres, k-means, k = 3: {genres.score(genres.cluster('kmeans', 'structure', Parameters(k=3))).accuracy:.1%}"
    )
    print(f"One kind alone gives one cluster: {one_cluster(sites)}")
    print(f"10 pages found beside 100: {rare_kinds(sites, 100)}")
    with tempfile.TemporaryDirectory() as folder:
        selectors_and_classify(Path(folder))


if __name__ == "__main__":
    set_aside(Path(sys.argv[1])) if sys.argv[1:] else main()
