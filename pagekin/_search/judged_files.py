"""Queries and relevance judgements, in the forms that BEIR and TREC use."""

import json
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from contextlib import suppress
from html import escape, unescape
from itertools import pairwise
from typing import Any

from analysis.errors import PagekinError
from pagekin._defaults import StrPath
from pagekin._user_files import BadLines, json_objects, numbered, parse_number, read_table, read_text

Rows = list[tuple[int, list[str]]]

_ID_NAMES = ("_id", "id", "qid", "queryid", "query_id", "query-id", "topic", "number")
_TEXT_NAMES = ("text", "query", "title")
# TREC's older topics are not XML: their tags are never closed.
_TOPIC_START = re.compile(r"<(?:top|topic)\b(?=[\s>])", re.IGNORECASE)
_TOPIC_IDS = (
    r"""\A[^>]*\b(?:number|num|id)\s*=\s*["']?([^"'\s>]+)""",
    r"<(?:num|number|id|qid)>\s*(?:Number:)?\s*([^\s<]+)",
)
_TOPIC_TEXTS = tuple(
    rf"<{tag}(?:\s[^>]*)?>\s*(?:Topic:|Description:)?\s*([^<\s][^<]*)"
    for tag in ("query", r"(?:\w\w-)?title", "desc(?:ription)?")
)
_COMMENT_OR_CDATA = re.compile(r"<!--.*?-->|<!\[CDATA\[(.*?)\]\]>", re.DOTALL)
_JUDGEMENT_COLUMNS = ("query|qid|topic", "corpus|doc|url|page", "score|rel|grade|label")


def read_queries(path: StrPath) -> dict[str, str]:
    """Texts by id, from BEIR's JSON Lines, TREC topics, or a table of id and text."""
    content = read_text(path)
    lines = [line for _, line in numbered(content.split("\n"))]
    first = next((line for line in lines if not line.startswith(("//", "```"))), "")
    if first.startswith(("{", "[")):
        pairs = list(_json_queries(path, content))
    elif first.startswith("<"):
        pairs = list(_topics(path, " ".join(lines)))
    else:
        pairs = _table_queries(read_table(path, content), lines)
    queries: dict[str, str] = {}
    for name, text in pairs:
        if queries.setdefault(name, text.strip()) != text.strip():
            raise PagekinError(f"{path} has two queries with the id {name}: give each its own.")
    if not queries:
        raise PagekinError(
            f'{path} holds no queries: write one on each line, as {{"_id": "1", "text": "..."}}.'
        )
    return queries


def _topics(path: StrPath, markup: str) -> Iterator[tuple[str, str]]:
    """A topic's query, or else its title, or else its description."""
    markup = _COMMENT_OR_CDATA.sub(lambda found: escape(found[1] or ""), markup)
    topics = _TOPIC_START.split(markup)[1:] or re.split("(?i)(?=<num>)", markup)[1:]
    for place, topic in enumerate(topics, 1):
        name, text = (
            next((found[1] for form in forms if (found := re.search(form, topic, re.IGNORECASE))), None)
            for forms in (_TOPIC_IDS, _TOPIC_TEXTS)
        )
        if not (name and text):
            raise PagekinError(f"{path}: topic {name or place} needs a number, and a query or a title.")
        yield name, " ".join(unescape(text).split())


def _json_queries(path: StrPath, content: str) -> Iterator[tuple[str, str]]:
    bad_lines = BadLines(path)
    for number, record in _json_records(content, bad_lines):
        fields = {key.strip().lower(): value for key, value in record.items() if value is not None}
        name = next((fields[key] for key in _ID_NAMES if key in fields), None)
        text = next((fields[key] for key in _TEXT_NAMES if key in fields), None)
        if isinstance(name, str | int) and str(name).strip() and isinstance(text, str | int | float):
            yield str(name).strip(), str(text)
        else:
            bad_lines.skip(number, 'it needs an "_id" and a "text"')


def _json_records(content: str, bad_lines: BadLines) -> Iterable[tuple[int, dict[str, Any]]]:
    """JSON Lines, or one array however it is laid out."""
    with suppress(ValueError, RecursionError):
        whole = json.loads(content)
        if isinstance(whole, list) and all(isinstance(record, dict) for record in whole):
            return enumerate(whole, 1)
    return json_objects(content.split("\n"), bad_lines)


def _table_queries(table: Rows, lines: list[str]) -> list[tuple[str, str]]:
    """A table has tabs or a header. Otherwise each line is a query, commas and all, numbered from 1."""
    rows = [[cell.lower() for cell in row] for _, row in table[:10]]
    for place, header in enumerate(rows):
        names, texts = (
            [name for name in _ID_NAMES if name in header],
            [name for name in _TEXT_NAMES if name in header],
        )
        if names and texts:
            name, text = header.index(names[0]), header.index(texts[0])
            return [(row[name], row[text]) for _, row in table[place + 1 :] if len(row) > max(name, text)]
    if all("\t" in line for line in lines):
        return [(name.strip(), text) for name, _, text in (line.partition("\t") for line in lines)]
    # As in `7:query` and `7 query`, if the numbers rise.
    parts = [found for line in lines if (found := re.fullmatch(r"([0-9]{1,18})(?::|\.? )\s*(.+)", line))]
    if len(parts) == len(lines) > 1 and all(int(a[1]) < int(b[1]) for a, b in pairwise(parts)):
        return [(found[1], found[2]) for found in parts]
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
        # A document that is judged for several subtopics has its best grade.
        grades, document = judgements[row[columns[0]]], row[columns[1]]
        grades[document] = int(max(grade, grades.get(document, grade)))
    if not judgements:
        raise PagekinError(
            f"{path} holds no judgements: write a query's id, a document's id and a grade on each line."
        )
    return dict(judgements)


def _judgement_rows(path: StrPath) -> Rows:
    """TREC's files are split at any run of spaces and tabs; the others are tables."""
    content = read_text(path)
    spaced = [(number, line.split()) for number, line in numbered(content.split("\n"))]
    if all(len(row) == 4 and re.fullmatch(r"Q0|[\d.]+", row[1]) for _, row in spaced):
        return spaced
    table = read_table(path, content)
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


def under_ids_of(queries: Iterable[str], judgements: dict[str, dict[str, int]]) -> dict[str, dict[str, int]]:
    """TREC's topic 051 is judged as 51, and a spreadsheet makes it 51.0. An id that matches as it is comes first."""
    unmatched = [name for name in queries if name not in judgements]
    by_number = {_bare(name): name for name in unmatched}
    if len(by_number) < len(unmatched):  # then the numbers alone do not tell them apart
        return judgements
    exact = set(queries)
    return {
        name if name in exact else by_number.pop(_bare(name), name): grades
        for name, grades in judgements.items()
    }


def _bare(name: str) -> str:
    return found[1] if (found := re.fullmatch(r"(?:MB)?0*([0-9]+)(?:\.0)?", name)) else name
