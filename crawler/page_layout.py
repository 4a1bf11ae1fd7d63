"""A page as the lines of text that a browser shows.

Reading every text node from Python is slow. Instead each block is fenced with a character that no parsed
text can hold, lexbor joins all the text at once, and the result is split at the fences. The fences stay in
the tree, so counting them tells which lines an element covers.
"""

import re
from dataclasses import dataclass
from itertools import accumulate, pairwise, repeat
from typing import NamedTuple

from selectolax.lexbor import LexborDocumentOptions, LexborHTMLParser, LexborNode

FENCE = "\0"
_LINK_MARK = "\x01"
_VERBATIM_MARK = "\x02"
_HEADING_MARK = "\x03"

HEADING_TAGS = ("h1", "h2", "h3", "h4", "h5", "h6")
VERBATIM_TAGS = ("pre", "listing", "xmp", "plaintext", "textarea")
BLOCK_TAGS = (
    *("address", "article", "aside", "blockquote", "br", "button", "caption", "center", "dd", "details"),
    *("dialog", "dir", "div", "dl", "dt", "fieldset", "figcaption", "figure", "footer", "form", "header"),
    *("hgroup", "hr", "legend", "li", "main", "menu", "nav", "ol", "option", "p", "search", "section"),
    *("select", "summary", "table", "td", "text", "th", "ul"),
)
_UNSEEN_TAGS = (
    *("audio", "canvas", "datalist", "desc", "iframe", "noembed", "noframes", "rp", "script", "style"),
    *("template", "title", "video"),
)
_MAYBE_HIDDEN = "[hidden], [style], dialog, annotation, annotation-xml, metadata"
_HIDING_STYLE = re.compile(r"(?:^|;)\s*(?:display\s*:\s*none|visibility\s*:\s*(?:hidden|collapse))", re.I)
# A <noscript> shorter than this is a plea to turn scripts on, not a copy of the content.
_NOSCRIPT_CONTENT = 200


def _tag_ids(*tags: str) -> frozenset[int]:
    document = LexborHTMLParser("")
    return frozenset(document.create_node(tag).tag_id for tag in tags)


_BLOCKS = _tag_ids(*BLOCK_TAGS)
_HEADINGS = _tag_ids(*HEADING_TAGS)
_VERBATIM = _tag_ids(*VERBATIM_TAGS)
_UNSEEN = _tag_ids(*_UNSEEN_TAGS)
_LINKS = _tag_ids("a")
_NOSCRIPT = _tag_ids("noscript")
#: The tag ids of the elements that have a fence on each side.
FENCED = _BLOCKS | _HEADINGS | _VERBATIM
_NOTABLE = FENCED | _UNSEEN | _LINKS | _NOSCRIPT


class Heading(NamedTuple):
    level: int
    text: str
    lines: range


@dataclass(frozen=True, slots=True)
class Layout:
    """A parsed page without its hidden parts. `lines` has an entry, often empty, between any two fences."""

    tree: LexborHTMLParser
    title: str
    lines: list[str]
    link_lengths: list[int]  # for each line, the characters of the links that start on it
    links: list[tuple[str, str]]  # href and text
    headings: list[Heading]


def lay_out(html: str) -> Layout:
    """Parse a page and find its visible lines."""
    tree = LexborHTMLParser(html, options=LexborDocumentOptions.WO_EVENTS)
    title = _title(tree)
    body = tree.body
    if body is None:  # a frameset
        return Layout(tree, title, [""], [0], [], [])
    _remove_hidden(body)
    anchors, headings = _fence_blocks(body)
    links = _mark_links(anchors)
    for node in headings:
        node.insert_before(_HEADING_MARK)
    marked = body.text()
    bare = marked.replace(_LINK_MARK, "") if links else marked
    lines = [
        piece and (piece[1:] if piece[0] == _VERBATIM_MARK else " ".join(piece.replace("\xad", "").split()))
        for piece in (bare.replace(_HEADING_MARK, "") if headings else bare).split(FENCE)
    ]
    return Layout(tree, title, lines, _link_lengths(marked, links), links, _place(headings, marked))


def unmarked(text: str) -> str:
    """Text from the tree, without the marks that `lay_out` put there."""
    return text.replace(_LINK_MARK, "").replace(_VERBATIM_MARK, "").replace(_HEADING_MARK, "")


def one_line(text: str) -> str:
    """The text of a fenced element, with single spaces."""
    if not text.isprintable():
        text = unmarked(text).replace(FENCE, " ").replace("\xad", "")
    return " ".join(text.split())


def _title(tree: LexborHTMLParser) -> str:
    title = tree.css_first("title:not(svg title)")
    return one_line(title.text()) if title else ""


