"""Finding the numbers in a CSV file: below its titles, above its totals, beside its names and classes."""

import re
from collections import Counter
from dataclasses import dataclass

from analysis.errors import PagekinError
from pagekin._clustering.label_files import LABEL_HEADERS
from pagekin._defaults import StrPath
from pagekin._input_limits import LARGEST_VECTOR_FILE
from pagekin._user_files import parse_number, read_table, read_text

_Rows = list[tuple[int, list[str]]]

_NAME_HEADERS = ("url", "name", "id", "_id", "row", "index", "")
#: What stands in a column of numbers where one is missing.
_GAP = re.compile(r"|[?-]|n/?a|nan|null|none|[+-]?inf(inity)?|#\S+", re.IGNORECASE)
_COUNT = re.compile(r"0|-?[1-9]\d{0,2}(?:,\d{3})*")
_SUMMARY = re.compile(r"((grand|sub) ?)?(totals?|sum|average|mean):?", re.IGNORECASE)


@dataclass(frozen=True)
class Sheet:
    path: StrPath
    header: list[str]
    rows: _Rows  # numbered, and as wide as the header
    notes: tuple[str, ...]

    def roles(self) -> tuple[int | None, int | None, list[int]]:
        """The column of names, the column of classes, and those of numbers."""
        titles = [title.lower() for title in self.header]
        columns = list(zip(*(cells for _, cells in self.rows), strict=True))
        text = [at for at, cells in enumerate(columns) if _is_text(cells)]
        name = next((titles.index(known) for known in _NAME_HEADERS if known in titles), None)
        # `label` and `template` are HTML tags too, so of several the last is the class: `class`, in our export.
        labelled = [at for at, title in enumerate(titles) if title in LABEL_HEADERS]
        labelled = [at for at in labelled if at in text or all(re.fullmatch(r"\d*", c) for c in columns[at])]
        repeating = [at for at in text if at != name and len(set(columns[at])) < len(self.rows)]
        label = next(reversed(labelled or repeating), None)
        if name is None:
            name = next((at for at in text if at != label), None)
        aside = {name, label, *text, *(at for at, t in enumerate(titles) if t in ("cluster", *_NAME_HEADERS))}
        return name, label, [at for at in range(len(titles)) if at not in aside]

    def refuse_mixed_decimals(self, columns: list[int]) -> None:
        found: dict[str, str] = {}
        for number, cells in self.rows:
            for at in columns:
                if mark := re.fullmatch(r".*([.,])\d+", cells[at]):
                    found.setdefault(mark[1], f"{cells[at]} on line {number}")
        if len(found) == 2:
            raise PagekinError(
                f"{self.path} has {found['.']} but {found[',']}: "
                "save it with one decimal mark and no thousands separators."
            )
        # As a spreadsheet writes counts: a comma in every number from 1,000 on, and in no other.
        written = [cells[at] for _, cells in self.rows for at in columns] if "," in found else []
        if any(map(str.isdigit, written)) and all(map(_COUNT.fullmatch, written)):
            raise PagekinError(
                f"{self.path} has {found[',']}, where the comma may mark thousands or decimals: "
                "save it with a decimal point and no thousands separators."
            )


def read_sheet(path: StrPath) -> Sheet | None:
    """None if it holds no numbers."""
    rows = read_table(path, read_text(path, LARGEST_VECTOR_FILE))
    if all(len(cells) == 1 for _, cells in rows) and all(_numbers(c[0].split()) > 1 for _, c in rows[-2:]):
        rows = [(number, cells[0].split()) for number, cells in rows]  # as numpy.savetxt writes it
    shapes = Counter((count, len(cells)) for _, cells in reversed(rows) if (count := _numbers(cells)))
    if not shapes:
        return None
    usual, width = shapes.most_common(1)[0][0]
    first = _first_data_row(rows, usual, width)
    above = rows[first - 1][1] if first else []
    has_header = len(above) == width and sum(map(bool, above)) >= max(width - 1, min(2, width))
    data = [(number, cells) for number, cells in rows[first:] if not has_header or cells != above]
    notes = []
    while len(data) > 1 and _is_summary(data[-1][1], data[0][1]):
        notes.append(f"Line {data.pop()[0]} sums up the others, and is left out.")
    for number, cells in data:
        if any(cells[width:]):
            raise PagekinError(
                f"{path}, line {number}: {len(cells)} cells where others have {width}; correct it."
            )
    header = above if has_header else [str(number) for number in range(1, width + 1)]
    return Sheet(
        path, header, [(number, (cells + [""] * width)[:width]) for number, cells in data], tuple(notes)
    )


def _numbers(cells: list[str]) -> int:
    return sum(parse_number(cell) is not None for cell in cells)


def _is_text(cells: tuple[str, ...]) -> bool:
    return all(parse_number(cell) is None for cell in cells) and not all(map(_GAP.fullmatch, cells))


def _is_summary(cells: list[str], first_row: list[str]) -> bool:
    return bool(_SUMMARY.fullmatch(cells[0])) and not _SUMMARY.fullmatch(first_row[0])


def _first_data_row(rows: _Rows, usual: int, width: int) -> int:
    """Data has about the usual count of numbers. A faulty first row must not pass for a title or a header."""
    below_header = False
    for at, (_, cells) in enumerate(rows):
        numbers = _numbers(cells)
        gaps = sum(bool(_GAP.fullmatch(cell)) for cell in cells)
        if (
            _is_column_numbers(cells)
            and not below_header
            and any(_has_fractions(c) for _, c in rows[at + 1 :])
        ):
            return at + 1
        if (numbers + gaps == len(cells) and (numbers or len(cells) == width)) or (numbers and below_header):
            return at
        if 2 * numbers >= usual and len(cells) == width:
            return at
        below_header = sum(map(bool, cells)) >= max(width, 2)
    return 0


def _is_column_numbers(cells: list[str]) -> bool:
    """pandas names the columns of a plain array 0, 1, 2, with an empty cell above its index."""
    titles = cells[cells[0] == "" :]
    return len(cells) > 2 and titles == [str(number) for number in range(len(titles))]


def _has_fractions(cells: list[str]) -> bool:
    return any((parse_number(cell) or 0) % 1 for cell in cells)
