"""A page as the lines of text that a browser shows, and the nested boxes that hold them."""

from collections.abc import Callable
from dataclasses import dataclass
from types import ModuleType
from typing import NamedTuple

from selectolax.lexbor import LexborDocumentOptions, LexborHTMLParser, LexborNode

from analysis.page.compiled_routines import lexbor_addresses, load_routine
from analysis.page.text_walk import INLINE, KINDS, TextWalk, Walker, tag_ids

PROSE = 80  # a line with this many characters outside links is a sentence, not a label
HEADING_LEVELS = {tag: level for level in range(1, 7) for tag in tag_ids(f"h{level}")}

_FUNCTIONS = (
    *("node_first_child_noi", "node_next_noi", "node_type_noi", "node_tag_id_noi", "node_text_content"),
    *("element_first_attribute_noi", "element_next_attribute_noi", "attr_qualified_name", "attr_value_noi"),
)
# With less text than this a page may be drawn by scripts, and have its content in <noscript> for crawlers.
_NEXT_TO_NOTHING = 200


def _load() -> ModuleType | None:
    routine, addresses = (
        load_routine("_text_walk"),
        lexbor_addresses(f"lxb_dom_{name}" for name in _FUNCTIONS),
    )
    if routine is None or addresses is None:
        return None
    kinds = bytes(KINDS.get(tag, INLINE) for tag in range(max(KINDS) + 1))
    routine.configure(addresses, kinds)
    return routine


ROUTINE = _load()


class Heading(NamedTuple):
    level: int
    text: str
    start: int  # its lines
    end: int


@dataclass(frozen=True, slots=True)
class Layout:
    tree: LexborHTMLParser
    title: str
    walk: TextWalk
    headings: list[Heading]


def walk_text(body: LexborNode, noscript: bool) -> TextWalk:
    """With the compiled routine where it was built and can reach lexbor, and in Python elsewhere."""
    if ROUTINE is None:
        return Walker(noscript=noscript).walk(body)
    return TextWalk(*ROUTINE.walk(body.mem_id, noscript))


def lay_out(html: str, walk_body: Callable[[LexborNode, bool], TextWalk] = walk_text) -> Layout:
    """Parse a page and find its visible lines. The last call of `walk_body` is the one that counts."""
    tree = LexborHTMLParser(html, options=LexborDocumentOptions.WO_EVENTS)
    title = tree.css_first("title:not(svg title)")
    walk = TextWalk([], [], [], [], [])
    if body := tree.body:  # a frameset has none
        walk = walk_body(body, False)
        if _size(walk) < _NEXT_TO_NOTHING and body.css_first("noscript"):
            walk = walk_body(body, _size(walk_body(body, True)) >= _size(walk) + _NEXT_TO_NOTHING)
    headings = [
        Heading(HEADING_LEVELS[tag], " ".join(walk.lines[start:end]), start, end)
        for tag, start, end, _ in walk.boxes
        if tag in HEADING_LEVELS
    ]
    return Layout(tree, one_line(title.text()) if title else "", walk, headings)


def one_line(text: str) -> str:
    return " ".join(text.split())


def _size(walk: TextWalk) -> int:
    return sum(map(len, walk.lines))
