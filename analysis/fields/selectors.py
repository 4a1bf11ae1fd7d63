"""CSS selectors as Scrapy's parsel reads them: lexbor's, with `:contains()`, `:scope`, `::text` and `::attr()`.

A selector is followed step by step, so that the many selectors of one template share the steps that they
begin with, and a page is searched whole only for their first steps.
"""

import re
from collections.abc import Iterator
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


class Step(NamedTuple):
    combinator: str  # " ", ">", "+" or "~"
    compound: str  # what lexbor can test
    holds: tuple[str, ...]
    lacks: tuple[str, ...]
    tag: str  # if the compound is no more than a tag and its position
    position: int


Path = tuple[Step, ...]


class Selector(NamedTuple):
    paths: tuple[Path, ...]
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
        paths = tuple(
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
    return Selector(paths, attribute and attribute.lower(), bool(own_text))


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


def _path(css: str) -> Path:
    steps, combinator, compound = [], " ", ""
    for piece in _pieces(css.strip() + " "):
        if not piece.isspace() and piece not in (">", "+", "~"):
            compound += piece
            continue
        if compound:
            steps.append(_step(combinator, compound))
            combinator, compound = " ", ""
        if not piece.isspace():
            if combinator != " " or not steps:
                raise ValueError(css)
            combinator = piece
    if not steps or combinator != " " or compound:
        raise ValueError(css)
    return tuple(steps)


def _step(combinator: str, compound: str) -> Step:
    texts: tuple[list[str], list[str]] = [], []
    for negated, text in _CONTAINS.findall(compound):
        texts[bool(negated)].append(re.sub(r"\\(.)", r"\1", text[1:-1]) if text[0] in "\"'" else text)
    compound = _CONTAINS.sub("", compound) or "*"
    if "::" in re.sub(_STRING, "", compound) or "\x01" in compound:
        raise ValueError(compound)
    if compound != SCOPE and not is_selector(compound):
        raise ValueError(compound)
    plain = _PLAIN.fullmatch(compound)
    tag, position = (plain[1], int(plain[2] or 0)) if plain else ("", 0)
    return Step(combinator, compound, tuple(texts[0]), tuple(texts[1]), tag, position)


class Finder:
    """Finds elements at or below one element, and remembers each step."""

    def __init__(self, scope: Node) -> None:
        self._scope = scope
        self._found: dict[Path, list[Node]] = {}
        self._texts: dict[int, str] = {}

    def find(self, selector: Selector) -> list[Node]:
        """In the page's order."""
        if len(selector.paths) == 1:
            return self._follow(selector.paths[0])
        return _in_order([node for path in selector.paths for node in self._follow(path)])

    def _follow(self, path: Path) -> list[Node]:
        found = self._found.get(path)
        if found is None:
            found = self._found[path] = self._take_last_step(path)
        return found

    def _take_last_step(self, path: Path) -> list[Node]:
        step = path[-1]
        if step.holds or step.lacks:
            unfiltered = self._follow((*path[:-1], step._replace(holds=(), lacks=())))
            return self._with_text(unfiltered, step)
        if len(path) == 1:
            return [self._scope] if step.compound == SCOPE else self._scope.css(step.compound)
        starts = self._follow(path[:-1])
        if len(starts) == 1:
            return _reached(starts[0], step)
        return _in_order([node for start in starts for node in _reached(start, step)])

    def _with_text(self, nodes: list[Node], step: Step) -> list[Node]:
        texts, kept = self._texts, []
        first = step.holds[0] if step.holds else ""
        for node in nodes:
            text = texts.get(node.mem_id)
            if text is None:
                text = texts[node.mem_id] = node.text()
            if (
                first in text
                and all(t in text for t in step.holds)
                and not any(t in text for t in step.lacks)
            ):
                kept.append(node)
        return kept


def _reached(start: Node, step: Step) -> list[Node]:
    if step.combinator == " ":
        found = start.css(step.compound)
        return found[1:] if found and found[0].mem_id == start.mem_id else found
    if step.combinator == ">":
        if start.tag == "table" and step.compound.startswith("tr"):
            # The source has `table > tr`, and so has parsel's tree, where a browser puts a <tbody> between.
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


def _in_order(nodes: list[Node]) -> list[Node]:
    """Without repeats. Nodes that were reached from several others may have come in any order."""
    distinct = list({node.mem_id: node for node in nodes}.values())
    if len(distinct) < 2:
        return distinct
    places: dict[int, int] = {}

    def address(node: Node) -> list[int]:
        turns = []
        while (parent := node.parent) is not None:
            if node.mem_id not in places:
                places.update((child.mem_id, at) for at, child in enumerate(parent.iter()))
            turns.append(places[node.mem_id])
            node = parent
        return turns[::-1]

    return sorted(distinct, key=address)
