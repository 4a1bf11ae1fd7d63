"""Knowing a workspace that holds only the demo, so that it can make way and nothing else ever does."""

import logging
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from analysis.errors import PagekinError
from analysis.page.urls import host_of
from crawler.storage.folder import Folder, read_json, write_json
from crawler.storage.workspace import Workspace

log = logging.getLogger("pagekin")

_MARKER = "demo.json"


def demo_hosts(folder: Path) -> list[str]:
    """The hosts of the demo that ran here, if one did."""
    try:
        hosts = read_json(folder / _MARKER).get("hosts")
    except OSError:
        return []
    return hosts if isinstance(hosts, list) else []


def holds_only_the_demo(folder: Folder) -> bool:
    hosts = demo_hosts(folder.path)
    if not hosts:
        return False
    if not folder.frontier.exists():
        return not any(folder.bodies.glob("*"))
    with Workspace.open(folder.path) as workspace:
        return all(host_of(visit.url) in hosts for visit in workspace.urls)


def start_demo(folder: Folder, hosts: list[str]) -> None:
    """Claim a vacant folder, or clear an earlier demo out of it."""
    if not (folder.is_vacant() or holds_only_the_demo(folder)):
        raise PagekinError(f"{folder} holds something other than the demo: name a new folder with -w.")
    with _cleared(folder):
        write_json(folder.path / _MARKER, {"hosts": hosts})


def discard_demo(path: Path) -> None:
    """Called before real pages go into a workspace, since made-up ones must not mix with them."""
    folder = Folder(path)
    if holds_only_the_demo(folder):
        with _cleared(folder):
            (path / _MARKER).unlink()
        log.warning(f"The demo in {folder} was cleared away to make room; `pagekin demo` makes it again.")


@contextmanager
def _cleared(folder: Folder) -> Iterator[None]:
    """Only our own files go: the user may have saved an export here."""
    try:
        folder.claim()
        with folder.locked():
            for tree in (folder.bodies, folder.structure.parent, folder.derived, folder.user_data):
                if tree.exists():
                    shutil.rmtree(tree)
            for file in (
                *folder.path.glob("frontier.*"),
                folder.options,
                folder.synced,
                folder.path / "report.html",
            ):
                file.unlink(missing_ok=True)
            yield
    except OSError as error:
        raise PagekinError(f"{folder} cannot be written ({error.strerror}): name another with -w.") from error
