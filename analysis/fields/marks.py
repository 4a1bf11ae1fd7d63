"""Which ids and classes belong to the template, and so may stand in a selector."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence

from analysis.fields.elements import Element

_DIGITS = re.compile(r"\d+")


def usable_marks(scopes: Sequence[Sequence[Element]], fewest: int) -> set[str]:
    """Those that at least `fewest` scopes have, and that say what an element is. Each scope lists its elements."""
    having: dict[str, set[int]] = defaultdict(set)
    numbered: set[str] = set()
    for number, elements in enumerate(scopes):
        marks = {mark for element in elements for mark in element.marks}
        # `#row1`, `#row2` and `#row3` are positions by another name.
        series = Counter(_DIGITS.sub("0", mark) for mark in marks)
        numbered.update(mark for mark in marks if series[_DIGITS.sub("0", mark)] > 2)
        for mark in marks:
            having[mark].add(number)
    recurring = {mark for mark, own in having.items() if len(own) >= fewest}
    return recurring - numbered - set(_taking_turns(scopes, having))


def _taking_turns(scopes: Sequence[Sequence[Element]], having: dict[str, set[int]]) -> Iterator[str]:
    """`.in-stock` and `.sold-out`, or `#forum-3` and `#forum-5`, are one element on different pages."""
    places: dict[object, Counter[str]] = defaultdict(Counter)
    for elements in scopes:
        paths: dict[Element | None, int] = {}
        for element in elements:
            paths[element] = hash((paths.get(element.parent, 0), element.tag))
            if element.parent and (rare := [m for m in element.marks if len(having[m]) < 0.9 * len(scopes)]):
                above = _DIGITS.sub("0", "".join(element.parent.marks[:1]))
                places[paths[element], above, element.position].update(rare)
    for counts in places.values():
        settled = [
            mark for mark, count in counts.items() if count >= 0.7 * len(having[mark]) and mark[0] != "["
        ]
        yield from (
            mark for mark in settled if any(having[mark].isdisjoint(having[other]) for other in settled)
        )
