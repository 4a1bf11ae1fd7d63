"""`pagekin cluster`, and the tables that show a clustering."""

import json
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

import typer

import pagekin
from pagekin._cli.terminal import (
    DEFAULT_WORKSPACE,
    WorkspaceOption,
    counted,
    plain,
    print_table,
    progress_bar,
    suggest,
    tell,
)

if TYPE_CHECKING:
    from pagekin import Cluster, ClusterEvaluation, Clustering, Match

_SHORT_LIST, _LONG_LIST = 15, 30
_WIDEST_TABLE = 16
_WITHOUT_A_RUN = ("workspace", "show", "rename", "everything", "format")

LabelsOption = Annotated[
    str | None,
    typer.Option(metavar="FILE", help="Known classes: a CSV of URL or pattern and label, or the word host."),
]
FormatOption = Annotated[Literal["table", "json"], typer.Option(help="How to print the result.")]


def _option(metavar: str, help: str, *names: str) -> typer.models.OptionInfo:
    option: typer.models.OptionInfo = typer.Option(*names, metavar=metavar, help=help)
    return option


def cluster(
    context: typer.Context,
    workspace: WorkspaceOption = DEFAULT_WORKSPACE,
    method: Annotated[str, _option("NAME", "auto, kmeans, kmedians, dbscan or hdbscan.")] = "auto",
    level: Annotated[str, _option("NAME", "What to find: template or site.")] = "template",
    features: Annotated[
        str, _option("LIST", "structure, tags, tags20, tags10, tags5, or tags such as a,div,img.")
    ] = "structure",
    k: Annotated[
        int | None, _option("N", "Clusters for k-means or k-medians; chosen if not given.", "-k")
    ] = None,
    eps: Annotated[
        float | None, _option("D", "DBSCAN's radius, after scaling; estimated if not given.")
    ] = None,
    min_points: Annotated[
        int | None,
        _option("N", "Pages within --eps of a core page, itself included; HDBSCAN's smallest cluster."),
    ] = None,
    seed: Annotated[int, _option("N", "The same seed gives the same result.")] = 0,
    init: Annotated[
        str, _option("NAME", "How k-means starts: kmeans++, random, first or spread.")
    ] = "kmeans++",
    restarts: Annotated[int, _option("N", "Runs of k-means, of which the best is kept.")] = 10,
    scale: Annotated[
        bool, typer.Option(help="Scale each column by its minimum and range, as Weka does.")
    ] = True,
    select: Annotated[
        int | None, _option("N", "Use the N best tags, as `pagekin features` ranks them.")
    ] = None,
    project: Annotated[str | None, _option("NAME", "Project the columns first: pca or svd.")] = None,
    dimensions: Annotated[
        int | None, _option("N", "Dimensions to keep; by default 95% of the variance.")
    ] = None,
    labels: LabelsOption = None,
    vectors: Annotated[
        Path | None, _option("FILE", "Cluster a .npy, .arff or .csv file, not a workspace.")
    ] = None,
    output: Annotated[
        Path | None, _option("FILE", "Write each page's cluster as CSV.", "--output", "-o")
    ] = None,
    plot: Annotated[
        Path | None, _option("FILE", "Draw DBSCAN's k-distance curve (.png, .svg or .pdf).")
    ] = None,
    show: Annotated[bool, typer.Option("--show", help="Print the latest clustering; run nothing.")] = False,
    rename: Annotated[tuple[int, str] | None, _option("ID NAME", "Name a cluster; run nothing.")] = None,
    everything: Annotated[bool, typer.Option("--all", help="List every cluster and outlier.")] = False,
    format: FormatOption = "table",
) -> None:
    """Find the page templates, or cluster by another method."""
    if show or rename:
        _refuse_run_options(context, "--rename" if rename else "--show")
        output = plot = vectors = None  # pagekin.toml may give these, for runs
    if rename:
        pagekin.rename_cluster(rename[0], name=rename[1], workspace=workspace)
        tell(f"Cluster {rename[0]} is now called {rename[1]}.")
        suggest("cluster --show", workspace)
        return
    with progress_bar() as progress:
        result = _latest(workspace) if show else pagekin.cluster(
            workspace=workspace, method=method, level=level, features=features, k=k, eps=eps,
            min_points=min_points, seed=seed, init=init, restarts=restarts, scale=scale, select=select,
            project=project, dimensions=dimensions, labels=labels, vectors=vectors, output=output, plot=plot,
            progress=progress,
        )  # fmt: skip
    if format == "json":
        print(json.dumps(asdict(result) | {"labels": result.labels.tolist()}))
    else:
        _print_clustering(result, None if everything else _LONG_LIST)
    for note in result.notes:
        tell(note)
    for written in filter(None, (output, plot)):
        tell(f"Wrote {written}.")
    if vectors is None:
        suggest("report", workspace)
    elif output is None:
        tell("Next: add --output clusters.csv to keep each row's cluster.")


