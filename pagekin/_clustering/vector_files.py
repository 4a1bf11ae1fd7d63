"""Reading vectors from .npy, .arff and .csv files."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from analysis.arrays import Points
from analysis.errors import PagekinError, UsageError
from pagekin._clustering.arff import read_arff
from pagekin._clustering.label_files import LABEL_HEADERS, Classes
from pagekin._defaults import StrPath
from pagekin._user_files import parse_number, read_table

_Rows = Sequence[tuple[int, Sequence[str | None]]]

_NAME_HEADERS = ("url", "name", "id", "_id", "row", "index", "")
_NOT_NUMBERS = ("", "?", "-", "nan", "na", "n/a", "#n/a", "null", "inf", "-inf", "infinity", "#div/0!")
_LARGEST = 1e150  # squared distances must not overflow


@dataclass(frozen=True)
class VectorTable:
    points: Points
    columns: tuple[str, ...]
    #: A URL or other name for each row, if the file has them.
    names: list[str] | None
    classes: Classes
    notes: tuple[str, ...] = ()


def read_vectors(path: StrPath, wanted: Sequence[str] | None = None) -> VectorTable:
    """The columns in `wanted`, or all those of numbers."""
    name = Path(path).name.lower().removesuffix(".gz")
    reader = (
        _read_npy if name.endswith((".npy", ".npz")) else _read_arff if name.endswith(".arff") else _read_csv
    )
    table = reader(path, wanted)
    if not table.points.size:
        raise _no_vectors(path)
    if max(table.points.max(), -table.points.min()) > _LARGEST:
        raise PagekinError(
            f"{path} holds numbers beyond {_LARGEST:g}, too large for distances: scale them down."
        )
    return table


def _no_vectors(path: StrPath) -> PagekinError:
    return PagekinError(f"{path} holds no numbers to cluster: give it a row of numbers for each page.")


def _read_npy(path: StrPath, wanted: Sequence[str] | None) -> VectorTable:
    try:
        array = np.lib.format.open_memmap(Path(path).expanduser(), mode="r")
    except OSError as error:
        raise PagekinError(f"{path} cannot be read ({error.strerror}): check the path.") from error
    except ValueError as error:
        raise PagekinError(
            f"{path} is not a whole .npy array of numbers: save it with numpy.save."
        ) from error
    if array.dtype.kind not in "biuf" or array.ndim not in (1, 2):
        raise PagekinError(
            f"{path} holds {'text' if array.dtype.kind in 'SU' else array.dtype} in {array.ndim} dimensions: "
            "save a table of numbers, with a row for each page."
        )
    table = array[:, None] if array.ndim == 1 else array
    columns = [str(number) for number in range(1, table.shape[1] + 1)]
    chosen = _positions(path, columns, wanted) if wanted else None
    points = np.ascontiguousarray(table[:, chosen] if chosen else table, np.float64)
    columns = [columns[at] for at in chosen] if chosen else columns
    if not (finite := np.isfinite(points)).all():
        row, column = np.unravel_index(finite.argmin(), finite.shape)
        value = "NaN" if np.isnan(points[row, column]) else "infinite"
        raise PagekinError(
            f"{path}, row {row + 1}, column {columns[column]} is {value}: fill it in or drop the row."
        )
    return VectorTable(points, tuple(columns), None, [None] * len(points))


def _read_arff(path: StrPath, wanted: Sequence[str] | None) -> VectorTable:
    attributes, rows = read_arff(path)
    header = [attribute.name for attribute in attributes]
    nominal = [at for at, attribute in enumerate(attributes) if attribute.kind == "nominal"]
    numeric = [at for at, attribute in enumerate(attributes) if attribute.kind == "numeric"]
    label = next((at for at in reversed(nominal) if header[at] != "cluster"), None)  # by custom, the last
    others = [header[at] for at in nominal if at != label and header[at] != "cluster"]
    if others and not wanted:
        picked = ",".join(header[at] for at in numeric)
        remedy = f"keep to the numeric ones with --features {picked}" if numeric else "cluster it in Weka"
        raise PagekinError(
            f"{path} has nominal attributes ({_listed(others)}), and only numbers can be clustered: {remedy}."
        )
    name = next((at for at, attribute in enumerate(attributes) if attribute.kind == "string"), None)
    return _table(path, header, rows, _positions(path, header, wanted) if wanted else numeric, name, label)


def _read_csv(path: StrPath, wanted: Sequence[str] | None) -> VectorTable:
    header, rows = _header_and_data(path, read_table(path))
    lowered = [name.lower() for name in header]
    text = [at for at in range(len(header)) if all(parse_number(cells[at]) is None for _, cells in rows)]
    text = [at for at in text if any(cells[at].lower() not in _NOT_NUMBERS for _, cells in rows)]
    name = next((lowered.index(known) for known in _NAME_HEADERS if known in lowered), None)
    # `label` and `template` are HTML tags too, so the last such column is the class: `class`, in our export.
    labelled = [at for at, known in enumerate(lowered) if known in LABEL_HEADERS]
    labelled = [at for at in labelled if at in text or all(cells[at].isdigit() for _, cells in rows)]
    label = labelled[-1] if labelled else next((at for at in reversed(text) if at != name), None)
    if label is not None and not labelled and len({cells[label] for _, cells in rows}) == len(rows):
        name, label = label if name is None else name, None
    elif name is None:
        name = next((at for at in text if at != label), None)
    aside = {
        name,
        label,
        *text,
        *(at for at, known in enumerate(lowered) if known in ("cluster", *_NAME_HEADERS)),
    }
    chosen = (
        _positions(path, header, wanted) if wanted else [at for at in range(len(header)) if at not in aside]
    )
    _refuse_mixed_decimals(path, rows, chosen)
    return _table(path, header, rows, chosen, name, label)


def _header_and_data(
    path: StrPath, rows: list[tuple[int, list[str]]]
) -> tuple[list[str], list[tuple[int, list[str]]]]:
    """Data begins at the first row with about as many numbers as is usual. Above it are a header and titles."""
    numbers = [sum(parse_number(cell) is not None for cell in cells) for _, cells in rows]
    if not any(numbers):
        raise _no_vectors(path)
    usual = Counter(count for count in reversed(numbers) if count).most_common(1)[0][0]
    width = Counter(len(cells) for (_, cells), count in zip(rows, numbers, strict=True) if count == usual)
    columns = width.most_common(1)[0][0]

    def is_data(at: int) -> bool:
        gaps = sum(cell.lower() in _NOT_NUMBERS[1:] for cell in rows[at][1])
        return 2 * (numbers[at] + gaps) >= usual and sum(map(bool, rows[at][1])) >= min(2, columns)

    first = next(filter(is_data, range(len(rows))), 0)
    if _is_column_numbers(rows[first][1]):
        first += 1
    elif headers := [at for at in range(first) if not numbers[at] and len(rows[at][1]) == columns]:
        # Below a header, a row with few numbers is data with a fault.
        first = next((at for at in range(headers[-1], first) if numbers[at]), first)
    above = rows[first - 1][1] if first else []
    is_header = len(above) == columns and sum(map(bool, above)) >= max(columns - 1, min(2, columns))
    data = [(number, cells) for number, cells in rows[first:] if not is_header or cells != above]
    for number, cells in data:
        if len(cells) > columns and any(cells[columns:]):
            raise PagekinError(
                f"{path}, line {number}: {len(cells)} cells where others have {columns}; correct it."
            )
        cells += [""] * (columns - len(cells))
    return above if is_header else [str(number) for number in range(1, columns + 1)], data


def _is_column_numbers(cells: list[str]) -> bool:
    """pandas names the columns of a plain array 0, 1, 2, with an empty cell above its index."""
    return len(cells) > 2 and cells[0] == "" and cells[1:] == [str(n) for n in range(len(cells) - 1)]


def _refuse_mixed_decimals(path: StrPath, rows: _Rows, columns: list[int]) -> None:
    found: dict[str, tuple[int, str]] = {}
    for number, cells in rows:
        for cell in (cells[at] or "" for at in columns):
            if mark := re.fullmatch(r"[^.,]*([.,])\d+", cell):
                found.setdefault(mark[1], (number, cell))
    if len(found) == 2:
        raise PagekinError(
            f"{path} has {found['.'][1]} on line {found['.'][0]} but {found[','][1]} on line {found[','][0]}: "
            "save it with one decimal mark and no thousands separators."
        )


def _positions(path: StrPath, header: list[str], wanted: Sequence[str]) -> list[int]:
    lowered = [name.lower() for name in header]
    for name in wanted:
        if name.lower() not in lowered:
            raise UsageError(f"{path} has no column {name!r}: choose --features from {_listed(header)}.")
    return [header.index(name) if name in header else lowered.index(name.lower()) for name in wanted]


def _table(
    path: StrPath, header: list[str], rows: _Rows, chosen: list[int], name: int | None, label: int | None
) -> VectorTable:
    points = np.empty((len(rows), len(chosen)))
    for row, (number, cells) in enumerate(rows):
        values = [parse_number(cells[at] or "") for at in chosen]
        if None in values:
            at = chosen[values.index(None)]
            problem = (
                f"holds {(cells[at] or '')[:40]!r}, not a number" if cells[at] else "has a missing value"
            )
            raise PagekinError(
                f"{path}, line {number}, column {header[at]} {problem}: correct it or drop the row."
            )
        points[row] = values
    names = None if name is None else [cells[name] or "" for _, cells in rows]
    classes = [None if label is None else cells[label] or None for _, cells in rows]
    notes = [] if label is None else [f"Column {header[label]} is taken as the class."]
    if unused := [title for at, title in enumerate(header) if at not in (*chosen, name, label)]:
        notes.append(f"Columns left out: {_listed(unused)}.")
    return VectorTable(points, tuple(header[at] for at in chosen), names, classes, tuple(notes))


def _listed(names: Sequence[str]) -> str:
    return ", ".join(names[:8]) + (f" and {len(names) - 8} more" if len(names) > 8 else "")
