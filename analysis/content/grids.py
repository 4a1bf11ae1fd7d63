"""A <table>'s cells in their places, if it holds data and is not there to lay out the page."""

from dataclasses import dataclass, field
from itertools import takewhile
from typing import NamedTuple

from analysis.content.blocks import Block, Cell, Container, Heading, Paragraph, Table

_MOST_COLUMNS_SPANNED = 1000  # as in HTML
_MOST_PLACES_FOR_A_CELL = 100
_MOST_BLOCKS_IN_A_CELL = 8
_LONGEST_REPEATED = 300


class Spanning(NamedTuple):
    cell: Cell
    columns: int
    rows: int  # 0 for all that are left in its group


@dataclass
class RowGroup:
    is_head: bool
    rows: list[list[Spanning]] = field(default_factory=list)


def table_of(groups: list[RowGroup], within: tuple[Container, ...]) -> Table | None:
    """None for a table that lays out the page."""
    cells = [each.cell for group in groups for row in group.rows for each in row]
    filled = [cell for cell in cells if cell.blocks]
    has_headers = any(cell.is_header for cell in filled)
    if len(filled) < 2 or any(_is_a_page_part(cell, has_headers) for cell in filled):
        return None
    # Spans that would make the grid enormous are ignored, and so is a table that is enormous without them.
    room = _MOST_PLACES_FOR_A_CELL * len(cells)
    rows = _tidied(_placed(groups, room) or _placed(list(map(_without_spans, groups)), room))
    if not rows or (len(rows[0]) < 2 and not has_headers):
        return None
    header_rows = len(list(takewhile(_is_header, rows[:-1]))) or int(_is_header(rows[0]) or _is_bold(rows[0]))
    spanning = [each.cell for group in groups for row in group.rows for each in row if each.rows != 1]
    needs_html = not all(_is_simple(cell, within) for cell in filled) or any(map(_is_long, spanning))
    return Table(filled[0].blocks[0].line, within, rows, header_rows, needs_html)


def _is_a_page_part(cell: Cell, has_headers: bool) -> bool:
    if len(cell.blocks) > _MOST_BLOCKS_IN_A_CELL and not has_headers:
        return (
            sum(len(block.within) == len(cell.blocks[0].within) for block in cell.blocks)
            > _MOST_BLOCKS_IN_A_CELL
        )
    deepest = 1 if has_headers else 3
    return any(isinstance(block, Heading) and block.level <= deepest for block in cell.blocks)


def _is_simple(cell: Cell, within: tuple[Container, ...]) -> bool:
    return all(type(block) is Paragraph and block.within == within for block in cell.blocks)


def _is_long(cell: Cell) -> bool:
    return sum(len(block.text) for block in cell.blocks if isinstance(block, Paragraph)) > _LONGEST_REPEATED


def _is_header(row: list[Cell]) -> bool:
    """The corner above a column of headers is often a plain cell."""
    others = [cell for cell in row[1:] if cell.blocks]
    return all(cell.is_header for cell in others) if others else row[0].is_header


def _is_bold(row: list[Cell]) -> bool:
    texts = [block.text if isinstance(block, Paragraph) else "" for cell in row for block in cell.blocks]
    return all(text.startswith("**") and text.endswith("**") for text in texts)


def _without_spans(group: RowGroup) -> RowGroup:
    return RowGroup(group.is_head, [[Spanning(each.cell, 1, 1) for each in row] for row in group.rows])


def _placed(groups: list[RowGroup], room: int) -> list[dict[int, Cell]]:
    """Each row's cells by column, or nothing if that takes more than `room` places."""
    grid: list[dict[int, Cell]] = []
    width = 0
    for group in groups:
        rows: list[dict[int, Cell]] = [{} for _ in group.rows]
        for number, row in enumerate(group.rows):
            column = 0
            for cell, columns, depth in row:
                while column in rows[number]:
                    column += 1
                covered = range(column, column + min(max(columns, 1), _MOST_COLUMNS_SPANNED))
                spanned = rows[number : number + depth] if depth else rows[number:]
                width, room = max(width, covered.stop), room - len(covered) * len(spanned)
                if room < 0:
                    return []
                for places in spanned:
                    for place in covered:
                        places.setdefault(place, cell)
        grid += rows
    return grid if width * len(grid) <= room + sum(map(len, grid)) else []


def _tidied(grid: list[dict[int, Cell]]) -> list[list[Cell]]:
    """Without the rows and columns in which no text begins, and with the gaps filled."""
    seen, columns, rows = set[Cell](), set[int](), []
    for row in grid:
        known = len(seen)
        for column, cell in row.items():
            if cell.blocks and cell not in seen:
                seen.add(cell)
                columns.add(column)
        if len(seen) > known:
            rows.append(row)
    kept = sorted(columns)
    return [[row.get(column) or Cell(list[Block]()) for column in kept] for row in rows]
