"""Whether a page's Markdown, read by markdown-it-py, gives back the same words in the same structure.

Both the page and the HTML that the parser makes are read here, from each word's ancestors, and by none of the
code that writes Markdown.
"""

import re
from dataclasses import dataclass, replace
from itertools import zip_longest
from urllib.parse import unquote

from markdown_it import MarkdownIt

from analysis.content.markdown import Document, Style
from analysis.page import Page
from analysis.page.parsing import Node
from analysis.page.text_walk import BLOCK, BREAK, STRUCK, VERBATIM, Walker

PARSER = MarkdownIt("commonmark").enable(["table", "strikethrough"])
PARSER.normalizeLink = lambda address: address

_STYLES = {
    **dict.fromkeys(("b", "strong", "dt"), "strong"),
    **dict.fromkeys(("i", "em"), "em"),
    **dict.fromkeys(("del", "s", "strike"), "del"),
    **dict.fromkeys(("code", "kbd", "samp", "tt"), "code"),
}
_LISTS = ("ul", "ol", "menu", "dir")
_HEADINGS = ("h1", "h2", "h3", "h4", "h5", "h6")
_NOT_IN_A_HEADING = "li, table, blockquote, pre, textarea, hr, " + ", ".join(
    f":is({', '.join(_HEADINGS)}) {h}" for h in _HEADINGS
)
_IGNORED = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\x7f-\x9f$]")  # a formula gets dollars around it
_TAG = re.compile(r"⟦\d+⟧")
_DEEPEST = 9
GLUED, SPACE, LINE = range(3)


@dataclass(frozen=True)
class Setting:
    """What an element's ancestors make of its text. None where anything will do."""

    styles: frozenset[str] | None = frozenset()
    link: str | None = ""
    heading: str | None = ""
    is_code_block: bool = False
    containers: tuple[tuple[str, int], ...] = ()  # each list item's and quotation's kind and identity
    cell: Node | None = None


@dataclass
class Word:
    text: str
    gap: int
    setting: Setting


class _Reading(Walker):
    def __init__(self, page: Page, kept: bytes | None) -> None:
        super().__init__(noscript=page._laid_out[1], pictures=True)
        self.words: list[Word] = []
        self._page, self._kept, self._settings, self._break = page, kept, [Setting()], LINE
        if page.tree.body:
            self.walk(page.tree.body)

    def _enter(self, node, kind):
        self._settings.append(self._settings[-1] if self._verbatim else self._setting_of(node, kind))
        if kind in (BLOCK, BREAK, VERBATIM) and not self._verbatim:
            self._break = LINE
        return super()._enter(node, kind)

    def _leave(self, opened):
        start = self._line_start
        super()._leave(opened)
        if opened.kind == VERBATIM and not self._verbatim:
            code = _IGNORED.sub("", "".join(self._pieces[start:])).replace("\r\n", "\n").replace("\r", "\n")
            if code.strip() and self._is_kept(len(self.result.lines) - 1):
                self.words.append(Word(code.strip("\n").rstrip(), LINE, self._settings[-1]))
        if opened.kind in (BLOCK, VERBATIM):
            self._break = LINE
        self._settings.pop()

    def _add_words(self, text):
        count, on_new_line = len(self._pieces), self._on_new_line()
        super()._add_words(text)
        if self._verbatim or len(self._pieces) == count or not self._is_kept(len(self.result.lines)):
            return
        self._break = max(self._break, SPACE * on_new_line)
        for part in re.findall(r"\s+|\S+", _IGNORED.sub("", self._pieces[-1])):
            if part.isspace():
                self._break = max(self._break, SPACE)
            else:
                self.words.append(Word(part, self._break, self._settings[-1]))
                self._break = GLUED

    def _is_kept(self, line: int) -> bool:
        return self._kept is None or bool(self._kept[line])

    def _setting_of(self, node: Node, kind: int) -> Setting:
        setting, tag = self._settings[-1], "del" if kind == STRUCK else node.tag
        if kind == VERBATIM:
            return replace(setting, styles=None, link=None, heading=None, is_code_block=True)
        if tag in ("math", "script"):
            return replace(setting, styles=None)
        if tag in _STYLES and setting.styles is not None and "code" not in setting.styles:
            return replace(setting, styles=setting.styles | {_STYLES[tag]})
        if tag == "a":
            is_nested = any(each.node.tag == "a" for each in self._stack)
            return replace(setting, link=None if is_nested else self._link(node.attrs.get("href") or ""))
        if tag in _HEADINGS:
            is_plain = setting.heading == "" and not node.css_first(_NOT_IN_A_HEADING)
            return replace(setting, heading=tag if is_plain else None)
        if tag in ("td", "th"):
            return replace(setting, cell=node)
        return replace(setting, containers=setting.containers + self._container(node))

    def _link(self, href: str) -> str:
        address = "" if href.strip() in ("", "#") else self._page.absolute(href.strip()) or href.strip()
        is_followed = address.startswith(("http:", "https:", "ftp:", "mailto:", "tel:", "#"))
        return unquote(re.sub(r"(?<=://)[^/]*@", "", address, count=1)) if is_followed else ""

    def _container(self, node: Node) -> tuple[tuple[str, int], ...]:
        if node.tag == "blockquote":
            return (("quote", node.mem_id),)
        if node.tag in _LISTS:
            outer = [each.node.tag for each in self._stack if each.node.tag in (*_LISTS, "li")]
            return (("unknown", node.mem_id),) if outer and outer[-1] != "li" else ()
        if node.tag != "li":
            return ()
        lists = [each.node for each in self._stack if each.node.tag in _LISTS]
        is_plain = lists and lists[-1].mem_id == node.parent.mem_id
        is_plain = is_plain and not lists[-1].css_first("section, h1, h2")
        return (("unknown" if not is_plain else "ol" if lists[-1].tag == "ol" else "ul", node.mem_id),)


