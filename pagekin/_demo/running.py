"""`demo`: the real crawl, clustering, index and report, on the generated web."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from analysis.page.urls import host_of
from analysis.progress import Progress, no_progress
from crawler.storage.folder import Folder
from pagekin._crawling.crawl import CrawlResult, crawl
from pagekin._defaults import WORKSPACE, StrPath
from pagekin._demo.marker import holds_only_the_demo, start_demo
from pagekin._demo.web import ADDRESS, demo_sites, serving

_SPARE_WORKSPACE = "pagekin-demo"


def demo(*, workspace: StrPath | None = None, progress: Progress = no_progress) -> CrawlResult:
    """Serve five generated sites on loopback, and crawl, cluster, index and report on them.

    An earlier demo in `workspace` is replaced; anything else there is refused. By default it is the usual
    workspace, or `pagekin-demo` when the usual one is taken.
    """
    if workspace is None:
        usual = Folder(Path(WORKSPACE))
        workspace = WORKSPACE if usual.is_vacant() or holds_only_the_demo(usual) else _SPARE_WORKSPACE
    folder = Folder(Path(workspace))
    with serving(demo_sites()) as homes, _without_proxy():
        start_demo(folder, [host_of(home) for home in homes])
        try:
            return crawl(homes, workspace=folder.path, delay=0, per_host=4, progress=progress)
        finally:
            # The sites are gone, so there is no crawl to resume, and none must inherit the lack of a delay.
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
