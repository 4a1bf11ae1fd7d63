"""The main text's sections: where each begins, the headings above it, and the anchor that scrolls to it."""

from collections.abc import Sequence
from itertools import accumulate
from typing import NamedTuple

from analysis.page import Page
from analysis.page.parsing import one_line, tag_ids

_TERM = tag_ids("dt")
_TERM_LEVEL = 7
_LONGEST_HEADING = 300


class Section(NamedTuple):
    """It runs to the start of the next."""

    start: int
    headings: tuple[str, ...]  # outermost first, and its own last. Text before any heading has none
    anchor: str  # without "#". A section that has none takes that of the section before it


def section_starts(page: Page, kept: Sequence[object]) -> list[Section]:
    """By line. `kept` is false for each line that is left out. A term with an id, as in an API, opens one too."""
    layout = page.layout
    targets = dict(layout.targets)
    openings = {start: (level, text, end) for level, text, start, end in page.headings}
    for _, start, end, _ in layout.boxes_of(_TERM):
        if start in targets and start not in openings:
            openings[start] = _TERM_LEVEL, " ".join(layout.lines[start:end]), end
    # The innermost box's id, which is the heading's own or its section's, outlasts a numbered marker.
    if contested := openings.keys() & targets.keys():
        targets |= layout.ids_of_boxes_from(contested)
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


def sections_of(page: Page, kept: Sequence[object], lines: list[str]) -> list[Section]:
    """By character, in the text that `lines` make, which may lack some of those kept."""
    offsets = [0, *accumulate(len(line) + 1 if line else 0 for line in lines)]
    return [Section(offsets[line], headings, anchor) for line, headings, anchor in section_starts(page, kept)]
