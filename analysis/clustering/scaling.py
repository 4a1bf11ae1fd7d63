"""Linear maps that prepare vectors for clustering: fitted on some rows, applied to any."""

from dataclasses import dataclass

import numpy as np

from analysis.arrays import Points

_VARIANCE_KEPT = 0.95  # as in Weka's PrincipalComponents


@dataclass(frozen=True)
class RangeScaling:
    """Weka's scaling: each column by its minimum and range. A constant column becomes 0."""

    low: Points
    span: Points

    @classmethod
    def fit(cls, points: Points) -> "RangeScaling":
        span = np.ptp(points, axis=0)
        return cls(points.min(axis=0), np.where(span > 0, span, np.inf))

    def __call__(self, points: Points) -> Points:
        scaled = points - self.low
        scaled /= self.span
        return scaled


@dataclass(frozen=True)
class Projection:
    """The directions of most variance: about the mean for PCA, about the origin for SVD."""

    centre: Points
    axes: Points

    @classmethod
    def fit(cls, points: Points, *, centred: bool, dimensions: int | None) -> "Projection":
        """Without `dimensions`, it keeps as many as hold 95% of the variance."""
        centre = points.mean(axis=0) if centred else np.zeros(points.shape[1])
        moved = points - centre
        variances, axes = np.linalg.eigh(moved.T @ moved)
        variances, axes = np.maximum(variances[::-1], 0), axes[:, ::-1]
        needed = int(np.searchsorted(variances.cumsum(), _VARIANCE_KEPT * variances.sum())) + 1
        return cls(centre, axes[:, : dimensions or needed])

    def __call__(self, points: Points) -> Points:
        return points @ self.axes - self.centre @ self.axes
