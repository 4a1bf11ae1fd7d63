"""Reading bodies, links and vectors, and going on without what is damaged."""

import logging
from collections import OrderedDict
from collections.abc import Callable, Iterable, Iterator
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

from crawler.storage import blocks
from crawler.storage.block_checks import BlockChecks, forget_checks
from crawler.storage.page_files import Part, Placed, read_span, size_of

if TYPE_CHECKING:
    from numpy.typing import NDArray

    from crawler.storage.derived.cache import Derived

log = logging.getLogger("pagekin")

_RECENT_BYTES = 24 * 1024 * 1024
_BYTES_OF_FACTS = 1000  # of one page, roughly


class StoredPages:
    def __init__(self, checks: BlockChecks, row_count: int, derived: Callable[[], "Derived"]) -> None:
        self._checks, self._folder, self._row_count, self._derived = checks, checks.folder, row_count, derived
        self._last_block: tuple[int, list[tuple[list[Any], bytes]]] = (0, [])
        self._recent_blocks: OrderedDict[int, list[tuple[list[Any], bytes]]] = OrderedDict()
        self._recent_bytes = 0
        self._vectors: dict[Part, NDArray[Any]] = {}

    @cached_property
    def lost_rows(self) -> frozenset[int]:
        """The current pages that lie in damaged blocks."""
        damaged = self._checks.damaged(Part.BODIES, self._derived)
        rows = frozenset(row for block in damaged for row, _ in self._checks.current_pages(block))
        if rows:
            file = self._folder.segment(damaged[0].segment)
            self._warn(file, "1 page is left out" if len(rows) == 1 else f"{len(rows):,} pages are left out")
        return rows

    def facts_and_body(self, row: int) -> tuple[list[Any], bytes]:
        first, pages = self._last_block
        if not first <= row < first + len(pages):
            block = self._checks.block_of(row)
            first, pages = self._last_block = block.first_row, self._pages_of(block)
        return pages[row - first]

    def _pages_of(self, block: Placed) -> list[tuple[list[Any], bytes]]:
        """A crawl takes hosts in turn, so one host's pages lie in the same few blocks as the next one's."""
        recent = self._recent_blocks
        if (pages := recent.pop(block.first_row, None)) is None:
            pages = self._read(block, blocks.read_pages)
            self._recent_bytes += _size_of(pages)
        while recent and self._recent_bytes > _RECENT_BYTES:
            self._recent_bytes -= _size_of(recent.popitem(last=False)[1])
        recent[block.first_row] = pages
        return pages

    def links(self, rows: Iterable[int]) -> Iterator[tuple[int, list[str]]]:
        first, lines = 0, list[str]()
        for row in map(int, rows):
            if not first <= row < first + len(lines):
                block = self._checks.block_of(row)
                first, lines = block.first_row, self._read(block, blocks.read_links)
            yield row, lines[row - first].split()

    def vectors(self, part: Part) -> "NDArray[Any]":
        """The file's bytes by row. Damaged rows are made again from the bodies, in memory."""
        if part not in self._vectors:
            self._vectors[part] = self._checked_vectors(part)
            self._vectors[part].flags.writeable = False
        return self._vectors[part]

    def _checked_vectors(self, part: Part) -> "NDArray[Any]":
        import numpy as np

        path, shape = part.vector_file(self._folder), (self._row_count, part.row_bytes)
        damaged = self._checks.damaged(part, self._derived)
        if self._row_count and size_of(path) >= shape[0] * shape[1]:
            vectors: NDArray[Any] = np.memmap(path, np.uint8, "c" if damaged else "r", shape=shape)
        else:
            vectors = np.zeros(shape, np.uint8)
            present = np.frombuffer(read_span(path, 0, vectors.size), np.uint8)
            vectors.reshape(-1)[: len(present)] = present
        if damaged:
            self._warn(path, "its vectors are made again from the pages")
        for block in damaged:
            if rebuilt := self._checks.vectors(block):
                rows = np.frombuffer(rebuilt[part], np.uint8).reshape(block.pages, -1)
                vectors[block.rows.start : block.rows.stop] = rows
        return vectors

    def _read(self, block: Placed, read: Callable[[Path, int], list[Any]]) -> list[Any]:
        try:
            return read(self._folder.segment(block.segment), block.offset)
        except blocks.DamagedBlock:  # it changed without a trace, so the next command must look again
            forget_checks(self._derived())
            raise

    def _warn(self, file: Path, effect: str) -> None:
        log.warning(
            f"{file} is damaged, so {effect}: mend it with `pagekin verify --repair`.", extra={"once": True}
        )


def _size_of(pages: list[tuple[list[Any], bytes]]) -> int:
    return sum(len(body) + _BYTES_OF_FACTS for _, body in pages)