class _LiteralReading(_Reading):
    """Without the spaces that the layout puts between links and around struck text, which would hide a fault."""

    def _enter(self, node, kind):
        self._after_link = False
        return super()._enter(node, kind)

    def _add_words(self, text):
        self._gap = False
        super()._add_words(text)


def difference(page: Page, kept: bytes | None = None) -> str | None:
    """The first thing that the Markdown of these lines (by default, of all) changes or loses."""
    page = _prepared(page)
    markdown = Document(page, kept or b"\1" * len(page.layout.lines), Style()).markdown()
    parsed = Page.from_html(f"<body>{PARSER.render(markdown)}", page.url)
    said, read = _Reading(page, kept).words, _without_repeats(_LiteralReading(parsed, None).words)
    places, last = _Places(), None
    for at, (one, other) in enumerate(zip_longest(*_cut_alike(said, read))):
        fault = "words" if not (one and other) else _fault(one, other, last) or places.fault(one, other)
        if fault:
            return f"{fault}: at word {at}, {one} became {other}"
        last = one, other
    return None


def _prepared(page: Page) -> Page:
    """Ruby's readings are left out, and a cell that spans is tagged, so that its repeats can be told."""
    if not page.tree.css_first("rt, [rowspan], [colspan]"):
        return page
    page = Page.from_html(page.html, page.url)
    for reading in page.css("rt"):
        reading.inner_html = ""
    cells = page.css(":is(td, th):is([rowspan], [colspan])")
    inside = {node.mem_id: node for cell in cells for node in cell.traverse(include_text=True)}
    for number, node in enumerate(inside.values()):
        if node.is_text_node and node.text_content.strip() and node.parent.tag not in ("script", "style"):
            node.insert_before(f"⟦{number}⟧")
        elif node.tag == "img":
            node.attrs["alt"] = f"⟦{number}⟧{node.attrs.get('alt') or ''}"
        elif node.tag == "math":
            node.insert_before(f"⟦{number}⟧")
    return page


def _without_repeats(words: list[Word]) -> list[Word]:
    first_cells: dict[str, int] = {}
    texts: dict[int, str] = {}
    for word in words:
        if word.setting.cell:
            texts[word.setting.cell.mem_id] = texts.get(word.setting.cell.mem_id, "") + word.text
    repeats = {
        cell for cell, text in texts.items() if _TAG.search(text) and _is_repeat(first_cells, text, cell)
    }
    return [
        w
        for w in words
        if not (w.setting.cell and w.setting.cell.mem_id in repeats and _in_pipes(w.setting.cell))
    ]


def _is_repeat(first_cells: dict[str, int], text: str, cell: int) -> bool:
    return first_cells.setdefault(text, cell) != cell


