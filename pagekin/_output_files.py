"""Writing the files that users ask for."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO, Any

from analysis.errors import PagekinError
from pagekin._defaults import StrPath


@contextmanager
def open_output(path: StrPath, *, binary: bool = False) -> Iterator[IO[Any]]:
    """A file that replaces `path` only once it is whole. Text is UTF-8, with line ends as written."""
    target = Path(path).expanduser()
    in_place = target.exists() and not target.is_file()  # a pipe or a device cannot be replaced
    target = target if in_place else target.resolve()
    draft = target if in_place else target.with_name(f".{target.name[:200]}.{os.getpid()}.part")
    try:
        target.parent.mkdir(parents=True, exist_ok=True)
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
        raise PagekinError(
            f"{path} cannot be written ({error.strerror}): choose another --output."
        ) from error
    finally:
        if not in_place and draft.exists():
            draft.unlink()


def csv_cell(value: Any) -> Any:
    """Text that a spreadsheet would run as a formula gets a leading apostrophe. Numbers stay as they are."""
    if not isinstance(value, str):
        return value
    text = value.replace("\0", "")
    return (
        f"'{text}"
        if text.startswith(("\t", "\r")) or text.lstrip().startswith(tuple("=+-@＝＋－＠"))
        else text
    )
