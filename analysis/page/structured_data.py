"""What a page states for machines in JSON-LD and microdata, as plain dictionaries in JSON-LD's manner."""

import json
import re
from collections.abc import Callable, Iterable, Iterator
from typing import Any

from analysis.page import native
from analysis.page.parsing import Node, Tree, one_line

Item = dict[str, Any]

_DEEPEST = 20
_MOST_PROPERTIES = 5000
_WRAPPING = re.compile(r"\A(?:\s|<!--|/[/*]\s*<!\[CDATA\[(?:\s*\*/)?|<!\[CDATA\[)+")
_SURROGATE = re.compile("[\ud800-\udfff]")
_ESCAPED_SURROGATE = re.compile(r"\\u[dD]")
_ADDRESS_ATTRIBUTES = {
    **dict.fromkeys(("a", "area", "link"), "href"),
    **dict.fromkeys(("audio", "embed", "iframe", "img", "source", "track", "video"), "src"),
    "object": "data",
}
_VALUE_ATTRIBUTES = {"data": "value", "meter": "value", "time": "datetime"}
# Line breaks inside strings are common. Numbers stay text, so that a price of 9.90 keeps its last digit.
_DECODER = json.JSONDecoder(strict=False, parse_float=str, parse_int=str, parse_constant=str)


def json_ld(scripts: Iterable[str]) -> Iterator[Item]:
    """The top-level items, with lists and `@graph` flattened. A script that is not JSON gives none."""
    for script in scripts:
        try:
            value, _ = _DECODER.raw_decode(_WRAPPING.sub("", script))
        except (ValueError, RecursionError):
            continue
        is_safe = script.count("{") + script.count("[") < 5 * _DEEPEST and not _ESCAPED_SURROGATE.search(
            script
        )
        yield from _top_items(value if is_safe else _tidied(value, _DEEPEST))


def json_ld_fault(script: str) -> str | None:
    """Why a script is not JSON. An empty one, which a program may fill, has no fault."""
    text = _WRAPPING.sub("", script)
    try:
        end = _DECODER.raw_decode(text)[1] if text else 0
    except json.JSONDecodeError as error:
        return f"{error.msg.lower().removesuffix(' at')} at {one_line(text[max(0, error.pos - 30) : error.pos + 10])}"
    except RecursionError:
        return None
    return (
        f"text after its end: {one_line(text[end : end + 40])}" if text[end:].strip("/*]>-; \t\r\n") else None
    )


def _top_items(value: Any) -> Iterator[Item]:
    for item in value if isinstance(value, list) else [value]:
        if isinstance(item, list):
            yield from _top_items(item)
        elif isinstance(item, dict):
            if own := {name: each for name, each in item.items() if name not in ("@graph", "@context")}:
                yield own
            yield from _top_items(item.get("@graph"))


def _tidied(value: Any, depth: int) -> Any:
    """Of bounded depth, and without the lone surrogates that JSON allows and UTF-8 does not."""
    if isinstance(value, str):
        return value if value.isascii() else _SURROGATE.sub("\ufffd", value)
    if isinstance(value, list):
        return [_tidied(each, depth - 1) for each in value] if depth else None
    if isinstance(value, dict):
        return {_tidied(name, 0): _tidied(each, depth - 1) for name, each in value.items()} if depth else None
    return value


def microdata(tree: Tree, absolute: Callable[[str], str | None]) -> list[Item]:
    """The top-level items. A property that is given more than once is a list."""
    top: list[Item] = []
    #: By `mem_id`, the item that an element's children belong to, and its depth.
    scopes: dict[int, tuple[Item | None, int]] = {}
    for node in tree.css("[itemscope], [itemprop]")[:_MOST_PROPERTIES]:
        if node.mem_id in scopes:  # it matches both selectors
            continue
        owner, depth = scopes[node.mem_id] = _scope_around(node, scopes)
        names = (node.attrs.get("itemprop") or "").split() if owner is not None and depth < _DEEPEST else []
        value: Item | str
        if "itemscope" in node.attrs:
            value = {}
            for kind in (node.attrs.get("itemtype") or "").split():
                _add(value, "@type", re.split("[/#]", kind.rstrip("/"))[-1])
            scopes[node.mem_id] = value, depth + 1 if names else 1
            top += [] if names else [value]
        else:
            value = _value(node, absolute) if names else ""
        if owner is not None:
            for name in names:
                _add(owner, name, value)
    return top


def _scope_around(node: Node, scopes: dict[int, tuple[Item | None, int]]) -> tuple[Item | None, int]:
    passed, outer = [], node.parent
    while outer is not None and outer.mem_id not in scopes:
        passed.append(outer.mem_id)
        outer = outer.parent
    scope = (None, 0) if outer is None else scopes[outer.mem_id]
    scopes.update(dict.fromkeys(passed, scope))
    return scope


def _add(item: Item, name: str, value: Item | str) -> None:
    if name not in item:
        item[name] = value
    elif isinstance(item[name], list):
        item[name].append(value)
    else:
        item[name] = [item[name], value]


def _value(node: Node, absolute: Callable[[str], str | None]) -> str:
    attributes, tag = node.attributes, node.tag or ""
    if stated := attributes.get("content") or attributes.get(_VALUE_ATTRIBUTES.get(tag, "")):
        return one_line(stated)
    if address := attributes.get(_ADDRESS_ATTRIBUTES.get(tag, "")):
        return absolute(address) or address
    return " ".join(native.lay_out(node, noscript=False).lines)
