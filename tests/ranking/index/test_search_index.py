import random
import shutil

import numpy as np
import pytest

from crawler.storage.derived.cache import Derived
from ranking.bm25 import NAMES_FIRST, TEXTBOOK, bm25
from ranking.index import segment
from ranking.index.segment import Document
from ranking.index.store import Source, index_in_memory, open_index

WORDS = ["oak", "elm", "ash", "fir", "yew", "box", "bay", "fig"]


def forest(count):
    chance = random.Random(1)

    def text(most):
        return " ".join(chance.choices(WORDS, k=chance.randint(0, most)))

    return [
        Document(
            row,
            f"u{row}",
            "h",
            text(3),
            text(30),
            [text(2)],
            anchors=[(f"u{chance.randrange(count)}", text(2))],
        )
        for row in range(count)
    ]


class Pages:
    """A source that notes which rows were read."""

    def __init__(self, folder, documents):
        self.folder, self.documents, self.read = folder, documents, []

    def index(self, count=None, retired=(), stamp="a"):
        count = len(self.documents) if count is None else count
        self.read = []
        return open_index(
            Derived(self.folder),
            Source(stamp, count, np.setdiff1d(np.arange(count), retired), self._documents),
        )

    def _documents(self, rows):
        self.read += rows.tolist()
        return (self.documents[row] for row in rows)


@pytest.fixture
def pages(tmp_path, monkeypatch):
    monkeypatch.setattr(segment, "MOST_ROWS", 32)
    return Pages(tmp_path / "derived", forest(100))


def scores(index):
    return bm25(index, {"oak": 1, "fig": 2}, NAMES_FIRST)[0]


def test_bm25_agrees_with_bm25s():
    bm25s = pytest.importorskip("bm25s", reason="needs bm25s")
    bodies = [document.body or "elm" for document in forest(50)]
    peer = bm25s.BM25(k1=1.2, b=0.75)
    peer.index([body.split() for body in bodies], show_progress=False)
    index = index_in_memory([Document(row, f"u{row}", "h", "", body) for row, body in enumerate(bodies)])
    ours, _ = bm25(index, {"oak": 1, "fig": 2}, TEXTBOOK)
    assert ours == pytest.approx(2.2 * peer.get_scores(["oak", "fig", "fig"]), rel=1e-4)


def test_growing_page_by_page_equals_building_at_once(pages):
    redone = 0
    for count in range(101):
        index = pages.index(count)
        redone += len(pages.read)
    assert scores(index) == pytest.approx(scores(index_in_memory(pages.documents)))
    assert redone < 800
    assert len(list(pages.folder.glob("index/*.arrays"))) < 11


def test_only_new_pages_are_read(pages):
    pages.index(90)
    pages.index(90)
    assert pages.read == []
    pages.index(93)
    assert pages.read == [90, 91, 92]


def test_a_new_stamp_rebuilds_everything(pages):
    pages.index()
    pages.index(stamp="b")
    assert pages.read == list(range(100))


@pytest.mark.parametrize(
    ("retired", "reread"), [([3, 40], []), (range(20), list(range(20, 32))), (range(100), [])]
)
def test_retired_pages_are_never_found(pages, retired, reread):
    pages.index()
    index = pages.index(retired=list(retired))
    assert pages.read == reread
    assert not scores(index)[list(retired)].any()
    assert not index.with_phrase(["oak"])[list(retired)].any()


def test_an_earlier_view_uses_a_later_index_without_seeing_its_new_pages(pages):
    pages.index()
    index = pages.index(50)
    assert pages.read == []
    assert scores(index)[:50].any()
    assert not scores(index)[50:].any()


def test_a_reader_outlives_an_update(pages):
    index = pages.index()
    before = scores(index)
    pages.index(stamp="b")
    assert np.array_equal(scores(index), before)


def flip_a_byte(path):
    data = bytearray(path.read_bytes())
    data[len(data) // 2] ^= 0xFF
    path.write_bytes(data)


@pytest.mark.parametrize(
    "damage", [lambda path: path.unlink(), lambda path: path.write_bytes(b""), flip_a_byte]
)
def test_any_damaged_file_is_rebuilt(pages, damage):
    expected = scores(pages.index())
    for place in range(6):
        damage(sorted(pages.folder.glob("index/*.arrays"))[place])
        assert np.array_equal(scores(pages.index()), expected)


def test_a_copied_index_is_checked_and_kept(pages, tmp_path):
    pages.index()
    pages.folder = shutil.copytree(pages.folder, tmp_path / "copy", copy_function=shutil.copy)
    pages.index()
    assert pages.read == []


def fields(document):
    return [text.split() for text in (document.title, document.body, *document.headings)]


@pytest.mark.parametrize("phrase", ["oak", "oak elm", "fig fig", "ash fir yew", "oak pine"])
def test_phrases_match_within_one_field(pages, phrase):
    expected = [
        any(f" {phrase} " in f" {' '.join(words)} " for words in fields(page)) for page in pages.documents
    ]
    assert pages.index().with_phrase(phrase.split()).tolist() == expected


def test_a_rare_phrase_is_found_among_long_pages():
    bodies = ["oak " * 500, "elm ash", "ash elm"]
    index = index_in_memory([Document(row, f"u{row}", "h", "", body) for row, body in enumerate(bodies)])
    assert index.with_phrase(["ash", "elm"]).tolist() == [False, False, True]


def test_occurrences_say_where_each_word_stands(pages):
    rows = np.array([70, 3, 99, 40, 41])
    found = pages.index().occurrences(rows, [["oak"], ["elm", "pine"]], 1000)
    expected = [
        (owner, section, in_heading, position, len(words), {"oak": 1, "elm": 2}[word])
        for owner, row in enumerate(rows)
        for section, in_heading, words in zip(
            (-2, 0, 0), (False, False, True), fields(pages.documents[row]), strict=True
        )
        for position, word in enumerate(words)
        if word in ("oak", "elm")
    ]
    assert sorted(zip(*found, strict=True)) == sorted(expected) != []
