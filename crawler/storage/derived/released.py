"""The derived files of format 1. Clusterings, their ids and embeddings carry over, and the rest go."""

import sqlite3
from contextlib import closing, suppress
from pathlib import Path
from typing import Any

import numpy as np

from crawler.storage.derived.places import places_of
from crawler.storage.derived.records import RECORDS, open_existing, save_records

_REPLACED = ("texts.sqlite", "texts.sqlite-journal", "pagerank.npz", "index/manifest", "index/lock")


def released_entry(folder: Path, name: str) -> dict[str, Any] | None:
    """An .npz file has checksums of its own. Raises ValueError if it is damaged."""
    path = folder / f"{name}.npz"
    if not (name.startswith("cluster") and path.is_file()):
        return None
    try:
        with path.open("rb") as file, np.load(file) as arrays:
            return dict(arrays)
    except Exception as error:  # zipfile and numpy raise a dozen kinds
        raise ValueError("it cannot be unpacked") from error


def take_over_embeddings(folder: Path, name: str) -> None:
    """A vector is kept under its text's key, and was made from a model's fingerprint."""
    path, places = folder / f"{name}.sqlite", places_of(folder, name + RECORDS)
    if not (name.startswith("embeddings-") and path.exists()) or (len(places) > 1 and places[0].exists()):
        return
    with suppress(sqlite3.Error, ValueError, TypeError), closing(open_existing(path)) as database:
        rows = database.execute("SELECT key, model, vector FROM vectors")
        while batch := [((key, str(model)), vector) for key, model, vector in rows.fetchmany(5000)]:
            save_records(folder, name + RECORDS, batch)
    if len(places_of(folder, name)) == 1:  # none went to a temporary folder
        with suppress(OSError):
            path.unlink()


def is_released_index(path: Path) -> bool:
    """Its files have the suffix of our entries and another layout, which ends in a length of eight bytes."""
    with path.open("rb") as file:
        file.seek(max(0, path.stat().st_size - 9))
        return path.parent.name == "index" and file.read(5) == b"}\0\0\0\0"


def remove_replaced(folder: Path, name: str) -> None:
    for old in (f"{name}.npz", *_REPLACED):
        with suppress(OSError):
            (folder / old).unlink()
