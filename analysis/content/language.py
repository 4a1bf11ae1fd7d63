"""The language that a text is written in, whatever its page declares."""

from functools import cache
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from py3langid.langid import LanguageIdentifier

_SAMPLE = 1000
_FEWEST_LETTERS = 20
#: A few glimpses of the sample settle most texts, in a quarter of the time.
_GLIMPSES, _GLIMPSE, _SURE = 4, 60, 0.9


def detect_language(text: str) -> str:
    """An ISO 639 code, or "" if there is too little to go by. Long lines are the likeliest to be prose."""
    sample = " ".join(sorted(text[: 20 * _SAMPLE].split("\n"), key=len, reverse=True)[:20])[:_SAMPLE]
    if len("".join(filter(str.isalpha, sample[:300])).encode()) < _FEWEST_LETTERS:
        return ""
    language, chance = "", 0.0
    if len(sample) > 2 * _GLIMPSES * _GLIMPSE:
        starts = range(0, len(sample), len(sample) // _GLIMPSES + 1)
        language, chance = _identifier().classify(" ".join(sample[at : at + _GLIMPSE] for at in starts))
    if chance < _SURE:
        language = _identifier().classify(sample)[0]
    return "" if language == "zxx" else language


@cache
def _identifier() -> "LanguageIdentifier":
    from py3langid.langid import MODEL_FILE, LanguageIdentifier  # its model takes a second to load

    return LanguageIdentifier.from_model_file(MODEL_FILE, norm_probs=True)
