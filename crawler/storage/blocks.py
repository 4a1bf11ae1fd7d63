"""A block: neighbouring pages compressed together, since pages of one template repeat each other.

After a header come three zstd frames: facts (JSON), links (a line a page) and bodies. Each can be read
without the others, and the facts are enough to recover the pages without the frontier.
"""

import json
import struct
from collections.abc import Iterator, Sequence
from enum import IntEnum
from itertools import accumulate, pairwise
from pathlib import Path
from typing import Any, NamedTuple

import zstandard
from xxhash import xxh3_64_intdigest

from analysis.errors import PagekinError
from crawler.model.visits import Block, Copy

_HEADER = struct.Struct("<4sIII")
_MAGIC = b"PKB1"
# Reading one page inflates its whole block: about half a millisecond at this size.
BLOCK_BYTES = 1024 * 1024


class Frame(IntEnum):
    FACTS = 0
    LINKS = 1
    BODIES = 2


class DamagedBlock(PagekinError):
    """Stored bytes fail their checksum."""


class Packable(NamedTuple):
    """A page as a block holds it."""

    facts: list[Any]
    links: str
    body: bytes


def pack(pages: list[Copy]) -> list[Block]:
    return [Block(group, packed(list(map(_packable, group)))) for group in _groups(pages)]


def packed(pages: Sequence[Packable]) -> bytes:
    compressor = zstandard.ZstdCompressor(level=1, write_checksum=True)
    facts, links, bodies = zip(*pages, strict=True)
    parts = json.dumps(facts).encode(), "\n".join(links).encode(), b"".join(bodies)
    frames = [compressor.compress(part) for part in parts]
    return b"".join([_HEADER.pack(_MAGIC, *map(len, frames)), *frames])


def _packable(page: Copy) -> Packable:
    response = page.response
    facts = [
        page.url,
        len(response.body),
        response.headers,
        response.label,
        response.doc_id,
        response.fetched_at,
    ]
    return Packable(facts, " ".join(page.reading.links), response.body)


def _groups(pages: list[Copy]) -> Iterator[list[Copy]]:
    start = size = 0
    for end, page in enumerate(pages):
        if size and size + len(page.response.body) > BLOCK_BYTES:
            yield pages[start:end]
            start, size = end, 0
        size += len(page.response.body)
    if pages:
        yield pages[start:]


def read_frame(segment: Path, offset: int, frame: Frame) -> bytes:
    try:
        with segment.open("rb") as file:
            file.seek(offset)
            _, *lengths = _HEADER.unpack(file.read(_HEADER.size))
            file.seek(sum(lengths[:frame]), 1)
            return zstandard.ZstdDecompressor().decompress(file.read(lengths[frame]))
    except (struct.error, zstandard.ZstdError, FileNotFoundError, MemoryError):
        raise DamagedBlock(
            f"{segment} is damaged at byte {offset}: mend it with `pagekin verify --repair`, or run the "
            "command again to go on without those pages."
        ) from None


def read_links(segment: Path, offset: int) -> list[str]:
    """A line for each page."""
    return read_frame(segment, offset, Frame.LINKS).decode().split("\n")


def digest_of(body: bytes) -> int:
    return xxh3_64_intdigest(body) - 2**63  # SQLite's integers are signed


def digests_in(packed: bytes) -> list[int]:
    """Of each body in a block. Raises ValueError if any part of the block is damaged."""
    try:
        magic, *lengths = _HEADER.unpack_from(packed)
        if magic != _MAGIC or _HEADER.size + sum(lengths) != len(packed):
            raise ValueError("the block's header is damaged")
        edges = pairwise(accumulate(lengths, initial=_HEADER.size))
        facts, _, bodies = (zstandard.ZstdDecompressor().decompress(packed[a:b]) for a, b in edges)
    except (struct.error, zstandard.ZstdError, MemoryError) as error:
        raise ValueError("the block does not unpack") from error
    edges = pairwise(accumulate((size for _, size, *_ in json.loads(facts)), initial=0))
    return [digest_of(bodies[start:end]) for start, end in edges]


def read_pages(segment: Path, offset: int) -> list[tuple[list[Any], bytes]]:
    """The facts and the body of each page in a block."""
    bodies = read_frame(segment, offset, Frame.BODIES)
    pages, start = [], 0
    for facts in json.loads(read_frame(segment, offset, Frame.FACTS)):
        pages.append((facts, bodies[start : start + facts[1]]))
        start += facts[1]
    return pages


def offsets_in(segment: Path) -> Iterator[int]:
    """Where blocks may begin, found without the frontier and past any damage."""
    content = segment.read_bytes()
    offset = content.find(_MAGIC)
    while offset >= 0:
        yield offset
        offset = content.find(_MAGIC, offset + 1)
