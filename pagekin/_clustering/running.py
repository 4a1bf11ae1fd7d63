"""`cluster`: from options to a stored, described and evaluated clustering."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass, replace
from pathlib import Path

import numpy as np

from analysis.arrays import NOISE, Indices, Labels, members_by_label
from analysis.clustering.dbscan import k_distances
from analysis.clustering.describing import EXACT_PATTERN_PAGES, Pages, describe_clusters
from analysis.clustering.evaluation import evaluate_clusters
from analysis.clustering.subsets import in_proportion
from analysis.clustering.tag_ratios import chosen_tags, listed_names
from analysis.errors import UsageError
from analysis.phrases import counted
from analysis.progress import Progress, no_progress
from crawler.storage.workspace import Workspace
from pagekin._clustering.continuity import with_stable_ids
from pagekin._clustering.fitting import Columns, Fitted, fit_pages, fit_points, tag_columns
from pagekin._clustering.label_files import Classes, classes_of
from pagekin._clustering.options import AUTO, STRUCTURE, Options
from pagekin._clustering.plots import plot_format, plot_k_distances
from pagekin._clustering.results import Cluster, Clustering
from pagekin._clustering.scatter import DRAWN_PAGES, plot_scatter
from pagekin._clustering.spaces import prepared, ranked_columns
from pagekin._clustering.stored import new_clustering
from pagekin._clustering.user_names import save_with_names
from pagekin._clustering.vector_files import read_vectors
from pagekin._defaults import WORKSPACE, StrPath
from pagekin._output_files import open_output, write_csv

_LISTED_OUTLIERS = 1000
_NOT_CSV = (".arff", ".npy", ".json", ".jsonl", ".xlsx", ".gz")


def cluster(
    *,
    workspace: StrPath = WORKSPACE,
    method: str = AUTO,
    level: str = "template",
    features: str = STRUCTURE,
    k: int | None = None,
    eps: float | None = None,
    min_points: int | None = None,
    seed: int = 0,
    init: str = "kmeans++",
    restarts: int = 10,
    scale: bool = True,
    select: int | None = None,
    project: str | None = None,
    dimensions: int | None = None,
    labels: StrPath | None = None,
    vectors: StrPath | None = None,
    output: StrPath | None = None,
    plot: StrPath | None = None,
    scatter: StrPath | None = None,
    axes: str | None = None,
    sample: int | None = None,
    progress: Progress = no_progress,
) -> Clustering:
    """Group a workspace's pages by structure, and keep the result as its clustering.

    With no options it finds each site's templates. The options are those of `pagekin cluster`. With
    `vectors` it clusters the rows of that file instead, and touches no workspace. The result of a `sample`
    is not kept.
    """
    options = Options(
        method, level, features, k, eps, min_points, seed, init, restarts, scale, select, project, dimensions
    ).resolved(has_pages=vectors is None)
    _check_output(output, inputs=(labels, vectors))
    run = _Run(options, labels, sample, _Pictures(plot, scatter, axes).checked(options), progress)
    if vectors is not None:
        result = run.on_vectors(vectors)
    else:
        with Workspace.open(Path(workspace)) as opened:
            result = run.on_pages(opened)
    if output is not None:
        run.write(output, result)
    return result


def draft_labels(workspace: Workspace, progress: Progress) -> Labels:
    """The default method's cluster for each row. It is neither described nor kept."""
    rows, urls = workspace.rows(), [page.url for page in workspace.pages()]
    labels = np.full(workspace.row_count, NOISE)
    labels[rows] = fit_pages(workspace, rows, urls, Options().resolved(has_pages=True), progress).fit.labels
    return labels


def urls_and_classes(workspace: Workspace, labels: StrPath | None) -> tuple[list[str], Classes]:
    workspace.require_pages()
    urls: list[str] = []
    own: Classes = []
    for page in workspace.pages():
        urls.append(page.url)
        own.append(page.label or None)
    return urls, classes_of(urls, own, labels)


