"""Text into term numbers, fast: each distinct chunk is split and stemmed once, and the rest is array work."""

from array import array

import numpy as np

from ranking.index.arrays import Array
from ranking.index.runs import offsets_of, positions_in
from ranking.languages import term_key
from ranking.words import chunks, split_chunk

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
        self.words = _TermLists([BREAK])
        self.compounds = _TermLists([])
        self._languages: dict[str, _ChunkNumbers] = {}

    def chunk_numbers(self, language: str) -> dict[bytes, int]:
        """A mapping that gives a number to any chunk of this language."""
        if language not in self._languages:
            self._languages[language] = _ChunkNumbers(self, language)
        return self._languages[language]


class _WordNumbers(dict[str, int]):
    def __init__(self, keys: "array[int]", language: str) -> None:
        self._keys = keys
        self._language = language

    def __missing__(self, word: str) -> int:
        number = self[word] = len(self._keys)
        self._keys.append(term_key(word, self._language))
        return number


class _ChunkNumbers(dict[bytes, int]):
    def __init__(self, vocabulary: Vocabulary, language: str) -> None:
        self._words, self._compounds = vocabulary.words, vocabulary.compounds
        self._number_of = _WordNumbers(vocabulary.keys, language).__getitem__

    def __missing__(self, chunk: bytes) -> int:
        words, compounds = split_chunk(chunk)
        number = self[chunk] = len(self._words.lengths)
        self._words.terms.extend(map(self._number_of, words))
        self._words.lengths.append(len(words))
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

    def add(self, text: str, language: str) -> None:
        """Append a text, ended by BREAK."""
        numbers = [*map(self._vocabulary.chunk_numbers(language).__getitem__, chunks(text)), BREAK]
        self._chunks.fromlist(numbers)
        self._lengths.append(len(numbers))

    def words(self) -> tuple[Array, Array]:
        """Every word's term in order, and its text."""
        return self._vocabulary.words.expand(*self._arrays())

    def compounds(self) -> tuple[Array, Array]:
        """Every compound's term, and its text."""
        return self._vocabulary.compounds.expand(*self._arrays())

    def _arrays(self) -> tuple[Array, Array]:
        texts = np.repeat(np.arange(len(self._lengths), dtype=np.uint32), np.array(self._lengths))
        return np.frombuffer(self._chunks, np.uint32), texts
