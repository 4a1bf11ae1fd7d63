"""From a page's marked text to its blocks."""

import re
from dataclasses import dataclass, field

from analysis.content.blocks import Block, Cell, Code, Container, Heading, Listing, Paragraph, Rule
from analysis.content.grids import RowGroup, Spanning, table_of
from analysis.content.markdown_spans import Spans
from analysis.page import Page, marking
from analysis.page.marking import CONTAINER, NODE, PICTURE, RECORD, RULE, RUN, SERIES, STYLE, rules_for
from analysis.page.parsing import Node

_IMAGE = marking.Rule(PICTURE, "img", ("data-src", "data-lazy-src", "data-original", "src", "srcset"))
_RULES = {
    "b strong dt": marking.Rule(STYLE, "strong"),
    "i em": marking.Rule(STYLE, "em"),
    "del s strike": marking.Rule(STYLE, "del"),
    "code kbd samp tt": marking.Rule(STYLE, "code"),
    "a": marking.Rule(STYLE, "a", ("href",)),
    "math script": marking.Rule(STYLE, "math", (NODE,)),
    "ruby": marking.Rule(STYLE, "ruby", (NODE,)),
    **{f"h{level}": marking.Rule(CONTAINER, f"h{level}") for level in range(1, 7)},
    **{tag: marking.Rule(CONTAINER, tag) for tag in ("blockquote", "section", "thead")},
    "listing plaintext pre textarea xmp": marking.Rule(CONTAINER, "pre", (NODE,)),
    "ul menu dir": marking.Rule(CONTAINER, "ul"),
    "ol": marking.Rule(SERIES, "ol", ("start", NODE)),
    "li": marking.Rule(CONTAINER, "li", ("value",)),
    "table": marking.Rule(CONTAINER, "table", ("role",)),
    "tbody tfoot": marking.Rule(CONTAINER, "tbody"),
    "tr": marking.Rule(SERIES, "tr"),
    **{tag: marking.Rule(CONTAINER, tag, ("colspan", "rowspan")) for tag in ("td", "th")},
    "hr": marking.Rule(RULE, "hr"),
}
TEXT_RULES, IMAGE_RULES = rules_for(_RULES), rules_for(_RULES | {"img": _IMAGE})

_DEEPEST = 9  # of lists and quotations: Markdown parsers drop what is nested much deeper
_DEEPEST_TABLE = 12
_NUMBER = re.compile(r"\s*\+?([0-9]{1,8})(?![0-9])")
_C1_CONTROLS = re.compile("[\x7f-\x9f]")
_LANGUAGE = re.compile(
    r"(?:\b(?:language-|highlight-(?:source-)?|brush: ?|sourceCode )|(?P<near>\blang-|\bhljs ))(?P<name>[\w+#-]+)",
    re.ASCII,
)
_NO_LANGUAGE = ("default", "none", "plain", "undefined", "nohighlight", "hljs", "container", "wrapper")
#: These are believed also where nothing says that a language is being named.
_WELL_KNOWN = frozenset(
    re.findall(
        r"\w+",
        "bash c cpp csharp css go html java javascript js json kotlin perl php python ruby rust sh shell sql swift "
        "typescript xml yaml",
    )
)
_WRAPPERS = 7  # as many as stand around a <pre> in a table with line numbers


def blocks_of(page: Page, kept: bytes, spans: Spans, *, images: bool) -> list[Block]:
    """`kept` has a byte for each line of the page's layout, which is 0 if the line is not wanted."""
    marked = page.marked(IMAGE_RULES if images else TEXT_RULES, kept)
    if "\x7f" in marked or not marked.isascii():
        marked = _C1_CONTROLS.sub("", marked)
    reader = _Reader(spans)
    for record in marked.split(RECORD)[1:]:
        if record == ">":
            reader.close()
        elif record[0] == "<":
            reader.open(*record[1:].split("\t"))
        else:
            line, _, run = record.partition(RUN)
            reader.add(int(line), run)
    while reader.blocks and isinstance(reader.blocks[-1], Rule):
        reader.blocks.pop()
    return reader.blocks


@dataclass(slots=True)
class _Element:
    """One that is open."""

    name: str
    values: tuple[str, ...]
    start: int  # of its blocks
    within: tuple[Container, ...]  # for its blocks
    #: The innermost list, in which `last_item` is the latest item so far.
    listing: Listing | None = None
    last_item: Container | None = None