def _in_pipes(cell: Node) -> bool:
    return cell.parent.parent.parent.first_child.next.tag == "thead"


def _cut_alike(*sides: list[Word]) -> tuple[list[Word], list[Word]]:
    """Elements cut words in different places on the two sides, so each is cut wherever the other is."""
    ones, others = ([*reversed(side)] for side in sides)
    cut: tuple[list[Word], list[Word]] = [], []
    while ones and others:
        size = min(len(ones[-1].text), len(others[-1].text))
        for side, out in zip((ones, others), cut, strict=True):
            word = side.pop()
            if len(word.text) > size and not word.setting.is_code_block:
                side.append(Word(word.text[size:], GLUED, word.setting))
                word = replace(word, text=word.text[:size])
            out.append(word)
    return cut[0] + ones[::-1], cut[1] + others[::-1]


def _fault(one: Word, other: Word, last: tuple[Word, Word] | None) -> str | None:
    was, now = one.setting, other.setting
    if one.text != other.text:
        return "words"
    if one.gap != other.gap and not (was.heading != "" and min(one.gap, other.gap) == SPACE):
        return "spacing"
    for name in ("styles", "link", "heading", "is_code_block"):
        if getattr(was, name) not in (None, getattr(now, name)):
            return name
    if _is_known(was):
        if [kind for kind, _ in was.containers] != [kind for kind, _ in now.containers]:
            return "lists and quotations"
        if last and _is_known(last[0].setting) and _shared(last[0], one) != _shared(last[1], other):
            return "items"
    return None


def _is_known(setting: Setting) -> bool:
    """Lists that are malformed, very deep, or only lay out sections have no one right form."""
    return len(setting.containers) <= _DEEPEST and all(kind != "unknown" for kind, _ in setting.containers)


def _shared(one: Word, other: Word) -> int:
    return len(set(one.setting.containers) & set(other.setting.containers))


class _Places:
    """Two cells share a row or a column after the round trip if and only if they did before it."""

    def __init__(self) -> None:
        self._places: dict[int, tuple[int, int, int]] = {}
        self._is_data: dict[int, bool] = {}
        self._became: dict[tuple[object, ...], int] = {}

    def fault(self, one: Word, other: Word) -> str | None:
        was, now = one.setting.cell, other.setting.cell
        if not was or was.parent.tag != "tr":
            return "table" if now and not was else None
        table, *before = self._place(was)
        if not self._is_data[table]:
            return None
        if not now:
            return "table"
        _, *after = self._place(now)
        for axis, (old, new) in enumerate(zip(before, after, strict=True)):
            if self._became.setdefault((table, axis, old), new) != new:
                return "cell"
            if self._became.setdefault((table, axis, "from", new), old) != old:
                return "cell"
        return None

    def _place(self, cell: Node) -> tuple[int, int, int]:
        if cell.mem_id not in self._places:
            self._read(cell.parent.parent.parent)
        return self._places.get(cell.mem_id, (0, 0, 0))

    def _read(self, table: Node) -> None:
        number, filled = 0, []
        for group in table.iter():
            taken = set()
            for row in filter(_is_shown, group.iter()):
                column = 0
                for cell in (each for each in row.iter() if each.tag in ("td", "th") and _is_shown(each)):
                    while (number, column) in taken:
                        column += 1
                    self._places[cell.mem_id] = table.mem_id, number, column
                    rows, columns = _span(cell, "rowspan") or 500, _span(cell, "colspan") or 1
                    taken |= {(number + down, column + on) for down in range(rows) for on in range(columns)}
                    filled += [cell.tag] if cell.text().strip() else []
                number += 1
        is_layout = table.attrs.get("role") in ("presentation", "none") or table.css_first("h1")
        self._is_data[0], self._is_data[table.mem_id] = False, not is_layout and {"th", "td"} <= set(filled)


def _is_shown(node: Node) -> bool:
    if not node.is_element_node:
        return False
    return "hidden" not in node.attrs and "display:none" not in (node.attrs.get("style") or "").replace(
        " ", ""
    )


def _span(cell: Node, name: str) -> int:
    found = re.match(r"\s*(\d{1,3})", cell.attrs.get(name) or "")
    return int(found[1]) if found else 1
