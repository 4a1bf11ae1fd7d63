"""CSS selectors as Scrapy's parsel reads them: lexbor's, with `:contains()`, `:scope`, `::text` and `::attr()`.

A selector is followed step by step, so that the many selectors of one template share the steps that they
begin with, and a page is searched whole only for their first steps.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import lru_cache
from typing import NamedTuple

from analysis.errors import UsageError
from analysis.page.parsing import Node, is_selector

_STRING = r""""(?:[^"\\]|\\.)*"|'(?:[^'\\]|\\.)*'"""
_TOKEN = re.compile(rf"{_STRING}|\\[0-9a-fA-F]{{1,6}} ?|\\.|.", re.DOTALL)
_CONTAINS = re.compile(rf"(:not\()?:contains\(\s*({_STRING}|[\w-]+)\s*\)(?(1)\))")
_ENDING = re.compile(r"""(?:(::text)|::attr\(\s*["']?([\w:-]+)["']?\s*\)|@([\w:-]+))$""")
_PLAIN = re.compile(r"([a-z][a-z0-9]*)(?::nth-of-type\(([1-9]\d*)\))?")
SCOPE = ":scope"


@dataclass(frozen=True, eq=False)
class Step:
    """The end of a selector. Selectors that begin alike share their first steps."""

    before: "Step | None"
    combinator: str  # " ", ">", "+" or "~"; none if it only tests the text of what the step before found
    compound: str = ""  # what lexbor can test
    holds: tuple[str, ...] = ()
    lacks: tuple[str, ...] = ()
    tag: str = ""  # if the compound is no more than a tag and its position
    position: int = 0
    whole: str = ""  # all the steps up to here, if lexbor can follow them by itself


class Selector(NamedTuple):
    ends: tuple[Step, ...]
    attribute: str | None
    own_text: bool


def quoted(text: str) -> str:
    return '"' + text.replace("\\", "\\\\").replace('"', '\\"') + '"'


@lru_cache(maxsize=8192)
def compile_selector(css: str) -> Selector:
    """Raises UsageError for what is no selector."""
    if css.lstrip().startswith(("/", "./", "(")):
        raise UsageError(f"{css!r} is XPath: give a CSS selector, such as 'h1' or 'img.main@src'.")
    parts = [part.strip() for part in "".join(t if t != "," else "\0" for t in _pieces(css)).split("\0")]
    endings = [_ENDING.search(part) for part in parts]
    kinds = {(found[1], found[2] or found[3]) for found in endings if found}
    try:
        ends = tuple(
            _path(part[: found.start()] if found else part)
            for part, found in zip(parts, endings, strict=True)
        )
    except ValueError:
        raise UsageError(
            f"{css!r} is not a CSS selector: write one such as '.price', 'img.main@src' or "
            """'th:contains("ISBN") + td'."""
        ) from None
    if len(kinds) > 1:
        raise UsageError(f"The parts of {css!r} end differently: make a field of each.")
    own_text, attribute = kinds.pop() if kinds else (None, None)
    return Selector(ends, attribute and attribute.lower(), bool(own_text))


def _pieces(css: str) -> Iterator[str]:
    """Single characters, but all that stands in brackets or quotes as one piece."""
    depth, held = 0, ""
    for token in _TOKEN.findall(css):
        depth += (token in ("(", "[")) - (token in (")", "]"))
        held += token
        if not depth:
            yield held
            held = ""
    if held:
        yield held + "\x01"  # lexbor would close a bracket that was left open


def _path(css: str) -> Step:
    step, combinator, compound = None, " ", ""
    for piece in _pieces(css.strip() + " "):
        if not piece.isspace() and piece not in (">", "+", "~"):
            compound += piece
            continue
        if compound:
            step = _step(step, combinator, compound)
            combinator, compound = " ", ""
        if not piece.isspace():
            if combinator != " " or not step:
                raise ValueError(css)
            combinator = piece
    if not step or combinator != " " or compound:
        raise ValueError(css)
    return step


@lru_cache(maxsize=16_384)
def _step(before: Step | None, combinator: str, compound: str) -> Step:
    if tests := _CONTAINS.findall(compound):
        texts: tuple[list[str], list[str]] = [], []
        for negated, text in tests:
            texts[bool(negated)].append(re.sub(r"\\(.)", r"\1", text[1:-1]) if text[0] in "\"'" else text)
        untested = _step(before, combinator, _CONTAINS.sub("", compound) or "*")
        return Step(untested, "", holds=tuple(texts[0]), lacks=tuple(texts[1]))
    if "::" in re.sub(_STRING, "", compound) or "\x01" in compound:
        raise ValueError(compound)
    if not is_selector(compound) if compound != SCOPE else before:
        raise ValueError(compound)
    plain = _PLAIN.fullmatch(compound)
    tag, position = (plain[1], int(plain[2] or 0)) if plain else ("", 0)
    return Step(
        before, combinator, compound, tag=tag, position=position, whole=_whole(before, combinator, compound)
    )


