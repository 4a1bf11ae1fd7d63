import errno
import os
import random
import shutil
import signal
import subprocess
import sys
import time
from contextlib import closing

import pytest

import pagekin
from crawler.importing import salvage
from crawler.storage import page_files, schema
from tests.crawling import Crawled, add_tree, assert_whole


def start_crawl(site, folder, *options):
    command = [sys.executable, "-m", "pagekin", "crawl", site.url, "-w", folder, "--no-analysis", *options]
    return subprocess.Popen(command, stderr=subprocess.PIPE, text=True)


def wait_for_requests(site, count, process):
    deadline = time.monotonic() + 60
    while len(site.requests) < count and process.poll() is None and time.monotonic() < deadline:
        time.sleep(0.002)


@pytest.mark.parametrize("seed", [1, 2])
def test_after_kills_the_pages_are_those_of_an_unbroken_crawl(site, crawl, tmp_path, seed):
    paths, chance = add_tree(site, 400), random.Random(seed)
    shadow = ["--shadow", tmp_path / "shadow", "--shadow-every", "0.05"]
    for requests in 1, *(chance.randrange(20, 130) for _ in range(3)):
        with start_crawl(site, tmp_path / "crawl", "--delay", "0.005", *shadow) as process:
            wait_for_requests(site, len(site.requests) + requests, process)
            time.sleep(chance.random() / 20)
            process.kill()
    assert Crawled(tmp_path / "crawl", site.url).stored, "nothing was committed while the crawl ran"
    shutil.copytree(tmp_path / "shadow", tmp_path / "rescued")
    kept = Crawled(tmp_path / "crawl", site.url).stored
    site.requests.clear()
    assert_whole(crawl(), site, paths)
    assert sorted(site.asked()) == sorted(paths - kept)
    assert_whole(crawl(workspace=tmp_path / "rescued", forget="shadow"), site, paths)


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGTERM])
def test_ctrl_c_stores_what_arrived_and_the_same_command_resumes(site, crawl, tmp_path, stop):
    paths = add_tree(site, 200)
    with start_crawl(site, tmp_path / "crawl", "--delay", "0.01") as process:
        wait_for_requests(site, 20, process)
        assert pagekin.status(workspace=tmp_path / "crawl").running
        with pytest.raises(pagekin.PagekinError, match="Another pagekin is writing"):
            crawl()
        process.send_signal(stop)
        _, errors = process.communicate(timeout=30)
    assert (process.returncode, "Traceback" in errors, "resumes" in errors) == (130, False, True)
    assert_whole(crawl(), site, paths)
    assert len(site.asked()) <= len(paths) + 1


FILES = ["bodies/00000.seg", "vectors/tags.u32", "vectors/structure.bits"]


@pytest.mark.parametrize("name", FILES)
@pytest.mark.parametrize("change", [777, -5, -1500])
def test_a_torn_tail_is_cut_and_a_short_file_refilled(site, crawl, name, change):
    paths = add_tree(site, 60)
    file = crawl(max_pages=30).folder / name
    content = file.read_bytes()
    file.write_bytes(content + b"\xff" * change if change > 0 else content[:change])
    crawled = crawl(max_pages=999)
    if "bodies" in name and change < 0:
        assert crawled.rows > len(paths)  # the rows of lost pages are not used again
        crawled.rows = len(paths)
    assert_whole(crawled, site, paths)


DAMAGE = {
    "garbage": lambda content: b"not a database" * 500,
    "emptied": lambda content: b"",
    "halved": lambda content: content[: len(content) // 2],
    "a hole": lambda content: content[:16384] + bytes(range(256)) * 48 + content[28672:],
    "deleted": None,
}


@pytest.mark.parametrize("kind", DAMAGE)
@pytest.mark.parametrize("opened_by", ["crawl", "status"])
def test_a_damaged_frontier_is_restored_and_set_aside(site, crawl, caplog, kind, opened_by):
    paths = add_tree(site, 60)
    frontier = crawl(max_pages=30).folder / "frontier.sqlite"
    if DAMAGE[kind]:
        frontier.write_bytes(DAMAGE[kind](frontier.read_bytes()))
    else:
        frontier.unlink()
    if opened_by == "status":
        assert pagekin.status(workspace=frontier.parent).stored == 30
    assert_whole(crawl(max_pages=999), site, paths)
    assert len(site.asked()) == len(paths)
    assert caplog.text.count("restored from the shadow") == 1
    assert len(list(frontier.parent.glob("damaged-*/frontier.sqlite"))) == (kind != "deleted")


def test_with_no_whole_frontier_the_pages_can_still_be_saved(site, crawl):
    paths = add_tree(site, 20)
    folder = crawl().folder
    for name in "frontier.sqlite", "frontier.shadow.sqlite":
        (folder / name).write_bytes(b"garbage" * 999)
    with pytest.raises(pagekin.PagekinError, match="pagekin import"):
        crawl()
    assert {document.url: document.body.decode() for document in salvage(folder)} == {
        site.url + path: site.routes[path] for path in paths
    }


@pytest.mark.parametrize("failing_write", [1, 8, 9, 31])
def test_a_full_disk_stops_the_crawl_with_everything_intact(site, crawl, monkeypatch, failing_write):
    paths, writes = add_tree(site, 30, fanout=1), iter(range(1, 9999))

    def write_all(file, content):
        if next(writes) >= failing_write:
            file.write(content[: len(content) // 2])
            raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))
        file.write(content)

    with monkeypatch.context() as patch:
        patch.setattr(page_files, "write_all", write_all)
        patch.setattr("crawler.engine.writer.COMMIT_SECONDS", 0.005)
        with pytest.raises(pagekin.PagekinError, match=r"No space left.*intact"):
            crawl()
    assert_whole(crawl(), site, paths)


def test_a_power_cut_finds_every_committed_page_synced(site, crawl, monkeypatch, tmp_path):
    """Whenever a file is about to be synced, the committed frontier must name only bytes synced before."""
    paths, synced, checks = add_tree(site, 80, fanout=1), {}, []

    def sync_file(descriptor):
        with closing(schema.open_read_only(folder.frontier)) as frontier:
            lengths = page_files.Extent.of(frontier).lengths(folder)
        checks.append(all(length <= synced.get(path.stat().st_ino, 0) for path, length in lengths.items()))
        synced[os.fstat(descriptor).st_ino] = os.fstat(descriptor).st_size

    folder = page_files.Folder(tmp_path / "crawl")
    monkeypatch.setattr(page_files, "sync_file", sync_file)
    monkeypatch.setattr(page_files, "SEGMENT_BYTES", 4000)
    monkeypatch.setattr("crawler.engine.writer.COMMIT_SECONDS", 0.01)
    assert_whole(crawl(), site, paths)
    assert len(list(folder.bodies.iterdir())) > 2
    assert len(checks) > 9
    assert all(checks)


def test_a_kill_that_leaves_a_rollback_journal_does_no_harm(site, crawl):
    paths = add_tree(site, 20)
    folder = crawl().folder
    half_done = "PRAGMA cache_size = 1; BEGIN; UPDATE urls SET detail = zeroblob(50000);"
    script = f"import os, sqlite3, sys; db = sqlite3.connect(sys.argv[1]); db.executescript({half_done!r}); os._exit(0)"
    subprocess.run([sys.executable, "-c", script, folder / "frontier.sqlite"], check=True)
    assert (folder / "frontier.sqlite-journal").exists()
    assert_whole(Crawled(folder, site.url), site, paths)
