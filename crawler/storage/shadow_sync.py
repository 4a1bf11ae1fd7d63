"""Bringing one shadow up to date. Nothing that is damaged is copied over what is whole."""

import shutil
import tempfile
from contextlib import closing
from pathlib import Path
from typing import IO, NamedTuple

from analysis.errors import PagekinError
from crawler.storage import generations, mending, schema, seals, user_data
from crawler.storage.errands import Pulse
from crawler.storage.folder import Folder, read_json, replacing, sync_file, write_json
from crawler.storage.page_files import Extent, Part, open_for_appending, size_of, write_all

_CHUNK_BYTES = 4 * 1024 * 1024
#: A share that is only slow must not pass for one that hangs, so no single wait is for more than this.
_CHUNKS_PER_SYNC = 4


class Head(NamedTuple):
    """The last commit in a frontier."""

    committed_at: float = 0.0
    token: str = ""
    commits: int = 0


def head_of(frontier: Path) -> Head:
    with closing(schema.open_read_only(frontier)) as connection:
        last = connection.execute("SELECT committed_at, token, commits FROM runs ORDER BY id DESC LIMIT 1")
        return Head(*last.fetchone() or ())


class Sync:
    """Takes the frontier's own shadow as it is now, since that may be replaced before `run` ends."""

    def __init__(self, folder: Folder, shadow: Folder) -> None:
        self._folder, self._shadow, self._identity = folder, shadow, folder.identity()
        self._head = head_of(folder.frontier_shadow)
        with closing(schema.open_read_only(folder.frontier_shadow)) as snapshot:
            self._wanted = Extent.of(snapshot)
            self._commits = dict(snapshot.execute("SELECT token, commits FROM runs"))
        self._generation = generations.generation_of(folder.frontier_shadow)
        self._checksum = seals.checksum_of(folder.frontier_shadow)
        self._frontier = tempfile.TemporaryFile(dir=folder.path)  # noqa: SIM115 (`run` closes it)
        with folder.frontier_shadow.open("rb") as original:
            shutil.copyfileobj(original, self._frontier)

    def run(self, pulse: Pulse) -> Head:
        """The frontier lands last, and makes the rest count."""
        folder, shadow = self._folder, self._shadow
        with self._frontier:
            if not shadow.is_vacant() and read_json(shadow.marker).get("id") != self._identity:
                raise PagekinError("it holds something else; name a new or empty folder")
            shadow.claim(self._identity)
            with shadow.locked():
                generations.settle(shadow)
                (held := self._what_it_holds(pulse)).cut_tails(shadow)
                # After a compaction its rows mean other pages, so they and its frontier are replaced together.
                is_outdated = held.rows and generations.generation_of(shadow.frontier) != self._generation
                if is_outdated:
                    self._require_whole_bodies(pulse)
                place = generations.draft_in(shadow) if is_outdated else shadow
                self._copy_pages(place, pulse)
                user_data.copy_to_shadow(folder, shadow)
                if options := read_json(folder.options):
                    write_json(shadow.options, options)
                shadow.mark(self._identity)
                self._copy_frontier(place.frontier, pulse)
                if is_outdated:
                    generations.commit(shadow)
                seals.seal(shadow.frontier, self._checksum)
        return self._head

    def _what_it_holds(self, pulse: Pulse) -> Extent:
        shadow = self._shadow
        if not seals.is_sound(shadow.frontier, pulse=pulse):
            # Only a crawl or import in the shadow itself leaves this file; without it, nothing there is newer.
            if shadow.frontier_shadow.exists():
                raise PagekinError(f"its frontier is damaged; run `pagekin verify --repair -w {shadow}`")
            if shadow.bodies.exists():
                self._require_whole_bodies(pulse)
            return Extent(0, {})
        head = head_of(shadow.frontier)
        if head.token and self._commits.get(head.token, -1) < head.commits:
            raise PagekinError(
                f"it holds newer work than this workspace; go on there with `-w {shadow}`, or name another folder"
            )
        with closing(schema.open_read_only(shadow.frontier)) as frontier:
            return Extent.of(frontier)

    def _require_whole_bodies(self, pulse: Pulse) -> None:
        """Before the shadow's own are replaced."""
        with closing(schema.open_read_only(self._folder.frontier)) as frontier:
            checks = mending.checks_on(self._folder, frontier)
            for block in checks.blocks():
                pulse()
                if checks.is_damaged(block, Part.BODIES, block.checksum(Part.BODIES)):
                    raise PagekinError(
                        "it may hold pages that are damaged here; run `pagekin verify --repair`"
                    )

    def _copy_pages(self, vectors_in: Folder, pulse: Pulse) -> None:
        lengths = self._wanted.lengths(self._folder)
        destinations = [
            vectors_in.tag_counts,
            vectors_in.structure,
            *map(self._shadow.segment, self._wanted.segments),
        ]
        for source, destination in zip(lengths, destinations, strict=True):
            if (start := size_of(destination)) < lengths[source]:
                with source.open("rb") as original:
                    _append(original, destination, range(start, lengths[source]), pulse)

    def _copy_frontier(self, frontier: Path, pulse: Pulse) -> None:
        with replacing(frontier) as draft:
            _append(self._frontier, draft, range(self._frontier.tell()), pulse)
            for stale in Path(f"{frontier}-wal"), Path(f"{frontier}-shm"), seals.seal_of(frontier):
                stale.unlink(missing_ok=True)


def _append(original: IO[bytes], destination: Path, span: range, pulse: Pulse) -> None:
    original.seek(span.start)
    with open_for_appending(destination) as copy:
        for number, start in enumerate(span[::_CHUNK_BYTES], 1):
            length = min(_CHUNK_BYTES, span.stop - start)
            if len(chunk := original.read(length)) < length:
                raise OSError(f"{original.name} is shorter than the frontier says")
            write_all(copy, chunk)
            if number % _CHUNKS_PER_SYNC == 0 or start + length == span.stop:
                sync_file(copy.fileno())
            pulse()
