"""Pick out a page's own text.

The search goes down from <body>, always into the box that has the page's headline and the most text of its
own. What it passes on the way lies *outside* the content, and must earn its place. Once the headline and the
bulk of the text part ways we are *inside* the content, where only plain furniture is taken out, so that
labels which every page repeats ("Parameters", a table's header) stay with what they label.

With no boilerplate learned every line counts as the page's own, and links and names in the markup decide.
"""

from crawler.boilerplate import Boilerplate
from crawler.page_layout import Layout
from crawler.page_parts import Measures, Part, named_as_content, named_as_furniture

_PROSE = 80  # a line with this many characters outside links is a sentence, not a label
_LINK_WEIGHT = 0.25
_DOMINANT = 0.6
_DEEPEST = 60
_FLOW_TAGS = frozenset(
    {"blockquote", "dl", "figure", "h1", "h2", "h3", "h4", "h5", "h6", "ol", "p", "pre", "table", "ul"}
)


def main_lines(layout: Layout, boilerplate: Boilerplate) -> list[str]:
    """The layout's lines, with an empty one in place of each that is not the page's own."""
    if layout.tree.body is None:
        return layout.lines
    pruning = _Pruning(layout, boilerplate)
    if pruning.is_a_copy():
        pruning = _Pruning(layout, Boilerplate())
    kept = pruning.run()
    return kept if any(kept) else layout.lines


