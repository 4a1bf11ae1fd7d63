"""What labels add to the report: the classes-to-clusters table, and a histogram for each telling tag."""

from collections import Counter
from dataclasses import dataclass

import numpy as np

from analysis.arrays import NOISE, Indices, Points, at_most
from analysis.clustering.evaluation import ClusterEvaluation
from analysis.clustering.feature_scores import rank_features
from analysis.clustering.tag_ratios import tag_ratios
from analysis.page.vector_layout import TAGS
from analysis.phrases import clipped
from pagekin._findings.survey import StoredInventory
from pagekin._web.legend import COLOURS, GREY, Group, Legend, colour

_CLASSES, _CLUSTERS = 36, 36
_SAMPLE_PAGES = 5000
_TAGS, _BINS = 12, 20


@dataclass(frozen=True)
class ClassTable:
    evaluation: ClusterEvaluation
    columns: list[Group]
    #: A class, its pages in each column, and the column that it is matched with.
    rows: list[tuple[str, list[int], int | None]]


@dataclass(frozen=True)
class Histogram:
    tag: str
    last_ratio: float
    #: The colour, bin, foot and height of each piece, where the tallest bin is 1 high.
    pieces: list[tuple[str, int, float, float]]


@dataclass(frozen=True)
class Histograms:
    layers: list[Group]
    #: False where the labels came from a file, which is not kept: the layers are then the clusters.
    by_class: bool
    sampled: int | None
    tags: list[Histogram]
    bins: int = _BINS


def class_table(pages: StoredInventory, legend: Legend) -> ClassTable | None:
    evaluation = pages.clustering.result.evaluation if pages.clustering else None
    if evaluation is None:
        return None
    names = sorted(evaluation.table, key=lambda name: -sum(evaluation.table[name].values()))[:_CLASSES]
    groups = {group.cluster.id: group for group in legend.groups if group.cluster}
    # Matched clusters come in the order of their classes, so that a good result is a diagonal.
    met = [*map(evaluation.matching.get, names), *(c for name in names for c in evaluation.table[name])]
    ids = [cluster for cluster in dict.fromkeys(met) if cluster in groups][:_CLUSTERS]
    totals: list[Counter[int | None]] = [Counter() for _ in names]
    for name, total in zip(names, totals, strict=True):
        for cluster, count in evaluation.table[name].items():
            total[cluster if cluster in (*ids, NOISE) else None] += count
    rest = {None: Group("others", 0, GREY), NOISE: Group("outliers", 0, GREY)}
    keys = [*ids, *(key for key in rest if any(total[key] for total in totals))]
    rows = []
    for name, total in zip(names, totals, strict=True):
        match = evaluation.matching.get(name)
        matched = ids.index(match) if match in ids else None
        rows.append((clipped(name, 60), [total[key] for key in keys], matched))
    return ClassTable(evaluation, [rest[key] if key in rest else groups[key or 0] for key in keys], rows)


def histograms(pages: StoredInventory, legend: Legend) -> Histograms | None:
    if pages.labels:
        classes, names = pages.facts["label"], pages.labels
    elif pages.clustering and pages.clustering.result.evaluation:
        classes, names = legend.group_of, [group.name for group in legend.groups]
    else:
        return None
    labelled = np.flatnonzero(classes >= 0)
    places = at_most(_SAMPLE_PAGES, labelled)
    layers, layer_of = _layers(classes[places], names)
    ratios = tag_ratios(pages.workspace.tag_counts(), pages.rows[places], TAGS)
    scores = rank_features(ratios, TAGS, layer_of if len(layers) > 1 else None)
    best = [score.name for score in scores if score.spread][:_TAGS]
    tags = [_histogram(tag, ratios[:, TAGS.index(tag)], layer_of, layers) for tag in best]
    return Histograms(layers, bool(pages.labels), len(places) if len(places) < len(labelled) else None, tags)


def _layers(classes: Indices, names: list[str]) -> tuple[list[Group], Indices]:
    """The commonest classes, each in a colour of its own, and then all others as one."""
    commonest = Counter(classes.tolist()).most_common(COLOURS)
    layers = [Group(clipped(names[n], 60), size, colour(rank)) for rank, (n, size) in enumerate(commonest)]
    layer_of = np.full(len(names), len(layers))
    layer_of[[number for number, _ in commonest]] = range(len(layers))
    if others := len(classes) - sum(layer.size for layer in layers):
        layers.append(Group("others", others, GREY))
    return layers, layer_of[classes]


def _histogram(tag: str, ratios: Points, layer_of: Indices, layers: list[Group]) -> Histogram:
    end = float(np.quantile(ratios[ratios > 0], 0.95))  # or a few odd pages would squeeze all others
    counts = np.zeros((len(layers), _BINS))
    np.add.at(counts, (layer_of, (ratios / end * _BINS).astype(int).clip(max=_BINS - 1)), 1)
    counts /= counts.sum(axis=0).max()
    feet = counts.cumsum(axis=0) - counts
    pieces = [
        (layers[layer].colour, int(at), float(feet[layer, at]), float(counts[layer, at]))
        for layer, at in np.argwhere(counts)
    ]
    return Histogram(tag, end, pieces)
