"""What the crawl takes from a page: its vectors, its links, and what it asks of robots."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import lru_cache

from can_ada import URL
from selectolax.lexbor import LexborHTMLParser

from analysis.page import urls, xhtml
from analysis.page.charsets import as_utf8
from analysis.page.compiled_walk import walk_pages
from analysis.page.headers import Headers, content_type_of
from analysis.page.limits import Excess, PageLimits, PastLimit
from analysis.page.page_walk import COLUMNS, Walk
from analysis.page.plain_links import plain_targets

PRODUCT_TOKEN = "pagekin"

_PAGE_RELATIONS = frozenset(
    {"next", "prev", "previous", "first", "last", "up", "start", "index", "contents", "toc", "home"}
    | {"alternate", "canonical", "amphtml"}
)
_REFRESH = re.compile(r"""\s*[\d.]+\s*[;,\s]\s*(?:url\s*=\s*)?(?:"([^"]*)|'([^']*)|(.*))""", re.I | re.S)
_LINK_HEADER = re.compile(r"""<([^>]*)>[^<]*?;\s*rel\s*=\s*(?:"([^"]*)"|([^\s;,]*))""", re.IGNORECASE)
_ADDRESSED = re.compile(r"\s*(?!unavailable_after|max-)([\w-]+)\s*:(.*)", re.IGNORECASE)
_SHADOW_ROOT = re.compile(rb"<template(?=[^<>]*\sshadowroot)", re.IGNORECASE)
_LINKS_KNOWN = 400
_SHELL_MAX_CHARACTERS = 100
_SHELL_MAX_LINKS = 3


@dataclass(slots=True)
class PageReading:
    tag_counts: bytes  # the two rows of analysis.page.vector_layout
    structure: bytes
    links: list[str] = field(default_factory=list)  # distinct, absolute, http or https
    feeds: list[str] = field(default_factory=list)
    canonical: str | None = None
    noindex: bool = False
    nofollow: bool = False
    shell: bool = False  # scripts, and next to nothing without them
    unusable_links: int = 0
    session_links: int = 0  # links from which a session id was cut

    def count_of(self, tag: str) -> int:
        return memoryview(self.tag_counts).cast("I")[COLUMNS[tag]]


def markup_of(body: bytes, content_type: str) -> tuple[bytes, str]:
    """A body as UTF-8 for the HTML parser, and the encoding that it came in."""
    markup, encoding = as_utf8(body, content_type)
    return xhtml.as_html(markup, content_type), encoding


def read_page(url: str, body: bytes, content_type: str = "") -> PageReading:
    """Read one page outside a crawl. Raises PastLimit if it breaks a default limit."""
    [reading] = read_pages([(url, body, [("content-type", content_type)])], PageLimits())
    if isinstance(reading, Excess):
        raise PastLimit(reading)
    return reading


def read_pages(
    pages: Sequence[tuple[str, bytes, Headers]], limits: PageLimits, agent: str = PRODUCT_TOKEN
) -> list[PageReading | Excess]:
    """Read (url, body, headers) triples together, so that the GIL is given up once for all of them."""
    decoded = [markup_of(body, content_type_of(headers)) for _, body, headers in pages]
    walks = walk_pages([html for html, _ in decoded], limits)
    readings: list[PageReading | Excess] = []
    for (url, _, headers), (html, encoding), walk in zip(pages, decoded, walks, strict=True):
        if isinstance(walk, Excess):
            readings.append(walk)
        elif len(walk.hrefs) > limits.max_links:
            readings.append(Excess.TOO_MANY_LINKS)
        else:
            readings.append(_Reader(url, encoding, agent, limits, walk).read(html, headers))
    return readings


