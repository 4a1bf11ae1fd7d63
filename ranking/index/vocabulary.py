"""From a segment's distinct chunks to their terms. Each chunk is split once, and each word stemmed once."""

from collections import defaultdict
from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from ranking.index import compiled
from ranking.index.arrays import Array
from ranking.index.numbering import SPACES, number, unpack
from ranking.index.runs import counted, positions_in
from ranking.languages import term_keys
from ranking.words import PART, camel_names, split_chunk

#: The key and number of the term that ends each text, so that no phrase runs from a title into the body.
BREAK = 0
#: A chunk has three lists: its words in order, its compounds and parts, and each part with its name after it.
WORDS, COMPOUNDS, NAMES = range(3)
_LISTS = 3
_MOST_REMEMBERED = 1_000_000


class Stems:
    """The keys of one language's words. Most of a segment's were in the segments before, and are not stemmed again."""

    def __init__(self) -> None:
        self._known: dict[str, tuple[bytes, Array]] = defaultdict(
            lambda: (b"\0", np.array([BREAK], np.uint64))
        )

    def keys(self, words: bytes, language: str) -> Array:
        """The key of each packed word."""
        known, keys = self._known[language]
        numbers, distinct = number([known, words])
        found = np.concatenate([keys, term_keys(unpack(distinct[len(known) :]), language)])
        if len(found) <= _MOST_REMEMBERED:
            self._known[language] = distinct, found
        return found[numbers[len(keys) :]]


class TermLists(NamedTuple):
    """Lists of terms, each ended by BREAK, and by chunk where its three begin."""

    terms: Array
    starts: Array
    lengths: Array

    def of(self, chunks: Array, kind: int) -> tuple[Array, Array]:
        """The terms in these chunks' lists of one kind, and how many each chunk gave."""
        lengths = self.lengths[:, kind][chunks]
        return self.terms[positions_in(self.starts[:, kind][chunks], lengths)], lengths


class Vocabulary:
    """Takes each language's packed chunks, and numbers them one language after the other.

    Terms are numbered by their place in `keys`.
    """

    def __init__(self, chunks: Mapping[str, bytes], stems: Stems) -> None:
        lists, keys, self._spellings = list[Array](), list[Array](), b""
        for language, packed in chunks.items():
            numbers, words = number([_all_lists(packed)], SPACES)
            lists.append(np.where(numbers, numbers + sum(len(earlier) for earlier in keys), 0))
            keys.append(stems.keys(words, language))
            self._spellings += words
        self.keys, terms = np.unique(np.concatenate(keys), return_inverse=True)
        words_listed = np.concatenate(lists)
        ends = np.flatnonzero(words_listed == 0)
        lengths = np.diff(ends, prepend=-1) - 1
        self._words = TermLists(
            words_listed, (ends - lengths).reshape(-1, _LISTS), lengths.reshape(-1, _LISTS)
        )
        self.lists = self._words._replace(terms=terms.astype(np.uint32)[words_listed])

    def name_parts(self) -> Array:
        """A part's term in the upper 32 bits, and in the lower a name that has it; ascending."""
        pairs = self.lists.of(np.flatnonzero(self.lists.lengths[:, NAMES]), NAMES)[0].astype(np.int64)
        return counted(pairs[::2] << 32 | pairs[1::2])[0]

    def spellings(self, chunks: Array) -> tuple[bytes, Array]:
        """The words as they are written, packed; and how often each occurs in these chunks."""
        words = self._words
        times = np.zeros(words.lengths.shape)
        parts = np.array_split(chunks, 8)  # since bincount makes a copy of twice the size
        times[:, WORDS] = times[:, COMPOUNDS] = sum(np.bincount(part, minlength=len(times)) for part in parts)
        counts = np.bincount(
            words.terms, times.ravel().repeat(words.lengths.ravel() + 1), self._spellings.count(0)
        )
        counts[0] = 0
        return self._spellings.replace(PART.encode(), b""), counts.astype(np.uint32)


def _all_lists(packed: bytes) -> bytes:
    if not compiled.ROUTINE:
        return b"".join(map(_lists_of, packed.split(b"\0")[:-1]))
    others = [] if packed.isascii() else [chunk for chunk in packed.split(b"\0") if not chunk.isascii()]
    lists: bytes = compiled.ROUTINE.chunk_lists(packed, tuple(map(_lists_of, others)))
    return lists


def _lists_of(chunk: bytes) -> bytes:
    """The three lists, packed, with spaces between their words."""
    words, compounds = split_chunk(chunk)
    named = [(PART + part, name) for name, parts in camel_names(chunk.decode()) for part in parts]
    if not (compounds or named):
        return f"{' '.join(words)}\0\0\0".encode()
    lists = words, compounds + [part for part, _ in named], map(" ".join, named)
    return "\0".join([*map(" ".join, lists), ""]).encode()
