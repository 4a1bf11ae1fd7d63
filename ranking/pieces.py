"""A page's text in pieces that an embedding model can read whole."""

import math
import re
from collections.abc import Iterator, Sequence
from itertools import pairwise

#: About 250 tokens of English prose.
PIECE_CHARACTERS = 1200
_BREAKS = [re.compile(pattern) for pattern in (r"\n", r"[.!?]\s|[。！？]", r"\s")]


def pieces(
    title: str, text: str, starts: Sequence[int], headings: Sequence[Sequence[str]]
) -> list[tuple[int, str]]:
    """Each piece's section, and its text under the title and the section's headings. There is at least one."""
    found = []
    for number, (start, end) in enumerate(pairwise([0, *starts[1:], len(text)])):
        path = list(dict.fromkeys(filter(None, [title, *(headings[number] if headings else ())])))
        own = text[start:end].strip()
        body = own.removeprefix(path[-1]).strip() if path else own
        found += [(number, "\n".join([*path, piece])) for piece in _cut(body)]
    return found or [(0, f"{title}\n{text}")]


def _cut(text: str) -> Iterator[str]:
    """Into pieces of about equal size, each ending with a line if it can, or else a sentence or a word."""
    start = 0
    while (left := len(text) - start) > PIECE_CHARACTERS:
        size = left // math.ceil(left / PIECE_CHARACTERS)
        low, high = start + 3 * size // 4, start + min(5 * size // 4, PIECE_CHARACTERS)
        ends = next(
            filter(None, ([found.end() for found in mark.finditer(text, low, high)] for mark in _BREAKS)), []
        )
        end = min(ends, key=lambda place: abs(place - start - size), default=start + size)
        yield text[start:end]
        start = end
    if left:
        yield text[start:]
