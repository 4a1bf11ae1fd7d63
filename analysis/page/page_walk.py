"""One pass over a page's tree that gathers all the crawl needs. c/page_walk.c does the same, faster."""

import re
from array import array
from itertools import accumulate, chain, starmap
from typing import NamedTuple

from analysis.page.limits import Excess, PageLimits
from analysis.page.parsing import Tree, parse
from analysis.page.structure import Token, elements_of
from analysis.page.vector_layout import STRUCTURE_BYTES, TAG_COLUMNS, TAGS, structure_bit

#: The attribute by which each of these elements leads to another page.
LINK_ATTRIBUTES = {"a": "href", "area": "href", "frame": "src", "iframe": "src"}
#: Elements that need more thought. The walk reports these attributes of each, and reading.py decides.
NOTED_ATTRIBUTES = {
    "base": ("href", "", ""),
    "embed": ("src", "type", ""),
    "iframe": ("srcdoc", "", ""),
    "link": ("href", "type", "rel"),
    "meta": ("content", "name", "http-equiv"),
    "object": ("data", "type", ""),
}
COLUMNS = {tag: column for column, tag in enumerate(TAGS)}
_NEVER_NESTS = (
    rb"area|base|br|col|dd|dt|embed|hr|img|input|li|link|meta|option|p|param|source|t[dhr]|track|wbr|a|path"
)
_NESTING_TAG = re.compile(rb"<(/?)(?!(?:%b)[\s/>])[a-z]" % _NEVER_NESTS, re.IGNORECASE)
# A "<" in a script opens no element, unless the script is inside an <svg> or a <math>.
_RAW_TEXT = re.compile(
    rb"(?P<foreign><(svg|math)[\s>].*?(?:</\2|\Z))|<(script|style|textarea)[\s>].*?(?:</\3|\Z)|<!--.*?(?:-->|\Z)",
    re.IGNORECASE | re.DOTALL,
)
_FORMATTING_TAG = re.compile(
    rb"<(/?)(?:b|big|code|em|font|i|nobr|s|small|strike|strong|tt|u)(?:\s[^<>]*)?>", re.I
)


class Walk(NamedTuple):
    tag_counts: bytes
    structure: bytes
    hrefs: list[str]  # distinct, in document order, without fragments
    notes: list[str]  # four strings for each noted element: its tag and its three attributes


def parse_and_walk(html: bytes, limits: PageLimits) -> Walk | Excess:
    return _refusal_before_parsing(html, limits) or walk(parse(html), limits)


def walk(tree: Tree, limits: PageLimits | None = None) -> Walk | Excess:
    counts = array("I", bytes(4 * TAG_COLUMNS))
    shapes: set[tuple[Token, ...]] = set()
    hrefs: dict[str, None] = {}
    notes: list[str] = []
    for number, (tag, attributes, depth, tokens) in enumerate(elements_of(tree), 1):
        if limits and depth > limits.max_nesting:
            return Excess.TOO_DEEPLY_NESTED
        if limits and number > limits.max_elements:
            return Excess.TOO_MANY_ELEMENTS
        counts[COLUMNS.get(tag, -1)] += 1
        shapes.add(tokens)
        if tag in LINK_ATTRIBUTES:
            href = attributes.get(LINK_ATTRIBUTES[tag]) or attributes.get("xlink:href") or ""
            hrefs[href.partition("#")[0]] = None
        if tag in NOTED_ATTRIBUTES and attributes.get(NOTED_ATTRIBUTES[tag][0]):
            notes += [tag, *(attributes.get(name) or "" for name in NOTED_ATTRIBUTES[tag])]
    structure = bytearray(STRUCTURE_BYTES)
    for bit in starmap(structure_bit, set(chain.from_iterable(shapes))):
        structure[bit >> 3] |= 1 << (bit & 7)
    return Walk(counts.tobytes(), bytes(structure), list(filter(None, hrefs)), notes)


def _refusal_before_parsing(html: bytes, limits: PageLimits) -> Excess | None:
    """Parsing takes time quadratic in depth and cannot be stopped from Python, so judge huge pages by eye."""
    hopeless_depth = max(4 * limits.max_nesting, 16_000)
    if html.count(b"<") > 1000:
        html = _RAW_TEXT.sub(lambda found: found["foreign"] or b"<br>", html)
    tags = html.count(b"<")
    if tags > 1000 and tags * _reopened_by_each_paragraph(html) > 8 * max(limits.max_elements, 100_000):
        return Excess.TOO_MANY_ELEMENTS
    if tags <= hopeless_depth:
        return None
    steps = (-1 if tag[1] else 1 for tag in _NESTING_TAG.finditer(html))
    if any(depth > hopeless_depth for depth in accumulate(steps, lambda depth, step: max(0, depth + step))):
        return Excess.TOO_DEEPLY_NESTED
    return Excess.TOO_MANY_ELEMENTS if tags - html.count(b"</") > 2 * limits.max_elements else None


def _reopened_by_each_paragraph(html: bytes) -> int:
    """The parser repeats unclosed formatting elements in every later block, up to three of each spelling."""
    opened = [tag[0] for tag in _FORMATTING_TAG.finditer(html)]
    unclosed = len(opened) - 2 * sum(tag.startswith(b"</") for tag in opened)
    return min(unclosed, 3 * len(set(opened)))
