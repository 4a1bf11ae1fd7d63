"""The append-only files: body segments and the two vector files."""

import sqlite3
from io import FileIO
from pathlib import Path
from typing import NamedTuple

from analysis.page.vector_layout import STRUCTURE_BYTES, TAG_COLUMNS
from crawler.model.visits import Block
from crawler.storage.folder import Folder, sync_file, sync_folder

TAG_ROW_BYTES = 4 * TAG_COLUMNS
SEGMENT_BYTES = 256 * 1024 * 1024


class Placed(NamedTuple):
    """A row of the `blocks` table."""

    first_row: int
    pages: int
    segment: int
    offset: int
    length: int


class Extent(NamedTuple):
    """How much of the files a frontier vouches for. Anything beyond is a torn tail."""

    rows: int
    segments: dict[int, int]  # number to length

    @classmethod
    def of(cls, frontier: sqlite3.Connection) -> "Extent":
        found = frontier.execute(
            "SELECT segment, max(offset + length), max(first_row + pages) FROM blocks GROUP BY segment"
        ).fetchall()
        return cls(max((row[2] for row in found), default=0), {row[0]: row[1] for row in found})

    def lengths(self, folder: Folder) -> dict[Path, int]:
        return {
            folder.tag_counts: self.rows * TAG_ROW_BYTES,
            folder.structure: self.rows * STRUCTURE_BYTES,
            **{folder.segment(number): length for number, length in self.segments.items()},
        }

    def is_present(self, folder: Folder) -> bool:
        return all(size_of(path) >= length for path, length in self.lengths(folder).items())

    def cut_tails(self, folder: Folder) -> None:
        lengths = dict.fromkeys(folder.bodies.glob("*.seg"), 0) | self.lengths(folder)
        for path, length in lengths.items():
            if size_of(path) > length:
                with path.open("rb+") as file:
                    file.truncate(length)


def size_of(path: Path) -> int:
    try:
        return path.stat().st_size
    except FileNotFoundError:
        return 0


def open_for_appending(path: Path) -> FileIO:
    path.parent.mkdir(exist_ok=True)
    file = FileIO(path, "ab")
    sync_folder(path.parent)
    sync_folder(path.parent.parent)
    return file


def write_all(file: FileIO, content: bytes) -> None:
    rest = memoryview(content)
    while rest:
        rest = rest[file.write(rest) :]


class PageFiles:
    """Appends with write(), though readers map the vectors: a full disk under a mapping kills the process."""

    def __init__(self, folder: Folder, extent: Extent) -> None:
        self.rows = extent.rows
        self._folder = folder
        self._segment = max(extent.segments, default=0)
        self._offset = extent.segments.get(self._segment, 0)
        self._tag_counts = open_for_appending(folder.tag_counts)
        self._structure = open_for_appending(folder.structure)
        self._bodies = open_for_appending(folder.segment(self._segment))

    def append(self, blocks: list[Block]) -> list[Placed]:
        if self._offset >= SEGMENT_BYTES:
            self._begin_segment()
        placed = []
        for block in blocks:
            placed.append(Placed(self.rows, len(block.pages), self._segment, self._offset, len(block.packed)))
            self.rows += len(block.pages)
            self._offset += len(block.packed)
        readings = [page.reading for block in blocks for page in block.pages]
        write_all(self._bodies, b"".join(block.packed for block in blocks))
        write_all(self._tag_counts, b"".join(reading.tag_counts for reading in readings))
        write_all(self._structure, b"".join(reading.structure for reading in readings))
        return placed

    def sync(self) -> None:
        for file in self._bodies, self._tag_counts, self._structure:
            sync_file(file.fileno())
            # Writing to a deleted file succeeds, so look for it.
            Path(file.name).stat()

    def close(self) -> None:
        for file in self._bodies, self._tag_counts, self._structure:
            file.close()

    def _begin_segment(self) -> None:
        sync_file(self._bodies.fileno())
        self._bodies.close()
        self._segment, self._offset = self._segment + 1, 0
        self._bodies = open_for_appending(self._folder.segment(self._segment))
