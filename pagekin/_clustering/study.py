"""The published tag-ratio experiment, repeated on a workspace's labelled pages."""

from dataclasses import dataclass
from pathlib import Path

from analysis.clustering.evaluation import ClusterEvaluation, evaluate_clusters
from analysis.clustering.subsets import in_proportion
from analysis.errors import UsageError
from analysis.progress import Progress, no_progress
from crawler.storage.workspace import Workspace
from pagekin._clustering.fitting import fit_pages
from pagekin._clustering.options import Options
from pagekin._clustering.running import urls_and_classes
from pagekin._defaults import WORKSPACE, StrPath

#: Pages; DBSCAN's tags, eps and points; the accuracy of k-means, and DBSCAN's Weka accuracy and accuracy. The
#: three tags of the largest run were not named, so the first three of tags5 stand in.
PUBLISHED = (
    (210, "tags10", 0.4, 10, 0.9095, 0.9429, 0.7762),
    (628, "tags10", 0.29, 15, 0.9094, 0.9126, 0.7981),
    (3939, "button,a,noscript", 0.08, 19, 0.8855, 0.8880, 0.871),
)


@dataclass(frozen=True)
class StudyRow:
    pages: int
    #: The options of `pagekin cluster` that repeat this run.
    options: str
    evaluation: ClusterEvaluation
    published_accuracy: float
    published_weka_accuracy: float


def tag_ratio_study(
    *,
    workspace: StrPath = WORKSPACE,
    labels: StrPath | None = None,
    seed: int = 0,
    progress: Progress = no_progress,
) -> tuple[StudyRow, ...]:
    """Run k-means and DBSCAN with the published settings, on 210, 628 and 3,939 pages or as many as there are.

    k is the number of classes. Nothing is stored.
    """
    table = []
    with Workspace.open(Path(workspace)) as opened:
        urls, classes = urls_and_classes(opened, labels)
        if (k := len(set(classes) - {None})) < 2:
            raise UsageError(
                "The study needs pages of two classes or more: give --labels FILE, or --labels host."
            )
        for size, tags, eps, min_points, by_kmeans, by_weka, by_dbscan in PUBLISHED:
            chosen = in_proportion(classes, size, seed).tolist()
            kmeans = Options("kmeans", features="tags5", k=k, seed=seed)
            dbscan = Options("dbscan", features=tags, eps=eps, min_points=min_points, seed=seed)
            for options, written, published in (
                (kmeans, f"--features tags5 -k {k}", (by_kmeans, by_kmeans)),
                (dbscan, f"--features {tags} --eps {eps} --min-points {min_points}", (by_dbscan, by_weka)),
            ):
                options = options.resolved(has_pages=True)
                fitted = fit_pages(
                    opened, opened.rows()[chosen], [urls[at] for at in chosen], options, progress
                )
                if evaluation := evaluate_clusters([classes[at] for at in chosen], fitted.fit.labels):
                    written = f"--sample {len(chosen)} {written}" + f" --seed {seed}" * bool(seed)
                    table.append(StudyRow(len(chosen), written, evaluation, *published))
            if size >= len(urls):
                break
    return tuple(table)
