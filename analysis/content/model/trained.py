"""The trained weights. scripts/main_text_model makes them, and data/README.md says from what."""

from functools import cache
from pathlib import Path
from typing import Self

import numpy as np
from numpy.typing import NDArray

from analysis.content.model.features import Features, Mask
from analysis.content.model.forest import Floats, Forest
from analysis.content.model.lexicon import make_lexicon

FILE = Path(__file__).parent / "data" / "main_text.npz"


class Model:
    def __init__(
        self, slots: NDArray[np.uint16], weights: NDArray[np.int8], alone: Forest, with_site: Forest
    ) -> None:
        self._slots, self._weights, self._alone, self._with_site = slots, weights, alone, with_site
        self.lexicon = make_lexicon(slots, weights)

    @classmethod
    def load(cls, path: Path) -> Self:
        with np.load(path) as saved:
            return cls(saved["slots"], saved["weights"], Forest(saved["alone"]), Forest(saved["with_site"]))

    def save(self, path: Path) -> None:
        forests = self._alone.trees, self._with_site.trees
        np.savez_compressed(
            path, slots=self._slots, weights=self._weights, alone=forests[0], with_site=forests[1]
        )

    def chances(self, features: Features, repeated: Mask | None) -> Floats:
        """For each line, the chance that it is main text. `repeated` is None where nothing is known of the site."""
        if repeated is None:
            return features.smoothed(self._alone.chances(features.alone()))
        return features.smoothed(self._with_site.chances(features.with_site(repeated)))


@cache
def shipped_model() -> Model:
    return Model.load(FILE)
