"""The embeddings of a workspace's pages. They are slow to make, so each is saved as soon as it is made."""

import numpy as np

from analysis.progress import Progress
from crawler.storage.derived.records import Records
from crawler.storage.workspace import Workspace
from pagekin._search.presenting import pieces_of
from pagekin._texts import PageTexts
from ranking.embedding import Embedder, is_installed
from ranking.index.reader import Index
from ranking.languages import text_key
from ranking.meanings import Meanings

_BATCH = 4
#: About half a minute's work.
_FEW_WORDS = 200_000
#: Raise it whenever pages are cut into other pieces.
_VERSION = 2


def _name(model: str) -> str:
    return f"embeddings-{text_key(f'{model} {_VERSION}'):016x}"


def is_prepared(workspace: Workspace, index: Index, model: str) -> bool:
    """Whether the model has been used on this workspace, and little is left to embed."""
    saved = workspace.derived.count(_name(model)) if is_installed() else 0
    unsaved = len(np.unique(index.content_keys[index.live])) - saved if saved else 0
    return bool(saved and unsaved * index.mean_length < _FEW_WORDS)


def page_meanings(
    workspace: Workspace, texts: PageTexts, index: Index, model: str, progress: Progress
) -> Meanings:
    """A page's vectors are saved under a hash of its text, so they outlast the index and serve duplicates."""
    embedder = Embedder(model)
    rows = np.flatnonzero(index.live)
    signed = index.content_keys.view(np.int64)[rows]  # as the keys of records are
    keys, firsts, places = np.unique(signed, return_index=True, return_inverse=True)
    by_row = np.full(index.size, -1)
    by_row[rows] = places

    def embed(place: int) -> bytes:
        pieces = pieces_of(texts.get(rows[firsts[place]]))
        return np.array([embedder.embed(piece) for _, piece in pieces], np.float16).tobytes()

    records: Records[int] = workspace.derived.records(
        _name(model),
        key=lambda place: (int(keys[place]), str(embedder.fingerprint)),
        make=lambda places: map(embed, places),
        batch=_BATCH,
    )
    records.fill(range(len(keys)), len(keys), "Embedding pages", progress)
    pages = [
        np.frombuffer(saved, np.float16).reshape(-1, embedder.dimensions)
        for saved in records.each(range(len(keys)))
    ]
    return Meanings(embedder.embed, pages, by_row)
