"""Storing pages that come from files rather than from the web."""

import asyncio
import json
import logging
import time
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from analysis.errors import PagekinError
from analysis.page.headers import storable
from crawler.engine import event_loop
from crawler.engine.batches import read_batch
from crawler.model.limits import Limits
from crawler.model.outcomes import Outcome
from crawler.model.records import Discovery, Result, Target
from crawler.storage import blocks, recovery
from crawler.storage.folder import Folder
from crawler.storage.shadows import STORAGE_ERRORS, Shadows
from crawler.storage.store import Store

log = logging.getLogger("pagekin")

_BATCH_PAGES = 256
_BATCH_BYTES = 8 * 1024 * 1024
_KNOWN = """
SELECT urls.url, outcome, digest, label, doc_id FROM urls LEFT JOIN pages ON pages.row = urls.page
WHERE urls.url IN (SELECT value FROM json_each(?))"""


@dataclass(frozen=True)
class Document:
    """A page, or with another outcome, the record of a URL that was not stored."""

    url: str
    body: bytes = b""  # decoded from any Content-Encoding; its charset is found as for a crawled page
    headers: Sequence[tuple[str, str]] = ()
    label: str | None = None
    doc_id: str | None = None
    outcome: Outcome = Outcome.STORED
    status: int | None = 200
    detail: str | None = None
    redirect: str | None = None
    depth: int = 0
    in_sitemap: bool = False
    seconds: float = 0.0
    fetched_at: float | None = None
    truncated: bool = False


@dataclass
class ImportCounts:
    added: int = 0
    replaced: int = 0  # the URL had another body or label
    unchanged: int = 0
    refused: int = 0  # past a limit


def add_documents(path: Path, documents: Iterable[Document]) -> ImportCounts:
    """Create or extend a workspace. A URL's last page wins, and any page wins over a mere outcome."""
    folder = Folder(path)
    try:
        folder.claim()
        with folder.locked():
            try:
                return event_loop.run(_add(folder, documents))
            finally:
                if folder.frontier.exists():
                    Shadows(folder).sync_all()
                    recovery.mark_verified(folder)
    except STORAGE_ERRORS as error:
        raise PagekinError(
            f"The import into {folder} stopped ({error}): mend that and run it again."
        ) from error


def salvage(path: Path) -> Iterator[Document]:
    """Every whole page in a workspace's segments, read without its frontier."""
    for segment in sorted(Folder(path).bodies.glob("*.seg")):
        for offset in blocks.offsets_in(segment):
            try:
                pages = blocks.read_pages(segment, offset)
            except blocks.DamagedBlock:
                log.warning(f"The pages at byte {offset} of {segment} are damaged, and are left out.")
                continue
            for (url, _, headers, label, doc_id, fetched_at), body in pages:
                yield Document(url, body, headers, label, doc_id, fetched_at=fetched_at)


async def _add(folder: Folder, documents: Iterable[Document]) -> ImportCounts:
    counts = ImportCounts()
    async with Store.open(folder) as store:
        for group in _groups(documents):
            await _add_group(store, group, counts)
            await store.commit()
    return counts


def _groups(documents: Iterable[Document]) -> Iterator[dict[str, Document]]:
    group: dict[str, Document] = {}
    size = 0
    try:
        for document in documents:
            url = _valid(document.url) or ""
            if url in group or len(group) >= _BATCH_PAGES or size >= _BATCH_BYTES:
                yield group
                group, size = {}, 0
            group[url] = document
            size += len(document.body)
    except Exception:
        yield group  # what was read before a file went wrong is kept
        raise
    yield group


async def _add_group(store: Store, group: dict[str, Document], counts: ImportCounts) -> None:
    known = {row[0]: row[1:] for row in await store.select(_KNOWN, json.dumps(list(group)))}
    await store.add([Discovery(url, new.depth, in_sitemap=new.in_sitemap) for url, new in group.items()])
    results = []
    for url, new in group.items():
        _, digest, label, doc_id = known.get(url, (None,) * 4)
        if new.outcome is Outcome.STORED or (digest is None and new.outcome is not Outcome.QUEUED):
            result = _result(url, new)
            result.label = label if result.label is None else result.label
            result.target.digest = digest if (label, doc_id) == (result.label, result.doc_id) else None
            results.append(result)
    batch = await asyncio.to_thread(read_batch, results, Limits())
    await store.record(batch)
    for result in results:
        url = result.target.url
        if result.reading and url in known and known[url][1] is not None:
            counts.replaced += 1
        elif result.reading:
            counts.added += 1
        elif result.outcome is Outcome.STORED:
            counts.unchanged += 1
        elif group[url].outcome is Outcome.STORED:
            counts.refused += 1
            log.warning(f"{url} was not stored: {result.detail or result.outcome}.")


def _result(url: str, document: Document) -> Result:
    result = Result(Target(0, url), document.outcome, document.status, _valid(document.detail))
    result.redirect = _valid(document.redirect)
    result.headers = storable(
        (
            name,
            value if max(value, default="") <= "\xff" else value.encode(errors="replace").decode("latin-1"),
        )
        for name, value in document.headers
    )
    result.body, result.truncated = document.body, document.truncated
    result.label, result.doc_id = _valid(document.label), _valid(document.doc_id)
    result.seconds, result.fetched_at = document.seconds, document.fetched_at or time.time()
    if len(document.body) > Limits.max_body_bytes:
        result.outcome, result.body = Outcome.TOO_LARGE, b""
    return result


def _valid(text: str | None) -> str | None:
    """JSON can hold lone surrogates and NULs, and SQLite's text cannot."""
    return text and text.encode(errors="replace").decode().replace("\0", "\ufffd")
