"""Structure bits as short dense vectors, for the methods that need Euclidean distances."""

import numpy as np

from analysis.arrays import Indices, Points, at_most, chunks
from analysis.clustering.structure_bits import BIT_WEIGHTS, Bits, unit_rows, unpack, used_columns

_DIMENSIONS = 64
_SAMPLE_PAGES = 5000


class StructureEmbedding:
    """Tokens weighted by kind and rarity, cut to 64 dimensions by SVD, at unit length."""

    def __init__(self, bits: Bits, rows: Indices) -> None:
        from sklearn.utils.extmath import randomized_svd

        sample = bits[at_most(_SAMPLE_PAGES, rows)]
        self._columns = used_columns(sample)
        pages = unpack(sample, self._columns)
        counts = pages.sum(axis=0)
        rarity = np.log(len(pages) / counts) + 0.1
        weights = np.sqrt(BIT_WEIGHTS[self._columns] * rarity) * (counts >= min(2, len(pages)))
        _, _, axes = randomized_svd(
            unit_rows(pages * weights), min(_DIMENSIONS, *pages.shape), random_state=0
        )
        self._axes = (axes * weights).T.astype(np.float64)
        self.dimensions = len(axes)

    def __call__(self, bits: Bits, rows: Indices) -> Points:
        points = np.empty((len(rows), self.dimensions))
        for part in chunks(len(rows)):
            # Rounded, so that equal pages are equal points wherever they stand in a matrix product.
            points[part] = unit_rows(unpack(bits[rows[part]], self._columns) @ self._axes).round(7)
        return points
