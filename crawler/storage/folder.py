"""A workspace's folder: where its files are, whose it is, and who may write to it."""

import json
import os
import shutil
import time
import uuid
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout

from analysis.errors import PagekinError
from crawler.storage.sqlite_library import require_sqlite

FORMAT = 2
# File managers and file systems leave these in folders that their users think of as empty.
_LITTER = {".DS_Store", "Thumbs.db", "desktop.ini", "lost+found", "workspace.json.new"}


class WorkspaceBusy(PagekinError):
    """Another process is writing to the workspace."""


class Folder:
    def __init__(self, path: Path) -> None:
        self.path = path
        self.marker = path / "workspace.json"
        self.options = path / "options.json"
        self.frontier = path / "frontier.sqlite"
        self.frontier_shadow = path / "frontier.shadow.sqlite"
        self.verified = path / "frontier.verified"
        self.synced = path / "shadows.json"
        self.tag_counts = path / "vectors" / "tags.u32"
        self.structure = path / "vectors" / "structure.bits"
        self.bodies = path / "bodies"
        self.derived = path / "derived"
        self.user_data = path / "user"

    def __str__(self) -> str:
        return str(self.path)

    def segment(self, number: int) -> Path:
        return self.bodies / f"{number:05}.seg"

    def set_aside(self, *files: Path) -> Path:
        """Move those that exist into a new folder of the workspace, and return that."""
        aside = self.path / f"damaged-{time.strftime('%Y%m%d-%H%M%S')}-{time.time_ns() % 10**6:06}"
        for file in filter(Path.exists, files):
            aside.mkdir(exist_ok=True)
            file.rename(aside / file.name)
        return aside

    def size(self) -> int:
        """In bytes."""
        total = 0
        for path in self.path.rglob("*"):
            with suppress(OSError):  # a writer may have renamed it just now
                total += path.stat().st_size if path.is_file() else 0
        return total

    def is_vacant(self) -> bool:
        if not self.path.exists():
            return True
        return self.path.is_dir() and all(entry.name in _LITTER for entry in self.path.iterdir())

    def identity(self) -> str:
        """The id that a workspace shares with its shadows. Raises unless this is a workspace that we can read."""
        require_sqlite()
        if self.is_vacant():
            raise PagekinError(
                f"There is no workspace at {self}: run `pagekin crawl URL` first, or name one with -w."
            )
        marker = read_json(self.marker)
        if not isinstance(marker.get("pagekin_format"), int) or "id" not in marker:
            if self.verified.exists():
                raise PagekinError(f"{self.marker} is damaged or missing: run `pagekin verify --repair`.")
            raise PagekinError(
                f"{self} is not a pagekin workspace: name a workspace, or a new or empty folder, with -w."
            )
        if marker["pagekin_format"] > FORMAT:
            raise PagekinError(f"{self} was written by a later pagekin: upgrade pagekin to open it.")
        return str(marker["id"])

    def claim(self, identity: str | None = None) -> str:
        """Make a vacant folder a workspace, and return the id of the workspace that it holds."""
        require_sqlite()
        if self.is_vacant():
            self.path.mkdir(parents=True, exist_ok=True)
            self.mark(identity or uuid.uuid4().hex)
            sync_folder(self.path.absolute().parent)
        return self.identity()

    def mark(self, identity: str) -> None:
        """As a workspace of today's format, which earlier releases refuse to open."""
        if read_json(self.marker) != (marker := {"pagekin_format": FORMAT, "id": identity}):
            write_json(self.marker, marker)

    @contextmanager
    def locked(self, patience: float = 0.5) -> Iterator[None]:
        """Be the only writer. The system drops the lock when its process dies, so it is never stale."""
        lock = FileLock(self.path / "lock", timeout=patience, thread_local=False)
        try:
            lock.acquire()
        except Timeout:
            raise WorkspaceBusy(
                f"Another pagekin is writing to {self}: wait for it, stop it, or choose another folder with -w."
            ) from None
        try:
            yield
        finally:
            lock.release()

    def is_busy(self) -> bool:
        try:
            with self.locked(patience=0):
                return False
        except WorkspaceBusy:
            return True
        except OSError:  # read-only, so nobody is writing
            return False


def read_json(path: Path) -> dict[str, Any]:
    """The object in a file of ours; empty if the file is missing or damaged."""
    try:
        content = json.loads(path.read_bytes())
    except (FileNotFoundError, NotADirectoryError, ValueError):
        return {}
    return content if isinstance(content, dict) else {}


def write_json(path: Path, content: dict[str, Any]) -> None:
    with replacing(path) as draft:
        draft.write_text(json.dumps(content, indent=1) + "\n")


def copy_file(source: Path, destination: Path) -> None:
    with replacing(destination) as draft:
        shutil.copyfile(source, draft)


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Write under another name, then sync and rename, so that a power cut leaves the old file or the new."""
    draft = path.with_name(path.name + ".new")
    draft.unlink(missing_ok=True)
    try:
        yield draft
        with draft.open("rb+") as written:
            sync_file(written.fileno())
        draft.replace(path)
        sync_folder(path.parent)
    finally:
        draft.unlink(missing_ok=True)


def sync_file(descriptor: int) -> None:
    # On macOS this stops at the drive's cache, which the frontier's commit (fullfsync) then flushes.
    os.fsync(descriptor)


def sync_folder(path: Path) -> None:
    if os.name == "posix":
        descriptor = os.open(path, os.O_RDONLY)
        try:
            os.fsync(descriptor)
        finally:
            os.close(descriptor)
