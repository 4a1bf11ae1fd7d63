"""What the crawl takes from a page: its vectors, its links, and what it asks of robots."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from analysis.page import native, pdf, routes, shells, urls
from analysis.page.charsets import markup_of
from analysis.page.directives import header_links, refresh_of, robots_rules
from analysis.page.headers import Headers, content_type_of
from analysis.page.limits import Excess, PageLimits, PastLimit
from analysis.page.links import LinkResolver
from analysis.page.page_walk import COLUMNS, Walk
from analysis.page.parsing import Tree, parse

PRODUCT_TOKEN = "pagekin"

_PAGE_RELATIONS = frozenset(
    {"next", "prev", "previous", "first", "last", "up", "start", "index", "contents", "toc", "home"}
    | {"alternate", "canonical", "amphtml"}
)
_FEED_TYPE = re.compile(r"(?:rss|atom)(?![a-z])")
_FORWARDING_SECONDS = 30  # a later refresh reloads a page that people stay on, or ends their login
_SHADOW_ROOT = re.compile(rb"<template(?=[^<>]*\sshadowroot)", re.IGNORECASE)


@dataclass(frozen=True, slots=True)
class PageReading:
    tag_counts: bytes  # the two rows of analysis.page.vector_layout
    structure: bytes
    links: tuple[str, ...] = ()  # distinct, absolute, http or https
    feeds: tuple[str, ...] = ()
    canonical: str | None = None
    noindex: bool = False
    nofollow: bool = False
    shell: bool = False  # scripts, and next to nothing without them
    unusable_links: int = 0
    session_links: int = 0  # links from which a session id was cut
    forwards_to: str | None = None  # by a prompt refresh
    rendered: bool = False

    def count_of(self, tag: str) -> int:
        return _count_of(tag, self.tag_counts)


def read_pages(
    pages: Sequence[tuple[str, bytes, Headers]], limits: PageLimits, agent: str = PRODUCT_TOKEN
) -> list[PageReading | Excess]:
    """Read (url, body, headers) triples together, so that the GIL is given up once for all of them."""
    unreadable: dict[int, Excess] = {}
    decoded = [_decoded(body, headers, place, unreadable) for place, (_, body, headers) in enumerate(pages)]
    walks = native.walk_pages([html for html, _ in decoded], limits)
    for place, excess in unreadable.items():
        walks[place] = excess
    readings: list[PageReading | Excess] = []
    for (url, body, headers), (html, encoding), walk in zip(pages, decoded, walks, strict=True):
        if isinstance(walk, Excess):
            readings.append(walk)
        elif len(walk.hrefs) > limits.max_links:
            readings.append(Excess.TOO_MANY_LINKS)
        else:
            readings.append(_Reader(url, encoding, walk, limits, agent).read(body, html, headers))
    return readings


def _decoded(body: bytes, headers: Headers, place: int, unreadable: dict[int, Excess]) -> tuple[bytes, str]:
    content_type = content_type_of(headers)
    try:
        return (
            (pdf.html_of(body), "utf-8") if pdf.is_pdf(body, content_type) else markup_of(body, content_type)
        )
    except PastLimit as refusal:
        unreadable[place] = refusal.excess
        return b"", "utf-8"


def read_tree(url: str, body: bytes, html: bytes, encoding: str, headers: Headers, tree: Tree) -> PageReading:
    """As `read_pages`, for a page that is already parsed."""
    return _Reader(url, encoding, native.walk_tree(tree), PageLimits(), PRODUCT_TOKEN).read(
        body, html, headers, tree
    )


class _Reader:
    def __init__(self, url: str, encoding: str, walk: Walk, limits: PageLimits, agent: str) -> None:
        self._url = url
        self._walk = walk
        self._limits = limits
        self._agent = agent
        self._notes = list(zip(*[iter(walk.notes)] * 4, strict=True))
        base = next((value for tag, value, _, _ in self._notes if tag == "base"), None)
        self._resolver = LinkResolver(url, base, encoding)
        self._hrefs = walk.hrefs
        self._feeds: list[str] = []
        self._canonicals: list[str] = []
        self._forwards: list[str] = []
        self._directives: set[str] = set()

    def read(self, body: bytes, html: bytes, headers: Headers, tree: Tree | None = None) -> PageReading:
        counts, resolver = self._walk.tag_counts, self._resolver
        for name, value in headers:
            self._read_header(name, value)
        for tag, value, second, third in self._notes:
            self._read_element(tag, value, second, third)
        if _count_of("template", counts) and _SHADOW_ROOT.search(html):
            self._read_inner_markup(_SHADOW_ROOT.sub(b"<div", html))
        links = tuple(dict.fromkeys(filter(None, resolver.resolve_all(list(filter(None, self._hrefs))))))
        rendered = body.startswith(routes.RENDERED_MARK)
        if (rendered or self._limits.follows_routes) and routes.may_have_routes(html):
            tree = tree or parse(html)
            found = (resolver.resolve_route(href) for href, _ in routes.route_links(tree))
            links = tuple(dict.fromkeys([*links, *filter(None, found)]))[: self._limits.max_links]
        may_be_shell = shells.may_be_shell(lambda tag: _count_of(tag, counts), len(links), html)
        return PageReading(
            counts,
            self._walk.structure,
            links,
            unusable_links=resolver.unusable,  # before the feeds and canonical URLs add to the counts
            session_links=resolver.with_session,
            feeds=tuple(filter(None, map(resolver.resolve, self._feeds))),
            canonical=next(filter(None, map(resolver.resolve, self._canonicals)), None),
            forwards_to=resolver.resolve(self._forwards[0]) if self._forwards else None,
            noindex="noindex" in self._directives or "none" in self._directives,
            nofollow="nofollow" in self._directives or "none" in self._directives,
            shell=may_be_shell and shells.is_shell(tree or parse(html)),
            rendered=rendered,
        )

    def _read_header(self, name: str, value: str) -> None:
        if name == "x-robots-tag":
            self._directives.update(robots_rules(value, self._agent))
        elif name == "refresh":
            seconds, target = refresh_of(urls.from_header(value))
            self._refresh(seconds, (target and urls.absolute(target, self._url)) or "")
        elif name == "link":
            for target, given in header_links(urls.from_header(value)):
                # With an anchor, it tells of another resource than this page.
                if not given.get("anchor") and (url := urls.absolute(target, self._url)):
                    self._relate(url, given.get("type", ""), given.get("rel", ""))

    def _read_element(self, tag: str, value: str, second: str, third: str) -> None:
        if tag == "link":
            self._relate(value, second, third)
        elif tag == "meta":
            if second.strip().lower() in ("robots", self._agent):
                self._directives.update(robots_rules(value, self._agent))
            elif third.strip().lower() == "refresh":
                self._refresh(*refresh_of(value))
        elif tag == "iframe":
            self._read_inner_markup(value.encode())
        elif tag != "base" and ("html" in second.lower() or value.lower().endswith((".html", ".htm"))):
            self._hrefs.append(value)

    def _read_inner_markup(self, html: bytes) -> None:
        """Browsers show `srcdoc` and shadow roots, which the parser keeps out of the page's tree."""
        [walk] = native.walk_pages([html], self._limits)
        if isinstance(walk, Walk):
            self._hrefs += walk.hrefs

    def _relate(self, href: str, media_type: str, rel: str) -> None:
        relations, media_type = rel.lower().split(), media_type.lower()
        if "stylesheet" in relations:
            return
        if "sitemap" in relations or ("alternate" in relations and _FEED_TYPE.search(media_type)):
            self._feeds.append(href)
        elif not _PAGE_RELATIONS.isdisjoint(relations) and (not media_type or "html" in media_type):
            self._hrefs.append(href)
            if "canonical" in relations:
                self._canonicals.append(href)

    def _refresh(self, seconds: float, href: str) -> None:
        self._hrefs.append(href)
        if href and seconds <= _FORWARDING_SECONDS:
            self._forwards.append(href)


def _count_of(tag: str, tag_counts: bytes) -> int:
    return memoryview(tag_counts).cast("I")[COLUMNS[tag]]