class _Reader:
    def __init__(self, url: str, encoding: str, agent: str, limits: PageLimits, walk: Walk) -> None:
        self._url = self._base = url
        self._encoding = encoding
        self._agent = agent
        self._limits = limits
        self._notes = walk.notes
        self._hrefs = walk.hrefs
        self._reading = PageReading(walk.tag_counts, walk.structure)

    def read(self, html: bytes, headers: Headers) -> PageReading:
        reading = self._reading
        notes = list(zip(*[iter(self._notes)] * 4, strict=True))
        if base := next((value for tag, value, _, _ in notes if tag == "base"), None):
            self._base = urls.absolute(base, self._url) or self._url
        for name, value in headers:
            self._read_header(name, value)
        for tag, value, second, third in notes:
            self._read_element(tag, value, second, third)
        if reading.count_of("template") and _SHADOW_ROOT.search(html):
            self._read_inner_markup(_SHADOW_ROOT.sub(b"<div", html))
        reading.links = list(dict.fromkeys(self._resolved()))
        if len(reading.links) <= _SHELL_MAX_LINKS and reading.count_of("script"):
            reading.shell = _is_shell(html)
        return reading

    def _read_header(self, name: str, value: str) -> None:
        if name == "x-robots-tag":
            addressed = _ADDRESSED.match(value)
            if not addressed or addressed[1].lower() == self._agent:
                self._obey(addressed[2] if addressed else value)
        elif name == "refresh":
            self._hrefs.append(urls.absolute(_refresh_target(urls.from_header(value)), self._url) or "")
        elif name == "link":
            for target, quoted, bare in _LINK_HEADER.findall(urls.from_header(value)):
                self._relate(urls.absolute(target, self._url) or "", "", quoted or bare)

    def _read_element(self, tag: str, value: str, second: str, third: str) -> None:
        if tag == "link":
            self._relate(value, second, third)
        elif tag == "meta":
            if second.strip().lower() in ("robots", self._agent):
                self._obey(value)
            elif third.strip().lower() == "refresh":
                self._hrefs.append(_refresh_target(value))
        elif tag == "iframe":
            self._read_inner_markup(value.encode())
        elif tag != "base" and ("html" in second.lower() or value.lower().endswith((".html", ".htm"))):
            self._hrefs.append(value)

    def _read_inner_markup(self, html: bytes) -> None:
        """Browsers show `srcdoc` and shadow roots, which the parser keeps out of the page's tree."""
        [walk] = walk_pages([html], self._limits)
        if isinstance(walk, Walk):
            self._hrefs += walk.hrefs

    def _relate(self, href: str, media_type: str, rel: str) -> None:
        relations = rel.lower().split()
        if "stylesheet" in relations:
            return
        if "sitemap" in relations or ("alternate" in relations and re.search("rss|atom", media_type)):
            self._reading.feeds += filter(None, [urls.resolve(href, self._base)])
        elif not _PAGE_RELATIONS.isdisjoint(relations) and (not media_type or "html" in media_type.lower()):
            self._hrefs.append(href)
            if "canonical" in relations and not self._reading.canonical:
                self._reading.canonical = urls.resolve(href, self._base)

    def _obey(self, directives: str) -> None:
        words = re.split(r"[\s,;]+", re.sub(r":\s*", ":", directives.lower()))
        self._reading.noindex |= "noindex" in words or "none" in words
        self._reading.nofollow |= "nofollow" in words or "none" in words

    def _resolved(self) -> Iterator[str]:
        base, hrefs = urls.parse(self._base), list(filter(None, self._hrefs))
        known = _links_known_in(self._base.partition("?")[0].rpartition("/")[0])
        pairs = zip(hrefs, plain_targets(hrefs, base), strict=True)
        return filter(
            None, [url or known.get(href) or self._resolve(href, base, known) for href, url in pairs]
        )

    def _resolve(self, href: str, base: URL | None, known: dict[str, str]) -> str | None:
        is_legacy = not (href.isascii() or self._encoding.startswith("utf"))
        parsed = urls.parse(urls.with_query_in(self._encoding, href) if is_legacy else href, base)
        if parsed is None:
            self._reading.unusable_links += 1
            return None
        url = urls.web_address(parsed)
        if url and ("?" in url or ";" in url or "(S(" in url):
            sessionless = urls.without_session(url)
            self._reading.session_links += sessionless != url
            return urls.without_tracking(sessionless)
        # A link that names no path at all, such as "http:", depends on the page and not only on its folder.
        if url and url != self._base.partition("?")[0] and len(known) < _LINKS_KNOWN and len(href) < 200:
            known[href] = url
        return url


@lru_cache(maxsize=256)
def _links_known_in(folder: str) -> dict[str, str]:
    """Where links have led from a folder's other pages, whose menus repeat."""
    return {}


def _refresh_target(content: str) -> str:
    found = _REFRESH.match(content)
    return found[found.lastindex or 0] if found else ""


def _is_shell(html: bytes) -> bool:
    tree = LexborHTMLParser(html)
    scripts = [node for node in tree.css("script") if "json" not in (node.attrs.get("type") or "")]
    if tree.body is None or not scripts:
        return False
    mount_point = tree.css_first("body [id]:empty, body app-root, body noscript") is not None
    tree.strip_tags(["script", "style", "noscript", "template"])
    text = " ".join(tree.body.text(separator=" ").split())
    if mount_point:
        return len(text) < _SHELL_MAX_CHARACTERS
    return text.lower().rstrip(".… ") in ("", "loading") and tree.css_first("img, video, iframe") is None
