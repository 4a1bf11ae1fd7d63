"""Reading files as people really save them: compressed or not, in any usual encoding, from any spreadsheet."""

import bz2
import csv
import gzip
import io
import json
import logging
import lzma
import re
import zlib
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from itertools import islice
from pathlib import Path
from typing import Any

import chardet
import zstandard

from analysis.errors import PagekinError
from pagekin._defaults import StrPath
from pagekin._input_limits import LARGEST_TEXT_FILE, LONGEST_JSON_LINE

log = logging.getLogger("pagekin")

_BYTES_EXAMINED = 8 << 20
_UNPACKERS: dict[bytes, Callable[[Any], Any]] = {
    b"\x1f\x8b\x08": gzip.open,
    b"\x28\xb5\x2f\xfd": lambda file: zstandard.ZstdDecompressor().stream_reader(
        file, read_across_frames=True
    ),
    b"\xfd7zXZ": lzma.open,
    b"BZh91AY": bz2.open,
}
_INVISIBLE = "\ufeff\u200b\u00a0\x1a \t\r\n"
_BAD_LINES_NAMED = 10
_PIECE = 1 << 20
# A value gone wrong, which must not pass for a comment.
_SPREADSHEET_ERROR = re.compile(r"#N/A|#[A-Z/0]+[!?]")
_NUMBER = re.compile(r"[+-]?(?:\d+[.,]?\d*|[.,]\d+)(?:e[+-]?\d+)?", re.IGNORECASE)
# Only where the mark between thousands cannot be the decimal one: 1,200.5 and 1 200, but not 1,200.
_GROUPED = re.compile(
    r"[+-]?[1-9]\d{0,2}(?:([.,])\d{3}(?:\1\d{3})*(?!\1)[.,]\d+|([\u00a0\u202f'’])\d{3}(?:\2\d{3})*(?:[.,]\d+)?)"
)


def _encoding_of(start: bytes, path: StrPath) -> str:
    found = chardet.detect(start, encoding_era=chardet.EncodingEra.MODERN_WEB, max_bytes=len(start) + 1)
    encoding = found["encoding"] or "utf-8"
    if encoding.lower().startswith("utf"):
        return encoding
    if start.isascii():  # chardet would believe a <meta charset> that a line of JSON only quotes
        return "utf-8"
    # It is a guess, which a few words may not settle.
    log.warning(f"{path} was read as {encoding}: if its letters come out wrong, save it as UTF-8.")
    return encoding


@contextmanager
def _open_text(path: StrPath) -> Iterator[io.TextIOWrapper]:
    try:
        with Path(path).expanduser().open("rb") as file:
            unpack = next(
                (opener for mark, opener in _UNPACKERS.items() if file.peek().startswith(mark)), None
            )
            stream: Any = io.BufferedReader(unpack(file) if unpack else file, _BYTES_EXAMINED)
            start = stream.peek()
            if start.startswith((b"PK\x03\x04", b"\xd0\xcf\x11\xe0")):
                raise PagekinError(f"{path} is a workbook or an archive: save it as CSV or plain text.")
            with io.TextIOWrapper(stream, _encoding_of(start, path)) as text:
                yield text
    except UnicodeError as error:
        raise PagekinError(f"{path} is not text in one encoding: save it as UTF-8.") from error
    except (EOFError, zlib.error, gzip.BadGzipFile, lzma.LZMAError, zstandard.ZstdError) as error:
        raise PagekinError(
            f"{path} is a damaged compressed file ({error}): copy or save it again."
        ) from error
    except OSError as error:
        raise PagekinError(f"{path} cannot be read ({error.strerror or error}): check the path.") from error


