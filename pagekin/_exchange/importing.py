"""`import`: pages from files and other workspaces."""

import logging
import os
import re
import zipfile
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import chain
from pathlib import Path

import zstandard

from analysis.errors import PagekinError, UsageError
from analysis.page.urls import parse_seed
from analysis.progress import Progress, no_progress
from crawler.importing import Document, add_documents
from crawler.model.outcomes import Outcome
from crawler.policy import sniffing
from crawler.storage.folder import Folder
from crawler.storage.workspace import Workspace
from pagekin._defaults import WORKSPACE, StrPath
from pagekin._demo.marker import discard_demo, holds_only_the_demo
from pagekin._exchange.folder_source import HtmlFolder, is_html_file, starts_like_html
from pagekin._exchange.json_lines_source import JsonLinesFile
from pagekin._exchange.unpacking import unpacked
from pagekin._exchange.warc_records import Window
from pagekin._exchange.warc_revisits import Revisits
from pagekin._exchange.warc_source import ARCHIVE_NAME, WarcFile, archives_in
from pagekin._exchange.workspace_source import OtherWorkspace
from pagekin._input_limits import LONGEST_NAME

log = logging.getLogger("pagekin")

_Source = HtmlFolder | JsonLinesFile | OtherWorkspace | WarcFile
_INDENTED_JSON = re.compile(r"\s*\[\s*\{[ \r]*\n")
_KINDS = (
    "a folder of HTML, a WARC or WACZ file, a workspace, or JSON Lines of {url, html} or {_id, title, text}"
)


@dataclass(frozen=True)
class ImportResult:
    added: int
    replaced: int  # the URL was stored with another body or label
    unchanged: int
    skipped: int  # bad lines, unreadable files, damaged records, and pages past a limit
    pages: int  # in the workspace now


def import_pages(
    paths: StrPath | Iterable[StrPath],
    *,
    workspace: StrPath = WORKSPACE,
    base_url: str | None = None,
    progress: Progress = no_progress,
) -> ImportResult:
    """Add folders of HTML, WARC files, other workspaces and JSON Lines to a workspace, which may be new.

    `base_url` is the address of a folder's top. What cannot be read is named in a warning and skipped.
    """
    folder = Path(workspace)
    names = [paths] if isinstance(paths, str | os.PathLike) else list(paths)
    if not names:
        raise UsageError(f"There is nothing to import: name {_KINDS}.")
    base = base_url and parse_seed(base_url)[0].partition("?")[0].rstrip("/") + "/"
    revisits = Revisits()
    named = [(name, _sources(name, folder, base, revisits)) for name in names]
    sources = [source for _, found in named for source in found]
    sites = [source for source in sources if isinstance(source, HtmlFolder)]
    if base and not sites:
        raise UsageError("--base-url is for HTML files and folders: the other sources name their own URLs.")
    again = (record for source in sources if isinstance(source, WarcFile) for record in source.records())
    documents = chain(_documents(named, progress), revisits.resolved(again, folder))
    first = _first(documents, names, needs_a_page=holds_only_the_demo(Folder(folder)))
    discard_demo(folder)
    counts = add_documents(folder, chain(first, documents))
    with Workspace.open(folder) as filled:
        pages = len(filled.rows())
        # Single files of one folder share their address, and one look serves them all.
        aliases = [
            alias for site in {site.base: site for site in sites}.values() for alias in site.aliases(filled)
        ]
    if aliases:
        add_documents(folder, aliases)
    if not counts.added + counts.replaced + counts.unchanged and not pages:
        raise PagekinError(f"No HTML page could be stored: `pagekin status -w {folder}` says why.")
    skipped = counts.refused + revisits.unresolved + sum(source.skipped for source in sources)
    return ImportResult(counts.added, counts.replaced, counts.unchanged, skipped, pages)


