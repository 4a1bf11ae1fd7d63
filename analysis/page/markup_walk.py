"""One pass over a page's tree that gathers what it declares, and what an audit needs.

c/markup_walk.c does the same, faster.
"""

from collections.abc import Callable, Iterator
from functools import lru_cache
from typing import NamedTuple, TypeVar

from analysis.page.parsing import Node, Tree

Value = TypeVar("Value")

#: No UTF-8 holds this byte, and no parsed text a NUL.
END_OF_ELEMENT = b"\xff"
_SHORT, _SHORT_KEPT = 500, 4096
_LONG, _LONG_KEPT = 100_000, 64  # such as a <style>
_NOTED = frozenset(
    {"audio", "base", "embed", "frameset", "h1", "iframe", "image", "img", "link"}
    | {"object", "script", "source", "style", "title", "track", "use", "video"}
)


class MarkupWalk(NamedTuple):
    ids: bytes  # a NUL ends each
    fragment_links: bytes  # the hrefs that hold a "#", likewise
    elements: bytes  # each as `Element.unpack` reads it, and then END_OF_ELEMENT
    declarations: bytes  # likewise: each <meta>, <base> and <title>, canonical links and JSON-LD
    has_microdata: bool


class Element(NamedTuple):
    tag: str
    is_hidden: bool  # from screen readers, by itself or an ancestor
    is_drawn: bool  # inside an <svg>
    text: str  # only of a title, a main heading, a style and JSON-LD
    attributes: dict[str, str]  # a data: URL is cut to its scheme, but a <meta> holds words

    @classmethod
    def unpack(cls, packed: bytes) -> "Element":
        tag, hidden, drawn, text, *pairs = packed.decode(errors="replace").split("\0")
        return cls(tag, bool(hidden), bool(drawn), text, dict(zip(pairs[::2], pairs[1::2], strict=True)))


def for_each_element(read: Callable[[Element], Value]) -> Callable[[bytes], list[Value]]:
    """Applies `read` to each of some packed elements. It remembers, since a template's pages repeat most of theirs."""

    def read_packed(packed: bytes) -> Value:
        return read(Element.unpack(packed))

    short, long = lru_cache(_SHORT_KEPT)(read_packed), lru_cache(_LONG_KEPT)(read_packed)
    return lambda elements: [
        (short if len(each) < _SHORT else long if len(each) < _LONG else read_packed)(each)
        for each in elements.split(END_OF_ELEMENT)[:-1]
    ]


def walk_markup(tree: Tree) -> MarkupWalk:
    assert tree.root is not None
    ids, links, elements, declarations = list[str](), list[str](), list[bytes](), list[bytes]()
    pending, has_microdata = [(tree.root, False, False)], False
    while pending:
        node, is_hidden, is_drawn = pending.pop()
        tag, attributes = node.tag or "", {name: value or "" for name, value in node.attributes.items()}
        is_link = tag in ("a", "area")
        is_hidden |= tag == "noscript" or "hidden" in attributes or attributes.get("aria-hidden") == "true"
        is_drawn |= tag == "svg"
        ids += (v for name, v in attributes.items() if v and (name == "id" or (tag, name) == ("a", "name")))
        if is_link and "#" in attributes.get("href", ""):
            links.append(attributes["href"])
        has_microdata |= "itemscope" in attributes
        is_json_ld = tag == "script" and "ld+json" in attributes.get("type", "").lower()
        is_canonical = tag == "link" and "canonical" in attributes.get("rel", "").lower()
        declares = tag in ("meta", "base") or is_json_ld or is_canonical or (tag == "title" and not is_drawn)
        if (is_noted := _is_noted(tag, attributes)) or declares:
            text = "".join(_words(node)) if is_json_ld or tag in ("title", "h1", "style") else ""
            packed = pack_element(node, is_hidden=is_hidden, is_drawn=is_drawn, text=text) + END_OF_ELEMENT
            elements += [packed] * is_noted
            declarations += [packed] * declares
        children = [child for child in node.iter() if child.is_element_node]
        pending += ((child, is_hidden, is_drawn) for child in reversed(children))
    packed_ids, packed_links = ("".join(f"{text}\0" for text in texts).encode() for texts in (ids, links))
    return MarkupWalk(packed_ids, packed_links, b"".join(elements), b"".join(declarations), has_microdata)


def pack_element(node: Node, *, is_hidden: bool = False, is_drawn: bool = False, text: str = "") -> bytes:
    fields = [node.tag or "", "hidden" * is_hidden, "drawn" * is_drawn, text]
    for name, given in node.attributes.items():
        value = given or ""
        fields += name, value[:5] if node.tag != "meta" and value[:5].lower() == "data:" else value
    return "\0".join(fields).encode()


def _is_noted(tag: str, attributes: dict[str, str]) -> bool:
    if tag in _NOTED or "url(" in attributes.get("style", "").lower() or attributes.get("aria-level") == "1":
        return True
    if tag == "meta":
        names = (value.lower() for name, value in attributes.items() if name != "content")
        return "http-equiv" in attributes or any("description" in name for name in names)
    return (tag in ("a", "area") and "rel" in attributes) or (tag == "input" and "src" in attributes)


def _words(element: Node) -> Iterator[str]:
    pending = list(element.iter(include_text=True))[::-1]
    while pending:
        node = pending.pop()
        if node.is_text_node:
            yield node.text_content or ""
        elif node.is_element_node:
            yield " " * (node.tag in ("br", "div", "h1"))
            if node.tag not in ("script", "style", "svg", "h1"):
                pending += list(node.iter(include_text=True))[::-1]
