"""Walk a parsed page and lay out its visible text in lines, as a browser without style sheets would.

c/text_walk.c does the same many times faster, and a property test holds both to one output.
"""

import re
from typing import NamedTuple

from analysis.page.parsing import Node, tag_ids

#: What an element does to the text. The numbers are the same in c/text_walk.c.
INLINE, BLOCK, BREAK, VERBATIM, LINK, IMAGE, UNSEEN, DIALOG, NOSCRIPT = range(9)
_TAGS_OF_KIND = {
    BLOCK: """address article aside blockquote body button caption center dd details dir div dl dt fieldset
        figcaption figure footer form h1 h2 h3 h4 h5 h6 header hgroup hr legend li main menu nav ol option p
        search section select summary svg table td th ul""",
    BREAK: "br",
    VERBATIM: "listing plaintext pre textarea xmp",
    LINK: "a",
    IMAGE: "img",
    UNSEEN: """annotation-xml audio canvas datalist desc iframe noembed noframes rp script selectedcontent
        style template title video""",
    DIALOG: "dialog",
    NOSCRIPT: "noscript",
}
KINDS = {tag: kind for kind, tags in _TAGS_OF_KIND.items() for tag in tag_ids(tags)}

_SPACES = re.compile("[ \t\n\f\r\xa0]+")
_BLANK = " \t\n\f\r"
_HIDING_STYLES = (";display:none", ";visibility:hidden", ";visibility:collapse")


class Layout(NamedTuple):
    """A box is an element that covers whole lines. Boxes are listed as they end, so <body> comes last."""

    lines: list[str]  # none is empty
    link_lengths: list[int]  # for each line, its characters inside links
    links: list[tuple[str, str]]  # of the links that have a text: the href without its fragment, and the text
    boxes: list[tuple[int, int, int, int]]  # tag id, first line, the line after its last, first box inside it
    names: list[str]  # for each box, its role, class and id, with a tab after each of the first two


class _Open(NamedTuple):
    node: Node
    kind: int
    line: int
    on_new_line: bool
    box: int
    piece: int


class Walker:
    """Besides its result, it can tell where each node went."""

    def __init__(self, *, noscript: bool) -> None:
        self.result = Layout([], [], [], [], [])
        #: By `mem_id`, the lines of each visible text node and element.
        self.places: dict[int, range] = {}
        self._noscript = noscript
        self._pieces: list[str] = []
        self._line_start = 0
        self._linked = 0
        self._space = False
        self._verbatim = 0
        self._links = 0
        self._image_text = ""
        self._after_link = False

    def walk(self, body: Node) -> Layout:
        # A hidden body is always waiting for a script to show it.
        stack = [(self._enter(body, BLOCK), body.iter(include_text=True))]
        while stack:
            node = next(stack[-1][1], None)
            if node is None:
                self._leave(stack.pop()[0])
            elif node.is_text_node:
                self._add_text(node)
            elif node.is_element_node and (kind := self._kind_of(node)) != UNSEEN:
                stack.append((self._enter(node, kind), node.iter(include_text=True)))
        return self.result

    def _kind_of(self, node: Node) -> int:
        kind, attributes = KINDS.get(node.tag_id, INLINE), node.attributes
        style = ";" + re.sub(f"[{_BLANK}]", "", attributes.get("style") or "").lower()
        # React streams the late parts of a page as <div hidden id="S:1">, and shows them on arrival.
        is_streamed = (attributes.get("id") or "").startswith("S:")
        is_hidden = attributes.get("hidden", "until-found") != "until-found" and not is_streamed
        if is_hidden or any(hiding in style for hiding in _HIDING_STYLES):
            return UNSEEN
        if kind == DIALOG:
            return BLOCK if "open" in attributes else UNSEEN
        if kind == NOSCRIPT:
            return INLINE if self._noscript else UNSEEN
        return INLINE if kind == LINK and not attributes.get("href") else kind

    def _enter(self, node: Node, kind: int) -> _Open:
        if kind == BREAK and self._verbatim:
            self._pieces.append("\n")
        elif kind in (BLOCK, BREAK, VERBATIM):
            self._end_line()
            self._verbatim += kind == VERBATIM
        elif kind == LINK:
            # Links that touch are the items of a menu which a style sheet spaces out, not one word.
            self._space |= self._after_link
            self._links += 1
            self._image_text = ""
        elif kind == IMAGE and self._links and not self._image_text:
            self._image_text = node.attributes.get("alt") or ""
        self._after_link = False
        lines, boxes = len(self.result.lines), len(self.result.boxes)
        return _Open(node, kind, lines, self._on_new_line(), boxes, len(self._pieces))

    def _leave(self, opened: _Open) -> None:
        node, kind = opened.node, opened.kind
        if kind == VERBATIM and self._verbatim == 1:
            self._end_verbatim()
        elif kind in (BLOCK, VERBATIM):
            self._end_line()
        elif kind == LINK:
            self._links -= 1
            text = _SPACES.sub(" ", "".join(self._pieces[opened.piece :])).strip(" ")
            text = text or _SPACES.sub(" ", self._image_text).strip(" ")
            if text:
                self.result.links.append(((node.attributes["href"] or "").partition("#")[0], text))
        self._verbatim -= kind == VERBATIM
        self._after_link = kind == LINK
        end = len(self.result.lines)
        self.places[node.mem_id] = range(opened.line, end + (not self._on_new_line()))
        if end > opened.line and opened.on_new_line and self._on_new_line():
            self.result.boxes.append((node.tag_id, opened.line, end, opened.box))
            self.result.names.append("\t".join(node.attributes.get(n) or "" for n in ("role", "class", "id")))

    def _add_text(self, node: Node) -> None:
        text = node.text_content or ""
        self._after_link = False
        line = len(self.result.lines)
        self.places[node.mem_id] = range(line, line + 1)
        if not self._verbatim:
            spaced = _SPACES.sub(" ", text.replace("\xad", ""))
            text = spaced.strip(" ")
            self._space |= spaced.startswith(" ")
            if text:
                text = " " + text if self._space and not self._on_new_line() else text
                self._space = spaced.endswith(" ")
        if text:
            self._pieces.append(text)
            self._linked += len(text) if self._links else 0

    def _on_new_line(self) -> bool:
        return self._line_start == len(self._pieces)

    def _end_line(self) -> None:
        if self._on_new_line():
            return
        if not self._verbatim:
            self._add_line()
        elif not self._pieces[-1].endswith("\n"):
            self._pieces.append("\n")

    def _end_verbatim(self) -> None:
        if "".join(self._pieces[self._line_start :]).strip(_BLANK):
            self._add_line()
        else:
            self._line_start, self._linked = len(self._pieces), 0

    def _add_line(self) -> None:
        self.result.lines.append("".join(self._pieces[self._line_start :]))
        self.result.link_lengths.append(self._linked)
        self._pieces.append("\n")
        self._line_start, self._linked = len(self._pieces), 0
