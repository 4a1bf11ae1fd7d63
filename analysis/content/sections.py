"""The main text's sections: where each begins, the headings above it, and the anchor that scrolls to it.

c/sections.c does the same, faster.
"""

from itertools import accumulate
from operator import attrgetter
from typing import NamedTuple

from analysis.page import Page, native
from analysis.page.parsing import one_line, tag_ids

_TERM = tag_ids("dt")
_TERM_LEVEL = 7
_LONGEST_HEADING = 300


class Section(NamedTuple):
    """It runs to the start of the next."""

    start: int
    headings: tuple[str, ...]  # outermost first, and its own last. Text before any heading has none
    anchor: str  # without "#". A section that has none takes that of the section before it


def sections_of(page: Page, kept: bytes, shown: bytes | None = None) -> list[Section]:
    """`kept` is 0 for each line that is left out. A term with an id, as in an API, opens a section too.

    Starts count lines; or with `shown`, the characters of the text that those lines make.
    """
    layout = page.layout
    if native.ROUTINE:
        lists = attrgetter("boxes", "names", "target_lines", "target_ids")(layout.packed)
        arguments = Section, layout.lines, *lists, page.headings, min(_TERM), kept, shown
        return list(native.ROUTINE.find_sections(*arguments))
    sections = _by_line(page, kept)
    if shown is None:
        return sections
    sizes = (len(line) + 1 if is_shown else 0 for line, is_shown in zip(layout.lines, shown, strict=True))
    offsets = [0, *accumulate(sizes)]
    return [section._replace(start=offsets[section.start]) for section in sections]


def _by_line(page: Page, kept: bytes) -> list[Section]:
    layout = page.layout
    targets = dict(layout.targets)
    openings = {start: (level, text, end) for level, text, start, end in page.headings}
    for _, start, end, _ in layout.boxes_of(_TERM):
        if start in targets and start not in openings:
            openings[start] = _TERM_LEVEL, " ".join(layout.lines[start:end]), end
    # The innermost box's id, which is the heading's own or its section's, outlasts a numbered marker.
    for (_, start, _, _), names in zip(reversed(layout.boxes), reversed(layout.names), strict=True):
        if start in openings and start in targets:
            targets[start] = names.split("\t")[2] or targets[start]
    sections, path = [Section(0, (), "")], dict[int, str]()
    for start, (level, text, end) in sorted(openings.items()):
        if any(kept[start:end]):
            path = {above: words for above, words in path.items() if above < level}
            path[level] = one_line(text)[:_LONGEST_HEADING]
            anchor = next(
                (targets[line] for line in range(start, end) if line in targets), sections[-1].anchor
            )
            sections.append(Section(start, tuple(path.values()), anchor))
    return sections[1:] if len(sections) > 1 and not any(kept[: sections[1].start]) else sections
