"""A page's elements that show something, with the measures that aligning them needs."""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterator
from functools import cached_property, lru_cache

from analysis.fields.rules import Reader, text_of
from analysis.page import Page
from analysis.page.parsing import Node


def word_set(words: str) -> frozenset[str]:
    return frozenset(words.split())


INLINE_TAGS = word_set("""
    a abbr acronym b bdi bdo big cite code data del dfn em font i img ins kbd label mark nobr q s samp
    small span strike strong sub sup time tt u var wbr""")
HEADINGS = frozenset(["h1", "h2", "h3", "h4", "h5", "h6"])
_SKIPPED = word_set("""
    datalist map noscript object script select style svg template textarea""")
_SHOWN_WITHOUT_TEXT = frozenset(["img", "iframe", "video", "audio", "source", "a", "time"])
_NAME = re.compile(r"-?[A-Za-z_][A-Za-z0-9_-]*")
# Names that tell of an element's state or its turn in a list, and so say nothing of its meaning.
_PASSING = re.compile(
    r"(?:.*[-_])?(?:first|last|odd|even|alt|active|selected|current|open|on|off|hidden|clearfix|clear|cf)"
    r"(?:[-_]?(?:child|item|row))?",
    re.IGNORECASE,
)
_TABLE_START = re.compile(
    rb"<!--.*?(?:-->|$)|<script.*?(?:</script|$)|<table\b(?=.{0,5000}?<(?:(tbody)|td|/table)\b|)",
    re.DOTALL | re.IGNORECASE,
)
_FOLDER = re.compile(r"(?:https?://[^/]+|(?:\.\./)*\.\.)?(/[A-Za-z_-]+/).")
_DEEPEST = 120  # what lies deeper is left out, which keeps every recursion within Python's limit
_MOST_SIBLINGS = 300  # enough to see what the items of a list look like


class Element:
    """`parts` holds its children and its own runs of text in order, with "\\n" for a <br>."""

    def __init__(self, node: Node, tag: str, parent: "Element | None") -> None:
        self.node, self.tag, self.parent = node, tag, parent
        self.scope = 0  # the number of the page, or of the list's item, that it is in
        self.attributes = attributes = node.attributes
        #: Selectors of one step that name it: by `itemprop`, a test's id, its id, its classes, or as the <h1>.
        self.marks = _marks(
            tag,
            attributes.get("itemprop"),
            attributes.get("data-testid"),
            attributes.get("id"),
            attributes.get("class"),
        )
        self.parts: list[Element | str] = []
        self.children: list[Element] = []
        self.position = 1  # among its parent's children of the same tag
        self.previous: Element | None = None  # the element just before it, if no text stands between
        self.in_tbody = False  # a row of a table whose source has a <tbody>
        self.start = 0  # how many runs of text come before it
        self.runs = 0
        self.size = 0  # in characters
        self.linked = 0
        self.images = int(tag == "img")
        self.first = ""  # its first run of text

    @cached_property
    def text(self) -> str:
        return text_of(self.node)

    @cached_property
    def own_runs(self) -> list[str]:
        """Its own runs of text that are more than punctuation."""
        return [part for part in self.parts if isinstance(part, str) and has_words(part)]

    @cached_property
    def classes(self) -> tuple[str, ...]:
        return tuple(mark for mark in self.marks if mark.startswith(f"{self.tag}."))

    @cached_property
    def folder(self) -> str:
        """For a link with text, the first folder of its target, such as `/genre/`."""
        found = _FOLDER.match(self.attributes.get("href") or "") if self.tag == "a" and self.size else None
        return found[1] if found else ""

    @cached_property
    def shape(self) -> frozenset[str]:
        """The paths of tags that lead down from it, up to three long."""
        below = {
            f"{child.tag} {path}" for child in self.children for path in child.shape if path.count(" ") < 2
        }
        return frozenset(below | {child.tag for child in self.children})

    @cached_property
    def is_control(self) -> bool:
        """Whether it is, or is in, something to press that leads to no page."""
        href = self.attributes.get("href") or "#"
        is_button = self.tag in ("button", "label") or (
            self.tag == "a"
            and "name" not in self.attributes
            and (href == "#" or href.startswith("javascript:"))
        )
        return (is_button and self.runs < 3) or (
            self.parent is not None and self.parent.runs < 3 and self.parent.is_control
        )

    def numbered(self, scope: int) -> "Element":
        """Itself, now that it and all below it belong to that scope."""
        for element in self.walk():
            element.scope = scope
        return self

    def walk(self) -> Iterator["Element"]:
        """Itself and all below it, in the page's order."""
        stack = [self]
        while stack:
            element = stack.pop()
            yield element
            stack += element.children[::-1]

    def ancestors(self) -> Iterator["Element"]:
        element = self.parent
        while element:
            yield element
            element = element.parent


