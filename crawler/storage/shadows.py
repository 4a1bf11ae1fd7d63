"""Copies of the frontier (always) and of the whole workspace (with --shadow)."""

import logging
import sqlite3
import time
from contextlib import closing, suppress
from pathlib import Path
from typing import NamedTuple

from analysis.errors import PagekinError
from crawler.storage import schema
from crawler.storage.folder import Folder, copy_file, read_json, replacing, sync_file, write_json
from crawler.storage.page_files import Extent, open_for_appending, size_of, write_all

log = logging.getLogger("pagekin")

#: All that a failing disk, share or database can raise.
STORAGE_ERRORS = (OSError, sqlite3.Error)
_CHUNK_BYTES = 4 * 1024 * 1024


class FrontierDamaged(sqlite3.DatabaseError):
    sqlite_errorcode = sqlite3.SQLITE_CORRUPT


class Head(NamedTuple):
    """The last commit in a frontier."""

    committed_at: float = 0.0
    token: str = ""
    commits: int = 0


def head_of(frontier: Path) -> Head:
    with closing(schema.open_read_only(frontier)) as connection:
        last = connection.execute("SELECT committed_at, token, commits FROM runs ORDER BY id DESC LIMIT 1")
        return Head(*last.fetchone() or ())


def shadow_frontier(folder: Folder) -> None:
    """Copy the committed frontier, and keep the copy only if it passes SQLite's check."""
    with replacing(folder.frontier_shadow) as draft:
        _back_up(folder.frontier, draft)


def _back_up(source: Path, destination: Path) -> None:
    with closing(schema.open_read_only(source)) as original, closing(sqlite3.connect(destination)) as copy:
        copy.executescript("PRAGMA journal_mode = OFF; PRAGMA synchronous = OFF")
        original.backup(copy)  # in one step: a stepwise backup starts again at every write
        copy.execute("PRAGMA journal_mode = DELETE")
        if copy.execute("PRAGMA quick_check(1)").fetchall() != [("ok",)]:
            raise FrontierDamaged(f"{source} fails its integrity check")


def sync_shadow(folder: Folder, shadow: Folder) -> None:
    """Bring `shadow` up to the frontier's own shadow. Its frontier lands last, and makes the rest count."""
    identity = folder.identity()
    if not shadow.is_vacant() and read_json(shadow.marker).get("id") != identity:
        raise PagekinError("it holds something else; name a new or empty folder")
    shadow.claim(identity)
    with shadow.locked(), closing(schema.open_read_only(folder.frontier_shadow)) as snapshot:
        held = _what_it_holds(shadow, snapshot)
        held.cut_tails(shadow)
        wanted = Extent.of(snapshot)
        for (source, length), destination in zip(
            wanted.lengths(folder).items(), wanted.lengths(shadow), strict=True
        ):
            _extend(source, destination, length)
        _copy_user_data(folder, shadow)
        if folder.options.exists():
            copy_file(folder.options, shadow.options)
        for suffix in "-wal", "-shm":
            Path(f"{shadow.frontier}{suffix}").unlink(missing_ok=True)
        copy_file(folder.frontier_shadow, shadow.frontier)


def _what_it_holds(shadow: Folder, snapshot: sqlite3.Connection) -> Extent:
    if not shadow.frontier.exists():
        return Extent(0, {})
    try:
        head = head_of(shadow.frontier)
    except sqlite3.DatabaseError as error:
        # Only a crawl or import in the shadow itself leaves this file; without it, nothing there is newer.
        if not schema.is_corruption(error) or shadow.frontier_shadow.exists():
            raise
        return Extent(0, {})
    ours = snapshot.execute("SELECT commits FROM runs WHERE token = ?", (head.token,)).fetchone()
    if head.token and (ours is None or ours[0] < head.commits):
        raise PagekinError(
            f"it holds newer work than this workspace; go on there with `-w {shadow}`, or name another folder"
        )
    with closing(schema.open_read_only(shadow.frontier)) as frontier:
        return Extent.of(frontier)


