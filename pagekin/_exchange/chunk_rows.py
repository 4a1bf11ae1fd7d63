"""The rows of `export chunks`."""

from collections.abc import Iterator
from hashlib import blake2b
from urllib.parse import quote

from analysis.content.chunks import Chunk, Sizes, chunks_of
from crawler.storage.workspace import StoredPage
from pagekin._clustering.stored import load_clustering
from pagekin._exchange.exported_pages import ExportedPages
from pagekin._exchange.tables import Columns, Row
from pagekin._texts import PageText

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
    clustering, firsts = load_clustering(pages.workspace), _Firsts(unique)

    def rows_of(page: StoredPage, text: PageText) -> list[Row]:
        about = {"page": page.url, "title": text.title}
        cluster = clustering.cluster_of(page.row) if clustering else None
        chunks = enumerate(chunks_of(pages.document(page, text), sizes))
        return [_row(page.url, chunk) | about | {"position": at, "cluster": cluster} for at, chunk in chunks]

    for _, rows in pages.each("Writing chunks", rows_of):
        yield from firsts.among(rows or [])


def _row(url: str, chunk: Chunk) -> dict[str, object]:
    anchor = quote(chunk.anchor, safe="/:?@!$&'()*+,;=~")
    return dict.fromkeys(CHUNK_COLUMNS) | {
        "id": chunk.id,
        "url": f"{url}#{anchor}" if anchor else url,
        "headings": list(chunk.headings),
        "markdown": chunk.markdown,
        "text": chunk.text,
        "words": chunk.words,
    }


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
