"""Rows as a Parquet file, a group of rows at a time."""

from collections.abc import Iterable, Iterator
from typing import IO

from analysis.errors import PagekinError
from pagekin._exchange.tables import Columns, Row, as_json

try:
    import pyarrow as pa
    import pyarrow.parquet as pq
except ImportError:
    raise PagekinError("Parquet needs pyarrow: install it with `pip install 'pagekin[parquet]'`.") from None

_GROUP_ROWS = 50_000
_GROUP_CHARACTERS = 16_000_000
_TYPES = {
    str: pa.string(),
    int: pa.int64(),
    float: pa.float64(),
    bool: pa.bool_(),
    list: pa.list_(pa.string()),
    dict: pa.string(),
}


def write_parquet(rows: Iterable[Row], file: IO[bytes], columns: Columns) -> int:
    schema = pa.schema([(name, _type_of(kind)) for name, kind in columns.items()])
    count = 0
    with pq.ParquetWriter(file, schema, compression="zstd") as writer:
        for group in _groups(rows, columns):
            cells = zip(*group, strict=True)
            arrays = [pa.array(values, kind) for values, kind in zip(cells, schema.types, strict=True)]
            writer.write_table(pa.Table.from_arrays(arrays, schema=schema))
            count += len(group)
    return count


def _type_of(kind: type) -> object:
    if fields := getattr(kind, "_fields", None):
        return pa.list_(pa.struct([(name, pa.string()) for name in fields]))
    return _TYPES[kind]


def _groups(rows: Iterable[Row], columns: Columns) -> Iterator[list[list[object]]]:
    group, size = list[list[object]](), 0
    for row in rows:
        cells = [_cell(row.get(name), kind) for name, kind in columns.items()]
        group.append(cells)
        size += sum(map(_size, cells))
        if len(group) == _GROUP_ROWS or size >= _GROUP_CHARACTERS:
            yield group
            group, size = [], 0
    if group:
        yield group


def _cell(value: object, kind: type) -> object:
    if value is None or kind in (int, float, bool):
        return value
    if kind not in _TYPES and isinstance(value, list):
        return [{name: _cell(text, str) for name, text in item.items()} for item in value]
    if kind is list:
        return [_cell(item, str) for item in (value if isinstance(value, list | tuple) else [value])]
    text = value if kind is str and isinstance(value, str) else as_json(value)
    return text.encode(errors="replace")  # Arrow refuses half of a surrogate pair


def _size(cell: object) -> int:
    if isinstance(cell, list | dict):
        return sum(map(_size, cell.values() if isinstance(cell, dict) else cell))
    return len(cell) if isinstance(cell, bytes) else 32
