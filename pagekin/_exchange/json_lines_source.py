"""Pages from JSON Lines: `{url, html, label?}`, or BEIR's `{_id, title, text}`."""

from collections.abc import Iterator
from html import escape
from pathlib import Path
from typing import Any
from urllib.parse import quote

from analysis.page.urls import resolve
from crawler.importing import Document
from pagekin._input_limits import LONGEST_NAME
from pagekin._user_files import BadLines, read_json_lines

#: A document that has an id and no address is stored under this and its escaped id.
PLAIN_TEXT_SCHEME = "doc:"
_UTF8_HTML = (("content-type", "text/html; charset=utf-8"),)


class JsonLinesFile:
    def __init__(self, path: Path) -> None:
        self._path = path
        self.skipped = 0

    def documents(self) -> Iterator[Document]:
        bad_lines = BadLines(self._path)
        for number, record in read_json_lines(self._path, bad_lines):
            fields = {key.strip().lower(): value for key, value in record.items()}
            try:
                yield _page(fields) if "html" in fields else _plain_document(fields)
            except ValueError as error:
                bad_lines.skip(number, str(error))
        self.skipped += bad_lines.count


def _page(fields: dict[str, Any]) -> Document:
    url, html = fields.get("url"), fields["html"]
    if not isinstance(url, str) or not url.strip():
        raise ValueError('its "url" is missing or is not text')
    if not isinstance(html, str):
        raise ValueError('its "html" is not text')
    # Any other name is kept as it is: such a page can be clustered and searched, though not linked to.
    address = resolve(url) or url.strip()
    return Document(address, _utf8(html), _UTF8_HTML, _label(fields), _name(fields, "_id"))


def _plain_document(fields: dict[str, Any]) -> Document:
    doc_id = _name(fields, "_id")
    if not doc_id or "text" not in fields:
        raise ValueError('it needs "url" and "html", or "_id" and "text"')
    title, text = _name(fields, "title") or "", _name(fields, "text") or ""
    # A parser drops the first newline in <pre>, turns a bare CR into LF, and drops NUL.
    verbatim = escape(text, quote=False).replace("\r", "&#13;").replace("\0", "\ufffd")
    html = f"<!DOCTYPE html><title>{escape(title, quote=False)}</title><pre>\n{verbatim}</pre>"
    url = PLAIN_TEXT_SCHEME + quote(doc_id, safe="", errors="surrogatepass")
    return Document(url, _utf8(html), _UTF8_HTML, _label(fields), doc_id)


def _label(fields: dict[str, Any]) -> str | None:
    return (_name(fields, "label") or "").strip() or None


def _name(fields: dict[str, Any], key: str) -> str | None:
    """A field that should be text, though tables often turn it into a number."""
    value = fields.get(key)
    if isinstance(value, dict | list):
        raise ValueError(f'its "{key}" is not text')
    if isinstance(value, float) and value.is_integer():
        value = int(value)
    if key in ("label", "_id") and len(str(value)) > LONGEST_NAME:
        raise ValueError(f'its "{key}" is over {LONGEST_NAME:,} characters long')
    return None if value is None else str(value)


def _utf8(text: str) -> bytes:
    return text.encode(errors="replace")  # JSON can hold lone surrogates
