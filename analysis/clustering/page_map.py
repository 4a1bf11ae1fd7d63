"""Pages on a plane: an island for each group, like groups near each other, and like pages too."""

from dataclasses import dataclass

import numpy as np

from analysis.arrays import Labels, Points, members_by_label

#: The plane is about this many times as wide as it is high.
_ASPECT = 2.0
_ROW_HEIGHT = 3**0.5 / 2
_PACKING_STEPS = 160


@dataclass(frozen=True)
class PageMap:
    """In units of one dot: no two places are closer than 1."""

    places: Points
    width: float
    height: float


def map_pages(points: Points, groups: Labels) -> PageMap:
    """`groups` numbers each point's island from 0. There must be at least one point."""
    members = list(members_by_label(groups).values())
    # An island has about twice the area of its dots, so that its own shape can show.
    radii = np.sqrt([len(rows) for rows in members]) * 0.72
    gap = 1 + len(points) ** 0.5 / 36
    centres = _packed(_principal_axes(np.array([points[rows].mean(axis=0) for rows in members])), radii + gap)
    places = np.empty((len(points), 2))
    for rows, centre, radius in zip(members, centres, radii, strict=True):
        places[rows] = centre + _on_free_cells(_principal_axes(points[rows]) * radius * 0.55, radius)
    places -= places.min(axis=0)
    return PageMap(places, *places.max(axis=0).tolist())


def _principal_axes(points: Points) -> Points:
    """The first two principal components by subspace iteration, scaled to lie mostly within the unit disc."""
    centred = (points - points.mean(axis=0)).round(5)
    centred = np.pad(centred, ((0, 0), (0, max(0, 2 - centred.shape[1]))))
    axes = np.random.default_rng(0).normal(size=(centred.shape[1], 2)).astype(centred.dtype)
    for _ in range(12):
        axes = np.linalg.qr(centred.T @ (centred @ axes))[0]
    flat = (centred @ axes).astype(np.float64)
    lengths = np.linalg.norm(flat, axis=1, keepdims=True)
    scaled: Points = flat / np.maximum(lengths, max(np.quantile(lengths, 0.8), 1e-3))
    return scaled


def _packed(wanted: Points, radii: Points) -> Points:
    """Discs that start where they are wanted, are drawn together, and push each other apart."""
    size = np.sqrt((radii**2).sum())
    jitter = np.random.default_rng(0).normal(scale=0.02, size=wanted.shape)
    centres: Points = (wanted + jitter) * size * (_ASPECT, 1)
    reach = radii[:, None] + radii
    np.fill_diagonal(reach, 0)
    gives_way = radii**2 / (radii[:, None] ** 2 + radii**2)
    for step in range(3 * _PACKING_STEPS):
        pull = max(0, 1 - step / _PACKING_STEPS) * 0.06
        centres *= (1 - pull / _ASPECT**2, 1 - pull)
        apart = centres[:, None] - centres
        distances = np.maximum(np.linalg.norm(apart, axis=2), 1e-9)
        overlap = np.maximum(reach - distances, 0)
        if not pull and overlap.max() < 0.05:
            break
        centres += (apart * (overlap * gives_way / distances)[..., None]).sum(axis=1)
    return centres


def _on_free_cells(wanted: Points, radius: float) -> Points:
    """Each point takes the nearest free cell of a honeycomb, so that equal pages lie side by side."""
    steps = np.arange(-int(radius * 1.2) - 2, int(radius * 1.2) + 3)
    columns, rows = np.meshgrid(steps, steps)
    cells = (columns + rows % 2 / 2 + 1j * rows * _ROW_HEIGHT).ravel()
    cells = cells[np.argsort(np.abs(cells), kind="stable")[: int(len(wanted) * 1.85)]]
    places = []
    for x, y in wanted.tolist():
        nearest = np.abs(cells - complex(x, y)).argmin()
        places.append((cells[nearest].real, cells[nearest].imag))
        cells[nearest] = np.inf
    return np.array(places)
