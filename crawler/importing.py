"""Storing pages that come from files rather than from the web."""

import asyncio
import logging
import time
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from analysis.errors import PagekinError
from analysis.page.urls import key_of
from crawler.engine import event_loop
from crawler.engine.batches import read_batch
from crawler.model.headers import storable
from crawler.model.limits import Limits
from crawler.model.outcomes import Outcome
from crawler.model.runs import Command
from crawler.model.targets import Discovery, Target
from crawler.model.visits import Response, Visit
from crawler.storage import blocks, recovery
from crawler.storage.folder import Folder
from crawler.storage.shadows import STORAGE_ERRORS
from crawler.storage.store import CopyOnDisk, Store

log = logging.getLogger("pagekin")

_BATCH_PAGES = 256
_BATCH_BYTES = 8 * 1024 * 1024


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
                    recovery.sync_and_mark(folder)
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
    async with Store.open(folder, Command.IMPORT) as store:
        for group in in_groups(documents):
            await _add_group(store, group, counts)
            await store.commit()
        await store.run.settle()
        await store.commit()
    return counts


def in_groups(documents: Iterable[Document]) -> Iterator[dict[str, Document]]:
    group: dict[str, Document] = {}
    keys, size = set[str](), 0
    try:
        for document in documents:
            url = _valid(document.url) or ""
            if key_of(url) in keys or len(group) >= _BATCH_PAGES or size >= _BATCH_BYTES:
                yield group
                group, keys, size = {}, set(), 0
            group[url] = document
            keys.add(key_of(url))
            size += len(document.body)
    except Exception:
        yield group  # what was read before a file went wrong is kept
        raise
    yield group


async def visits_of(store: Store, group: dict[str, Document]) -> list[Visit]:
    """Queue the documents' URLs, and give the visits that are then to be read and recorded."""
    return (await _prepared(store, group))[0]


async def _prepared(
    store: Store, group: dict[str, Document]
) -> tuple[list[Visit], dict[str, Document], dict[str, CopyOnDisk]]:
    group = dict(zip(await store.queue.spelled(list(group)), group.values(), strict=True))
    stored = await store.copies_of(group)
    await store.queue.add(
        [Discovery(url, new.depth, in_sitemap=new.in_sitemap) for url, new in group.items()]
    )
    visits = [
        _visit(url, new, stored.get(url))
        for url, new in group.items()
        if new.outcome is Outcome.STORED or (url not in stored and new.outcome is not Outcome.QUEUED)
    ]
    return visits, group, stored


async def _add_group(store: Store, group: dict[str, Document], counts: ImportCounts) -> None:
    visits, group, stored = await _prepared(store, group)
    batch = await asyncio.to_thread(read_batch, visits, Limits())
    await store.record(batch)
    for visit in batch.visits:
        url = visit.target.url
        if visit.copy and url in stored:
            counts.replaced += 1
        elif visit.copy:
            counts.added += 1
        elif visit.outcome is Outcome.STORED:
            counts.unchanged += 1
        elif group[url].outcome is Outcome.STORED:
            counts.refused += 1
            log.warning(f"{url} was not stored: {visit.detail or visit.outcome}.")


def _visit(url: str, document: Document, stored: CopyOnDisk | None) -> Visit:
    label, doc_id = _valid(document.label), _valid(document.doc_id)
    if stored and label is None:
        label = stored.label
    # With another label or id, the same body is a new copy.
    digest = stored.digest if stored and (stored.label, stored.doc_id) == (label, doc_id) else None
    response = Response(
        document.outcome,
        _valid(document.detail),
        document.body,
        document.truncated,
        redirect=_valid(document.redirect),
        status=document.status,
        headers=storable((name, _as_latin1(value)) for name, value in document.headers),
        fetched_at=document.fetched_at or time.time(),
        seconds=document.seconds,
        label=label,
        doc_id=doc_id,
    )
    visit = Visit.answered(Target(0, url, digest=digest), response)
    return (
        visit.ended_as(Outcome.TOO_LARGE, visit.detail)
        if len(document.body) > Limits.max_body_bytes
        else visit
    )


def _as_latin1(value: str) -> str:
    """Headers are kept as Latin-1 text, which holds their bytes."""
    return value if max(value, default="") <= "\xff" else value.encode(errors="replace").decode("latin-1")


def _valid(text: str | None) -> str | None:
    """JSON can hold lone surrogates and NULs, and SQLite's text cannot."""
    return text and text.encode(errors="replace").decode().replace("\0", "\ufffd")
