"""An outline as a small picture: plain shapes, and nothing of the page's own."""

from collections.abc import Iterator
from math import ceil
from typing import NamedTuple

from analysis.page.outline import Block, Outline, outline_of
from crawler.storage.workspace import Workspace
from pagekin._clustering.results import Cluster

WIDTH, HEIGHT = 240, 150
_MARGIN, _SIDE, _GAP = 12, 48, 5
_LINE_CHARACTERS = 80
_LINE_ENDS = (0.62, 0.45, 0.74, 0.53, 0.68)


class Shape(NamedTuple):
    #: A class of style.css: panel, line, ink, tint or bold.
    paint: str
    x: float
    y: float
    width: float
    height: float


def schematic_of(workspace: Workspace, cluster: Cluster) -> list[Shape]:
    """Of the most typical page that is still stored."""
    page = next(filter(None, map(workspace.find, cluster.examples)), None)
    return draw(outline_of(workspace.parsed(page))) if page else []


def draw(outline: Outline) -> list[Shape]:
    shapes, top, bottom = _bars(outline.regions)
    left, right = _MARGIN, WIDTH - _MARGIN
    if "left" in outline.regions:
        shapes += _side(left, top, bottom)
        left += _SIDE + 8
    if "right" in outline.regions:
        shapes += _side(right - _SIDE, top, bottom)
        right -= _SIDE + 8
    y: float = top
    for block in outline.blocks:
        parts = list(_block(block, right - left))
        fitting = [part for part in parts if y + part.y + part.height <= bottom]
        shapes += [part._replace(x=left + part.x, y=y + part.y) for part in fitting]
        if len(fitting) < len(parts):
            break
        y += max(part.y + part.height for part in parts) + _GAP
    return [Shape(paint, *(round(number, 1) for number in numbers)) for paint, *numbers in shapes]


def _bars(regions: set[str]) -> tuple[list[Shape], int, int]:
    """The header, menu and footer, and the room that they leave."""
    shapes, top, bottom = [], 0, HEIGHT
    if "header" in regions:
        shapes += [Shape("panel", 0, 0, WIDTH, 18), Shape("bold", _MARGIN, 6, 30, 6)]
        top = 18
    if "nav" in regions:
        start, y = (WIDTH - _MARGIN - 84, 7.5) if top else (_MARGIN, 4.5)
        shapes += [] if top else [Shape("panel", 0, 0, WIDTH, 12)]
        shapes += [Shape("line", start + 22 * item, y, 18, 3) for item in range(4)]
        top = top or 12
    if "footer" in regions:
        bottom -= 11
        shapes += [Shape("panel", 0, bottom, WIDTH, 11), Shape("line", _MARGIN, bottom + 4, 56, 3)]
    return shapes, top + 8, bottom - 6


def _side(x: float, top: float, bottom: float) -> list[Shape]:
    lines = [Shape("line", x + 6, top + 7 + 8 * n, _SIDE * end, 3) for n, end in enumerate(_LINE_ENDS)]
    return [Shape("panel", x, top, _SIDE, bottom - top), *lines]


def _block(block: Block, width: float) -> Iterator[Shape]:
    count = block.count
    match block.kind:
        case "title":
            yield Shape("ink", 0, 0, width * 0.55, 7)
        case "heading":
            yield Shape("ink", 0, 1, width * 0.28, 4)
        case "text":
            lines = min(max(count / _LINE_CHARACTERS, 0.2), 3.7)
            yield from (Shape("line", 0, 5 * n, width * min(lines - n, 1), 2.5) for n in range(ceil(lines)))
        case "links":
            yield from (Shape("bold", 24 * n, 0, 20, 2.5) for n in range(min(count // 12 + 1, 4)))
        case "list":
            for n in range(min(count, 6)):
                yield from (
                    Shape("bold", 2, 6 * n, 3, 3),
                    Shape("line", 9, 6 * n, width * _LINE_ENDS[n % 5], 3),
                )
        case "code":
            lines = min(count, 4)
            yield Shape("tint", 0, 0, width, 5 * lines + 5)
            yield from (Shape("bold", 5, 4 + 5 * n, width * _LINE_ENDS[n] * 0.8, 2) for n in range(lines))
        case "form":
            yield from (Shape("panel", 0, 11 * n, width * 0.5, 8) for n in range(min(count, 3)))
            yield Shape("bold", width * 0.5 + 4, 11 * (min(count, 3) - 1), 22, 8)
        case "video":
            yield from (Shape("tint", 0, 0, width, 44), Shape("bold", 6, 37, width * 0.4, 2))
        case "image":
            yield from (Shape("tint", n * width / 3, 0, width / 3 - 4, 28) for n in range(min(count, 3)))
        case "table":
            yield from _table(min(count, 6), min(block.columns, 5), width)
        case _:
            yield from _cards(min(count, 6), width) if block.kind == "cards" else _rows(min(count, 4), width)


def _table(rows: int, columns: int, width: float) -> Iterator[Shape]:
    step = (width + 1) / columns
    for row in range(rows):
        yield from (Shape("panel" if row else "tint", n * step, 7 * row, step - 1, 6) for n in range(columns))


def _cards(count: int, width: float) -> Iterator[Shape]:
    step = (width + 6) / 3
    for number in range(count):
        x, y = number % 3 * step, number // 3 * 39
        yield from (Shape("tint", x, y, step - 6, 26), Shape("line", x, y + 29, step * 0.6, 3))


def _rows(count: int, width: float) -> Iterator[Shape]:
    for number in range(count):
        y = number * 20
        yield Shape("panel", 0, y, width, 17)
        yield from (Shape("bold", 5, y + 4, width * 0.25, 3), Shape("line", 5, y + 10, width * 0.8, 2.5))
