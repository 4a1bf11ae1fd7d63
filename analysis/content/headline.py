"""The line that names a page."""

import re

from analysis.page import Page

TITLE_BREAKS = re.compile(r" [-|–—·•»] |: | \(")
_LABEL = 20


def headline_of(page: Page, repeated: frozenset[str] = frozenset()) -> int | None:
    """The heading that best matches the title, or else the first <h1>, or a line that is much of the title."""
    lines, title = page.layout.lines, page.title.casefold()
    pieces = tuple(TITLE_BREAKS.split(title, maxsplit=8))
    best, best_rank = None, (0, 0)
    for heading in page.headings:
        text = heading.text.casefold()
        shared = len(text) if text in title else 0
        if not shared and heading.level > 1 and not text.endswith(pieces):
            continue
        if not shared:
            # The title may leave out what the heading begins with: "2.1 Planning", "Class Planner".
            endings = (len(piece) for piece in pieces if text.endswith(" " + piece))
            shared = max((length for length in endings if 2 * length > len(text)), default=0)
        # A site's name is in the title too, and is often an <h1> that links to the home page.
        is_most_of_title = shared > _LABEL and 2 * shared > len(title)
        rank = (2 * (heading.level == 1) + bool(shared) + 2 * is_most_of_title, shared)
        if rank > best_rank:
            span = range(heading.start, heading.end)
            own = [line for line in span if lines[line] not in repeated and line not in page.layout.pictures]
            if own:
                best, best_rank = own[0], rank
    if best is not None:
        return best
    shortest, longest = min(_LABEL, len(title) / 2), len(title)
    for number, line in enumerate(lines):
        is_much_of_title = shortest < len(line) <= longest and line.casefold() in title
        is_plain = (
            is_much_of_title and not page.layout.link_lengths[number] and number not in page.layout.pictures
        )
        if is_plain and line not in repeated:
            return number
    # A page that the menu links to has its name on every page of the site, and its own text right below it.
    for _, text, start, end in page.headings:
        is_above_own_text = end < len(lines) and lines[end] not in repeated
        if is_above_own_text and text.casefold() in pieces and lines.count(text) > 1:
            return start
    return None
