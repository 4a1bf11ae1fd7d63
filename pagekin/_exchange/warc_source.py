"""Pages, and what became of other requests, from a WARC file."""

import gzip
import json
import logging
import zlib
from collections.abc import Iterator
from contextlib import ExitStack, suppress
from dataclasses import replace
from datetime import datetime
from pathlib import Path
from typing import IO, Any, cast

from warcio.archiveiterator import ArchiveIterator
from warcio.bufferedreaders import ChunkedDataReader
from warcio.exceptions import ArchiveLoadFailed
from warcio.statusandheaders import StatusAndHeadersParser

from analysis.page.headers import Headers, content_type_of
from analysis.page.urls import resolve
from crawler.fetch import content_coding
from crawler.importing import Document
from crawler.model.limits import Limits
from crawler.model.outcomes import Outcome
from crawler.model.targets import Target
from crawler.policy import sniffing
from pagekin._exchange.warc_writing import NOTES_FIELD

log = logging.getLogger("pagekin")
logging.getLogger("warcio").addHandler(logging.NullHandler())  # it would print URLs, control codes and all

_HTTP = StatusAndHeadersParser([], verify=False)
_REDIRECTS = (301, 302, 303, 307, 308)
_NOTE_TYPES: dict[str, type | tuple[type, ...]] = {
    **dict.fromkeys(("url", "label", "doc_id", "detail", "redirect", "outcome"), str),
    **dict.fromkeys(("depth", "status"), int),
    "seconds": (int, float),
    "in_sitemap": bool,
}
_DAMAGE = (ArchiveLoadFailed, EOFError, zlib.error, gzip.BadGzipFile, ValueError, AttributeError)


class WarcFile:
    def __init__(self, path: Path) -> None:
        self._path = path
        self.skipped = 0

    def documents(self) -> Iterator[Document]:
        number = 1
        with ExitStack() as stack:
            try:
                # Left to parse HTTP headers, warcio takes a record with none for the end of the file.
                file = open_unzipped(self._path, stack)
                for record in ArchiveIterator(file, no_record_parse=True, arc2warc=True):
                    document = _document(record)
                    _check_whole(record)
                    if document:
                        yield document
                    number += 1
            except _DAMAGE:  # warcio meets a record that is cut short in its header with an AttributeError
                self.skipped += 1
                log.warning(f"{self._path} is damaged or cut short at record {number}; the rest was skipped.")


def open_unzipped(path: Path, stack: ExitStack) -> IO[bytes]:
    """warcio can unzip too, but refuses a file that was zipped whole rather than record by record."""
    file = stack.enter_context(path.open("rb"))
    if file.peek(2)[:2] != b"\x1f\x8b":
        return file
    return cast(IO[bytes], stack.enter_context(_EagerGzip(fileobj=file)))


class _EagerGzip(gzip.GzipFile):
    def read(self, size: int | None = -1) -> bytes:
        """Returns what there is. GzipFile reads on, and on meeting damage loses the sound bytes before it."""
        try:
            return self.read1(size or -1)
        except EOFError as error:  # warcio would take it for the proper end
            raise gzip.BadGzipFile(str(error)) from error


def _check_whole(record: Any) -> None:
    while _read(record.raw_stream):
        pass
    if record.length is None or record.raw_stream.limit:
        raise EOFError


def _document(record: Any) -> Document | None:
    notes, target = _notes(record), record.rec_headers.get_header("WARC-Target-URI") or ""
    url = notes.pop("url", None) or resolve(target) or (target if target.startswith("file:") else None)
    if not url:  # dns:, metadata: and the like
        return None
    if record.rec_type == "metadata" and "outcome" in notes:
        return replace(Document(url, status=None), **notes)
    if record.rec_type not in ("response", "resource") or "outcome" in notes:
        return None
    answer = _answer(record, url)
    return answer and replace(answer, fetched_at=_date(record), **notes)


def _answer(record: Any, url: str) -> Document | None:
    if record.rec_type == "resource":
        return _content(record, url, [("content-type", record.content_type or "")], 200)
    if not record.length:
        return None
    head = _HTTP.parse(record.raw_stream)
    headers = [(name.lower(), value) for name, value in head.headers]
    code = head.get_statuscode()
    status = int(code) if code.isascii() and code.isdigit() and len(code) == 3 else None
    location = head.get_header("location")
    if url.split("/", 3)[3:] == ["robots.txt"]:
        return None
    if status is None:
        return Document(url, outcome=Outcome.BAD_RESPONSE, status=None)
    if status in _REDIRECTS and location and (target := resolve(location, url)):
        return Document(url, outcome=Outcome.REDIRECT, status=status, redirect=target)
    if status < 200 or status in (204, 206, 304):  # these say nothing of the whole page
        return None
    if status >= 300:
        return Document(url, outcome=Outcome.HTTP_ERROR, status=status)
    return _content(record, url, headers, status)


def _content(record: Any, url: str, headers: Headers, status: int) -> Document:
    media, target = sniffing.media_type(content_type_of(headers)), Target(0, url, depth=1)
    # Our own export holds only pages, whatever a second look at them would say.
    is_ours = record.rec_headers.get_header(NOTES_FIELD)
    if not is_ours and not sniffing.is_worth_a_look(media, target):
        return Document(url, outcome=Outcome.NOT_HTML, status=status, detail=media)
    is_chunked = any(name == "transfer-encoding" and "chunked" in value.lower() for name, value in headers)
    raw = _read(ChunkedDataReader(record.raw_stream) if is_chunked else record.raw_stream)
    coding = ",".join(value for name, value in headers if name == "content-encoding")
    body, whole = content_coding.decode(raw, coding, Limits.max_body_bytes)
    outcome = Outcome.STORED if is_ours else sniffing.outcome_of(media, body, target)
    if outcome is not Outcome.STORED:
        return Document(url, outcome=outcome, status=status, detail=media or None)
    truncated = whole is False or bool(record.rec_headers.get_header("WARC-Truncated"))
    return Document(url, body, headers, truncated=truncated)


def _read(stream: Any) -> bytes:
    """To the end, or to just past the largest body that we store."""
    content = bytearray()
    while len(content) <= Limits.max_body_bytes and (piece := stream.read(1 << 16)):
        content += piece
    return bytes(content)


def _notes(record: Any) -> dict[str, Any]:
    """What our own export adds to a record. It is checked like any other input."""
    with suppress(ValueError, AttributeError, RecursionError):
        found = json.loads(record.rec_headers.get_header(NOTES_FIELD) or "{}")
        notes: dict[str, Any] = {
            name: value for name, value in found.items() if isinstance(value, _NOTE_TYPES.get(name, ()))
        }
        if "outcome" in notes:
            notes["outcome"] = Outcome(notes["outcome"])
        in_range = all(abs(notes.get(name, 0)) < 2**31 for name in ("depth", "status", "seconds"))
        if in_range and notes.get("outcome") is not Outcome.STORED:
            return notes
    return {}


def _date(record: Any) -> float | None:
    try:
        return datetime.fromisoformat(record.rec_headers.get_header("WARC-Date") or "").timestamp()
    except (ValueError, OverflowError):
        return None