def read_text(path: StrPath, most: int = LARGEST_TEXT_FILE) -> str:
    """The whole file, with `\\n` line ends."""
    with _open_text(path) as text:
        if Path(path).expanduser().stat().st_size <= most:
            pieces = list(islice(iter(lambda: text.read(_PIECE), ""), most // _PIECE + 1))
            if sum(map(len, pieces)) <= most:
                return "".join(pieces).rstrip("\x1a")
    raise PagekinError(
        f"{path} is over the limit of {most >> 20:,} MB: split it, or check that it is the right file."
    )


def read_lines(path: StrPath) -> Iterator[tuple[int, str]]:
    """Numbered, trimmed lines, without blank ones and those that begin with `#`."""
    return numbered(read_text(path).split("\n"))


def numbered(lines: Iterable[str]) -> Iterator[tuple[int, str]]:
    for number, line in enumerate(lines, 1):
        line = line.strip(_INVISIBLE)
        if line and not line.startswith("#"):
            yield number, line


def read_table(path: StrPath, text: str | None = None) -> list[tuple[int, list[str]]]:
    """The numbered rows of a CSV or TSV file, or of its `text` if that is read already, with trimmed cells.

    Blank rows, comments, Excel's `sep=` line and columns that are empty throughout are dropped.
    Title rows and the header are not: only the caller knows what a row of data looks like.
    """
    lines = (read_text(path) if text is None else text).split("\n")
    declared = re.fullmatch(r'"?sep=(.)"?', lines[0].strip(_INVISIBLE.replace("\t", "")), re.IGNORECASE)
    if declared:
        lines[0] = ""
    try:
        delimiter = declared[1] if declared else max("\t;,|", key=lambda mark: _fit(lines[:200], mark))
        rows = list(_rows(lines, delimiter))
    except csv.Error as error:
        raise PagekinError(f"{path} cannot be read as a table ({error}): save it as CSV.") from error
    if rows and rows[-1][0] > len(lines):
        place = f"after line {rows[-2][0]}" if len(rows) > 1 else "in its first row"
        raise PagekinError(f'{path} opens a quote {place} and never closes it: remove the ", or close it.')
    used = sorted({column for _, row in rows for column, cell in enumerate(row) if cell})
    return [(number, [row[column] for column in used if column < len(row)]) for number, row in rows]


def _rows(lines: list[str], delimiter: str) -> Iterator[tuple[int, list[str]]]:
    """A quote that is never closed gives a last row whose number is past the end."""
    row_ended = 0

    def without_comments() -> Iterator[str]:
        for number, line in enumerate([*lines, ""]):  # a quote in a comment must not open a cell
            yield "\n" if number == row_ended and _is_comment(line) else line + "\n"

    reader = csv.reader(without_comments(), delimiter=delimiter, skipinitialspace=True)
    for row in reader:
        row_ended = reader.line_num
        cells = [cell.strip(_INVISIBLE) for cell in row]
        if any(cells) and not _is_comment(cells[0]):
            yield reader.line_num, cells


def _is_comment(text: str) -> bool:
    """Or the fence around a table that was pasted from a chat."""
    return text.startswith(("#", "```")) and not _SPREADSHEET_ERROR.match(text)


def _fit(lines: list[str], delimiter: str) -> int:
    """How many rows the delimiter splits into the same number of cells. Ties go to the rarer mark."""
    widths = Counter(len(row) for _, row in _rows(lines, delimiter))
    return max((count for width, count in widths.items() if width > 1), default=0)


def parse_number(cell: str) -> float | None:
    """A finite number with a decimal point or comma; None for anything else."""
    text = cell.strip(_INVISIBLE).replace("\u2212", "-")
    if grouped := _GROUPED.fullmatch(text):
        text = text.replace(grouped[1] or grouped[2], "")
    if not _NUMBER.fullmatch(text):
        return None
    number = float(text.replace(",", "."))
    return number if abs(number) != float("inf") else None


class BadLines:
    """Warns of a file's bad lines by number, without flooding the terminal."""

    def __init__(self, path: StrPath) -> None:
        self.count = 0
        self._path = path

    def skip(self, number: int, reason: str) -> None:
        self.count += 1
        if self.count <= _BAD_LINES_NAMED:
            log.warning(f"{self._path}, line {number}, was skipped: {reason.rstrip('.')}.")
        elif self.count == _BAD_LINES_NAMED + 1:
            log.warning(f"{self._path} has more bad lines, from line {number} on; they are skipped too.")


def read_json_lines(path: StrPath, bad_lines: BadLines | None = None) -> Iterator[tuple[int, dict[str, Any]]]:
    """Numbered objects. An array with an object on each line reads the same."""
    bad_lines = bad_lines or BadLines(path)
    with _open_text(path) as text:
        yield from json_objects(_bounded_lines(text, path, bad_lines), bad_lines)


def _bounded_lines(text: io.TextIOWrapper, path: StrPath, bad_lines: BadLines) -> Iterator[str]:
    for number, line in enumerate(iter(lambda: text.readline(LONGEST_JSON_LINE + 1), ""), 1):
        if len(line) > LONGEST_JSON_LINE and not line.endswith("\n"):
            line, complaint = "", f"it is over {LONGEST_JSON_LINE >> 20} MB long"
            # The lines after it are kept, unless even finding its end would take long.
            pieces = (text.readline(_PIECE) for _ in range(LARGEST_TEXT_FILE // _PIECE))
            if all(len(piece) == _PIECE and not piece.endswith("\n") for piece in pieces):
                raise PagekinError(
                    f"{path}, line {number}: {complaint}. Put each object on a line of its own."
                )
            bad_lines.skip(number, complaint)
        yield line


def json_objects(lines: Iterable[str], bad_lines: BadLines) -> Iterator[tuple[int, dict[str, Any]]]:
    for number, line in numbered(lines):
        if line in ("[", "]") or line.startswith("//"):
            continue
        try:
            value = json.loads(line.rstrip(","), strict=False)
        except (ValueError, RecursionError) as error:
            bad_lines.skip(
                number,
                f"it is not JSON ({getattr(error, 'msg', 'it nests too deeply, or has too long a number')})",
            )
            continue
        for item in value if isinstance(value, list) else [value]:
            if isinstance(item, dict):
                yield number, item
            else:
                bad_lines.skip(number, "it is not a JSON object")
