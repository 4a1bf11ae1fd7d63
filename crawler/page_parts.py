"""A page as nested parts, each a run of lines, with the measures that tell content from furniture."""

import re
from itertools import accumulate
from typing import NamedTuple

from selectolax.lexbor import LexborNode

from crawler.page_layout import FENCE, FENCED, Layout

_FURNITURE_TAGS = frozenset({"aside", "dialog", "footer", "header", "menu", "nav", "search"})
_FURNITURE_ROLES = frozenset(
    {"alertdialog", "banner", "complementary", "contentinfo", "dialog", "menu", "navigation", "search"}
)
_FURNITURE_NAMES = re.compile(
    r"(?<![a-z])(?:nav(?:bar|igation|path|header|footer)?|(?:top|sub|main|site)(?:nav|bar)(?<!mainbar)|menu"
    r"|footer|masthead|breadcrumbs?|cookies?|consent|share|social|newsletter|ads?|advert\w*)(?![a-z])|sidebar"
)


class Part(NamedTuple):
    """An element, or one line of loose text, and the lines from `start` up to `end` that it covers."""

    node: LexborNode | None
    start: int
    end: int

    def holds(self, line: int | None) -> bool:
        return line is not None and self.start <= line < self.end


class Measures:
    """Counts of characters in any part of one page."""

    def __init__(self, layout: Layout, repeated: frozenset[str]) -> None:
        self.lines = layout.lines
        sizes = list(map(len, self.lines))
        own = [0 if line in repeated else len(line) for line in self.lines] if repeated else sizes
        self._line_plain = [
            size and (size - links if size > links else 0)
            for size, links in zip(own, layout.link_lengths, strict=True)
        ]
        self._size = [0, *accumulate(sizes)]
        self._own = [0, *accumulate(own)]
        self._plain = [0, *accumulate(self._line_plain)]
        self._linked = [0, *accumulate(layout.link_lengths)]

    def size(self, part: Part) -> int:
        return self._size[part.end] - self._size[part.start]

    def linked(self, part: Part) -> int:
        return self._linked[part.end] - self._linked[part.start]

    def own(self, part: Part) -> int:
        """In lines that the template does not repeat."""
        return self._own[part.end] - self._own[part.start]

    def plain(self, part: Part) -> int:
        """In the page's own lines and outside links."""
        return self._plain[part.end] - self._plain[part.start]

    def longest_plain(self, part: Part) -> int:
        return max(self._line_plain[part.start : part.end])

    def split(self, part: Part) -> list[Part]:
        """The parts with text that lie directly inside `part`."""
        if part.node is None or part.end - part.start == 1:
            return []
        found, line, covered = [], part.start, part.start
        for child in part.node.iter(include_text=True):
            if child.is_text_node:
                line += child.text_content == FENCE
                continue
            fences = child.text().count(FENCE)
            if fences or child.tag_id in FENCED:
                # An inline wrapper shares its first and last lines with its neighbours.
                start, end = line, line + fences + 1
                if child.tag_id in FENCED or not (self.lines[start] or self.lines[end - 1]):
                    found += [
                        Part(None, loose, loose + 1) for loose in range(covered, start) if self.lines[loose]
                    ]
                    found.append(Part(child, start, end))
                    covered = end
                line += fences
        found += [Part(None, loose, loose + 1) for loose in range(covered, part.end) if self.lines[loose]]
        return [each for each in found if self.size(each)]


def named_as_furniture(part: Part) -> bool:
    """Whether the markup calls this part a menu, a footer or the like. A hint, and often wrong."""
    if part.node is None:
        return False
    if part.node.tag in _FURNITURE_TAGS:
        return True
    attributes = part.node.attributes
    if not attributes or part.node.tag == "section":  # a section's id is made from its heading
        return False
    names = f"{attributes.get('class') or ''} {attributes.get('id') or ''}".lower()
    return attributes.get("role") in _FURNITURE_ROLES or _FURNITURE_NAMES.search(names) is not None


def named_as_content(part: Part) -> bool:
    return part.node is not None and (part.node.tag == "main" or part.node.attrs.get("role") == "main")
