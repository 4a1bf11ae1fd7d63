"""`demo`: the real crawl, clustering, index and report, on the generated web."""

import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from analysis.errors import PagekinError
from analysis.progress import Progress, no_progress
from crawler.storage.folder import Folder, read_json, write_json
from crawler.urls import host_of
from crawler.workspace import Workspace
from pagekin._crawling.crawl import CrawlResult, crawl
from pagekin._defaults import WORKSPACE, StrPath
from pagekin._demo.web import ADDRESS, demo_sites, serving

_SPARE_WORKSPACE = "pagekin-demo"
_MARKER = "demo.json"


def demo(*, workspace: StrPath | None = None, progress: Progress = no_progress) -> CrawlResult:
    """Serve five generated sites on loopback, and crawl, cluster, index and report on them.

    An earlier demo in `workspace` is replaced; anything else there is refused. By default it is the usual
    workspace, or `pagekin-demo` when the usual one is taken.
    """
    if workspace is None:
        workspace = WORKSPACE if _is_free(Folder(Path(WORKSPACE))) else _SPARE_WORKSPACE
    folder = Folder(Path(workspace))
    with serving(demo_sites()) as homes, _without_proxy():
        _prepare(folder, [host_of(home) for home in homes])
        try:
            return crawl(homes, workspace=folder.path, delay=0, per_host=4, progress=progress)
        finally:
            # A later crawl of a real site here must not inherit the lack of a delay.
            folder.options.unlink(missing_ok=True)


@contextmanager
def _without_proxy() -> Iterator[None]:
    """A proxy named in the environment could not reach this machine's loopback."""
    before = os.environ.get("no_proxy")
    os.environ["no_proxy"] = ",".join(filter(None, [before or os.environ.get("NO_PROXY"), ADDRESS]))
    try:
        yield
    finally:
        if before is None:
            del os.environ["no_proxy"]
        else:
            os.environ["no_proxy"] = before


def _is_free(folder: Folder) -> bool:
    """Whether the folder is empty, or holds a demo to which nobody has added."""
    if folder.is_vacant():
        return True
    hosts = read_json(folder.path / _MARKER).get("hosts")
    if not isinstance(hosts, list):
        return False
    if not folder.frontier.exists():
        return not any(folder.bodies.glob("*"))
    with Workspace.open(folder.path) as workspace:
        return all(host_of(visit.url) in hosts for visit in workspace.visits())


def _prepare(folder: Folder, hosts: list[str]) -> None:
    if not _is_free(folder):
        raise PagekinError(f"{folder} holds something other than the demo: name a new folder with -w.")
    try:
        folder.claim()
        with folder.locked():
            # Only our own files go: the user may have saved an export here.
            for tree in (folder.bodies, folder.structure.parent, folder.derived, folder.user_data):
                if tree.exists():
                    shutil.rmtree(tree)
            for file in (*folder.path.glob("frontier.*"), folder.options, folder.synced):
                file.unlink(missing_ok=True)
            write_json(folder.path / _MARKER, {"hosts": hosts})
    except OSError as error:
        raise PagekinError(f"{folder} cannot be written ({error.strerror}): name another with -w.") from error
