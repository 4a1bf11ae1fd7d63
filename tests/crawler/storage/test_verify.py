import json
import os
import shutil
import sqlite3
import threading
import time
from contextlib import closing
from pathlib import Path

import pytest

import pagekin
from crawler.storage import block_checks, blocks, errands, shadow_sync
from crawler.storage.workspace import Workspace
from tests.crawling import Crawled, add_tree, assert_whole

SEGMENT = "bodies/00000.seg"


def flip(path, at=None, *, keep_time=False):
    content, times = bytearray(path.read_bytes()), path.stat()
    content[content.index(at) if at else len(content) - 9] ^= 1
    path.write_bytes(content)
    os.utime(path, ns=(times.st_atime_ns, times.st_mtime_ns + (0 if keep_time else 10**9)))


def contents(folder):
    return {file: file.read_bytes() for file in folder.rglob("*") if file.is_file()}


@pytest.fixture
def shadowed(site, crawl, tmp_path, monkeypatch):
    monkeypatch.setattr(blocks, "BLOCK_BYTES", 500)
    paths = add_tree(site, 20)
    return crawl(shadows=tmp_path / "shadow").folder, tmp_path / "shadow", paths


def test_a_bad_block_costs_only_its_pages_until_a_shadow_mends_it(shadowed, site, cli, caplog):
    folder, shadow, paths = shadowed
    flip(folder / SEGMENT)
    before = contents(folder)
    [fault] = pagekin.verify(workspace=folder).faults
    assert (cli("verify", "-w", folder)[0], contents(folder)) == (3, before)
    assert {site.url + path for path in paths - Crawled(folder, site.url).stored} == set(fault.urls)
    assert 0 < len(fault.urls) < 10
    assert "left out" in caplog.text
    lost = fault.urls[0].removeprefix(site.url)
    assert pagekin.search(f"page {lost}", workspace=folder, limit=99).total <= len(paths) - len(fault.urls)
    code, out, _ = cli("verify", "--repair", "-w", folder)
    assert (code, f"taken from {shadow}" in out) == (0, True)
    assert_whole(Crawled(folder, site.url), site, paths)
    with pagekin.Searcher(folder) as searcher:
        assert sum(count for _, count in searcher.sites()) == len(paths)


def test_a_block_that_no_copy_has_is_fetched_again(shadowed, site, crawl):
    folder, shadow, paths = shadowed
    flip(folder / SEGMENT)
    flip(shadow / SEGMENT)
    result = pagekin.verify(workspace=folder, repair=True)
    assert (result.ok, result.faults[0].repair) == (True, "queued again")
    site.requests.clear()
    assert crawl().stored == paths
    assert {site.url + path for path in site.asked()} == set(result.faults[0].urls)
    assert not pagekin.verify(workspace=folder).faults


def test_another_workspaces_segment_is_not_taken_for_ours(make_workspace):
    ours, theirs = (make_workspace({"http://a.test/": text}) for text in ("one", "two"))
    shutil.copy(theirs / SEGMENT, ours / SEGMENT)
    assert pagekin.verify(workspace=ours).faults[0].urls == ("http://a.test/",)


def test_damage_without_a_trace_in_a_large_workspace_fails_one_command(shadowed, site, monkeypatch):
    folder, _, paths = shadowed
    monkeypatch.setattr(block_checks, "ALWAYS_CHECKED", 0)
    assert Crawled(folder, site.url).stored == paths
    flip(folder / SEGMENT, keep_time=True)
    with pytest.raises(pagekin.PagekinError, match="verify --repair"):
        Crawled(folder, site.url)
    assert set() < Crawled(folder, site.url).stored < paths


@pytest.mark.parametrize("name", ["vectors/tags.u32", "vectors/structure.bits"])
def test_damaged_vectors_are_noticed_and_rebuilt(shadowed, site, caplog, name):
    folder, _, paths = shadowed
    whole = (folder / name).read_bytes()
    flip(folder / name, keep_time=True)
    assert_whole(Crawled(folder, site.url), site, paths)
    assert "made again from the pages" in caplog.text
    assert pagekin.verify(workspace=folder, repair=True).ok
    assert (folder / name).read_bytes() == whole


def test_a_changed_value_in_the_frontier_is_noticed_but_a_commit_is_no_damage(make_workspace):
    folder = make_workspace([("http://a.test/", "text", "orchard")])
    flip(folder / "frontier.sqlite", b"orchard", keep_time=True)
    with Workspace.open(folder) as workspace:
        assert next(workspace.pages()).label == "orchard"
    with closing(sqlite3.connect(folder / "frontier.sqlite")) as frontier, frontier:
        frontier.execute("UPDATE pages SET label = 'meadow'")
    assert not pagekin.verify(workspace=folder).faults


