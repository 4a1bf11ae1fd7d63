"""Pages from HTML files, under web addresses so that the links between them resolve."""

import hashlib
import logging
import os
import re
from collections.abc import Callable, Iterator
from pathlib import Path
from urllib.parse import quote, unquote_to_bytes

from analysis.page.urls import host_of
from crawler.importing import Document
from crawler.model.limits import Limits
from crawler.model.outcomes import Outcome
from crawler.model.targets import Target
from crawler.policy import sniffing
from crawler.storage.folder import Folder
from crawler.storage.workspace import Workspace

log = logging.getLogger("pagekin")

_HTML_SUFFIXES = frozenset({".html", ".htm", ".xhtml", ".shtml"})
# Mirrors of sites keep the server's names: "about", "view.php?id=3". Those are judged by how they begin.
_PAGE_LIKE_SUFFIX = re.compile(r"|\.(?:php\d?|aspx?|jsp|cfm|cgi|do|\d+)|.*[?=@].*")
_ENDINGS_OF_A_PAGE = ("", "index.html", "index.htm", "/index.html", "/index.htm", ".html", ".htm")


def starts_like_html(start: bytes) -> bool:
    return sniffing.outcome_of("", start, Target(0, "", depth=1)) is Outcome.STORED


def is_html_file(path: Path) -> bool:
    if path.suffix.lower() in _HTML_SUFFIXES:
        return True
    if not _PAGE_LIKE_SUFFIX.fullmatch(path.suffix.lower()):
        return False
    with path.open("rb") as file:
        return starts_like_html(file.read(sniffing.PREFIX_BYTES))


class HtmlFolder:
    """A folder as a web site. Without `base_url` its host is made up, in a domain that can never exist."""

    def __init__(self, path: Path, base_url: str | None) -> None:
        """A single file is taken as one page of its folder's site."""
        self._only = None if path.is_dir() else path
        self._root = path.parent if self._only else path
        self.base = base_url or _made_up_address(self._root.resolve())
        self.skipped = 0

    def documents(self) -> Iterator[Document]:
        for path in [self._only] if self._only else self.files(self._warn):
            try:
                if self._only or (path.is_file() and is_html_file(path)):
                    with path.open("rb") as file:
                        body = file.read(Limits.max_body_bytes + 1)
                    headers = [("content-type", "text/html")]
                    yield Document(self._url_of(path), body, headers, fetched_at=path.stat().st_mtime)
            except OSError as error:
                self._warn(error)

    def aliases(self, workspace: Workspace) -> list[Document]:
        """Redirects for the links that reach a file by another name, as `guide/` does `guide/index.html`."""
        pages = {page.url: page.row for page in workspace.pages() if page.url.startswith(self.base)}
        targets = {url for _, links in workspace.links(pages.values()) for url in links if url not in pages}
        found = []
        for target in sorted(url for url in targets if host_of(url) == host_of(self.base)):
            if page := next((url for url in self._spellings(target) if url in pages), None):
                found.append(Document(target, outcome=Outcome.REDIRECT, status=None, redirect=page))
        return found

    def _spellings(self, link: str) -> Iterator[str]:
        path = (link + "/" if link + "/" == self.base else link).removeprefix(self.base)
        for name in dict.fromkeys([path, path.partition("?")[0]]):
            yield from (self.base + escaped_path(unquote_to_bytes(name)) + end for end in _ENDINGS_OF_A_PAGE)

    def _url_of(self, path: Path) -> str:
        return self.base + escaped_path(os.fsencode(path.relative_to(self._root).as_posix()))

    def files(self, on_error: Callable[[OSError], None] | None = None) -> Iterator[Path]:
        for parent, folders, names in os.walk(self._root, onerror=on_error):
            here = Path(parent)
            # A workspace inside the folder holds our own report.
            folders[:] = sorted(
                f for f in folders if f[0] != "." and not os.path.lexists(Folder(here / f).marker)
            )
            yield from (here / name for name in sorted(names) if not name.startswith("._"))

    def _warn(self, error: OSError) -> None:
        self.skipped += 1
        log.warning(f"{error.filename} cannot be read ({error.strerror}), and was skipped.")


def escaped_path(path: bytes) -> str:
    """As browsers escape a path, so that most links match a file's address as they are."""
    return quote(path, safe="/!$&'()*+,;=:@[]|")


def _made_up_address(root: Path) -> str:
    # Many folders are called "html" or "docs", and the pages of one must not replace another's.
    name = re.sub(r"[^a-z0-9]+", "-", root.name.lower())[:40].strip("-") or "files"
    return f"http://{name}-{hashlib.sha256(os.fsencode(root)).hexdigest()[:6]}.invalid/"