@dataclass(slots=True)
class _Reader:
    spans: Spans
    blocks: list[Block] = field(default_factory=list)
    elements: list[_Element] = field(default_factory=lambda: [_Element("body", (), 0, ())])
    tables: list[list[RowGroup]] = field(default_factory=list)

    def add(self, line: int, run: str) -> None:
        element = self.elements[-1]
        if element.name == "pre":
            if run.strip():
                code = run.replace("\r\n", "\n").replace("\r", "\n").strip("\n").rstrip()
                node = self.spans.node("listing, plaintext, pre, textarea, xmp", element.values[0])
                self.blocks.append(Code(line, element.within, code, _language_of(node)))
        elif text := self.spans.markdown(run).strip():
            self.blocks.append(Paragraph(line, element.within, run, text))

    def open(self, name: str, *values: str) -> None:
        parent = self.elements[-1]
        element = _Element(name, values, len(self.blocks), parent.within)
        self.elements.append(element)
        container = None
        if name == "li":
            container = parent.last_item = self._item(parent, values[0])
        elif name == "blockquote":
            container = Container()
        elif name in ("ul", "ol"):
            element.listing = Listing(is_ordered=name == "ol")
            # A list that stands directly in another belongs to the item before it.
            container = parent.last_item if parent.name in ("ul", "ol") else None
        elif name in ("section", "h1", "h2"):
            for outer in element.within:
                if outer.listing and not outer.listing.is_ordered:
                    outer.listing.is_layout = True
        elif name == "table":
            self.tables.append([])
        elif name in ("thead", "tbody") and parent.name == "table":
            self.tables[-1].append(RowGroup(is_head=name == "thead"))
        elif name == "tr" and self._is_in("table", 3):
            self.tables[-1][-1].rows.append([])
        elif name == "hr" and self.blocks and not isinstance(self.blocks[-1], Rule) and not self.tables:
            self.blocks.append(Rule(self.blocks[-1].line, element.within))
        if container and len(element.within) < _DEEPEST:
            element.within += (container,)

    def close(self) -> None:
        element = self.elements[-1]
        name, values = element.name, element.values
        if name in ("td", "th") and self._is_in("table", 4) and len(self.tables) <= _DEEPEST_TABLE:
            group = self.tables[-1][-1]
            cell = Cell(self.blocks[element.start :], is_header=name == "th" or group.is_head)
            group.rows[-1].append(Spanning(cell, _number(values[0], 1), _number(values[1], 1)))
        elif name == "table":
            self._close_table(element)
        elif name[1:].isdigit():
            self._close_heading(element)
        self.elements.pop()

    def _is_in(self, name: str, place: int) -> bool:
        """Inside <svg> and <math>, the parser lets a table's parts stand anywhere."""
        names = [element.name for element in self.elements[-place:]]
        return (
            len(names) == place and names[0] == name and names[1] in ("thead", "tbody") and names[2] == "tr"
        )

    def _item(self, parent: _Element, value: str) -> Container:
        parent.listing = parent.listing or Listing()
        if parent.name != "ol":
            return Container(parent.listing)
        start, node = parent.values[0], self.spans.node("ol", parent.values[1])
        step = -1 if "reversed" in node.attrs else 1
        if parent.last_item:
            number = parent.last_item.number + step
        else:
            number = _number(start, 1 if step > 0 else sum(child.tag == "li" for child in node.iter()))
        return Container(parent.listing, _number(value, max(number, 0)))

    def _close_table(self, element: _Element) -> None:
        groups = self.tables.pop()
        if element.values[0] not in ("presentation", "none") and (table := table_of(groups, element.within)):
            in_cells = {id(block) for row in table.rows for cell in row for block in cell.blocks}
            captions = [block for block in self.blocks[element.start :] if id(block) not in in_cells]
            self.blocks[element.start :] = [*captions, table]

    def _close_heading(self, element: _Element) -> None:
        """Its first paragraphs become the heading. One that is never closed may hold a good deal more."""
        parts: list[Paragraph] = []
        for block in self.blocks[element.start :]:
            if type(block) is not Paragraph or block.within != element.within:
                break
            parts.append(block)
        if parts:
            run, text = " ".join(part.run for part in parts), " ".join(part.text for part in parts)
            run, text = run.replace("\n", " "), text.replace("\n", " ")
            heading = Heading(parts[0].line, element.within, run, text, int(element.name[1]))
            self.blocks[element.start : element.start + len(parts)] = [heading]


def _number(value: str, default: int) -> int:
    return int(found[1]) if value and (found := _NUMBER.match(value)) else default


def _language_of(pre: Node) -> str:
    """As highlighters name it, on the <pre>, its <code> or a wrapper."""
    nodes = [pre.css_first("code") or pre, pre]
    while len(nodes) < 2 + _WRAPPERS and (parent := nodes[-1].parent) and parent.tag not in ("body", "html"):
        nodes.append(parent)
    for distance, node in enumerate(nodes):
        attributes = node.attributes
        named = attributes.get("data-language") or attributes.get("data-lang")
        classes = f"lang-{named}" if named and distance < 4 else attributes.get("class") or ""
        for found in _LANGUAGE.finditer(classes):
            if found["name"].lower() not in _NO_LANGUAGE and (distance < 4 or not found["near"]):
                return found["name"]
    words = " ".join(node.attrs.get(name) or "" for node in nodes[:2] for name in ("class", "lang"))
    return next((word for word in words.lower().split() if word in _WELL_KNOWN), "")
