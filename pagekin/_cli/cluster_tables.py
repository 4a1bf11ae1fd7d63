"""The tables that show a clustering."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

from analysis.phrases import counted, percent
from pagekin._cli.terminal import console, plain, print_table

if TYPE_CHECKING:
    from pagekin import Cluster, ClusterEvaluation, Clustering, Match, StudyRow

_SHORT_LIST, LONG_LIST = 15, 30
_MOST_COLUMNS = 40  # of clusters: beyond that, the matrix is nearly all zeros
_WIDEST_NAME = 30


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
    return [host + pattern.text, percent(pattern.precision), percent(pattern.coverage)]


def print_clustering(result: "Clustering", limit: int | None) -> None:
    if result.evaluation:
        _print_evaluation(result.evaluation)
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
    if result.features != "structure" and any(cluster.centroid for cluster in result.clusters):
        _print_centroids(result.clusters[:limit])


def _print_details(cluster: "Cluster") -> None:
    print(f"\n{cluster.id}  {plain(cluster.name)}")
    lines = [("markup", "  ".join(cluster.markup)), ("selector", _measured(cluster.selector))]
    for title, text in [*lines, *zip(("examples", "", ""), cluster.examples, strict=False)]:
        if text:
            print(f"  {title:9} {plain(text)}")


def _measured(match: "Match | None") -> str:
    if match is None:
        return ""
    return f"{match.text}  (precision {percent(match.precision)}, coverage {percent(match.coverage)})"


def _print_evaluation(evaluation: "ClusterEvaluation") -> None:
    table = evaluation.table
    print(f"Classes to clusters, for {counted(evaluation.pages, 'labelled page')}")
    clusters = sorted({cluster for row in table.values() for cluster in row}, key=lambda c: (c < 0, c))
    titles = {cluster: "noise" if cluster < 0 else str(cluster) for cluster in clusters}
    heads = [[name, evaluation.matching.get(name)] for name in table]
    if len(clusters) <= _MOST_COLUMNS:
        cells = [[f"{row.get(cluster, 0):,}" for cluster in clusters] for row in table.values()]
        _print_in_blocks(["class", "matched"], heads, list(titles.values()), cells)
    else:
        listed = [_filled_cells(row, titles) for row in table.values()]
        print_table(
            ["class", "matched", "cluster: pages"], ([*h, row] for h, row in zip(heads, listed, strict=True))
        )
    print(f"Accuracy {evaluation.accuracy:.2%}, with noise counted wrong")
    print(f"Weka accuracy {evaluation.weka_accuracy:.2%}, with a noise share of {evaluation.noise_share:.2%}")
    print(f"Purity {evaluation.purity:.2%}, ARI {evaluation.ari:.3f}, NMI {evaluation.nmi:.3f}\n")


def _filled_cells(row: dict[int, int], titles: dict[int, str]) -> str:
    return "; ".join(f"{titles[cluster]}: {row[cluster]:,}" for cluster in sorted(row, key=lambda c: -row[c]))


def _print_centroids(clusters: Sequence["Cluster"]) -> None:
    print("\nCentroids, before scaling")
    centroids = [cluster.centroid or {} for cluster in clusters]
    cells = [[f"{centroid[name]:.4f}" for centroid in centroids] for name in centroids[0]]
    _print_in_blocks(["cluster"], [[name] for name in centroids[0]], [str(c.id) for c in clusters], cells)


def _print_in_blocks(
    head_titles: list[str], heads: Sequence[Sequence[object]], titles: list[str], cells: list[list[str]]
) -> None:
    """A table that is wider than the terminal goes on below, with its first columns again."""
    head_width = min(max(len(str(head[0])) for head in heads), _WIDEST_NAME) + sum(
        len(t) + 2 for t in head_titles
    )
    cell_width = 2 + max(len(cell) for row in [titles, *cells] for cell in row)
    across = max(1, (console().width - head_width) // cell_width)
    for start in range(0, len(titles), across):
        part = slice(start, start + across)
        if start:
            print()
        rows = ([*head, *row[part]] for head, row in zip(heads, cells, strict=True))
        print_table([*head_titles, *titles[part]], rows, right=titles[part])


def print_study(study: Sequence["StudyRow"]) -> None:
    columns = ["accuracy", "published", "Weka accuracy", "published", "noise"]
    rows = []
    for row in study:
        found = row.evaluation
        shares = (
            found.accuracy,
            row.published_accuracy,
            found.weka_accuracy,
            row.published_weka_accuracy,
            found.noise_share,
        )
        rows.append([row.pages, *(f"{share:.2%}" for share in shares), row.options])
    print_table(["pages", *columns, "options of `pagekin cluster`"], rows, right=columns)
