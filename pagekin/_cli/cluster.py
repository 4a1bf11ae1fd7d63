"""`pagekin cluster`."""

import json
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

import typer

import pagekin
from pagekin._cli.cluster_tables import LONG_LIST, print_clustering, print_study, print_templates
from pagekin._cli.terminal import DEFAULT_WORKSPACE, WorkspaceOption, progress_bar, suggest, tell

if TYPE_CHECKING:
    from analysis.progress import Progress
    from pagekin import Clustering

_WITH_ANY_MODE = ("workspace", "everything", "format")
_METHODS, _OUTPUT, _CORRECTING = "Other methods", "Evaluation and output", "Correcting the templates"

LabelsOption = Annotated[
    str | None,
    typer.Option(metavar="FILE", help="Known classes: a CSV of URL or pattern and label, or the word host."),
]
FormatOption = Annotated[Literal["table", "json"], typer.Option(help="How to print the result.")]


def _option(metavar: str, help: str, *names: str, group: str | None = _METHODS) -> typer.models.OptionInfo:
    option: typer.models.OptionInfo = typer.Option(*names, metavar=metavar, help=help, rich_help_panel=group)
    return option


def cluster(
    context: typer.Context,
    workspace: WorkspaceOption = DEFAULT_WORKSPACE,
    method: Annotated[str, _option("NAME", "auto, kmeans, kmedians, dbscan or hdbscan.")] = "auto",
    level: Annotated[str, _option("NAME", "What to find: template or site.", group=None)] = "template",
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
        bool,
        typer.Option(
            help="Scale each column by its minimum and range, as Weka does.", rich_help_panel=_METHODS
        ),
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
        Path | None, _option("FILE", "Write each page's cluster as CSV.", "--output", "-o", group=_OUTPUT)
    ] = None,
    plot: Annotated[
        Path | None, _option("FILE", "Draw DBSCAN's k-distance curve (.png, .svg or .pdf).", group=_OUTPUT)
    ] = None,
    scatter: Annotated[
        Path | None, _option("FILE", "Draw the pages, by cluster and by class.", group=_OUTPUT)
    ] = None,
    axes: Annotated[
        str | None, _option("A,B", "Two tags or columns for --scatter; else a projection.", group=_OUTPUT)
    ] = None,
    sample: Annotated[
        int | None,
        _option("N", "Cluster N pages, in proportion to the classes; keep nothing.", group=_OUTPUT),
    ] = None,
    study: Annotated[
        bool,
        typer.Option("--study", help="Repeat the published tag-ratio experiment.", rich_help_panel=_OUTPUT),
    ] = False,
    show: Annotated[bool, typer.Option("--show", help="Print the latest clustering; run nothing.")] = False,
    rename: Annotated[
        tuple[int, str] | None, _option("ID NAME", "Name a cluster; run nothing.", group=_CORRECTING)
    ] = None,
    split: Annotated[
        int | None, _option("ID", "Split a template where its pages differ most.", group=_CORRECTING)
    ] = None,
    merge: Annotated[
        tuple[int, int] | None, _option("ID ID", "Make two templates one.", group=_CORRECTING)
    ] = None,
    kind: Annotated[
        tuple[str, str] | None,
        _option("PATTERN NAME", "Make the URLs that match a template.", group=_CORRECTING),
    ] = None,
    undo: Annotated[
        bool,
        typer.Option(
            "--undo", help="Take back the latest split, merger or kind.", rich_help_panel=_CORRECTING
        ),
    ] = False,
    everything: Annotated[bool, typer.Option("--all", help="List every cluster and outlier.")] = False,
    format: FormatOption = "table",
) -> None:
    """Find the page templates, or cluster by another method."""
    modes = {
        "rename": rename,
        "split": split is not None,
        "merge": merge,
        "kind": kind,
        "undo": undo,
        "study": study,
        "show": show,
    }
    if mode := next((name for name, given in modes.items() if given), None):
        _refuse_other_options(context, mode)
        output = plot = scatter = vectors = None  # pagekin.toml may give these, for runs
    if study:
        _study(workspace, labels, seed, format)
        return
    if rename:
        pagekin.rename_cluster(rename[0], name=rename[1], workspace=workspace)
        tell(f"Cluster {rename[0]} is now called {rename[1]}.")
        suggest("cluster --show", workspace)
        return
    with progress_bar() as progress:
        if show:
            result = _latest(workspace)
        elif mode:
            result = _corrected(workspace, split, merge, kind, progress)
        else:
            result = pagekin.cluster(
                workspace=workspace, method=method, level=level, features=features, k=k, eps=eps,
                min_points=min_points, seed=seed, init=init, restarts=restarts, scale=scale, select=select,
                project=project, dimensions=dimensions, labels=labels, vectors=vectors, output=output,
                plot=plot, scatter=scatter, axes=axes, sample=sample, progress=progress,
            )  # fmt: skip
    if format == "json":
        print(json.dumps(asdict(result) | {"labels": result.labels.tolist()}))
    elif mode and not show:
        print_templates(result, None if everything else LONG_LIST)
    else:
        print_clustering(result, None if everything else LONG_LIST)
    for note in result.notes:
        tell(note)
    for written in filter(None, (output, plot, scatter)):
        tell(f"Wrote {written}.")
    if vectors is None and (mode or not sample):
        suggest("report", workspace)
    elif output is None:
        tell("Next: add --output clusters.csv to keep each row's cluster.")


def _refuse_other_options(context: typer.Context, mode: str) -> None:
    allowed = {mode, *_WITH_ANY_MODE, *{"study": ("labels", "seed"), "rename": ("show",)}.get(mode, ())}
    runs = "runs nothing" if mode in ("show", "rename") else "sets its own options"
    for option in context.command.params:
        source = context.get_parameter_source(option.name or "")
        if option.name not in allowed and source and source.name == "COMMANDLINE":
            other = "; `pagekin export pages` has each page's latest cluster" * (option.name == "output")
            raise pagekin.UsageError(
                f"--{mode} {runs}, so {option.opts[0]} would do nothing: drop one of them{other}."
            )


def _corrected(
    workspace: Path,
    split: int | None,
    merge: tuple[int, int] | None,
    kind: tuple[str, str] | None,
    progress: "Progress",
) -> "Clustering":
    if split is not None:
        return pagekin.split_cluster(split, workspace=workspace, progress=progress)
    if merge:
        return pagekin.merge_clusters(*merge, workspace=workspace, progress=progress)
    if kind:
        return pagekin.define_kind(kind[0], name=kind[1], workspace=workspace, progress=progress)
    return pagekin.undo_correction(workspace=workspace, progress=progress)


def _study(workspace: Path, labels: str | None, seed: int, format: str) -> None:
    with progress_bar() as progress:
        table = pagekin.tag_ratio_study(workspace=workspace, labels=labels, seed=seed, progress=progress)
    if format == "json":
        print(json.dumps([asdict(row) for row in table]))
    else:
        print_study(table)
    tell("The published figures are for other pages. A row's options print its classes-to-clusters table.")


def _latest(folder: Path) -> "Clustering":
    from crawler.storage.workspace import Workspace
    from pagekin._clustering.stored import required_clustering

    with Workspace.open(folder) as workspace:
        return required_clustering(workspace).result
