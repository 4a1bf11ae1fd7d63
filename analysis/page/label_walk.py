"""The short texts by which a page's kind is known: its headings, labels and links, and what its head loads.

c/label_walk.c does the same, faster.
"""

from collections.abc import Iterable
from typing import NamedTuple

from analysis.page.markup_walk import END_OF_ELEMENT, pack_element
from analysis.page.parsing import Node, Tree

#: Of one sort: a long page says no more about its template than its start does.
_MOST_ELEMENTS, _MOST_HEADINGS = 300, 3
_LONGEST_TEXT = 4096  # bytes, or nested elements would take quadratic room
_LABELS = "h2, h3, h4, h5, h6, th, dt, label, legend, button, caption, summary"


class LabelWalk(NamedTuple):
    """A NUL ends each text."""

    resources: bytes  # the head's <meta> and <link>, and scripts with a `src`, as in a MarkupWalk
    body_classes: bytes
    main_headings: bytes
    subheadings: bytes
    links: bytes  # but not those in a main heading
    labels: bytes  # but not those that are links to other pages, as the headlines of a list are


def walk_labels(tree: Tree) -> LabelWalk:
    resources = tree.css("head meta, head link, script[src]")[:_MOST_ELEMENTS]
    links = [link for link in tree.css("a:not(h1 a)") if "href" in link.attributes][:_MOST_ELEMENTS]
    return LabelWalk(
        b"".join(pack_element(node) + END_OF_ELEMENT for node in resources),
        _packed(body.attributes.get("class") or "" for body in [tree.body] if body),
        _spaced(tree.css("h1")[:_MOST_HEADINGS]),
        _spaced(tree.css("h2, h3, caption, legend")[:_MOST_HEADINGS]),
        _spaced(links),
        _packed(map(_label_of, tree.css(_LABELS)[:_MOST_ELEMENTS])),
    )


def _label_of(element: Node) -> str:
    own = element.text(deep=False)
    hrefs = (link.attributes.get("href", "#") or "" for link in element.css("a"))
    return (
        own
        if own.encode().strip() or any(not href.startswith(("#", "?")) for href in hrefs)
        else element.text()
    )


def _spaced(elements: list[Node]) -> bytes:
    return _packed(element.text(separator=" ") for element in elements)


def _packed(texts: Iterable[str]) -> bytes:
    return b"".join(text.encode()[:_LONGEST_TEXT] + b"\0" for text in texts)
