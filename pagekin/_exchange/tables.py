"""Rows as JSON Lines or CSV, written one at a time."""

import csv
import json
import re
from collections.abc import Iterable, Mapping, Sequence
from typing import IO

from pagekin._output_files import csv_cell

Row = Mapping[str, object]

# JSON allows these raw, but terminals obey some, and some readers end a line at others.
_BEST_ESCAPED = re.compile("[\x7f-\x9f\u2028-\u202e\u2066-\u2069]")
_CONTROL_CODES = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\x7f-\x9f]")


def as_json(value: object) -> str:
    return _BEST_ESCAPED.sub(lambda found: f"\\u{ord(found[0]):04x}", json.dumps(value, ensure_ascii=False))


def without_control_codes(text: str) -> str:
    """Tabs and line ends stay."""
    return _CONTROL_CODES.sub("", text)


def write_json_lines(rows: Iterable[Row], file: IO[bytes]) -> int:
    count = 0
    for row in rows:
        file.write(f"{as_json(row)}\n".encode(errors="replace"))
        count += 1
    return count


def write_csv(columns: Sequence[str], rows: Iterable[Row], file: IO[bytes]) -> int:
    writer = csv.writer(_Utf8Writer(file))
    writer.writerow(columns)
    count = 0
    for row in rows:
        writer.writerow([_cell(row[column]) for column in columns])
        count += 1
    return count


def _cell(value: object) -> object:
    if isinstance(value, bool):
        return "true" if value else "false"
    return csv_cell(without_control_codes(value)) if isinstance(value, str) else value


class _Utf8Writer:
    """Unlike io.TextIOWrapper, it never closes the file, which may be standard output."""

    def __init__(self, file: IO[bytes]) -> None:
        self._file = file

    def write(self, text: str) -> None:
        self._file.write(text.encode(errors="replace"))
