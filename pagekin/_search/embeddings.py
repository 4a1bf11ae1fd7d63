"""The embeddings of a workspace's pages. They are slow to make, so each is saved as soon as it is made."""

import numpy as np

from analysis.progress import Progress
from crawler.storage.workspace import Workspace
from pagekin._search.presenting import own_text
from pagekin._texts import PageTexts
from ranking.embedding import Embedder, is_installed
from ranking.index.arrays import Array
from ranking.index.reader import Index
from ranking.languages import text_key

_BATCH = 16
#: About half a minute's work.
_FEW_PAGES = 1000


def _name(model: str) -> str:
    return f"embeddings-{text_key(model):016x}"


def is_prepared(workspace: Workspace, index: Index, model: str) -> bool:
    """Whether the model has been used on this workspace, and few pages are left to embed."""
    saved = workspace.derived.count(_name(model)) if is_installed() else 0
    return bool(saved and np.count_nonzero(np.bincount(index.originals[index.live])) - saved < _FEW_PAGES)


class PageEmbeddings:
    """Vectors are saved under a hash of the page's text, so they outlast the index and serve duplicates."""

    def __init__(
        self, workspace: Workspace, texts: PageTexts, index: Index, model: str, progress: Progress
    ) -> None:
        self._embedder = embedder = Embedder(model)
        rows = np.flatnonzero(index.live)
        signed = index.content_keys.view(np.int64)[rows]  # as the keys of records are
        keys, firsts, places = np.unique(signed, return_index=True, return_inverse=True)
        self._places = np.full(index.size, len(keys))
        self._places[rows] = places

        def embed(place: int) -> bytes:
            text = texts.get(rows[firsts[place]])
            return embedder.embed(f"{text.title}\n{own_text(text)}").astype(np.float16).tobytes()

        records = workspace.derived.records(
            _name(model), lambda place: (int(keys[place]), str(embedder.fingerprint)), embed, batch=_BATCH
        )
        records.fill(lambda: range(len(keys)), "Embedding pages", progress)
        self._vectors = np.zeros((len(keys) + 1, embedder.dimensions), np.float32)
        for place, vector in enumerate(records.each(range(len(keys)))):
            self._vectors[place] = np.frombuffer(vector, np.float16)

    def closeness(self, text: str) -> Array:
        """By row, the cosine of the page and the text."""
        cosines: Array = (self._vectors @ self._embedder.embed(text))[self._places]
        return cosines
