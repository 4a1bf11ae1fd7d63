"""What one record of an archive says of its URL."""

import json
import re
from contextlib import suppress
from dataclasses import replace
from datetime import UTC, datetime
from typing import Any

from analysis.page.headers import Headers, content_type_of
from analysis.page.urls import resolve
from crawler.fetch import content_coding
from crawler.importing import Document
from crawler.model.limits import Limits
from crawler.model.outcomes import REDIRECT_STATUSES, Outcome
from crawler.model.targets import Target
from crawler.policy import sniffing
from pagekin._exchange.warc_records import Record, split_head
from pagekin._exchange.warc_writing import NOTES_FIELD, as_uri

_NOTE_TYPES: dict[str, type | tuple[type, ...]] = {
    **dict.fromkeys(("url", "label", "doc_id", "detail", "redirect", "outcome"), str),
    **dict.fromkeys(("depth", "status"), int),
    "seconds": (int, float),
    "in_sitemap": bool,
}
_STATUS = re.compile(r"\s*\S+ +([0-9]{3})(?:\s|$)")
_CHUNK = re.compile(rb"(?:\r?\n)?([0-9A-Fa-f]{1,8})[ \t]*(?:;[^\r\n]*)?\r?\n")
_MOST_INTERIM_ANSWERS = 20


def url_in(record: Record, field: str = "target-uri") -> str | None:
    """None for dns:, metadata: and the like."""
    target = as_uri(record.get(field).encode("latin-1", "replace"))
    return resolve(target) or (target if target.startswith("file:") else None)


def date_in(record: Record, field: str = "date") -> float | None:
    try:
        date = datetime.fromisoformat(record.get(field))
        return date.replace(tzinfo=date.tzinfo or UTC).timestamp()
    except (ValueError, OverflowError):
        return None


def document_of(record: Record) -> Document | None:
    """For a revisit of what may be a page, the outcome is `stored` and the body is still to be found."""
    notes, kind = _notes(record), record.get("type")
    if not (url := notes.pop("url", None) or url_in(record)):
        return None
    if "outcome" in notes:
        return replace(Document(url, status=None), **notes)
    answer = None
    if kind == "resource":
        answer = _content(
            record, url, [("content-type", record.fields.get("content-type", ""))], record.block, 200
        )
    elif kind == "revisit" and not record.block.strip():
        answer = Document(url)
    elif kind in ("response", "revisit") and record.block:
        answer = _answer(record, url)
    return answer and replace(answer, fetched_at=date_in(record), **notes)


def _answer(record: Record, url: str) -> Document | None:
    if url.split("/", 3)[3:] == ["robots.txt"]:
        return None
    status, headers, body = _final_answer(record.block)
    if status is None:
        return Document(url, outcome=Outcome.BAD_RESPONSE, status=None)
    location = next((value for name, value in headers if name == "location"), "")
    if (
        status in REDIRECT_STATUSES
        and location
        and (target := resolve(as_uri(location.encode("latin-1")), url))
    ):
        return Document(url, outcome=Outcome.REDIRECT, status=status, redirect=target)
    if status == 304 and record.get("type") == "revisit":
        return Document(url)
    is_whole_range = re.fullmatch(
        rf"bytes 0-{len(body) - 1}/{len(body)}", dict(headers).get("content-range", "")
    )
    if status < 200 or status in (204, 304) or (status == 206 and not is_whole_range):  # no whole page
        return None
    if status >= 300:
        return Document(url, outcome=Outcome.HTTP_ERROR, status=status)
    return _content(record, url, headers, body, status)


def _final_answer(message: bytes) -> tuple[int | None, Headers, bytes]:
    """The one after any 100 Continue or 103 Early Hints."""
    for _ in range(_MOST_INTERIM_ANSWERS):
        first, headers, message = split_head(message.lstrip(b"\r\n"))
        status = int(found[1]) if (found := _STATUS.match(first)) else None
        if status is None or status >= 200 or not message.startswith(b"HTTP/"):
            break
    return status, headers, message


def _content(record: Record, url: str, headers: Headers, payload: bytes, status: int) -> Document:
    media, target = sniffing.media_type(content_type_of(headers)), Target(0, url, depth=1)
    # Our own export holds only pages, whatever a second look at them would say.
    is_ours = NOTES_FIELD.lower() in record.fields
    if not is_ours and not sniffing.is_worth_a_look(media, target):
        return Document(url, outcome=Outcome.NOT_HTML, status=status, detail=media)
    if record.get("type") == "revisit":
        return Document(url, headers=headers)
    raw, is_whole = _as_sent(payload, headers)
    coding = ",".join(value for name, value in headers if name == "content-encoding")
    body, is_whole_stream = content_coding.decode(raw, coding, Limits.max_body_bytes)
    outcome = Outcome.STORED if is_ours else sniffing.outcome_of(media, body, target)
    if outcome is not Outcome.STORED:
        return Document(url, outcome=outcome, status=status, detail=media or None)
    is_whole = is_whole if is_whole_stream is None else is_whole_stream
    is_marked = bool(record.get("truncated") or record.get("segment-number"))
    return Document(url, body, headers, truncated=is_marked or not is_whole)


def _as_sent(payload: bytes, headers: Headers) -> tuple[bytes, bool]:
    """The body without its chunking, and whether all of it is there. Browsers archive it already joined."""
    named = dict(headers)
    if "chunked" not in named.get("transfer-encoding", "").lower():
        length = named.get("content-length", "")
        return payload, not re.fullmatch(r"[0-9]{1,18}", length) or int(length) <= len(payload)
    body, at = bytearray(), 0
    while chunk := _CHUNK.match(payload, at):
        if not (size := int(chunk[1], 16)):
            return bytes(body), True
        at = chunk.end() + size
        body += payload[chunk.end() : at]
    return (bytes(body), False) if at else (payload, True)


def _notes(record: Record) -> dict[str, Any]:
    """What our own export adds to a record. It is checked like any other input."""
    with suppress(ValueError, AttributeError, RecursionError):
        found = json.loads(record.fields.get(NOTES_FIELD.lower()) or "{}")
        notes: dict[str, Any] = {
            name: value for name, value in found.items() if isinstance(value, _NOTE_TYPES.get(name, ()))
        }
        if "outcome" in notes:
            notes["outcome"] = Outcome(notes["outcome"])
        in_range = all(abs(notes.get(name, 0)) < 2**31 for name in ("depth", "status", "seconds"))
        if in_range and notes.get("outcome") is not Outcome.STORED:
            return notes
    return {}
