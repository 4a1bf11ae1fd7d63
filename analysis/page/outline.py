"""A page's layout as far as its markup tells: its regions, and the blocks of its content in order.

Style sheets are not stored, so this goes by elements, roles and the usual class names.
"""

import re
from dataclasses import dataclass, field
from itertools import groupby, islice

from analysis.page import Page
from analysis.page.parsing import Node, without
from analysis.page.vector_layout import TEXT_TAGS

_MOST_BLOCKS = 40
_MOST_CHILDREN = 300
_MOST_STEPS = 2000
_DEEPEST = 40
_UNSEEN = ["script", "style", "noscript", "template", "svg", "dialog"]
_REGION_TAGS = {"header": "header", "nav": "nav", "aside": "side", "footer": "footer"}
_REGION_NAMES = {
    "footer": re.compile(r"footer|contentinfo|colophon|\b(?:foot|legal|copyright)\b"),
    "side": re.compile(r"side-?(?:bar|nav)|complementary|\b(?:aside|rail)\b"),
    "nav": re.compile(r"\bnav|nav\b|menu|breadcrumb|\btabs\b"),
    "header": re.compile(r"header|masthead|banner|top-?bar|\blogo\b"),
}
_BLOCK_TAGS = {
    "h1": "title",
    **dict.fromkeys(("h2", "h3", "h4", "h5", "h6"), "heading"),
    **dict.fromkeys(("p", "blockquote", "address"), "text"),
    **dict.fromkeys(("img", "picture", "canvas"), "image"),
    **dict.fromkeys(("video", "iframe", "embed", "object", "frame"), "video"),
    **dict.fromkeys(("input", "select", "textarea"), "form"),
    **dict.fromkeys(("ul", "ol", "dl"), "list"),
    "pre": "code",
}


@dataclass(frozen=True)
class Block:
    #: title, heading, text, links, list, code, table, image, video, form, cards or rows.
    kind: str
    #: Its characters if it is text or links; else its lines, items or rows.
    count: int = 1
    columns: int = 1


@dataclass
class Outline:
    #: Of header, nav, left, right and footer.
    regions: set[str] = field(default_factory=set)
    blocks: list[Block] = field(default_factory=list)


def outline_of(page: Page) -> Outline:
    tree = without(page.tree, *_UNSEEN)
    root = tree.body or tree.root
    return _Reader(root).outline if root else Outline()


class _Reader:
    def __init__(self, root: Node) -> None:
        self.outline = Outline()
        self._characters = _length(root)
        self._steps = 0
        self._read_children(root, 0, in_content=False)

    def _read_children(self, parent: Node, depth: int, *, in_content: bool) -> None:
        children = list(islice(filter(_is_shown, parent.iter(include_text=True)), _MOST_CHILDREN))
        for signature, group in groupby(children, _signature):
            run = list(group)
            if not signature:
                self._add_running_text(run)
            elif _are_items(run):
                self._add(Block("cards" if run[0].css_first("img") else "rows", len(run)))
            else:
                for node in run:
                    self._read(node, depth, in_content=in_content)

    def _read(self, node: Node, depth: int, *, in_content: bool) -> None:
        self._steps += 1
        if self._steps > _MOST_STEPS or self._took_as_region(node, in_content=in_content):
            return
        if len(self.outline.blocks) >= _MOST_BLOCKS:
            if depth > 5 or node.tag in _BLOCK_TAGS:  # only a side or a footer is still of interest
                return
        elif block := _block_of(node):
            self._add(block)
            return
        if depth < _DEEPEST:
            self._read_children(node, depth + 1, in_content=in_content or node.tag in ("main", "article"))

    def _took_as_region(self, node: Node, *, in_content: bool) -> bool:
        region = _region_of(node)
        begun = any(map(_is_content, self.outline.blocks))
        if not region or (region != "side" and (in_content or (begun and region != "footer"))):
            return False
        if node.css_first("main, article, [role=main]") or _length(node) > max(0.7 * self._characters, 600):
            return False  # a wrapper that is merely named for what it holds
        if region == "header" and node.tag != "header" and self.outline.regions and node.css_first("h1, h2"):
            return False
        if region == "footer" and not self.outline.blocks:
            return False
        if region == "header" and node.css_first("nav"):
            self.outline.regions.add("nav")
        if region in ("header", "nav"):
            self.outline.blocks.clear()  # notices and skip links above the masthead
        self.outline.regions.add(("right" if begun else "left") if region == "side" else region)
        return True

    def _add_running_text(self, run: list[Node]) -> None:
        if characters := sum(map(_length, run)):
            linked = sum(_length(node) for node in run if node.tag == "a")
            self._add(Block("links" if linked > 0.6 * characters else "text", characters))

    def _add(self, block: Block) -> None:
        blocks = self.outline.blocks
        if blocks and blocks[-1].kind == block.kind and block.kind in ("form", "image", "links"):
            blocks[-1] = Block(block.kind, blocks[-1].count + block.count)
        elif len(blocks) < _MOST_BLOCKS:
            blocks.append(block)


