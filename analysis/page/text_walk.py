"""Walk a parsed page and lay out its visible text in lines, as a browser without style sheets would.

c/text_walk.c does the same many times faster, and a property test holds both to one output.
"""

import re
from typing import NamedTuple

from analysis.page.layout import Draft, Layout
from analysis.page.parsing import Node, tag_ids
from analysis.page.spelling import spelling_of

#: What an element does to the text. The numbers are the same in c/text_walk.c.
INLINE, BLOCK, BREAK, VERBATIM, LINK, IMAGE, UNSEEN, DIALOG, NOSCRIPT, STRUCK, SPELLED, SCRIPT = range(12)
_TAGS_OF_KIND = {
    BLOCK: """address article aside blockquote body button caption center dd details dir div dl dt fieldset
        figcaption figure footer form h1 h2 h3 h4 h5 h6 header hgroup hr legend li main menu nav ol option p
        search section select summary svg table td th tr ul""",
    BREAK: "br",
    VERBATIM: "listing plaintext pre textarea xmp",
    LINK: "a",
    IMAGE: "img",
    UNSEEN: """annotation-xml audio canvas datalist desc iframe noembed noframes rp rt rtc selectedcontent
        style template title video""",
    DIALOG: "dialog",
    NOSCRIPT: "noscript",
    STRUCK: "del s strike",
    SPELLED: "math sub sup",
    SCRIPT: "script",
}
KINDS = {tag: kind for kind, tags in _TAGS_OF_KIND.items() for tag in tag_ids(tags)}

#: A link within a page that has only one of these as its text marks a heading's address.
PERMALINK_SIGNS = ("¶", "#", "§", "🔗", "⚓", "◆", "\u200b", "\uf0c1")
#: Digits in an element with one of these classes number the lines of code beside them.
LINE_NUMBER_CLASSES = (
    *("lineno", "linenos", "linenodiv", "line-number", "linenumber", "line_number", "line_numbers"),
    *("ln", "lnt", "blob-num", "hljs-ln-numbers", "rouge-gutter", "crayon-num"),
)
#: An image with one of these in its class is part of a sentence.
WORD_IMAGE_CLASSES = ("math", "latex", "formula", "emoji", "smil")

_NAMING = ("role", "class", "id", "itemprop", "aria-hidden")
_MOST_INLINES = 6
_NEAREST = 3
_SPACES = re.compile("[ \t\n\f\r\xa0]+")
_BLANK = " \t\n\f\r"
_NUMBERS = re.compile("[0-9][0-9 \t\n\f\r]*")
_HIDING_STYLES = (";display:none", ";visibility:hidden", ";visibility:collapse")


class _Open(NamedTuple):
    node: Node
    kind: int
    line: int
    on_new_line: bool
    box: int
    piece: int
    closing: str


