"""Learn which lines of text the pages of a template have in common."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Self

from crawler.page_layout import Layout, one_line

#: Fewer different pages than this cannot tell a template's text from a coincidence.
FEWEST_PAGES = 3
# Links and whole sentences rarely recur by chance. Short plain lines do: "In stock", "Closed", "3".
_DISTINCT_SHARE = 0.35
_SHORT_SHARE = 0.75
_SHORT = 40
# Text in these places labels or is the content, even when it is a link and other pages have it too.
_CONTENT_PLACES = "h1, h2, h3, h4, h5, h6, p, pre, code, dt, dd, th, td:not(:has(div, table, ul)), li"


@dataclass(frozen=True, slots=True)
class Boilerplate:
    """What a site's templates repeat. Empty when nothing could be learned."""

    repeated: frozenset[str] = frozenset()
    controls: frozenset[str] = frozenset()  # repeated lines that are only ever a lone link: "Reply", "Share"


@dataclass(frozen=True, slots=True)
class Sample:
    """What learning needs from one page."""

    lines: frozenset[str]
    linked: frozenset[str]  # lines that are nearly all link
    controls: frozenset[str]

    @classmethod
    def of(cls, layout: Layout) -> Self:
        pairs = list(zip(layout.lines, layout.link_lengths, strict=True))
        linked = {line for line, links in pairs if line and links >= 0.8 * len(line)}
        controls = linked - {line for line, links in pairs if links < 0.8 * len(line)}
        controls -= {one_line(node.text()) for node in layout.tree.css(_CONTENT_PLACES)}
        return cls(frozenset(filter(None, layout.lines)), frozenset(linked), frozenset(controls))


def learn_boilerplate(templates: Iterable[Iterable[Sample]]) -> Boilerplate:
    """Learn from some pages of each of one site's templates."""
    groups = [set(pages) for pages in templates]
    everything = set[Sample]().union(*groups)
    repeated = set[str]().union(*map(_repeated_lines, [*groups, everything]))
    in_content = set[str]().union(*(page.lines - page.controls for page in everything))
    return Boilerplate(frozenset(repeated), frozenset(repeated - in_content))


def _repeated_lines(pages: set[Sample]) -> set[str]:
    counts = Counter(line for page in pages for line in page.lines)
    linked = set[str]().union(*(page.linked for page in pages))
    return {
        line
        for line, count in counts.items()
        if count >= FEWEST_PAGES
        and count >= len(pages) * (_DISTINCT_SHARE if line in linked or len(line) > _SHORT else _SHORT_SHARE)
    }
