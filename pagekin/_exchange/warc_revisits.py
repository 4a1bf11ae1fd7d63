"""Revisit records, which say that a page was the same as another capture, in any file of the import."""

import logging
from base64 import b32encode
from collections import defaultdict
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import replace
from hashlib import sha1
from pathlib import Path

from analysis.errors import PagekinError
from crawler.importing import Document
from crawler.model.outcomes import Outcome
from crawler.storage.workspace import Workspace
from pagekin._exchange.warc_answers import date_in, document_of, url_in
from pagekin._exchange.warc_records import Record

log = logging.getLogger("pagekin")

_Name = str | tuple[str | None, float | None]  # a digest, a record's id, or a URL and a date


class Revisits:
    """They are resolved last, by reading the archives again, so that no bodies are held meanwhile."""

    def __init__(self) -> None:
        self._digests: dict[str, str] = {}  # of each URL's latest whole page
        self._waiting: dict[str, tuple[Document, Record]] = {}

    def admit(self, document: Document, record: Record) -> bool:
        """Whether to store it now. A capture that was cut short does not replace a whole one."""
        url, digest = document.url, record.get("payload-digest")
        if document.outcome is not Outcome.STORED:
            return True
        if document.truncated and url in self._digests:
            return False
        self._waiting.pop(url, None)
        if record.get("type") != "revisit":
            if not document.truncated:
                self._digests[url] = digest
            return True
        is_as_before = digest == self._digests.get(url) or not (digest or record.get("refers-to"))
        if not (
            url in self._digests and is_as_before and url_in(record, "refers-to-target-uri") in (url, None)
        ):
            self._waiting[url] = document, record
        return False

    def resolved(self, records: Iterable[Record], workspace: Path) -> Iterator[Document]:
        if self._waiting:
            yield from self._from_archives(records)
        if self._waiting:
            with suppress(PagekinError), Workspace.open(workspace) as stored:  # there may be none yet
                yield from filter(None, (self._from_workspace(stored, url) for url in list(self._waiting)))
        if self._waiting:
            log.warning(
                f"{len(self._waiting):,} revisit records, such as that of {next(iter(self._waiting))[:200]}, "
                "repeat a capture that is not here: import the earlier archive with this one."
            )

    @property
    def unresolved(self) -> int:
        return len(self._waiting)

    def _from_archives(self, records: Iterable[Record]) -> Iterator[Document]:
        wanted: dict[_Name, list[str]] = defaultdict(list)
        for url, (_, record) in self._waiting.items():
            capture = url_in(record, "refers-to-target-uri") or url, date_in(record, "refers-to-date")
            names: list[_Name] = [record.get("payload-digest"), record.get("refers-to"), capture]
            for name in filter(None, names):
                wanted[name].append(url)
        for record in records:
            if record.get("type") not in ("response", "resource"):
                continue
            names = [record.get("payload-digest"), record.get("record-id"), (url_in(record), date_in(record))]
            urls = dict.fromkeys(
                url for name in names for url in wanted.get(name, ()) if url in self._waiting
            )
            if urls and (original := document_of(record)):
                yield from (self._copy(original, url) for url in urls)
            if not self._waiting:
                return

    def _from_workspace(self, stored: Workspace, url: str) -> Document | None:
        """What an earlier import stored serves, if it is that very capture."""
        record = self._waiting[url][1]
        if not (page := stored.find(url_in(record, "refers-to-target-uri") or url)):
            return None
        body = stored.body(page)
        digest = f"sha1:{b32encode(sha1(body, usedforsecurity=False).digest()).decode()}"
        if (
            record.get("payload-digest") in (digest, "")
            or date_in(record, "refers-to-date") == page.fetched_at
        ):
            return self._copy(Document(url, body, stored.headers(page), truncated=page.truncated), url)
        return None

    def _copy(self, original: Document, url: str) -> Document:
        revisit, _ = self._waiting.pop(url)
        headers = revisit.headers or original.headers
        return replace(original, url=url, headers=headers, fetched_at=revisit.fetched_at)
