"""Whether a response is a page, a sitemap or neither, by its Content-Type and then its first bytes."""

import codecs
import re

from crawler.model.outcomes import Outcome
from crawler.model.targets import Kind, Target

PREFIX_BYTES = 1024

_HTML_TYPES = ("text/html", "application/xhtml+xml")
_VAGUE_TYPES = ("", "application/octet-stream", "application/unknown", "unknown/unknown", "*/*", "html")
_PDF_WORDS = ("pdf", "download", "octet-stream")
_XML_TYPES = (
    "text/xml",
    "application/xml",
    "application/rss+xml",
    "application/atom+xml",
    "application/rdf+xml",
)
_PROLOGUE = re.compile(rb"(?:\xef\xbb\xbf|\s+|<\?[^>]*>|<!--.*?-->)*+", re.DOTALL)
_SITEMAP_ROOT = re.compile(
    r"(?:<!doctype[^>]*>\s*)?<(?:\w+:)?(?:urlset|sitemapindex|rss|feed|rdf)[\s>/]", re.IGNORECASE
)
_SITEMAP_ANYWHERE = re.compile(rb"<(?:\w+:)?(?:urlset|sitemapindex)[\s>]")
_LIST_OF_URLS = re.compile(r"(?:#.*+\s++)*+https?://")
_HTML_ROOT = re.compile(r"<(?:!doctype\s+html|html)", re.IGNORECASE)
_HTML_START = re.compile(
    r"<(?:!doctype\s+html|html|head|body|title|meta|script|style|iframe|h1|div|font|table|a|b|br|p)[\s>/]",
    re.IGNORECASE,
)
_ROOT_BYTES = 64  # enough to tell the first element
UTF16_MARKS = codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE
_BINARY_SIGNATURES = (b"%PDF-", b"\x89PNG", b"GIF8", b"\xff\xd8\xff", b"PK\x03\x04", b"RIFF", b"\x7fELF")
_CONTROL_BYTES = bytes(set(range(32)) - set(b"\t\n\f\r\x1b"))


def media_type(content_type: str) -> str:
    return content_type.partition(";")[0].partition(",")[0].strip().lower()


def is_worth_a_look(media: str, target: Target) -> bool:
    """Whether to read the first bytes at all."""
    return media in _HTML_TYPES or media in _VAGUE_TYPES or media in _XML_TYPES or _may_be_sitemap(target)


def may_be_pdf(media: str, target: Target) -> bool:
    """Servers also label PDFs as downloads, or as anything at all."""
    is_named = target.url.partition("?")[0].lower().endswith(".pdf")
    is_labelled = media in _HTML_TYPES or media in _VAGUE_TYPES or any(word in media for word in _PDF_WORDS)
    return target.kind == Kind.PAGE and (is_named or is_labelled)


def _may_be_sitemap(target: Target) -> bool:
    return target.kind != Kind.PAGE or target.depth == 0 or "sitemap" in target.url.rpartition("/")[2]


def is_undecided(prefix: bytes) -> bool:
    """Whether comments and the like fill it, so that what follows is yet to be seen."""
    if prefix.startswith((b"<!doctype", b"<!DOCTYPE", b"<html")):
        return False
    rest = _after_prologue(prefix)
    return len(rest) < min(_ROOT_BYTES, len(prefix)) or rest.startswith((b"<!--", b"<?"))


def _after_prologue(content: bytes) -> bytes:
    if content.startswith(UTF16_MARKS):
        content = text_of(content).encode()
    prologue = _PROLOGUE.match(content)
    start = prologue.end() if prologue else 0
    return content[start : start + PREFIX_BYTES]


def outcome_of(media: str, prefix: bytes, target: Target) -> Outcome:
    """STORED, SITEMAP or NOT_HTML."""
    if media == "text/html" and target.kind == Kind.PAGE and prefix[:14].lower() == b"<!doctype html":
        return Outcome.STORED
    text = text_of(_after_prologue(prefix))
    # Scripts print their warnings before the XML.
    if _SITEMAP_ROOT.match(text) or (target.kind != Kind.PAGE and _SITEMAP_ANYWHERE.search(prefix)):
        return Outcome.SITEMAP
    if _LIST_OF_URLS.match(text) and "<" not in text and _may_be_sitemap(target):
        return Outcome.SITEMAP
    if target.kind == Kind.GUESSED_SITEMAP:
        return Outcome.NOT_HTML
    if media in _HTML_TYPES:
        return Outcome.NOT_HTML if _is_binary(prefix[:PREFIX_BYTES]) else Outcome.STORED
    is_html = (
        _HTML_START.match(text) if media in _VAGUE_TYPES else media in _XML_TYPES and _HTML_ROOT.match(text)
    )
    return Outcome.STORED if is_html else Outcome.NOT_HTML


def text_of(content: bytes) -> str:
    """For the formats that are UTF-8 unless a byte-order mark says otherwise."""
    return content.decode("utf-16" if content.startswith(UTF16_MARKS) else "utf-8-sig", "replace")


def is_text(content: bytes) -> bool:
    """Strictly, since a tenth of all compressed bytes are control characters, and text has next to none."""
    prefix = content[:PREFIX_BYTES]
    return prefix.startswith(UTF16_MARKS) or _control_count(prefix) * 100 <= len(prefix)


def _is_binary(prefix: bytes) -> bool:
    if prefix.removeprefix(codecs.BOM_UTF8).lstrip(b"\0 \t\r\n").startswith((b"<", *UTF16_MARKS)):
        return False
    return prefix.startswith(_BINARY_SIGNATURES) or _control_count(prefix) * 20 > len(prefix)


def _control_count(content: bytes) -> int:
    return len(content) - len(content.translate(None, _CONTROL_BYTES))
