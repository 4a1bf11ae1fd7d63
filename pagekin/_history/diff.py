"""`diff`: what changed between two runs, or from another workspace to this one."""

from collections.abc import Callable, Iterator, Mapping
from contextlib import AbstractContextManager, ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from analysis.errors import PagekinError, UsageError
from analysis.page.urls import parse_seed
from analysis.progress import Progress, no_progress
from crawler.storage.history import Move
from crawler.storage.workspace import Workspace
from pagekin._defaults import WORKSPACE, StrPath
from pagekin._history.causes import Tally
from pagekin._history.changes import Comparison, UrlChange
from pagekin._history.summary import DiffSummary
from pagekin._history.templates import Templates
from pagekin._history.two_sites import compare_sites


@dataclass(frozen=True)
class Difference:
    """`field` is a column of `export pages`, or `links`, with a row for each link that was lost or gained."""

    url: str
    field: str
    old: Any
    new: Any


class Diff:
    """Iterate for each Difference. They are worked out as they are asked for, so their number does not matter."""

    #: The numbers of the two runs, or None for two workspaces.
    runs: tuple[int, int] | None

    def __init__(
        self,
        runs: tuple[int, int] | None,
        walk: Callable[[], AbstractContextManager[tuple[Iterator[UrlChange], Templates]]],
    ) -> None:
        self.runs, self._walk = runs, walk

    def __iter__(self) -> Iterator[Difference]:
        with self._walk() as (found, _):
            for move, changes, _ in found:
                yield from (Difference(move.url, *change[:3]) for change in changes)

    def summary(self) -> DiffSummary:
        """The differences grouped by template and cause."""
        with self._walk() as (found, templates):
            tally = Tally(templates)
            for change in found:
                tally.add(change)
            return tally.summary()


def diff(
    old: int | None = None,
    new: int | None = None,
    *,
    against: StrPath | None = None,
    prefixes: Mapping[str, str] | None = None,
    url: str | None = None,
    workspace: StrPath = WORKSPACE,
    progress: Progress = no_progress,
) -> Diff:
    """From the run `old` (the one before `new`) to the run `new` (the latest), or from the workspace `against`.

    `prefixes` maps the beginnings of that workspace's URLs to this one's. `url` limits it to one URL.
    """
    if against is not None and (old, new) != (None, None):
        raise UsageError("--against compares two workspaces as they are now: leave out the runs.")
    if prefixes and against is None:
        raise UsageError("--map says how another workspace's URLs begin: add --against WORKSPACE.")
    with Workspace.open(Path(workspace)) as opened:
        runs = _runs(opened, old, new) if against is None else None
        wanted = None if url is None else _spellings(opened, url, must_be_known=against is None)
    if against is not None:
        Workspace.open(Path(against)).close()

    def is_wanted(move: Move) -> bool:
        return wanted is None or move.url in wanted or move.new.redirect in wanted

    @contextmanager
    def walk() -> Iterator[tuple[Iterator[UrlChange], Templates]]:
        with ExitStack() as stack:
            here = stack.enter_context(Workspace.open(Path(workspace)))
            other = stack.enter_context(Workspace.open(Path(against))) if against is not None else here
            comparison = Comparison.of_runs(here, *runs) if runs else compare_sites(other, here, prefixes)
            templates = Templates(other, here, may_cluster=True)
            yield with_templates(comparison.changes(progress, is_wanted), templates), templates

    return Diff(runs, walk)


def with_templates(changes: Iterator[UrlChange], templates: Templates) -> Iterator[UrlChange]:
    for found in changes:
        moved = None if found.is_unknown else templates.change(found.move)
        yield found._replace(changes=[*found.changes, moved]) if moved else found


def _runs(workspace: Workspace, old: int | None, new: int | None) -> tuple[int, int]:
    new = workspace.history.latest() if new is None else new
    workspace.history.check(new)
    if old is None and new < 2:
        raise PagekinError(
            f"{workspace.folder} has no earlier run to compare with: run `pagekin crawl --refresh` first, "
            "or name another workspace with --against."
        )
    workspace.history.check(old := new - 1 if old is None else old)
    return old, new


def _spellings(workspace: Workspace, url: str, *, must_be_known: bool) -> set[str]:
    if known := workspace.urls.get(url) or workspace.urls.get(parse_seed(url)[0]):
        return {known.url}
    if must_be_known:
        raise PagekinError(
            f"{url} is not known in {workspace.folder}: give a URL from `pagekin export pages`."
        )
    return {parse_seed(url)[0]}