def _is_shown(node: Node) -> bool:
    if node.is_text_node:
        return bool(node.text().strip())
    if not node.is_element_node:
        return False
    attributes = node.attributes
    styled_away = "display:none" in (attributes.get("style") or "").replace(" ", "")
    return not (styled_away or "hidden" in attributes or attributes.get("type") == "hidden")


def _signature(node: Node) -> str:
    """Empty for running text."""
    if node.is_text_node or (node.tag in TEXT_TAGS and not node.css_first("img, div, p, table, h1, h2, h3")):
        return ""
    return " ".join([node.tag or "", *(node.attributes.get("class") or "").split()[:1]])


def _are_items(run: list[Node]) -> bool:
    """Like siblings, each short and with parts of its own: products, posts or results."""
    first = run[0]
    if len(run) < 3 or first.tag in _BLOCK_TAGS or first.tag in ("tr", "td", "table"):
        return False
    is_named = first.tag in ("article", "figure", "a") or "class" in first.attributes
    return is_named and len(list(first.iter())) > 1 and all(_length(node) < 1500 for node in run[:3])


def _region_of(node: Node) -> str | None:
    if node.tag in _REGION_TAGS:
        return _REGION_TAGS[node.tag]
    if node.tag not in ("div", "section", "table", "td", "ul"):
        return None
    names = " ".join(node.attributes.get(name) or "" for name in ("role", "id", "class"))[:300].lower()
    return next((region for region, words in _REGION_NAMES.items() if words.search(names)), None)


def _block_of(node: Node) -> Block | None:
    """None for a container."""
    kind = _BLOCK_TAGS.get(node.tag or "")
    if node.tag == "table":
        return _table(node)
    if kind == "list":
        items = list(islice(node.iter(), 20))
        if not items or (len(items) < 3 and _length(node) > 400):
            return None
        return Block("cards" if items[0].css_first("img") else "list", len(items))
    if kind == "text":
        return Block(kind, length) if (length := _length(node)) else None
    if kind == "code":
        return Block(kind, node.text().strip().count("\n") + 1)
    if kind == "image" and re.fullmatch(r"[0-3]?[0-9]", node.attributes.get("width") or ""):
        return None  # an icon
    return Block(kind) if kind else None


def _table(node: Node) -> Block | None:
    """None for a table that lays out the page."""
    rows = node.css("tr")
    if not rows or len(node.css("table")) > 1 or node.css_first("h1, h2"):
        return None
    columns = max(len(list(row.iter())) for row in rows[:10])
    return Block("table", len(rows), columns) if len(rows) > 1 and columns > 1 else None


def _length(node: Node) -> int:
    return len(node.text(strip=True))


def _is_content(block: Block) -> bool:
    """As against a notice, a logo or a few links above the masthead."""
    return block.kind in ("title", "heading") or block.count > (200 if block.kind in ("text", "links") else 2)
