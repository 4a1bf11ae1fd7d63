"""A segment: the index of a run of consecutive rows."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import count

import numpy as np

from ranking.index.arrays import Array, pack_names
from ranking.index.runs import offsets_of, positions_in, run_starts
from ranking.index.vocabulary import BREAK, TextRun, Vocabulary
from ranking.languages import language_of, text_key

FIELDS = ("title", "body", "headings")
MOST_ROWS = 1 << 16
#: A segment is built in memory. This many bytes of text keep that to a few hundred MB.
_MOST_TEXT = 24_000_000
_MOST_TERMS = 600_000
_LONGEST_ANCHOR = 200


@dataclass(frozen=True)
class Document:
    """A page as the index takes it. `anchors` are its links to other pages: (target URL, text)."""

    row: int
    url: str
    host: str
    title: str
    body: str
    headings: Sequence[str] = ()
    language: str | None = None
    anchors: Sequence[tuple[str, str]] = ()
    metadata: str = ""  # searched as part of the body, though it does not tell duplicates apart


@dataclass(frozen=True)
class Segment:
    """Pages are numbered from 0 within the segment, and terms by their place in `keys`."""

    keys: Array  # each term's key, ascending
    posting_starts: Array  # by term, into the next two
    posting_pages: Array
    posting_counts: Array  # a column for each of FIELDS
    word_starts: Array  # by page, into `words`
    words: Array  # the terms of each page's fields, in order
    lengths: Array  # by page, the words in each field
    pages: Array  # the pages present; rows retired before indexing leave gaps
    url_keys: Array  # by page
    content_keys: Array  # by page; equal for duplicates
    page_hosts: Array  # by page, into `hosts`
    hosts: Array
    page_languages: Array  # by page, into `languages`
    languages: Array
    anchor_terms: Array  # these three say: so many pages here link to that URL with this term
    anchor_targets: Array
    anchor_counts: Array


class SegmentBuilder:
    """Takes documents in row order until it is full."""

    def __init__(self, first_row: int) -> None:
        self.first_row = first_row
        self._vocabulary = Vocabulary()
        self._texts = TextRun(self._vocabulary)
        self._text_size = 0
        self._hosts: dict[str, int] = defaultdict(count().__next__)
        self._languages: dict[str, int] = defaultdict(count().__next__)
        self._facts: list[tuple[int, int, int, int, int]] = []
        self._anchors: dict[str, Counter[tuple[str, str]]] = defaultdict(Counter)

    def has_room(self, row: int) -> bool:
        """Whether this row may still be added."""
        size = self._text_size + 50 * sum(map(len, self._anchors.values()))
        crowded = size > _MOST_TEXT or len(self._vocabulary.keys) > _MOST_TERMS
        return row - self.first_row < MOST_ROWS and not crowded

    def add(self, document: Document) -> None:
        """Add the next page."""
        language = language_of(document.language, document.body)
        for text in (document.title, f"{document.body}\n{document.metadata}", "\n".join(document.headings)):
            self._texts.add(text, language)
            self._text_size += len(text) if text.isascii() else len(text.encode(errors="replace"))
        self._anchors[language].update({link for link in document.anchors if link[0] != document.url})
        url_key = text_key(document.url)
        # Pages without text, such as JavaScript shells, often share a title and are not copies.
        content_key = text_key(f"{document.title}\n{document.body}") if document.body else url_key
        page = document.row - self.first_row
        self._facts.append(
            (page, url_key, content_key, self._hosts[document.host], self._languages[language])
        )

    def finish(self, end_row: int) -> Segment:
        """Invert what was added, as the segment of the rows before `end_row`."""
        anchor_terms, anchor_targets, anchor_counts = self._anchor_postings()
        keys, places = np.unique(np.array(self._vocabulary.keys), return_inverse=True)
        places = places.astype(np.uint32)
        facts = np.array(self._facts, np.uint64).reshape(-1, 5)
        pages = facts[:, 0].astype(np.uint16)
        by_page = np.zeros((end_row - self.first_row, facts.shape[1]), np.uint64)
        by_page[pages] = facts

        words, texts = self._texts.words()
        words = places[words]
        spans = np.zeros((len(by_page), len(FIELDS)), np.uint32)
        spans[pages] = np.diff(np.flatnonzero(words == BREAK), prepend=-1).reshape(-1, len(FIELDS))
        compounds, compound_texts = self._texts.compounds()
        starts, posting_pages, counts = _invert(
            np.concatenate([words, places[compounds]]), np.concatenate([texts, compound_texts]), len(keys)
        )
        return Segment(
            keys=keys,
            posting_starts=starts,
            posting_pages=pages[posting_pages],
            posting_counts=counts,
            word_starts=offsets_of(spans.sum(axis=1)),
            words=words,
            lengths=np.maximum(spans, 1) - 1,
            pages=pages,
            url_keys=by_page[:, 1],
            content_keys=by_page[:, 2],
            page_hosts=by_page[:, 3].astype(np.uint16),
            hosts=pack_names(list(self._hosts)),
            page_languages=by_page[:, 4].astype(np.uint8),
            languages=pack_names(list(self._languages)),
            anchor_terms=places[anchor_terms],
            anchor_targets=anchor_targets,
            anchor_counts=anchor_counts,
        )

    def _anchor_postings(self) -> tuple[Array, Array, Array]:
        run = TextRun(self._vocabulary)
        links: list[tuple[int, int, int]] = []
        targets: dict[str, int] = defaultdict(count().__next__)
        text_numbers = count()
        for language, anchors in self._anchors.items():
            texts: dict[str, int] = defaultdict(text_numbers.__next__)
            links += [(texts[text], targets[url], pages) for (url, text), pages in anchors.items()]
            for text in texts:
                run.add(text[:_LONGEST_ANCHOR], language)
        link_texts, link_targets, link_counts = np.array(links, np.int64).reshape(-1, 3).T
        terms, term_texts = map(np.concatenate, zip(run.words(), run.compounds(), strict=True))
        pairs = np.unique((term_texts.astype(np.int64) << 32 | terms)[terms != BREAK])
        sizes = np.bincount(pairs >> 32, minlength=next(text_numbers))
        link_sizes = sizes[link_texts]
        link_terms = pairs[positions_in(offsets_of(sizes)[link_texts], link_sizes)] & 0xFFFFFFFF
        postings, places = np.unique(link_terms << 32 | link_targets.repeat(link_sizes), return_inverse=True)
        counts = np.bincount(places, link_counts.repeat(link_sizes), len(postings)).astype(np.uint32)
        target_keys = np.array([text_key(url) for url in targets], np.uint64)
        return postings >> 32, target_keys[postings & 0xFFFFFFFF], counts


def _invert(terms: Array, texts: Array, term_count: int) -> tuple[Array, Array, Array]:
    """From each occurrence's term and text to postings: their starts by term, pages, and counts by field."""
    pairs = terms.astype(np.int64) << 32 | texts
    pairs.sort()
    pairs = pairs[pairs.searchsorted((BREAK + 1) << 32) :]
    firsts = run_starts(pairs)
    occurrences = np.minimum(np.diff(firsts, append=len(pairs)), np.iinfo(np.uint16).max)
    pairs = pairs[firsts]
    pages, fields = np.divmod(pairs.astype(np.uint32), len(FIELDS))
    postings = run_starts(pairs - fields)
    counts = np.zeros((len(postings), len(FIELDS)), np.uint16)
    counts[np.arange(len(postings)).repeat(np.diff(postings, append=len(pairs))), fields] = occurrences
    starts = offsets_of(np.bincount(pairs[postings] >> 32, minlength=term_count))
    return starts.astype(np.uint32), pages[postings], counts
