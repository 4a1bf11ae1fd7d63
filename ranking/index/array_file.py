"""Named arrays in one file that can be memory-mapped, which numpy's .npz cannot."""

import json
import mmap
import os
import uuid
import zlib
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]
SUFFIX = ".arrays"
_ALIGNMENT = 64
_FOOTER_BYTES = 8


@dataclass(frozen=True)
class Seal:
    """What a file was like when it was written."""

    name: str
    size: int
    modified: int
    checksum: int


def write_arrays(folder: Path, arrays: Mapping[str, Array]) -> Seal:
    """Write a new file: the arrays, their layout as JSON, and the length of that JSON."""
    path = folder / f"{uuid.uuid4().hex}{SUFFIX}"
    layout = {}
    checksum = 0
    with path.open("wb") as file:
        for name, array in arrays.items():
            layout[name] = (array.dtype.str, array.shape, file.tell())
            for piece in (array.tobytes(), bytes(-array.nbytes % _ALIGNMENT)):
                file.write(piece)
                checksum = zlib.crc32(piece, checksum)
        described = json.dumps(layout).encode()
        footer = described + len(described).to_bytes(_FOOTER_BYTES)
        file.write(footer)
    written = path.stat()
    return Seal(path.name, written.st_size, written.st_mtime_ns, zlib.crc32(footer, checksum))


def is_intact(folder: Path, seal: Seal) -> bool:
    """Whether the file is as written. It is read through only if it was touched since, as a copy is."""
    path = folder / seal.name
    try:
        found = path.stat()
        if found.st_size != seal.size or found.st_mtime_ns == seal.modified:
            return found.st_size == seal.size
        checksum = 0
        with path.open("rb") as file:
            while block := file.read(1 << 20):
                checksum = zlib.crc32(block, checksum)
    except OSError:
        return False
    if checksum == seal.checksum:
        with suppress(OSError):  # so that it need not be read through again
            os.utime(path, ns=(found.st_atime_ns, seal.modified))
    return checksum == seal.checksum


def read_arrays(folder: Path, seal: Seal) -> dict[str, Array]:
    """Read-only views of the file, which stay valid after it is deleted."""
    with (folder / seal.name).open("rb") as file:
        data = mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ)
    length = int.from_bytes(data[-_FOOTER_BYTES:])
    layout = json.loads(data[-_FOOTER_BYTES - length : -_FOOTER_BYTES])
    return {name: np.ndarray(shape, dtype, data, offset) for name, (dtype, shape, offset) in layout.items()}


def pack_names(names: list[str]) -> Array:
    """Strings without line breaks, as an array."""
    return np.frombuffer("".join(f"{name}\n" for name in names).encode(errors="replace"), np.uint8)


def unpack_names(packed: Array) -> list[str]:
    """The strings given to `pack_names`."""
    return packed.tobytes().decode().split("\n")[:-1]
