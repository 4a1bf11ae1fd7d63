"""Equal strings get equal numbers, so that all later work is done once for each, or on arrays.

Strings are *packed*: as UTF-8, with a NUL after each.
"""

import secrets
from array import array
from collections import defaultdict
from collections.abc import Sequence
from itertools import count
from typing import NamedTuple

import numpy as np

from ranking.index import compiled
from ranking.index.arrays import Array

#: A table for parts that have only spaces between them.
SPACES = bytes(range(256))
_SEED = secrets.randbits(64)


class Numbered(NamedTuple):
    numbers: Array
    #: Packed, in the order met, after the empty string. That is always number 0.
    distinct: bytes


def pack(strings: Sequence[str]) -> bytes:
    """A NUL inside a string becomes a space."""
    joined = "\0".join([*strings, ""])
    if joined.count("\0") > len(strings):
        joined = "".join(string.replace("\0", " ") + "\0" for string in strings)
    return joined.encode(errors="replace")


def unpack(packed: bytes) -> list[str]:
    return packed.decode().split("\0")[:-1]


def number(runs: Sequence[bytes], spaces: bytes | None = None) -> Numbered:
    """Number the packed strings; or their parts between the bytes that `spaces` turns to spaces, and 0 at each end."""
    if compiled.ROUTINE:
        found, distinct = compiled.ROUTINE.number(tuple(runs), spaces, _SEED)
        return Numbered(np.frombuffer(found, np.uint32), distinct)
    end = b"\0" if spaces else b""
    known: dict[bytes, int] = defaultdict(count(1).__next__, {end: 0})
    numbers, table = array("I"), spaces and b"\0" + spaces[1:]
    for run in runs:
        strings = run.translate(table).replace(b"\0", b" \0 ").split() if table else run.split(b"\0")[:-1]
        numbers.fromlist([*map(known.__getitem__, strings)])
    return Numbered(np.frombuffer(numbers, np.uint32), b"\0".join([b"", *[*known][1:], b""]))
