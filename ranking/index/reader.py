"""Look-ups in an index. Words come in folded, and are stemmed here in each language that the index holds."""

from collections.abc import Iterator, Sequence
from functools import cached_property, lru_cache

import numpy as np

from ranking.index.arrays import Array, unpack_names
from ranking.index.runs import look_up, offsets_of, positions_in
from ranking.index.segment import Segment
from ranking.index.summary import Summary
from ranking.languages import term_key

#: Checking a phrase page by page costs about this many times more a word than scanning a segment.
_SCAN_ADVANTAGE = 12


class Index:
    """A snapshot. Arrays "by row" have `size` entries; only `live` rows are ever returned as results."""

    def __init__(self, segments: Sequence[Segment], summary: Summary, rows: Array) -> None:
        self._segments = segments
        self._summary = summary
        self._starts = offsets_of(np.array([len(segment.lengths) for segment in segments]))
        self.size = int(self._starts[-1])
        self.page_count = len(rows)
        self.live = np.zeros(self.size, bool)
        self.live[rows] = True
        self.originals = summary.originals

    @cached_property
    def relative_lengths(self) -> Array:
        """By field and row, the field's length over the mean length of that field in the pages that have it."""
        lengths = np.concatenate([segment.lengths for segment in self._segments]).astype(np.float32)
        current = lengths[self.live]
        means = current.sum(axis=0, dtype=np.float64) / np.maximum(np.count_nonzero(current, axis=0), 1)
        relative: Array = lengths / np.maximum(means, 1).astype(np.float32)
        return np.ascontiguousarray(relative.T)

    @cached_property
    def has_copies(self) -> bool:
        return not np.array_equal(self.originals, np.arange(self.size))

    @cached_property
    def content_keys(self) -> Array:
        """By row, a hash of the page's title and text."""
        return np.concatenate([segment.content_keys for segment in self._segments])

    @cached_property
    def languages(self) -> tuple[str, ...]:
        """The languages of the pages, commonest first."""
        names, by_row = self._names("languages", "page_languages")
        pages = np.bincount(by_row[self.live], minlength=len(names))
        return tuple(names[place] for place in np.argsort(-pages, kind="stable") if pages[place])

    @cached_property
    def hosts(self) -> tuple[list[str], Array]:
        """The hosts, and by row the place of each page's host among them."""
        return self._names("hosts", "page_hosts")

    def _names(self, table: str, column: str) -> tuple[list[str], Array]:
        places: dict[str, int] = {}
        by_row = []
        for segment in self._segments:
            local = [places.setdefault(name, len(places)) for name in unpack_names(getattr(segment, table))]
            by_row.append(np.array(local or [0], np.int32)[getattr(segment, column)])
        return list(places), np.concatenate(by_row)

    def keys(self, word: str) -> Array:
        """The word's term in each language."""
        return _keys(word, self.languages)

    def postings(self, word: str) -> tuple[Array, Array]:
        """The live rows that hold the word, and how often in each field."""
        keys = self.keys(word)
        rows, counts = [np.empty(0, np.int64)], [self._segments[0].posting_counts[:0]]
        for start, segment in zip(self._starts, self._segments, strict=False):
            for span in _spans(segment.keys, segment.posting_starts, keys):
                rows.append(segment.posting_pages[span] + start)
                counts.append(segment.posting_counts[span])
        return self._live_only(np.concatenate(rows), np.concatenate(counts))

    def anchor_postings(self, word: str) -> tuple[Array, Array]:
        """The live rows that links with this word point to, and the number of such links."""
        summary = self._summary
        spans = [slice(0), *_spans(summary.keys, summary.anchor_starts, self.keys(word))]
        rows = np.concatenate([summary.anchor_rows[span] for span in spans])
        return self._live_only(rows, np.concatenate([summary.anchor_counts[span] for span in spans]))

    def _live_only(self, rows: Array, counts: Array) -> tuple[Array, Array]:
        if self.page_count == self.size:
            return rows, counts
        live = self.live[rows]
        return rows[live], counts[live]

    def page_counts(self, keys: Array) -> Array:
        """How many pages were indexed with each of these known terms. A key's lowest bits may be cleared."""
        counts: Array = self._summary.page_counts[self._summary.keys.searchsorted(keys)]
        return counts

    def opening_terms(self, rows: Array, most: int) -> tuple[Array, Array]:
        """The keys of up to `most` first words of each row, title first, and for each its place in `rows`."""
        keys, places = [np.empty(0, np.uint64)], [np.empty(0, np.int64)]
        for segment, members, pages in self._by_segment(rows):
            starts = segment.word_starts[pages]
            lengths = np.minimum(segment.word_starts[pages + 1] - starts, most)
            keys.append(segment.keys[segment.words[positions_in(starts, lengths)]])
            places.append(members.repeat(lengths))
        return np.concatenate(keys), np.concatenate(places)

    def pair_counts(self, rows: Array, pairs: Sequence[tuple[str, str]], most: int) -> Array:
        """How often each pair of words stands together in the first `most` words of each row."""
        counts = np.zeros((len(pairs), len(rows)), np.float32)
        keys = np.array([[self.keys(word) for word in pair] for pair in pairs]).transpose(1, 0, 2)
        pair_numbers = np.arange(len(pairs)).repeat(keys.shape[2])
        for segment, members, pages in self._by_segment(rows):
            firsts, seconds = look_up(segment.keys, keys.ravel()).reshape(2, -1)
            starts = segment.word_starts[pages]
            lengths = np.minimum(segment.word_starts[pages + 1] - starts, most)
            spans = zip(starts.tolist(), (starts + lengths).tolist(), strict=True)
            words = np.concatenate([segment.words[start:end] for start, end in spans])
            leads = np.zeros(len(segment.keys) + 1, bool)  # the spare place takes the -1 of unknown terms
            leads[firsts] = True
            places = np.flatnonzero(leads.take(words[:-1]))
            owners = members[offsets_of(lengths).searchsorted(places, side="right") - 1]
            found = words[places].astype(np.int64) << 32 | words[places + 1]
            wanted = firsts << 32 | seconds
            order = wanted.argsort()
            kinds = look_up(wanted[order], found)
            np.add.at(counts, (pair_numbers[order[kinds[kinds >= 0]]], owners[kinds >= 0]), 1)
        return counts

    def with_phrase(self, phrase: Sequence[str]) -> Array:
        """By row, whether the page has these words next to each other, in this order."""
        found = self.live.copy()
        for word in set(phrase):
            holds = np.zeros(self.size, bool)
            holds[self.postings(word)[0]] = True
            found &= holds
        if len(phrase) == 1 or not found.any():
            return found
        rows = np.flatnonzero(found)
        found[:] = False
        by_language = np.array([self.keys(word) for word in phrase]).T
        for segment, members, pages in self._by_segment(rows):
            for keys in by_language:
                found[rows[members[np.isin(pages, _pages_with(segment, pages, keys))]]] = True
        return found

    def _by_segment(self, rows: Array) -> Iterator[tuple[Segment, Array, Array]]:
        """Each segment that holds some of the rows, their places in `rows`, and their page numbers."""
        homes = self._starts.searchsorted(rows, side="right") - 1
        for home in np.flatnonzero(np.bincount(homes)).tolist():
            members = np.flatnonzero(homes == home)
            yield self._segments[home], members, rows[members] - self._starts[home]


