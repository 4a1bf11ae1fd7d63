"""Typos and half words, mended from the site's own vocabulary."""

import re
from collections import defaultdict
from collections.abc import Mapping
from itertools import groupby, islice

from ranking.context import Context
from ranking.index.reader import Index
from ranking.languages import ENGLISH, stem
from ranking.synonyms import is_english_word
from ranking.words import camel_names, fold, is_unspaced, lower, split_words

#: A run of letters and digits as typed, with any combining accents.
TYPED_WORD = re.compile(r"(?:[^\W_]|[\u0300-\u036f\u0900-\u0963\u0980-\u0dff]|(?<=\w)['’](?=\w))+")
_SHORTEST_WITH_ONE_TYPO, _SHORTEST_WITH_TWO = 4, 7
_SHORTEST_PREFIX = 2
_SHORTEST_HALF = 3
#: How much likelier a slip is than another edit, and another edit than one to the first letter.
_SLIP_ODDS = 10
_CANDIDATES = 100


def respelled(index: Index, typed: str, context: Context, *, is_alone: bool) -> str | None:
    """What was meant by a word that no page has: a word near it, its beginning, or words run together.

    A word of the dictionary is taken as meant, unless it `is_alone`, and the search would find nothing.
    """
    [word] = split_words(typed)
    if len(word) < _SHORTEST_WITH_ONE_TYPO or sum(map(str.isdigit, word)) > 1:
        return None
    if not is_alone and index.language == ENGLISH and is_english_word(word):
        return None
    return (
        _nearest(index, word, 1, context)
        or next(iter(completions(index, word, context, 1)), None)
        or _in_parts(index, typed)
        or _in_two(index, word)
        or (_nearest(index, word, 2, context) if len(word) >= _SHORTEST_WITH_TWO else None)
    )


def with_words_replaced(typed: str, meant: Mapping[str, str]) -> str:
    """A query as it was searched for, with its operators as they were."""
    pieces = re.split(r"(?i)((?<!\S)-?site:\S+)", typed)
    pieces[::2] = [TYPED_WORD.sub(lambda word: meant.get(word[0], word[0]), piece) for piece in pieces[::2]]
    return "".join(pieces).strip()


def is_spelled_with_letters(typed: str) -> bool:
    """Whether this is one word, of a script with spaces, and not a number."""
    words = split_words(typed)
    return len(words) == 1 and not is_unspaced(words[0]) and not words[0][0].isdigit()


def _nearest(index: Index, word: str, edits: int, context: Context) -> str | None:
    near = index.lexicon.near(word, edits)
    counts = {as_written(index, other): count for other, count in near.items() if _is_word(other)}
    chances = context.chances(counts)
    ranked = sorted(chances, key=lambda other: -chances[other] * _odds(fold(word), fold(other)))
    return next(filter(index.has, ranked), None)


def _is_word(entry: str) -> bool:
    return not any(symbol in entry for symbol in "-_.")


def _odds(typed: str, meant: str) -> float:
    """Swapped, doubled and dropped letters are the common slips, and the first letter is seldom wrong."""

    def undoubled(word: str) -> list[str]:
        return sorted(letter for letter, _ in groupby(word))

    is_slip = (
        sorted(typed) == sorted(meant) or undoubled(typed) == undoubled(meant) or len(meant) > len(typed)
    )
    return (_SLIP_ODDS if is_slip else 1) / (1 if typed[0] == meant[0] else _SLIP_ODDS)


def _in_parts(index: Index, typed: str) -> str | None:
    parts = [part for _, of_name in camel_names(typed) for part in of_name]
    return " ".join(parts) if len(parts) > 1 and all(map(index.has, parts)) else None


def _in_two(index: Index, word: str) -> str | None:
    """Only into words that stand side by side on some page."""
    count = index.lexicon.count
    cuts = [(word[:cut], word[cut:]) for cut in range(_SHORTEST_HALF, len(word) - _SHORTEST_HALF + 1)]
    halves = sorted((pair for pair in cuts if all(map(count, pair))), key=lambda pair: -min(map(count, pair)))
    return next((" ".join(pair) for pair in halves[:2] if index.with_phrase(pair).any()), None)


def completions(
    index: Index, prefix: str, context: Context, most: int, *, code: bool = False
) -> dict[str, float]:
    """The likeliest words that start with the prefix, each with its chance, and one for each stem.

    The prefix is among them if it is a word. With `code`, so are names with `_`, `.` and `-`.
    """
    if len(prefix) < _SHORTEST_PREFIX and not code:
        return {}
    counts = index.lexicon.completions(prefix, _CANDIDATES)
    if own := index.lexicon.count(prefix):
        counts = {fold(prefix): own} | counts
    stems: dict[str, str] = {}
    by_stem: dict[str, float] = defaultdict(float)
    for bare in filter(None if code else _is_word, counts):
        word = as_written(index, bare)
        by_stem[stems.setdefault(stem(word, index.language), word)] += counts[bare]
    chances = context.chances(by_stem)
    likeliest = list(islice(filter(index.has, chances), most))
    return {
        word: chance
        for word, chance in chances.items()
        if word in likeliest or (own and fold(word) == fold(prefix))
    }


def as_written(index: Index, word: str) -> str:
    """With its accents, if the pages give it any."""
    return next(iter(index.lexicon.accented(word)), word)


def suggestions(index: Index, typed: str, most: int) -> list[str]:
    """The text with its last word completed or corrected, likeliest first."""
    found = re.search(r"(?<![\w.-])(?:--?|_*)[^\W_][\w.-]*\Z", typed[-100:])
    if not found or "site:" in typed.split()[-1].lower():
        return []
    # Only two neighbours of a dotted name are known as one, and no word with a hyphen is.
    tails = [found[0], ".".join(found[0].split(".")[-2:]), re.split(r"[-._]", found[0])[-1]]
    for tail in filter(None, dict.fromkeys(tails)):
        head = typed.removesuffix(tail)
        context = Context(index, head)
        if words := completions(index, lower(tail), context, most, code=True):
            return [head + word for word in filter(index.has, words)][:most]
    is_typo = is_spelled_with_letters(tail) and not index.has(lower(tail))
    return [head + word] if is_typo and (word := respelled(index, tail, context, is_alone=True)) else []
