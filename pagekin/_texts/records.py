"""A page's text as the cache holds it: checksummed, compressed JSON."""

import json
from dataclasses import dataclass
from typing import Any

import zstandard

from crawler.boilerplate import Boilerplate
from crawler.page_text import Text


@dataclass(frozen=True, slots=True)
class PageText(Text):
    """The text of the page stored at `row`."""

    row: int


class RecordCodec:
    """Turns values into cache records and back. For one thread at a time."""

    def __init__(self) -> None:
        self._compressor = zstandard.ZstdCompressor(level=1, write_checksum=True)
        self._decompressor = zstandard.ZstdDecompressor()

    def _pack(self, value: object) -> bytes:
        return self._compressor.compress(json.dumps(value, separators=(",", ":")).encode())

    def _unpack(self, record: bytes) -> list[Any]:
        """Raises ValueError if the record is damaged."""
        try:
            # The streaming reader does not trust the size that a damaged header claims.
            return list(json.loads(self._decompressor.decompressobj().decompress(record)))
        except (zstandard.ZstdError, TypeError) as error:
            raise ValueError("damaged record") from error

    def pack_text(self, text: Text) -> bytes:
        # The main text is usually one stretch of the whole, and then only its place is kept.
        start = text.text.find(text.main_text)
        main = text.main_text if start < 0 else [start, start + len(text.main_text)]
        head = [text.title, text.description, text.keywords, text.language, text.headings]
        return self._pack([*head, text.text, main, text.anchors])

    def unpack_text(self, record: bytes, row: int) -> PageText:
        title, description, keywords, language, headings, text, main, anchors = self._unpack(record)
        main_text = main if isinstance(main, str) else text[main[0] : main[1]]
        pairs = list(map(tuple, anchors))
        return PageText(title, description, keywords, language, headings, text, main_text, pairs, row)

    def pack_boilerplate(self, boilerplate: Boilerplate) -> bytes:
        return self._pack([sorted(boilerplate.repeated), sorted(boilerplate.controls)])

    def unpack_boilerplate(self, record: bytes) -> Boilerplate:
        repeated, controls = self._unpack(record)
        return Boilerplate(frozenset(repeated), frozenset(controls))
