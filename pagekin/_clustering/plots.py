"""The two pictures of the tag-ratio method: histograms for choosing tags, and the curve for choosing eps."""

import re
import warnings
from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from analysis.arrays import Points
from analysis.errors import UsageError
from pagekin._defaults import StrPath
from pagekin._output_files import open_output

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_FORMATS = ("png", "svg", "pdf")
_MOST_CLASSES = 9
_PANELS_ACROSS = 4


def plot_format(path: StrPath, option: str = "--plot") -> str:
    if (suffix := Path(path).suffix.lower()[1:]) not in _FORMATS:
        raise UsageError(f"{option} {path} names no picture format: end it in .png, .svg or .pdf.")
    return suffix


def plot_k_distances(path: StrPath, curve: Points, eps: float, min_points: int) -> None:
    figure = new_figure(7, 4.5)
    axes = figure.subplots()
    axes.plot(np.linspace(0, 100, len(curve)), curve)
    axes.axhline(eps, color="tab:red", linestyle="--", label=f"eps = {eps:g}")
    axes.set(xlabel="pages, sorted (%)", ylabel=f"distance that holds {min_points} pages")
    axes.set_title("k-distance: pages below the line are core points")
    axes.legend()
    save_figure(figure, path)


def plot_histograms(
    path: StrPath, points: Points, names: Sequence[str], classes: Sequence[str | None]
) -> None:
    """One panel for each column, with the classes stacked."""
    commonest = [name for name, _ in Counter(filter(None, classes)).most_common(_MOST_CLASSES)]
    layer_of = np.array([commonest.index(name) if name in commonest else len(commonest) for name in classes])
    layers = np.unique(layer_of)
    across = min(_PANELS_ACROSS, len(names))
    down = -(-len(names) // across)
    figure = new_figure(3 * across + 2, max(2.2 * down, 0.3 * len(layers)) + 0.3)
    for number, (name, column) in enumerate(zip(names, points.T, strict=True), 1):
        axes = figure.add_subplot(down, across, number)
        axes.hist(
            [column[layer_of == layer] for layer in layers],
            bins=25,
            stacked=True,
            histtype="stepfilled",
            color=[f"C{layer}" for layer in layers],
        )
        axes.set_title(literal(name))
        axes.locator_params(axis="x", nbins=3)  # ratios have many digits, and more labels would touch
    if commonest:
        from matplotlib.patches import Patch

        titles = [literal([*commonest, "others"][layer]) for layer in layers]
        figure.legend([Patch(color=f"C{layer}") for layer in layers], titles, loc="outside right upper")
    figure.supylabel("pages")
    save_figure(figure, path)


def literal(text: str) -> str:
    """matplotlib reads `$...$` as mathematics, and SVG cannot hold control codes."""
    return re.sub(r"[\x00-\x1f]", " ", text[:30]).replace("$", r"\$")


def new_figure(width: float, height: float) -> "Figure":
    from matplotlib.figure import Figure

    return Figure(figsize=(width, height), layout="constrained")


def save_figure(figure: "Figure", path: StrPath) -> None:
    with open_output(path, binary=True) as file, warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")
        figure.savefig(file, format=plot_format(path))
