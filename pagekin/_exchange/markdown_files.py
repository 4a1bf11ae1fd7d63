"""Each page as a Markdown document with front matter, in a file whose name is safe anywhere."""

import hashlib
import re
from collections.abc import Iterator
from pathlib import Path
from typing import IO
from urllib.parse import unquote

from analysis.errors import PagekinError
from crawler.storage.workspace import StoredPage
from pagekin._clustering.stored import load_clustering
from pagekin._exchange.exported_pages import GONE, ExportedPages
from pagekin._exchange.tables import as_json
from pagekin._output_files import open_output
from pagekin._texts import PageText


def write_markdown(pages: ExportedPages, file: IO[bytes]) -> int:
    count = 0
    for url, document in _documents(pages):
        file.write(f"{document or _front_matter(url=url, change=GONE)}\n".encode(errors="replace"))
        count += 1
    return count


def write_markdown_files(pages: ExportedPages, folder: Path) -> tuple[int, int]:
    """Returns how many files were written, and how many were removed because their pages are gone."""
    written = removed = 0
    try:
        folder.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise PagekinError(
            f"{folder} cannot be made a folder ({error.strerror}): Markdown is a file a page, "
            "so name a folder with --output."
        ) from error
    for url, document in _documents(pages):
        if document is None:
            removed += _remove_if_ours(folder / file_name(url), url)
        else:
            with open_output(folder / file_name(url)) as file:
                file.write(document)
            written += 1
    return written, removed


def file_name(url: str) -> str:
    """Lower-case ASCII and short. The hash keeps URLs apart, even on a disk that ignores case."""
    words = re.sub(r"^https?://|\.html?$", "", unquote(url).lower())
    stem = re.sub(r"[^a-z0-9]+", "-", words)
    stem = stem if len(stem) <= 100 else f"{stem[:40]}-{stem[-59:]}"
    return f"{stem.strip('-') or 'page'}-{hashlib.sha256(url.encode()).hexdigest()[:12]}.md"


def _documents(pages: ExportedPages) -> Iterator[tuple[str, str | None]]:
    """Each page's URL and document, which is None if the page is gone."""
    clustering = load_clustering(pages.workspace)

    def document_of(page: StoredPage, text: PageText) -> str:
        cluster = clustering.cluster_of(page.row) if clustering else None
        front = _front_matter(url=page.url, title=text.title, id=page.doc_id, cluster=cluster)
        return f"{front}\n{pages.document(page, text).markdown()}\n"

    for visit, document in pages.each("Writing pages", document_of):
        if document is not None or (pages.since and visit.change == GONE):
            yield visit.url, document


def _front_matter(**fields: object) -> str:
    """JSON's values are also YAML's. `<` is escaped for readers that show front matter as Markdown."""
    lines = "".join(f"{name}: {as_json(value)}\n" for name, value in fields.items() if value is not None)
    return f"---\n{lines}---\n".replace("<", "\\u003c")


def _remove_if_ours(path: Path, url: str) -> bool:
    """Ours has the page's name, and begins as we begin it."""
    beginning = _front_matter(url=url, title="").removesuffix('"\n---\n').encode(errors="replace")
    try:
        if path.is_symlink() or not path.is_file():
            return False
        with path.open("rb") as file:
            is_ours = file.read(2 * len(beginning)).replace(b"\r\n", b"\n").startswith(beginning)
        if is_ours:
            path.unlink()
    except OSError as error:
        raise PagekinError(f"{path} cannot be removed ({error.strerror}): check its permissions.") from error
    return is_ours
