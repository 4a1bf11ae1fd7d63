"""Pick out a page's own text.

The search goes down from <body>, always into the box that has the page's headline and the most text of its
own. What it passes on the way lies *outside* the content, and must earn its place. Once the headline and the
bulk of the text part ways we are *inside* the content, where only plain furniture is taken out, so that
labels which every page repeats ("Parameters", a table's header) stay with what they label.

With no boilerplate learned every line counts as the page's own, and links and names in the markup decide.
"""

import re
from bisect import bisect_left
from operator import attrgetter

from analysis.content.boilerplate import Boilerplate
from analysis.content.page_parts import PageParts, Part
from analysis.content.threads import PROSE, find_furniture
from analysis.page import Page

_LABEL = 20
_SIDE_LABELS = 3  # a listing repeats one or two different lines ("Read more"), a side column several
_DOMINANT = 0.6  # the share of a box's weight that makes one part of it the bulk
_DEEPEST = 60
_TITLE_BREAKS = re.compile(r" [-|–—·•»] |: | \(")


def main_lines(page: Page, boilerplate: Boilerplate) -> list[str]:
    """The page's lines, with an empty one in place of each that is not its own."""
    lines = page.layout.lines
    if len(lines) <= 1 or page.is_pdf:
        return lines
    stamps, furniture = find_furniture(page.layout, boilerplate.marks)
    pruning = _Pruning(page, boilerplate.repeated, stamps)
    if pruning.is_a_copy():
        pruning = _Pruning(page, frozenset(), stamps)
    kept = pruning.run()
    for number in furniture:
        kept[number] = ""
    if not boilerplate.controls.isdisjoint(kept):
        titles = {heading.start for heading in page.headings}
        kept = [
            "" if line in boilerplate.controls and n not in titles else line for n, line in enumerate(kept)
        ]
    return kept if any(kept) else lines


