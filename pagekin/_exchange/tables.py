"""Rows as JSON Lines, CSV or Parquet, written in flat memory."""

import json
import pickle
import re
import tempfile
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import IO

from analysis.errors import UsageError
from pagekin._output_files import write_csv

Row = Mapping[str, object]
#: Each column's name and type: str, int, float, bool, list (of texts), dict (anything that JSON holds), or a
#: NamedTuple, for a list of dictionaries that have its fields as texts.
Columns = Mapping[str, type]
TABLE_FORMATS = ("jsonl", "csv", "parquet")

# JSON allows these raw, but terminals obey some, and some readers end a line at others.
_BEST_ESCAPED = re.compile("[\x7f-\x9f\u2028-\u202e\u2066-\u2069]")
_NOTHING = type(None)


def as_json(value: object) -> str:
    return _BEST_ESCAPED.sub(lambda found: f"\\u{ord(found[0]):04x}", json.dumps(value, ensure_ascii=False))


def chosen_columns(known: Columns, names: Sequence[str] | None, on_request: Sequence[str] = ()) -> Columns:
    """Those that `--columns` names, with commas between them; by default, all but those given only on request."""
    if not names:
        return {name: kind for name, kind in known.items() if name not in on_request}
    wanted = " ".join(names).replace(",", " ").lower().split() or [""]
    for name in wanted:
        if name not in known:
            raise UsageError(f"There is no column {name!r}: choose from {', '.join(known)}.")
    return {name: known[name] for name in wanted}


def write_rows(
    rows: Iterable[Row], file: IO[bytes], format: str, columns: Columns, *, more_columns: bool = False
) -> int:
    """Returns the number of rows. JSON Lines has each row as it is; CSV and Parquet have `columns`.

    With `more_columns`, any other key of any row becomes a column too, so the rows wait on disk until the last.
    """
    if format == "jsonl":
        return _write_json_lines(rows, file)
    if more_columns:
        with tempfile.TemporaryFile() as spool:
            count, found = _spool(rows, spool)
            others = {name: kind for name, kind in found.items() if name not in columns}
            return write_rows(_unspool(spool, count), file, format, {**columns, **others})
    if format == "csv":
        return write_csv(list(columns), ([_flat(row.get(name)) for name in columns] for row in rows), file)
    from pagekin._exchange.parquet import write_parquet

    return write_parquet(rows, file, columns)


def _write_json_lines(rows: Iterable[Row], file: IO[bytes]) -> int:
    count = 0
    for row in rows:
        file.write(f"{as_json(row)}\n".encode(errors="replace"))
        count += 1
    return count


def _flat(value: object) -> object:
    return as_json(value) if isinstance(value, list | tuple | dict) else value


def _spool(rows: Iterable[Row], spool: IO[bytes]) -> tuple[int, dict[str, type]]:
    count, types = 0, dict[str, set[type]]()
    for row in rows:
        pickle.dump(row, spool)
        count += 1
        for name, value in row.items():
            types.setdefault(name, set()).add(type(value))
    return count, {name: _common_type(seen - {_NOTHING}) for name, seen in types.items()}


def _unspool(spool: IO[bytes], count: int) -> Iterator[Row]:
    spool.seek(0)
    return (pickle.load(spool) for _ in range(count))


def _common_type(seen: set[type]) -> type:
    if dict in seen:
        return dict
    if seen & {list, tuple}:
        return list
    if seen == {int, float}:
        return float
    return seen.pop() if seen in ({int}, {float}, {bool}) else str
