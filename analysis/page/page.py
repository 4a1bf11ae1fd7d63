"""One page, decoded once and parsed at most once. Every feature reads this."""

import logging
from collections import defaultdict
from collections.abc import Iterable, Sequence
from enum import Enum
from itertools import accumulate
from typing import Any, NamedTuple, Self

from analysis.once import once
from analysis.page import native, pdf, routes
from analysis.page.charsets import markup_of
from analysis.page.headers import Headers, content_type_of
from analysis.page.label_walk import LabelWalk
from analysis.page.layout import Layout, pack_pairs, unpack_pairs
from analysis.page.limits import PastLimit
from analysis.page.links import LinkResolver
from analysis.page.marking import Rules
from analysis.page.markup_walk import Element, MarkupWalk, for_each_element
from analysis.page.parsing import Node, Tree, one_line, parse, tag_ids
from analysis.page.reading import PageReading, read_tree
from analysis.page.structure import Token, unpack_tokens
from analysis.page.structured_data import Item, json_ld, microdata

HEADING_LEVELS = {tag: level for level in range(1, 7) for tag in tag_ids(f"h{level}")}
_LEVEL_BY_TAG = bytes(HEADING_LEVELS.get(tag, 0) for tag in range(max(HEADING_LEVELS) + 1))
# With little text a page may be drawn by scripts, and have its content in <noscript> for crawlers.
_LITTLE_TEXT, _SOME_TEXT = 1000, 200


class PagePart(Enum):
    """What a compiled walk can work out ahead, by the name under which a Page keeps it."""

    LAYOUT = "_plain_layout"
    MARKUP = "markup_walk"  # for all that a page declares, such as its title
    LABELS = "label_walk"
    TOKENS = "packed_tokens"


_WALKS: dict[PagePart, native.TreeWalk[Any]] = {
    PagePart.LAYOUT: native.LAYOUT,
    PagePart.MARKUP: native.MARKUP,
    PagePart.LABELS: native.LABELS,
    PagePart.TOKENS: native.TOKENS,
}
_unpacked = for_each_element(lambda element: element)


class Heading(NamedTuple):
    level: int
    text: str
    start: int  # its lines
    end: int


