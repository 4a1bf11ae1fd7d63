"""The embeddings of pages, a vector for each piece."""

from collections.abc import Callable, Sequence

import numpy as np

from ranking.index.arrays import Array
from ranking.index.runs import offsets_of


class Meanings:
    """`pages` holds each distinct page's vectors, one or more; `places` says by row which page it is, or -1."""

    def __init__(self, embed: Callable[[str], Array], pages: Sequence[Array], places: Array) -> None:
        self.embed = embed
        self._vectors = np.concatenate(pages, dtype=np.float32)
        self._starts = offsets_of(np.array([len(vectors) for vectors in pages]))
        self._places = places

    def closeness(self, query: Array) -> Array:
        """By row, the product of the query's vector and the closest of the page's."""
        closest = np.maximum.reduceat(self._vectors @ query, self._starts[:-1])
        by_row: Array = np.append(closest, np.float32(0))[self._places]
        return by_row

    def of_row(self, row: int) -> Array:
        """The vectors of a page's pieces, in order."""
        place = self._places[row]
        return self._vectors[self._starts[place] : self._starts[place + 1]]

    def closest_pieces(self, query: Array, rows: Array) -> Array:
        """The vector of each row's closest piece."""
        return np.array([vectors[(vectors @ query).argmax()] for vectors in map(self.of_row, rows.tolist())])
