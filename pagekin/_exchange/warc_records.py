"""Cutting an archive into records. warcio ends at the first damaged one, so it reads only the older ARC."""

import re
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

from warcio.archiveiterator import ArchiveIterator
from warcio.exceptions import ArchiveLoadFailed

from crawler.model.limits import Limits

_LONGEST_HEAD = 1 << 20
#: Of a longer block only the start is kept, which is enough to see that it is too large.
_LONGEST_BLOCK = Limits.max_body_bytes + 2 * _LONGEST_HEAD
_START = re.compile(rb"WARC/\d\.\d{1,2}\r?\n(?=[A-Za-z-]{1,60}:)")
_START_BYTES = 80
_END = b"\r\n\r\n"
_BLANK_LINE = re.compile(rb"\r?\n\r?\n")
_NEXT = re.compile(rb"\s*(?:WARC/|\Z)")


class Record(NamedTuple):
    fields: dict[str, str]  # by their names in lower case
    block: bytes

    def get(self, name: str) -> str:
        """A `WARC-` field. Some writers put addresses in angle brackets, and some leave them off ids."""
        return self.fields.get(f"warc-{name}", "").removeprefix("<").removesuffix(">")


def split_head(message: bytes) -> tuple[str, list[tuple[str, str]], bytes]:
    """The first line, the headers and the body. Text is Latin-1, which holds any bytes exactly."""
    end = _BLANK_LINE.search(message, 0, _LONGEST_HEAD)
    head = message[: end.start() if end else _LONGEST_HEAD]
    first, *lines = re.split(r"\r?\n", re.sub(r"\r?\n[ \t]+", " ", head.decode("latin-1")))
    pairs = (line.split(":", 1) for line in lines if ":" in line)
    headers = [(name.strip().lower(), value.strip(" \t\r")) for name, value in pairs]
    return first, headers, message[end.end() :] if end else b""


class Window:
    """The next bytes of a stream, which can be looked at before they are taken."""

    def __init__(self, pieces: Iterator[bytes]) -> None:
        self._pieces = pieces
        self.ahead = bytearray()

    def fill(self, size: int) -> bool:
        while len(self.ahead) < size and (piece := next(self._pieces, None)) is not None:
            self.ahead += piece
        return len(self.ahead) >= size

    def read(self, size: int) -> bytes:
        self.fill(size)
        taken = bytes(self.ahead[:size])
        del self.ahead[:size]
        return taken

    def drop(self, size: int) -> bool:
        while size and (taken := self.read(min(size, _LONGEST_HEAD))):
            size -= len(taken)
        return not size


def records(pieces: Iterator[bytes], on_damage: Callable[[], None]) -> Iterator[Record]:
    window = Window(pieces)
    window.fill(_START_BYTES)
    if window.ahead.startswith(b"filedesc://"):
        yield from _arc_records(window, on_damage)
        return
    while _reach_a_record(window, on_damage):
        if record := _take(window):
            yield record
        else:
            on_damage()
            window.drop(1)


def _reach_a_record(window: Window, on_damage: Callable[[], None]) -> bool:
    while True:
        has_more = window.fill(4096)
        found = _START.search(window.ahead)
        between = found.start() if found else len(window.ahead) - _START_BYTES * has_more
        if window.read(between).strip(b"\r\n\t \0\xef\xbb\xbf"):
            on_damage()
        if found or not has_more:
            return bool(found)


def _take(window: Window) -> Record | None:
    """The record that begins here, or None if it is damaged."""
    ahead = window.ahead
    while not (blank := _BLANK_LINE.search(ahead)):
        if len(ahead) > _LONGEST_HEAD or _START.search(ahead, 1) or not window.fill(len(ahead) + 1):
            return None
    start = blank.end()
    fields = dict(split_head(bytes(ahead[:start]))[1])
    if _START.search(ahead, 1, start) or not re.fullmatch(r"[0-9]{1,18}", fields.get("content-length", "")):
        return None
    end = start + int(fields["content-length"])
    kept = min(end, start + _LONGEST_BLOCK)
    window.fill(kept + _START_BYTES)
    if len(ahead) < kept:
        return None
    if kept < end or not _NEXT.match(ahead, end, end + _START_BYTES):
        following = _START.search(ahead, start, kept + _START_BYTES)
        if following and following.start() < kept:  # it was cut short, and has run into the next
            return None
        if kept == end and not ahead.startswith(_END, end):
            # Some writers count characters, or the body as it was before they unzipped it.
            if not (true_end := _end_before_next(window, end, start + _LONGEST_BLOCK)):
                return None
            kept = end = true_end
    block = bytes(ahead[start:kept])
    return Record(fields, block) if window.drop(end) else None


def _end_before_next(window: Window, least: int, most: int) -> int | None:
    window.fill(most)
    following = _START.search(window.ahead, least)
    end = (following.start() if following else len(window.ahead)) - len(_END)
    return end if window.ahead.startswith(_END, end) and b"\0" not in window.ahead[least:end] else None


def _arc_records(window: Window, on_damage: Callable[[], None]) -> Iterator[Record]:
    record: Any
    try:
        for record in ArchiveIterator(window, no_record_parse=True, arc2warc=True):
            block = record.raw_stream.read(_LONGEST_BLOCK)
            if len(block) < min(record.length, _LONGEST_BLOCK):
                raise EOFError
            yield Record({name.lower(): value for name, value in record.rec_headers.headers}, block)
    except (ArchiveLoadFailed, EOFError, ValueError, AttributeError):  # the last for a header cut short
        on_damage()