class _Pruning:
    def __init__(self, layout: Layout, boilerplate: Boilerplate) -> None:
        self._layout = layout
        self._controls = boilerplate.controls
        self._count = Measures(layout, boilerplate.repeated)
        self._page = Part(layout.tree.body, 0, len(layout.lines))
        self._learned = self._count.own(self._page) < self._count.size(self._page)
        self._headline = _headline(layout, boilerplate.repeated)
        self._kept = list(layout.lines)

    def is_a_copy(self) -> bool:
        """Whether the page shares even its headline and its prose with others, as near-identical pages do."""
        if self._headline is not None or not self._learned:
            return False
        pairs = zip(self._layout.lines, self._layout.link_lengths, strict=True)
        prose = sum(len(line) for line, links in pairs if len(line) - links >= _PROSE)
        return self._count.own(self._page) <= 0.2 * prose

    def run(self) -> list[str]:
        self._approach(self._page, 0)
        return (
            ["" if line in self._controls else line for line in self._kept] if self._controls else self._kept
        )

    def _approach(self, whole: Part, depth: int) -> None:
        """Go down towards the content from outside it."""
        parts = self._count.split(whole)
        if not parts or depth > _DEEPEST:
            return
        core = self._core(parts)
        if len(parts) == 1 or self._is_the_content(core, parts, whole):
            for part in parts:
                if part is not core:
                    self._judge_outside(part, depth)
            self._approach(core, depth + 1)
        else:
            self._trim_edges(parts, core)
            self._clean(parts, core, whole, depth)
            if core.holds(self._headline) and not self._is_flow(core):  # a page with very little on it
                self._approach(core, depth + 1)

    def _clean(self, parts: list[Part], core: Part, whole: Part, depth: int) -> None:
        """Take the furniture out of one level of the content, and go on into the boxes that may hold more."""
        head = next((part for part in parts if part.holds(self._headline)), None)
        for part in parts:
            if part is head or (part is core and self._weight(core) >= _DOMINANT * self._weight(whole)):
                inner = [] if self._is_flow(part) or depth > _DEEPEST else self._count.split(part)
                if inner:
                    self._clean(inner, self._core(inner), part, depth + 1)
            elif part is core:
                continue
            elif head and part.start < head.start:
                self._judge_outside(part, depth)
            elif self._is_furniture(part) or (head and self._is_side_column(part, core)):
                self._drop(part)

    def _core(self, parts: list[Part]) -> Part:
        """The part that most looks like the content."""
        return max(sorted(parts, key=self._weight, reverse=True)[:4], key=self._standing)

    def _standing(self, part: Part) -> float:
        if named_as_content(part):
            return 4 * self._weight(part)
        if named_as_furniture(part) and not part.holds(self._headline):
            return self._weight(part) / 5
        return self._weight(part)

    def _weight(self, part: Part) -> float:
        own, plain = self._count.own(part), self._count.plain(part)
        # Repeated text counts only to break a tie between parts that have nothing of their own.
        return plain + _LINK_WEIGHT * (own - plain) + min(1.0, (self._count.size(part) - own) / 1000)

    def _is_flow(self, part: Part) -> bool:
        """Whether the part is a piece of running text, as opposed to a box that holds such pieces."""
        if part.node is None or part.end - part.start == 1:
            return True
        if part.node.tag == "table":  # one that holds the headline or another table is there for layout
            return not (part.holds(self._headline) or part.node.css_first("table table"))
        return part.node.tag in _FLOW_TAGS

    def _is_the_content(self, core: Part, parts: list[Part], whole: Part) -> bool:
        """Whether one box holds the content, so that its neighbours are outside it."""
        if self._is_flow(core):
            return False
        if self._headline is not None and core.holds(self._headline):
            after_headline = Part(None, self._headline + 1, core.end)
            return named_as_content(core) or self._weight(after_headline) >= _PROSE
        if whole.holds(self._headline) or self._weight(core) < _DOMINANT * self._weight(whole):
            return False
        return not any(
            part.node and part.node.tag in _FLOW_TAGS and self._count.plain(part) for part in parts
        )

    def _judge_outside(self, part: Part, depth: int) -> None:
        count = self._count
        size, own, plain = count.size(part), count.own(part), count.plain(part)
        has_prose = count.longest_plain(part) >= _PROSE
        is_all_new = self._learned and own == size
        if named_as_furniture(part):
            if not (has_prose and (is_all_new or plain > 0.4 * count.plain(self._page))):
                self._drop(part)
        elif has_prose or plain > 0.3 * count.plain(self._page):
            if plain < 0.7 * size and depth < _DEEPEST:
                for each in count.split(part):
                    self._judge_outside(each, depth + 1)
        elif is_all_new and own > 0.3 * count.own(self._page):
            return
        elif plain < 0.5 * size or (own < size and count.linked(part)):
            self._drop(part)

    def _is_furniture(self, part: Part) -> bool:
        """Inside the content, the markup's word alone is not enough."""
        count = self._count
        size, own, plain = count.size(part), count.own(part), count.plain(part)
        if not self._learned:
            return (plain < 0.5 * size or count.longest_plain(part) < 3 * _PROSE) and named_as_furniture(part)
        if not own and count.linked(part) > 0.7 * size > 20:
            return True
        return plain < 0.5 * size and (own < size or not plain) and named_as_furniture(part)

    def _is_side_column(self, part: Part, core: Part) -> bool:
        """A box of links under repeated headings, after a box of prose: "Related", "Most read"."""
        count = self._count
        size = count.size(part)
        if size < 2 * _PROSE or part.start < core.start or self._is_flow(part) or self._is_flow(core):
            return False
        return (
            count.own(part) < size - 20
            and count.linked(part) > 0.5 * size
            and count.longest_plain(part) < _PROSE
            and count.linked(core) < 0.4 * count.size(core)
        )

    def _trim_edges(self, parts: list[Part], core: Part) -> None:
        """Drop what the template puts after the content, and before it too if no headline marks its start."""
        at = parts.index(core)
        before = [] if any(part.holds(self._headline) for part in parts) else parts[:at]
        for edge in (before, parts[:at:-1]):
            for part in edge:
                if not self._is_edging(part):
                    break
                self._drop(part)

    def _is_edging(self, part: Part) -> bool:
        count = self._count
        size, linked = count.size(part), count.linked(part)
        if part.holds(self._headline):
            return False
        if self._is_furniture(part):
            return True
        if not self._learned:
            return linked > 0.6 * size and size < 0.3 * count.size(self._page) and not self._is_flow(part)
        if count.own(part) > 0.3 * size or count.longest_plain(part) >= _PROSE:
            return False
        # A page with little more than a headline may be one of many variants that share their description.
        return linked > 0.1 * size or size <= max(_PROSE, 2 * count.own(self._page))

    def _drop(self, part: Part) -> None:
        self._kept[part.start : part.end] = [""] * (part.end - part.start)


def _headline(layout: Layout, repeated: frozenset[str]) -> int | None:
    """The line that names this page: the heading that best matches its title, or else its first <h1>."""
    lines, title = layout.lines, layout.title.casefold()
    best, best_rank = None, (0, 0)
    for heading in layout.headings:
        in_title = heading.text.casefold().rstrip("¶# ") in title
        rank = (2 * (heading.level == 1) + in_title, len(heading.text) * in_title)
        if rank > best_rank:
            own = next((line for line in heading.lines if lines[line] and lines[line] not in repeated), None)
            if own is not None:
                best, best_rank = own, rank
    if best is not None:
        return best
    for number, line in enumerate(lines):
        is_most_of_title = len(title) < 2 * len(line) and line.casefold() in title
        if is_most_of_title and line not in repeated and not layout.link_lengths[number]:
            return number
    return None
