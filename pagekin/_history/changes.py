"""What changed at each URL, between two runs or two workspaces."""

import logging
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from functools import lru_cache, partial
from itertools import islice
from typing import NamedTuple

from analysis.audit.differences import Change, Version, changes
from analysis.audit.stamps import SITE_WIDE, Stamps
from analysis.page import Page
from analysis.page.urls import host_of, key_of
from analysis.progress import Progress
from crawler.storage.blocks import DamagedBlock
from crawler.storage.history import Move
from crawler.storage.workspace import Workspace
from pagekin._texts.sites import Sites

log = logging.getLogger("pagekin")

_BATCH = 32
_STUDIED_PAGES = 20  # of each site, for its stamps


@dataclass(frozen=True)
class Side:
    workspace: Workspace
    comparable_url: Callable[[str], str] = key_of
    comparable_text: Callable[[str], str] = str


class UrlChange(NamedTuple):
    move: Move
    changes: list[Change]  # empty if only the bytes differ
    #: The two copies differ, but one is no longer there to be read.
    is_unknown: bool = False

    @property
    def kind(self) -> str | None:
        """What became of its page's content: new, changed or gone, or None."""
        old, new = self.move.old.row, self.move.new.row
        if (old is None) != (new is None):
            return "new" if old is None else "gone"
        return "changed" if self.is_unknown or any(change.is_content for change in self.changes) else None


@dataclass(frozen=True)
class Comparison:
    old: Side
    new: Side
    moves: Callable[[], Iterable[Move]]

    @classmethod
    def of_runs(cls, workspace: Workspace, old: int, new: int) -> "Comparison":
        workspace.history.check(old)
        workspace.history.check(new)
        return cls(Side(workspace), Side(workspace), partial(workspace.history.moves, old, new))

    def changes(self, progress: Progress, only: Callable[[Move], bool] | None = None) -> Iterator[UrlChange]:
        total, stamps = self._survey()
        # One site's boilerplate serves both sides, so that equal pages give equal main texts.
        boilerplate = lru_cache(maxsize=256)(Sites.load(self.new.workspace).boilerplate)
        moves, done, unknown = filter(only, self.moves()), 0, 0
        while batch := list(islice(moves, _BATCH)):
            for move, pages in zip(batch, self._pages(batch), strict=True):
                found = list(self._answers(move))
                if pages:
                    host = host_of(move.url)
                    old, new = (
                        Version(page, boilerplate(host), side.comparable_url, side.comparable_text)
                        for page, side in zip(pages, (self.old, self.new), strict=True)
                    )
                    found += changes(old, new, stamps.get(host, Stamps()))
                is_unknown = not pages and self._has_two_copies(move)
                unknown += is_unknown
                yield UrlChange(move, found, is_unknown)
            done += len(batch)
            progress("Comparing pages", done, total)
        if unknown:
            log.warning(
                f"{unknown:,} of the pages that changed cannot be compared, since a copy was compacted away or is "
                "damaged. They count as changed; a larger `compact --keep` keeps more history."
            )

    def _answers(self, move: Move) -> Iterator[Change]:
        _, old, new = move
        if old.outcome != new.outcome:
            yield Change(
                "outcome", old.outcome and old.outcome.value, new.outcome and new.outcome.value, False
            )
        if old.status != new.status:
            yield Change("status", old.status, new.status, False)
        if self.old.comparable_text(old.redirect or "") != self.new.comparable_text(new.redirect or ""):
            yield Change("redirect", old.redirect, new.redirect, False)

    def _has_two_copies(self, move: Move) -> bool:
        if move.old.row is None or move.new.row is None:
            return False
        return move.old.row != move.new.row or self.old.workspace is not self.new.workspace

    def _pages(self, moves: list[Move]) -> list[tuple[Page, Page] | None]:
        """One side after the other, since neighbours are compressed together."""
        pairs = list(filter(self._has_two_copies, moves))
        old = _parsed(self.old.workspace, [move.old.row for move in pairs])
        new = _parsed(self.new.workspace, [move.new.row for move in pairs])
        found = {
            m.url: (old[m.old.row], new[m.new.row]) for m in pairs if m.old.row in old and m.new.row in new
        }
        return [found.get(move.url) for move in moves]

    def _survey(self) -> tuple[int, dict[str, Stamps]]:
        """How many URLs there are to compare, and the stamps of each site on which nearly all pages changed."""
        total, changed, samples = 0, Counter[str](), defaultdict[str, list[Move]](list)
        for move in self.moves():
            total += 1
            if self._has_two_copies(move):
                changed[host := host_of(move.url)] += 1
                # Thinning out as it goes spreads the sample over the site.
                if changed[host] % (1 + changed[host] // _STUDIED_PAGES) == 0:
                    samples[host] = [*samples[host][-4 * _STUDIED_PAGES :], move]
        pages = Counter[str]()
        for count in self.new.workspace.urls.counts() if changed else ():
            pages[count.host] += count.urls * (count.has_copy and count.change != "new")
        stamps = {}
        for host in (host for host, count in changed.items() if count >= SITE_WIDE * pages[host]):
            pairs = filter(None, self._pages(samples[host]))
            stamps[host] = Stamps.learn([(old.layout.lines, new.layout.lines) for old, new in pairs])
        return total, stamps


def changes_since(workspace: Workspace, run: int, progress: Progress) -> dict[str, str]:
    """The URLs whose pages are new, changed in content or gone since a run, each with that word."""
    comparison = Comparison.of_runs(workspace, run, workspace.history.latest())
    return {found.move.url: found.kind for found in comparison.changes(progress) if found.kind}


def _parsed(workspace: Workspace, rows: list[int | None]) -> dict[int | None, Page]:
    pages: dict[int | None, Page] = {}
    for page in workspace.pages(
        sorted({row for row in rows if row is not None and row < workspace.row_count})
    ):
        try:
            pages[page.row] = workspace.parsed(page)
        except DamagedBlock:
            continue
    return pages
