"""Which blocks have damaged bodies or vectors.

A checksum in the frontier clears a block quickly. Where there is none, or it does not match, the content
decides: the bodies must unpack to the digests in the frontier, and the vectors be those of the bodies.
"""

import struct
import zlib
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, suppress
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

from analysis.page import Page
from crawler.storage import blocks
from crawler.storage.folder import Folder
from crawler.storage.page_files import ALWAYS_CHECKED, Part, Placed, read_span, size_of

if TYPE_CHECKING:
    from crawler.storage.derived.cache import Derived
    from crawler.storage.derived.records import Records

_CHUNK = 5000
_CHECKED = "checked"
#: Whatever asks for vectors takes far longer over them than their check does.
_VECTORS_ALWAYS_CHECKED = 8 * ALWAYS_CHECKED


class BlockChecks:
    """`select` runs a query on the folder's frontier. Blocks from `row_count` on are not looked at."""

    def __init__(self, folder: Folder, select: Callable[..., list[Any]], row_count: int) -> None:
        self.folder, self._select, self._row_count = folder, select, row_count

    def blocks(self, segment: int | None = None) -> Iterator[Placed]:
        query = f"""
            SELECT * FROM blocks WHERE first_row > ? AND first_row < ? AND segment = coalesce(?, segment)
            ORDER BY first_row LIMIT {_CHUNK}"""
        last = -1
        while chunk := [Placed(*found) for found in self._select(query, last, self._row_count, segment)]:
            yield from chunk
            last = chunk[-1].first_row

    def block_of(self, row: int) -> Placed:
        query = "SELECT * FROM blocks WHERE first_row <= ? ORDER BY first_row DESC LIMIT 1"
        return Placed(*self._select(query, row)[0])

    def current_pages(self, block: Placed) -> list[tuple[int, str]]:
        """The rows and URLs of its pages that no later copy has replaced."""
        query = """
            SELECT row, urls.url FROM pages JOIN urls ON urls.id = pages.url AND page = row
            WHERE row >= ? AND row < ?"""
        return self._select(query, block.rows.start, block.rows.stop)

    def is_damaged(self, block: Placed, part: Part, checksum: int | None) -> bool:
        """A block that was given up is not damaged, and nor are vectors whose bodies are."""
        content = read_span(*block.span(self.folder, part))
        if zlib.crc32(content) == checksum or not self._digests(block):
            return False
        if part is Part.BODIES:
            return not self.holds_its_pages(block, content)
        vectors = self.vectors(block)
        return vectors is not None and vectors[part] != content

    def holds_its_pages(self, block: Placed, packed: bytes) -> bool:
        try:
            found = dict(zip(block.rows, blocks.digests_in(packed), strict=True))
        except ValueError:
            return False
        return self._digests(block).items() <= found.items()

    def vectors(self, block: Placed) -> dict[Part, bytes] | None:
        """Its rows of both vector files, made again from the bodies. None if those are damaged."""
        if not self.holds_its_pages(block, read_span(*block.span(self.folder, Part.BODIES))):
            return None
        pages = blocks.read_pages(self.folder.segment(block.segment), block.offset)
        readings = [Page(facts[0], body, facts[2]).reading for facts, body in pages]
        return {
            Part.TAGS: b"".join(reading.tag_counts for reading in readings),
            Part.STRUCTURE: b"".join(reading.structure for reading in readings),
        }

    def damaged(self, part: Part, derived: Callable[[], "Derived"]) -> list[Placed]:
        """As a command needs to know it: large files are read only if they changed since they last were."""
        files = self._files(part)
        always_checked = ALWAYS_CHECKED if part is Part.BODIES else _VECTORS_ALWAYS_CHECKED
        is_large = sum(size_of(path) for path, _, _ in files) > always_checked
        earlier = (is_large and derived().load(f"{_CHECKED}/{part.name.lower()}", "1")) or {}
        found = {}
        for path, segment, last_row in files:
            stamp = [last_row, size_of(path), path.stat().st_mtime_ns if path.exists() else 0]
            found[path.name] = earlier.get(path.name, [None])
            if found[path.name][0] != stamp:
                pairs = self._with_checksums(self.blocks(segment), part, derived)
                doubtful = self._uncleared(path, part, pairs)
                found[path.name] = [stamp, [b.first_row for b in doubtful if self.is_damaged(b, part, None)]]
        if is_large and found != earlier:
            derived().save(f"{_CHECKED}/{part.name.lower()}", "1", found)
        return [self.block_of(row) for _, rows in found.values() for row in rows]

    def _uncleared(
        self, path: Path, part: Part, pairs: Iterable[tuple[Placed, int | None]]
    ) -> Iterator[Placed]:
        """The blocks whose checksums do not match. A slow crawl has one for each page, so the file stays open."""
        with ExitStack() as opened:
            file = None
            with suppress(FileNotFoundError):
                file = opened.enter_context(path.open("rb"))
            for block, checksum in pairs:
                start, length = block.place(part)
                with suppress(OSError):
                    if file and file.seek(start) == start and zlib.crc32(file.read(length)) == checksum:
                        continue
                yield block

    def _files(self, part: Part) -> list[tuple[Path, int | None, int]]:
        """Each file, its segment's number if it is one, and the last row in it."""
        if part is not Part.BODIES:
            return [(part.vector_file(self.folder), None, self._row_count)]
        query = "SELECT segment, max(first_row) FROM blocks WHERE first_row < ? GROUP BY segment"
        return [(self.folder.segment(n), n, last) for n, last in self._select(query, self._row_count)]

    def _with_checksums(
        self, placed: Iterable[Placed], part: Part, derived: Callable[[], "Derived"]
    ) -> Iterator[tuple[Placed, int | None]]:
        """Format 1 kept none. Those of the vectors take a parse of every page, so they are remembered."""
        unknown = []
        for block in placed:
            if block.checksum(part) is None and part is not Part.BODIES:
                unknown.append(block)
            else:
                yield block, block.checksum(part)
        if unknown:
            records: Records[Placed] = derived().records(
                "vector-checksums", lambda b: (b.first_row, str(b)), partial(map, self._checksums)
            )
            for block, record in zip(unknown, records.each(unknown), strict=True):
                yield block, struct.unpack("<II", record)[part is Part.STRUCTURE] if record else None

    def _checksums(self, block: Placed) -> bytes:
        vectors = self.vectors(block)
        return struct.pack("<II", *map(zlib.crc32, vectors.values())) if vectors else b""

    def _digests(self, block: Placed) -> dict[int, int]:
        query = "SELECT row, digest FROM pages WHERE row >= ? AND row < ?"
        return dict(self._select(query, block.rows.start, block.rows.stop))


def forget_checks(derived: "Derived") -> None:
    """Have the next command read every file again."""
    derived.keep_only(_CHECKED, ())