def _sources(name: StrPath, workspace: Path, base_url: str | None, revisits: Revisits) -> list[_Source]:
    path = Path(name).expanduser()
    try:
        if not path.exists():
            is_address = str(name).startswith(("http:", "https:"))
            remedy = "to fetch a site, use `pagekin crawl`" if is_address else "check the path"
            raise PagekinError(f"There is no file or folder {name}: {remedy}.")
        if not path.is_dir():
            return [_file_source(path, base_url, revisits)]
        if workspace.exists() and path.samefile(workspace):
            raise UsageError(f"{name} cannot be imported into itself: name another workspace with -w.")
        return (
            [OtherWorkspace(path)]
            if Folder(path).marker.exists()
            else _folder_sources(path, base_url, revisits)
        )
    except (zipfile.BadZipFile, zstandard.ZstdError) as error:
        raise PagekinError(f"{name} is a damaged archive: copy or save it again.") from error
    except OSError as error:
        raise PagekinError(f"{name} cannot be read ({error.strerror or error}): check the file.") from error


def _folder_sources(path: Path, base_url: str | None, revisits: Revisits) -> list[_Source]:
    """Archives deep inside a site are its downloads, not its pages."""
    site = HtmlFolder(path, base_url)
    archives = [] if base_url else [file for file in site.files() if ARCHIVE_NAME.search(file.name)]
    if archives and any(file.is_file() and is_html_file(file) for file in site.files()):
        archives = [file for file in archives if file.parent == path]
    return [site, *(WarcFile(file, revisits) for file in archives if file.is_file())]


def _file_source(path: Path, base_url: str | None, revisits: Revisits) -> _Source:
    """By content, since names say little: WARC files are often just `.gz`."""
    if not path.is_file():  # a pipe can be read only once
        return JsonLinesFile(path)
    with path.open("rb") as file:
        start = Window(unpacked(file, lambda: None)).read(sniffing.PREFIX_BYTES)
    if start.startswith(b"PK\x03\x04"):
        with zipfile.ZipFile(path) as archive:
            if not archives_in(archive):
                raise PagekinError(
                    f"{path} is a ZIP file or a workbook with no WARC file in it: unzip it first."
                )
        return WarcFile(path, revisits)
    is_damaged_at_its_start = ARCHIVE_NAME.search(path.name) and not start.lstrip().startswith(
        (b"{", b"[", b"<")
    )
    if start.lstrip().startswith((b"WARC/", b"filedesc://")) or is_damaged_at_its_start:
        return WarcFile(path, revisits)
    if _INDENTED_JSON.match(sniffing.text_of(start)):
        raise PagekinError(f"{path} is indented JSON: put each page on one line, as `jq -c '.[]'` does.")
    if starts_like_html(start) and path.suffix in (".gz", ".zst"):
        raise PagekinError(f"{path} is a compressed page: unzip it first.")
    return (
        HtmlFolder(path, base_url) if is_html_file(path) or starts_like_html(start) else JsonLinesFile(path)
    )


def _documents(named: list[tuple[StrPath, list[_Source]]], progress: Progress) -> Iterator[Document]:
    pages = 0
    for name, sources in named:
        before = pages
        for source in sources:
            for document in source.documents():
                # A workspace's URLs are within the limit that its crawl was given.
                if len(document.url) > LONGEST_NAME and not isinstance(source, OtherWorkspace):
                    source.skipped += 1
                    log.warning(
                        f"{document.url[:80]}... was skipped: it is over {LONGEST_NAME:,} characters long."
                    )
                    continue
                pages += document.outcome is Outcome.STORED
                progress("Importing pages", pages, None)
                yield document
        if pages == before and len(named) > 1:
            log.warning(f"{name} holds no pages.")


def _first(documents: Iterator[Document], names: list[StrPath], *, needs_a_page: bool) -> list[Document]:
    """Taken before the workspace is made or cleared, so that a mistake changes nothing."""
    first = []
    for document in documents:
        first.append(document)
        if document.outcome is Outcome.STORED or not needs_a_page:
            return first
    raise PagekinError(
        f"No pages were found in {names[0] if len(names) == 1 else 'these paths'}: name {_KINDS}."
    )
