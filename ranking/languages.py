"""What differs between languages: stems and stop words."""

import re
from functools import cache
from itertools import takewhile
from pathlib import Path

import Stemmer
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


def language_of(declared: str | None, text: str) -> str:
    """The language to stem a page in: the one it declares, or else the one its stop words point to.

    English serves for languages without a stemmer, since their pages often hold English words.
    """
    if declared:
        code = declared.strip().lower().replace("_", "-").partition("-")[0]
        code = _SAME_STEMMER.get(code, code)
        return code if len(code) == 2 and _stemmer(code) else ENGLISH
    sample = set(chunks(text[:_SAMPLE_CHARACTERS].lower()))
    english = len(sample & _clues()[ENGLISH])
    if english >= 2 * _FEWEST_CLUES:
        return ENGLISH
    found, language = max((len(sample & clues), language) for language, clues in _clues().items())
    return language if found >= max(_FEWEST_CLUES, 2 * english) else ENGLISH
