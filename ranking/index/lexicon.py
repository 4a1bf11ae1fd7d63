"""Every spelling in the index, for finding the words that begin like a typed one, or nearly are it."""

from bisect import bisect_left
from collections.abc import Iterable
from itertools import compress, count

import numpy as np

from ranking.index.arrays import Array, pack_names, unpack_names
from ranking.index.numbering import number, unpack
from ranking.index.runs import positions_in
from ranking.words import fold

#: Above every character, in UTF-8.
_END = b"\xff"
#: Words that are examined for one typo, which bounds its time on any vocabulary.
_MOST_EXAMINED = 5000


def lexicon_arrays(spellings: Iterable[tuple[Array, Array]]) -> dict[str, Array]:
    """What a Lexicon is made of, from each segment's packed spellings and their counts."""
    runs, counts = zip(*spellings, strict=True)
    places, distinct = number([run.tobytes() for run in runs])
    totals = np.bincount(places, np.concatenate(counts))
    numbers = dict(compress(zip(unpack(distinct), count()), totals.tolist()))
    accented = []
    for word in [word for word in numbers if not word.isascii() and fold(word) != word]:
        own = numbers.pop(word)
        accented.append((fold(word), -totals[own], word))
        if (bare := numbers.setdefault(fold(word), own)) != own:
            totals[bare] += totals[own]
    words = sorted(numbers)
    packed = pack_names(words)
    accents = pack_names([f"{bare} {word}" for bare, _, word in sorted(accented)])
    letters, lengths = _letters_and_lengths(packed.tobytes().decode())
    return {
        "words": packed,
        "word_starts": _line_starts(packed),
        "word_counts": totals[np.fromiter(map(numbers.__getitem__, words), np.int64)].astype(np.float32),
        "word_letters": letters,
        "word_lengths": lengths,
        "accents": accents,
        "accent_starts": _line_starts(accents),
    }


def _line_starts(packed: Array) -> Array:
    return np.concatenate([[0], np.flatnonzero(packed == ord("\n")) + 1])


def _letters_and_lengths(lines: str) -> tuple[Array, Array]:
    """For each line, a bit for each letter that it has (letters 32 apart share one), and its length."""
    codes = np.frombuffer(lines.encode("utf-32-le"), np.uint32)
    starts = _line_starts(codes)
    bits = np.where(codes == ord("\n"), np.uint32(0), np.uint32(1) << codes % 32)
    return np.bitwise_or.reduceat(bits, starts[:-1]), np.minimum(np.diff(starts) - 1, 127).astype(np.int8)


class _SortedLines:
    def __init__(self, packed: Array, starts: Array) -> None:
        self._packed, self._starts = packed, starts

    def starting_with(self, prefix: str) -> slice:
        data, starts, first = self._packed.data, self._starts, prefix.encode(errors="replace")

        def line(place: int) -> bytes:
            return bytes(data[starts[place] : starts[place + 1]])

        places = range(len(starts) - 1)
        return slice(bisect_left(places, first, key=line), bisect_left(places, first + _END, key=line))

    def at(self, places: Array) -> list[str]:
        starts = self._starts[places]
        return unpack_names(self._packed[positions_in(starts, self._starts[places + 1] - starts)])


class Lexicon:
    """Words are without accents, and counted by their occurrences. Some may be of retired pages only."""

    def __init__(self, arrays: dict[str, Array]) -> None:
        self._words = _SortedLines(arrays["words"], arrays["word_starts"])
        self._accents = _SortedLines(arrays["accents"], arrays["accent_starts"])
        self._counts = arrays["word_counts"]
        self._letters, self._lengths = arrays["word_letters"], arrays["word_lengths"]

    def count(self, word: str) -> float:
        """How often the word is spelled just so."""
        span = self._words.starting_with(f"{fold(word)}\n")
        return float(self._counts[span].sum())

    def accented(self, word: str) -> list[str]:
        """The spellings of the word that have accents, commonest first."""
        span = self._accents.starting_with(f"{fold(word)} ")
        if span.start == span.stop:
            return []
        return [line.partition(" ")[2] for line in self._accents.at(np.arange(span.start, span.stop))]

    def completions(self, prefix: str, most: int) -> dict[str, float]:
        """The commonest words that start with the prefix, the prefix itself included."""
        span = self._words.starting_with(fold(prefix))
        places = self._commonest(np.arange(span.start, span.stop), most)
        return dict(zip(self._words.at(places), self._counts[places].tolist(), strict=True))

    def near(self, word: str, edits: int) -> dict[str, float]:
        """The words within so many insertions, deletions, changes and swaps. Two leave the first letter alone."""
        from rapidfuzz import process
        from rapidfuzz.distance import OSA

        word = fold(word)
        span = self._words.starting_with(word[0]) if edits > 1 else slice(0, len(self._counts))
        [letters], [length] = _letters_and_lengths(f"{word}\n")
        # An edit adds at most one letter that the word lacks, and takes away at most one that it has.
        places = span.start + np.flatnonzero(np.bitwise_count(self._letters[span] ^ letters) <= 2 * edits)
        theirs = self._letters[places]
        possible = (
            np.maximum(np.bitwise_count(theirs & ~letters), np.bitwise_count(~theirs & letters)) <= edits
        )
        possible &= np.abs(self._lengths[places] - length) <= edits
        places = self._commonest(places[possible], _MOST_EXAMINED)
        found = process.extract(
            word, self._words.at(places), scorer=OSA.distance, score_cutoff=edits, limit=None
        )
        return {other: float(self._counts[places[place]]) for other, _, place in found}

    def _commonest(self, places: Array, most: int) -> Array:
        if len(places) > most:
            places = np.sort(places[np.argpartition(-self._counts[places], most)[:most]])
        return places[np.argsort(-self._counts[places], kind="stable")]
