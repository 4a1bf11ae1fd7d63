"""Text into term numbers, fast: each distinct chunk is split and stemmed once, and the rest is array work."""

from array import array
from collections.abc import Iterable

import numpy as np

from ranking.index.arrays import Array
from ranking.index.runs import offsets_of, positions_in
from ranking.languages import term_key
from ranking.words import PART, camel_names, chunks, split_chunk

#: The key and number of the term that ends each text, so that no phrase runs from a title into the body.
BREAK = 0


class _TermLists:
    """A list of terms for each chunk."""

    def __init__(self, first: list[int]) -> None:
        self.terms = array("I", first)
        self.lengths = array("I", [len(first)])

    def expand(self, chunk_numbers: Array, texts: Array) -> tuple[Array, Array]:
        """The terms of these chunks in order, and the text that each came from."""
        lengths = np.array(self.lengths, np.int32)
        filled = (lengths > 0)[chunk_numbers]
        chunk_numbers = chunk_numbers[filled]
        sizes = lengths[chunk_numbers]
        positions = positions_in(offsets_of(lengths)[chunk_numbers], sizes)
        return np.array(self.terms)[positions], np.repeat(texts[filled], sizes)


class Vocabulary:
    """The words of one segment, numbered in the order met. Words with the same stem have the same key."""

    def __init__(self) -> None:
        self.keys = array("Q", [BREAK])
        self.spellings = [""]
        self.words = _TermLists([BREAK])
        self.compounds = _TermLists([])
        #: The number of a part, and of a name that has it.
        self.name_parts: set[tuple[int, int]] = set()
        self._languages: dict[str, _ChunkNumbers] = {}

    def chunk_numbers(self, language: str) -> dict[bytes, int]:
        """A mapping that gives a number to any chunk of this language."""
        if language not in self._languages:
            self._languages[language] = _ChunkNumbers(self, language)
        return self._languages[language]


class _WordNumbers(dict[str, int]):
    def __init__(self, vocabulary: Vocabulary, language: str) -> None:
        self._keys, self._spellings = vocabulary.keys, vocabulary.spellings
        self._language = language

    def __missing__(self, word: str) -> int:
        number = self[word] = len(self._keys)
        self._keys.append(term_key(word, self._language))
        self._spellings.append(word.removeprefix(PART))
        return number


class _ChunkNumbers(dict[bytes, int]):
    def __init__(self, vocabulary: Vocabulary, language: str) -> None:
        self._words, self._compounds = vocabulary.words, vocabulary.compounds
        self._name_parts = vocabulary.name_parts
        self._number_of = _WordNumbers(vocabulary, language).__getitem__

    def __missing__(self, chunk: bytes) -> int:
        words, compounds = split_chunk(chunk)
        number = self[chunk] = len(self._words.lengths)
        self._words.terms.extend(map(self._number_of, words))
        self._words.lengths.append(len(words))
        for name, parts in () if chunk.islower() else camel_names(chunk.decode()):
            compounds += (marked := [PART + part for part in parts])
            self._name_parts.update((self._number_of(part), self._number_of(name)) for part in marked)
        if compounds:
            self._compounds.terms.extend(map(self._number_of, compounds))
        self._compounds.lengths.append(len(compounds))
        return number


class TextRun:
    """Many texts, numbered in the order added, as one run of chunk numbers."""

    def __init__(self, vocabulary: Vocabulary) -> None:
        self._vocabulary = vocabulary
        self._chunks = array("I")
        self._lengths = array("I")

    def add(self, texts: Iterable[str], language: str) -> None:
        """Append texts, each ended by BREAK."""
        number_of = self._vocabulary.chunk_numbers(language).__getitem__
        for text in texts:
            numbers = [*map(number_of, chunks(text)), BREAK]
            self._chunks.fromlist(numbers)
            self._lengths.append(len(numbers))

    def terms(self) -> tuple[tuple[Array, Array], tuple[Array, Array]]:
        """Every word's term in order, and its text; then the same for compounds and parts."""
        numbers = np.frombuffer(self._chunks, np.uint32).astype(np.intp)
        texts = np.repeat(np.arange(len(self._lengths), dtype=np.uint32), np.array(self._lengths))
        return self._vocabulary.words.expand(numbers, texts), self._vocabulary.compounds.expand(
            numbers, texts
        )