@lru_cache(maxsize=4096)
def _keys(word: str, languages: tuple[str, ...]) -> Array:
    return np.array([term_key(word, language) for language in languages], np.uint64)


def _spans(known: Array, starts: Array, keys: Array) -> Iterator[slice]:
    for key, term in zip(keys, known.searchsorted(keys), strict=True):
        if term < len(known) and known[term] == key:
            yield slice(starts[term], starts[term + 1])


def _pages_with(segment: Segment, pages: Array, keys: Array) -> Array:
    """The pages in which the terms follow one another; at least all such among `pages`."""
    terms = look_up(segment.keys, keys)
    if (terms < 0).any():
        return pages[:0]
    rarest = int((segment.posting_starts[terms + 1] - segment.posting_starts[terms]).argmin())
    lengths = segment.word_starts[pages + 1] - segment.word_starts[pages]
    if lengths.sum() * _SCAN_ADVANTAGE < len(segment.words):
        positions = positions_in(segment.word_starts[pages], lengths)
        firsts = positions[segment.words[positions] == int(terms[rarest])] - rarest
    else:
        firsts = np.flatnonzero(segment.words == int(terms[rarest])) - rarest
    firsts = firsts[(firsts >= 0) & (firsts + len(terms) <= len(segment.words))]
    for offset, term in enumerate(terms):
        firsts = firsts[segment.words[firsts + offset] == term]
    found: Array = segment.word_starts.searchsorted(firsts, side="right") - 1
    return found
