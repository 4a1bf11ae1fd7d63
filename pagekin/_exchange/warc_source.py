"""Pages, and what became of other requests, from a WARC or ARC file or a ZIP of them, such as WACZ."""

import logging
import re
import zipfile
import zlib
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import IO

import zstandard

from crawler.importing import Document
from pagekin._exchange.unpacking import unpacked
from pagekin._exchange.warc_answers import document_of
from pagekin._exchange.warc_records import Record, records
from pagekin._exchange.warc_requests import answers_to_get
from pagekin._exchange.warc_revisits import Revisits

log = logging.getLogger("pagekin")
logging.getLogger("warcio").addHandler(logging.NullHandler())  # it would print URLs, control codes and all

ARCHIVE_NAME = re.compile(r"\.(?:w?arc(?:\.gz|\.zstd?)?(?:\.open)?|wacz)$", re.IGNORECASE)
_DAMAGES_NAMED = 10
_UNREADABLE = (zipfile.BadZipFile, zlib.error, zstandard.ZstdError, EOFError, NotImplementedError)


class WarcFile:
    def __init__(self, path: Path, revisits: Revisits) -> None:
        self._path = path
        self._revisits = revisits
        self.skipped = 0

    def documents(self) -> Iterator[Document]:
        for record in answers_to_get(self.records(self._warn)):
            if (document := document_of(record)) and self._revisits.admit(document, record):
                yield document

    def records(self, on_damage: Callable[[str], None] = lambda place: None) -> Iterator[Record]:
        with self._path.open("rb") as file:
            if not file.peek(2).startswith(b"PK"):
                yield from _records_of(file, "", on_damage)
                return
            with zipfile.ZipFile(file) as archive:
                for name in archives_in(archive):
                    try:
                        with archive.open(name) as member:
                            yield from _records_of(member, f" of {name}", on_damage)
                    except (*_UNREADABLE, RuntimeError):  # the last for a password
                        on_damage(f"in {name}")

    def _warn(self, place: str) -> None:
        self.skipped += 1
        if self.skipped <= _DAMAGES_NAMED:
            log.warning(f"{self._path} is damaged or cut short {place}; what cannot be read was skipped.")


def archives_in(archive: zipfile.ZipFile) -> list[str]:
    return sorted(name for name in archive.namelist() if ARCHIVE_NAME.search(name) and "/._" not in name)


def _records_of(file: IO[bytes], within: str, on_damage: Callable[[str], None]) -> Iterator[Record]:
    whole, told = 0, -1

    def damaged() -> None:
        nonlocal told
        if told != whole:  # one wound shows in several ways
            told = whole
            on_damage(f"near record {whole + 1}{within}")

    try:
        for record in records(unpacked(file, damaged), damaged):
            whole += 1
            yield record
    except _UNREADABLE:
        damaged()
