"""A page's tables as rows under their headings, with every span resolved."""

from collections.abc import Iterator
from typing import NamedTuple

from analysis.fields.rules import Value, text_of
from analysis.page import Page
from analysis.page.parsing import Node, one_line

_WIDEST = 1000  # as the HTML standard limits colspan


class _Cell(NamedTuple):
    text: str
    is_heading: bool
    is_bold: bool
    identity: int


_Row = dict[int, _Cell]  # by column


def tables_of(page: Page) -> Iterator[list[dict[str, Value]]]:
    """Those that hold data. One that holds other tables and has no headings only lays the page out."""
    for table in page.tree.tags("table"):
        groups = sorted(
            (part for part in table.iter() if part.tag in ("thead", "tbody", "tfoot")),
            key=lambda part: ("thead", "tbody", "tfoot").index(part.tag or ""),
        )
        cells = [cell for group in groups for row in group.iter() for cell in row.iter()]
        is_layout = len(table.css("table")) > 1 and sum(cell.tag == "th" for cell in cells) < 2
        if is_layout or table.attrs.get("role") in ("presentation", "none"):
            continue
        grid = [row for group in groups for row in _grid(group) if any(cell.text for cell in row.values())]
        if rows := _under_headings(grid):
            yield rows


def _span(cell: Node, name: str) -> int:
    text = (cell.attrs.get(name) or "").strip()
    return int(text) if text.isascii() and text.isdigit() and len(text) < 7 else 1


def _grid(group: Node) -> list[_Row]:
    """A span ends with its group of rows."""
    rows = [row for row in group.iter() if row.tag == "tr"]
    grid: list[_Row] = [{} for _ in rows]
    for top, row in enumerate(rows):
        column = 0
        for node in (node for node in row.iter() if node.tag in ("td", "th")):
            while column in grid[top]:
                column += 1
            text, bold = text_of(node), node.css_first("b, strong")
            is_heading = node.tag == "th" or group.tag == "thead"
            cell = _Cell(text, is_heading, bold is not None and text_of(bold) == text, node.mem_id)
            end = min(column + max(_span(node, "colspan"), 1), _WIDEST)
            for spanned in grid[top : top + (_span(node, "rowspan") or len(rows))]:
                spanned.update({at: cell for at in range(column, end) if at not in spanned})
            column = end
    return grid


def _is_heading_row(row: _Row) -> bool:
    return all(cell.is_heading or not cell.text for cell in row.values())


def _under_headings(grid: list[_Row]) -> list[dict[str, Value]]:
    count = next((at for at, row in enumerate(grid) if not _is_heading_row(row)), min(1, len(grid)))
    if not count and len(grid) > 1 and all(cell.is_bold or not cell.text for cell in grid[0].values()):
        count = 1
    headings = grid[:count]
    # Long tables repeat their headings.
    repeated = [[cell.text for cell in row.values()] for row in headings]
    body = [row for row in grid[count:] if [cell.text for cell in row.values()] not in repeated]
    # A column exists where some cell begins: `colspan="99"` only says "to the end".
    columns = sorted({at for row in grid for at in row if at == 0 or row.get(at - 1) is not row[at]})
    if not body or (not headings and min(len(body), len(columns)) < 2):
        return []
    if len(columns) > 1:  # a heading over all columns is the table's title
        headings = [row for row in headings if len({cell.identity for cell in row.values()}) > 1]
    names: list[str] = []
    for number, column in enumerate(columns, 1):
        texts = dict.fromkeys(one_line(row[column].text) for row in headings if column in row)
        name = " / ".join(filter(None, texts)) or f"column_{number}"
        names.append(name if name not in names else f"{name}_{number}")
    return [
        {name: (row[at].text or None) if at in row else None for name, at in zip(names, columns, strict=True)}
        for row in body
    ]