@pytest.mark.parametrize("damage", ["flipped", "emptied", "begun anew"])
def test_damaged_user_data_never_reaches_a_shadow_and_comes_back_from_it(shadowed, site, crawl, damage):
    folder, shadow, _ = shadowed
    pagekin.cluster(workspace=folder, method="kmeans", k=1)
    pagekin.rename_cluster(0, name="Mine", workspace=folder)
    pagekin.record_click("orchard", url=f"{site.url}/1", workspace=folder)
    crawl()
    kept, clicks = contents(shadow / "user"), folder / "user" / "clicks.sqlite"
    (folder / "user" / "cluster-names.json").write_text("[{")
    if damage == "flipped":
        flip(clicks, b"orchard")
    elif damage == "emptied":
        clicks.write_bytes(b"")
    else:
        clicks.unlink()
        pagekin.record_click("meadow", url=f"{site.url}/2", workspace=folder)
    crawl()
    assert contents(shadow / "user") == kept
    assert pagekin.verify(workspace=folder, repair=True).ok
    assert json.loads((folder / "user" / "cluster-names.json").read_text())[0]["name"] == "Mine"
    with Workspace.open(folder) as workspace:
        assert workspace.clicks.chosen_for("orchard") == [(f"{site.url}/1", 1)]
        assert len(workspace.clicks.chosen_for("meadow")) == (damage == "begun anew")


def test_a_shadow_without_its_frontier_keeps_the_pages_that_we_lost(shadowed, site, crawl):
    folder, shadow, paths = shadowed
    flip(folder / SEGMENT)
    (shadow / "frontier.sqlite").write_bytes(b"garbage" * 999)
    crawl()
    assert pagekin.verify(workspace=folder, repair=True).ok
    for copy in folder, shadow:
        assert_whole(Crawled(copy, site.url), site, paths)


def test_a_damaged_copy_of_the_frontier_stops_no_reader(shadowed):
    folder, _, paths = shadowed
    copy = folder / "frontier.shadow.sqlite"
    copy.write_bytes(copy.read_bytes().replace(b"CREATE TABLE hosts", b"CREATE T\xbaBLE hosts"))
    assert pagekin.status(workspace=folder).stored == len(paths)
    assert [fault.path for fault in pagekin.verify(workspace=folder).faults] == [copy]


def test_a_shadow_that_hangs_holds_up_nothing_for_long(site, crawl, tmp_path, monkeypatch, caplog):
    paths, hung, good = add_tree(site, 30), tmp_path / "hung", tmp_path / "good"
    released, write_all = threading.Event(), shadow_sync.write_all

    def hanging(file, content):
        if str(hung) in str(file.name):
            released.wait(60)
        write_all(file, content)

    monkeypatch.setattr(shadow_sync, "write_all", hanging)
    monkeypatch.setattr(errands, "PATIENCE_SECONDS", 1.5)
    started = time.monotonic()
    try:
        folder = crawl(shadows=[hung, good], shadow_every=0.05).folder
        assert time.monotonic() - started < 40
        assert caplog.text.count(f"{hung} was not updated: it does not answer") == 1
        assert_whole(Crawled(good, site.url), site, paths)
        assert "does not answer" in pagekin.status(workspace=folder).shadows[1].error
    finally:
        released.set()
    crawl()
    assert_whole(Crawled(hung, site.url), site, paths)


def test_pages_that_only_a_damaged_page_links_to_are_not_called_orphans(site, crawl, cli):
    site.add_page("/", "/hub")
    site.add_page("/hub", "/leaf")
    site.add_page("/leaf")
    folder = crawl(sitemaps=False).folder
    with closing(sqlite3.connect(folder / "frontier.sqlite")) as frontier, frontier:
        frontier.execute("UPDATE urls SET in_sitemap = 1")
        [(offset,)] = frontier.execute("SELECT offset FROM blocks WHERE first_row = 1")
    with (folder / SEGMENT).open("rb+") as segment:
        segment.seek(offset + 20)
        segment.write(bytes(20))
    code, out, err = cli("export", "findings", "-w", folder)
    assert (code, "orphan" in out, "broken_link" in out, err.count("left out")) == (0, False, False, 1)


@pytest.mark.parametrize("gone", ["bodies", "vectors", "workspace.json options.json frontier.*"])
def test_whole_parts_come_back_from_a_shadow(shadowed, site, gone):
    folder, _, paths = shadowed
    for path in [path for pattern in gone.split() for path in folder.glob(pattern)]:
        shutil.rmtree(path) if path.is_dir() else path.unlink()
    assert pagekin.verify(workspace=folder, repair=True).ok
    assert_whole(Crawled(folder, site.url), site, paths)


@pytest.mark.parametrize("name", ["vectors/structure.bits", "frontier.sqlite"])
def test_damage_is_noticed_in_format_1_which_has_fewer_checksums(tmp_path, caplog, name):
    folder = tmp_path / "old"
    shutil.unpack_archive(Path(__file__).parents[2] / "releases" / "format-1.tar.xz", folder, filter="data")
    assert not pagekin.verify(workspace=folder).faults
    flip(folder / name, b"stored" if name == "frontier.sqlite" else None)
    assert len(pagekin.verify(workspace=folder).faults) == 1
    with Workspace.open(folder) as workspace:
        workspace.structure()
    assert "is damaged" in caplog.text
