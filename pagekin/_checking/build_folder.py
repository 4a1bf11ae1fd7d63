"""A build folder, answering as a static host would: with index.html, clean URLs, exact case, and 404."""

import os
import re
from collections.abc import Iterator
from functools import cache
from pathlib import Path
from urllib.parse import unquote_to_bytes

from analysis.errors import PagekinError
from analysis.page.urls import key_of
from analysis.progress import Progress
from crawler.checking.agenda import Agenda, loaded_by
from crawler.importing import Document
from crawler.model.checks import FOUND, Check
from crawler.model.limits import Limits
from crawler.model.options import CrawlOptions
from crawler.model.outcomes import Outcome
from crawler.model.targets import Kind, Target
from crawler.policy.scope import Scope
from crawler.policy.sitemaps import listed_urls
from crawler.storage.folder import Folder
from crawler.storage.workspace import Workspace
from pagekin._exchange.folder_source import escaped_path, is_html_file
from pagekin._findings.wanted import wanted_urls

#: A domain that can never exist, and the same on every machine, so that baselines can be shared.
MADE_UP_BASE = "http://site.invalid/"
_INDEXES = "index.html", "index.htm"
_SITEMAP = re.compile(r"sitemap(?:[_-]index)?\.xml")
_MISSING = "HTTP 404: no such file"


class BuildFolder:
    def __init__(self, root: Path, base: str, options: CrawlOptions, progress: Progress) -> None:
        self._root, self._base, self._options, self._progress = root, base, options, progress
        self._scope = Scope(options)
        self._listing = cache(self._list)
        self._pages = [name for name in self._files("", ()) if self._is_read(name)]
        if not self._pages:
            raise PagekinError(f"{root} holds no HTML page: name the folder that the site was built into.")

    def documents(self) -> Iterator[Document]:
        for done, name in enumerate(self._pages):
            self._progress("Reading pages", done, len(self._pages))
            body = self._bytes_of(name, Limits.max_body_bytes + 1)
            yield Document(
                self._url_of(name), body, [("content-type", "text/html")], depth=int(name not in _INDEXES)
            )

    def answers(self, workspace: Workspace) -> tuple[list[Document], list[Check]]:
        pages = set(map(self._url_of, self._pages))
        listed = set(filter(self._holds, self._listed()))
        targets = {url for _, links in workspace.links() for url in links} | listed
        documents = [
            Document(
                url, outcome=it.outcome, status=it.status, detail=it.detail, redirect=it.redirect, depth=1
            )
            for url in sorted(filter(self._holds, targets - pages))
            if (it := self._link_answer(url, pages))
        ]
        documents += (
            Document(url, outcome=Outcome.QUEUED, depth=1, in_sitemap=True) for url in sorted(listed)
        )
        return documents, list(self._asset_answers(workspace))

    def _link_answer(self, url: str, pages: set[str]) -> Check | None:
        if (name := self._file_at(url)) is None or (page := self._url_of(name)) not in pages:
            return self._answer(url, is_sheet=False)
        # With no status it is another name of the page, and no redirect that anyone could mend.
        return None if key_of(page) == key_of(url) else Check(url, Outcome.REDIRECT, redirect=page)

    def _asset_answers(self, workspace: Workspace) -> Iterator[Check]:
        agenda = Agenda(wanted_urls(workspace, self._options), {})
        for wanted in agenda.due():
            if self._holds(wanted.url) and not self._scope.excludes(wanted.url):
                agenda.follow(wanted, check := self._answer(key_of(wanted.url), is_sheet=wanted.is_sheet))
                yield check

    def _answer(self, url: str, *, is_sheet: bool) -> Check:
        if (name := self._file_at(url)) is None:
            return Check(url, Outcome.HTTP_ERROR, 404, _MISSING)
        return Check(url, FOUND, 200, loads=loaded_by(self._bytes_of(name), url) if is_sheet else None)

    def _listed(self) -> Iterator[str]:
        """By the folder's sitemaps."""
        sitemaps = [self._base + name for name in self._listing("") if _SITEMAP.fullmatch(name)]
        for url in sitemaps:
            name = self._file_at(url)
            for found in listed_urls(self._bytes_of(name), Target(0, url)) if name else ():
                if found.kind == Kind.SITEMAP and self._holds(found.url) and found.url not in sitemaps:
                    sitemaps.append(found.url)
                elif found.in_sitemap:
                    yield found.url

    def _holds(self, url: str) -> bool:
        return (url.partition("?")[0] + "/").startswith(self._base)

    def _file_at(self, url: str) -> str | None:
        path = os.fsdecode(unquote_to_bytes(re.split("[?#]", url)[0][len(self._base) :]))
        *folders, last = path.split("/")
        folder = ""
        for name in filter(None, folders):
            if self._listing(folder).get(name) is not True:
                return None
            folder += f"{name}/"
        listing = self._listing(folder)
        for name in (last, f"{last}.html", f"{last}.htm") if last else _INDEXES:
            if listing.get(name) is False:
                return folder + name
        return self._file_at(f"{self._url_of(folder + last)}/") if listing.get(last) else None

    def _list(self, folder: str) -> dict[str, bool]:
        """Each name, and whether it is a folder. Links are followed, and one that leads nowhere is no file."""
        with os.scandir(self._root / folder) as entries:
            return dict(sorted((it.name, it.is_dir()) for it in entries if _is_there(it)))

    def _files(self, folder: str, above: tuple[Path, ...]) -> Iterator[str]:
        path = (self._root / folder).resolve()
        if path in above or os.path.lexists(Folder(path).marker):  # a circle of links, or our own report
            return
        for name, is_folder in self._listing(folder).items():
            if not name.startswith("."):
                yield from self._files(f"{folder}{name}/", (*above, path)) if is_folder else [folder + name]

    def _is_read(self, name: str) -> bool:
        return is_html_file(self._root / name) and self._scope.passes_filters(self._url_of(name))

    def _url_of(self, name: str) -> str:
        return self._base + escaped_path(os.fsencode(name))

    def _bytes_of(self, name: str, most: int = -1) -> bytes:
        try:
            with (self._root / name).open("rb") as file:
                return file.read(min(most, os.fstat(file.fileno()).st_size))
        except OSError as error:
            raise PagekinError(
                f"{error.filename} cannot be read ({error.strerror}): check the file."
            ) from error


def _is_there(entry: os.DirEntry[str]) -> bool:
    try:
        return entry.is_file() or entry.is_dir()
    except OSError:  # a link to itself
        return False
