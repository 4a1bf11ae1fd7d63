"""The embeddings of a workspace's pages. They are slow to make, so each is saved as soon as it is made."""

import sqlite3
from collections.abc import Iterator
from contextlib import closing, suppress
from pathlib import Path

import numpy as np

from analysis.progress import Progress
from crawler.storage.workspace import Workspace
from pagekin._search.presenting import own_text
from pagekin._texts import PageTexts
from ranking.embedding import Embedder, is_installed
from ranking.index.array_file import Array
from ranking.index.reader import Index
from ranking.languages import text_key

_BATCH = 16
#: About half a minute's work.
_FEW_PAGES = 1000


def _cache_file(workspace: Workspace, model: str) -> Path:
    return workspace.derived / f"embeddings-{text_key(model):016x}.sqlite"


def is_prepared(workspace: Workspace, index: Index, model: str) -> bool:
    """Whether the model has been used on this workspace, and few pages are left to embed."""
    path = _cache_file(workspace, model)
    if is_installed() and path.exists():
        with suppress(sqlite3.Error), closing(sqlite3.connect(path)) as database:
            [(saved,)] = database.execute("SELECT count(*) FROM vectors")
            return bool(np.count_nonzero(np.bincount(index.originals[index.live])) - saved < _FEW_PAGES)
    return False


class PageEmbeddings:
    """Vectors are saved under a hash of the page's text, so they outlast the index and serve duplicates."""

    def __init__(
        self, workspace: Workspace, texts: PageTexts, index: Index, model: str, progress: Progress
    ) -> None:
        self._embedder = Embedder(model)
        self._texts = texts
        self._progress = progress
        rows = np.flatnonzero(index.live)
        signed = index.content_keys.view(np.int64)[rows]  # as SQLite's integers are
        keys, firsts, places = np.unique(signed, return_index=True, return_inverse=True)
        self._places = np.full(index.size, len(keys))
        self._places[rows] = places
        self._keys, self._rows = keys, rows[firsts]
        self._vectors = np.zeros((len(keys) + 1, self._embedder.dimensions), np.float32)
        self._known = np.zeros(len(keys), bool)
        path = _cache_file(workspace, model)
        try:
            self._fill(path)
        except (sqlite3.Error, ValueError):
            self._fill_again(path)

    def closeness(self, text: str) -> Array:
        """By row, the cosine of the page and the text."""
        cosines: Array = (self._vectors @ self._embedder.embed(text))[self._places]
        return cosines

    def _fill_again(self, path: Path) -> None:
        try:  # the file is damaged
            path.unlink(missing_ok=True)
            self._fill(path)
        except (sqlite3.Error, OSError):  # the workspace is read-only
            self._fill(":memory:")

    def _fill(self, path: Path | str) -> None:
        model = self._embedder.fingerprint
        with closing(sqlite3.connect(path, timeout=60)) as database:
            database.execute(
                "CREATE TABLE IF NOT EXISTS vectors (key INTEGER PRIMARY KEY, model INTEGER, vector BLOB)"
            )
            places = {key: place for place, key in enumerate(self._keys.tolist())}
            for key, vector in database.execute("SELECT key, vector FROM vectors WHERE model = ?", (model,)):
                if key in places:
                    self._vectors[places[key]] = np.frombuffer(vector, np.float16)
                    self._known[places[key]] = True
            for batch in self._embed_unknown():
                with database:
                    saved = [(key, model, vector) for key, vector in batch]
                    database.executemany("INSERT OR REPLACE INTO vectors VALUES (?, ?, ?)", saved)

    def _embed_unknown(self) -> Iterator[list[tuple[int, bytes]]]:
        unknown = np.flatnonzero(~self._known)
        for start in range(0, len(unknown), _BATCH):
            places = unknown[start : start + _BATCH]
            texts = self._texts.iterate(self._rows[places])
            vectors = np.array(
                [self._embedder.embed(f"{text.title}\n{own_text(text)}") for text in texts], np.float16
            )
            self._vectors[places], self._known[places] = vectors, True
            yield [
                (int(key), vector.tobytes()) for key, vector in zip(self._keys[places], vectors, strict=True)
            ]
            self._progress("Embedding pages", start + len(places), len(unknown))