def _remove_hidden(body: LexborNode) -> None:
    for node in body.css(_MAYBE_HIDDEN):
        # A hidden body is always waiting for a script to show it.
        if _is_hidden(node) and node.tag != "body":
            node.decompose(recursive=False)


def _is_hidden(node: LexborNode) -> bool:
    attributes = node.attributes
    if "hidden" in attributes:
        return attributes["hidden"] != "until-found"
    if _HIDING_STYLE.search(attributes.get("style") or ""):
        return True
    if node.tag == "dialog":
        return "open" not in attributes
    return node.tag in ("annotation", "annotation-xml", "metadata")


def _fence_blocks(body: LexborNode) -> tuple[list[LexborNode], list[LexborNode]]:
    """Fence the blocks and remove what is never shown. Returns the links and headings that remain."""
    anchors, headings, unseen, noscripts, verbatim = [], [], [], [], []
    for node in [node for node in body.traverse() if node.tag_id in _NOTABLE]:
        kind = node.tag_id
        if kind in _LINKS:
            anchors.append(node)
        elif kind in _UNSEEN:
            unseen.append(node)
        elif kind in _NOSCRIPT:
            noscripts.append(node)
        else:
            node.insert_before(b"\0")
            node.insert_after(b"\0")
            if kind in _HEADINGS:
                headings.append(node)
            elif kind in _VERBATIM:
                verbatim.append(node)
    took_markup = _remove(unseen)
    if noscripts and not _is_the_content(noscripts, body):
        took_markup |= _remove(noscripts)
    if took_markup:
        anchors, headings = body.css("a"), body.css(", ".join(HEADING_TAGS))
    for node in verbatim:
        _keep_spacing(node)
    return anchors, headings


def _remove(nodes: list[LexborNode]) -> bool:
    """Take the nodes out of the tree, and tell whether links or headings may have gone with them."""
    for node in nodes:
        node.decompose(recursive=False)
    return any(next(node.iter(), None) is not None for node in nodes)


def _is_the_content(noscripts: list[LexborNode], body: LexborNode) -> bool:
    """Some script-drawn sites put the whole page in <noscript>, for crawlers."""
    inside = sum(len(one_line(node.text())) for node in noscripts)
    return inside >= _NOSCRIPT_CONTENT and 2 * inside > len(one_line(body.text()))


def _keep_spacing(node: LexborNode) -> None:
    """Make a <pre> one verbatim line, whatever markup breaks its rows."""
    if node.prev is None or node.prev.text_content != FENCE:  # it is inside another
        return
    text = node.text()
    if FENCE in text:
        _fences_to_newlines(node)
    if one_line(text):
        node.insert_before(_VERBATIM_MARK)


def _fences_to_newlines(node: LexborNode) -> None:
    row_open = False
    for child in list(node.traverse(include_text=True)):
        piece = child.text_content
        if piece == FENCE:
            ends_row = row_open or (child.next is not None and child.next.tag == "br")
            child.replace_with("\n" if ends_row else "")
            row_open = False
        elif piece:
            row_open = not piece.endswith("\n")


def _mark_links(anchors: list[LexborNode]) -> list[tuple[str, str]]:
    links = []
    for node in anchors:
        href = node.attrs.get("href")
        if href is None:
            continue
        text = node.text()
        if not (text.isascii() and text.isalnum()):
            text = one_line(text) or _image_text(node)
        links.append((href, text))
        # Links that touch are the items of a menu which a style sheet spaces out, not one word.
        before = node.prev
        node.insert_before(b" \x01" if before is not None and before.tag_id in _LINKS else b"\x01")
    return links


def _image_text(link: LexborNode) -> str:
    image = link.css_first("img[alt]")
    return one_line(image.attrs.get("alt") or "") if image else ""


def _link_lengths(marked: str, links: list[tuple[str, str]]) -> list[int]:
    pieces = marked.split(FENCE)
    if marked.count(_LINK_MARK) != len(links):  # the page itself holds our mark
        return [0] * len(pieces)
    ends = [0, *accumulate([len(text) for _, text in links])]
    counts = accumulate(map(str.count, pieces, repeat(_LINK_MARK)), initial=0)
    return [ends[last] - ends[first] for first, last in pairwise(counts)]


def _place(headings: list[LexborNode], marked: str) -> list[Heading]:
    stretches = marked.split(_HEADING_MARK)[:-1]
    if len(stretches) != len(headings):  # the page itself holds our mark
        return []
    placed = []
    for node, line in zip(headings, accumulate(map(str.count, stretches, repeat(FENCE))), strict=True):
        inner = node.text()
        if text := one_line(inner):
            placed.append(
                Heading(int((node.tag or "h1")[1]), text, range(line, line + inner.count(FENCE) + 1))
            )
    return placed
