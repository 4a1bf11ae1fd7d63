"""The append-only files: body segments and the two vector files."""

import errno
import sqlite3
import zlib
from enum import Enum, auto
from io import FileIO
from pathlib import Path
from typing import NamedTuple

from analysis.page.vector_layout import STRUCTURE_BYTES, TAG_COLUMNS
from crawler.model.visits import Block
from crawler.storage.folder import Folder, sync_file, sync_folder

TAG_ROW_BYTES = 4 * TAG_COLUMNS
SEGMENT_BYTES = 256 * 1024 * 1024
#: Every command checks stored data up to this size whole, and larger data only where a file was touched.
ALWAYS_CHECKED = 16 * 1024 * 1024


class Part(Enum):
    """What is stored of each block's pages."""

    BODIES = auto()
    TAGS = auto()
    STRUCTURE = auto()

    @property
    def row_bytes(self) -> int:
        return TAG_ROW_BYTES if self is Part.TAGS else STRUCTURE_BYTES

    def vector_file(self, folder: Folder) -> Path:
        return folder.tag_counts if self is Part.TAGS else folder.structure


class Placed(NamedTuple):
    """A row of the `blocks` table."""

    first_row: int
    pages: int
    segment: int
    offset: int
    length: int
    # Format 1 kept no checksums.
    block_crc: int | None = None
    tags_crc: int | None = None
    structure_crc: int | None = None

    @property
    def rows(self) -> range:
        return range(self.first_row, self.first_row + self.pages)

    def checksum(self, part: Part) -> int | None:
        if part is Part.BODIES:
            return self.block_crc
        return self.tags_crc if part is Part.TAGS else self.structure_crc

    def place(self, part: Part) -> tuple[int, int]:
        """The start and the length of a part in its file."""
        if part is Part.BODIES:
            return self.offset, self.length
        return self.first_row * part.row_bytes, self.pages * part.row_bytes

    def span(self, folder: Folder, part: Part) -> tuple[Path, int, int]:
        file = folder.segment(self.segment) if part is Part.BODIES else part.vector_file(folder)
        return file, *self.place(part)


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


def read_span(path: Path, start: int, length: int) -> bytes:
    """As much of it as there is. A missing file, or a bad sector, gives nothing."""
    try:
        with path.open("rb") as file:
            file.seek(start)
            return file.read(length)
    except OSError as error:
        if error.errno not in (errno.ENOENT, errno.EIO):
            raise
        return b""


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
        placed, tag_counts, structure = [], [], []
        for pages, packed in blocks:
            tag_counts.append(b"".join(page.reading.tag_counts for page in pages))
            structure.append(b"".join(page.reading.structure for page in pages))
            checksums = map(zlib.crc32, (packed, tag_counts[-1], structure[-1]))
            placed.append(Placed(self.rows, len(pages), self._segment, self._offset, len(packed), *checksums))
            self.rows += len(pages)
            self._offset += len(packed)
        write_all(self._bodies, b"".join(block.packed for block in blocks))
        write_all(self._tag_counts, b"".join(tag_counts))
        write_all(self._structure, b"".join(structure))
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
