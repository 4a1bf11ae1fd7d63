"""A segment: the index of a run of consecutive rows."""

from array import array
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import count, pairwise

import numpy as np

from ranking.index.arrays import Array, pack_names
from ranking.index.copies import sketches
from ranking.index.runs import offsets_of, positions_in, run_starts
from ranking.index.vocabulary import BREAK, TextRun, Vocabulary
from ranking.languages import language_of, text_key

FIELDS = ("title", "body", "headings")
TITLE, BODY, HEADINGS = range(3)
#: A page's texts are its title, its metadata, the heading of each section, and then each section.
TEXTS_BEFORE_HEADINGS = 2
MOST_ROWS = 1 << 16
#: A segment is built in memory. This many bytes of text keep that to a few hundred MB.
_MOST_TEXT = 24_000_000
_MOST_TERMS = 600_000
_LONGEST_ANCHOR = 200


@dataclass(frozen=True)
class Document:
    """A page as the index takes it. `anchors` are its links to other pages: (target URL, text).

    With `section_starts`, offsets into the body from 0, there is one of `headings` for each.
    """

    row: int
    url: str
    host: str
    title: str
    body: str
    headings: Sequence[str] = ()
    language: str | None = None
    anchors: Sequence[tuple[str, str]] = ()
    metadata: str = ""  # searched as part of the body, though it does not tell duplicates apart
    section_starts: Sequence[int] = ()
    canonical: str = ""
    link_share: float = 0  # of the body's characters


