"""A workspace's derived data, as entries that are replaced whole and as records by key."""

import logging
from collections.abc import Callable, Collection, Iterator, Mapping
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import Any, TypeVar

from filelock import FileLock

from crawler.storage.derived.entry_file import ENTRY, read_entry, write_entry
from crawler.storage.derived.places import places_of, write_somewhere
from crawler.storage.derived.records import (
    RECORDS,
    Key,
    Make,
    Records,
    count_records,
    damaged_places,
    remove_damaged,
)
from crawler.storage.derived.released import (
    is_released_index,
    released_entry,
    remove_replaced,
    take_over_embeddings,
)

log = logging.getLogger("pagekin")

T = TypeVar("T")
#: Arrays, and values that JSON can hold, by name.
Entry = dict[str, Any]

#: Mapped entries are checked whole up to this many bytes in all, which takes a hundredth of a second.
#: A search cannot wait for more, so the rest are checked only if they were touched.
_ALWAYS_CHECKED = 32 * 1024 * 1024


class Derived:
    """`made_from` is any text that changes when the result would: a version, options, another entry's stamp.

    It need not name the pages. An entry remembers the last row that it saw, and is stale once that row is
    another page, as in a restored frontier. Rows that were added or retired since are its user's to handle.
    """

    def __init__(self, folder: Path, row_count: int = 0, page_at: Callable[[int], str] = str) -> None:
        self.folder = folder
        self._last_row, self._page_at = row_count - 1, page_at
        #: The entries that were found damaged.
        self.damaged: set[str] = set()
        self._mapped_bytes = 0
        self._opened = ExitStack()
        self.close = self._opened.close

    def entry(self, name: str, made_from: str, make: Callable[[], Entry]) -> Entry:
        """The entry, made first if need be. Of several processes, one makes it and the others wait."""
        if (found := self.load(name, made_from)) is None:
            with self.lock(name):
                if (found := self.load(name, made_from)) is None:
                    self.save(name, made_from, found := make())
        return found

    def load(self, name: str, made_from: str, *, mapped: bool = False) -> Entry | None:
        """None if it is missing, stale or damaged. Windows cannot replace an entry while it is mapped."""
        try:
            return self._load(name, made_from, mapped)
        except ValueError:
            if name not in self.damaged:
                self.damaged.add(name)
                log.warning(f"The derived data {self.folder / name} is damaged, so it is made again.")
            return None

    def _load(self, name: str, made_from: str, mapped: bool) -> Entry | None:
        for path in places_of(self.folder, name + ENTRY):
            with suppress(OSError):
                self._mapped_bytes += path.stat().st_size if mapped else 0
                on_trust = mapped and self._mapped_bytes > _ALWAYS_CHECKED
                (source, row, page), entry = read_entry(path, mapped=mapped, on_trust=on_trust)
                return entry if source == made_from and self._page_at(row) == page else None
        return released_entry(self.folder, name)

    def save(self, name: str, made_from: str, entry: Mapping[str, Any], *, by_row: bool = True) -> None:
        """An entry that names no rows is not `by_row`, and outlasts a restored frontier."""
        row = self._last_row if by_row else -1

        def write(path: Path) -> None:
            write_entry(path, (made_from, row, self._page_at(row)), entry)
            if path.is_relative_to(self.folder):
                remove_replaced(self.folder, name)
                for temporary in places_of(self.folder, name + ENTRY)[:-1]:
                    temporary.unlink(missing_ok=True)

        write_somewhere(self.folder, name + ENTRY, write)

    def keep_only(self, group: str, names: Collection[str]) -> None:
        """Remove the other entries whose names begin with `group/`. The caller holds their lock."""
        for place in places_of(self.folder, group):
            for path in place.glob(f"*{ENTRY}*"):
                if f"{group}/{path.stem}" not in names:
                    with suppress(OSError):  # Windows keeps a mapped file; the next update takes it
                        path.unlink()

    @contextmanager
    def lock(self, name: str) -> Iterator[None]:
        """Take turns at updating. Reading needs no lock."""
        with write_somewhere(self.folder, f"{name}.lock", lambda path: FileLock(path).acquire()):
            yield

    def records(self, name: str, key: Callable[[T], Key], make: Make[T], *, batch: int = 256) -> Records[T]:
        """Values that are made when asked for, and saved after each `batch` of them."""
        take_over_embeddings(self.folder, name)
        records = Records(self.folder, name + RECORDS, key, make, batch)
        self._opened.callback(records.close)
        return records

    def count(self, name: str) -> int:
        """How many records there are, with any that are stale."""
        take_over_embeddings(self.folder, name)
        return sum(map(count_records, places_of(self.folder, name + RECORDS)))

    def discard_bulky(self) -> None:
        """All that is made again unasked and soon: the texts, with those of old copies, and the index."""
        for path in [
            path for name in ("texts*", "marks*", "sites.*", "index/*") for path in self.folder.glob(name)
        ]:
            if path.suffix != ".lock":
                path.unlink()

    def discard_by_row(self) -> None:
        """The rows were numbered anew, so the last one might be the same page by chance."""
        for path in self.folder.rglob(f"*{ENTRY}"):
            with suppress(ValueError):
                if read_entry(path, mapped=True, on_trust=True)[0][1] < 0:
                    continue
            path.unlink()

    def damaged_files(self) -> Iterator[Path]:
        """Reads every file through."""
        for path in sorted(self.folder.rglob("*")):
            try:
                if path.suffix == ENTRY and not is_released_index(path):
                    read_entry(path, mapped=True)
                elif path.suffix == ".npz":
                    released_entry(self.folder, path.stem)
                elif path.suffix == RECORDS and damaged_places(path):
                    yield path
            except ValueError:
                yield path
            except FileNotFoundError:  # replaced meanwhile
                continue

    def discard_damage(self, path: Path) -> None:
        """Records that are whole stay if they can, since some are slow to make."""
        if not (path.suffix == RECORDS and remove_damaged(path)):
            path.unlink()
