"""What a query means on this site: its words as respelled, and what else they stand for."""

import math
import re
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import pairwise

from ranking.context import Context
from ranking.index.reader import Index
from ranking.languages import stop_words
from ranking.query import query_words
from ranking.spelling import TYPED_WORD, completions, is_spelled_with_letters, respelled, with_words_replaced
from ranking.words import fold, split_words

_MOST_RESPELLED = 6
_COMPLETIONS = 8
#: What a completion counts for when the last word is also a word as it stands: the least, and the most.
_COMPLETION_WEIGHTS = 0.1, 0.4
#: A word as it stands is taken to be this many times likelier than its frequency says.
_TRUST = 3
#: In a query of up to so many words, people type no word idly.
_TERSE = 4
_SHORT = 10
_ARTICLES = ("a", "an", "the")
_STOP_WORD_WEIGHT = 0.3
_JOINED_WEIGHT = 0.4
_LONGEST_JOIN = 3
_MOST_JOINS = 12


@dataclass(frozen=True)
class Intent:
    """`text` is what is searched for, which differs from what was typed only in words that no page has."""

    text: str
    #: The words and compounds to look up, with their weights.
    words: Mapping[str, float]
    #: For the last word, other words that match in its place, with what each counts for.
    forms: Mapping[str, Mapping[str, float]] = field(default_factory=dict)
    #: The words whose standing together counts, and how far apart they were typed.
    pairs: Sequence[tuple[str, str, int]] = ()
    #: Stop words that are part of the point. They count only in pages that the other words find.
    stop_words: Mapping[str, float] = field(default_factory=dict)
    #: The whole query, if it is to be looked for as it stands: it has such stop words, or an option.
    phrase: Sequence[str] = ()
    #: What was meant by each typed word that no page has.
    mended: Mapping[str, str] = field(default_factory=dict)


def intent_of(index: Index, text: str, *, exact: bool = False, as_typed: Collection[str] = ()) -> Intent:
    """Unless `exact`, or among those to take `as_typed`, unknown words are respelled and the last one is completed."""
    mended, forms = ({}, {}) if exact else _mended(index, text, as_typed)
    text = with_words_replaced(text, mended) if mended else text
    sequence = split_words(text)
    words: dict[str, float] = dict(query_words(text, index.language))
    if len(sequence) <= _SHORT:  # `line by line` is no more about lines than `line` is
        words = dict.fromkeys(words, 1.0)
    placed = [(place, word) for place, word in enumerate(sequence) if word in words]
    pairs = [(first, second, end - start) for (start, first), (end, second) in pairwise(placed)]
    meant = _meant_stop_words(text, sequence, index.language)
    pairs += [(first, second, 1) for first, second in pairwise(sequence) if first in meant or second in meant]
    if not exact:
        words |= {word: _JOINED_WEIGHT for word in _run_together(index, sequence) if word not in words}
    is_literal = len(sequence) > 1 and (meant or any(word.startswith("-") for word in words))
    extra = {word: _STOP_WORD_WEIGHT for word in meant if word not in words}
    return Intent(
        text, words, forms, list(dict.fromkeys(pairs)), extra, sequence if is_literal else (), mended
    )


def _meant_stop_words(text: str, sequence: Sequence[str], language: str) -> list[str]:
    """Those of a terse query, as in `for loop`, and those in capitals, as in `IS NOT NULL`."""
    is_shouted = text.isupper() and len(sequence) > _SHORT
    capitals = [] if is_shouted else split_words(" ".join(re.findall(r"\b[A-Z]{2,}\b", text)))
    candidates = sequence if len(sequence) <= _TERSE else capitals
    return [word for word in candidates if word in stop_words(language) and word not in _ARTICLES]


def _mended(
    index: Index, text: str, as_typed: Collection[str]
) -> tuple[dict[str, str], dict[str, Mapping[str, float]]]:
    stops = stop_words(index.language)
    typed = [
        (found, word)
        for found in TYPED_WORD.finditer(text)
        if is_spelled_with_letters(found[0])
        for word in split_words(found[0])
        if word not in stops and word not in as_typed
    ]
    unknown = [word for word in dict.fromkeys(word for _, word in typed) if not index.has(word)]
    is_alone = len(unknown) == len({word for _, word in typed})
    mended: dict[str, str] = {}
    forms: dict[str, Mapping[str, float]] = {}
    for found, word in typed:
        is_last, meant = found.end() == len(text), None
        if found[0] in mended or not (is_last or word in unknown[:_MOST_RESPELLED]):
            continue
        context = Context(index, with_words_replaced(text[: found.start()], mended), text[found.end() :])
        if is_last and (chances := completions(index, word, context, _COMPLETIONS)):
            meant = next(iter(chances)) if word in unknown else None
            forms[meant or word] = _weights(index, word, chances, context)
        elif word in unknown:
            meant = respelled(index, found[0], context, is_alone=is_alone)
        if meant:
            mended[found[0]] = meant
    return mended, forms


def _weights(index: Index, prefix: str, chances: Mapping[str, float], context: Context) -> dict[str, float]:
    """What each completion counts for. One that fits better than the word as it stands counts in full."""
    own = _TRUST * sum(chance for word, chance in chances.items() if fold(word) == fold(prefix))
    others = {word: chance for word, chance in chances.items() if fold(word) != fold(prefix)}
    best = max(others.values(), default=0)
    is_half = best > own and (not own or context.sightings(next(iter(others))) > 1)
    least, most = _COMPLETION_WEIGHTS
    return {
        word: max((1 if is_half else most) * math.sqrt(chance / max(best, own)), least)
        for word, chance in others.items()
    }


def _run_together(index: Index, sequence: Sequence[str]) -> list[str]:
    """`autovacuum` for `auto vacuum`, and `threadpoolexecutor` for its three words, where the pages have them."""
    stops, words = stop_words(index.language), sequence[:_MOST_JOINS]
    runs = (
        words[start : start + size]
        for size in range(2, _LONGEST_JOIN + 1)
        for start in range(len(words) - size + 1)
    )
    joined = ("".join(run) for run in runs if min(map(len, run)) > 1 and run[0] not in stops)
    return [word for word in joined if word not in stops and index.lexicon.count(word)]
