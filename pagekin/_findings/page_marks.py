"""Each page's marks, kept in the derived cache. Whoever has parsed a page leaves them there in passing."""

from collections.abc import Iterable, Iterator
from pathlib import Path

from analysis.audit.marks import VERSION, Marks, marks_of
from analysis.page import Page
from analysis.page.page import PagePart
from analysis.parallel import read_in_threads
from crawler.storage.derived.records import RECORDS, Key, Records, save_records
from crawler.storage.workspace import StoredPage, Workspace

_NAME = "marks"


def page_marks(workspace: Workspace, pages: Iterable[StoredPage]) -> Iterator[Marks]:
    """In the order given."""
    return map(Marks.unpack, marks_records(workspace).each(pages))


def marks_records(workspace: Workspace) -> Records[StoredPage]:
    """Only a page that nobody has read before is parsed."""
    return workspace.derived.records(
        _NAME,
        key=lambda page: _key(page.url, page.digest),
        make=lambda pages: read_in_threads(
            lambda page: marks_of(page).pack(), map(workspace.parsed, pages), PagePart.MARKUP
        ),
    )


def marks_record(page: Page, digest: int) -> tuple[Key, bytes]:
    return _key(page.url, digest), marks_of(page).pack()


def save_marks(derived_folder: Path, records: Iterable[tuple[Key, bytes]]) -> None:
    save_records(derived_folder, _NAME + RECORDS, records)


def _key(url: str, digest: int) -> Key:
    """Those of an earlier copy stay beside the new ones, for what the report tells of the run before."""
    return f"{digest} {url}", VERSION
