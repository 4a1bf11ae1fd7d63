"""Synonyms: a table derived from WordNet (see scripts/wordnet_synonyms.py), and the user's own."""

import gzip
from bisect import bisect_left
from collections.abc import Collection, Sequence
from functools import cache
from pathlib import Path

from ranking.languages import ENGLISH, shared_start, stem, stop_words
from ranking.query import query_words


@cache
def _table() -> list[str]:
    """Sorted lines, each a word and its synonyms. Searching them is faster than parsing them all."""
    return (
        gzip.decompress((Path(__file__).parent / "data" / "synonyms.txt.gz").read_bytes())
        .decode()
        .split("\n")[:-1]
    )


def _lines_from(prefix: str) -> list[str]:
    table = _table()
    return table[bisect_left(table, prefix) : bisect_left(table, f"{prefix}~")]


def is_english_word(word: str) -> bool:
    """Whether the table knows the word, which it does only if the word has synonyms."""
    return any(_lines_from(f"{form} ") for form in (word, word.removesuffix("s")))


def wordnet_synonyms(word: str) -> list[str]:
    """The synonyms of an English word, or else of the shortest word with its stem: `car` for `cars`."""
    root = stem(word, ENGLISH)
    lines = _lines_from(f"{word} ") or _lines_from(shared_start(word, root[:-1] or root))
    entries = [entry for entry in map(str.split, lines) if stem(entry[0], ENGLISH) == root]
    return min(entries, key=lambda entry: len(entry[0]))[1:] if entries else []


def _own_synonyms(roots: set[str], language: str, groups: Sequence[Sequence[str]]) -> list[str]:
    """The words of each group that has an entry whose words are all in the query."""
    found = []
    for group in groups:
        entries = [query_words(entry, language) for entry in group]
        if any(entry and roots.issuperset(stem(word, language) for word in entry) for entry in entries):
            found += [word for entry in entries for word in entry]
    return found


def synonyms(
    words: Collection[str], languages: Sequence[str], groups: Sequence[Sequence[str]], *, wordnet: bool
) -> list[str]:
    """Other words for a query's words, each with a stem of its own. `groups` are the user's."""
    found = []
    for language in languages:
        roots = {stem(word, language) for word in words}
        others = _own_synonyms(roots, language, groups)
        if wordnet and language == ENGLISH:
            others += [other for word in words for other in wordnet_synonyms(word)]
        for other in others:
            if stem(other, language) not in roots and other not in stop_words(language):
                roots.add(stem(other, language))
                found.append(other)
    return list(dict.fromkeys(found))
