"""Made-up names for the generated sites."""

from itertools import product
from random import Random

_FIRST = "Ada Bruno Chiara Dev Elif Femi Greta Hugo Ines Jonas Keiko Luca Mina Noor Otto Priya Rafa Sven"
_LAST = "Alder Brook Cairn Dale Elm Fenn Glen Heath Isle Juniper Knoll Larch Marsh Oakes Pike Reed"


def some_names(random: Random, count: int) -> list[str]:
    return [" ".join(name) for name in random.sample(list(product(_FIRST.split(), _LAST.split())), count)]
