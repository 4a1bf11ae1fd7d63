"""Undoing Content-Encoding as browsers do, with a cap on the output. aiohttp is stricter and has no cap."""

import zlib
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from typing import Any

import brotli
import zstandard
from isal import isal_zlib

from crawler.model.outcomes import Outcome, Refusal
from crawler.policy.sniffing import is_text

ACCEPTED = "gzip, deflate, br, zstd"

_GZIP, _ZSTD = b"\x1f\x8b\x08", b"\x28\xb5\x2f\xfd"
_GZIP_EXTRA, _GZIP_NAME, _GZIP_COMMENT, _GZIP_HEAD_CHECK = 4, 8, 16, 2
_MAX_LAYERS = 4
_PIECE = 4096
_ERRORS: tuple[Any, ...] = (zlib.error, isal_zlib.error, brotli.error, zstandard.ZstdError)


class Undecodable(Refusal):
    def __init__(self, content_encoding: str) -> None:
        coding = f"Content-Encoding ({content_encoding[:40]!a})" if content_encoding else "compression"
        super().__init__(Outcome.BAD_RESPONSE, f"its {coding} cannot be undone")


def decode(raw: bytes, content_encoding: str, cap: int) -> tuple[bytes, bool | None]:
    """The decoded bytes, and whether the streams ended properly (None if there was nothing to undo).

    Stops soon after `cap` bytes. Leading bytes count for more than the label, which is often wrong.
    Raises Undecodable rather than return bytes that are still encoded.
    """
    if not content_encoding and not raw.startswith((_GZIP, _ZSTD)):
        return raw, None
    labels = [part.strip() for part in content_encoding.lower().split(",")]
    labels = [label for label in labels if label not in ("", "identity", "none")]
    whole: bool | None = None
    is_decoded = not labels
    if labels and labels[-1].endswith("gzip") and (start := raw.find(_GZIP)) > 0 and is_text(raw[:start]):
        raw = raw[start:]  # a script printed a warning, or a blank line, before it began to compress
    for _ in range(_MAX_LAYERS):
        label = labels.pop() if labels else ""
        if decoded := _decode_layer(raw, label, cap):
            raw, whole, is_decoded = decoded[0], decoded[1] and whole is not False, not labels
        elif not labels:
            break
    if raw.startswith((_GZIP, _ZSTD)) or not (is_decoded or is_text(raw)):
        raise Undecodable(content_encoding)
    return raw, whole


def _decode_layer(raw: bytes, label: str, cap: int) -> tuple[bytes, bool] | None:
    decoders: list[Callable[[bytes, int], tuple[bytes, bool]]] = []
    if raw.startswith(_GZIP):
        decoders = [_gunzip]
    elif raw.startswith(_ZSTD):
        decoders = [_unzstd]
    elif label == "br":
        decoders = [_unbrotli]
    elif label in ("deflate", "gzip", "x-gzip"):
        decoders = [_unzlib, partial(_inflate, start=0)]
    for decoder in decoders:
        with suppress(*_ERRORS):
            content, whole = decoder(raw, cap)
            # Plain text can pass for the start of a stream that has no signature, or for a very short one.
            if raw.startswith((_GZIP, _ZSTD)) or not is_text(raw) or (whole and len(content) * 2 > len(raw)):
                return content, whole
    return None


def _inflate(raw: bytes, cap: int, start: int) -> tuple[bytes, bool]:
    stream = zlib.decompressobj(-15)
    return stream.decompress(memoryview(raw)[start:], cap + 1), stream.eof


def _unzlib(raw: bytes, cap: int) -> tuple[bytes, bool]:
    zlib.decompressobj().decompress(raw[:2])  # raises unless that is a zlib header
    return _inflate(raw, cap, start=2)


def _gunzip(raw: bytes, cap: int) -> tuple[bytes, bool]:
    """Joins members, and drops a tail that is not one. Like browsers, it does not check a member's trailer."""
    members, room, whole = list[bytes](), cap + 1, False
    # Each member copies the rest, so a million empty ones would take hours.
    while raw.startswith(_GZIP) and room > 0 and len(members) < 1000:
        stream = isal_zlib.decompressobj(-15)
        members.append(stream.decompress(memoryview(raw)[_gzip_head_length(raw) :], room))
        raw, room, whole = stream.unused_data[8:], room - len(members[-1]), stream.eof
    return b"".join(members), whole and not raw.startswith(_GZIP)


def _gzip_head_length(raw: bytes) -> int:
    flags, length = int.from_bytes(raw[3:4]), 10
    if flags & _GZIP_EXTRA:
        length += 2 + int.from_bytes(raw[10:12], "little")
    for text in _GZIP_NAME, _GZIP_COMMENT:
        if flags & text:
            length = raw.find(0, length) + 1 or len(raw)
    return length + 2 * bool(flags & _GZIP_HEAD_CHECK)


def _unbrotli(raw: bytes, cap: int) -> tuple[bytes, bool]:
    """The library refuses a piece that goes on after the stream's end, so that piece is fed again byte by byte."""
    bytewise_from = len(raw)
    while True:
        stream, content, at = brotli.Decompressor(), bytearray(), 0
        try:
            while len(content) <= cap and not stream.is_finished():
                size = 0 if not stream.can_accept_more_data() else _PIECE if at < bytewise_from else 1
                piece = raw[at : at + size]
                more = stream.process(piece, output_buffer_limit=cap + 1 - len(content))
                if not (piece or more):
                    break
                content += more
                at += len(piece)
            return bytes(content), stream.is_finished()
        except brotli.error:
            if bytewise_from < len(raw) or not raw:
                raise
            bytewise_from = max(0, at - _PIECE) // _PIECE * _PIECE


def _unzstd(raw: bytes, cap: int) -> tuple[bytes, bool]:
    decompressor, content = zstandard.ZstdDecompressor(), bytearray()
    stream = decompressor.decompressobj()
    # This stream takes no cap, but 512 bytes cannot grow beyond 16 MB.
    for start in range(0, len(raw), 512):
        piece = raw[start : start + 512]
        while piece and len(content) <= cap:
            if stream.eof:
                if not _ZSTD.startswith(piece[:4]):
                    return bytes(content), True
                stream = decompressor.decompressobj()
            content += stream.decompress(piece)
            piece = stream.unused_data
    return bytes(content), stream.eof
