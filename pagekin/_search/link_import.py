"""Links that the pages do not hold themselves, such as a test collection's citations."""

import json
from dataclasses import dataclass
from pathlib import Path

from analysis.errors import PagekinError
from crawler.storage.workspace import Workspace
from pagekin._defaults import WORKSPACE, StrPath
from pagekin._output_files import open_output
from pagekin._user_files import BadLines, read_table

_FILE = "links.json"
_TARGET_NAMES = ("target", "to", "cited", "destination")


@dataclass(frozen=True)
class ImportedLinks:
    links: int
    skipped_lines: int


def import_links(path: StrPath, *, workspace: StrPath = WORKSPACE) -> ImportedLinks:
    """Give PageRank a table of links, each from one stored page to another, by imported id or URL.

    They count beside the pages' own links, and replace those that were imported before.
    """
    rows = read_table(path)
    bad_lines, links = BadLines(path), []
    with Workspace.open(Path(workspace)) as opened:
        by_id = {page.doc_id: page.url for page in opened.pages() if page.doc_id}

        def url_of(name: str) -> str | None:
            return by_id.get(name) or (page.url if (page := opened.find(name)) else None)

        is_reversed = False
        for number, cells in rows:
            names = cells[:2] if len(cells) > 1 else cells[0].split()[:2]
            urls = list(map(url_of, names))
            if len(urls) == 2 and None not in urls:
                links.append(urls[::-1] if is_reversed else urls)
            elif not links and not any(urls) and not any(map(str.isdigit, "".join(names))):  # a header
                is_reversed = names[0].lower().startswith(_TARGET_NAMES)
            elif None in urls:
                bad_lines.skip(number, f"{names[urls.index(None)]!r} is not a stored page")
            else:
                bad_lines.skip(number, "it names only one page")
        if not links:
            raise PagekinError(
                f"{path} holds no links between stored pages: it needs two columns of ids or URLs, from and to."
            )
        with open_output(opened.user_data / _FILE) as file:
            json.dump(links, file)
    return ImportedLinks(len(links), bad_lines.count)


def saved_links(workspace: Workspace) -> bytes:
    """The imported links as they are kept: a JSON list of pairs of URLs."""
    path = workspace.user_data / _FILE
    return path.read_bytes() if path.exists() else b"[]"


def link_pairs(saved: bytes) -> list[tuple[str, str]]:
    try:
        return [(str(source), str(target)) for source, target in json.loads(saved)]
    except (ValueError, TypeError) as error:
        raise PagekinError("The imported links are damaged: run `pagekin import-links` again.") from error
