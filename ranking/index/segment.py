"""A segment: the index of a run of consecutive rows."""

from array import array
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import chain, count, pairwise
from typing import NamedTuple

import numpy as np

from ranking.index.arrays import Array, pack_names
from ranking.index.copies import without_short
from ranking.index.inversion import BODY, FIELDS, HEADINGS, TITLE, invert
from ranking.index.link_texts import LinkTexts, url_key
from ranking.index.numbering import number, pack
from ranking.index.runs import offsets_of, run_starts
from ranking.index.vocabulary import Stems, Vocabulary
from ranking.languages import ENGLISH, language_of, text_key
from ranking.words import ASCII_SPACES

#: A page's texts are its title, its metadata, the heading of each section, and then each section.
TEXTS_BEFORE_HEADINGS = 2
MOST_ROWS = 1 << 16
#: A segment is built in memory. This many bytes of text and links keep that to about 200 MB.
_MOST_TEXT = 48_000_000
#: Each further byte of a character counts so many times, since other scripts have more distinct chunks.
_BEYOND_ASCII = 4


class Document(NamedTuple):
    """A page as the index takes it. `anchors` are its distinct links to other pages: (target URL, text).

    With `section_starts`, offsets into the body from 0, there is one of `headings` for each.
    """

    row: int
    url: str
    host: str
    title: str
    body: str
    headings: Sequence[str] = ()
    language: str | None = None
    anchors: Sequence[tuple[str, str]] | bytes = ()  # or packed, each URL before its text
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
    spellings: Array  # each word as it is written, packed; those of links only are counted 0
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
    """Takes documents in row order until it is full. Adding only packs them: the work is in `finish`."""

    def __init__(self, first_row: int) -> None:
        self.first_row = first_row
        self._size = 0
        self._hosts: dict[str, int] = defaultdict(count().__next__)
        self._languages: dict[str, int] = defaultdict(count().__next__)
        self._texts: dict[str, list[bytes]] = defaultdict(list)
        self._links: dict[str, list[bytes]] = defaultdict(list)
        self._facts = array("Q")
        self._link_shares = array("f")

    def has_room(self, row: int) -> bool:
        """Whether this row may still be added."""
        return row - self.first_row < MOST_ROWS and self._size < _MOST_TEXT

    def add(self, document: Document) -> None:
        """Add the next page."""
        body, starts = document.body, document.section_starts
        language = language_of(document.language, body)
        headings = document.headings if starts else ["\n".join(document.headings)]
        sections = (
            [body[a:z] for a, z in pairwise([0, *starts[1:], len(body)])] if len(starts) > 1 else [body]
        )
        texts = pack([document.title, document.metadata, *headings, *sections])
        anchors = document.anchors
        links = anchors if isinstance(anchors, bytes) else pack([*chain.from_iterable(anchors)])
        self._texts[language].append(texts)
        self._links[language].append(links)
        self._size += len(texts) + len(links) // 2
        if not body.isascii():
            self._size += _BEYOND_ASCII * (len(texts) - len(body) - sum(map(len, headings)))
        address = url_key(document.url)
        # Pages without text, such as JavaScript shells, often share a title and are not copies.
        content_key = text_key(f"{document.title}\n{body}") if body else address
        canonical_key = url_key(document.canonical) if document.canonical else 0
        page, host = document.row - self.first_row, self._hosts[document.host]
        self._facts.extend(
            (page, address, content_key, canonical_key, host, self._languages[language], len(sections))
        )
        self._link_shares.append(document.link_share)

    def finish(self, end_row: int, stems: Stems | None = None) -> Segment:
        """Invert what was added, as the segment of the rows before `end_row`. Little of this holds the GIL."""
        facts, size = np.array(self._facts, np.uint64).reshape(-1, 7), end_row - self.first_row
        pages = facts[:, 0].astype(np.uint16)
        by_page, link_shares = np.zeros((size, facts.shape[1]), np.uint64), np.zeros(size, np.float32)
        by_page[pages], link_shares[pages] = facts, self._link_shares
        _, url_keys, content_keys, canonical_keys, hosts, languages, sections = by_page.T
        fields = _fields_of_texts(pages, sections[pages].astype(np.int64))
        page_texts = offsets_of(np.bincount(fields // len(FIELDS), minlength=size))

        runs, links, distinct = [], [], dict[str, bytes]()
        for language in self._languages or [ENGLISH]:
            link_texts = LinkTexts(self._links.pop(language, []))
            earlier = sum(packed.count(0) for packed in distinct.values())
            run, distinct[language] = number([link_texts.texts, *self._texts.pop(language, [])], ASCII_SPACES)
            run = np.where(run, run + earlier, 0) if earlier else run
            ends = np.flatnonzero(run[: len(link_texts.texts)] == 0)[: link_texts.texts.count(0)]
            link_run, text_run = np.split(run, [ends[-1] + 1 if len(ends) else 0])
            links.append((link_texts, link_run))
            runs.append(text_run)
        chunks = _in_page_order(runs, languages[fields // len(FIELDS)])
        vocabulary = Vocabulary(distinct, stems or Stems())
        spellings, spelling_counts = vocabulary.spellings(chunks)
        anchors = [link_texts.postings(run, vocabulary.lists) for link_texts, run in links]
        anchor_terms, anchor_targets, anchor_counts = map(np.concatenate, zip(*anchors, strict=True))
        inverted = invert(chunks, vocabulary.lists, fields, vocabulary.keys.astype(np.uint32), size)
        totals = np.bincount(fields, np.diff(inverted.text_starts) - 1, size * len(FIELDS))
        lengths = totals.astype(np.uint32).reshape(size, len(FIELDS))
        return Segment(
            **inverted._replace(sketches=without_short(inverted.sketches, lengths[:, BODY]))._asdict(),
            keys=vocabulary.keys,
            page_texts=page_texts,
            name_parts=vocabulary.name_parts(),
            spellings=np.frombuffer(spellings, np.uint8),
            spelling_counts=spelling_counts,
            lengths=lengths,
            pages=pages,
            url_keys=url_keys,
            content_keys=content_keys,
            canonical_keys=canonical_keys,
            link_shares=link_shares,
            page_hosts=hosts.astype(np.uint16),
            hosts=pack_names(list(self._hosts)),
            page_languages=languages.astype(np.uint8),
            languages=pack_names(list(self._languages)),
            anchor_terms=anchor_terms,
            anchor_targets=anchor_targets,
            anchor_counts=anchor_counts,
        )


def _fields_of_texts(pages: Array, sections: Array) -> Array:
    """For each text, 3 times its page plus its field."""
    kinds = pages.astype(np.uint32)[:, None] * len(FIELDS) + np.array(
        [TITLE, BODY, HEADINGS, BODY], np.uint32
    )
    once = np.ones_like(sections)
    return kinds.repeat(np.column_stack([once, once, sections, sections]).ravel())


def _in_page_order(runs: list[Array], languages: Array) -> Array:
    """The chunks of each language's texts as one run. `languages` says by text which run it is in."""
    if len(runs) == 1:
        return runs[0]
    starts = [np.concatenate([[0], np.flatnonzero(run == 0) + 1]) for run in runs]
    firsts, taken, stretches = run_starts(languages), [0] * len(runs), []
    for run, texts in zip(
        languages[firsts].tolist(), np.diff(firsts, append=len(languages)).tolist(), strict=True
    ):
        stretches.append(runs[run][starts[run][taken[run]] : starts[run][taken[run] + texts]])
        taken[run] += texts
    return np.concatenate(stretches)
