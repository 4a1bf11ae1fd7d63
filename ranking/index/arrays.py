"""The index keeps everything in arrays, even names."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]


def pack_names(names: list[str]) -> Array:
    """Strings without line breaks, as an array."""
    return np.frombuffer("\n".join([*names, ""]).encode(errors="replace"), np.uint8)


def unpack_names(packed: Array) -> list[str]:
    """The strings given to `pack_names`."""
    return packed.tobytes().decode().split("\n")[:-1]
