"""The user's examples: a JSON object a line, with a page's `url` and the `fields` wanted from it."""

import html
import json
import re
import unicodedata
from collections.abc import Iterator, Mapping, Sequence
from os import PathLike
from typing import Any, NamedTuple

from analysis.errors import PagekinError
from analysis.fields.rules import Value
from crawler.storage.workspace import Workspace
from pagekin._defaults import StrPath
from pagekin._input_limits import LARGEST_CONFIG_FILE
from pagekin._user_files import numbered, read_text

Examples = StrPath | Sequence[Mapping[str, Any]]

_FORM = 'write each as {"url": "https://...", "fields": {"price": "9.90"}}'
# Numbers stay as they were typed, since 9.90 is on the page and 9.9 is not.
_DECODER = json.JSONDecoder(strict=False, parse_float=str, parse_int=str)


class Example(NamedTuple):
    row: int
    fields: dict[str, Value]


def read_examples(source: Examples, workspace: Workspace) -> list[Example]:
    """Nothing is skipped: there are few examples, and each decides a column."""
    if isinstance(source, str | PathLike):
        title, given = str(source), list(_objects(source))
    else:
        title, given = "The list", [(f"Example {number}", own) for number, own in enumerate(source, 1)]
    if not given:
        raise PagekinError(f"{title} holds no examples: {_FORM}.")
    return [_example(place, own, workspace) for place, own in given]


def _objects(path: StrPath) -> Iterator[tuple[str, object]]:
    """An object may run over several lines, as an editor lays it out, and all may stand in one array."""
    lines = [
        (n, line)
        for n, line in numbered(read_text(path, LARGEST_CONFIG_FILE).split("\n"))
        if line[:2] != "//"
    ]
    text, at = "\n".join(line for _, line in lines), 0
    while rest := text[at:].lstrip("[], \n"):
        at = len(text) - len(rest)
        place = f"{path}, line {lines[text.count(chr(10), 0, at)][0]},"
        try:
            value, at = _DECODER.raw_decode(text, at)
        except (ValueError, RecursionError) as error:
            raise PagekinError(
                f"{place} is not JSON ({getattr(error, 'msg', 'too deep')}): {_FORM}."
            ) from None
        yield place, value


def _example(place: str, given: object, workspace: Workspace) -> Example:
    keys = (
        {str(key).strip().lower(): value for key, value in given.items()}
        if isinstance(given, Mapping)
        else {}
    )
    url, fields = keys.get("url"), keys.get("fields")
    if not isinstance(url, str) or not isinstance(fields, Mapping) or not fields:
        raise PagekinError(f"{place} lacks a url or its fields: {_FORM}.")
    if (page := workspace.find(url.strip())) is None:
        raise PagekinError(
            f"{place} names {url}, which is not in {workspace.folder}: crawl or import it first."
        )
    return Example(
        page.row, {str(name).strip(): _value(place, name, value) for name, value in fields.items()}
    )


def _as_shown(text: str) -> str:
    """A value may have been copied from the page's source, or on a system that writes accents apart."""
    text = re.sub(r"&#?\w+;", lambda found: html.unescape(found[0]), text)
    return " ".join(unicodedata.normalize("NFC", text).split())


def _value(place: str, name: str, value: object) -> Value:
    items = value if isinstance(value, list | tuple) else [value]
    if any(isinstance(item, Mapping | list | bool) for item in items):
        raise PagekinError(f"{place} has no text for {name}: give a text, a list of texts, or null.")
    texts = [text for item in items if item is not None and (text := _as_shown(str(item)))]
    return texts or None if isinstance(value, list | tuple) else texts[0] if texts else None
