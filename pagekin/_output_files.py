"""Writing the files that users ask for."""

import csv
import os
import re
import socket
import zlib
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from functools import lru_cache
from itertools import count
from pathlib import Path
from typing import IO, Any

from analysis.errors import PagekinError
from pagekin._defaults import StrPath

_CONTROL_CODES = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\x7f-\x9f]")
_MACHINE = f"pagekin{zlib.crc32(socket.gethostname().encode()):08x}"  # a shared folder has others' drafts too
_drafts = count()


@contextmanager
def open_output(path: StrPath, *, binary: bool = False) -> Iterator[IO[Any]]:
    """A file that replaces `path` only once it is whole. Text is UTF-8, with line ends as written."""
    target = Path(path).expanduser()
    in_place = target.exists() and not target.is_file()  # a pipe or a device cannot be replaced
    target = target if in_place else target.resolve()
    draft = (
        target
        if in_place
        else target.with_name(f".{target.name[:50]}.{_MACHINE}-{os.getpid()}-{next(_drafts)}.part")
    )
    try:
        target.parent.mkdir(parents=True, exist_ok=True)
        if not in_place:
            _clear_abandoned_drafts(target.parent)
        with (
            draft.open("wb")
            if binary
            else draft.open("w", encoding="utf-8", errors="replace", newline="") as file
        ):
            yield file
        if not in_place:
            draft.replace(target)
    except BrokenPipeError:
        raise
    except OSError as error:
        raise PagekinError(f"{path} cannot be written ({error.strerror}): choose another path.") from error
    finally:
        if not in_place and draft.exists():
            draft.unlink()


@lru_cache(maxsize=1024)  # once, since an export may write thousands of files there
def _clear_abandoned_drafts(folder: Path) -> None:
    """Those of processes that were killed. Windows has no such probe, but will not delete an open file."""
    for draft in folder.glob(f".*.{_MACHINE}-*.part"):
        with suppress(OSError, ValueError):
            if os.name == "nt" or not _is_running(int(draft.name.split("-")[-2])):
                draft.unlink()


def _is_running(process: int) -> bool:
    try:
        os.kill(process, 0)
    except ProcessLookupError:
        return False
    return True


def without_control_codes(text: str) -> str:
    """Tabs and line ends stay."""
    return _CONTROL_CODES.sub("", text)


def write_csv(columns: Sequence[str], rows: Iterable[Iterable[object]], file: IO[bytes]) -> int:
    """Returns the number of rows, without the header."""
    writer = csv.writer(_Utf8Writer(file))
    writer.writerow(map(csv_cell, columns))  # headings may be a page's text too
    written = 0
    for row in rows:
        writer.writerow(map(csv_cell, row))
        written += 1
    return written


def csv_cell(value: Any) -> Any:
    """Text that a spreadsheet would run as a formula gets a leading apostrophe. Numbers stay as they are."""
    if not isinstance(value, str):
        return str(value).lower() if isinstance(value, bool) else value
    text = without_control_codes(value)
    return (
        f"'{text}"
        if text.startswith(("\t", "\r")) or text.lstrip().startswith(tuple("=+-@＝＋－＠"))
        else text
    )


class _Utf8Writer:
    """Unlike io.TextIOWrapper, it never closes the file, which may be standard output."""

    def __init__(self, file: IO[bytes]) -> None:
        self._file = file

    def write(self, text: str) -> None:
        self._file.write(text.encode(errors="replace"))
