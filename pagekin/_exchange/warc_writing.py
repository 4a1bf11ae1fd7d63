"""A workspace as a WARC file that `import` reads back whole."""

import io
import json
import re
from collections.abc import Callable
from datetime import UTC, datetime
from http.client import responses
from typing import IO, Any
from urllib.parse import quote

from warcio.statusandheaders import StatusAndHeaders
from warcio.warcwriter import WARCWriter

from analysis.page.headers import Headers, content_type_of
from analysis.progress import Progress
from crawler.model.outcomes import REDIRECT_STATUSES, Outcome
from crawler.storage.known_urls import KnownUrl
from crawler.storage.workspace import StoredPage, Workspace
from pagekin._exchange.workspace_source import visits_in_storage_order

#: A record's field for what WARC has no place for: JSON of some of a Document's fields.
NOTES_FIELD = "Pagekin-Notes"
_PRINTABLE = "".join(map(chr, range(0x21, 0x7F)))


def as_uri(address: str | bytes) -> str:
    return quote(address, safe=_PRINTABLE)


class _Head(StatusAndHeaders):  # type: ignore[misc]
    def __init__(self, status: int, headers: Headers) -> None:
        super().__init__(f"{status} {responses.get(status, 'OK')}", headers, protocol="HTTP/1.1")

    def to_ascii_bytes(self, filter_func: Any = None) -> bytes:
        """The bytes as they were sent, which warcio would escape."""
        return bytes(self.to_bytes(filter_func, "latin-1"))


def write_warc(
    workspace: Workspace,
    file: IO[bytes],
    progress: Progress,
    *,
    compress: bool,
    wanted: Callable[[KnownUrl], bool],
) -> int:
    """A response for each page and redirect, and a metadata record for each other URL. Returns the number of pages."""
    writer = WARCWriter(file, gzip=compress)
    writer.write_record(writer.create_warcinfo_record("", {"software": "pagekin", "format": "WARC/1.0"}))
    pages = 0
    for visit, page in visits_in_storage_order(workspace):
        if not wanted(visit):
            continue
        writer.write_record(_response(writer, workspace, visit, page) if page else _outcome(writer, visit))
        if page:
            pages += 1
            progress("Writing pages", pages, len(workspace.rows()))
    return pages


def _response(writer: WARCWriter, workspace: Workspace, visit: KnownUrl, page: StoredPage) -> Any:
    body = workspace.body(page)
    # The body is stored decoded, and without the headers that described its transfer.
    headers = [(name, re.sub(r"[\r\n\0]+", " ", value)) for name, value in workspace.headers(page)]
    if all(name != "content-type" for name, _ in headers):
        headers.append(("content-type", "text/html"))
    headers.append(("content-length", str(len(body))))
    fields = {
        "WARC-Date": datetime.fromtimestamp(page.fetched_at, UTC).strftime("%Y-%m-%dT%H:%M:%SZ"),
        NOTES_FIELD: _notes(visit, label=page.label, doc_id=page.doc_id, seconds=page.seconds),
    }
    if page.truncated:
        fields["WARC-Truncated"] = "disconnect"
    is_from_the_web = page.url.startswith(("http:", "https:"))
    return writer.create_warc_record(
        as_uri(page.url),
        "response" if is_from_the_web else "resource",
        payload=io.BytesIO(body),
        length=len(body),
        http_headers=_Head(page.status, headers) if is_from_the_web else None,
        warc_content_type="" if is_from_the_web else content_type_of(headers),
        warc_headers_dict=fields,
    )


def _outcome(writer: WARCWriter, visit: KnownUrl) -> Any:
    """We keep no response for these. Only a redirect can be told again in full, and replaying needs it."""
    notes = _notes(visit, outcome=visit.outcome, status=visit.status, redirect=visit.redirect)
    if visit.outcome is Outcome.REDIRECT and visit.redirect and visit.url.startswith(("http:", "https:")):
        # A meta refresh, or a folder's index, has no such status.
        status = visit.status if visit.status in REDIRECT_STATUSES else 302
        head = _Head(status, [("location", as_uri(visit.redirect)), ("content-length", "0")])
        return writer.create_warc_record(
            as_uri(visit.url),
            "response",
            io.BytesIO(),
            0,
            http_headers=head,
            warc_headers_dict={NOTES_FIELD: notes},
        )
    body = f"outcome: {visit.outcome}\r\n".encode()
    return writer.create_warc_record(
        as_uri(visit.url),
        "metadata",
        payload=io.BytesIO(body),
        length=len(body),
        warc_content_type="application/warc-fields",
        warc_headers_dict={NOTES_FIELD: notes},
    )


def _notes(visit: KnownUrl, **more: object) -> str:
    notes = {"url": visit.url, "depth": visit.depth, "in_sitemap": visit.in_sitemap, "detail": visit.detail}
    return json.dumps({name: value for name, value in (notes | more).items() if value is not None})
