"""The rows of `export chunks`."""

from collections.abc import Iterator
from dataclasses import replace
from hashlib import blake2b

from analysis.content.chunks import Chunk, Sizes, chunks_of
from crawler.storage.blocks import DamagedBlock
from crawler.storage.workspace import StoredPage
from pagekin._clustering.stored import load_clustering
from pagekin._exchange.exported_pages import CHANGED, GONE, NEW, ExportedPages
from pagekin._exchange.tables import Columns, Row
from pagekin._texts import PageText, PageTexts

CHUNK_COLUMNS: Columns = {
    "id": str,
    "url": str,
    "page": str,
    "title": str,
    "headings": list,
    "position": int,
    "markdown": str,
    "text": str,
    "words": int,
    "cluster": int,
    "change": str,
}


def chunk_rows(pages: ExportedPages, sizes: Sizes, *, unique: bool) -> Iterator[Row]:
    """With `--since`, what turns the export of that run into today's."""
    workspace, since = pages.workspace, pages.since
    clustering, firsts, earlier_firsts = load_clustering(workspace), _Firsts(unique), _Firsts(unique)

    def rows_of(page: StoredPage, text: PageText) -> list[Row]:
        cluster = clustering.cluster_of(page.row) if clustering else None
        about = dict.fromkeys(CHUNK_COLUMNS) | {"page": page.url, "title": text.title, "cluster": cluster}
        chunks = enumerate(chunks_of(pages.document(page, text), sizes))
        return [about | _fields(chunk) | {"position": position} for position, chunk in chunks]

    if since is None:
        for _, rows in pages.each("Writing chunks", rows_of):
            yield from firsts.among(rows or [])
        return
    # A repeat on a page that has not changed may have become the first of its kind.
    with PageTexts.open(workspace, pages.progress) as texts:
        for visit, rows in replace(pages, with_unchanged=unique).each("Writing chunks", rows_of):
            earlier = [] if visit.change == NEW else rows or []
            if visit.change in (CHANGED, GONE):
                try:
                    page = next(workspace.pages([since.earlier_rows[visit.url]]))
                    earlier = rows_of(page, texts.get(page.row))
                except (StopIteration, DamagedBlock):  # the old ids are unknown, so the whole page is named
                    earlier = []
                    yield dict.fromkeys(CHUNK_COLUMNS) | {"url": visit.url, "page": visit.url, "change": GONE}
            yield from _differences(earlier_firsts.among(earlier), firsts.among(rows or []), visit.change)


def _fields(chunk: Chunk) -> dict[str, object]:
    names = ("id", "url", "markdown", "text", "words")
    return {name: getattr(chunk, name) for name in names} | {"headings": list(chunk.headings)}


def _differences(earlier: list[Row], rows: list[Row], change: str | None) -> Iterator[Row]:
    ids, known = {row["id"] for row in rows}, {(row["id"], row["url"], row["title"]) for row in earlier}
    for row in earlier:
        if row["id"] not in ids:
            yield {**row, "markdown": "", "text": "", "words": 0, "change": GONE}
    for row in rows:
        if (row["id"], row["url"], row["title"]) not in known:
            yield {**row, "change": change or NEW}


class _Firsts:
    """If `unique`, it passes only the first chunk with each text. Copies of a page differ in their links."""

    def __init__(self, unique: bool) -> None:
        self._unique = unique
        self._seen = set[bytes]()

    def among(self, rows: list[Row]) -> list[Row]:
        return list(filter(self._is_first, rows)) if self._unique else rows

    def _is_first(self, row: Row) -> bool:
        key, count = (
            blake2b(str(row["text"]).encode(errors="replace"), digest_size=12).digest(),
            len(self._seen),
        )
        self._seen.add(key)
        return len(self._seen) > count