class Walker:
    def __init__(self, *, noscript: bool, pictures: bool = False) -> None:
        self.result = Draft([], [], [], [], [], [], [], [], [])
        self._noscript = noscript
        self._pictures = pictures
        self._stack: list[_Open] = []
        self._pieces: list[str] = []
        self._inlines: list[str] = []
        self._line_start = 0
        self._linked = 0
        self._space = False
        self._gap = False  # a space, unless punctuation is beside it
        self._verbatim = 0
        self._links = 0
        self._after_link = False
        self._after_formula = False

    def walk(self, body: Node) -> Layout:
        # A hidden body is always waiting for a script to show it.
        children = [body.iter(include_text=True) if self._enter(body, BLOCK) else iter(())]
        while children:
            node = next(children[-1], None)
            if node is None:
                children.pop()
                self._leave(self._stack.pop())
            elif node.is_text_node:
                self._add_text(node)
            elif node.is_element_node and (kind := self._kind_of(node)) != UNSEEN:
                children.append(node.iter(include_text=True) if self._enter(node, kind) else iter(()))
        return Layout.of(self.result)

    def _kind_of(self, node: Node) -> int:
        kind, attributes = KINDS.get(node.tag_id, INLINE), node.attributes
        style = ";" + re.sub(f"[{_BLANK}]", "", attributes.get("style") or "").lower()
        # React streams the late parts of a page as <div hidden id="S:1">, and shows them on arrival.
        is_streamed = (attributes.get("id") or "").startswith("S:")
        is_hidden = attributes.get("hidden", "until-found") != "until-found" and not is_streamed
        # A formula often comes twice, once to be read and once to be looked at.
        is_copy = self._after_formula and (kind == SCRIPT or attributes.get("aria-hidden") == "true")
        is_copy |= attributes.get("class") == "MathJax_Preview"
        if is_hidden or is_copy or any(hiding in style for hiding in _HIDING_STYLES):
            return UNSEEN
        if kind == DIALOG:
            return BLOCK if "open" in attributes else UNSEEN
        if kind == NOSCRIPT:
            return INLINE if self._noscript else UNSEEN
        if kind == SCRIPT:
            return SPELLED if (attributes.get("type") or "").startswith("math/tex") else UNSEEN
        if kind == INLINE and "line-through" in style:
            return STRUCK
        return INLINE if kind == LINK and not attributes.get("href") else kind

    def _enter(self, node: Node, kind: int) -> bool:
        """Returns whether its children are to be walked."""
        attributes = node.attributes
        if kind == BREAK and self._verbatim:
            self._pieces.append("\n")
        elif kind in (BLOCK, BREAK, VERBATIM):
            self._end_line()
            self._verbatim += kind == VERBATIM
        elif kind == LINK:
            # Links that touch are the items of a menu which a style sheet spaces out, not one word.
            self._space |= self._after_link
            self._links += 1
        self._gap |= kind == STRUCK
        self._after_link = False
        if kind not in (BLOCK, VERBATIM) and len(self._inlines) < _MOST_INLINES:
            self._inlines.append(f"<{node.tag} {attributes.get('class') or ''} ")
        lines, boxes = len(self.result.lines), len(self.result.boxes)
        if target := attributes.get("id") or (attributes.get("name") if node.tag == "a" else None):
            self.result.targets.append((lines, target))
        before, closing, is_whole = spelling_of(node, self._touched()) if kind == SPELLED else ("", "", False)
        self._stack.append(_Open(node, kind, lines, self._on_new_line(), boxes, len(self._pieces), closing))
        if kind == IMAGE and self._pictures:
            self._add_picture(attributes.get("alt") or "", attributes.get("class") or "")
        self._gap |= is_whole
        self._add_words(before)
        self._gap |= is_whole
        self._after_formula |= is_whole
        return not is_whole

    def _leave(self, opened: _Open) -> None:
        node, kind = opened.node, opened.kind
        self._add_words(opened.closing)
        if kind == VERBATIM and self._verbatim == 1:
            self._end_verbatim()
        elif kind in (BLOCK, VERBATIM):
            self._end_line()
        elif kind == LINK:
            self._links -= 1
            if text := _SPACES.sub(" ", "".join(self._pieces[opened.piece :])).strip(" "):
                self.result.links.append(((node.attributes["href"] or "").partition("#")[0], text))
        self._gap |= kind == STRUCK
        self._verbatim -= kind == VERBATIM
        self._after_link = kind == LINK
        end = len(self.result.lines)
        self.result.places.append((node.mem_id, opened.line, end + (not self._on_new_line())))
        if end > opened.line and opened.on_new_line and self._on_new_line():
            self.result.boxes.append((node.tag_id, opened.line, end, opened.box))
            self.result.names.append("\t".join(node.attributes.get(name) or "" for name in _NAMING))

    def _add_picture(self, alt: str, classes: str) -> None:
        """One that begins a line gets the line to itself."""
        stands_alone = self._on_new_line() and not any(word in classes for word in WORD_IMAGE_CLASSES)
        if self._verbatim or not alt:
            return
        self._gap = True
        self._add_words(alt)
        self._gap = True
        if stands_alone and not self._on_new_line():
            self.result.pictures.append(len(self.result.lines))
            self._add_line()

    def _add_text(self, node: Node) -> None:
        text = node.text_content or ""
        self._after_link = False
        if not self._is_ornament(text.replace("\xa0", " ").strip(_BLANK)):
            self._add_words(text)

    def _is_ornament(self, text: str) -> bool:
        nearest = self._stack[-_NEAREST:]
        if text in PERMALINK_SIGNS:
            return any(each.kind == LINK and "#" in (each.node.attrs.get("href") or "") for each in nearest)
        if not _NUMBERS.fullmatch(text):
            return False
        classes = re.split(f"[{_BLANK}]", " ".join(each.node.attrs.get("class") or "" for each in nearest))
        return any(name in LINE_NUMBER_CLASSES for name in classes)

    def _add_words(self, text: str) -> None:
        if not self._verbatim:
            spaced = _SPACES.sub(" ", text.replace("\xad", ""))
            text = spaced.strip(" ")
            self._space |= spaced.startswith(" ")
            if text and not self._on_new_line():
                is_apart = self._gap and text[0] not in ".,;:!?)]" and self._pieces[-1][-1] not in "(["
                text = " " * (self._space or is_apart) + text
            if text:
                self._space = spaced.endswith(" ")
        if text:
            self._pieces.append(text)
            self._linked += len(text) if self._links else 0
            self._gap = self._after_formula = False

    def _touched(self) -> str:
        """The character that the next word would touch. All that are not ASCII count as a letter."""
        last = "" if self._on_new_line() or (self._space and not self._verbatim) else self._pieces[-1][-1]
        return last.strip(_BLANK) if last.isascii() else "x"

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
        self.result.inlines.append("".join(self._inlines))
        self._pieces.append("\n")
        self._line_start, self._linked, self._inlines = len(self._pieces), 0, []
        self._after_formula = False
