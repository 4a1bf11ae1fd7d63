"""What differs between languages: stems and stop words."""

import re
from functools import cache, lru_cache
from itertools import compress, takewhile
from pathlib import Path

import numpy as np
import Stemmer
from numpy.typing import NDArray
from xxhash import xxh3_64_intdigest

from ranking.words import PART, chunks, fold

ENGLISH = "en"
_SAME_STEMMER = {"nb": "no", "nn": "no"}
#: Snowball gives `estação` and `estações` different stems.
_PORTUGUESE_PLURAL = re.compile("(?<=..)(?:ões|ães)$")
_CODE = re.compile("[-_.]")
_SAMPLE_CHARACTERS = 1000
_FEWEST_CLUES = 4


@cache
def _stop_lists() -> dict[str, frozenset[str]]:
    lists: dict[str, frozenset[str]] = {}
    for line in (Path(__file__).parent / "data" / "stop_words.txt").read_text("utf-8").splitlines():
        if not line.startswith("#"):
            language, *words = line.split()
            lists[language] = lists.get(language, frozenset()).union(words, map(fold, words))
    return lists


def stop_words(language: str) -> frozenset[str]:
    """The language's function words, with and without accents; none if we have no list for it."""
    return _stop_lists().get(language, frozenset())


@cache
def _stemmer(language: str) -> "Stemmer.Stemmer | None":
    try:
        return Stemmer.Stemmer(language, 0)
    except (KeyError, UnicodeError):
        return None


def stem(word: str, language: str) -> str:
    """The Snowball stem of a lowered word, without accents. Names with `_`, `.` or `-` stay whole.

    Stemmers know an ending by its accents, so these fold afterwards. English endings have none.
    """
    stemmer = _stemmer(language)
    if not word.isalnum() and word.startswith(PART):
        return PART + stem(word[1:], language)
    if stemmer is None or (not word.isalnum() and _CODE.search(word)):
        return fold(word)
    if language == ENGLISH:
        return stemmer.stemWord(fold(word)) or word
    singular = _PORTUGUESE_PLURAL.sub("ão", word) if language == "pt" else word
    return fold(stemmer.stemWord(singular) or word)


def shared_start(word: str, root: str) -> str:
    """What a word and its stem both begin with. A stem is not always a prefix: `study` gives `studi`."""
    return "".join(
        ours for ours, _ in takewhile(lambda pair: pair[0] == pair[1], zip(word, root, strict=False))
    )


def term_key(word: str, language: str) -> int:
    """The 64-bit name of a word's stem in the index. Equal stems of two languages are different terms."""
    return text_key(f"{language} {stem(word, language)}")


def term_keys(words: list[str], language: str) -> NDArray[np.uint64]:
    """The `term_key` of each. Most words need only the stemmer, which is faster with many at once."""
    stemmer = _stemmer(language)
    is_plain = [word.isascii() and word.isalnum() for word in words]
    plain = list(compress(words, is_plain))
    roots = iter(stemmer.stemWords(plain) if stemmer else plain)
    stems = [
        root if simple and (root := next(roots)) and root.isascii() else stem(word, language)
        for word, simple in zip(words, is_plain, strict=True)
    ]
    return text_keys([f"{language} {root}" for root in stems])


def text_keys(texts: list[str]) -> NDArray[np.uint64]:
    """The `text_key` of each, for texts that UTF-8 can hold."""
    return np.fromiter(map(xxh3_64_intdigest, map(str.encode, texts)), np.uint64, len(texts))


def text_key(text: str) -> int:
    """A 64-bit hash that is the same in every process."""
    return xxh3_64_intdigest(text.encode(errors="replace"))


@cache
def _clues() -> dict[str, frozenset[bytes]]:
    """Stop words as chunks. Single letters are left out: formulas are full of them."""
    return {
        language: frozenset(word.encode() for word in words if len(word) > 1)
        for language, words in _stop_lists().items()
    }


@cache
def _all_clues() -> frozenset[bytes]:
    return frozenset().union(*_clues().values())


@lru_cache(maxsize=256)
def _stemmed_as(declared: str) -> str:
    code = declared.strip().lower().replace("_", "-").partition("-")[0]
    code = _SAME_STEMMER.get(code, code)
    return code if len(code) == 2 and _stemmer(code) else ENGLISH


def language_of(declared: str | None, text: str) -> str:
    """The language to stem a page in: the one it declares, or else the one its stop words point to.

    English serves for languages without a stemmer, since their pages often hold English words.
    """
    if declared:
        return _stemmed_as(declared)
    sample = _all_clues().intersection(chunks(text[:_SAMPLE_CHARACTERS].lower()))
    english = len(sample & _clues()[ENGLISH])
    if english >= 2 * _FEWEST_CLUES or len(sample) < _FEWEST_CLUES:
        return ENGLISH
    found, language = max((len(sample & clues), language) for language, clues in _clues().items())
    return language if found >= max(_FEWEST_CLUES, 2 * english) else ENGLISH