def _refuse_run_options(context: typer.Context, mode: str) -> None:
    for option in context.command.params:
        source = context.get_parameter_source(option.name or "")
        if option.name not in _WITHOUT_A_RUN and source and source.name == "COMMANDLINE":
            other = "; `pagekin export pages` has each page's latest cluster" * (option.name == "output")
            raise pagekin.UsageError(
                f"{mode} runs nothing, so {option.opts[0]} would do nothing: drop one of them{other}."
            )


def _latest(folder: Path) -> "Clustering":
    from crawler.storage.workspace import Workspace
    from pagekin._clustering.stored import required_clustering

    with Workspace.open(folder) as workspace:
        return required_clustering(workspace).result


def print_templates(result: "Clustering", limit: int | None = _SHORT_LIST) -> None:
    """The largest clusters, a line each."""
    noun = result.level if result.method == "auto" else "cluster"
    outliers = f" and {counted(result.noise, 'outlier')}" if result.noise else ""
    print(f"{counted(len(result.clusters), noun)}{outliers} in {counted(result.pages, 'page')}")
    shown = result.clusters[:limit]
    several_hosts = len({cluster.host for cluster in result.clusters}) > 1
    rows = [[c.id, c.size, c.name, *_pattern_cells(c, several_hosts)] for c in shown]
    width = 6 if any(cluster.pattern for cluster in shown) else 3
    columns = ["id", "pages", "name", "URL pattern", "precision", "coverage"]
    if rows:
        print_table(columns[:width], [row[:width] for row in rows], right=columns[4:])
    if rest := result.clusters[len(shown) :]:
        pages = counted(sum(cluster.size for cluster in rest), "page")
        print(f"and {len(rest):,} smaller, with {pages}: `pagekin cluster --show --all` lists them")


def _pattern_cells(cluster: "Cluster", with_host: bool) -> list[str | None]:
    if not (pattern := cluster.pattern):
        return [None] * 3
    host = (cluster.host or "*") if with_host else ""
    return [host + pattern.text, _percent(pattern.precision), _percent(pattern.coverage)]


def _percent(share: float) -> str:
    """100% only when there is no exception."""
    return f"{min(share, 0.99) if share < 1 - 1e-9 else 1:.0%}"


def _print_clustering(result: "Clustering", limit: int | None) -> None:
    print_templates(result, limit)
    for cluster in result.clusters[:limit]:
        if cluster.examples:
            _print_details(cluster)
    if result.outliers:
        listed = result.outliers[: limit and 10]
        print("\nOutliers", *(f"  {plain(url)}" for url in listed), sep="\n")
        if rest := result.noise - len(listed):
            print(f"  and {rest:,} more, which --output FILE lists as cluster -1")
    figures = [f"{name} {value:.10g}" for name, value in result.figures.items()]
    figures += [] if result.silhouette is None else [f"silhouette {result.silhouette:.3f}"]
    print("\n" + plain(", ".join([f"Method {result.method} on {result.features}", *figures])))
    if result.evaluation:
        _print_evaluation(result.evaluation)


def _print_details(cluster: "Cluster") -> None:
    print(f"\n{cluster.id}  {plain(cluster.name)}")
    lines = [("markup", "  ".join(cluster.markup)), ("selector", _measured(cluster.selector))]
    for title, text in [*lines, *zip(("examples", "", ""), cluster.examples, strict=False)]:
        if text:
            print(f"  {title:9} {plain(text)}")


def _measured(match: "Match | None") -> str:
    if match is None:
        return ""
    return f"{match.text}  (precision {_percent(match.precision)}, coverage {_percent(match.coverage)})"


def _print_evaluation(evaluation: "ClusterEvaluation") -> None:
    table = evaluation.table
    print(f"\nClasses to clusters, for {counted(evaluation.pages, 'labelled page')}")
    clusters = sorted({cluster for row in table.values() for cluster in row}, key=lambda c: (c < 0, c))
    titles = {cluster: "noise" if cluster < 0 else str(cluster) for cluster in clusters}
    names = list(table)[: 2 * _LONG_LIST]
    if len(clusters) <= _WIDEST_TABLE:
        cells = [[table[name].get(cluster, 0) for cluster in clusters] for name in names]
        columns = list(titles.values())
    else:
        cells = [[_largest_cells(table[name], titles)] for name in names]  # type: ignore[list-item]
        columns = ["cluster: pages"]
    rows = [[name, evaluation.matching.get(name), *row] for name, row in zip(names, cells, strict=True)]
    print_table(["class", "matched", *columns], rows)
    if len(table) > len(names):
        print(f"and {len(table) - len(names):,} more classes, which --format json lists")
    print(f"Accuracy {evaluation.accuracy:.2%}, with noise counted wrong")
    print(f"Weka accuracy {evaluation.weka_accuracy:.2%}, with a noise share of {evaluation.noise_share:.2%}")
    print(f"Purity {evaluation.purity:.2%}, ARI {evaluation.ari:.3f}, NMI {evaluation.nmi:.3f}")


def _largest_cells(row: dict[int, int], titles: dict[int, str]) -> str:
    largest = sorted(row, key=lambda cluster: -row[cluster])
    listed = "; ".join(f"{titles[cluster]}: {row[cluster]:,}" for cluster in largest[:8])
    return listed + ("; ..." if len(row) > 8 else "")