class SamplePage:
    def __init__(self, page: Page, most_siblings: int = _MOST_SIBLINGS) -> None:
        self.page, self._most_siblings = page, most_siblings
        self.reader = Reader(page)
        self._runs = 0
        self._with_tbody = _tables_with_tbody(page)
        body = page.tree.body or page.tree.root
        assert body is not None
        self.body = Element(body, "body", None)
        self._fill(self.body, 0)

    def _fill(self, element: Element, depth: int) -> None:
        element.start = self._runs
        self._add_children(element, element.node, depth)
        element.runs = self._runs - element.start
        if element.tag == "a" and element.attributes.get("href"):
            element.linked = element.size

    def _add_children(self, element: Element, node: Node, depth: int) -> None:
        positions: Counter[str] = Counter()
        previous = None
        for child in node.iter(include_text=True):
            tag = child.tag or ""
            if tag == "-text":
                if run := " ".join((child.text_content or "").split()):
                    self._runs += 1
                    element.parts.append(run)
                    element.size += len(run)
                    element.first = element.first or run
                    previous = previous if run in ":：" else None
            elif tag == "br":
                element.parts.append("\n")
                previous = None
            elif tag == "-comment" or depth > _DEEPEST:
                continue
            elif tag == "tbody" or not _NAME.fullmatch(tag):
                # The parser adds a <tbody> where the source has none, and no selector can name an <o:p>.
                self._add_children(element, child, depth + 1)
            else:
                positions[tag] += 1
                if tag in _SKIPPED or positions[tag] > self._most_siblings:
                    previous = None
                    continue
                inner = Element(child, tag, element)
                inner.position, inner.previous = positions[tag], previous
                inner.in_tbody = node is not element.node and element.node.mem_id in self._with_tbody
                self._fill(inner, depth + 1)
                previous = inner if _adopt(element, inner) else None


def _tables_with_tbody(page: Page) -> set[int]:
    """A selector that names a <tbody> which the parser added finds nothing in parsel."""
    written = [found[1] for found in _TABLE_START.finditer(page.markup) if found[0][1:6].lower() == b"table"]
    return {table.mem_id for table, tbody in zip(page.tree.tags("table"), written, strict=False) if tbody}


def _adopt(parent: Element, child: Element) -> bool:
    is_cell = child.tag in ("td", "th")  # an empty one still tells that its row is one of a grid
    if not (
        child.size
        or child.children
        or is_cell
        or child.tag in _SHOWN_WITHOUT_TEXT
        or "itemprop" in child.attributes
    ):
        return False
    parent.parts.append(child)
    parent.children.append(child)
    parent.size += child.size
    parent.linked += child.linked
    parent.images += child.images
    parent.first = parent.first or child.first
    return True


@lru_cache(maxsize=20_000)
def _marks(
    tag: str, itemprop: str | None, test_id: str | None, id_: str | None, classes: str | None
) -> tuple[str, ...]:
    named = {"itemprop": itemprop, "data-testid": test_id}
    marks = [f'[{key}="{name}"]' for key, name in named.items() if name and _NAME.fullmatch(name)]
    if id_ and _NAME.fullmatch(id_):
        marks.append(f"#{id_}")
    names = dict.fromkeys((classes or "").split())
    return (
        *marks,
        *(f"{tag}.{name}" for name in names if _NAME.fullmatch(name) and not _PASSING.fullmatch(name)),
        *[tag] * (tag == "h1"),
    )


def has_words(text: str) -> bool:
    return any(map(str.isalnum, text))


def letters_of(text: str) -> str:
    """Its letters and digits, in one case."""
    return re.sub(r"[\W_]+", "", unicodedata.normalize("NFC", text)).casefold()


def likeness(one: Element, other: Element) -> float:
    """From 0 to 1, how alike two elements are built."""
    if not one.shape and not other.shape:
        return 1.0
    return len(one.shape & other.shape) / len(one.shape | other.shape)
