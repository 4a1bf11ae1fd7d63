import errno
import shutil

import pytest

import pagekin
from crawler.storage import page_files, shadow_sync
from tests.crawling import Crawled, add_tree, assert_whole


def contents(folder):
    return {file: file.read_bytes() for file in folder.rglob("*") if file.is_file()}


def on_request(site, path, action):
    html = site.routes[path]

    def answer(request):
        site.routes[path] = html
        action()
        return html

    site.routes[path] = answer


def test_each_shadow_is_a_whole_workspace_that_can_finish_the_job(site, crawl, tmp_path):
    paths, first, second = add_tree(site, 60), tmp_path / "first", tmp_path / "second"
    folder = crawl(max_pages=20, shadows=[first, second]).folder
    pagekin.record_click("one", url=f"{site.url}/1", workspace=folder)
    crawl(max_pages=30)
    assert [shadow.path for shadow in pagekin.status(workspace=folder).shadows][1:] == [first, second]
    assert [file.name for file in (first / "user").iterdir()] == [
        file.name for file in (folder / "user").glob("*.sqlite")
    ]
    shutil.rmtree(folder)
    pagekin.crawl(workspace=first, forget="max-pages", analysis=False)
    assert_whole(Crawled(first, site.url), site, paths)
    assert_whole(Crawled(second, site.url), site, paths)
    assert len(site.asked()) == len(paths)


def test_only_new_bytes_are_copied(site, crawl, tmp_path, monkeypatch):
    add_tree(site, 60)
    copied = []
    monkeypatch.setattr(
        shadow_sync,
        "write_all",
        lambda file, chunk: copied.append(file.write(chunk) * ("frontier" not in str(file.name))),
    )
    crawl(max_pages=30, shadows=tmp_path / "shadow")
    folder = crawl(max_pages=99).folder
    assert sum(copied) == sum(file.stat().st_size for file in folder.glob("[bv]*/*"))


@pytest.mark.parametrize("failure", ["folder gone", "write error"])
def test_the_crawl_fails_over_and_goes_on(site, crawl, tmp_path, monkeypatch, caplog, failure):
    paths, primary, write_all = add_tree(site, 120), tmp_path / "crawl", page_files.write_all

    def failing(file, content):
        if str(primary) in str(file.name):
            raise OSError(errno.EIO, "Input/output error")
        write_all(file, content)

    def fail():
        if failure == "folder gone":
            primary.rename(tmp_path / "going")
            shutil.rmtree(tmp_path / "going", ignore_errors=True)
        else:
            monkeypatch.setattr(page_files, "write_all", failing)

    on_request(site, "/100", fail)
    crawled = crawl(delay=0.01, shadows=tmp_path / "shadow", shadow_every=0.05)
    assert crawled.folder == tmp_path / "shadow"
    assert "goes on in the shadow" in caplog.text
    assert_whole(crawled, site, paths)
    assert site.asked().count("/1") == 1


def test_a_failing_shadow_warns_once_and_catches_up(site, crawl, tmp_path, caplog):
    paths, share = add_tree(site, 60), tmp_path / "share"
    share.write_text("a file where the mount should be")
    on_request(site, "/40", share.unlink)
    crawl(delay=0.01, shadows=share / "shadow", shadow_every=0.05)
    assert caplog.text.count("was not updated") == caplog.text.count("caught up") == 1
    assert_whole(Crawled(share / "shadow", site.url), site, paths)


@pytest.mark.parametrize("step", ["write_all", "write_json"])
def test_a_sync_that_breaks_off_leaves_the_shadow_as_it_was(site, crawl, tmp_path, monkeypatch, step):
    def broken(target, content):
        if step == "write_all":
            target.write(content[:100])
        raise OSError(errno.ENOSPC, "No space left on device")

    paths, shadow = add_tree(site, 60), tmp_path / "shadow"
    before = crawl(max_pages=20, shadows=shadow).stored
    with monkeypatch.context() as patch:
        patch.setattr(shadow_sync, step, broken)
        folder = crawl(max_pages=40).folder
    assert Crawled(shadow, site.url).stored == before
    assert "No space" in pagekin.status(workspace=folder).shadows[1].error
    crawl(max_pages=99)
    assert_whole(Crawled(shadow, site.url), site, paths)


def test_a_stale_copy_never_overwrites_a_newer_one(site, crawl, tmp_path, caplog):
    add_tree(site, 60)
    shadow = tmp_path / "shadow"
    crawl(max_pages=20, shadows=shadow)
    crawl(workspace=shadow, max_pages=40)
    newer = contents(shadow)
    crawl(max_pages=50)
    assert contents(shadow) == newer
    assert "newer work" in caplog.text


@pytest.mark.parametrize("holds", ["files", "another crawl"])
def test_a_folder_that_holds_something_else_is_never_overwritten(
    site, crawl, tmp_path, make_workspace, holds
):
    site.add_page("/")
    taken = make_workspace({"http://a.test/": "x"}) if holds == "another crawl" else tmp_path
    (taken / "notes.txt").write_text("mine")
    before = contents(taken)
    with pytest.raises(pagekin.PagekinError, match="holds"):
        crawl(shadows=taken, workspace=tmp_path.parent / f"{tmp_path.name}-crawl")
    assert contents(taken) == before


def test_a_shadow_whose_folder_was_reused_is_left_alone(site, crawl, tmp_path, caplog):
    add_tree(site, 9)
    shadow = tmp_path / "shadow"
    crawl(max_pages=3, shadows=shadow)
    shutil.rmtree(shadow)
    shadow.mkdir()
    (shadow / "notes.txt").write_text("mine")
    crawl(max_pages=99)
    assert contents(shadow) == {shadow / "notes.txt": b"mine"}
    assert "holds something else" in caplog.text


def test_a_named_shadow_restores_the_frontier_when_its_own_is_damaged_too(site, crawl, tmp_path):
    paths = add_tree(site, 30)
    folder = crawl(max_pages=20, shadows=tmp_path / "shadow").folder
    for name in "frontier.sqlite", "frontier.shadow.sqlite":
        (folder / name).write_bytes(b"garbage" * 999)
    crawled = crawl(max_pages=99)
    assert crawled.folder == folder
    assert_whole(crawled, site, paths)


def test_a_shadow_with_a_damaged_frontier_is_copied_afresh(site, crawl, tmp_path):
    paths, shadow = add_tree(site, 20), tmp_path / "shadow"
    crawl(max_pages=9, shadows=shadow)
    (shadow / "frontier.sqlite").write_bytes(b"garbage" * 999)
    crawl(max_pages=99)
    assert_whole(Crawled(shadow, site.url), site, paths)
