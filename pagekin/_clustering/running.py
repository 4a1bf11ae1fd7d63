"""`cluster`: from options to a stored, described and evaluated clustering."""

from collections.abc import Sequence
from dataclasses import asdict, replace
from pathlib import Path

import numpy as np

from analysis.arrays import NOISE, Indices, Labels, Points, at_most, members_by_label
from analysis.clustering.clusterers import CLUSTERERS, Fit
from analysis.clustering.dbscan import k_distances
from analysis.clustering.describing import EXACT_PATTERN_PAGES, Pages, describe_clusters, host_numbers
from analysis.clustering.evaluation import SILHOUETTE_POINTS, evaluate_clusters, silhouette
from analysis.clustering.feature_scores import FeatureScore
from analysis.clustering.sites import find_sites
from analysis.clustering.structure_bits import used_columns, weighted_points
from analysis.clustering.tag_ratios import chosen_tags, listed_names, tag_ratios
from analysis.clustering.templates import Templates, find_templates
from analysis.errors import UsageError
from analysis.progress import Progress, no_progress
from crawler.storage.workspace import Workspace
from pagekin._clustering.continuity import save_with_names, with_stable_ids
from pagekin._clustering.label_files import Classes, classes_of
from pagekin._clustering.options import AUTO, STRUCTURE, Options
from pagekin._clustering.plots import plot_format, plot_k_distances
from pagekin._clustering.results import Cluster, Clustering
from pagekin._clustering.spaces import page_space, prepared, ranked_columns
from pagekin._clustering.stored import new_clustering
from pagekin._clustering.vector_files import read_vectors
from pagekin._defaults import WORKSPACE, StrPath
from pagekin._output_files import open_output, write_csv

_LISTED_OUTLIERS = 1000
_MOST_TEMPLATES_AS_K = 100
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
    progress: Progress = no_progress,
) -> Clustering:
    """Group a workspace's pages by structure, and keep the result as its clustering.

    With no options it finds each site's templates. The options are those of `pagekin cluster`. With
    `vectors` it clusters the rows of that file instead, and touches no workspace.
    """
    options = Options(
        method, level, features, k, eps, min_points, seed, init, restarts, scale, select, project, dimensions
    ).resolved(has_pages=vectors is None)
    _check_files(options, output, plot, inputs=(labels, vectors))
    run = _Run(options, labels, plot, progress)
    if vectors is not None:
        result = run.on_vectors(vectors)
    else:
        with Workspace.open(Path(workspace)) as opened:
            result = run.on_pages(opened)
    if output is not None:
        run.write(output, result)
    return result


def urls_and_classes(workspace: Workspace, labels: StrPath | None) -> tuple[list[str], Classes]:
    workspace.require_pages()
    urls: list[str] = []
    own: Classes = []
    for page in workspace.pages():
        urls.append(page.url)
        own.append(page.label or None)
    return urls, classes_of(urls, own, labels)


def _check_files(
    options: Options, output: StrPath | None, plot: StrPath | None, inputs: Sequence[StrPath | None]
) -> None:
    if plot is not None:
        plot_format(plot)
        if options.method != "dbscan":
            raise UsageError("--plot draws DBSCAN's k-distance curve: add --method dbscan.")
    if output is not None and (str(output) == "-" or Path(output).suffix.lower() in _NOT_CSV):
        raise UsageError(
            "--output writes plain CSV to a file: end its name in .csv, or use `pagekin export clusters`."
        )
    if output is not None and Path(output).resolve() in [Path(path).resolve() for path in inputs if path]:
        raise UsageError(f"--output would overwrite the input {output}: choose another name.")


