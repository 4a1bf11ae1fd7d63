"""From pages or columns to the points that a method clusters."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from analysis.arrays import Indices, Points, at_most
from analysis.clustering.feature_scores import FeatureScore, rank_features
from analysis.clustering.scaling import Projection, RangeScaling
from analysis.clustering.structure_bits import Bits
from analysis.clustering.structure_embedding import StructureEmbedding
from analysis.clustering.tag_ratios import chosen_tags, tag_ratios
from crawler.storage.workspace import Workspace
from pagekin._clustering.options import STRUCTURE, Options

SCORED_PAGES = 20_000


@dataclass(frozen=True)
class PageSpace:
    points: Points
    #: Places other pages, given their tag counts and structure rows, among those points.
    locate: Callable[[NDArray[np.uint32], Bits], Points]


def page_space(workspace: Workspace, rows: Indices, options: Options) -> PageSpace:
    if options.features == STRUCTURE:
        embed = StructureEmbedding(workspace.structure(), rows)
        return PageSpace(
            embed(workspace.structure(), rows), lambda _, bits: embed(bits, np.arange(len(bits)))
        )
    tags = chosen_tags(options.features)
    points, prepare = prepared(tag_ratios(workspace.tag_counts(), rows, tags), options)
    return PageSpace(points, lambda counts, _: prepare(tag_ratios(counts, np.arange(len(counts)), tags)))


def prepared(points: Points, options: Options) -> tuple[Points, Callable[[Points], Points]]:
    """The points scaled and projected as asked, and a function that does the same to others."""
    scale: Callable[[Points], Points] = RangeScaling.fit(points) if options.scale else np.asarray
    points = scale(points)
    if not options.project:
        return points, scale
    project = Projection.fit(points, centred=options.project == "pca", dimensions=options.dimensions)
    return project(points), lambda others: project(scale(others))


def scored_positions(classes: Sequence[str | None]) -> tuple[Indices, Indices | None]:
    """The pages to score features on, and their classes as numbers if there are at least two."""
    if len(set(classes) - {None}) < 2:
        return at_most(SCORED_PAGES, np.arange(len(classes))), None
    positions = at_most(SCORED_PAGES, np.flatnonzero([name is not None for name in classes]))
    return positions, np.unique([str(classes[position]) for position in positions], return_inverse=True)[1]


def ranked_columns(
    values_at: Callable[[Indices], Points], names: tuple[str, ...], classes: Sequence[str | None]
) -> list[FeatureScore]:
    positions, numbers = scored_positions(classes)
    return rank_features(values_at(positions), names, numbers)
