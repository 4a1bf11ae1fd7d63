"""Named arrays and plain values in one file that can be memory-mapped, which numpy's .npz cannot.

The arrays come first, then a JSON footer that describes them, and then that footer's length and checksum.
"""

import json
import mmap
import os
import struct
import time
import uuid
import zlib
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np

ENTRY = ".arrays"
_ALIGNMENT = 64
_STALE_DRAFT_SECONDS = 600
_TRAILER = struct.Struct("<II")


def write_entry(path: Path, origin: Any, values: Mapping[str, Any]) -> None:
    """Replace the file in one step. It is not synced, since the checksum tells if a power cut tore it."""
    arrays = {name: value for name, value in values.items() if isinstance(value, np.ndarray)}
    plain = {name: value for name, value in values.items() if name not in arrays}
    # In the past, so that any later write shows, and even, so that every file system can hold it.
    modified = int(time.time()) // 2 * 2 - 2
    draft = path.with_name(f"{path.name}.{uuid.uuid4().hex}.new")
    for left_by_a_kill in path.parent.glob(f"{path.name}.*.new"):
        with suppress(OSError):
            if left_by_a_kill.stat().st_mtime < modified - _STALE_DRAFT_SECONDS:
                left_by_a_kill.unlink()
    layout, checksum = {}, 0
    try:
        with draft.open("wb") as file:
            for name, array in arrays.items():
                layout[name] = (array.dtype.str, array.shape, file.tell())
                for piece in (array.tobytes(), bytes(-array.nbytes % _ALIGNMENT)):
                    file.write(piece)
                    checksum = zlib.crc32(piece, checksum)
            footer = json.dumps([origin, plain, layout, checksum, modified]).encode()
            file.write(footer + _TRAILER.pack(len(footer), zlib.crc32(footer)))
        with suppress(OSError):
            os.utime(draft, (modified, modified))
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)


def read_entry(path: Path, *, mapped: bool = False, on_trust: bool = False) -> tuple[Any, dict[str, Any]]:
    """The origin and the values. Arrays are read-only, and stay valid after the file is deleted.

    Raises ValueError if the file is damaged. With `on_trust`, the arrays are read through only if the file
    was touched since it was written, as a copy is.
    """
    with path.open("rb") as file:
        data = memoryview(mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) if mapped else file.read())
        found_modified = os.fstat(file.fileno()).st_mtime
    if len(data) < _TRAILER.size:
        raise ValueError("it is cut short")
    length, footer_checksum = _TRAILER.unpack(data[-_TRAILER.size :])
    end = len(data) - _TRAILER.size - length
    footer = data[end : -_TRAILER.size]
    if end < 0 or zlib.crc32(footer) != footer_checksum:
        raise ValueError("it fails its checksum")
    origin, plain, layout, checksum, modified = json.loads(bytes(footer))
    if not (on_trust and found_modified == modified) and zlib.crc32(data[:end]) != checksum:
        raise ValueError("it fails its checksum")
    if on_trust and found_modified != modified:
        with suppress(OSError):  # so that it need not be read through again
            os.utime(path, (modified, modified))
    arrays = {name: np.ndarray(shape, dtype, data, offset) for name, (dtype, shape, offset) in layout.items()}
    return origin, plain | arrays