class _Run:
    def __init__(
        self, options: Options, labels: StrPath | None, plot: StrPath | None, progress: Progress
    ) -> None:
        self._options, self._labels, self._plot, self._progress = options, labels, plot, progress
        self._notes: list[str] = []
        self._urls: list[str] | None = None
        self._classes: Classes = []

    def on_pages(self, workspace: Workspace) -> Clustering:
        tags = () if self._options.features == STRUCTURE else chosen_tags(self._options.features)
        urls, self._classes = urls_and_classes(workspace, self._labels)
        self._urls, rows = urls, workspace.rows()
        if self._options.select:
            counts = workspace.tag_counts()
            self._select(ranked_columns(lambda at: tag_ratios(counts, rows[at], tags), tags, self._classes))
        fit, score = (
            self._by_default(workspace, urls) if self._options.method == AUTO else self._by_method(workspace)
        )
        labels = with_stable_ids(workspace, urls, fit.labels, self._options)
        pages = Pages(
            urls, rows, workspace.structure(), lambda at: [*map(workspace.html, workspace.pages(at))]
        )
        method, level = self._options.method, self._options.level
        by_host = (method, level) == (AUTO, "template")
        clusters = describe_clusters(
            pages, labels, self._progress, by_host=by_host, are_sites=level == "site"
        )
        if len(urls) > EXACT_PATTERN_PAGES:
            self._notes.append(f"URL patterns are measured on up to {EXACT_PATTERN_PAGES:,} pages of a host.")
        result = self._result(replace(fit, labels=labels), clusters, score)
        return save_with_names(workspace, new_clustering(workspace, result, asdict(self._options))).result

    def on_vectors(self, path: StrPath) -> Clustering:
        features = self._options.features
        table = read_vectors(path, None if features == STRUCTURE else listed_names(features))
        self._urls, self._classes = table.names, table.classes
        self._notes += table.notes
        if self._labels is not None:
            names = table.names or [str(number) for number in range(1, len(table.points) + 1)]
            self._classes = classes_of(names, table.classes, self._labels)
        points, count = table.points, len(table.columns)
        self._options = replace(self._options, features=f"{count} column{'s' * (count > 1)}")
        if self._options.select:
            best = self._select(ranked_columns(points.__getitem__, table.columns, self._classes))
            points = points[:, [table.columns.index(name) for name in best]]
        fit, score = self._fit(prepared(points, self._options)[0], self._options)
        members = members_by_label(fit.labels)
        return self._result(
            fit, [Cluster(n, f"cluster {n}", len(rows)) for n, rows in members.items()], score
        )

    def write(self, path: StrPath, result: Clustering) -> None:
        names = {cluster.id: cluster.name for cluster in result.clusters}
        width = 3 if result.evaluation is None else 4
        columns = ["url" if self._urls else "row", "cluster", "name", "label"]
        pages = zip(
            self._urls or range(1, result.pages + 1), result.labels.tolist(), self._classes, strict=True
        )
        rows = ([key, label, names.get(label), known][:width] for key, label, known in pages)
        with open_output(path, binary=True) as file:
            write_csv(columns[:width], rows, file)

    def _select(self, ranked: list[FeatureScore]) -> list[str]:
        best = [score.name for score in ranked[: self._options.select]]
        self._options = replace(self._options, features=",".join(best))
        if ranked[0].mutual_information is not None:
            self._notes.append(
                "--select used the labels, so the accuracy is higher than new pages would give."
            )
        return best

    def _by_default(self, workspace: Workspace, urls: list[str]) -> tuple[Fit, float | None]:
        found = self._templates_or_sites(workspace, host_numbers(urls)[1])
        if found.sample:
            self._notes.append(
                f"Fitted on a sample of {found.sample:,} pages, which takes in those that fitted no template; "
                f"then all {len(urls):,} were placed."
            )
        scored = self._scored(found.labels)
        bits = np.asarray(workspace.structure()[workspace.rows()[scored]])
        points = weighted_points(bits, used_columns(bits)).astype(np.float64)
        return Fit(found.labels), silhouette(points, found.labels[scored])

    def _templates_or_sites(self, workspace: Workspace, hosts: Labels | None) -> Templates:
        bits, rows, seed = workspace.structure(), workspace.rows(), self._options.seed
        if self._options.level == "site":
            return find_sites(bits, rows, seed=seed, progress=self._progress)
        return find_templates(bits, rows, hosts, seed=seed, progress=self._progress)

    def _by_method(self, workspace: Workspace) -> tuple[Fit, float | None]:
        options = self._options
        if options.features == STRUCTURE and options.method in ("kmeans", "kmedians") and options.k is None:
            found = int(self._templates_or_sites(workspace, None).labels.max()) + 1
            options = replace(options, k=min(max(found, 1), _MOST_TEMPLATES_AS_K))
            self._notes.append(
                f"k = {options.k} is the default method's count of {options.level}s; -k sets another."
            )
        return self._fit(page_space(workspace, workspace.rows(), options).points, options)

    def _fit(self, points: Points, options: Options) -> tuple[Fit, float | None]:
        fit = CLUSTERERS[options.method](points, options.parameters(), self._progress)
        if options.project:
            fit = replace(fit, figures=fit.figures | {f"{options.project} dimensions": points.shape[1]})
        if self._plot is not None:
            min_points = int(fit.figures["min points"])
            plot_k_distances(self._plot, k_distances(points, min_points), fit.figures["eps"], min_points)
        scored = self._scored(fit.labels)
        return fit, silhouette(points[scored], fit.labels[scored])

    def _scored(self, labels: Labels) -> Indices:
        return at_most(SILHOUETTE_POINTS, np.flatnonzero(labels != NOISE))

    def _result(self, fit: Fit, clusters: list[Cluster], score: float | None) -> Clustering:
        outliers = np.flatnonzero(fit.labels == NOISE)
        listed = outliers[:_LISTED_OUTLIERS].tolist()
        return Clustering(
            method=self._options.method,
            level=self._options.level,
            features=self._options.features,
            pages=len(fit.labels),
            clusters=tuple(clusters),
            noise=len(outliers),
            outliers=tuple(self._urls[at] if self._urls else f"row {at + 1}" for at in listed),
            labels=fit.labels,
            figures=fit.figures,
            silhouette=score,
            evaluation=evaluate_clusters(self._classes, fit.labels),
            notes=(*self._notes, *fit.notes),
        )