def _extend(source: Path, destination: Path, length: int) -> None:
    start = size_of(destination)
    if start >= length:
        return
    with source.open("rb") as original, open_for_appending(destination) as copy:
        original.seek(start)
        while start < length:
            chunk = original.read(min(_CHUNK_BYTES, length - start))
            if not chunk:
                raise OSError(f"{source} is shorter than the frontier says")
            write_all(copy, chunk)
            start += len(chunk)
        sync_file(copy.fileno())


def _copy_user_data(folder: Folder, shadow: Folder) -> None:
    for source in folder.user_data.glob("*"):
        if not source.is_file() or source.name.endswith(("-wal", "-shm", "-journal", ".new", ".lock")):
            continue
        destination = shadow.user_data / source.name
        if _last_written(destination) > _last_written(source):
            continue
        shadow.user_data.mkdir(exist_ok=True)
        if source.suffix == ".sqlite":
            with replacing(destination) as draft:
                _back_up(source, draft)
        else:
            copy_file(source, destination)


def _last_written(path: Path) -> float:
    files = path, Path(f"{path}-wal")
    return max((file.stat().st_mtime for file in files if file.exists()), default=0.0)


def named_shadows(folder: Folder) -> list[Folder]:
    """The shadows that the workspace remembers. A shadow remembers the same list, itself included."""
    paths = map(Path, read_json(folder.options).get("shadows", []))
    return [Folder(path) for path in paths if path != folder.path.resolve()]


def freshest_first(shadows: list[Folder], identity: str) -> list[Folder]:
    """Those of `shadows` that are readable copies of the workspace."""
    heads = []
    for shadow in shadows:
        with suppress(PagekinError, *STORAGE_ERRORS):
            if shadow.identity() == identity:
                heads.append((head_of(shadow.frontier).committed_at, shadow))
    return [shadow for _, shadow in sorted(heads, key=lambda pair: -pair[0])]


def past_states_of(folder: Folder) -> list[Folder]:
    """The shadows that only this workspace has written to, so that their frontiers fit its files."""
    synced = read_json(folder.synced)
    return [
        shadow
        for shadow in freshest_first(named_shadows(folder), folder.identity())
        if synced.get(str(shadow), {}).get("token") == head_of(shadow.frontier).token
    ]


class Shadows:
    """Syncs a workspace's shadows. One that fails only warns, once, and catches up when it can."""

    def __init__(self, folder: Folder) -> None:
        self._folder = folder
        self._named = named_shadows(folder)
        self._state = read_json(folder.synced)
        self._failing: set[Path] = set()
        self._copy_seconds = 0.0

    def are_missing(self) -> bool:
        return not self._folder.frontier_shadow.exists() or any(s.is_vacant() for s in self._named)

    def pause(self, every: float) -> float:
        """Seconds until the next sync: longer than asked once the frontier takes seconds to copy."""
        return max(every, 20 * self._copy_seconds) if self._copy_seconds > 1 else every

    def sync_all(self) -> None:
        started = time.monotonic()
        shadow_frontier(self._folder)
        self._copy_seconds = time.monotonic() - started
        for shadow in self._named:
            self._sync(shadow)
        if self._named:
            with suppress(OSError):  # only `status` and a last-resort restore read it
                write_json(self._folder.synced, self._state)

    def _sync(self, shadow: Folder) -> None:
        try:
            sync_shadow(self._folder, shadow)
            self._state[str(shadow)] = {"synced_at": time.time(), "token": head_of(shadow.frontier).token}
            if shadow.path in self._failing:
                self._failing.remove(shadow.path)
                log.warning(f"The shadow {shadow} has caught up.")
        except (PagekinError, *STORAGE_ERRORS) as error:
            reason = str(getattr(error, "strerror", None) or error).rstrip(".")
            self._state.setdefault(str(shadow), {})["error"] = reason
            if shadow.path not in self._failing:
                self._failing.add(shadow.path)
                log.warning(f"The shadow {shadow} was not updated: {reason}.")
