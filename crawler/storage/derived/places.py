"""Where derived files go: the workspace, or else a temporary folder that lasts as long as the process."""

import logging
import sqlite3
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import TypeVar

from analysis.errors import PagekinError

log = logging.getLogger("pagekin")

T = TypeVar("T")
_temporary: dict[Path, tempfile.TemporaryDirectory[str]] = {}


def places_of(folder: Path, name: str) -> list[Path]:
    """Where a file may be, in the order in which to look."""
    spare = _temporary.get(folder)
    return [Path(spare.name, name), folder / name] if spare else [folder / name]


def write_somewhere(folder: Path, name: str, write: Callable[[Path], T]) -> T:
    """Call `write` with the file's path in the workspace and, if that fails, with a temporary one."""
    try:
        return _write_at(folder / name, write)
    except (OSError, sqlite3.Error) as error:
        reason = _reason(error)
    try:
        if folder not in _temporary:
            _temporary.setdefault(folder, tempfile.TemporaryDirectory(ignore_cleanup_errors=True))
            log.warning(f"The folder {folder} cannot be written ({reason}), so a temporary one is used.")
        return _write_at(places_of(folder, name)[0], write)
    except (OSError, sqlite3.Error) as error:
        raise PagekinError(
            f"Neither {folder} ({reason}) nor the temporary folder ({_reason(error)}) can be written: "
            "free some disk space."
        ) from error


def _write_at(path: Path, write: Callable[[Path], T]) -> T:
    path.parent.mkdir(parents=True, exist_ok=True)
    return write(path)


def _reason(error: Exception) -> str:
    return str(getattr(error, "strerror", None) or error)
