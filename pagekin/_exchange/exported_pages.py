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
class ExportedPages:
    workspace: Workspace
    selection: Selection
    style: Style
    #: With `--since`, the URLs that are new, changed or gone. They are then the only ones exported.
    changes: dict[str, str] | None
    progress: Progress

    def has(self, visit: KnownUrl) -> bool:
        """A page that is gone has left its cluster, so any will do."""
        if self.changes is None:
            return self.selection.admits(visit.url, visit.row)
        if self.changes.get(visit.url) == GONE:
            return self.selection.matches(visit.url)
        return visit.url in self.changes and self.selection.admits(visit.url, visit.row)

    def visits(self) -> Iterator[KnownUrl]:
        """In the order in which they were found."""
        for visit in filter(self.has, self.workspace.urls):
            if self.changes is not None:
                change = self.changes[visit.url]
                visit = visit._replace(change=change, row=None if change == GONE else visit.row)
            yield visit

    def each(
        self, stage: str, make: Callable[[StoredPage, PageText], Made]
    ) -> Iterator[tuple[KnownUrl, Made | None]]:
        """Each of `visits`, and what `make` gives for its page, if it has one."""
        total, done = len(self.selection.rows if self.changes is None else self.changes), 0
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