class _Pruning:
    def __init__(self, page: Page, repeated: frozenset[str], stamps: list[int]) -> None:
        self._walk = page.layout
        self._repeated = repeated
        self._stamps = stamps
        self._parts = PageParts(page.layout, repeated)
        self._page = self._parts.page
        self._learned = self._page.own < self._page.size
        self._headline = _headline(page, repeated)
        self._kept = list(page.layout.lines)

    def is_a_copy(self) -> bool:
        """Whether the page shares even its headline and prose with others, as near-identical pages do."""
        if self._headline is not None or not self._learned:
            return False
        pairs = zip(self._walk.lines, self._walk.link_lengths, strict=True)
        return self._page.own <= 0.2 * sum(len(line) for line, links in pairs if len(line) - links >= PROSE)

    def run(self) -> list[str]:
        whole = self._page
        for _ in range(_DEEPEST):
            parts = self._parts.split(whole)
            if not parts:
                break
            core = self._core(parts)
            if len(parts) == 1 or self._is_the_content(core, parts, whole):
                for part in parts:
                    if part is not core:
                        self._judge_outside(part, 0)
            else:
                self._trim_edges(parts, core)
                # A box with the headline and very little else is still worth entering.
                is_sparse = core.holds(self._headline) and not self._is_flow(core)
                self._clean(parts, core, whole, _DEEPEST if is_sparse else 0)
                if not is_sparse:
                    break
            whole = core
        for form in self._parts.forms():
            if (
                form.own < 0.3 * form.size
                and not form.holds(self._headline)
                and form.own < 0.5 * self._page.own
            ):
                self._drop(form)
        return self._kept

    def _core(self, parts: list[Part]) -> Part:
        """The part that most looks like the content."""
        if len(parts) == 1:
            return parts[0]
        return max(sorted(parts, key=attrgetter("weight"), reverse=True)[:4], key=self._standing)

    def _standing(self, part: Part) -> float:
        if self._parts.named_as_content(part):
            return 4 * part.weight
        if not part.holds(self._headline) and self._parts.named_as_furniture(part):
            return part.weight / 5
        return part.weight

    def _is_flow(self, part: Part) -> bool:
        """Whether the part is a piece of running text, as opposed to a box that holds such pieces."""
        if part.end - part.start == 1:
            return True
        return self._parts.has_flow_tag(part) and not self._parts.is_layout_table(part, self._headline)

    def _is_the_content(self, core: Part, parts: list[Part], whole: Part) -> bool:
        """Whether one box holds the content, so that its neighbours are outside it."""
        if self._is_flow(core):
            return False
        if self._headline is not None and core.holds(self._headline):
            after_headline = self._parts.measure(self._headline + 1, core.end)
            return after_headline.weight >= PROSE or self._parts.named_as_content(core)
        if whole.holds(self._headline) or core.weight < _DOMINANT * whole.weight:
            return False
        return not any(part.plain and self._parts.has_flow_tag(part) for part in parts if part is not core)

    def _has_prose(self, part: Part) -> bool:
        return part.plain >= PROSE and self._parts.longest_plain(part) >= PROSE

    def _judge_each(self, parts: list[Part], depth: int) -> None:
        """A short comment stays with the longer ones that are marked up like it."""
        kinds = {self._parts.kind(part) for part in parts if self._has_prose(part)} - {None}
        for part in parts:
            is_a_remark = part.plain > 0.2 * part.size and not self._has_prose(part)
            if not is_a_remark or self._parts.kind(part) not in kinds:
                self._judge_outside(part, depth)

    def _judge_outside(self, part: Part, depth: int) -> None:
        page = self._page
        has_prose = self._has_prose(part)
        is_all_new = self._learned and part.own == part.size
        if not part.own:
            self._drop(part)
        elif self._parts.named_as_furniture(part):
            if not (has_prose and (is_all_new or part.plain > 0.4 * page.plain)):
                self._drop(part)
        elif has_prose or part.plain > 0.3 * page.plain:
            if part.plain < 0.7 * part.size and depth < _DEEPEST:
                self._judge_each(self._parts.split(part), depth + 1)
        elif self._is_a_listing(part):
            return
        elif self._headline is None and part.plain > 0.8 * part.size:
            return  # it may be the headline that was not found
        elif part.plain < 0.5 * part.size or (part.own < part.size and part.linked):
            self._drop(part)

    def _is_a_listing(self, part: Part) -> bool:
        """Links may be what a page is for: then they are a good share of it, and follow its headline."""
        if self._learned and part.own == part.size:
            return part.own > 0.3 * self._page.own
        follows = self._headline is not None and part.start > self._headline
        return follows and part.own > 0.3 * self._page.own and part.own > 0.5 * part.size

    def _clean(self, parts: list[Part], core: Part, whole: Part, depth: int) -> None:
        """Take the furniture out of one level of the content, and go on into the boxes that may hold more."""
        head = next((part for part in parts if part.holds(self._headline)), None)
        for part in parts:
            if part is not head and self._is_a_menu(part, core, parts):
                self._drop(part)
            elif part is head or (part is core and core.weight >= _DOMINANT * whole.weight):
                if depth < _DEEPEST and not self._is_flow(part):
                    inner = self._parts.split(part)
                    self._clean(inner, self._core(inner), part, depth + 1)
            elif part is core:
                continue
            elif head and part.start < head.start:
                self._judge_outside(part, depth)
            elif self._is_furniture(part) or (head and self._is_side_column(part, core)):
                self._drop(part)

    def _is_furniture(self, part: Part) -> bool:
        """Inside the content, the markup's word alone is not enough."""
        is_thin = part.plain < 0.5 * part.size
        if not self._learned:
            is_thin = is_thin or self._parts.longest_plain(part) < 3 * PROSE
        elif not part.own and part.linked > 0.7 * part.size > _LABEL:
            return True
        elif part.plain and part.own == part.size:
            return False
        return is_thin and self._parts.named_as_furniture(part)

    def _is_a_menu(self, part: Part, core: Part, parts: list[Part]) -> bool:
        """Links that the markup calls furniture, after the text or, on a short page, outweighing it."""
        if (
            part.linked <= 0.6 * part.size
            or self._has_prose(part)
            or not self._parts.named_as_furniture(part)
        ):
            return False
        if part is not core:
            return part.start > core.start
        return any(each.start > part.start and each.own and self._is_flow(each) for each in parts)

    def _is_side_column(self, part: Part, core: Part) -> bool:
        """A box of links under repeated headings, after a box of prose: "Related", "Most read"."""
        return (
            part.start > core.start
            and part.linked > 0.5 * part.size > PROSE
            and self._parts.in_bare_links(part) > 0.5 * part.size
            and core.linked < 0.4 * core.size
            and self._parts.longest_plain(part) < PROSE
            and not (self._is_flow(part) or self._is_flow(core))
            and len(self._repeated.intersection(self._walk.lines[part.start : part.end])) >= _SIDE_LABELS
        )

    def _trim_edges(self, parts: list[Part], core: Part) -> None:
        """Drop what the template puts after the content, and before it too if no headline marks its start."""
        at = parts.index(core)
        before = [] if any(part.holds(self._headline) for part in parts) else parts[:at]
        for edge in (before, parts[:at:-1]):
            for part in edge:
                if part.holds(self._headline) or not (
                    self._is_furniture(part) or self._is_edging(part, core)
                ):
                    break
                self._drop(part)

    def _is_edging(self, part: Part, core: Part) -> bool:
        if not self._learned:
            return (
                part.linked > 0.6 * part.size
                and part.size < 0.3 * self._page.size
                and not self._is_flow(part)
            )
        if self._is_a_pager(part):
            return True
        if (
            part.own > 0.3 * part.size
            or self._parts.longest_plain(part) >= PROSE
            or self._parts.is_data(part)
        ):
            return False
        # A page with little more than a headline may be one of many variants that share their description.
        is_description = self._parts.has_flow_tag(part) and part.linked < 0.5 * part.size
        if is_description and self._is_flow(core) and core.weight <= PROSE:
            return False
        return part.linked > 0.1 * part.size or part.size <= max(PROSE, 2 * self._page.own)

    def _is_a_pager(self, part: Part) -> bool:
        """The titles of the neighbouring pages, linked together with a repeated "Previous" and "Next"."""
        is_small = part.end - part.start <= 4 and not self._is_flow(part)
        return is_small and part.own < part.size == part.linked

    def _drop(self, part: Part) -> None:
        """A post stays, however short it is and however many links it has."""
        if bisect_left(self._stamps, part.start) == bisect_left(self._stamps, part.end):
            self._kept[part.start : part.end] = [""] * (part.end - part.start)


