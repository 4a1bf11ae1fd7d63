"""Look-ups in an index. Words come in lowered, and are stemmed here in each language that the index holds."""

from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property, lru_cache, partial

import numpy as np

from ranking.index.arrays import Array, unpack_names
from ranking.index.lexicon import Lexicon
from ranking.index.occurrences import Marks, Occurrences, occurrences_in, pages_with, words_of
from ranking.index.runs import look_up, offsets_of, positions_in, run_starts
from ranking.index.segment import TEXTS_BEFORE_HEADINGS, Segment
from ranking.index.summary import Summary
from ranking.languages import ENGLISH, term_key
from ranking.words import PART, fold


class Index:
    """A snapshot. Arrays "by row" have `size` entries; only `live` rows are ever returned as results."""

    def __init__(self, segments: Sequence[Segment], summary: Summary, rows: Array) -> None:
        self._segments = segments
        self._summary = summary
        self._starts = offsets_of(np.array([len(segment.lengths) for segment in segments]))
        edges = offsets_of(np.array([len(segment.keys) for segment in segments]))
        self._segment_terms = dict(
            zip(map(id, segments), np.split(summary.segment_terms, edges[1:-1]), strict=True)
        )
        self.size = int(self._starts[-1])
        self.page_count = len(rows)
        self.live = np.zeros(self.size, bool)
        self.live[rows] = True
        self.originals, self.canonical = summary.originals, summary.canonical
        self.lexicon = Lexicon(vars(summary))
        #: By field and row, what a count is multiplied by under some ranker's weights. Rankers fill it.
        self.count_factors: dict[object, Array] = {}
        self.keys = lru_cache(maxsize=4096)(partial(_keys, self.lexicon, self.languages))

    @cached_property
    def relative_lengths(self) -> Array:
        """By field and row, the field's length over the mean length of that field in the pages that have it."""
        lengths = np.concatenate([segment.lengths for segment in self._segments]).astype(np.float32)
        current = lengths[self.live]
        means = current.sum(axis=0, dtype=np.float64) / np.maximum(np.count_nonzero(current, axis=0), 1)
        relative: Array = lengths / np.maximum(means, 1).astype(np.float32)
        return np.ascontiguousarray(relative.T)

    @cached_property
    def mean_length(self) -> float:
        """The words in a page."""
        return sum(len(segment.words) for segment in self._segments) / max(self.size, 1)

    @cached_property
    def has_copies(self) -> bool:
        return not np.array_equal(self.originals, np.arange(self.size))

    @cached_property
    def listedness(self) -> Array:
        """By row, near 1 for a list of links and near 0 for prose, even with many: the links' share, squared."""
        return np.asarray(np.concatenate([segment.link_shares for segment in self._segments]) ** 2)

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

    @property
    def language(self) -> str:
        """The language that queries are taken to be in."""
        return next(iter(self.languages), ENGLISH)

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

    def has(self, word: str) -> bool:
        """Whether some live page has the word in any form, in a name, or in a link to it."""
        return any(
            len(postings(form)[0])
            for form in (word, PART + word)
            for postings in (self.anchor_postings, self.postings)
        )

    def postings(self, word: str) -> tuple[Array, Array]:
        """The live rows that hold the word, ascending, and how often in each field."""
        keys = self._known(self.keys(word))
        rows, counts = [np.empty(0, np.int64)], [self._segments[0].posting_counts[:0]]
        for start, segment in zip(self._starts, self._segments if len(keys) else (), strict=False):
            for span in _spans(segment.keys, segment.posting_starts, keys):
                rows.append(segment.posting_pages[span] + start)
                counts.append(segment.posting_counts[span])
        return self._live_only(np.concatenate(rows), np.concatenate(counts), len(keys))

    def _known(self, keys: Array) -> Array:
        return keys[look_up(self._summary.keys, keys) >= 0]

    def anchor_postings(self, word: str) -> tuple[Array, Array]:
        """The live rows that links with this word point to, ascending, and the number of such links."""
        summary = self._summary
        spans = [slice(0), *_spans(summary.keys, summary.anchor_starts, self.keys(word))]
        rows = np.concatenate([summary.anchor_rows[span] for span in spans], dtype=np.int64)
        return self._live_only(
            rows, np.concatenate([summary.anchor_counts[span] for span in spans]), len(spans) - 1
        )

    def _live_only(self, rows: Array, counts: Array, term_count: int) -> tuple[Array, Array]:
        if term_count > 1 and len(rows):  # a page may have the word with and without its accents
            order = rows.argsort(kind="stable")
            firsts = run_starts(rows[order])
            rows, counts = rows[order[firsts]], np.add.reduceat(counts[order], firsts, dtype=counts.dtype)
        if self.page_count == self.size:
            return rows, counts
        live = self.live[rows]
        return rows[live], counts[live]

    def terms(self, keys: Array) -> Array:
        """The numbers of those terms that the index has."""
        terms = look_up(self._summary.keys, keys)
        return terms[terms >= 0]

    def page_counts(self, terms: Array) -> Array:
        """How many pages were indexed with each of these terms."""
        return self._summary.page_counts.take(terms)

    def opening_terms(self, rows: Array, most: int) -> tuple[Array, Array]:
        """The terms of each row's title and of up to `most` first words, and for each its place in `rows`."""
        terms, places = [np.empty(0, np.uint32)], [np.empty(0, np.int64)]
        for segment, members, pages in self._by_segment(rows):
            first, end = segment.page_texts[pages], segment.page_texts[pages + 1]
            body = np.minimum((first + end + TEXTS_BEFORE_HEADINGS) // 2, end)
            starts = segment.text_starts[np.concatenate([first, body])].astype(np.int64)
            ends = segment.text_starts[np.concatenate([np.minimum(first + 1, end), end])]
            lengths = np.minimum(ends - starts, most)
            words = segment.words.take(positions_in(starts, lengths))
            terms.append(self._segment_terms[id(segment)].take(words))
            places.append(np.concatenate([members, members]).repeat(lengths))
        return np.concatenate(terms), np.concatenate(places)

    def occurrences(self, rows: Array, words: Sequence[Iterable[str]], most: int) -> Occurrences:
        """Where up to 32 words, each in any of its forms, stand in the first `most` words of each row.

        A name stands for its parts too. There must be some rows.
        """
        marks = self._marks(words, ""), self._marks(words, PART)
        found = []
        for segment, members, pages in self._by_segment(rows):
            here = occurrences_in(segment, pages, *marks, most)
            found.append(here._replace(owners=members[here.owners]))
        return Occurrences(*map(np.concatenate, zip(*found, strict=True)))

    def _marks(self, words: Sequence[Iterable[str]], prefix: str) -> Marks:
        pairs = [
            (key, 1 << place)
            for place, forms in enumerate(words)
            for form in forms
            for key in self._known(self.keys(prefix + form)).tolist()
        ]
        keys, bits = np.array(pairs, np.uint64).reshape(-1, 2).T
        return Marks(keys, bits.astype(np.uint32))

    def beside(self, rows: Array, word: str, step: int, most: int) -> Array:
        """The key of what stands `step` places after each occurrence, in the first `most` words of the rows."""
        keys = [np.empty(0, np.uint64)]
        for segment, _, pages in self._by_segment(rows):
            terms, _, _ = words_of(segment, pages, most)
            for term in look_up(segment.keys, self.keys(word)).tolist():
                keys.append(segment.keys[terms.take(np.flatnonzero(terms == term) + step, mode="clip")])
        return np.concatenate(keys)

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
        keys = [self.keys(word) for word in phrase]
        for segment, members, pages in self._by_segment(rows):
            found[rows[members[np.isin(pages, pages_with(segment, pages, keys))]]] = True
        return found

    def _by_segment(self, rows: Array) -> Iterator[tuple[Segment, Array, Array]]:
        """Each segment that holds some of the rows, their places in `rows`, and their page numbers."""
        homes = self._starts.searchsorted(rows, side="right") - 1
        for home in np.flatnonzero(np.bincount(homes)).tolist():
            members = np.flatnonzero(homes == home)
            yield self._segments[home], members, rows[members] - self._starts[home]


def _keys(lexicon: Lexicon, languages: tuple[str, ...], word: str) -> Array:
    """The word's terms in each language. However it is typed, it stands for the spellings with accents too."""
    spellings = {word, fold(word), *lexicon.accented(word)}
    keys = {term_key(spelling, language) for spelling in spellings for language in languages}
    return np.array(sorted(keys), np.uint64)


def _spans(known: Array, starts: Array, keys: Array) -> Iterator[slice]:
    for key, term in zip(keys, known.searchsorted(keys), strict=True):
        if term < len(known) and known[term] == key:
            yield slice(starts[term], starts[term + 1])
