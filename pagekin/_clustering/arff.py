"""Weka's ARFF format. scipy's reader refuses string attributes and sparse rows, and it cannot write."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

from analysis.errors import PagekinError
from pagekin._defaults import StrPath
from pagekin._input_limits import LARGEST_VECTOR_FILE
from pagekin._user_files import read_text

_TOKEN = re.compile(r"""'(?:\\.|[^'\\])*'|"(?:\\.|[^"\\])*"|%.*|[{}]|[^\s,{}%]+""")
_ESCAPES = {"\\": "\\", "'": "'", '"': '"', "%": "%", "\n": "n", "\r": "r", "\t": "t"}
_UNESCAPES = {letter: character for character, letter in _ESCAPES.items()}
_KINDS = {"numeric": "numeric", "real": "numeric", "integer": "numeric", "string": "string", "date": "date"}


@dataclass(frozen=True)
class Attribute:
    name: str
    kind: str  # numeric, nominal, string or date
    values: tuple[str, ...] = ()  # of a nominal one


def read_arff(path: StrPath) -> tuple[list[Attribute], list[tuple[int, list[str | None]]]]:
    """The attributes, and the numbered rows with None for a missing value."""
    lines = _tokenised(path)
    attributes: list[Attribute] = []
    for number, tokens in lines:
        keyword = tokens[0].lower()
        if keyword == "@data":
            return attributes, [(number, _row(path, number, row, attributes)) for number, row in lines]
        if keyword == "@attribute":
            attributes.append(_attribute(path, number, tokens))
    raise PagekinError(f"{path} has no @data line, so it is not ARFF: save it from Weka, or as CSV.")


def arff_lines(relation: str, attributes: Sequence[Attribute]) -> Iterator[str]:
    """The header."""
    yield f"@relation {quoted(relation)}\n\n"
    for attribute in attributes:
        kind = f"{{{','.join(map(quoted, attribute.values))}}}" if attribute.values else attribute.kind
        yield f"@attribute {quoted(attribute.name)} {kind}\n"
    yield "\n@data\n"


def arff_row(values: Iterable[float | str | None]) -> str:
    return ",".join("?" if v is None else quoted(v) if isinstance(v, str) else repr(v) for v in values) + "\n"


def quoted(text: str) -> str:
    if re.fullmatch(r"[\w.+-]+", text, re.ASCII):
        return text
    return "'" + "".join(f"\\{_ESCAPES[c]}" if c in _ESCAPES else c for c in text) + "'"


def _tokenised(path: StrPath) -> Iterator[tuple[int, list[str]]]:
    for number, line in enumerate(read_text(path, LARGEST_VECTOR_FILE).split("\n"), 1):
        if tokens := [token for token in _TOKEN.findall(line.lstrip("\ufeff")) if token[0] != "%"]:
            yield number, tokens


def _unquoted(token: str) -> str:
    if token[0] not in "'\"":
        return token
    return re.sub(r"\\(.)", lambda escape: _UNESCAPES.get(escape[1], escape[1]), token[1:-1])


def _attribute(path: StrPath, number: int, tokens: list[str]) -> Attribute:
    kind = tokens[2].lower() if len(tokens) > 2 else ""
    if kind == "{":
        return Attribute(_unquoted(tokens[1]), "nominal", tuple(map(_unquoted, tokens[3:-1])))
    if kind not in _KINDS:
        raise PagekinError(
            f"{path}, line {number}: the attribute's type is {kind!r}; make it numeric or remove it."
        )
    return Attribute(_unquoted(tokens[1]), _KINDS[kind])


def _row(path: StrPath, number: int, tokens: list[str], attributes: list[Attribute]) -> list[str | None]:
    if "{" in tokens[1:]:
        raise PagekinError(
            f"{path}, line {number}: rows with weights cannot be clustered; remove the weights."
        )
    if tokens[0] == "{":
        tokens = _filled(path, number, tokens[1:-1], attributes)
    if len(tokens) != len(attributes):
        raise PagekinError(
            f"{path}, line {number}: {len(tokens)} values for {len(attributes)} attributes; correct that row."
        )
    return [None if token == "?" else _unquoted(token) for token in tokens]


def _filled(path: StrPath, number: int, pairs: list[str], attributes: list[Attribute]) -> list[str]:
    """A sparse row leaves out zeros, and a nominal attribute's first value."""
    tokens = [quoted(attribute.values[0]) if attribute.values else "0" for attribute in attributes]
    try:
        for column, value in zip(pairs[::2], pairs[1::2], strict=True):
            tokens[int(column)] = value
    except (ValueError, IndexError):
        raise PagekinError(
            f"{path}, line {number}: write a sparse row as {{column value, ...}}, from 0."
        ) from None
    return tokens
