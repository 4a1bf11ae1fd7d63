import shutil
import sqlite3
import subprocess
import sys
from contextlib import closing

import pytest

import pagekin
from analysis.content.boilerplate import Boilerplate
from crawler.storage.workspace import Workspace
from pagekin._texts import PageTexts
from pagekin._texts.records import pack_boilerplate, unpack_boilerplate


def pages(numbers, footer="Acme Holdings"):
    return {
        f"http://example.test/{n}": f"<title>T{n}</title><h1>Item {n}</h1><p><a href=/>é</a> {n}<div>{footer}</div>"
        for n in numbers
    }


def read(folder):
    """The stamp, the main texts, and how many pages had to be read."""
    totals = []

    def progress(stage, done, total):
        totals.append(total if stage == "Reading text" else 0)

    with Workspace.open(folder) as workspace, PageTexts.open(workspace, progress) as texts:
        found = [text.main_text for text in texts.iterate()]
        return texts.stamp, found, max(totals, default=0)


def expected(count):
    return [f"Item {n}\né {n}" for n in range(count)]


def test_fields_come_back_in_the_order_asked(make_workspace):
    with Workspace.open(make_workspace(pages(range(5)))) as workspace, PageTexts.open(workspace) as texts:
        assert [text.title for text in texts.iterate([3, 0, 3])] == ["T3", "T0", "T3"]
        text = texts.get(2)
    assert (text.row, text.text, text.headings) == (2, "Item 2\né 2\nAcme Holdings", ["Item 2"])
    assert text.anchors == [("http://example.test/", "é")]


def test_what_was_learned_comes_back_whole():
    learned = Boilerplate(frozenset(["Home", "Reply"]), frozenset(["Reply"]), frozenset(["votes counts 0"]))
    assert unpack_boilerplate(pack_boilerplate(learned)) == learned


def test_only_new_pages_are_read(make_workspace):
    folder = make_workspace(pages(range(6)))
    stamp, _, _ = read(folder)
    assert read(folder) == (stamp, expected(6), 0)
    make_workspace(pages(range(6, 30)), folder)
    assert read(folder) == (stamp, expected(30), 24)


def test_old_pages_are_read_again_once_there_is_enough_to_learn_from(make_workspace):
    folder = make_workspace(pages(range(2)))
    stamp, texts, _ = read(folder)
    assert texts[0].endswith("Acme Holdings")
    make_workspace(pages(range(2, 5)), folder)
    new_stamp, texts, _ = read(folder)
    assert new_stamp != stamp
    assert texts == expected(5)


def test_clustering_that_teaches_nothing_new_keeps_the_texts(make_workspace):
    folder = make_workspace(pages(range(12)))
    stamp, _, _ = read(folder)
    pagekin.cluster(workspace=folder)
    assert read(folder) == (stamp, expected(12), 0)


def test_clustering_reveals_what_a_rare_template_repeats(make_workspace):
    frame = "<table class=t><tr><td class=u><h2>Rare {0}</h2><dl><dt>Own {0}</dl><tr><td class=v>Small print</table>"
    rare = {f"http://example.test/rare{n}": f"<title>Rare {n}</title>" + frame.format(n) for n in range(10)}
    folder = make_workspace(pages(range(60)) | rare)
    pagekin.cluster(workspace=folder, method="kmeans", k=2)
    assert read(folder)[1][-1] == "Rare 9\nOwn 9"


def test_a_replaced_page_has_its_new_text(make_workspace):
    folder = make_workspace(pages(range(4)))
    read(folder)
    make_workspace({"http://example.test/0": "<p>Rewritten"}, folder)
    assert read(folder)[1] == [*expected(4)[1:], "Rewritten"]


def flip_a_record(path):
    with closing(sqlite3.connect(path)) as database, database:
        [(record,)] = database.execute("SELECT value FROM records WHERE place = 3")
        database.execute("UPDATE records SET value = ? WHERE place = 3", (record[:-9] + b"?" + record[-8:],))


@pytest.mark.parametrize(
    "damage",
    [
        lambda path: shutil.rmtree(path.parent),
        lambda path: path.write_bytes(b"nonsense" * 500),
        lambda path: path.write_bytes(path.read_bytes()[:9000]),
        lambda path: path.write_bytes(b""),
        flip_a_record,
    ],
    ids=["deleted", "overwritten", "cut", "emptied", "flipped"],
)
def test_a_damaged_cache_is_rebuilt(make_workspace, damage, monkeypatch):
    folder = make_workspace(pages(range(6)))
    read(folder)
    damage(folder / "derived" / "texts.records")
    assert read(folder)[1] == expected(6)
    monkeypatch.delattr(Workspace, "html")
    assert read(folder)[1] == expected(6)


def test_a_cache_of_other_pages_is_not_believed(make_workspace):
    other, folder = make_workspace(pages(range(10, 16))), make_workspace(pages(range(6)))
    read(other)
    shutil.copytree(other / "derived", folder / "derived")
    assert read(folder)[1] == expected(6)


def test_a_workspace_that_cannot_hold_the_cache_is_still_read(make_workspace):
    folder = make_workspace(pages(range(6)))
    (folder / "derived").write_text("a file in the way stops even root from writing")
    assert read(folder)[1] == expected(6)


def test_an_interrupted_update_resumes(make_workspace):
    folder = make_workspace(pages(range(700)))

    def interrupt(stage, done, total):
        if stage == "Reading text" and done:
            raise KeyboardInterrupt

    with Workspace.open(folder) as workspace, pytest.raises(KeyboardInterrupt):
        PageTexts.open(workspace, interrupt)
    _, texts, count = read(folder)
    assert texts == expected(700)
    assert 0 < count < 700


def test_an_earlier_view_of_the_workspace_shares_the_cache(make_workspace):
    folder = make_workspace(pages(range(4)))
    with Workspace.open(folder) as earlier:
        make_workspace(pages(range(4, 9)), folder)
        stamp, _, _ = read(folder)
        with PageTexts.open(earlier) as texts:
            assert (texts.stamp, [text.main_text for text in texts.iterate()]) == (stamp, expected(4))


def test_processes_that_start_together_build_one_cache(make_workspace):
    folder = make_workspace(pages(range(1500)))
    script = """import sys; from crawler.storage.workspace import Workspace; from pagekin._texts import PageTexts
texts = PageTexts.open(Workspace.open(sys.argv[1])); print(texts.stamp, len(list(texts.iterate())))"""
    started = [
        subprocess.Popen([sys.executable, "-c", script, folder], stdout=subprocess.PIPE) for _ in range(3)
    ]
    printed = {process.communicate(timeout=60)[0].decode().strip() for process in started}
    assert printed == {f"{read(folder)[0]} 1500"}
