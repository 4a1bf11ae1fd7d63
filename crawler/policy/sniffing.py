"""Whether a response is a page, a sitemap or neither, by its Content-Type and then its first bytes."""

import codecs
import re

from crawler.model.outcomes import Outcome
from crawler.model.targets import Kind, Target

PREFIX_BYTES = 1024

_HTML_TYPES = ("text/html", "application/xhtml+xml")
_VAGUE_TYPES = ("", "application/octet-stream", "application/unknown", "unknown/unknown", "*/*", "html")
_XML_TYPES = (
    "text/xml",
    "application/xml",
    "application/rss+xml",
    "application/atom+xml",
    "application/rdf+xml",
)
_PROLOGUE = r"(?:\s|<\?[^>]*>|<!--(?:[^-]|-(?!->))*-->)*+"
_SITEMAP_ROOT = re.compile(
    _PROLOGUE + r"(?:<!doctype[^>]*>\s*)?<(?:\w+:)?(?:urlset|sitemapindex|rss|feed|rdf)[\s>]", re.I
)
_HTML_ROOT = re.compile(_PROLOGUE + r"<(?:!doctype\s+html|html)", re.IGNORECASE)
_HTML_START = re.compile(
    _PROLOGUE
    + r"<(?:!doctype\s+html|html|head|body|title|meta|script|style|iframe|h1|div|font|table|a|b|br|p)[\s>/]",
    re.IGNORECASE,
)
_BINARY_SIGNATURES = (b"%PDF-", b"\x89PNG", b"GIF8", b"\xff\xd8\xff", b"PK\x03\x04", b"RIFF", b"\x7fELF")
_CONTROL_BYTES = bytes(set(range(32)) - set(b"\t\n\f\r\x1b"))


def media_type(content_type: str) -> str:
    return content_type.partition(";")[0].partition(",")[0].strip().lower()


def is_worth_a_look(media: str, target: Target) -> bool:
    """Whether to read the first bytes at all."""
    return media in _HTML_TYPES or media in _VAGUE_TYPES or media in _XML_TYPES or _may_be_sitemap(target)


def _may_be_sitemap(target: Target) -> bool:
    return target.kind != Kind.PAGE or target.depth == 0 or "sitemap" in target.url.rpartition("/")[2]


def outcome_of(media: str, prefix: bytes, target: Target) -> Outcome:
    """STORED, SITEMAP or NOT_HTML."""
    if media == "text/html" and target.kind == Kind.PAGE and prefix[:14].lower() == b"<!doctype html":
        return Outcome.STORED
    text = text_of(prefix[:PREFIX_BYTES])
    if _SITEMAP_ROOT.match(text):
        return Outcome.SITEMAP
    if text.lstrip().startswith(("http://", "https://")) and "<" not in text and _may_be_sitemap(target):
        return Outcome.SITEMAP
    if target.kind == Kind.GUESSED_SITEMAP:
        return Outcome.NOT_HTML
    if media in _HTML_TYPES:
        return Outcome.NOT_HTML if _is_binary(prefix[:PREFIX_BYTES], text) else Outcome.STORED
    is_html = (
        _HTML_START.match(text) if media in _VAGUE_TYPES else media in _XML_TYPES and _HTML_ROOT.match(text)
    )
    return Outcome.STORED if is_html else Outcome.NOT_HTML


def text_of(content: bytes) -> str:
    """For the formats that are UTF-8 unless a byte-order mark says otherwise."""
    utf16 = content.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
    return content.decode("utf-16" if utf16 else "utf-8-sig", "replace")


def _is_binary(prefix: bytes, text: str) -> bool:
    if text.lstrip("\0 \t\r\n").startswith("<") or prefix.startswith(
        (codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)
    ):
        return False
    controls = len(prefix) - len(prefix.translate(None, _CONTROL_BYTES))
    return prefix.startswith(_BINARY_SIGNATURES) or controls * 20 > len(prefix)