@dataclass(frozen=True)
class Segment:
    """Pages are numbered from 0 within the segment, and terms by their place in `keys`."""

    keys: Array  # each term's key, ascending
    posting_starts: Array  # by term, into the next two
    posting_pages: Array
    posting_counts: Array  # a column for each of FIELDS
    words: Array  # the terms of each page's texts, in order, with a BREAK after each text
    text_starts: Array  # by text, into `words`
    page_texts: Array  # by page, its first text
    name_parts: Array  # a part's term in the upper 32 bits, and in the lower a name that has it; ascending
    spellings: Array  # each word as it is written, packed
    spelling_counts: Array
    lengths: Array  # by page, the words in each field
    pages: Array  # the pages present; rows retired before indexing leave gaps
    url_keys: Array  # by page
    content_keys: Array  # by page; equal for duplicates
    canonical_keys: Array  # by page, the key of the URL that it names; or 0
    sketches: Array  # by page, for finding near copies
    link_shares: Array  # by page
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
        self._facts: list[tuple[int, ...]] = []
        self._link_shares: list[float] = []
        self._fields = array("B")
        self._anchors: dict[str, Counter[tuple[str, str]]] = defaultdict(Counter)

    def has_room(self, row: int) -> bool:
        """Whether this row may still be added."""
        size = self._text_size + 50 * sum(map(len, self._anchors.values()))
        crowded = size > _MOST_TEXT or len(self._vocabulary.keys) > _MOST_TERMS
        return row - self.first_row < MOST_ROWS and not crowded

    def add(self, document: Document) -> None:
        """Add the next page."""
        language = language_of(document.language, document.body)
        body, starts = document.body, document.section_starts
        headings = document.headings if starts else ["\n".join(document.headings)]
        sections = [body[start:end] for start, end in pairwise([0, *starts[1:], len(body)])]
        self._texts.add([document.title, document.metadata, *headings, *sections], language)
        self._fields.extend([TITLE, BODY, *[HEADINGS] * len(headings), *[BODY] * len(sections)])
        self._text_size += len(document.title) + len(document.metadata) + sum(map(len, headings))
        self._text_size += len(body) if body.isascii() else len(body.encode(errors="replace"))
        self._anchors[language].update({link for link in document.anchors if link[0] != document.url})
        url_key = text_key(document.url)
        # Pages without text, such as JavaScript shells, often share a title and are not copies.
        content_key = text_key(f"{document.title}\n{document.body}") if document.body else url_key
        canonical_key = text_key(document.canonical) if document.canonical else 0
        host, texts = self._hosts[document.host], TEXTS_BEFORE_HEADINGS + 2 * len(sections)
        page = document.row - self.first_row
        self._facts.append(
            (page, url_key, content_key, canonical_key, host, self._languages[language], texts)
        )
        self._link_shares.append(document.link_share)

    def finish(self, end_row: int) -> Segment:
        """Invert what was added, as the segment of the rows before `end_row`."""
        anchor_terms, anchor_targets, anchor_counts = self._anchor_postings()
        keys, places = np.unique(np.array(self._vocabulary.keys), return_inverse=True)
        places = places.astype(np.uint32)
        facts = np.array(self._facts, np.uint64).reshape(-1, 7)
        pages = facts[:, 0].astype(np.uint16)
        size = end_row - self.first_row
        by_page, link_shares = np.zeros((size, facts.shape[1]), np.uint64), np.zeros(size, np.float32)
        by_page[pages], link_shares[pages] = facts, self._link_shares
        _, url_keys, content_keys, canonical_keys, hosts, languages, text_counts = by_page.T

        (words, texts), (compounds, compound_texts) = self._texts.terms()
        spelling_counts = np.bincount(words, minlength=len(places)) + np.bincount(
            compounds, minlength=len(places)
        )
        words = places[words]
        text_starts = np.concatenate([[0], np.flatnonzero(words == BREAK) + 1])
        text_pages = np.arange(size, dtype=np.uint32).repeat(text_counts.astype(np.int64))
        text_fields = text_pages * np.uint32(len(FIELDS)) + np.array(self._fields)
        starts, posting_pages, counts = _invert(
            np.concatenate([words, places[compounds]]),
            text_fields[np.concatenate([texts, compound_texts])],
            len(keys),
        )
        lengths = np.bincount(text_fields, np.diff(text_starts) - 1, size * len(FIELDS))
        in_body = (text_fields % len(FIELDS) == BODY).repeat(np.diff(text_starts)) & (words != BREAK)
        parts, names = places[np.array(list(self._vocabulary.name_parts), np.int64).reshape(-1, 2).T]
        used = np.flatnonzero(spelling_counts[1:]) + 1
        return Segment(
            keys=keys,
            posting_starts=starts,
            posting_pages=posting_pages.astype(np.uint16),
            posting_counts=counts,
            words=words,
            text_starts=text_starts.astype(np.uint32),
            page_texts=offsets_of(text_counts.astype(np.int64)),
            name_parts=np.unique(parts.astype(np.int64) << 32 | names),
            spellings=pack_names([self._vocabulary.spellings[number] for number in used.tolist()]),
            spelling_counts=spelling_counts[used].astype(np.uint32),
            lengths=lengths.astype(np.uint32).reshape(size, len(FIELDS)),
            pages=pages,
            url_keys=url_keys,
            content_keys=content_keys,
            canonical_keys=canonical_keys,
            sketches=sketches(keys.astype(np.uint32)[words[in_body]], text_pages[texts[in_body]], size),
            link_shares=link_shares,
            page_hosts=hosts.astype(np.uint16),
            hosts=pack_names(list(self._hosts)),
            page_languages=languages.astype(np.uint8),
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
            run.add((text[:_LONGEST_ANCHOR] for text in texts), language)
        link_texts, link_targets, link_counts = np.array(links, np.int64).reshape(-1, 3).T
        terms, term_texts = map(np.concatenate, zip(*run.terms(), strict=True))
        pairs = np.unique((term_texts.astype(np.int64) << 32 | terms)[terms != BREAK])
        sizes = np.bincount(pairs >> 32, minlength=next(text_numbers))
        link_sizes = sizes[link_texts]
        link_terms = pairs[positions_in(offsets_of(sizes)[link_texts], link_sizes)] & 0xFFFFFFFF
        postings, places = np.unique(link_terms << 32 | link_targets.repeat(link_sizes), return_inverse=True)
        counts = np.bincount(places, link_counts.repeat(link_sizes), len(postings)).astype(np.uint32)
        target_keys = np.array([text_key(url) for url in targets], np.uint64)
        return postings >> 32, target_keys[postings & 0xFFFFFFFF], counts


def _invert(terms: Array, page_fields: Array, term_count: int) -> tuple[Array, Array, Array]:
    """From each occurrence's term and field to postings: their starts by term, pages, and counts by field."""
    pairs = terms.astype(np.int64) << 32 | page_fields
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
