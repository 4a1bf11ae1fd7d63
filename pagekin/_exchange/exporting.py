"""`export`: a workspace's pages, chunks, links, vectors, clusters or findings, streamed to a file."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from analysis.content.chunks import Sizes
from analysis.content.markdown import Style
from analysis.errors import UsageError
from analysis.phrases import either
from analysis.progress import Progress, no_progress
from crawler.storage.workspace import Workspace
from pagekin._defaults import WORKSPACE, StrPath
from pagekin._exchange.chunk_rows import CHUNK_COLUMNS, chunk_rows
from pagekin._exchange.destinations import Destination
from pagekin._exchange.exported_pages import ExportedPages, Since
from pagekin._exchange.markdown_files import write_markdown, write_markdown_files
from pagekin._exchange.page_rows import LINK_COLUMNS, PAGE_COLUMNS, link_rows, page_rows
from pagekin._exchange.selection import Clusters, Selection
from pagekin._exchange.tables import TABLE_FORMATS, Columns, Row, chosen_columns

#: The first format of each is its default.
_FORMATS = {
    "pages": (*TABLE_FORMATS, "warc", "markdown"),
    "chunks": TABLE_FORMATS,
    "links": TABLE_FORMATS,
    "vectors": (*TABLE_FORMATS, "arff", "npy"),
    "clusters": (*TABLE_FORMATS, "arff", "npy"),
    "findings": TABLE_FORMATS,
}
#: The options that only some exports take.
_TAKEN_BY = {
    "--features": ("vectors",),
    "--columns": ("pages", "chunks", "links", "clusters", "findings"),
    "--match": ("pages", "chunks", "links", "vectors", "findings"),
    **dict.fromkeys(("--since", "--no-links", "--images"), ("pages", "chunks")),
    **dict.fromkeys(("--max-words", "--overlap", "--unique"), ("chunks",)),
}


@dataclass(frozen=True)
class ExportResult:
    rows: int  # in WARC and Markdown, pages
    format: str
    output: Path | None  # None for standard output
    removed: int = 0  # the Markdown files of pages that are gone


def export(
    what: str = "pages",
    *,
    workspace: StrPath = WORKSPACE,
    format: str | None = None,
    output: StrPath | None = None,
    cluster: Clusters = None,
    match: str | None = None,
    since: int | None = None,
    columns: Sequence[str] | None = None,
    links: bool = True,
    images: bool = False,
    max_words: int | None = None,
    overlap: int = 0,
    unique: bool = False,
    features: str | None = None,
    progress: Progress = no_progress,
) -> ExportResult:
    """Write `pages`, `chunks`, `links`, `vectors`, `clusters` or `findings` to `output`, or to standard output.

    Without a `format`, the output's suffix decides, and `.gz` after it compresses. For Markdown, `output` is
    a folder. `cluster` (ids or names) and `match` (a regular expression for the URL) choose the pages, and
    `since` keeps what is new, changed or gone after that run.

    `links` and `images` say what Markdown keeps. A chunk has at most `max_words` (300), of which `overlap` repeat the
    chunk before it, and `unique` leaves out repeats. `features` chooses the columns of `vectors`, as it does
    for `cluster`.
    """
    if what not in _FORMATS:
        raise UsageError(f"{what!r} cannot be exported: choose {either(list(_FORMATS))}.")
    destination = Destination.choose(output, format, _FORMATS[what], what)
    given: dict[str, object] = {
        "--features": features,
        "--columns": columns,
        "--match": match,
        "--since": since is not None,
        "--no-links": not links,
    }
    given |= {
        "--images": images,
        "--max-words": max_words is not None,
        "--overlap": overlap,
        "--unique": unique,
    }
    _refuse_unused([option for option, value in given.items() if value], what, destination.format)
    sizes = Sizes(Sizes.max_words if max_words is None else max_words, overlap)
    with Workspace.open(Path(workspace)) as source:
        pages = ExportedPages(source, Selection(source, cluster, match), Style(links, images), progress)
        if since is not None:
            pages = replace(pages, since=Since.of(source, since, progress))
        if destination.format == "markdown" and destination.path:
            written, removed = write_markdown_files(pages, destination.path)
            return ExportResult(written, destination.format, destination.path, removed)
        if what == "vectors" or destination.format not in TABLE_FORMATS:
            count = _write_file(what, pages, destination, features)
        else:
            names, rows = _table(what, pages, destination.format, columns, sizes, unique)
            count = destination.write(({name: row[name] for name in names} for row in rows), names)
    return ExportResult(count, destination.format, destination.path)


def _refuse_unused(options: list[str], what: str, format: str) -> None:
    for option in options:
        if what not in _TAKEN_BY[option]:
            raise UsageError(
                f"{option} is for the export of {either(_TAKEN_BY[option])}: leave it out for {what}."
            )
    if "--columns" in options and format not in TABLE_FORMATS:
        raise UsageError(
            f"The format {format} has no columns to choose: use --format {either(TABLE_FORMATS)}."
        )


def _write_file(what: str, pages: ExportedPages, destination: Destination, features: str | None) -> int:
    with destination.open() as file:
        if destination.format == "markdown":
            return write_markdown(pages, file)
        if destination.format == "warc":
            from pagekin._exchange.warc_writing import write_warc

            return write_warc(
                pages.workspace, file, pages.progress, compress=destination.zipped, wanted=pages.has
            )
        from pagekin._clustering.exporting import write_labels, write_vectors

        if what == "vectors":
            return write_vectors(pages.workspace, pages.selection.rows, file, destination.format, features)
        return write_labels(pages.workspace, pages.selection.rows, file, destination.format)


def _table(
    what: str, pages: ExportedPages, format: str, names: Sequence[str] | None, sizes: Sizes, unique: bool
) -> tuple[Columns, Iterable[Row]]:
    if what == "pages":
        on_request = ("html", "markdown") if format == "csv" else ("html",)
        columns = chosen_columns(PAGE_COLUMNS, names, on_request)
        return columns, page_rows(pages, columns)
    if what == "chunks":
        return chosen_columns(CHUNK_COLUMNS, names), chunk_rows(pages, sizes, unique=unique)
    if what == "links":
        return chosen_columns(LINK_COLUMNS, names), link_rows(pages)
    selection = pages.selection
    if what == "clusters":
        from pagekin._clustering.exporting import CLUSTER_COLUMNS, cluster_rows

        known, rows = CLUSTER_COLUMNS, cluster_rows(pages.workspace, flat=format == "csv")
    else:
        from pagekin._findings.rows import FINDING_COLUMNS, finding_rows

        known = FINDING_COLUMNS
        rows = (
            row
            for row in finding_rows(pages.workspace, pages.progress)
            if selection.matches(str(row["url"] or ""))
        )
    chosen = (row for row in rows if not selection.clusters or row["cluster"] in selection.clusters)
    return chosen_columns(known, names), chosen
