"""The bytes of a gzip or zstd file, going on after a damaged part, where the libraries' readers stop."""

import zlib
from collections.abc import Callable, Generator, Iterator
from typing import IO, Any

import zstandard

_GZIP, _ZSTD = b"\x1f\x8b\x08", b"\x28\xb5\x2f\xfd"
_ZSTD_DICTIONARY = b"\x5d\x2a\x4d\x18"  # a skippable frame, as the .warc.zst format has it
_LARGEST_DICTIONARY = 32 << 20
_PIECE = 1 << 16
#: A part is held back until its checksum agrees, unless it is larger than this.
_MOST_HELD = 32 << 20
_BETWEEN_RECORDS = b"\r\n\r\nWARC/"


def unpacked(file: IO[bytes], on_damage: Callable[[], None]) -> Iterator[bytes]:
    """Archives are packed in parts, usually a record each. A file that is not packed comes as it is."""
    start = file.read(4)
    # Neither stream is given more at a time than can grow to some 32 MB.
    if start.startswith(_GZIP):
        yield from _parts(file, 0, _GZIP, lambda: zlib.decompressobj(31), 1 << 14, on_damage)
    elif start in (_ZSTD, _ZSTD_DICTIONARY):
        offset, decompressor = _with_dictionary(file) if start != _ZSTD else (0, zstandard.ZstdDecompressor())
        yield from _parts(file, offset, _ZSTD, decompressor.decompressobj, 1 << 10, on_damage)
    else:
        yield start
        yield from iter(lambda: file.read(_PIECE), b"")


def _with_dictionary(file: IO[bytes]) -> tuple[int, zstandard.ZstdDecompressor]:
    size = int.from_bytes(file.read(4), "little")
    content = file.read(min(size, _LARGEST_DICTIONARY))
    if content.startswith(_ZSTD):
        content = zstandard.ZstdDecompressor().stream_reader(content).read(_LARGEST_DICTIONARY)
    return 8 + size, zstandard.ZstdDecompressor(zstandard.ZstdCompressionDict(content))


def _parts(
    file: IO[bytes],
    offset: int,
    signature: bytes,
    new_stream: Callable[[], Any],
    step: int,
    on_damage: Callable[[], None],
) -> Iterator[bytes]:
    file.seek(offset)
    waiting = b""
    while waiting := waiting or file.read(step):
        offset = file.tell() - len(waiting)
        if not waiting.strip(b"\0"):  # padding, as on a tape
            waiting = b""
        elif (after := (yield from _part(file, waiting, new_stream(), step))) is not None:
            waiting = after
        else:
            on_damage()
            waiting = _find(file, offset + 1, signature, step)


def _part(file: IO[bytes], piece: bytes, stream: Any, step: int) -> Generator[bytes, None, bytes | None]:
    """Yields its content. Returns what was read beyond its end, or None if it is damaged."""
    held = bytearray()
    try:
        while piece:
            held += stream.decompress(piece)
            if stream.eof:
                yield bytes(held)
                return bytes(stream.unused_data)
            if len(held) > _MOST_HELD:
                yield bytes(held)
                held.clear()
            piece = file.read(step)
    except (zlib.error, zstandard.ZstdError):
        pass
    if (last := held.rfind(_BETWEEN_RECORDS)) >= 0:  # a file that was packed whole keeps its whole records
        yield bytes(held[: last + 4])
    return None


def _find(file: IO[bytes], offset: int, signature: bytes, step: int) -> bytes:
    """Reads on to the next signature, and returns the bytes read from there."""
    file.seek(offset)
    window = b""
    while piece := file.read(step):
        window = window[-len(signature) :] + piece
        if (found := window.find(signature)) >= 0:
            return window[found:]
    return b""
