"""`pages` and `page`: what a workspace holds."""

from collections.abc import Iterable, Iterator
from contextlib import ExitStack
from pathlib import Path

from analysis.errors import PagekinError
from analysis.progress import Progress, no_progress
from crawler.storage.workspace import Workspace
from pagekin._clustering.stored import load_clustering
from pagekin._defaults import WORKSPACE, StrPath
from pagekin._exchange.selection import Clusters, Selection
from pagekin._reading.page import Page
from pagekin._texts import PageTexts


def pages(
    workspace: StrPath = WORKSPACE,
    *,
    cluster: Clusters = None,
    match: str | None = None,
    progress: Progress = no_progress,
) -> Iterator[Page]:
    """The stored pages, one at a time, in the order in which they were stored.

    `cluster` (ids or names) and `match` (a regular expression for the URL) choose among them.
    """
    with ExitStack() as stack:  # a mistake is told at the call, and not at the first page
        source = stack.enter_context(Workspace.open(Path(workspace)))
        rows = Selection(source, cluster, match).rows
        stack.pop_all()
    return _pages(source, rows, progress)


def page(url: str, *, workspace: StrPath = WORKSPACE) -> Page:
    """The page stored under `url`, or where it redirects to. Raises PagekinError, with the reason, if there is none."""
    with ExitStack() as stack:
        source = stack.enter_context(Workspace.open(Path(workspace)))
        known = source.urls.landing(url)
        if known is None or known.row is None:
            cause = f"{known.outcome}: {known.detail or known.outcome.meaning}" if known else "never seen"
            raise PagekinError(
                f"{workspace} holds no page for {url} ({cause}): `pages` gives those it holds."
            )
        stack.pop_all()
    [found] = _pages(source, [known.row], no_progress)
    return found


def _pages(source: Workspace, rows: Iterable[int], progress: Progress) -> Iterator[Page]:
    """Closes `source` when it ends."""
    with source, PageTexts.open(source, progress) as texts:
        clustering = load_clustering(source)
        for stored, text in zip(source.pages(rows), texts.iterate(rows), strict=True):
            cluster = clustering.cluster_of(stored.row) if clustering else None
            yield Page._of(source.parsed(stored), stored, text=text, cluster=cluster)
