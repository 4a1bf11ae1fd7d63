"""Copies of the frontier (always) and of the whole workspace (with --shadow).

A shadow may be on a share that hangs, so each is only ever touched on a thread of its own.
"""

import logging
import sqlite3
import time
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import TypeVar

from analysis.errors import PagekinError
from crawler.storage import schema, seals
from crawler.storage.errands import Errand, Pulse
from crawler.storage.folder import Folder, read_json, replacing, write_json
from crawler.storage.shadow_sync import Head, Sync, head_of

log = logging.getLogger("pagekin")

T = TypeVar("T")
#: All that a failing disk, share or database can raise.
STORAGE_ERRORS = (OSError, sqlite3.Error)
#: How long a sync in mid-crawl waits for a shadow that makes no step, before it looks again next time.
_GLANCE_SECONDS = 0.5
#: The latest sync of each shadow by this process. One that hangs outlives its crawl.
_syncs: dict[Path, Errand[Head]] = {}


def shadow_frontier(folder: Folder) -> None:
    """Copy the committed frontier, and keep the copy only if it passes SQLite's check."""
    if seals.is_broken(folder.frontier):
        raise schema.Corrupt(f"{folder.frontier} fails its checksum")
    with replacing(folder.frontier_shadow) as draft:
        schema.back_up(folder.frontier, draft)
        seals.seal_of(folder.frontier_shadow).unlink(missing_ok=True)
    seals.seal(folder.frontier_shadow)


def named_shadows(folder: Folder) -> list[Folder]:
    """The shadows that the workspace remembers. A shadow remembers the same list, itself included."""
    options = read_json(folder.options) or seals.sealed_files(folder.frontier).get(folder.options.name)
    names = options.get("shadows", []) if options else read_json(folder.synced)
    return [Folder(path) for path in map(Path, names) if path != folder.path.resolve()]


def within_reach(folder: Folder) -> list[Folder]:
    """The named shadows that answer, and are copies of this workspace."""
    answers = ask(named_shadows(folder), Folder.identity)
    return [shadow for shadow, identity in answers if identity == folder.identity()]


def freshest_first(shadows: list[Folder], identity: str) -> list[Folder]:
    """Those of `shadows` that are readable copies of the workspace."""
    return [shadow for shadow, _ in _heads(shadows, identity)]


def past_states_of(folder: Folder) -> list[Folder]:
    """The shadows that only this workspace has written to, so that their frontiers fit its files."""
    synced = read_json(folder.synced)
    return [
        shadow
        for shadow, head in _heads(named_shadows(folder), folder.identity())
        if synced.get(str(shadow), {}).get("token") == head.token
    ]


def ask(shadows: list[Folder], question: Callable[[Folder], T]) -> Iterator[tuple[Folder, T]]:
    """The answers of the shadows that neither fail nor hang."""

    def answer(shadow: Folder, _: Pulse) -> T:
        return question(shadow)

    idle = [shadow for shadow in shadows if shadow.path not in _syncs or _syncs[shadow.path].wait()]
    for shadow, errand in [(shadow, Errand(partial(answer, shadow))) for shadow in idle]:
        with suppress(PagekinError, UnicodeDecodeError, *STORAGE_ERRORS):
            yield shadow, errand.result()


def _heads(shadows: list[Folder], identity: str) -> list[tuple[Folder, Head]]:
    answers = ask(shadows, lambda shadow: (shadow.identity(), head_of(shadow.frontier)))
    heads = [(shadow, head) for shadow, (theirs, head) in answers if theirs == identity]
    return sorted(heads, key=lambda pair: -pair[1].committed_at)


class Shadows:
    """Syncs a workspace's shadows side by side. One that fails only warns, once, and catches up when it can."""

    def __init__(self, folder: Folder) -> None:
        self._folder = folder
        self._named = named_shadows(folder)
        self._state = read_json(folder.synced)
        self._unreported: dict[Folder, Errand[Head]] = {}
        self._failing: set[Path] = set()
        self._copy_seconds = 0.0

    def are_missing(self) -> bool:
        never_synced = any("synced_at" not in self._state.get(str(shadow), {}) for shadow in self._named)
        return never_synced or not self._folder.frontier_shadow.exists()

    def pause(self, every: float) -> float:
        """Seconds until the next sync: longer than asked once the frontier takes seconds to copy."""
        return max(every, 20 * self._copy_seconds) if self._copy_seconds > 1 else every

    def sync_in_passing(self) -> None:
        """In mid-crawl. A shadow that is still busy with an earlier sync misses this one."""
        self._copy_frontier()
        self._start(self._named)
        self._report(_GLANCE_SECONDS)

    def sync_all(self) -> None:
        """Waits for every shadow for as long as it makes progress."""
        self._copy_frontier()
        busy = self._start(self._named)
        self._report()
        if busy:
            self._start(busy)
            self._report()

    def _copy_frontier(self) -> None:
        started = time.monotonic()
        shadow_frontier(self._folder)
        self._copy_seconds = time.monotonic() - started

    def _start(self, shadows: list[Folder]) -> list[Folder]:
        """Returns those that are still busy."""
        busy = [shadow for shadow in shadows if shadow.path in _syncs and not _syncs[shadow.path].wait(0)]
        for shadow in shadows:
            if shadow not in busy:
                if shadow in self._unreported:
                    self._note(shadow)
                _syncs[shadow.path] = Errand(Sync(self._folder, shadow).run)
            self._unreported[shadow] = _syncs[shadow.path]
        return busy

    def _report(self, patience: float | None = None) -> None:
        for shadow, errand in list(self._unreported.items()):
            if errand.wait(patience) or errand.hangs():
                self._note(shadow)
        if self._named:
            with suppress(OSError):  # only `status` and a last-resort restore read it
                write_json(self._folder.synced, self._state)

    def _note(self, shadow: Folder) -> None:
        try:
            head = self._unreported.pop(shadow).result()
            self._state[str(shadow)] = {"synced_at": time.time(), "token": head.token}
            if shadow.path in self._failing:
                self._failing.remove(shadow.path)
                log.warning(f"The shadow {shadow} has caught up.")
        except (PagekinError, *STORAGE_ERRORS) as error:
            reason = str(getattr(error, "strerror", None) or error).rstrip(".")
            self._state.setdefault(str(shadow), {})["error"] = reason
            if shadow.path not in self._failing:
                self._failing.add(shadow.path)
                log.warning(f"The shadow {shadow} was not updated: {reason}.")
