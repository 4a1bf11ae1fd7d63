"""Values by key, made when first asked for and saved as they are made.

A record's checksum covers its key and what it was made from, so a stale record is a damaged one. The file
has a rollback journal and short transactions: any number of processes can use it, also on a read-only disk.
"""

import json
import sqlite3
import zlib
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import closing, suppress
from functools import partial
from hashlib import blake2b
from itertools import chain, islice, tee
from operator import itemgetter
from pathlib import Path
from typing import Generic, TypeVar

import zstandard

from analysis.progress import Progress
from crawler.storage.derived.places import places_of, write_somewhere
from crawler.storage.sqlite_library import uri_of

T = TypeVar("T")
#: Where a record is kept, and all that its value was made from. A place holds one record.
Key = tuple[int | str, str]
#: Gives each item's value in order. It may work ahead on later items while the earlier ones are saved.
Make = Callable[[Iterable[T]], Iterable[bytes]]

RECORDS = ".records"
_SCHEMA = "CREATE TABLE IF NOT EXISTS records (place INTEGER PRIMARY KEY, checksum INTEGER, value BLOB)"
_SELECT = (
    "SELECT place, checksum, records.value FROM json_each(?) AS wanted CROSS JOIN records ON place = atom"
)
_BUSY_SECONDS = 60
_ROWS_A_STATEMENT = 256
_NOT_THE_FILES_FAULT = (sqlite3.SQLITE_BUSY, sqlite3.SQLITE_FULL, sqlite3.SQLITE_IOERR)
#: SQLite's complaint may quote damaged bytes, which Python then fails to decode.
_UNREADABLE = (sqlite3.Error, UnicodeDecodeError, MemoryError)


class Records(Generic[T]):
    """What `make` gives for each item, such as a page. For one thread at a time."""

    def __init__(self, folder: Path, name: str, key: Callable[[T], Key], make: Make[T], batch: int) -> None:
        self._folder, self._name, self._key, self._make, self._batch = folder, name, key, make, batch
        self._readers: dict[Path, sqlite3.Connection] = {}
        self._decompressor = zstandard.ZstdDecompressor()

    def close(self) -> None:
        while self._readers:
            self._readers.popitem()[1].close()

    def each(self, items: Iterable[T]) -> Iterator[bytes]:
        """The items' values in order. Those that are missing, stale or damaged are made and saved."""
        for batch, keys, found in self._looked_up(items):
            unknown = {key: item for key, item in zip(keys, batch, strict=True) if key not in found}
            made = dict(zip(unknown, self._make(unknown.values()), strict=True)) if unknown else {}
            if made:
                self.close()  # the file may be replaced, or may have been
                save_records(self._folder, self._name, made.items())
            for key in keys:
                yield made[key] if key in made else self._decompressor.decompress(found[key])

    def fill(self, items: Iterable[T], count: int, stage: str, progress: Progress) -> None:
        """Make the values of so many items ahead of their use. Those that are there leave the total when met."""

        def missing() -> Iterator[tuple[Key, T]]:
            nonlocal count
            for batch, keys, found in self._looked_up(items):
                count -= sum(map(found.__contains__, keys))
                yield from (pair for pair in zip(keys, batch, strict=True) if pair[0] not in found)

        listed, wanted = tee(missing())
        made, done = zip(map(itemgetter(0), listed), self._make(map(itemgetter(1), wanted)), strict=True), 0
        while batch := list(islice(made, self._batch)):
            self.close()
            save_records(self._folder, self._name, batch)
            done += len(batch)
            progress(stage, done, count)

    def _looked_up(self, items: Iterable[T]) -> Iterator[tuple[list[T], list[Key], dict[Key, bytes]]]:
        remaining = iter(items)
        while batch := list(islice(remaining, self._batch)):
            keys = list(map(self._key, batch))
            yield batch, keys, self._sound(keys)

    def _sound(self, keys: Sequence[Key]) -> dict[Key, bytes]:
        by_place, found = {_place(key): key for key in keys}, {}
        for path in places_of(self._folder, self._name):
            with suppress(*_UNREADABLE):
                if path not in self._readers:
                    self._readers[path] = open_existing(path)
                for place, checksum, value in self._readers[path].execute(_SELECT, [json.dumps([*by_place])]):
                    key = by_place.get(place)
                    if key and isinstance(value, bytes) and checksum == _checksum(key, value):
                        found[key] = value
        return found


