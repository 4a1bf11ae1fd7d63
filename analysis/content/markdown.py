"""A page's main text as Markdown, with its headings, lists, tables, links and code."""

import re
from urllib.parse import quote

from analysis.content.boilerplate import Boilerplate
from analysis.content.main_text import main_lines
from analysis.page import Page
from analysis.page.page import HEADING_LEVELS
from analysis.page.parsing import Node, one_line
from analysis.page.text_walk import BLOCK, DIALOG, KINDS, VERBATIM
from analysis.page.urls import absolute

_DEEPEST = 80  # below this, markup is ignored, so that no page can exhaust the stack
_WIDEST_SPAN = 50
_SPECIAL = re.compile(r"[\\`*\[\]<~]|(?<![^\W_])_|_(?![^\W_])|&(?=#?\w+;)|!$")
_BLOCK_START = re.compile(r"^( *\d*)((?<=\d)[.)](?= |$)|(?<!\d)(?:[#>=|]|[+-](?!\w)))", re.MULTILINE)
_SPACES = re.compile(r"\s+")
_LANGUAGE = re.compile(r"\b(?:language|lang|highlight)-([\w+-]+)", re.ASCII)
_EXPONENT = re.compile(r"[-−+]?\d+(?:\.\d+)?")
_EMPHASIS = {"b": "**", "strong": "**", "i": "*", "em": "*"}
_CODE_TAGS = ("code", "kbd", "samp", "tt")
_BLOCK_KINDS = (BLOCK, DIALOG, VERBATIM)
_NOT_IN_A_CELL = "table table, pre, h1, h2, h3"


def page_as_markdown(page: Page, boilerplate: Boilerplate) -> str:
    body = page.tree.body
    return "\n\n".join(_Writer(page, main_lines(page, boilerplate)).blocks(body, 0)) if body else ""


def text_as_markdown(text: str) -> str:
    """Plain text that a Markdown reader will show as it is."""
    return _BLOCK_START.sub(r"\1\\\2", _escape(re.sub(r"(?m)^[ \t]+", "", text)))


