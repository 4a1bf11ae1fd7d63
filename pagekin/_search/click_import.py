"""Clicks from a CSV file, such as a site's own search log."""

import re
from dataclasses import dataclass
from pathlib import Path

from analysis.errors import PagekinError
from crawler.storage.workspace import Workspace
from pagekin._defaults import WORKSPACE, StrPath
from pagekin._search.usage import add_clicks
from pagekin._user_files import BadLines, parse_number, read_table
from ranking.query import query_key

_QUERY_NAMES = ("query", "q", "search", "search term", "keyword", "term")
_URL_NAMES = ("url", "page", "link", "result", "landing page")
_COUNT_NAMES = ("clicks", "count")
# A count is whole, so three digits after a mark are thousands: 1,200 and 1.200 are the same.
_THOUSANDS = re.compile(r"[1-9]\d{0,2}(?:[,.'’\s]\d{3})+")
_MOST_CLICKS = 10**12


@dataclass(frozen=True)
class ImportedClicks:
    clicks: int
    queries: int
    skipped_lines: int


def import_clicks(path: StrPath, *, workspace: StrPath = WORKSPACE) -> ImportedClicks:
    """Add the clicks in a table of `query`, `url` and, optionally, `clicks`.

    Importing a file again replaces the clicks that it gave before.
    """
    bad_lines = BadLines(path)
    clicks = []
    with Workspace.open(Path(workspace)) as opened:
        for number, query, url, written in _cells(path):
            count, page = _count(written or "1"), opened.find(url)
            if count is None:
                bad_lines.skip(number, f"{written!r} is not a whole number of clicks")
            elif not query_key(query):
                bad_lines.skip(number, "it has no query")
            elif page is None:
                bad_lines.skip(number, f"{url!r} is not a stored page")
            else:
                clicks.append((query, page.url, count))
        if not clicks:
            raise PagekinError(f"{path} holds no clicks on stored pages: it needs the columns query and url.")
        add_clicks(opened, clicks, origin=ascii(str(Path(path).expanduser().resolve())))
    queries = {query_key(query) for query, _, _ in clicks}
    return ImportedClicks(sum(count for _, _, count in clicks), len(queries), bad_lines.count)


def _count(cell: str) -> int | None:
    number = parse_number(re.sub(r"\D", "", cell) if _THOUSANDS.fullmatch(cell) else cell)
    return int(number) if number is not None and number.is_integer() and 0 <= number <= _MOST_CLICKS else None


def _cells(path: StrPath) -> list[tuple[int, str, str, str]]:
    """Each line's number, query, URL and count. Without a header, the columns are in that order."""
    rows = read_table(path)
    columns: list[int | None] = [0, 1, 2]
    for place, (_, header) in enumerate(rows[:20]):
        found = [_column(header, names) for names in (_QUERY_NAMES, _URL_NAMES, _COUNT_NAMES)]
        if None not in found[:2]:
            columns, rows = found, [later for later in rows[place + 1 :] if later[1] != header]
            break

    def cell(row: list[str], column: int | None) -> str:
        return row[column] if column is not None and column < len(row) else ""

    return [
        (number, cell(row, columns[0]), cell(row, columns[1]), cell(row, columns[2])) for number, row in rows
    ]


def _column(header: list[str], names: tuple[str, ...]) -> int | None:
    cells = [cell.lower().replace("_", " ") for cell in header]
    return next((cells.index(name) for name in names if name in cells), None)
