"""Learn which lines of text the pages of a template have in common."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Self

from analysis.content.threads import Lines, learn_marks, stamped_lines
from analysis.page import Page
from analysis.page.parsing import tag_ids

#: Fewer different pages than this cannot tell a template's text from a coincidence.
FEWEST_PAGES = 3
# Links and whole sentences rarely recur by chance. Short plain lines do: "In stock", "Closed", "3".
_DISTINCT_SHARE = 0.35
_CONSTANT_SHARE = 0.75
_SHORT = 40
_CONTROL_TAGS = tag_ids("button option")
# Text in these places labels or is the content, even when it is a link and other pages have it too.
_CONTENT_PLACES = tag_ids("h1 h2 h3 h4 h5 h6 p pre dt dd th td li")


@dataclass(frozen=True, slots=True)
class Boilerplate:
    """What a site's templates repeat. Empty when nothing could be learned."""

    repeated: frozenset[str] = frozenset()
    #: Repeated lines that are only ever a button or a lone link: "Reply", "Share".
    controls: frozenset[str] = frozenset()
    #: What tells the furniture around each post of a thread.
    marks: frozenset[str] = frozenset()


@dataclass(frozen=True, slots=True)
class Sample:
    """What learning needs from one page."""

    lines: frozenset[str]
    linked: frozenset[str]  # lines that are nearly all link
    controls: frozenset[str]
    stamped: Lines

    @classmethod
    def of(cls, page: Page) -> Self:
        walk = page.layout
        pairs = list(zip(walk.lines, walk.link_lengths, strict=True))
        linked = {line for line, links in pairs if links >= 0.8 * len(line)}
        controls = linked - {line for line, links in pairs if links < 0.8 * len(line)}
        for box, (tag, start, end, first_inside) in enumerate(walk.boxes):
            if tag in _CONTENT_PLACES and first_inside == box:
                controls.difference_update(walk.lines[start:end])
            elif tag in _CONTROL_TAGS:
                controls.update(walk.lines[start:end])
        return cls(frozenset(walk.lines), frozenset(linked), frozenset(controls), stamped_lines(walk))


def learn_boilerplate(templates: Iterable[Iterable[Sample]]) -> Boilerplate:
    """Learn from some pages of each of one site's templates."""
    groups = [set(pages) for pages in templates]
    everything = set[Sample]().union(*groups)
    repeated, constant, marks = set[str](), set[str](), set[str]()
    for pages in [*groups, everything]:
        marks |= learn_marks([page.stamped for page in pages])
        linked = set[str]().union(*(page.linked for page in pages))
        for line, count in Counter(line for page in pages for line in page.lines).items():
            share = count / len(pages) if count >= FEWEST_PAGES else 0
            if share >= _CONSTANT_SHARE:
                constant.add(line)
            elif share >= _DISTINCT_SHARE and (line in linked or len(line) > _SHORT):
                repeated.add(line)
    in_content = set[str]().union(*(page.lines - page.controls for page in everything))
    return Boilerplate(frozenset(repeated | constant), frozenset(constant - in_content), frozenset(marks))
