"""The trained weights. scripts/main_text_model makes them, and data/README.md says from what."""

from functools import cache
from pathlib import Path
from typing import Self

import numpy as np
from numpy.typing import NDArray

from analysis.content.model.features import COLUMNS_ALONE, COLUMNS_WITH_SITE, Evidence, Features
from analysis.content.model.forest import Forest, sum_trees
from analysis.content.model.lexicon import make_lexicon
from analysis.content.model.measures import Measures, Values
from analysis.page import native

FILE = Path(__file__).parent / "data" / "main_text.npz"


class Model:
    def __init__(
        self, slots: NDArray[np.uint16], weights: NDArray[np.int8], alone: Forest, with_site: Forest
    ) -> None:
        if alone["columns"].max() >= COLUMNS_ALONE or with_site["columns"].max() >= COLUMNS_WITH_SITE:
            raise ValueError("The trees were trained on other features.")
        self._slots, self._weights, self._forests = slots, weights, (alone, with_site)
        self._packed = alone.tobytes(), with_site.tobytes()
        self.lexicon = make_lexicon(slots, weights)

    @classmethod
    def load(cls, path: Path) -> Self:
        with np.load(path) as saved:
            return cls(**saved)

    def save(self, path: Path) -> None:
        alone, with_site = self._forests
        np.savez_compressed(path, slots=self._slots, weights=self._weights, alone=alone, with_site=with_site)

    def chances(self, pages: list[Evidence]) -> list[Values]:
        """For each line of each page, the chance that it is main text."""
        if native.ROUTINE is None:
            return list(map(self._chances_in_python, pages))
        jobs = ((evidence.packed(), self._packed[evidence.repeated is not None]) for evidence in pages)
        return list(map(np.frombuffer, native.run_jobs("judge", jobs)))

    def _chances_in_python(self, evidence: Evidence) -> Values:
        sums = sum_trees(self._forests[evidence.repeated is not None], Features(evidence).table())
        return _smoothed(1 / (1 + np.exp(-sums.astype(float))), evidence.measures)


def _smoothed(chances: Values, measures: Measures) -> Values:
    """Lines that have one place in the markup, or stand side by side, mostly share their fate."""
    weights, parents = np.sqrt(measures.words) + 1e-3, measures.parent[: measures.count]
    by_place = measures.by_place(chances * weights) / measures.by_place(weights)
    by_parent = np.bincount(parents, chances * weights)[parents] / np.bincount(parents, weights)[parents]
    return 0.5 * chances + 0.35 * by_place + 0.15 * by_parent


@cache
def shipped_model() -> Model:
    return Model.load(FILE)
