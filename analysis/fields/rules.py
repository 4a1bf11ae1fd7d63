"""Rules, which say where on a page a value stands, and the reader that follows them."""

import re
from dataclasses import dataclass
from functools import cached_property

from analysis.fields.json_ld import declared_values
from analysis.fields.selectors import Finder, Selector, compile_selector
from analysis.page import Page, native
from analysis.page.parsing import Node, one_line

Value = str | list[str] | None

_ADDRESSES = frozenset(["href", "src", "action", "poster", "cite", "data-src", "data-href", "data-original"])
_METAS_WITH_ADDRESSES = re.compile(r"(?:og|twitter):(?:url|image|video|audio)(?::url|:src)?|image|url")
_NOT_LAID_OUT = frozenset(["title", "script", "style", "noscript", "textarea"])


@dataclass(frozen=True)
class Rule:
    """One way to a value: elements or a JSON-LD property, and then the cuts to make in their text."""

    css: str = ""
    json_ld: str = ""  # a type and a path of properties, as in `Product.offers.price`
    after: str = ""  # keep the rest of this text's line or, where it ends its line, the lines below
    before: tuple[str, ...] = ()  # stop at the first of these
    split: str = ""
    part: int = 0  # of those that `split` makes, from 1 or from -1; 0 keeps all

    @cached_property
    def selector(self) -> Selector:
        return compile_selector(self.css)

    @cached_property
    def cuts(self) -> bool:
        return bool(self.after or self.before or self.split)

    def cut(self, text: str) -> list[str]:
        if self.after:
            start = _start_of(self.after, text)
            if start < 0:
                return []
            line, _, below = text[start + len(self.after) :].partition("\n")
            text = line.lstrip(": ：") or below
        for end in self.before:
            if (at := _start_of(end, text)) >= 0:
                text = text[:at].rstrip(" \n|·•,;-–/(")
        parts = [part.strip() for part in text.split(self.split)] if self.split else [text.strip()]
        if self.part:
            parts = (
                parts[self.part - 1 : self.part]
                if self.part > 0
                else parts[::-1][-self.part - 1 : -self.part]
            )
        return [part for part in parts if part]


def _start_of(label: str, text: str) -> int:
    """A label that begins a line wins, since `Weight:` also ends `Shipping Weight:`."""
    at = f"\n{text}".find(f"\n{label}")
    return at if at >= 0 else text.find(label)


@dataclass(frozen=True)
class Field:
    """A column. A list has what all its rules find, and any other value is from the first that finds one."""

    name: str
    rules: tuple[Rule, ...]
    #: Whether the value is a list. If None, it is one wherever there are several.
    many: bool | None = False
    #: The share of the pages that had a value when the field was found.
    fill: float | None = None
    examples: tuple[str, ...] = ()
    #: The same in XPath, where the first rule cuts its text and XPath can too.
    xpath: str = ""


def text_of(node: Node) -> str:
    """As a browser shows it, with a line end between blocks."""
    if (tag := node.tag) in _NOT_LAID_OUT:
        return one_line(node.text())
    if tag == "pre" or (tag == "code" and node.parent is not None and node.parent.tag == "pre"):
        return node.text().rstrip().lstrip("\n")
    # Most values are a few plain words alone in their element, and laying those out would change nothing.
    only = node.child
    text = only.text_content if only is not None and only.next is None else None
    if text and text.isascii():
        return one_line(text)
    return "\n".join(native.lay_out(node, noscript=False).lines).strip()


def own_text_of(node: Node) -> str:
    return one_line(node.text(deep=False, separator=" "))


class Reader:
    """Reads values from a page, or from one item of a list in it."""

    def __init__(self, page: Page, item: Node | None = None) -> None:
        self.page = page
        scope = item or page.tree.root
        assert scope is not None  # the parser makes a root even of nothing
        self._finder = Finder(scope)
        self._declared: dict[str, list[str]] | None = None

    def find(self, css: str) -> list[Node]:
        return self._finder.find(compile_selector(css))

    @property
    def declared(self) -> dict[str, list[str]]:
        if self._declared is None:
            self._declared = declared_values(self.page)
        return self._declared

    def value(self, field: Field) -> Value:
        if field.many:
            found: list[str] = []
            for rule in field.rules:
                known = set(found)
                found += (text for text in self.texts(rule) if text not in known)
            return found or None
        for rule in field.rules:
            if texts := self.texts(rule, only_first=field.many is False):
                return texts if field.many is None and len(texts) > 1 else texts[0]
        return None

    def texts(self, rule: Rule, *, only_first: bool = False) -> list[str]:
        if rule.json_ld:
            return [part for text in self.declared.get(rule.json_ld, ()) for part in rule.cut(text)]
        selector, found = rule.selector, []
        for node in self._finder.find(selector):
            if selector.attribute:
                text = self.attribute(node, selector.attribute)
            else:
                text = own_text_of(node) if selector.own_text else text_of(node)
            if text:
                found += rule.cut(text) if rule.cuts else [text]
            if found and only_first:
                break
        return found

    def attribute(self, node: Node, name: str) -> str:
        attributes = node.attrs
        text = one_line(attributes.get(name) or "")
        if text and name == "content":
            meaning = attributes.get("property") or attributes.get("name") or attributes.get("itemprop")
            is_address = bool(_METAS_WITH_ADDRESSES.fullmatch(meaning or ""))
        else:
            is_address = bool(text) and name in _ADDRESSES
        return (self.page.absolute(text) or text) if is_address else text
