"""The stretch of a page that best shows why it was found."""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterator, Mapping

from ranking.languages import shared_start, stem
from ranking.words import fold, is_unspaced, split_words

Span = tuple[int, int]

_WIDTH = 220
_LEAD = 50
_MOST_WORDS = 16
_MOST_PLACES = 100
_MOST_CHARACTERS = 300_000
# Latin, Greek and Cyrillic letters that fold to others, ligatures, and full- and half-width forms.
_FOLDABLE = re.compile("[\u00c0-\u024f\u0386-\u03ce\u0451\u1e00-\u1fff\uff10-\uff9f]")
_WORD_END = re.compile(
    r"(?:(?![\u0e00-\u0eff\u3005-\ud7af])[^\W_]|[\u0300-\u036f\u0900-\u0963\u0980-\u0dff])*"
)
_SENTENCE_END = re.compile(r"\n|[.!?]\s|[。！？]")


def _fold_in_place(found: re.Match[str]) -> str:
    folded = fold(found[0])
    return folded if len(folded) == 1 else found[0]


def _searchable(text: str) -> str:
    """Folded as far as that leaves every character where it was."""
    lower = text.replace("İ", "i").lower()
    return lower if lower.isascii() else _FOLDABLE.sub(_fold_in_place, lower)


def _prefixes(word: str, root: str) -> set[str]:
    """What the forms of a word start with: `stud` for study and studies, and `straß` beside `strass`."""
    shared = shared_start(word, root) or word
    prefix = shared[:-1] if len(shared) > 3 and shared[-1] in "iye" else shared
    return {prefix, prefix.replace("ss", "ß"), prefix.replace("oe", "œ"), prefix.replace("ae", "æ")}


def _places(searchable: str, word: str, language: str) -> Iterator[Span]:
    root = stem(word, language)
    whole = is_unspaced(word) or not word.isalnum()
    for prefix in {word} if whole else _prefixes(word, root):
        start = -1
        for _ in range(_MOST_PLACES * 5):
            if (start := searchable.find(prefix, start + 1)) < 0:
                break
            before = searchable[start - 1 : start]
            if before.isalnum() and not is_unspaced(word) and not is_unspaced(before):
                continue
            rest = None if whole else _WORD_END.match(searchable, start + len(prefix))
            end = rest.end() if rest else start + len(prefix)
            found = searchable[start:end]
            if found == word or [stem(part, language) for part in split_words(found)] == [root]:
                yield start, end


def _best_start(places: list[tuple[int, int, str]], weights: Mapping[str, float]) -> int:
    """Where the first window begins that has the most weight of different words; closer is better."""
    best, best_start = 0.0, 0
    inside: Counter[str] = Counter()
    weight, last = 0.0, 0
    for start, _, word in places:
        while last < len(places) and places[last][0] < start + _WIDTH - 2 * _LEAD:
            entering = places[last][2]
            weight += 0 if inside[entering] else weights[entering]
            inside[entering] += 1
            last += 1
        if weight > best + 1e-6:
            best, best_start = weight, start
        inside[word] -= 1
        weight -= 0 if inside[word] else weights[word]
    return best_start


def _window(text: str, focus: int) -> Span:
    """Start at a sentence shortly before the focus, or else at a word, and end at a word."""
    start = max(focus - _LEAD, 0)
    if ends := [found.end() for found in _SENTENCE_END.finditer(text, start, focus)]:
        start = ends[-1]
    elif start:
        start = text.find(" ", start, focus) + 1 or start
    end = start + _WIDTH
    if end < len(text) and (space := text.rfind(" ", end - _LEAD // 2, end)) > 0:
        end = space
    return start, end


def _find(text: str, words: list[str], language: str) -> list[tuple[int, int, str]]:
    searchable = _searchable(text)
    places = []
    for word in words:
        found = zip(range(_MOST_PLACES), _places(searchable, word, language), strict=False)
        places += [(start, end, word) for _, (start, end) in found]
    return sorted(places)


def snippet(text: str, weights: Mapping[str, float], language: str) -> tuple[str, tuple[Span, ...]]:
    """One line of the text, and the spans in it that match the weighted, folded words."""
    text = unicodedata.normalize("NFC", text[:_MOST_CHARACTERS])
    words = sorted(weights, key=lambda word: -weights[word])[:_MOST_WORDS]
    start, end = _window(text, _best_start(_find(text, words, language), weights))
    opens_sentence = not start or _SENTENCE_END.search(text, max(start - 2, 0), start)
    line = "…" * (not opens_sentence) + " ".join(text[start:end].split()) + "…" * (end < len(text))
    spans: list[Span] = []
    for first, last, _ in _find(line, words, language):
        if spans and first <= spans[-1][1]:
            spans[-1] = (spans[-1][0], max(last, spans[-1][1]))
        else:
            spans.append((first, last))
    return line, tuple(spans)
