"""The published tag-ratio experiment, repeated on pages of the same shape, beside pagekin's default.

python -m benchmarks.clustering
"""

import numpy as np

from analysis.arrays import Labels
from analysis.clustering.clusterers import Parameters
from analysis.clustering.sites import find_sites
from benchmarks.labelled_pages import LabelledPages
from pagekin._clustering.study import PUBLISHED

DRAWS = 5


def measure(pages: LabelledPages, tags: str, eps: float, min_points: int) -> list[float]:
    def accuracy(clusters: Labels) -> float:
        return pages.score(clusters).accuracy

    dbscan = pages.score(pages.cluster("dbscan", tags, Parameters(eps=eps, min_points=min_points)))
    return [
        accuracy(pages.cluster("kmeans", "tags5", Parameters(k=3))),
        accuracy(pages.cluster("kmeans", "structure", Parameters(k=3))),
        dbscan.weka_accuracy,
        dbscan.noise_share,
        dbscan.accuracy,
        pages.score(find_sites(pages.bits, np.arange(len(pages))).labels, by_site=True).accuracy,
    ]


def main() -> None:
    genres = LabelledPages.read("genres")
    random = np.random.default_rng(0)
    kmeans = ["| Pages | Published | tags5 | structure |", "| --- " * 4 + "|"]
    dbscan = [
        "| Pages | Published: Weka accuracy | accuracy | Tag ratios: Weka accuracy | noise | accuracy "
        "| Default, `--level site`, against sites |",
        "| --- " * 7 + "|",
    ]
    for size, tags, eps, min_points, published_kmeans, published_weka, published_accuracy in PUBLISHED:
        draws = [random.permutation(len(genres))[:size] for _ in range(DRAWS if size < len(genres) else 1)]
        means = np.mean([measure(genres[np.sort(rows)], tags, eps, min_points) for rows in draws], axis=0)
        for table, shares in (
            (kmeans, [published_kmeans, *means[:2]]),
            (dbscan, [published_weka, published_accuracy, *means[2:]]),
        ):
            table.append(f"| {size:,} | " + " | ".join(f"{100 * share:.2f}" for share in shares) + " |")
    print(f"Percent; smaller sizes are the mean of {DRAWS} random draws. Accuracy counts noise as wrong.")
    print("\nk-means, k = 3, against genres\n", *kmeans, "\nDBSCAN, against genres\n", *dbscan, sep="\n")


if __name__ == "__main__":
    main()
