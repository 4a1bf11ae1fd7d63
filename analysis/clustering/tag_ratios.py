"""Pages as tag ratios: for each chosen tag, its count over the count of all the page's elements."""

from collections.abc import Sequence
from difflib import get_close_matches

import numpy as np
from numpy.typing import NDArray

from analysis.arrays import Indices, Points, chunks
from analysis.errors import UsageError
from analysis.page.vector_layout import TAGS

PRESETS = {
    "tags": TAGS,
    "tags20": (
        *("input", "option", "button", "h1", "h2", "h3", "h4", "div", "a", "p"),
        *("span", "script", "noscript", "img", "section", "form", "link", "ul", "ol", "li"),
    ),
    "tags10": ("input", "button", "option", "div", "h1", "h3", "noscript", "a", "img", "ol"),
    "tags5": ("button", "a", "noscript", "img", "ol"),
}


def listed_names(features: str) -> tuple[str, ...]:
    """A preset's tags, or the names in a list such as `a, div`."""
    names = PRESETS.get(features.strip().lower()) or (name.strip(" <>") for name in features.split(","))
    return tuple(dict.fromkeys(filter(None, names)))


def chosen_tags(features: str) -> tuple[str, ...]:
    tags = listed_names(features.lower())
    for tag in tags or ("",):
        if tag not in TAGS:
            close = get_close_matches(tag, ["structure", *PRESETS, *TAGS], n=1)
            remedy = f"did you mean {close[0]}?" if close else "name HTML tags, as in a,div,img."
            raise UsageError(f"{tag!r} is not a known tag, nor structure, {', '.join(PRESETS)}: {remedy}")
    return tags


def tag_ratios(counts: NDArray[np.uint32], rows: Indices, tags: Sequence[str]) -> Points:
    """The ratios of the given rows. `counts` may be a memory map."""
    columns = [TAGS.index(tag) for tag in tags]
    ratios = np.empty((len(rows), len(columns)))
    for part in chunks(len(rows)):
        pages = counts[rows[part]]
        ratios[part] = pages[:, columns] / np.maximum(pages.sum(axis=1, keepdims=True), 1)
    return ratios
