"""The evaluation's charts: precision by ranker, precision against recall, and time against collection size."""

import time
from collections.abc import Mapping, Sequence
from contextlib import closing
from pathlib import Path
from statistics import median

from matplotlib.figure import Figure

from analysis.progress import Progress
from pagekin._clustering.plots import plot_format
from pagekin._defaults import StrPath
from pagekin._output_files import open_output
from pagekin._search.snapshot import Snapshot
from ranking.metrics import RECALLS
from ranking.options import RankerOptions
from ranking.rankers import RANKER_FUNCTIONS
from ranking.request import Request

#: By ranker, the milliseconds that a query takes at each number of pages.
Times = Mapping[str, Mapping[int, float]]

_SHARES = (0.125, 0.25, 0.5, 1.0)
_QUERIES_TIMED = 50


def time_by_size(
    workspace: Path,
    rankers: Sequence[str],
    queries: Sequence[str],
    options: RankerOptions,
    progress: Progress,
) -> Times:
    """The median time to rank, on real indexes of the workspace's first pages."""
    times: dict[str, dict[int, float]] = {ranker: {} for ranker in rankers}
    for share in _SHARES:
        with closing(Snapshot(workspace, progress, share)) as pages:
            for ranker in rankers:
                taken = [_milliseconds(pages, ranker, query, options) for query in queries[:_QUERIES_TIMED]]
                times[ranker][pages.index.page_count] = median(taken)
    return times


def _milliseconds(pages: Snapshot, ranker: str, query: str, options: RankerOptions) -> float:
    started = time.perf_counter()
    RANKER_FUNCTIONS[ranker](Request(pages.index, pages, query, pages.index.live, 10, options))
    return 1000 * (time.perf_counter() - started)


def write_plot(
    path: StrPath,
    precisions: Mapping[str, float],
    cutoff: int,
    curves: Mapping[str, Sequence[float]],
    times: Times,
) -> None:
    """Each ranker has the same colour in every chart."""
    figure = Figure(figsize=(15, 4.4), layout="constrained")
    left, middle, right = figure.subplots(1, 3)
    bars = left.bar(
        list(precisions), list(precisions.values()), color=[f"C{n}" for n in range(len(precisions))]
    )
    left.bar_label(bars, fmt="%.3f")
    left.set(title="Precision by ranker", ylabel=f"precision at {cutoff}")
    left.margins(y=0.1)
    left.tick_params(axis="x", labelrotation=30)
    for curve in curves.values():
        middle.plot(RECALLS, curve, marker=".")
    middle.set(
        title="Precision against recall",
        xlabel="recall",
        ylabel="interpolated precision",
        xlim=(0, 1),
        ylim=(0, 1),
    )
    for ranker, by_size in times.items():
        right.plot(list(by_size), list(by_size.values()), marker="o", label=ranker)
    right.set(title="Time against collection size", xlabel="pages", ylabel="median milliseconds a query")
    right.set_xlim(left=0)
    right.set_ylim(bottom=0)
    right.legend(frameon=False, loc="upper left", bbox_to_anchor=(1, 1))
    for axes in (left, middle, right):
        axes.spines[["top", "right"]].set_visible(False)
    with open_output(path, binary=True) as file:
        figure.savefig(file, format=plot_format(path), dpi=120)
