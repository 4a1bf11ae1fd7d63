"""Queries and relevance judgements, in the forms that BEIR and TREC use."""

import json
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from contextlib import suppress
from typing import Any

from analysis.errors import PagekinError
from pagekin._defaults import StrPath
from pagekin._user_files import BadLines, parse_number, read_json_lines, read_lines, read_table, read_text

Rows = list[tuple[int, list[str]]]

_ID_NAMES = ("_id", "id", "qid", "queryid", "query_id", "query-id", "topic", "number")
_TEXT_NAMES = ("text", "query", "title")
_TOPIC = re.compile(
    r"<num>\s*(?:Number:)?\s*([^\s<]+).*?<title>\s*(?:Topic:)?([^<]*)", re.DOTALL | re.IGNORECASE
)
_JUDGEMENT_COLUMNS = ("query|qid|topic", "corpus|doc|url|page", "score|rel|grade|label")


def read_queries(path: StrPath) -> dict[str, str]:
    """Texts by id, from BEIR's JSON Lines, TREC topics, or a table of id and text."""
    first = next((line for _, line in read_lines(path) if not line.startswith(("//", "```"))), "")
    if first.startswith(("{", "[")):
        pairs = list(_json_queries(path))
    elif first.startswith("<"):
        pairs = _TOPIC.findall(" ".join(line for _, line in read_lines(path)))
    else:
        pairs = _table_queries(path)
    queries: dict[str, str] = {}
    for name, text in pairs:
        if queries.setdefault(name, text.strip()) != text.strip():
            raise PagekinError(f"{path} has two queries with the id {name}: give each its own.")
    if not queries:
        raise PagekinError(
            f'{path} holds no queries: write one on each line, as {{"_id": "1", "text": "..."}}.'
        )
    return queries


def _json_queries(path: StrPath) -> Iterator[tuple[str, str]]:
    bad_lines = BadLines(path)
    for number, record in _json_records(path, bad_lines):
        fields = {key.strip().lower(): value for key, value in record.items() if value is not None}
        name = next((fields[key] for key in _ID_NAMES if key in fields), None)
        text = next((fields[key] for key in _TEXT_NAMES if key in fields), None)
        if isinstance(name, str | int) and str(name).strip() and isinstance(text, str | int | float):
            yield str(name).strip(), str(text)
        else:
            bad_lines.skip(number, 'it needs an "_id" and a "text"')


def _json_records(path: StrPath, bad_lines: BadLines) -> Iterable[tuple[int, dict[str, Any]]]:
    """JSON Lines, or one array however it is laid out."""
    with suppress(ValueError, RecursionError):
        whole = json.loads(read_text(path))
        if isinstance(whole, list) and all(isinstance(record, dict) for record in whole):
            return enumerate(whole, 1)
    return read_json_lines(path, bad_lines)


def _table_queries(path: StrPath) -> list[tuple[str, str]]:
    """A table has tabs or a header. Otherwise each line is a query, commas and all, numbered from 1."""
    rows = [[cell.lower() for cell in row] for _, row in read_table(path)[:10]]
    for place, header in enumerate(rows):
        names, texts = (
            [name for name in _ID_NAMES if name in header],
            [name for name in _TEXT_NAMES if name in header],
        )
        if names and texts:
            name, text = header.index(names[0]), header.index(texts[0])
            return [
                (row[name], row[text])
                for _, row in read_table(path)[place + 1 :]
                if len(row) > max(name, text)
            ]
    lines = [line for _, line in read_lines(path)]
    if all("\t" in line for line in lines):
        return [(name.strip(), text) for name, _, text in (line.partition("\t") for line in lines)]
    return [(str(number), line) for number, line in enumerate(lines, 1)]


def read_judgements(path: StrPath) -> dict[str, dict[str, int]]:
    """Grades by query and document, from BEIR's `query document grade` or TREC's `query 0 document grade`."""
    columns, rows = _judgement_columns(_judgement_rows(path))
    judgements: dict[str, dict[str, int]] = defaultdict(dict)
    for number, row in rows:
        grade = parse_number(row[columns[2]]) if len(row) > max(columns) else None
        if grade is None or not grade.is_integer() or not (row[columns[0]] and row[columns[1]]):
            raise PagekinError(
                f"{path}, line {number}, is no judgement: write a query, a document and a whole-number grade."
            )
        judgements[row[columns[0]]][row[columns[1]]] = int(grade)
    if not judgements:
        raise PagekinError(
            f"{path} holds no judgements: write a query's id, a document's id and a grade on each line."
        )
    return dict(judgements)


def _judgement_rows(path: StrPath) -> Rows:
    """TREC's files are split at any run of spaces and tabs; the others are tables."""
    spaced = [(number, line.split()) for number, line in read_lines(path)]
    if all(len(row) == 4 and row[1] in ("0", "Q0") for _, row in spaced):
        return spaced
    table = read_table(path)
    return table if table and len(table[-1][1]) > 2 else spaced


def _judgement_columns(rows: Rows) -> tuple[list[int], Rows]:
    """Where the query, the document and the grade are; and the rows after any title and header."""
    for place, (_, row) in enumerate(rows):
        found = [
            next((column for column, cell in enumerate(row) if re.match(names, cell.lower())), -1)
            for names in _JUDGEMENT_COLUMNS
        ]
        if -1 not in found:
            return found, [later for later in rows[place + 1 :] if later[1] != row]
        if len(row) in (3, 4) and parse_number(row[-1]) is not None:
            return [0, len(row) - 2, len(row) - 1], rows[place:]
    return [0, 1, 2], []
