import os
import sqlite3
from contextlib import closing

import numpy as np
import pytest

import pagekin
from crawler.storage.derived import cache
from crawler.storage.derived.cache import Derived
from crawler.storage.workspace import Workspace
from tests.template_pages import shop

ENTRY = {"numbers": np.arange(5), "word": "oak"}


def test_an_entry_is_made_once_for_what_it_is_made_from(tmp_path):
    made = []
    for source in "aab":
        entry = Derived(tmp_path).entry("trees", source, lambda: made.append(1) or ENTRY)
        assert (entry["numbers"].tolist(), entry["word"]) == ([0, 1, 2, 3, 4], "oak")
    assert len(made) == 2


def test_no_flipped_byte_or_cut_of_an_entry_goes_unnoticed(tmp_path):
    Derived(tmp_path).save("trees", "a", ENTRY)
    path = tmp_path / "trees.arrays"
    whole, written = path.read_bytes(), path.stat().st_mtime
    for at in range(len(whole)):
        for damaged in (whole[:at], whole[:at] + bytes([whole[at] ^ 1]) + whole[at + 1 :]):
            path.write_bytes(damaged)
            os.utime(path, (written, written))
            assert Derived(tmp_path).load("trees", "a", mapped=True) is None


def test_a_large_mapped_entry_is_checked_once_it_is_touched(tmp_path, monkeypatch):
    monkeypatch.setattr(cache, "_ALWAYS_CHECKED", 0)
    Derived(tmp_path).save("trees", "a", ENTRY)
    assert Derived(tmp_path).load("trees", "a", mapped=True)
    with (tmp_path / "trees.arrays").open("rb+") as file:
        file.write(b"!")
    assert Derived(tmp_path).load("trees", "a", mapped=True) is None


def test_an_entry_by_row_is_stale_once_the_row_is_another_page(tmp_path):
    before, after = (Derived(tmp_path, 2, pages.get) for pages in ({1: "oak"}, {1: "elm"}))
    before.save("rows", "a", ENTRY)
    before.save("urls", "a", ENTRY, by_row=False)
    assert before.load("rows", "a")
    assert after.load("urls", "a")
    assert after.load("rows", "a") is None


def shouted(folder, words, version="1"):
    """The values, and the words whose values had to be made."""
    made = []
    with closing(Derived(folder)) as derived:
        records = derived.records(
            "loud", lambda w: (w, version), lambda ws: (made.append(w) or w.upper().encode() for w in ws)
        )
        return b" ".join(records.each(words)), made


@pytest.mark.parametrize("writable", [True, False])
def test_records_are_made_when_missing_or_stale(tmp_path, writable):
    folder = tmp_path / "derived"
    if not writable:
        folder.write_text("a file in the way stops even root from writing")
    assert shouted(folder, ["oak", "elm", "oak"]) == (b"OAK ELM OAK", ["oak", "elm"])
    assert shouted(folder, ["ash", "oak"]) == (b"ASH OAK", ["ash"])
    assert shouted(folder, ["oak"], version="2") == (b"OAK", ["oak"])
    assert Derived(folder).count("loud") == 3


def test_a_released_clustering_and_its_ids_carry_over_and_other_files_go(make_workspace):
    folder = make_workspace(shop(article=20, product=12))
    pagekin.cluster(workspace=folder)
    with Workspace.open(folder) as workspace:
        clustering, ids = (
            workspace.derived.load(name, "1") for name in ("clustering", "cluster-ids-template")
        )
    derived = folder / "derived"
    for path in derived.glob("*.arrays"):
        path.unlink()
    np.savez(derived / "clustering.npz", **clustering)
    np.savez(derived / "cluster-ids-template.npz", **ids | {"labels": ids["labels"] + 7, "next_id": 20})
    (derived / "texts.sqlite").write_text("old")
    pagekin.rename_cluster(0, name="Kept", workspace=folder)
    assert min(cluster.id for cluster in pagekin.cluster(workspace=folder).clusters) == 7
    assert not [*derived.glob("*.npz"), *derived.glob("*.sqlite")]


def test_released_embeddings_are_kept(tmp_path):
    with closing(sqlite3.connect(tmp_path / "embeddings-0.sqlite")) as database, database:
        database.execute("CREATE TABLE vectors (key INTEGER PRIMARY KEY, model INTEGER, vector BLOB)")
        database.execute("INSERT INTO vectors VALUES (-5, 77, x'0102')")
    with closing(Derived(tmp_path)) as derived:
        assert [*derived.records("embeddings-0", lambda key: (key, "77"), None).each([-5])] == [b"\1\2"]
    assert not [*tmp_path.glob("*.sqlite")]
