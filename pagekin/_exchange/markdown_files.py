"""Each page as a Markdown document with front matter, in a file whose name is safe anywhere."""

import hashlib
import re
from collections.abc import Iterator
from functools import lru_cache
from pathlib import Path
from urllib.parse import unquote

from analysis.content.markdown import page_as_markdown, text_as_markdown
from analysis.errors import PagekinError
from analysis.page.urls import host_of
from analysis.progress import Progress
from crawler.storage.workspace import Workspace
from pagekin._clustering.stored import load_clustering
from pagekin._exchange.json_lines_source import PLAIN_TEXT_SCHEME
from pagekin._exchange.tables import as_json
from pagekin._output_files import open_output, without_control_codes
from pagekin._texts import PageTexts


def markdown_documents(workspace: Workspace, progress: Progress) -> Iterator[tuple[str, str]]:
    """The URL and the document of each page."""
    clustering = load_clustering(workspace)
    with PageTexts.open(workspace, progress) as texts:
        boilerplate = lru_cache(maxsize=256)(texts.boilerplate)
        for done, (page, text) in enumerate(zip(workspace.pages(), texts.iterate(), strict=True), 1):
            if page.url.startswith(PLAIN_TEXT_SCHEME):
                body = text_as_markdown(text.main_text)
            else:
                body = page_as_markdown(workspace.parsed(page), boilerplate(host_of(page.url)))
            cluster = clustering.cluster_of(page.row) if clustering else None
            fields = {"url": page.url, "title": text.title, "id": page.doc_id, "cluster": cluster}
            # JSON's values are also YAML's. `<` is escaped for readers that show front matter as Markdown.
            lines = [f"{name}: {as_json(value)}" for name, value in fields.items() if value is not None]
            front = "\n".join(lines).replace("<", "\\u003c")
            yield page.url, f"---\n{front}\n---\n\n{without_control_codes(body)}\n"
            progress("Writing pages", done, len(workspace.rows()))


def write_markdown_files(workspace: Workspace, folder: Path, progress: Progress) -> int:
    try:
        folder.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise PagekinError(
            f"{folder} cannot be made a folder ({error.strerror}): Markdown is a file a page, "
            "so name a folder with --output."
        ) from error
    for url, document in markdown_documents(workspace, progress):
        with open_output(folder / file_name(url)) as file:
            file.write(document)
    return len(workspace.rows())


def file_name(url: str) -> str:
    """Lower-case ASCII and short. The hash keeps URLs apart, even on a disk that ignores case."""
    words = re.sub(r"^https?://|\.html?$", "", unquote(url).lower())
    stem = re.sub(r"[^a-z0-9]+", "-", words)
    stem = stem if len(stem) <= 100 else f"{stem[:40]}-{stem[-59:]}"
    return f"{stem.strip('-') or 'page'}-{hashlib.sha256(url.encode()).hexdigest()[:12]}.md"
