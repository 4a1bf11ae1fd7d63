"""Reading vectors from .npy, .arff and .csv files."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from analysis.arrays import Points
from analysis.errors import PagekinError, UsageError
from pagekin._clustering.arff import read_arff
from pagekin._clustering.label_files import Classes
from pagekin._clustering.number_sheets import read_sheet
from pagekin._defaults import StrPath
from pagekin._user_files import parse_number

_Rows = Sequence[tuple[int, Sequence[str | None]]]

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
    if name.endswith((".json", ".jsonl", ".ndjson")):
        raise PagekinError(f"{path} is JSON: save or export the vectors as .npy, .arff or .csv.")
    if Path(path).name.lower().endswith(".npy.gz"):
        raise PagekinError(f"{path} is a compressed array: unzip it first.")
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
    sheet = read_sheet(path)
    if sheet is None:
        raise _no_vectors(path)
    name, label, numeric = sheet.roles()
    chosen = _positions(path, sheet.header, wanted) if wanted else numeric
    sheet.refuse_mixed_decimals(chosen)
    table = _table(path, sheet.header, sheet.rows, chosen, name, label)
    return replace(table, notes=(*sheet.notes, *table.notes))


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
