"""Undoing Content-Encoding as browsers do, with a cap on the output. aiohttp is stricter and has no cap."""

import zlib
from collections.abc import Callable

import brotli
import zstandard

ACCEPTED = "gzip, deflate, br, zstd"

_GZIP, _ZSTD = b"\x1f\x8b\x08", b"\x28\xb5\x2f\xfd"
_MAX_LAYERS = 4
_ERRORS = (zlib.error, brotli.error, zstandard.ZstdError)


def decode(raw: bytes, content_encoding: str, cap: int) -> tuple[bytes, bool | None]:
    """The decoded bytes, and whether the streams ended properly (None if there was nothing to undo).

    Stops soon after `cap` bytes. Leading bytes count for more than the label, which is often wrong.
    """
    if not content_encoding and not raw.startswith((_GZIP, _ZSTD)):
        return raw, None
    labels = [label for part in content_encoding.lower().split(",") if (label := part.strip())]
    whole: bool | None = None
    for _ in range(_MAX_LAYERS):
        decoded = _decode_layer(raw, labels.pop() if labels else "", cap)
        if decoded:
            raw, whole = decoded[0], decoded[1] and whole is not False
        elif not labels:
            break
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
        decoders = [lambda data, most: _inflate(data, most, 15), lambda data, most: _inflate(data, most, -15)]
    for decoder in decoders:
        try:
            content, whole = decoder(raw, cap)
        except _ERRORS:
            continue
        # Plain text can pass for the start of a stream that has no signature.
        if whole or (content and not raw.lstrip().startswith(b"<")):
            return content, whole
    return None


def _inflate(raw: bytes, cap: int, window: int) -> tuple[bytes, bool]:
    stream = zlib.decompressobj(window)
    return stream.decompress(raw, cap + 1), stream.eof


def _gunzip(raw: bytes, cap: int) -> tuple[bytes, bool]:
    """Joins members, and drops a tail that is not one."""
    content, whole = bytearray(), False
    for _ in range(1000):  # each member copies the rest, so a million empty ones would take hours
        if not raw.startswith(_GZIP) or len(content) > cap:
            break
        stream = zlib.decompressobj(31)
        content += stream.decompress(raw, cap + 1 - len(content))
        raw, whole = stream.unused_data, stream.eof
    return bytes(content), whole and not raw.startswith(_GZIP)


def _unbrotli(raw: bytes, cap: int) -> tuple[bytes, bool]:
    stream = brotli.Decompressor()
    return stream.process(raw, output_buffer_limit=cap + 1), stream.is_finished()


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
