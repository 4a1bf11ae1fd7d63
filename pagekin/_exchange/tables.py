"""Rows as JSON Lines, written one at a time."""

import json
import re
from collections.abc import Iterable, Mapping
from typing import IO

Row = Mapping[str, object]

# JSON allows these raw, but terminals obey some, and some readers end a line at others.
_BEST_ESCAPED = re.compile("[\x7f-\x9f\u2028-\u202e\u2066-\u2069]")


def as_json(value: object) -> str:
    return _BEST_ESCAPED.sub(lambda found: f"\\u{ord(found[0]):04x}", json.dumps(value, ensure_ascii=False))


def write_json_lines(rows: Iterable[Row], file: IO[bytes]) -> int:
    count = 0
    for row in rows:
        file.write(f"{as_json(row)}\n".encode(errors="replace"))
        count += 1
    return count
