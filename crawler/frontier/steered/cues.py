"""What is known of a page before it is fetched: the shape of its URL, and where links to it stand."""

import re
from collections import defaultdict
from collections.abc import Iterator
from enum import IntEnum
from typing import NamedTuple

from analysis.clustering.addresses import SERIAL, traits_of
from analysis.page import Page
from analysis.page.page_walk import LINK_ATTRIBUTES
from analysis.page.parsing import Node
from analysis.page.vector_layout import NAMED_BY_ID


class Family(IntEnum):
    SHAPE = 0  # this and the next are a URL's `Traits`
    WORD = 1
    POSITION = 2  # the elements around a link
    MARK = 3  # a link's exact classes, its title's first word, the heading above it
    LABEL = 4  # the text of a link in a short list, such as a menu
    LIST = 5  # one position on one page
    HOST = 6  # all that a host has


Cue = tuple[Family, str]

_LONG_NUMBER = re.compile(r"[0-9a-f]{8,}|\d{2,}")
_HEADINGS = ("h1", "h2", "h3", "h4")
_LINKS_AND_HEADINGS = ", ".join([*_HEADINGS, *LINK_ATTRIBUTES])
_NAMED_ANCESTORS = 3
_LANDMARKS = frozenset({"article", "aside", "footer", "header", "main", "nav"})
_SHORT_LIST = 25
_MOST_CHARACTERS = 60


def url_cues(url: str) -> list[Cue]:
    shapes, words = traits_of(url)
    return [(Family.HOST, ""), *((Family.SHAPE, t) for t in shapes), *((Family.WORD, t) for t in words)]


class _Place(NamedTuple):
    names: tuple[str, ...] = ()  # of the nearest ancestors that have one
    classes: str = ""  # all of the nearest that has any


def link_cues(page: Page) -> dict[str, list[Cue]]:
    """The cues that a page gives for each URL that it links to."""
    found: defaultdict[str, dict[Cue, None]] = defaultdict(dict)
    labels: defaultdict[str, dict[str, Node]] = defaultdict(dict)
    places: dict[int, _Place] = {}
    for target, link, heading in _links(page):
        place = _place_of(link, places)
        position = f"{' '.join(place.names)} {link.parent.tag if link.parent else ''}"
        marks = [f"classes {place.classes}", f"heading {heading} {place.names[-1:]}"]
        marks += [f"title {word}" for word in (link.attrs.get("title") or "").split()[:1]]
        cues = [(Family.POSITION, position), (Family.LIST, f"{page.url} {position} {heading}")]
        found[target].update(dict.fromkeys(cues + [(Family.MARK, mark) for mark in marks]))
        labels[position].setdefault(target, link)
    for position, links in labels.items():
        if len(links) <= _SHORT_LIST:
            for target, link in links.items():
                found[target][Family.LABEL, f"{position} {_text_of(link)}"] = None
    return {target: list(cues) for target, cues in found.items()}


def _links(page: Page) -> Iterator[tuple[str, Node, str]]:
    """Each link's target, its element, and the last heading before it."""
    targets: dict[str, str | None] = {"": None}
    heading = ""
    for node in page.css(_LINKS_AND_HEADINGS):
        if node.tag in _HEADINGS:
            heading = _text_of(node)
            continue
        href = (node.attrs.get(LINK_ATTRIBUTES[node.tag or "a"]) or "").partition("#")[0]
        if href not in targets:
            targets[href] = page.resolve(href)
        if (target := targets[href]) and target != page.url:
            yield target, node, heading


def _text_of(node: Node) -> str:
    return SERIAL.sub("0", " ".join(node.text()[: 10 * _MOST_CHARACTERS].split())[:_MOST_CHARACTERS])


def _place_of(link: Node, places: dict[int, _Place]) -> _Place:
    """`places` remembers the ancestors, which a page's links share."""
    unplaced = []
    node: Node | None = link
    while node is not None and node.is_element_node and node.mem_id not in places:
        unplaced.append(node)
        node = node.parent
    place = places.get(node.mem_id, _Place()) if node is not None else _Place()
    for node in reversed(unplaced):
        place = places[node.mem_id] = _inside(place, node)
    return place


def _inside(outer: _Place, node: Node) -> _Place:
    tag = node.tag or ""
    if tag in ("html", "body"):  # their classes tell of the page, and a menu is the same on every page
        return outer
    classes = (node.attrs.get("class") or "").split()
    if classes:
        name, exact = f"{tag}.{classes[0]}", _LONG_NUMBER.sub("0", " ".join(classes))
    elif tag in NAMED_BY_ID and (identifier := node.attrs.get("id")):
        name, exact = f"{tag}#{identifier}", outer.classes
    elif tag in _LANDMARKS:
        name, exact = tag, outer.classes
    else:
        return outer
    return _Place((*outer.names, SERIAL.sub("0", name))[-_NAMED_ANCESTORS:], exact)
