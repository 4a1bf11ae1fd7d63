"""The index's folder, kept up to date with a growing set of pages.

Files are written once. A manifest names those in use and is replaced in one step, so readers need no lock
and a killed update leaves the previous index whole.
"""

import json
import zlib
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import asdict, dataclass
from pathlib import Path

import numpy as np
import Stemmer

from analysis.progress import Progress, no_progress
from ranking.index.array_file import SUFFIX, Array, Seal, is_intact, read_arrays, write_arrays
from ranking.index.reader import Index
from ranking.index.segment import Document, Segment, SegmentBuilder
from ranking.index.summary import Summary, summarise

#: Raise the number whenever the arrays, or the way that text becomes terms, change.
_FORMAT = f"3, stemmer {Stemmer.version()}"
_MANIFEST = "manifest"
#: A segment is written again once this share of its pages has been replaced.
_MOST_RETIRED = 0.2
#: Segments below this many bytes are folded into the next one, when it brings at least as many rows.
_SMALL_SEGMENT = 8_000_000


@dataclass(frozen=True)
class Source:
    """Pages in numbered rows. Rows are only ever appended or retired; any other change alters `stamp`."""

    stamp: str
    row_count: int
    rows: Array
    documents: Callable[[Array], Iterable[Document]]
    redirects: Callable[[], Iterable[tuple[str, int]]] = tuple


@dataclass(frozen=True)
class _Part:
    start: int
    end: int
    seal: Seal


@dataclass(frozen=True)
class _Manifest:
    stamp: str
    row_count: int
    page_count: int
    parts: list[_Part]
    summary: Seal


def open_index(folder: Path, source: Source, progress: Progress = no_progress) -> Index:
    """The index of the source, after building whatever is new, missing or damaged."""
    with suppress(OSError):  # another process may have just replaced the files
        manifest = _read_manifest(folder, source)
        if manifest and _is_current(folder, manifest, source):
            return _load(folder, manifest, source)
    from filelock import FileLock  # slow to import, and most searches write nothing

    folder.mkdir(parents=True, exist_ok=True)
    with FileLock(folder / "lock"):
        manifest = _read_manifest(folder, source)
        if not (manifest and _is_current(folder, manifest, source)):
            manifest = _update(folder, manifest.parts if manifest else [], source, progress)
        return _load(folder, manifest, source)


def index_in_memory(documents: Sequence[Document]) -> Index:
    """The index of a few documents, whose rows are 0, 1, 2..."""
    builder = SegmentBuilder(0)
    for document in documents:
        builder.add(document)
    segments, rows = [builder.finish(len(documents))], np.arange(len(documents))
    return Index(segments, summarise(segments, rows, ()), rows)


def _read_manifest(folder: Path, source: Source) -> _Manifest | None:
    try:
        heading, _, text = (folder / _MANIFEST).read_bytes().partition(b"\n")
    except OSError:
        return None
    if heading != _heading(text):
        return None
    saved = json.loads(text)
    parts = [_Part(part["start"], part["end"], Seal(**part["seal"])) for part in saved["parts"]]
    manifest = _Manifest(**saved | {"parts": parts, "summary": Seal(**saved["summary"])})
    return manifest if manifest.stamp == source.stamp else None


def _heading(text: bytes) -> bytes:
    return f"pagekin index {_FORMAT}, checksum {zlib.crc32(text)}".encode()


def _is_current(folder: Path, manifest: _Manifest, source: Source) -> bool:
    seals = [manifest.summary, *(part.seal for part in manifest.parts)]
    # A process with a later view of a crawl may have indexed rows that we cannot see. They stay hidden.
    has_all = (manifest.row_count, -manifest.page_count) >= (source.row_count, -len(source.rows))
    return has_all and all(is_intact(folder, seal) for seal in seals)


def _load(folder: Path, manifest: _Manifest, source: Source) -> Index:
    segments = [Segment(**read_arrays(folder, part.seal)) for part in manifest.parts]
    return Index(segments, Summary(**read_arrays(folder, manifest.summary)), source.rows)


def _update(folder: Path, old: list[_Part], source: Source, progress: Progress) -> _Manifest:
    parts = _parts_to_keep(folder, old, source)
    edges = [0, *(edge for part in parts for edge in (part.start, part.end)), source.row_count]
    gaps = [(start, end) for start, end in zip(edges[::2], edges[1::2], strict=True) if start < end]
    total = sum(len(_rows_between(source, *gap)) for gap in gaps)
    done = 0

    def documents(start: int, end: int) -> Iterator[Document]:
        nonlocal done
        for document in source.documents(_rows_between(source, start, end)):
            yield document
            done += 1
            if done % 200 == 0 or done == total:
                progress("Indexing", done, total)

    for start, end in gaps if gaps or parts else [(0, 0)]:
        parts += _write_segments(folder, documents(start, end), start, end)
    parts.sort(key=lambda part: part.start)
    segments = [Segment(**read_arrays(folder, part.seal)) for part in parts]
    summary = write_arrays(folder, vars(summarise(segments, source.rows, source.redirects())))
    manifest = _Manifest(source.stamp, source.row_count, len(source.rows), parts, summary)
    _commit(folder, manifest)
    return manifest


def _parts_to_keep(folder: Path, parts: list[_Part], source: Source) -> list[_Part]:
    kept = [part for part in parts if _is_sound(folder, part, source)]
    end = kept[-1].end if kept else 0
    # Like carries in a binary counter: many small updates leave few segments, and redo little.
    while kept and kept[-1].end == end and kept[-1].seal.size < _SMALL_SEGMENT:
        if kept[-1].end - kept[-1].start > source.row_count - end:
            break
        end = kept.pop().start
    return kept


def _is_sound(folder: Path, part: _Part, source: Source) -> bool:
    if part.end > source.row_count or not is_intact(folder, part.seal):
        return False
    indexed = read_arrays(folder, part.seal)["pages"].astype(np.int64) + part.start
    current = _rows_between(source, part.start, part.end)
    return len(current) >= (1 - _MOST_RETIRED) * len(indexed) and bool(np.isin(current, indexed).all())


def _rows_between(source: Source, start: int, end: int) -> Array:
    return source.rows[source.rows.searchsorted(start) : source.rows.searchsorted(end)]


def _write_segments(folder: Path, documents: Iterable[Document], start: int, end: int) -> Iterator[_Part]:
    builder = SegmentBuilder(start)
    for document in documents:
        if not builder.has_room(document.row):
            yield _write_segment(folder, builder, document.row)
            builder = SegmentBuilder(document.row)
        builder.add(document)
    yield _write_segment(folder, builder, end)


def _write_segment(folder: Path, builder: SegmentBuilder, end: int) -> _Part:
    return _Part(builder.first_row, end, write_arrays(folder, vars(builder.finish(end))))


def _commit(folder: Path, manifest: _Manifest) -> None:
    draft = folder / f"{_MANIFEST}.new"
    text = json.dumps(asdict(manifest)).encode()
    draft.write_bytes(_heading(text) + b"\n" + text)
    draft.replace(folder / _MANIFEST)
    in_use = {manifest.summary.name, *(part.seal.name for part in manifest.parts)}
    for path in folder.glob(f"*{SUFFIX}"):
        if path.name not in in_use:
            with suppress(OSError):  # Windows keeps a file that a reader has open; the next update takes it
                path.unlink()
