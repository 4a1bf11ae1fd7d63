"""A scatter plot of a clustering: by cluster, and beside that by class."""

from collections import Counter
from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np

from analysis.arrays import NOISE, Points, at_most
from analysis.clustering.scaling import Projection
from pagekin._clustering.fitting import Columns, Fitted
from pagekin._clustering.plots import literal, new_figure, save_figure
from pagekin._clustering.results import Clustering
from pagekin._defaults import StrPath

if TYPE_CHECKING:
    from matplotlib.axes import Axes

DRAWN_PAGES = 5000
_COLOURS = ("C0", "C1", "C2", "C3", "C4", "C5", "C6", "C8", "C9")  # without the grey, which is for the rest
_MARKERS = "os"


def plot_scatter(
    path: StrPath, result: Clustering, classes: Sequence[str | None], fitted: Fitted, axes: Columns | None
) -> None:
    """On the two columns of `axes`, or else on the first principal components of what the method saw."""
    drawn = at_most(DRAWN_PAGES, np.arange(result.pages))
    points = axes.at(drawn) if axes else _projected(fitted.points_at(drawn))
    titles = axes.names if axes else ("principal component 1", "principal component 2")
    labels, known = result.labels[drawn].tolist(), [classes[at] for at in drawn.tolist()]
    names = {cluster.id: f"{cluster.id} {cluster.name}" for cluster in result.clusters}
    panels = {"By cluster": [names.get(label) for label in labels]}
    is_noise, is_wrong = np.array(labels) == NOISE, np.zeros(len(drawn), bool)
    if evaluation := result.evaluation:
        panels["By class"] = known
        pairs = zip(known, labels, strict=True)
        is_wrong = np.array([c is not None and evaluation.matching.get(c) != n for c, n in pairs]) & ~is_noise
    figure = new_figure(9, 4.6 * len(panels))
    for number, (title, groups) in enumerate(panels.items(), 1):
        panel = figure.add_subplot(len(panels), 1, number, title=title)
        panel.set(xlabel=literal(titles[0]), ylabel=literal(titles[1]))
        _draw_groups(panel, points, groups, hidden=is_noise & (number == 1))
        for marked, label, style in (
            (
                is_wrong,
                "wrongly placed",
                {"marker": "o", "facecolors": "none", "edgecolors": "black", "s": 55},
            ),
            (is_noise, "noise", {"marker": "x", "color": "black", "s": 22}),
        ):
            if marked.any():
                panel.scatter(*points[marked].T, label=label, linewidths=0.6, **style)  # type: ignore[arg-type]
        panel.locator_params(nbins=6)
        panel.legend(loc="upper left", bbox_to_anchor=(1.01, 1), frameon=False, fontsize="small")
    save_figure(figure, path)


def _draw_groups(panel: "Axes", points: Points, groups: Sequence[str | None], hidden: np.ndarray) -> None:
    styles = [(colour, marker) for marker in _MARKERS for colour in _COLOURS]
    commonest = [name for name, _ in Counter(filter(None, groups)).most_common(len(styles))]
    names, rest = np.array(groups, object), ~hidden
    for name, (colour, marker) in zip(commonest, styles, strict=False):
        own = names == name
        rest &= ~own
        panel.scatter(
            points[own, 0],
            points[own, 1],
            s=16,
            color=colour,
            marker=marker,
            alpha=0.7,
            linewidths=0,
            label=literal(name),
        )
    if rest.any():
        panel.scatter(
            points[rest, 0], points[rest, 1], s=16, color="silver", linewidths=0, label="others", zorder=0
        )


def _projected(points: Points) -> Points:
    flat = np.zeros((len(points), 2))
    if np.ptp(points, axis=0).any():
        found = Projection.fit(points, centred=True, dimensions=min(2, *points.shape))(points)
        flat[:, : found.shape[1]] = found
    return flat
