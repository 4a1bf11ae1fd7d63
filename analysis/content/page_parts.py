"""A page as nested parts, each a run of lines, with the measures that tell content from furniture."""

import re
from itertools import accumulate
from typing import NamedTuple

from analysis.page.parsing import tag_ids
from analysis.page.text_walk import Layout

_FLOW_TAGS = tag_ids("blockquote dl figure h1 h2 h3 h4 h5 h6 ol p pre table ul")
_GRID_TAGS = tag_ids("table tbody tr")
_ITEM_TAGS = tag_ids("article li")
_FURNITURE_TAGS = tag_ids("aside dialog footer header menu nav search")
_FORM, _MAIN, _SECTION, _TABLE = map(tag_ids, ("form", "main", "section", "table"))
_FURNITURE_ROLES = re.compile(
    r"(?:(?:alert)?dialog|banner|complementary|contentinfo|menu|navigation|search)\t"
)
_FURNITURE_NAMES = re.compile(
    r"(?<![a-z])(?:nav(?:bar|igation|path|header)?|(?:top|sub|main|site)nav|topbar|menu|masthead"
    r"|breadcrumbs?|cookies?|consent|share|social|newsletter|ads?|advert\w*)(?![a-z])|sidebar|footer(?![a-z])"
)
_LINK_WEIGHT = 0.25
_FEWEST_CELLS = 8


class Part(NamedTuple):
    """A box, or one line of loose text, with counts of its characters."""

    start: int  # its lines
    end: int
    box: int | None
    size: int
    linked: int
    own: int  # in lines that the template does not repeat
    plain: int  # in the page's own lines and outside links
    weight: float  # how much it has to say

    def holds(self, line: int | None) -> bool:
        return line is not None and self.start <= line < self.end


class PageParts:
    """Splits and measures a page that has some text."""

    def __init__(self, walk: Layout, repeated: frozenset[str]) -> None:
        self._walk, self._boxes, self._names = walk, walk.boxes, walk.names
        own = [0 if line in repeated else len(line) for line in walk.lines]
        self._line_plain = [size and size - links for size, links in zip(own, walk.link_lengths, strict=True)]
        self._size = [0, *accumulate(map(len, walk.lines))]
        self._linked = [0, *accumulate(walk.link_lengths)]
        self._own = [0, *accumulate(own)]
        self._plain = [0, *accumulate(self._line_plain)]
        self.page = self.measure(0, len(own), len(self._boxes) - 1)

    def measure(self, start: int, end: int, box: int | None = None) -> Part:
        size, linked = self._size[end] - self._size[start], self._linked[end] - self._linked[start]
        own, plain = self._own[end] - self._own[start], self._plain[end] - self._plain[start]
        # Repeated text counts only to break a tie between parts that have nothing of their own.
        weight = plain + _LINK_WEIGHT * (own - plain) + (size - own) / (size + 1000)
        return Part(start, end, box, size, linked, own, plain, weight)

    def split(self, part: Part) -> list[Part]:
        """The parts that lie directly inside `part`."""
        if part.box is None or part.end - part.start == 1:
            return []
        found, line = [], part.end
        child, first = part.box - 1, self._boxes[part.box][3]
        while line > part.start:
            if child >= first and self._boxes[child][2] == line:
                _, start, _, first_inside = self._boxes[child]
                found.append(self.measure(start, line, child))
                line, child = start, first_inside - 1
            else:
                found.append(self.measure(line - 1, line))
                line -= 1
        return found[::-1]

    def forms(self) -> list[Part]:
        return [
            self.measure(box[1], box[2], number) for number, box in enumerate(self._boxes) if box[0] in _FORM
        ]

    def longest_plain(self, part: Part) -> int:
        return max(self._line_plain[part.start : part.end])

    def in_bare_links(self, part: Part) -> int:
        """Its characters in lines that are all link, as a menu's are and labelled facts ("Tags: …") are not."""
        span = slice(part.start, part.end)
        pairs = zip(self._walk.lines[span], self._walk.link_lengths[span], strict=True)
        return sum(links for line, links in pairs if links > len(line) - 4)

    def is_data(self, part: Part) -> bool:
        """A table with no links is no menu, though its cells are numbers and labels that other pages have too."""
        return self._tag(part) in _GRID_TAGS and not part.linked and part.end - part.start >= _FEWEST_CELLS

    def kind(self, part: Part) -> tuple[int | None, str] | None:
        """Its tag and first class, where they say more than that it is a box."""
        classes = [] if part.box is None else self._names[part.box].split("\t")[1].split()
        return (self._tag(part), "".join(classes[:1])) if classes or self._tag(part) in _ITEM_TAGS else None

    def has_flow_tag(self, part: Part) -> bool:
        return self._tag(part) in _FLOW_TAGS

    def is_layout_table(self, part: Part, headline: int | None) -> bool:
        """A table that holds the headline or another table arranges the page, and is not its data."""
        if part.box is None or self._tag(part) not in _TABLE:
            return False
        inside = self._boxes[self._boxes[part.box][3] : part.box]
        return part.holds(headline) or any(box[0] in _TABLE for box in inside)

    def named_as_furniture(self, part: Part) -> bool:
        """Whether the markup calls this part a menu, a footer or the like. A hint, and often wrong."""
        if part.box is None or self._tag(part) in _FURNITURE_TAGS:
            return part.box is not None
        names = self._names[part.box].lower()
        if _FURNITURE_ROLES.match(names):
            return True
        # A section's id is made from its heading.
        return self._tag(part) not in _SECTION and _FURNITURE_NAMES.search(names) is not None

    def named_as_content(self, part: Part) -> bool:
        return part.box is not None and (
            self._tag(part) in _MAIN or self._names[part.box].startswith("main\t")
        )

    def _tag(self, part: Part) -> int | None:
        return None if part.box is None else self._boxes[part.box][0]
