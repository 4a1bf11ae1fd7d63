"""Texts and boilerplate as the cache holds them: strings with a NUL between them.

No text that came through the HTML parser can hold a NUL.
"""

import json
import zlib
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, fields
from itertools import chain
from operator import attrgetter
from typing import NamedTuple

from analysis.content.boilerplate import Boilerplate
from analysis.content.metadata import Metadata
from analysis.content.page_text import Text
from analysis.content.posts import Post
from analysis.content.sections import Section

_PROBE = 200
_metadata_values = attrgetter(*(field.name for field in fields(Metadata)))
_to_json = json.JSONEncoder(ensure_ascii=False, check_circular=False).encode
_from_json = json.JSONDecoder().raw_decode


@dataclass(frozen=True, slots=True)
class PageText(Text):
    """The text of the page stored at `row`."""

    row: int


class SearchedText(NamedTuple):
    """What the index takes of a `Text`, which is read in a third of the time."""

    title: str
    description: str
    keywords: str
    language: str
    main_text: str
    anchors: bytes  # as UTF-8, with a NUL after each URL and each text
    sections: Sequence[tuple[int, Sequence[str], str]]
    link_share: float
    canonical: str


def pack_text(text: Text) -> bytes:
    # The main text is usually one stretch of the whole, and then only its place is kept.
    start = text.text.find(text.main_text[:_PROBE])
    is_stretch = text.text.startswith(text.main_text, start)
    main = (str(start), str(start + len(text.main_text))) if is_stretch else ("", text.main_text)
    values = text.sections, text.kept.hex(), text.link_share, text.canonical, _metadata_values(text.metadata)
    nested = _to_json([*values, text.posts, text.comments])
    head = (text.title, text.description, text.keywords, text.language, nested, str(len(text.headings)))
    return b"\0".join([*map(str.encode, chain(head, main, [text.text], text.headings)), text.packed_anchors])[
        :-1
    ]


def unpack_text(record: bytes, row: int) -> PageText:
    (title, description, keywords, language, nested, count), main_text, text, rest = _split(record)
    *headings, anchors = rest.split(b"\0", int(count))
    sections, kept, link_share, canonical, metadata, posts, comments = json.loads(nested)
    return PageText(
        *(
            title,
            description,
            keywords,
            language,
            list(map(bytes.decode, headings)),
            text.decode(),
            main_text,
            anchors,
        ),
        sections=[Section(offset, tuple(path), anchor) for offset, path, anchor in sections],
        kept=bytes.fromhex(kept),
        link_share=link_share,
        canonical=canonical,
        metadata=Metadata(*metadata),
        posts=[Post(*post) for post in posts],
        comments=comments,
        row=row,
    )


def unpack_searched(record: bytes) -> SearchedText:
    (title, description, keywords, language, nested, count), main_text, _, rest = _split(record)
    sections, _, link_share, canonical = _from_json(nested)[0][:4]
    anchors = rest.split(b"\0", int(count))[-1]
    return SearchedText(
        title, description, keywords, language, main_text, anchors, sections, link_share, canonical
    )


def unpack_main_text(record: bytes) -> str:
    return _split(record)[1]


def _split(record: bytes) -> tuple[Iterator[str], str, bytes, bytes]:
    """The head, the main text, the whole text, and the headings and anchors with a NUL after each."""
    *head, start, main, text, rest = (record + b"\0").split(b"\0", 9)
    main_text = text.decode()[int(start) : int(main)] if start else main.decode()
    return map(bytes.decode, head), main_text, text, rest


def pack_boilerplate(boilerplate: Boilerplate) -> bytes:
    """Equal boilerplate gives equal bytes."""
    marks, controls = boilerplate.marks, boilerplate.controls
    strings = chain(sorted(marks), sorted(controls), sorted(boilerplate.repeated - controls))
    return zlib.compress("\0".join([str(len(marks)), str(len(controls)), *strings]).encode())


def unpack_boilerplate(record: bytes) -> Boilerplate:
    mark_count, control_count, *rest = zlib.decompress(record).decode().split("\0")
    marks, lines = rest[: int(mark_count)], rest[int(mark_count) :]
    return Boilerplate(frozenset(lines), frozenset(lines[: int(control_count)]), frozenset(marks))
