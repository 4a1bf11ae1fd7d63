"""Quick judgements of single pages, for a crawl that cannot wait for the next clustering."""

import numpy as np
from numpy.typing import NDArray

from analysis.arrays import NOISE, Indices, Labels, chunks
from analysis.clustering.structure_bits import Bits, Shares, total_weight, unpack, used_columns
from analysis.page.vector_layout import LAYOUT, PART_STARTS

_AKIN = 0.6  # of two pages' markup is shared, at least, if they have one template


def similarities(page: Bits, others: Bits) -> Shares:
    """Weighted Jaccard similarity of one row to each of the others."""
    shared = total_weight(others & page) / np.maximum(total_weight(others | page), 1e-6)
    return shared.astype(np.float32)


def nearest_templates(new: Bits, placed: Bits, templates: Labels) -> Labels:
    """For each new page, the template of the placed page most like it, or `NOISE` if none is near."""
    labels = np.full(len(new), NOISE)
    for index, page in enumerate(new if len(placed) else ()):
        alike = similarities(page, placed)
        if alike.max() >= _AKIN:
            labels[index] = templates[alike.argmax()]
    return labels


def rare_layout(bits: Bits, enough: int) -> Shares:
    """How many of each page's layout tokens are on fewer than `enough` pages."""
    columns = used_columns(bits)
    pages = unpack(bits, columns[(PART_STARTS[LAYOUT] <= columns) & (columns < PART_STARTS[LAYOUT + 1])])
    counts: Shares = pages[:, pages.sum(axis=0) < enough].sum(axis=1)
    return counts


def like_examples(bits: Bits, rows: Indices, templates: Labels, examples: Indices) -> NDArray[np.bool_]:
    """Which of the rows have an example's template. `templates` runs beside `rows`, which `examples` index.

    An example that is in no template, as at the start of a crawl, borrows that of the page most like it.
    """
    wanted = np.zeros(len(rows), bool)
    placed = templates != NOISE
    for example in examples:
        template = templates[example]
        if template == NOISE:
            page = bits[rows[example]]
            alike = np.concatenate([similarities(page, bits[rows[part]]) for part in chunks(len(rows))])
            alike[example] = 0
            template = templates[alike.argmax()] if alike.max() >= _AKIN else NOISE
            wanted[alike.argmax()] |= alike.max() >= _AKIN
        wanted |= placed & (templates == template)
    wanted[examples] = True
    return wanted
