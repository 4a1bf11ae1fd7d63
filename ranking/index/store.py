"""The index's entries in a cache, kept up to date with a growing set of pages.

Segments are written once. A manifest names those in use and is replaced in one step, so readers need no
lock and a killed update leaves the previous index whole.
"""

import uuid
import zlib
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import AbstractContextManager
from dataclasses import dataclass
from typing import Any, NamedTuple, Protocol

import numpy as np
import Stemmer

from analysis.progress import Progress, no_progress
from ranking.index.arrays import Array
from ranking.index.reader import Index
from ranking.index.segment import Document, Segment, SegmentBuilder
from ranking.index.summary import Summary, summarise
from ranking.index.vocabulary import Stems

#: Raise the number whenever the arrays, or the way that text becomes terms, change.
_FORMAT = f"7, stemmer {Stemmer.version()}"
_GROUP = "index"
_MANIFEST = f"{_GROUP}/manifest"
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


class Cache(Protocol):
    """Keeps named values. An entry that is missing, damaged or made from something else loads as None."""

    def load(self, name: str, made_from: str, *, mapped: bool = False) -> dict[str, Any] | None: ...
    def save(self, name: str, made_from: str, entry: Mapping[str, Any]) -> None: ...
    def keep_only(self, group: str, names: Collection[str]) -> None: ...
    def lock(self, name: str) -> AbstractContextManager[None]: ...


class _Part(NamedTuple):
    start: int
    end: int
    name: str
    arrays: dict[str, Array]


def open_index(cache: Cache, source: Source, progress: Progress = no_progress) -> Index:
    """The index of the source, after building whatever is new, missing or damaged."""
    files = _Files(cache, source)
    index, _ = files.load()
    if index is None:
        with cache.lock(_GROUP):
            index, parts = files.load()
            if index is None:
                index = files.update(_parts_to_keep(parts, source), progress)
    return index


def index_in_memory(documents: Sequence[Document]) -> Index:
    """The index of a few documents, whose rows are 0, 1, 2..."""
    builder = SegmentBuilder(0)
    for document in documents:
        builder.add(document)
    segments, rows = [builder.finish(len(documents))], np.arange(len(documents))
    return Index(segments, summarise(segments, rows, ()), rows)


class _Files:
    def __init__(self, cache: Cache, source: Source) -> None:
        self._cache, self._source = cache, source
        self._made_from = f"{_FORMAT}, {source.stamp}"

    def load(self) -> tuple[Index | None, list[_Part]]:
        """The index if it is whole and current, and its parts that are whole."""
        source, manifest = self._source, self._cache.load(_MANIFEST, self._made_from)
        if manifest is None:
            return None, []
        parts = [
            _Part(start, end, name, arrays)
            for start, end, name in manifest["parts"]
            if (arrays := self._mapped(name))
        ]
        summary = self._mapped(manifest["summary"])
        # A process with a later view of a crawl may have indexed rows that we cannot see. They stay hidden.
        has_all = manifest["row_count"] > source.row_count or manifest.get("rows") == _summary_of_rows(source)
        if not (has_all and summary and len(parts) == len(manifest["parts"])):
            return None, parts
        return Index([Segment(**part.arrays) for part in parts], Summary(**summary), source.rows), parts

    def update(self, parts: list[_Part], progress: Progress) -> Index:
        """Fill the gaps between the parts."""
        source = self._source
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
            parts += self._write_segments(documents(start, end), start, end)
        parts.sort(key=lambda part: part.start)
        segments = [Segment(**part.arrays) for part in parts]
        name, summary = self._write(vars(summarise(segments, source.rows, source.redirects())))
        counts = {"row_count": source.row_count, "rows": _summary_of_rows(source)}
        listed = [(part.start, part.end, part.name) for part in parts]
        self._cache.save(_MANIFEST, self._made_from, {"parts": listed, "summary": name, **counts})
        self._cache.keep_only(_GROUP, {_MANIFEST, name, *(part.name for part in parts)})
        return Index(segments, Summary(**summary), source.rows)

    def _write_segments(self, documents: Iterable[Document], start: int, end: int) -> Iterator[_Part]:
        """One segment is inverted while the next is read."""
        stems = Stems()
        with ThreadPoolExecutor(1) as thread:
            builder, earlier = SegmentBuilder(start), None
            for document in documents:
                if not builder.has_room(document.row):
                    if earlier:
                        yield self._part(*earlier)
                    earlier = (
                        builder.first_row,
                        document.row,
                        thread.submit(builder.finish, document.row, stems),
                    )
                    builder = SegmentBuilder(document.row)
                builder.add(document)
            last = builder.first_row, end, thread.submit(builder.finish, end, stems)
            if earlier:
                yield self._part(*earlier)
            yield self._part(*last)

    def _part(self, start: int, end: int, segment: Future[Segment]) -> _Part:
        return _Part(start, end, *self._write(vars(segment.result())))

    def _write(self, arrays: dict[str, Array]) -> tuple[str, dict[str, Array]]:
        """A new entry's name, and its arrays as mapped, so that memory does not grow with the index."""
        name = f"{_GROUP}/{uuid.uuid4().hex}"
        self._cache.save(name, self._made_from, arrays)
        return name, self._mapped(name) or arrays

    def _mapped(self, name: str) -> dict[str, Array] | None:
        return self._cache.load(name, self._made_from, mapped=True)


def _parts_to_keep(parts: list[_Part], source: Source) -> list[_Part]:
    kept = [part for part in parts if _is_sound(part, source)]
    end = kept[-1].end if kept else 0
    # Like carries in a binary counter: many small updates leave few segments, and redo little.
    while kept and kept[-1].end == end and _size(kept[-1]) < _SMALL_SEGMENT:
        if kept[-1].end - kept[-1].start > source.row_count - end:
            break
        end = kept.pop().start
    return kept


def _summary_of_rows(source: Source) -> str:
    return f"{source.row_count} {zlib.crc32(source.rows.tobytes())}"


def _size(part: _Part) -> int:
    return sum(array.nbytes for array in part.arrays.values())


def _is_sound(part: _Part, source: Source) -> bool:
    if part.end > source.row_count:
        return False
    indexed = part.arrays["pages"].astype(np.int64) + part.start
    current = _rows_between(source, part.start, part.end)
    return len(current) >= (1 - _MOST_RETIRED) * len(indexed) and bool(np.isin(current, indexed).all())


def _rows_between(source: Source, start: int, end: int) -> Array:
    return source.rows[source.rows.searchsorted(start) : source.rows.searchsorted(end)]