def _whole(before: Step | None, combinator: str, compound: str) -> str:
    if before is None:
        return "" if compound == SCOPE else compound
    if before.whole and _leads_to_rows(combinator, compound):
        return f"{before.whole} > tbody > {compound}" if re.match(r"table(?![\w-])", before.compound) else ""
    return before.whole and f"{before.whole} {combinator} {compound}"


def _leads_to_rows(combinator: str, compound: str) -> bool:
    """The source has `table > tr`, and so has parsel's tree, where a browser puts a <tbody> between."""
    return combinator == ">" and compound.startswith("tr")


class Finder:
    """Finds elements at or below one element, and remembers each step."""

    def __init__(self, scope: Node) -> None:
        self._scope = scope
        self._is_page = scope.tag == "html"  # within an item, lexbor would also look above it
        self._found: dict[Step, list[Node]] = {}
        self._texts: dict[Step, list[str]] = {}

    def find(self, selector: Selector) -> list[Node]:
        """In the page's order."""
        if len(selector.ends) == 1:
            return self._follow(selector.ends[0])
        return self._in_order([node for end in selector.ends for node in self._follow(end)], "*")

    def _follow(self, step: Step) -> list[Node]:
        found = self._found.get(step)
        if found is None:
            found = self._found[step] = self._take(step)
        return found

    def _take(self, step: Step) -> list[Node]:
        if step.before is None:
            return self._scope.css(step.compound) if step.whole else [self._scope]
        if step.whole and self._is_page and self._branches(step.before):
            return self._scope.css(step.whole)
        starts = self._follow(step.before)
        if not step.combinator:
            if (texts := self._texts.get(step.before)) is None:
                texts = self._texts[step.before] = [node.text() for node in starts]
            return _with_text(starts, texts, step)
        if len(starts) < 2:
            return _reached(starts[0], step) if starts else []
        found = [_reached(start, step) for start in starts]
        if len(found := list(filter(None, found))) == 1:
            return found[0]
        return self._in_order([node for own in found for node in own], step.compound)

    def _branches(self, step: Step) -> bool:
        """Whether the way to it leads through several elements, when one search of the page is quicker."""
        return (step.before is not None and self._branches(step.before)) or len(self._follow(step)) > 1

    def _in_order(self, nodes: list[Node], compound: str) -> list[Node]:
        """Without repeats. Nodes that were reached from several others may have come in any order."""
        if len(nodes) < 2:
            return nodes
        wanted, around = {node.mem_id for node in nodes}, self._scope
        found = [node for node in around.css(compound) if node.mem_id in wanted]
        if len(found) < len(wanted) and around.parent:  # they are in the item's siblings
            return [node for node in around.parent.css(compound) if node.mem_id in wanted]
        return found


def _with_text(nodes: list[Node], texts: list[str], step: Step) -> list[Node]:
    first = step.holds[0] if step.holds else ""
    places = [at for at, text in enumerate(texts) if first in text]
    for wanted in step.holds[1:]:
        places = [at for at in places if wanted in texts[at]]
    for unwanted in step.lacks:
        places = [at for at in places if unwanted not in texts[at]]
    return [nodes[at] for at in places]


def _reached(start: Node, step: Step) -> list[Node]:
    if step.combinator == " ":
        found = start.css(step.compound)
        return found[1:] if found and found[0].mem_id == start.mem_id else found
    if step.combinator == ">":
        if start.tag == "table" and _leads_to_rows(step.combinator, step.compound):
            return [row for body in start.iter() if body.tag == "tbody" for row in _reached(body, step)]
        if step.tag:
            found = [child for child in start.iter() if child.tag == step.tag]
            return found[step.position - 1 : step.position] if step.position else found
        parent = start.mem_id
        return [node for node in start.css(step.compound) if node.parent and node.parent.mem_id == parent]
    found, sibling = [], start.next
    while sibling is not None:
        if sibling.is_element_node:
            if _matches(sibling, step):
                found.append(sibling)
            if step.combinator == "+":
                break
        sibling = sibling.next
    return found


def _matches(node: Node, step: Step) -> bool:
    if step.tag and not step.position:
        return node.tag == step.tag
    first = node.css_first(step.compound)
    return first is not None and first.mem_id == node.mem_id
