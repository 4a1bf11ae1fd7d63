"""A page's text as the cache holds it: checksummed, compressed strings with a NUL between them.

No text that came through the HTML parser can hold a NUL.
"""

from collections.abc import Iterable
from dataclasses import dataclass
from itertools import chain

import zstandard

from analysis.content.boilerplate import Boilerplate
from analysis.content.page_text import Text

_PROBE = 200


@dataclass(frozen=True, slots=True)
class PageText(Text):
    """The text of the page stored at `row`."""

    row: int


class RecordCodec:
    """Turns values into cache records and back. For one thread at a time."""

    def __init__(self) -> None:
        self._compressor = zstandard.ZstdCompressor(level=1, write_checksum=True)
        self._decompressor = zstandard.ZstdDecompressor()

    def pack_text(self, text: Text) -> bytes:
        # The main text is usually one stretch of the whole, and then only its place is kept.
        start = text.text.find(text.main_text[:_PROBE])
        is_stretch = text.text.startswith(text.main_text, start)
        main = (str(start), str(start + len(text.main_text))) if is_stretch else ("", text.main_text)
        head = (text.title, text.description, text.keywords, text.language, str(len(text.headings)))
        return self._pack(chain(head, main, [text.text], text.headings, *text.anchors))

    def unpack_text(self, record: bytes, row: int) -> PageText:
        title, description, keywords, language, count, start, main, text, *rest = self._unpack(record)
        headings, links = rest[: int(count)], rest[int(count) :]
        main_text = text[int(start) : int(main)] if start else main
        anchors = list(zip(links[::2], links[1::2], strict=True))
        return PageText(title, description, keywords, language, headings, text, main_text, anchors, row)

    def pack_boilerplate(self, boilerplate: Boilerplate) -> bytes:
        marks, controls = boilerplate.marks, boilerplate.controls
        counts = str(len(marks)), str(len(controls))
        return self._pack(chain(counts, marks, controls, boilerplate.repeated - controls))

    def unpack_boilerplate(self, record: bytes) -> Boilerplate:
        mark_count, control_count, *rest = self._unpack(record)
        marks, lines = rest[: int(mark_count)], rest[int(mark_count) :]
        return Boilerplate(frozenset(lines), frozenset(lines[: int(control_count)]), frozenset(marks))

    def _pack(self, strings: Iterable[str]) -> bytes:
        return self._compressor.compress("\0".join(strings).encode())

    def _unpack(self, record: bytes) -> list[str]:
        """Raises ValueError if the record is damaged."""
        reader = self._decompressor.decompressobj()  # it does not trust the size that a damaged header claims
        try:
            content = reader.decompress(record)
        except (zstandard.ZstdError, TypeError) as error:
            raise ValueError("a damaged record") from error
        if not reader.eof:
            raise ValueError("a record is cut short")
        return content.decode().split("\0")
