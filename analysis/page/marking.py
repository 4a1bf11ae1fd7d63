"""Chosen lines of a page's text, with marks for the elements that give them structure.

The marks are made in the walk that lays the text out, so the words are always those of the plain text. The result
is one string, since a Python object for each element would cost more than the parse. c/marking.c is the fast twin.

`RECORD` comes before each record, which is one of these:
- `<`, and a mark: a container opens;
- `>`: the innermost container closes;
- a line's number, `RUN`, and a run of text. A line end in it is a <br>, unless the container is preformatted.
  A span opens with a mark between two `SPAN`s, and closes with two `SPAN`s, always on the same line.

A mark is a name and some attributes' values, with tabs between them. The page's own control codes are left out.
"""

from typing import NamedTuple

from analysis.page.parsing import Node, tag_ids
from analysis.page.text_walk import BLOCK, BREAK, STRUCK, VERBATIM, Walker, _Open

RECORD, SPAN, RUN = "\0", "\1", "\2"
#: The roles of marks; the numbers are the same in c/marking.c. An element without chosen text gets no mark,
#: unless it is a PICTURE or a RULE among chosen lines, or a child of a SERIES, where places count.
STYLE, PICTURE, CONTAINER, SERIES, RULE = range(5)
#: Stands for an attribute whose value is the element's `mem_id`.
NODE = ""


class Rule(NamedTuple):
    role: int
    name: str
    attributes: tuple[str, ...] = ()


#: By tag id. No tag has the id 0, where the rule for struck text stands: a style can strike any element.
Rules = tuple[Rule | None, ...]


def rules_for(by_tags: dict[str, Rule]) -> Rules:
    by_id = {tag: rule for tags, rule in by_tags.items() for tag in tag_ids(tags)}
    return tuple(map(by_id.get, [*tag_ids("del"), *range(1, max(by_id) + 1)]))


_NO_CONTROLS = dict.fromkeys({*range(32)} - {*b"\t\n\r"})
_NO_CONTROLS_OR_TABS = dict.fromkeys(range(32))


class _Mark(NamedTuple):
    depth: int
    rule: Rule
    text: str


class Marker(Walker):
    """`kept` has a byte for each line of the layout, which is 0 if the line is not wanted."""

    def __init__(self, rules: Rules, kept: bytes, *, noscript: bool) -> None:
        super().__init__(noscript=noscript, pictures=True)
        self._rules = rules
        self._kept = kept
        self._out: list[str] = []
        self._taken = 0  # of the pieces
        self._containers: list[_Mark] = []
        self._spans: list[_Mark] = []
        self._open_containers = self._open_spans = 0
        self._in_run = self._after_break = False

    def mark(self, body: Node) -> tuple[str, int]:
        self.walk(body)
        return "".join(self._out), len("".join(self._pieces).encode())

    def _enter(self, node: Node, kind: int) -> bool:
        if not self._verbatim:
            self._take_text()
            if kind in (BLOCK, VERBATIM) or (kind == BREAK and self._after_break):
                self._end_run()
            elif kind == BREAK:
                self._close_spans(0)
                self._after_break = self._in_run
            tag = 0 if kind == STRUCK else node.tag_id
            if tag < len(self._rules) and (rule := self._rules[tag]):
                self._push(node, rule)
        return super()._enter(node, kind)

    def _leave(self, opened: _Open) -> None:
        super()._leave(opened)
        if self._verbatim:
            return
        self._take_text()
        depth = len(self._stack)
        if self._spans and self._spans[-1].depth == depth:
            if self._spans[-1].rule.role == PICTURE and not self._has_text(opened) and self._follows_kept():
                self._write("", apart=self._space)
            self._spans.pop()
            self._close_spans(len(self._spans))
        if opened.kind in (BLOCK, VERBATIM):
            self._end_run()
        if self._containers and self._containers[-1].depth == depth:
            if self._containers[-1].rule.role == RULE and self._follows_kept():
                self._open_all()
            self._containers.pop()
            if self._open_containers > len(self._containers):
                self._end_run()
                self._out.append(RECORD + ">")
                self._open_containers -= 1

    def _add_line(self) -> None:
        self._take_text()
        super()._add_line()

    def _push(self, node: Node, rule: Rule) -> None:
        is_span = rule.role in (STYLE, PICTURE)
        if is_span and any(span.rule.name == rule.name for span in self._spans):
            return
        values = [str(node.mem_id) if name == NODE else node.attrs.get(name) for name in rule.attributes]
        text = "\t".join([rule.name, *((value or "").translate(_NO_CONTROLS_OR_TABS) for value in values)])
        counts = not is_span and bool(self._containers) and self._containers[-1].rule.role == SERIES
        (self._spans if is_span else self._containers).append(_Mark(len(self._stack), rule, text))
        if counts:
            self._open_all()

    def _has_text(self, opened: _Open) -> bool:
        return len(self._pieces) > opened.piece

    def _is_kept(self, line: int) -> bool:
        return line < len(self._kept) and self._kept[line] != 0

    def _follows_kept(self) -> bool:
        return self._is_kept(max(len(self.result.lines) - self._on_new_line(), 0))

    def _take_text(self) -> None:
        start, self._taken = max(self._taken, self._line_start), len(self._pieces)
        if start < self._taken and self._is_kept(len(self.result.lines)):
            text = "".join(self._pieces[start:])
            words = text if self._verbatim else text.removeprefix(" ")
            self._write(words, apart=start == self._line_start or words != text)

    def _write(self, words: str, *, apart: bool) -> None:
        self._open_all()
        if not self._in_run:
            self._out.append(f"{RECORD}{len(self.result.lines)}{RUN}")
        elif self._after_break or apart:
            self._out.append("\n" if self._after_break else " ")
        self._in_run, self._after_break = True, False
        if not self._verbatim:
            self._out += [SPAN + span.text + SPAN for span in self._spans[self._open_spans :]]
            self._open_spans = len(self._spans)
        self._out.append(words.translate(_NO_CONTROLS))

    def _open_all(self) -> None:
        for container in self._containers[self._open_containers :]:
            self._end_run()
            self._out.append(f"{RECORD}<{container.text}")
        self._open_containers = len(self._containers)

    def _close_spans(self, down_to: int) -> None:
        while self._open_spans > down_to:
            self._out.append(SPAN + SPAN)
            self._open_spans -= 1

    def _end_run(self) -> None:
        self._close_spans(0)
        self._in_run = self._after_break = False