class Page:
    """Each part is worked out when first asked for. For one thread at a time."""

    def __init__(self, url: str, body: bytes, headers: Iterable[tuple[str, str]] = ()) -> None:
        self.url = url
        self.body = body
        self.headers: Headers = [(name.lower(), value) for name, value in headers]

    @classmethod
    def from_html(cls, html: str, url: str) -> Self:
        """For text that is already decoded, whatever charset its markup names."""
        page = cls(url, html.removeprefix("\ufeff").encode(errors="replace"))
        vars(page)["_decoded"] = page.body, "utf-8"
        vars(page)["is_pdf"] = False
        return page

    @staticmethod
    def read_together(pages: Iterable["Page"], parts: Sequence[PagePart]) -> None:
        """Parse those not yet parsed and work out these parts of them, while other threads have the GIL."""
        unread = [page for page in pages if "tree" not in vars(page)]
        names = ["tree", *(part.value for part in parts)]
        read = native.read_markups([page.markup for page in unread], [_WALKS[part] for part in parts])
        for page, values in zip(unread, read, strict=True):
            vars(page).update(zip(names, values, strict=True))

    @once
    def _decoded(self) -> tuple[bytes, str]:
        if not self.is_pdf:
            return markup_of(self.body, content_type_of(self.headers))
        try:
            return pdf.html_of(self.body, patience=3), "utf-8"  # what a crawl read in time must be read again
        except PastLimit as refusal:
            logging.getLogger("pagekin").warning(
                f"{self.url} cannot be read ({refusal}), and counts as empty."
            )
            return b"", "utf-8"

    @once
    def is_pdf(self) -> bool:
        """If so, its markup is simple HTML made from the file."""
        return pdf.is_pdf(self.body, content_type_of(self.headers))

    @property
    def is_rendered(self) -> bool:
        """If so, a browser has drawn it, and its links to routes lead to pages."""
        return self.body.startswith(routes.RENDERED_MARK)

    @property
    def markup(self) -> bytes:
        """The HTML in UTF-8."""
        return self._decoded[0]

    @property
    def encoding(self) -> str:
        """The encoding that the body is in."""
        return self._decoded[1]

    @once
    def html(self) -> str:
        return self.markup.decode()

    @once
    def tree(self) -> Tree:
        """Shared by all readers, so never change it: `parsing.without` gives a pruned copy."""
        return parse(self.markup)

    def css(self, selector: str) -> list[Node]:
        return self.tree.css(selector)

    @once
    def markup_walk(self) -> MarkupWalk:
        return native.MARKUP.of(self.tree)

    @once
    def label_walk(self) -> LabelWalk:
        return native.LABELS.of(self.tree)

    @once
    def _declared(self) -> defaultdict[str, list[Element]]:
        by_tag = defaultdict(list)
        for element in _unpacked(self.markup_walk.declarations):
            by_tag[element.tag].append(element)
        return by_tag

    @once
    def title(self) -> str:
        return next((one_line(title.text) for title in self._declared["title"]), "")

    @once
    def meta(self) -> dict[str, str]:
        """The first content that is given for each <meta>'s name, http-equiv or property, in lower case."""
        found: dict[str, str] = {}
        for *_, attributes in self._declared["meta"]:
            content = one_line(attributes.get("content", ""))
            for name in (attributes.get("name") or attributes.get("http-equiv"), attributes.get("property")):
                if name and content:
                    found.setdefault(name.strip().lower(), content)
        return found

    @once
    def is_article(self) -> bool:
        """Whether its Open Graph type says so."""
        head = self.tree.head if "og:type" in self.meta else None
        return bool(head and head.css_first('meta[property="og:type"][content=article i]'))

    @once
    def json_ld(self) -> list[Item]:
        return list(json_ld(script.text for script in self._declared["script"]))

    @once
    def microdata(self) -> list[Item]:
        return microdata(self.tree, self.absolute) if self.markup_walk.has_microdata else []

    @once
    def language(self) -> str:
        """As the markup declares it."""
        attributes = self.tree.root.attributes if self.tree.root else {}
        declared = one_line(attributes.get("lang") or attributes.get("xml:lang") or "")
        return declared or self.meta.get("content-language", "")

    @once
    def _resolver(self) -> LinkResolver:
        hrefs = (base.attributes.get("href") for base in self._declared["base"])
        return LinkResolver(self.url, next(filter(None, hrefs), None), self.encoding)

    @property
    def base_url(self) -> str:
        """The address that relative links start from."""
        return self._resolver.base_url

    def resolve(self, href: str) -> str | None:
        """The URL under which a link's target is stored, or None if it is not http or https."""
        return self._resolver.resolve_route(href) if self.is_rendered else self._resolver.resolve(href)

    def resolve_all(self, hrefs: list[str]) -> list[str | None]:
        return self._resolver.resolve_all(hrefs)

    def absolute(self, href: str) -> str | None:
        """A link's address as a browser shows it: of any scheme, with its fragment and every parameter."""
        return self._resolver.absolute(href)

    @once
    def canonical(self) -> str:
        """The URL that a <link> names as the page's own, or ""."""
        links = (link.attributes for link in self._declared["link"])
        hrefs = (link.get("href") for link in links if "canonical" in link["rel"].lower().split())
        return next(filter(None, (self.resolve(href) for href in hrefs if href)), "")

    @property
    def anchors(self) -> list[tuple[str, str]]:
        """Distinct pairs of another page's URL and the text of a visible link to it."""
        return unpack_pairs(self.packed_anchors)

    @once
    def packed_anchors(self) -> bytes:
        packed = self._resolver.anchors(self.layout.packed.links, self.url)
        if not (self.is_rendered and routes.may_have_routes(self.markup)):
            return packed
        found = [(self.resolve(href), one_line(a.text())) for href, a in routes.route_links(self.tree)]
        routed = [(url, text) for url, text in found if url and text and url != self.url]
        return pack_pairs(dict.fromkeys(unpack_pairs(packed) + routed))

    @once
    def reading(self) -> PageReading:
        """What the crawl takes: links, canonical URL, robots directives, tag counts and structure bits."""
        return read_tree(self.url, self.body, self.markup, self.encoding, self.headers, self.tree)

    @once
    def packed_tokens(self) -> bytes:
        return native.TOKENS.of(self.tree)

    @property
    def tokens(self) -> set[Token]:
        """What the structure bits stand for."""
        return unpack_tokens(self.packed_tokens)

    @property
    def layout(self) -> Layout:
        """The lines of text that a browser shows, and the nested boxes that hold them."""
        return self._laid_out[0]

    @once
    def _plain_layout(self) -> Layout:
        return native.LAYOUT.of(self.tree)

    @once
    def _laid_out(self) -> tuple[Layout, bool]:
        """Also whether <noscript> is shown."""
        layout = self._plain_layout
        has_little = all(size < _LITTLE_TEXT for size in accumulate(map(len, layout.lines)))
        if has_little and self.tree.css_first("body noscript"):
            size, fuller = sum(map(len, layout.lines)), native.LAYOUT_WITH_NOSCRIPT.of(self.tree)
            if sum(map(len, fuller.lines)) >= max(size + _SOME_TEXT, 4 * size):
                return fuller, True
        return layout, False

    def lines_of(self, element: Node) -> range | None:
        """Those of the layout that it is on, or None if it is not visible."""
        return self.layout.lines_of(element.mem_id)

    def marked(self, rules: Rules, kept: bytes) -> str:
        """The lines for which `kept` is not 0, with marks for their structure: see marking.py."""
        body = self.tree.body
        if body is None:
            return ""
        marked, size = native.mark(body, rules, kept, noscript=False)
        # Most pages plainly have enough text without <noscript>, and need no layout. A character and its line
        # end take five bytes at most.
        if size < 5 * _LITTLE_TEXT and self._laid_out[1]:
            marked, _ = native.mark(body, rules, kept, noscript=True)
        return marked

    @once
    def headings(self) -> list[Heading]:
        lines, packed = self.layout.lines, self.layout.packed
        if native.ROUTINE:
            return list(
                native.ROUTINE.find_headings(Heading, lines, packed.boxes, packed.pictures, _LEVEL_BY_TAG)
            )
        pictures = set(self.layout.pictures)
        headings = []
        for tag, start, end, _ in self.layout.boxes_of(HEADING_LEVELS):
            text = lines[start]
            if end - start > 1:
                words = [lines[line] for line in range(start, end) if line not in pictures]
                text = " ".join(words or lines[start:end])
            headings.append(Heading(HEADING_LEVELS[tag], text, start, end))
        return headings
