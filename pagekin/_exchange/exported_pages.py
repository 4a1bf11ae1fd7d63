"""The pages that one export is about, each with its text and its Markdown."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import islice
from typing import TypeVar

from analysis.content.markdown import Document, Style
from analysis.progress import Progress
from crawler.storage.known_urls import KnownUrl
from crawler.storage.workspace import StoredPage, Workspace
from pagekin._exchange.json_lines_source import PLAIN_TEXT_SCHEME
from pagekin._exchange.selection import Selection
from pagekin._texts import PageText, PageTexts

NEW, CHANGED, GONE = "new", "changed", "gone"
_BATCH = 200

Made = TypeVar("Made")


def document_of(workspace: Workspace, page: StoredPage, text: PageText, style: Style) -> Document:
    """Of the page's main text."""
    return Document(workspace.parsed(page), text.kept, style, is_plain=page.url.startswith(PLAIN_TEXT_SCHEME))


@dataclass(frozen=True)
class Since:
    """What happened after a run."""

    #: The URLs whose pages are new, changed in content or gone, each with that word.
    changes: dict[str, str]
    #: The copy that each of those had after the run.
    earlier_rows: dict[str, int]

    @classmethod
    def of(cls, workspace: Workspace, run: int, progress: Progress) -> "Since":
        from pagekin._history.changes import changes_since

        changes = changes_since(workspace, run, progress)
        moves = workspace.history.moves(run, workspace.history.latest())
        return cls(changes, {url: old.row for url, old, _ in moves if url in changes and old.row is not None})


@dataclass(frozen=True)
class ExportedPages:
    workspace: Workspace
    selection: Selection
    style: Style
    progress: Progress
    #: With this, only the pages that it names are exported, unless `with_unchanged`.
    since: Since | None = None
    with_unchanged: bool = False

    def has(self, visit: KnownUrl) -> bool:
        change = self.since and self.since.changes.get(visit.url)
        if change == GONE:  # it has left its cluster, so any will do
            return self.selection.matches(visit.url)
        return bool(change or not self.since or self.with_unchanged) and self.selection.admits(
            visit.url, visit.row
        )

    def visits(self) -> Iterator[KnownUrl]:
        """In the order in which they were found."""
        for visit in filter(self.has, self.workspace.urls):
            yield visit._replace(change=self.since.changes.get(visit.url)) if self.since else visit

    def each(
        self, stage: str, make: Callable[[StoredPage, PageText], Made]
    ) -> Iterator[tuple[KnownUrl, Made | None]]:
        """Each of `visits`, and what `make` gives for its page, if it has one."""
        total, done = (
            len(self.since.changes if self.since and not self.with_unchanged else self.selection.rows),
            0,
        )
        visits = self.visits()
        with PageTexts.open(self.workspace, self.progress) as texts:
            while batch := list(islice(visits, _BATCH)):
                # Neighbouring rows are compressed together, so each batch is read in their order.
                rows = sorted(visit.row for visit in batch if visit.row is not None)
                pages = zip(self.workspace.pages(rows), texts.iterate(rows), strict=True)
                made: dict[int | None, Made] = {page.row: make(page, text) for page, text in pages}
                yield from ((visit, made.get(visit.row)) for visit in batch)
                done += len(rows)
                self.progress(stage, done, total)

    def document(self, page: StoredPage, text: PageText) -> Document:
        return document_of(self.workspace, page, text, self.style)