class _Writer:
    def __init__(self, page: Page, kept: list[str]) -> None:
        self._page = page
        self._places = page.places
        self._kept = kept

    def blocks(self, node: Node, depth: int) -> list[str]:
        blocks: list[str] = []
        run: list[str] = []
        for child in self._children(node):
            if child.tag == "br":
                run.append("\n")
            elif child.is_element_node and self._holds_blocks(child):
                blocks += _paragraph(run) + self._block(child, depth + 1)
                run = []
            else:
                run.append(self._inline(child, depth + 1))
        return blocks + _paragraph(run)

    def _children(self, node: Node) -> list[Node]:
        """The visible ones."""
        return [child for child in node.iter(include_text=True) if child.mem_id in self._places]

    def _elements(self, node: Node) -> list[Node]:
        return [child for child in self._children(node) if child.is_element_node]

    def _holds_blocks(self, node: Node) -> bool:
        return any(KINDS.get(inner.tag_id) in _BLOCK_KINDS for inner in node.traverse())

    def _kept_lines(self, node: Node) -> list[str]:
        place = self._places[node.mem_id]
        return [line for line in self._kept[place.start : place.stop] if line]

    def _block(self, node: Node, depth: int) -> list[str]:
        kept, tag = self._kept_lines(node), node.tag
        if not kept or depth > _DEEPEST:
            return [text_as_markdown(line) for line in kept]
        if KINDS.get(node.tag_id) == VERBATIM:
            return [_code_block("\n".join(kept), node)]
        if level := HEADING_LEVELS.get(node.tag_id):
            words = _escape(one_line(" ".join(kept)).removesuffix("¶").strip())
            return ["#" * level + " " + re.sub("#$", r"\\#", words)]
        if tag in ("ul", "ol", "menu", "dir"):
            return self._list(node, depth)
        if tag == "table" and _holds_data(node):
            return self._table(node, depth)
        blocks = self.blocks(node, depth)
        return [_indent("\n\n".join(blocks), "> ", "> ")] if tag == "blockquote" and blocks else blocks

    def _list(self, node: Node, depth: int) -> list[str]:
        # Pages also use lists to lay out whole sections, and wrap items in other elements.
        has_strays = one_line(node.text(deep=False)) or any(
            child.tag != "li" for child in self._elements(node)
        )
        if has_strays or node.css_first("section, h1, h2"):
            return self.blocks(node, depth)
        start = node.attrs.get("start") or ""
        number = int(start) if re.fullmatch(r"[0-9]{1,8}", start) else 1
        items: list[str] = []
        for child in self._elements(node):
            if blocks := self.blocks(child, depth + 1):
                marker = f"{number + len(items)}. " if node.tag == "ol" else "- "
                is_tight = len(blocks) == 2 and blocks[1].startswith(("- ", "1. "))
                items.append(_indent(("\n" if is_tight else "\n\n").join(blocks), marker, " " * len(marker)))
        return ["\n".join(items)] if items else []

    def _table(self, node: Node, depth: int) -> list[str]:
        captions: list[str] = []
        rows: list[list[str]] = []
        for section in self._elements(node):
            if section.tag in ("thead", "tbody", "tfoot"):
                rows += [self._cells(row, depth) for row in self._elements(section)]
            else:
                captions += self.blocks(section, depth + 1)
        rows = [row for row in rows if any(row)]
        if not rows:
            return captions
        width = max(map(len, rows))
        rows[0] += [""] * (width - len(rows[0]))
        rows.insert(1, ["---"] * width)
        return [*captions, "\n".join(f"| {' | '.join(row)} |" for row in rows)]

    def _cells(self, row: Node, depth: int) -> list[str]:
        cells = []
        for cell in self._elements(row):
            text = one_line(" ".join(self.blocks(cell, depth + 3)).replace("\\\n", " "))
            span = cell.attrs.get("colspan") or ""
            blanks = min(int(span), _WIDEST_SPAN) - 1 if re.fullmatch(r"[0-9]{1,4}", span) else 0
            cells += [re.sub(r"\\?\|", r"\|", text), *[""] * blanks]
        return cells

    def _plain(self, node: Node) -> str:
        shown = [each for each in node.traverse(include_text=True) if each.mem_id in self._places]
        return "".join(map(self._words, shown))

    def _words(self, node: Node) -> str:
        if node.is_text_node and self._kept_lines(node):
            return _SPACES.sub(" ", (node.text_content or "").replace("\xad", ""))
        return " " if node.tag == "br" else ""

    def _inline(self, node: Node, depth: int) -> str:
        if node.is_text_node or node.tag == "br":
            return _escape(self._words(node))
        if depth > _DEEPEST:
            return _escape(self._plain(node))
        if node.tag in _CODE_TAGS:
            text = self._plain(node)
            ticks = _ticks_around(text, 1)
            # A space keeps two spans that touch from being read as one run of backticks.
            touches = node.prev is not None and node.prev.tag in _CODE_TAGS
            pad = " " if "`" in text else ""
            return _wrap(text, " " * touches + ticks + pad, pad + ticks)
        text = "".join(self._inline(child, depth + 1) for child in self._children(node))
        if node.tag == "sup" and _EXPONENT.fullmatch(text):  # or 2 to the 48th would read as 248
            return f"^{text}"
        if mark := _EMPHASIS.get(node.tag or ""):
            return _wrap(text, mark, mark)
        href = node.attrs.get("href") if node.tag == "a" else None
        if href and href.startswith("#"):
            return "" if text.strip() in ("¶", "#", "§") else text
        if href and (target := absolute(self._page.absolute(href) or "")):
            address = target + "".join(href.strip().partition("#")[1:])
            return _wrap(text, "[", f"]({quote(address, safe='%/:?#@!$&*+,;=~')})")
        return text


def _holds_data(table: Node) -> bool:
    is_for_layout = table.attrs.get("role") == "presentation" or table.css_first(_NOT_IN_A_CELL)
    if is_for_layout or not table.css_first("tr > * + *"):
        return False
    return bool(table.css_first("tr + tr, th"))


def _escape(text: str) -> str:
    return _SPECIAL.sub(r"\\\g<0>", text)


def _paragraph(run: list[str]) -> list[str]:
    rows = [_BLOCK_START.sub(r"\1\\\2", " ".join(row.split())) for row in "".join(run).split("\n")]
    stretches = "\n".join(rows).strip().split("\n\n")
    return [stretch.strip().replace("\n", "\\\n") for stretch in stretches if stretch.strip()]


def _wrap(text: str, opening: str, closing: str) -> str:
    """Markdown's marks must touch the words, so any spaces move outside them."""
    core = text.strip()
    return text.replace(core, opening + core + closing, 1) if core else text


def _ticks_around(text: str, fewest: int) -> str:
    return "`" * max([fewest, *(len(run) + 1 for run in re.findall("`+", text))])


def _code_block(code: str, node: Node) -> str:
    wrappers = [node.css_first("code"), node, node.parent, node.parent and node.parent.parent]
    named = _LANGUAGE.search(" ".join(each.attrs.get("class") or "" for each in wrappers if each))
    language = named[1] if named and named[1] not in ("default", "none") else ""
    ticks = _ticks_around(code, 3)
    rows = code.replace("\r\n", "\n").replace("\r", "\n").strip("\n")
    return f"{ticks}{language}\n{rows}\n{ticks}"


def _indent(text: str, first: str, rest: str) -> str:
    head, *tail = text.split("\n")
    return "\n".join([first + head, *((rest + row) if row else rest.rstrip() for row in tail)])
