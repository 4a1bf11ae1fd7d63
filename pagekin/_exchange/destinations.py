"""Where an export goes, and in which format."""

import gzip
import sys
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from importlib import import_module
from pathlib import Path
from typing import IO, Self, cast

from analysis.errors import UsageError
from analysis.phrases import either
from pagekin._defaults import StrPath
from pagekin._exchange.tables import TABLE_FORMATS, Columns, Row, write_rows
from pagekin._output_files import open_output

_SYNONYMS = {"ndjson": "jsonl", "md": "markdown"}
_BINARY = ("npy", "warc", "parquet")


@dataclass(frozen=True)
class Destination:
    path: Path | None  # None for standard output
    format: str

    @classmethod
    def choose(
        cls,
        output: StrPath | None,
        format: str | None,
        formats: Sequence[str] = TABLE_FORMATS,
        what: str = "rows",
    ) -> Self:
        """Without a `format`, the output's suffix decides, and without that, the first of `formats`."""
        path = None if output is None or str(output) == "-" else Path(output).expanduser()
        suffix = Path(path.name.lower().removesuffix(".gz")).suffix[1:] if path else ""
        name = format.lower() if format else suffix
        name = _SYNONYMS.get(name, name) or formats[0]
        if name not in formats:
            cause = f"cannot be written as {format!r}" if format else f"have no format that ends in .{suffix}"
            raise UsageError(f"{what.capitalize()} {cause}: choose --format {either(formats)}.")
        if name == "parquet":
            import_module("pagekin._exchange.parquet")  # a missing extra is named before any work is done
        return cls(path, name)

    @property
    def zipped(self) -> bool:
        return self.path is not None and self.path.suffix.lower() == ".gz"

    @contextmanager
    def open(self) -> Iterator[IO[bytes]]:
        if self.path is None:
            if not hasattr(sys.stdout, "buffer") or (self.format in _BINARY and sys.stdout.isatty()):
                raise UsageError(f"This screen cannot show {self.format}: name a file with --output.")
            sys.stdout.flush()
            yield sys.stdout.buffer
            sys.stdout.buffer.flush()
        elif self.zipped and self.format != "warc":  # WARC is zipped record by record, so that tools can seek
            with open_output(self.path, binary=True) as file, gzip.GzipFile("", "wb", 6, file) as packed:
                yield cast(IO[bytes], packed)
        else:
            with open_output(self.path, binary=True) as file:
                yield file

    def write(self, rows: Iterable[Row], columns: Columns, *, more_columns: bool = False) -> int:
        """See `write_rows`."""
        with self.open() as file:
            return write_rows(rows, file, self.format, columns, more_columns=more_columns)
