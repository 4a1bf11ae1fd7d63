"""`export`: a workspace's pages, links, vectors, clusters or findings, streamed to a file."""

import gzip
import sys
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import IO, cast

from analysis.errors import UsageError
from analysis.progress import Progress, no_progress
from crawler.storage.workspace import Workspace
from pagekin._defaults import WORKSPACE, StrPath
from pagekin._exchange.markdown_files import markdown_documents, write_markdown_files
from pagekin._exchange.page_rows import LINK_COLUMNS, PAGE_COLUMNS, link_rows, page_rows
from pagekin._exchange.tables import Row, write_json_lines
from pagekin._output_files import open_output, write_csv

#: The first format of each is its default.
_FORMATS = {
    "pages": ("jsonl", "csv", "warc", "markdown"),
    "links": ("jsonl", "csv"),
    "vectors": ("jsonl", "csv", "arff", "npy"),
    "clusters": ("jsonl", "csv", "arff", "npy"),
    "findings": ("jsonl", "csv"),
}
_SYNONYMS = {"ndjson": "jsonl", "md": "markdown"}
_BINARY = ("npy", "warc")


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
    path = None if output is None or str(output) == "-" else Path(output).expanduser()
    format = _choose_format(what, format, path)
    if features and what != "vectors":
        raise UsageError(f"--features is for `export vectors`: leave it out for {what}.")
    with Workspace.open(Path(workspace)) as source:
        if format == "markdown" and path:
            return ExportResult(write_markdown_files(source, path, progress), format, path)
        zipped = path is not None and path.suffix.lower() == ".gz"
        with _destination(path, format, zipped and format != "warc") as file:
            if what == "pages" and format == "warc":
                from pagekin._exchange.warc_writing import write_warc

                # WARC is zipped record by record, so that other tools can seek in it.
                return ExportResult(write_warc(source, file, progress, compress=zipped), format, path)
            return ExportResult(_write(what, source, file, format, features, progress), format, path)


def _choose_format(what: str, given: str | None, path: Path | None) -> str:
    if what not in _FORMATS:
        raise UsageError(f"{what!r} cannot be exported: choose {_either(list(_FORMATS))}.")
    suffix = Path(path.name.lower().removesuffix(".gz")).suffix[1:] if path else ""
    name = given.lower() if given else suffix
    name = _SYNONYMS.get(name, name) or _FORMATS[what][0]
    if name in _FORMATS[what]:
        return name
    cause = (
        f"{what} cannot be written as {given!r}" if given else f"{what} have no format that ends in .{suffix}"
    )
    raise UsageError(f"{cause.capitalize()}: choose --format {_either(_FORMATS[what])}.")


def _either(words: Sequence[str]) -> str:
    return f"{', '.join(words[:-1])} or {words[-1]}"


@contextmanager
def _destination(path: Path | None, format: str, zipped: bool) -> Iterator[IO[bytes]]:
    if path is None:
        if not hasattr(sys.stdout, "buffer") or (format in _BINARY and sys.stdout.isatty()):
            raise UsageError(f"This screen cannot show {format}: name a file with --output.")
        sys.stdout.flush()
        yield sys.stdout.buffer
        sys.stdout.buffer.flush()
    elif zipped:
        with open_output(path, binary=True) as file, gzip.GzipFile("", "wb", 6, file) as packed:
            yield cast(IO[bytes], packed)
    else:
        with open_output(path, binary=True) as file:
            yield file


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
    if format == "csv":
        return write_csv(columns, ([row[column] for column in columns] for row in rows), file)
    return write_json_lines(rows, file)


def _table(what: str, source: Workspace, progress: Progress) -> tuple[Sequence[str], Iterable[Row]]:
    if what == "pages":
        return PAGE_COLUMNS, page_rows(source, progress)
    if what == "links":
        return LINK_COLUMNS, link_rows(source, progress)
    from pagekin._findings.rows import FINDING_COLUMNS, finding_rows

    return FINDING_COLUMNS, finding_rows(source, progress)