def _headline(page: Page, repeated: frozenset[str]) -> int | None:
    """The line that names this page: the heading that best matches its title, or else its first <h1>."""
    lines, title = page.layout.lines, page.title.casefold()
    pieces = _TITLE_BREAKS.split(title, maxsplit=8)
    best, best_rank = None, (0, 0)
    for heading in page.headings:
        text = heading.text.casefold().rstrip("¶# ")
        # The title may leave out what the heading begins with: "2.1 Planning", "Class Planner".
        endings = (
            len(piece) for piece in pieces if text.endswith(" " + piece) and 2 * len(piece) > len(text)
        )
        shared = len(text) if text in title else max(endings, default=0)
        rank = (2 * (heading.level == 1) + bool(shared), shared)
        if rank > best_rank:
            own = next((n for n in range(heading.start, heading.end) if lines[n] not in repeated), None)
            if own is not None:
                best, best_rank = own, rank
    if best is not None:
        return best
    for number, line in enumerate(lines):
        is_much_of_title = min(_LABEL, len(title) / 2) < len(line) <= len(title) and line.casefold() in title
        if is_much_of_title and line not in repeated and not page.layout.link_lengths[number]:
            return number
    # A page that the menu links to has its name on every page of the site, and its own text right below it.
    for _, text, start, end in page.headings:
        is_above_own_text = end < len(lines) and lines[end] not in repeated
        if is_above_own_text and text.casefold() in pieces and lines.count(text) > 1:
            return start
    return None
