"""`export`: a workspace's pages, links, vectors, clusters or findings, streamed to a file."""

from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import IO

from analysis.errors import UsageError
from analysis.progress import Progress, no_progress
from crawler.storage.workspace import Workspace
from pagekin._defaults import WORKSPACE, StrPath
from pagekin._exchange.destinations import Destination, either
from pagekin._exchange.markdown_files import markdown_documents, write_markdown_files
from pagekin._exchange.page_rows import LINK_COLUMNS, PAGE_COLUMNS, link_rows, page_rows
from pagekin._exchange.tables import TABLE_FORMATS, Columns, Row, write_rows

#: The first format of each is its default.
_FORMATS = {
    "pages": (*TABLE_FORMATS, "warc", "markdown"),
    "links": TABLE_FORMATS,
    "vectors": ("jsonl", "csv", "arff", "npy"),
    "clusters": ("jsonl", "csv", "arff", "npy"),
    "findings": TABLE_FORMATS,
}


@dataclass(frozen=True)
class ExportResult:
    rows: int  # in WARC and Markdown, pages
    format: str
    output: Path | None  # None for standard output


def export(
    what: str = "pages",
    *,
    workspace: StrPath = WORKSPACE,
    format: str | None = None,
    output: StrPath | None = None,
    features: str | None = None,
    progress: Progress = no_progress,
) -> ExportResult:
    """Write `pages`, `links`, `vectors`, `clusters` or `findings` to `output`, or to standard output.

    Without a `format`, the output's suffix decides, and `.gz` after it compresses. For Markdown, `output` is
    a folder. `features` chooses the columns of `vectors`, as it does for `cluster`.
    """
    if what not in _FORMATS:
        raise UsageError(f"{what!r} cannot be exported: choose {either(list(_FORMATS))}.")
    destination = Destination.choose(output, format, _FORMATS[what], what)
    path, format = destination.path, destination.format
    if features and what != "vectors":
        raise UsageError(f"--features is for `export vectors`: leave it out for {what}.")
    with Workspace.open(Path(workspace)) as source:
        if format == "markdown" and path:
            return ExportResult(write_markdown_files(source, path, progress), format, path)
        with destination.open() as file:
            if what == "pages" and format == "warc":
                from pagekin._exchange.warc_writing import write_warc

                return ExportResult(
                    write_warc(source, file, progress, compress=destination.zipped), format, path
                )
            return ExportResult(_write(what, source, file, format, features, progress), format, path)


def _write(
    what: str, source: Workspace, file: IO[bytes], format: str, features: str | None, progress: Progress
) -> int:
    if what in ("vectors", "clusters"):
        from pagekin._clustering.exporting import write_clusters, write_vectors

        return (
            write_vectors(source, file, format, features)
            if what == "vectors"
            else write_clusters(source, file, format)
        )
    if format == "markdown":
        file.writelines(f"{document}\n".encode() for _, document in markdown_documents(source, progress))
        return len(source.rows())
    columns, rows = _table(what, source, progress)
    return write_rows(rows, file, format, columns)


def _table(what: str, source: Workspace, progress: Progress) -> tuple[Columns, Iterable[Row]]:
    if what == "pages":
        return PAGE_COLUMNS, page_rows(source, progress)
    if what == "links":
        return LINK_COLUMNS, link_rows(source, progress)
    from pagekin._findings.rows import FINDING_COLUMNS, finding_rows

    return dict.fromkeys(FINDING_COLUMNS, str) | {"cluster": int}, finding_rows(source, progress)
