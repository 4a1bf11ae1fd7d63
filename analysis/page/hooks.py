"""What a plain page shows of how scripts may change it. Pages that agree in this change alike."""

import re
from typing import NamedTuple

from xxhash import xxh3_64_hexdigest

from analysis.page.page import Page
from analysis.page.parsing import Node
from analysis.page.reading import PageReading
from analysis.page.shells import is_waiting, runs
from analysis.page.vector_layout import BLOCK, PART_STARTS

_SERIAL = re.compile(r"[0-9a-f]{8,}|[0-9]+")
_STRING = re.compile(r""""(?:[^"\\\n]|\\.)*+"|'(?:[^'\\\n]|\\.)*+'""")
_CALL_OR_ASSIGNMENT = re.compile(r"(?<![\w$])[A-Za-z_$][\w$]*+(?=\()|\.[A-Za-z]++(?= ?=[^=])")
_SCRIPT_CHARACTERS_READ = 20_000
_HOLDERS = (
    "div, span, p, b, strong, ul, ol, dl, dd, td, table, tbody, section, article, main, h1, h2, h3, output"
)


class Hooks(NamedTuple):
    scripts: str  # a digest of which ones it runs; empty if none
    layout: int  # the structure bits of its frame
    placeholders: frozenset[str]  # the names of its elements that wait to be filled


def hooks_of(page: Page, reading: PageReading) -> Hooks:
    scripts = {_script_name(node) for node in page.tree.tags("script") if runs(node)}
    if page.tree.css_first("[onload]"):
        scripts.add("onload")
    if not scripts:
        return Hooks("", 0, frozenset())
    return Hooks(
        xxh3_64_hexdigest("\n".join(sorted(scripts)).encode()),
        int.from_bytes(reading.structure[: PART_STARTS[BLOCK] // 8]),
        frozenset(_placeholders(page) | ({"shell"} if reading.shell else set())),
    )


def _script_name(script: Node) -> str:
    """A file's name, or what an inline script does, without the data that differs from page to page."""
    if source := script.attrs.get("src"):
        return _SERIAL.sub("0", source.partition("?")[0].rpartition("/")[2])
    code = _STRING.sub("", script.text()[:_SCRIPT_CHARACTERS_READ])
    return _SERIAL.sub("0", " ".join(sorted(set(_CALL_OR_ASSIGNMENT.findall(code)))))


def _placeholders(page: Page) -> set[str]:
    names = {f"<{tag}" for tag in re.findall(r"<([a-z]++-[a-z-]++)[\s>]", page.html)}  # custom elements
    # Highlighted code is full of empty and tiny elements, and would be slow to look through.
    for node in page.css(f":is({_HOLDERS}):not(:has(> *), pre *, code *)"):
        text = node.text(deep=False)
        is_space = text == " " and node.tag == "span"
        if is_waiting(text) and not is_space and (name := _name_of(node)):
            names.add(_SERIAL.sub("0", name))
    return names


def _name_of(node: Node) -> str | None:
    """By which a script could find it."""
    attributes = node.attributes
    if classes := (attributes.get("class") or "").split():
        is_icon = attributes.get("aria-hidden") == "true"
        return None if is_icon else f"{node.tag}.{classes[0]}"
    if data := next((name for name in attributes if name.startswith(("data-", "hx-", "x-", "v-"))), None):
        return f"{node.tag}[{data}]"
    following = node.next
    is_anchor = node.tag == "span" and following is not None and following.is_element_node
    return f"{node.tag}#{attributes['id']}" if attributes.get("id") and not is_anchor else None
