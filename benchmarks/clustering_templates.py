"""How well templates are found from HTML alone, on real labelled pages.

python -m benchmarks.clustering_templates
"""

import gzip
import json
import tempfile
from collections.abc import Callable, Iterator
from itertools import permutations, product
from pathlib import Path

import numpy as np
from selectolax.lexbor import LexborHTMLParser

import pagekin
from analysis.arrays import Labels
from analysis.clustering.clusterers import Parameters
from analysis.clustering.sites import find_sites
from analysis.clustering.template_evidence import Evidence
from analysis.clustering.templates import find_templates
from benchmarks.labelled_pages import DATA, LabelledPages
from benchmarks.reference_web import MANUALS
from crawler.importing import Document, add_documents

METHODS: dict[str, Callable[[LabelledPages], Labels]] = {
    "default": lambda site: find_templates(site.bits).labels,
    "k-means, k given": lambda site: site.cluster("kmeans", "structure", Parameters(k=len(site.kinds()))),
    "HDBSCAN": lambda site: site.cluster("hdbscan", "structure", Parameters()),
    "tags10 k-means": lambda site: site.cluster("kmeans", "tags10", Parameters(k=len(site.kinds()))),
}
JAVADOC_KINDS = ("package-summary", "package-tree", "package-use", "module-summary")


def print_by_site(sites: dict[str, LabelledPages]) -> None:
    scores = np.array(
        [[site.score(run(site)).accuracy for run in METHODS.values()] for site in sites.values()]
    )
    print("| Site | " + " | ".join(METHODS) + " |\n" + "| --- " * (len(METHODS) + 1) + "|")
    for name, row in zip([*sites, "mean"], [*scores, scores.mean(axis=0)], strict=True):
        print(f"| {name} | " + " | ".join(f"{100 * score:.1f}" for score in row) + " |")


def leave_one_site_out(sites: list[LabelledPages]) -> str:
    """Choose the rule's constants on all sites but one, and score that one. Ties share the score."""
    grid = product((0.1, 0.2, 0.3, 0.4), (0.4, 0.6, 0.9), (0.1, 0.25, 0.4), (0.06, 0.125, 0.25))
    scores = np.array(
        [
            [
                site.score(find_templates(site.bits, evidence=Evidence(*values)).labels).accuracy
                for site in sites
            ]
            for values in grid
        ]
    )
    others = scores.sum(axis=1, keepdims=True) - scores
    held_out = [scores[others[:, n] >= others[:, n].max() - 1e-9, n].mean() for n in range(len(sites))]
    means = scores.mean(axis=1)
    return f"{np.mean(held_out):.1%} (all {len(scores)} settings: {means.min():.1%} to {means.max():.1%})"


def one_cluster(sites: list[LabelledPages]) -> str:
    found = [
        find_templates(site.bits[rows]).labels.max() + 1 for site in sites for rows in site.kinds().values()
    ]
    return f"{found.count(1)} of {len(found)} kinds"


def rare_kinds(sites: list[LabelledPages], common: int) -> str:
    """A rare kind is found when one cluster holds at least 8 of its 10 pages, and at most 2 others."""
    found = []
    for site in sites:
        for many, few in permutations(site.kinds().values(), 2):
            if len(many) >= common:
                labels = find_templates(site.bits[np.concatenate([many[:common], few[:10]])]).labels
                rare, rest = labels[common:], labels[:common]
                found.append(any((rare == c).sum() >= 8 and (rest == c).sum() <= 2 for c in set(rare) - {-1}))
    return f"{sum(found)} of {len(found)} pairs of kinds"


def javadoc_pages() -> Iterator[tuple[str, str, str]]:
    """Up to 1,000 pages of each kind, which the file's name gives."""
    files: dict[str, list[Path]] = {}
    for path in sorted(Path(MANUALS["java"][1]).glob("*/**/*.html")):
        if path.stem in JAVADOC_KINDS:
            files.setdefault(path.stem, []).append(path)
        elif path.stem[0].isupper() and path.parent.name != "doc-files":
            files.setdefault("class-use" if path.parent.name == "class-use" else "class", []).append(path)
    for kind, paths in files.items():
        for at in np.random.default_rng(0).permutation(len(paths))[:1000]:
            yield paths[at].read_text(errors="replace"), "javadoc", kind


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
        (bool(LexborHTMLParser(page["html"]).css_first(cluster.selector.text)), one.cluster == cluster)
        for one, page in zip(placed, new, strict=True)
        for cluster in result.clusters
        if cluster.host == page["site"] and cluster.selector
    ]
    matched, inside = np.array(outcomes).T
    print(
        f"Selectors run on them: precision {inside[matched].mean():.1%}, coverage {matched[inside].mean():.1%}"
    )


def main() -> None:
    templates, genres = LabelledPages.read("templates"), LabelledPages.read("genres")
    print_by_site(templates.by_site())
    sites = list(templates.by_site().values())
    mixed = find_templates(templates.bits).labels
    apart = [site.score(mixed[templates.sites == site.sites[0]]).accuracy for site in sites]
    print(f"\nDefault, all sites under one host: {np.mean(apart):.1%}")
    print(f"Default, leaving one site out: {leave_one_site_out(sites)}")
    by_site = genres.score(find_sites(genres.bits, np.arange(len(genres))).labels, by_site=True)
    print(f"Genres against site, --level site: {by_site.accuracy:.2%}")
    print(
        f"Genres, k-means, k = 3: {genres.score(genres.cluster('kmeans', 'structure', Parameters(k=3))).accuracy:.1%}"
    )
    print(f"One kind alone gives one cluster: {one_cluster(sites)}")
    print(f"10 pages found beside 100: {rare_kinds(sites, 100)}")
    if javadoc := list(javadoc_pages()):
        print(f"10 pages found beside 1,000, Javadoc: {rare_kinds([LabelledPages.of(javadoc)], 1000)}")
    with tempfile.TemporaryDirectory() as folder:
        selectors_and_classify(Path(folder))


if __name__ == "__main__":
    main()
