"""Which columns separate the pages best, with known classes and without."""

from dataclasses import dataclass

import numpy as np

from analysis.arrays import Indices, Labels, Points
from analysis.clustering.evaluation import entropy
from analysis.clustering.scaling import RangeScaling

_BINS = 10


@dataclass(frozen=True)
class FeatureScore:
    """One tag's scores. Those that need labels are None without them."""

    name: str
    #: The standard deviation after scaling by range: 0 if constant, 0.5 if half the pages lie at each end.
    spread: float
    #: The strongest correlation with a tag ranked higher.
    redundancy: float
    #: The bits of class that the best single threshold reveals.
    information_gain: float | None
    #: The bits of class that the value reveals, in ten bins of equal counts.
    mutual_information: float | None
    #: The correlation ratio with the class: Pearson's r, for any number of classes.
    correlation: float | None


def rank_features(points: Points, names: tuple[str, ...], classes: Labels | None) -> list[FeatureScore]:
    """The best first. `classes` numbers each row's class from 0.

    Each next column has the most merit (mutual information, or else spread) that is not already in a column
    before it, so that the first N make a good set and not N copies of one signal.
    """
    scaled = RangeScaling.fit(points)(points)
    spread = scaled.std(axis=0)
    standard = (scaled - scaled.mean(axis=0)) / np.where(spread > 0, spread, 1)
    alike = np.minimum(np.abs(standard.T @ standard) / len(points), 1)
    supervised = [_against(column, classes) if classes is not None else (None,) * 3 for column in scaled.T]
    merit = spread if classes is None else np.array([scores[1] for scores in supervised])
    redundancy, left = np.zeros(len(names)), np.ones(len(names), bool)
    ranked = []
    while left.any():
        best = int(np.where(left, merit * (1 - redundancy**2) + 1e-9 * spread, -1).argmax())
        ranked.append(
            FeatureScore(names[best], float(spread[best]), float(redundancy[best]), *supervised[best])
        )
        left[best] = False
        redundancy = np.maximum(redundancy, alike[best])
    return ranked


def _against(column: Points, classes: Labels) -> tuple[float, float, float]:
    return (
        information_gain(column, classes),
        mutual_information(column, classes),
        correlation(column, classes),
    )


def information_gain(column: Points, classes: Labels) -> float:
    thresholds = np.unique(np.quantile(column, np.linspace(0, 1, 101), method="lower"))[:-1]
    return max((_shared_bits((column > cut).astype(np.int64), classes) for cut in thresholds), default=0.0)


def mutual_information(column: Points, classes: Labels) -> float:
    edges = np.unique(np.quantile(column, np.arange(_BINS) / _BINS, method="lower"))
    return _shared_bits(np.searchsorted(edges, column), classes)


def correlation(column: Points, classes: Labels) -> float:
    if not np.ptp(column):
        return 0.0
    class_means = np.bincount(classes, column) / np.maximum(np.bincount(classes), 1)
    return float(class_means[classes].std() / column.std())


def _shared_bits(bins: Indices, classes: Labels) -> float:
    joint = np.bincount(bins * (classes.max() + 1) + classes)
    return max(0.0, entropy(np.bincount(bins)) + entropy(np.bincount(classes)) - entropy(joint))