def _check_output(output: StrPath | None, inputs: Sequence[StrPath | None]) -> None:
    if output is not None and (str(output) == "-" or Path(output).suffix.lower() in _NOT_CSV):
        raise UsageError(
            "--output writes plain CSV to a file: end its name in .csv, or use `pagekin export clusters`."
        )
    if output is not None and Path(output).resolve() in [Path(path).resolve() for path in inputs if path]:
        raise UsageError(f"--output would overwrite the input {output}: choose another name.")


@dataclass(frozen=True)
class _Pictures:
    plot: StrPath | None
    scatter: StrPath | None
    axes: str | None

    def checked(self, options: Options) -> "_Pictures":
        if self.plot is not None:
            plot_format(self.plot)
            if options.method != "dbscan":
                raise UsageError(
                    "--plot draws DBSCAN's k-distance curve: add --method dbscan, or use --scatter."
                )
        if self.scatter is not None:
            plot_format(self.scatter, "--scatter")
        if self.axes is not None and (self.scatter is None or len(listed_names(self.axes)) != 2):
            raise UsageError(
                "--axes names the two tags or columns of a plot, as in --scatter pages.png --axes a,img."
            )
        return self


class _Run:
    def __init__(
        self,
        options: Options,
        labels: StrPath | None,
        sample: int | None,
        pictures: _Pictures,
        progress: Progress,
    ) -> None:
        if sample is not None and sample < 1:
            raise UsageError(f"--sample is {sample}: make it 1 or more.")
        self._options, self._labels, self._sample = options, labels, sample
        self._pictures, self._progress = pictures, progress
        self._notes: list[str] = []
        self._urls: list[str] | None = None
        self._classes: Classes = []
        self._chosen: Indices = np.empty(0, np.int64)  # the positions in the input

    def on_pages(self, workspace: Workspace) -> Clustering:
        if self._options.features != STRUCTURE:
            chosen_tags(self._options.features)
        self._urls, self._classes = urls_and_classes(workspace, self._labels)
        rows, axes = workspace.rows()[self._choose()], self._pictures.axes
        urls, plotted = self._urls, tag_columns(workspace, rows, axes) if axes else None
        if self._options.select:
            self._select(tag_columns(workspace, rows, self._options.features))
        options = self._options
        fitted = fit_pages(workspace, rows, urls, options, self._progress)
        labels = (
            fitted.fit.labels
            if self._sample
            else with_stable_ids(workspace, urls, fitted.fit.labels, options)
        )
        fitted = replace(fitted, fit=replace(fitted.fit, labels=labels))
        pages = Pages(
            urls, rows, workspace.structure(), lambda at: map(workspace.parsed, workspace.pages(at))
        )
        clusters = describe_clusters(
            pages, labels, self._progress, by_host=options.finds_templates, are_sites=options.level == "site"
        )
        if len(urls) > EXACT_PATTERN_PAGES:
            self._notes.append(f"URL patterns are measured on up to {EXACT_PATTERN_PAGES:,} pages of a host.")
        if self._sample:
            self._notes.append(
                "The workspace keeps the clustering that it had, since this one is of a sample."
            )
        result = self._result(fitted, clusters)
        self._draw_curve(fitted)
        if not self._sample:
            result = save_with_names(workspace, new_clustering(workspace, result, asdict(options))).result
        self._draw_scatter(result, fitted, plotted)
        return result

    def on_vectors(self, path: StrPath) -> Clustering:
        features = self._options.features
        table = read_vectors(path, None if features == STRUCTURE else listed_names(features))
        self._urls, self._classes = table.names, table.classes
        self._notes += table.notes
        if self._labels is not None:
            names = table.names or [str(number) for number in range(1, len(table.points) + 1)]
            self._classes = classes_of(names, table.classes, self._labels)
        chosen, axes = self._choose(), self._pictures.axes
        points, count = table.points[chosen] if self._sample else table.points, len(table.columns)
        columns, plotted = Columns(table.columns, points.__getitem__), None
        if axes:
            both = read_vectors(path, listed_names(axes))
            plotted = Columns(both.columns, both.points[chosen].__getitem__)
        self._options = replace(self._options, features=counted(count, "column"))
        if self._options.select:
            best = self._select(columns)
            points = points[:, [table.columns.index(name) for name in best]]
            columns = Columns(best, points.__getitem__)
        fitted = fit_points(prepared(points, self._options)[0], columns, self._options, self._progress)
        members = members_by_label(fitted.fit.labels)
        result = self._result(fitted, [Cluster(n, f"cluster {n}", len(rows)) for n, rows in members.items()])
        self._draw_curve(fitted)
        self._draw_scatter(result, fitted, plotted)
        return result

    def write(self, path: StrPath, result: Clustering) -> None:
        names = {cluster.id: cluster.name for cluster in result.clusters}
        width = 3 if result.evaluation is None else 4
        columns = ["url" if self._urls else "row", "cluster", "name", "label"]
        pages = zip(
            self._urls or (self._chosen + 1).tolist(), result.labels.tolist(), self._classes, strict=True
        )
        rows = ([key, label, names.get(label), known][:width] for key, label, known in pages)
        with open_output(path, binary=True) as file:
            write_csv(columns[:width], rows, file)

    def _choose(self) -> Indices:
        count = len(self._classes)
        self._chosen = chosen = in_proportion(self._classes, self._sample or count, self._options.seed)
        if len(chosen) < count:
            self._classes = [self._classes[at] for at in chosen]
            self._urls = self._urls and [self._urls[at] for at in chosen]
            how = "in proportion to the classes" if any(self._classes) else "at random"
            self._notes.append(
                f"{len(chosen):,} of the {count:,} pages were drawn, {how}; --seed draws others."
            )
        return chosen

    def _select(self, columns: Columns) -> list[str]:
        ranked = ranked_columns(columns.at, tuple(columns.names), self._classes)
        best = [score.name for score in ranked[: self._options.select]]
        self._options = replace(self._options, features=",".join(best))
        if ranked[0].mutual_information is not None:
            self._notes.append(
                "--select used the labels, so the accuracy is higher than new pages would give."
            )
        return best

    def _draw_curve(self, fitted: Fitted) -> None:
        if self._pictures.plot is not None:
            figures, points = fitted.fit.figures, fitted.points_at(np.arange(len(self._chosen)))
            min_points = int(figures["min points"])
            plot_k_distances(self._pictures.plot, k_distances(points, min_points), figures["eps"], min_points)

    def _draw_scatter(self, result: Clustering, fitted: Fitted, axes: Columns | None) -> None:
        if self._pictures.scatter is not None:
            plot_scatter(self._pictures.scatter, result, self._classes, fitted, axes)

    def _result(self, fitted: Fitted, clusters: list[Cluster]) -> Clustering:
        fit, method = fitted.fit, self._options.algorithm
        if fitted.columns and method in ("kmeans", "kmedians"):
            centroids = fitted.columns.centroids(fit.labels, medians=method == "kmedians")
            clusters = [replace(cluster, centroid=centroids[cluster.id]) for cluster in clusters]
        if self._pictures.scatter is not None and len(fit.labels) > DRAWN_PAGES:
            self._notes.append(f"The scatter plot shows a random {DRAWN_PAGES:,} of the pages.")
        outliers = np.flatnonzero(fit.labels == NOISE)
        listed = outliers[:_LISTED_OUTLIERS].tolist()
        return Clustering(
            method=method,
            level=self._options.level,
            features=self._options.features,
            pages=len(fit.labels),
            clusters=tuple(clusters),
            noise=len(outliers),
            outliers=tuple(self._urls[at] if self._urls else f"row {self._chosen[at] + 1}" for at in listed),
            labels=fit.labels,
            figures=fit.figures,
            silhouette=fitted.silhouette(),
            evaluation=evaluate_clusters(self._classes, fit.labels),
            notes=(*self._notes, *fit.notes),
        )
