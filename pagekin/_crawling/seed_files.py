"""A list of seeds: one a line, or a column of a spreadsheet."""

import re
from collections import Counter

from analysis.errors import UsageError
from analysis.page.urls import parse_seed
from pagekin._defaults import StrPath
from pagekin._user_files import BadLines, numbered, read_table, read_text

_ADDRESS = re.compile(
    r"<?(?:https?://|(?:localhost|\[[\da-f:]+\]|[\w.-]+\.[^\W\d_]{2,}|\d+(?:\.\d+){3})(?:[:/>]|$))", re.I
)
_COMMENT = re.compile(r"\s+#.*")
_HEADING = re.compile(
    r"(?:(?:start|seed|page)[ _]?)?(?:urls?|uris?)|address|links?|seeds?|(?:web)?sites?|domains?", re.I
)


def read_seeds(path: StrPath, *, with_routes: bool = False) -> list[tuple[str, str | None]]:
    """Each URL, with its `user:password` if it has one. A bad line is named and skipped."""
    seeds, bad_lines = [], BadLines(path)
    for number, cell in _address_cells(path):
        text = _COMMENT.sub("", cell)
        try:
            if not _ADDRESS.match(text.strip("\"'")):
                raise UsageError("it is not a web address like https://example.org/")
            seeds.append(parse_seed(text, with_route=with_routes))
        except UsageError as error:
            bad_lines.skip(number, str(error))
    if not seeds:
        raise UsageError(f"{path} holds no web addresses: put one on each line, or in a column headed url.")
    return seeds


def _address_cells(path: StrPath) -> list[tuple[int, str]]:
    text = read_text(path)
    rows = read_table(path, text)
    start = next((at for at, (_, cells) in enumerate(rows) if any(map(_ADDRESS.match, cells))), len(rows))
    above = [(at, cells) for at, (_, cells) in enumerate(rows[:start]) if any(map(_HEADING.fullmatch, cells))]
    data = rows[above[-1][0] + 1 :] if above else rows
    counts = Counter(column for _, cells in data for column, cell in enumerate(cells) if _ADDRESS.match(cell))
    headed = [column for column, cell in enumerate(above[-1][1]) if _HEADING.fullmatch(cell)] if above else []
    column = max(headed or counts or [0], key=lambda candidate: counts[candidate])
    lines = dict(numbered(text.split("\n")))
    # Commas and semicolons also stand inside URLs. It is a table if it says so, or its rows cannot be URLs.
    has_header = start > 0 and len(rows[start - 1][1]) > 1
    ragged = len({len(cells) for _, cells in rows[start:]}) > 1
    spaced = any(
        re.search(r'[\s"]|[,;]$', _COMMENT.sub("", lines.get(number, ""))) for number, _ in rows[start:]
    )
    if column == 0 and not has_header and (ragged or not spaced):
        return [(number, _whole_line(lines.get(number, ""), cells)) for number, cells in data]
    return [
        (number, cells[column] if column < len(cells) else "")
        for number, cells in (rows[start:] if has_header else data)
    ]


def _whole_line(line: str, cells: list[str]) -> str:
    bare = _COMMENT.sub("", line).strip(",;")
    return cells[0] if re.search(r'["\t]|[,;|]\s', bare) else bare