def save_records(folder: Path, name: str, records: Iterable[tuple[Key, bytes]]) -> None:
    compressor = zstandard.ZstdCompressor(level=1)
    packed = ((key, compressor.compress(value)) for key, value in records)
    rows = [(_place(key), _checksum(key, value), value) for key, value in packed]
    write_somewhere(folder, name, partial(_add_or_start_again, rows))


def count_records(path: Path) -> int:
    with suppress(*_UNREADABLE), closing(open_existing(path)) as database:
        return int(database.execute("SELECT count(*) FROM records").fetchone()[0])
    return 0


def damaged_places(path: Path) -> list[int]:
    """Raises ValueError if the file as a whole is damaged."""
    try:
        with closing(open_existing(path)) as database:
            if database.execute("PRAGMA quick_check(1)").fetchall() != [("ok",)]:
                raise ValueError("it fails SQLite's check")
            rows = database.execute("SELECT place, checksum >> 32, value FROM records")
            return [
                place for place, half, v in rows if not isinstance(v, bytes) or half != zlib.crc32(v) >> 1
            ]
    except _UNREADABLE as error:
        if getattr(error, "sqlite_errorcode", 0) & 0xFF == sqlite3.SQLITE_BUSY:
            raise
        raise ValueError("it cannot be read") from error


def remove_damaged(path: Path) -> bool:
    """Returns whether that could be done."""
    with suppress(ValueError, *_UNREADABLE), closing(open_existing(path)) as database, database:
        database.executemany("DELETE FROM records WHERE place = ?", zip(damaged_places(path), strict=True))
        return True
    return False


def open_existing(path: Path) -> sqlite3.Connection:
    uri = uri_of(path.absolute(), "rw")  # SQLite settles for reading where it may not write
    return sqlite3.connect(uri, uri=True, timeout=_BUSY_SECONDS, check_same_thread=False)


def _place(key: Key) -> int:
    if isinstance(key[0], str):
        return int.from_bytes(blake2b(ascii(key[0]).encode(), digest_size=8).digest(), signed=True)
    return int(key[0])


def _checksum(key: Key, value: bytes) -> int:
    """Its upper half is of the value alone, so that damage can be looked for without the keys."""
    return (zlib.crc32(value) >> 1 << 32) | zlib.crc32(f"{key[0]} {key[1]}".encode(errors="replace"))


def _add_or_start_again(rows: list[tuple[int, int, bytes]], path: Path) -> None:
    try:
        _add(rows, path)
    except _UNREADABLE as error:
        if getattr(error, "sqlite_errorcode", 0) & 0xFF in _NOT_THE_FILES_FAULT:
            raise
        for file in (path, Path(f"{path}-journal")):
            file.unlink(missing_ok=True)
        _add(rows, path)


def _add(rows: list[tuple[int, int, bytes]], path: Path) -> None:
    with closing(sqlite3.connect(path, timeout=_BUSY_SECONDS)) as database, database:
        database.execute(_SCHEMA)
        for start in range(0, len(rows), _ROWS_A_STATEMENT):  # `executemany` gives up the GIL for every row
            some = rows[start : start + _ROWS_A_STATEMENT]
            values = ",".join(["(?, ?, ?)"] * len(some))
            database.execute(f"INSERT OR REPLACE INTO records VALUES {values}", [*chain.from_iterable(some)])
