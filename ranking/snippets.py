"""The stretch of a page that best shows why it was found."""

import re
import unicodedata
from collections.abc import Iterator, Mapping
from functools import lru_cache
from itertools import islice

from ranking.languages import shared_start, stem
from ranking.words import NAME_PART, fold, is_unspaced, lower, split_words

Span = tuple[int, int]

_WIDTH = 220
_LEAD = 50
_REACH = 75
# These bound the time that a long query takes on a long page.
_MOST_WORDS = 32
_TELLING_WORDS = 8
_LEADING_WORDS = 2
_MOST_PLACES = 12
_MOST_TRIES = 300
_MOST_CHARACTERS = 1_000_000
# Latin, Greek and Cyrillic letters that fold to others, ligatures, and full- and half-width forms.
_FOLDABLE = re.compile("[\u00c0-\u024f\u0386-\u03ce\u0451\u1e00-\u1fff\uff10-\uff9f]")
_WORD_END = re.compile(
    r"(?:(?![\u0e00-\u0eff\u3005-\ud7af])[^\W_]|[\u0300-\u036f\u0900-\u0963\u0980-\u0dff])*"
)
_SENTENCE_END = re.compile(r"\n|[.!?]\s|[。！？]")


def _fold_in_place(found: re.Match[str]) -> str:
    folded = fold(lower(found[0]))
    return folded if len(folded) == 1 else found[0]


class _Text:
    """`searchable` is folded as far as that leaves every character where it was."""

    def __init__(self, written: str) -> None:
        self.written = written
        lowered = written.replace("İ", "i").lower()
        self.searchable = lowered if lowered.isascii() else _FOLDABLE.sub(_fold_in_place, lowered)


@lru_cache(maxsize=1024)
def _prefixes(word: str, language: str) -> tuple[str, ...]:
    """What the forms of a word start with: `stud` for study and studies, and `straß` beside `strass`."""
    shared = shared_start(fold(word), stem(word, language)) or fold(word)
    prefix = shared[:-1] if len(shared) > 3 and shared[-1] in "iyea" else shared
    spellings = (prefix.replace(*pair) for pair in (("ss", "ß"), ("oe", "œ"), ("ae", "æ")))
    return tuple(dict.fromkeys([prefix, *spellings]))


@lru_cache(maxsize=4096)
def _is_form_of(found: str, word: str, language: str) -> bool:
    words = split_words(found)
    return len(words) == 1 and not _stems(words[0], language).isdisjoint(_stems(word, language))


def _stems(word: str, language: str) -> set[str]:
    return {stem(word, language), stem(fold(word), language)}


def _places(text: _Text, word: str, language: str, low: int = 0, high: int | None = None) -> Iterator[Span]:
    """Where forms of the word begin between `low` and `high`."""
    is_exact = is_unspaced(word) or any(symbol in word for symbol in "_+#'.-")
    for prefix in (fold(word),) if is_exact else _prefixes(word, language):
        start = low - 1
        for _ in range(_MOST_TRIES):
            if (start := text.searchable.find(prefix, start + 1, high)) < 0:
                break
            end = (
                _end_of_exact(text, start, prefix) if is_exact else _end_of_form(text, start, word, language)
            )
            if end:
                yield start, end


def _end_of_exact(text: _Text, start: int, word: str) -> int:
    end = start + len(word)
    return end if is_unspaced(word) or not (_joins(text, start - 1) or _joins(text, end)) else 0


def _joins(text: _Text, place: int) -> bool:
    """Whether the character here would be of one word with its neighbour."""
    character = text.searchable[place : place + 1]
    return character.isalnum() and not is_unspaced(character)


def _end_of_form(text: _Text, start: int, word: str, language: str) -> int:
    """Where the form that starts here ends, as a word or as the part of a name; or 0."""
    written, is_inside = text.written, _joins(text, start - 1)
    if is_inside and not written[start].isupper():
        return 0
    whole = None if is_inside else _WORD_END.match(text.searchable, start)
    for found in (whole, NAME_PART.match(written, start)):
        if found and _is_form_of(written[start : found.end()], word, language):
            is_hump = not written[max(start - 1, 0) : found.end()].isupper()
            return found.end() if found is whole or is_hump else 0
    return 0


def _focus(text: _Text, weights: Mapping[str, float], language: str) -> int:
    """Where the most telling words stand closest together. Only the places of the few best are tried."""
    present = list(islice((word for word in weights if any(_places(text, word, language))), _TELLING_WORDS))
    best, focus = 0.0, 0
    for lead in present[:_LEADING_WORDS]:
        for middle, _ in islice(_places(text, lead, language), _MOST_PLACES):
            low, high = max(middle - _REACH, 0), middle + _REACH
            near = {
                word: span
                for word in present
                if (span := next(_places(text, word, language, low, high), None))
            }
            if (weight := sum(weights[word] for word in near)) > best:
                best, focus = weight, min(near.values())[0]
            if len(near) == len(present):
                return focus
    return focus


def _window(text: str, focus: int) -> Span:
    """Start at a sentence shortly before the focus, or else at a word, and end at a word."""
    start = max(focus - _LEAD, 0)
    if ends := [found.end() for found in _SENTENCE_END.finditer(text, start, focus)]:
        start = ends[-1]
    elif start:
        start = text.find(" ", start, focus) + 1 or start
    if len(text) <= _WIDTH:
        start = 0
    end = start + _WIDTH
    if end < len(text) and (space := text.rfind(" ", end - _LEAD // 2, end)) > 0:
        end = space
    return start, end


def snippet(text: str, weights: Mapping[str, float], language: str) -> tuple[str, tuple[Span, ...]]:
    """One line of the text, and the spans in it that match the weighted, lowered words."""
    text = unicodedata.normalize("NFC", text[:_MOST_CHARACTERS])
    words = sorted(weights, key=lambda word: -weights[word])[:_MOST_WORDS]
    telling = {word: weights[word] for word in words}
    start, end = _window(text, _focus(_Text(text), telling, language))
    opens_sentence = not start or _SENTENCE_END.search(text, max(start - 2, 0), start)
    line = "…" * (not opens_sentence) + " ".join(text[start:end].split()) + "…" * (end < len(text))
    spans: list[Span] = []
    shown = _Text(line)
    for first, last in sorted(span for word in words for span in _places(shown, word, language)):
        if spans and first <= spans[-1][1]:
            spans[-1] = (spans[-1][0], max(last, spans[-1][1]))
        else:
            spans.append((first, last))
    return line, tuple(spans)
