import errno
import random
import shutil

import pytest

import pagekin
from crawler.storage import compacting, page_files
from crawler.storage.workspace import Workspace
from tests.killing import killed_at_each_step
from tests.loopback_site import page


def held(folder):
    with Workspace.open(folder) as workspace:
        links, structure = dict(workspace.links()), workspace.structure()
        return {
            p.url: (workspace.html(p), workspace.headers(p), links[p.row], structure[p.row].tobytes())
            for p in workspace.pages()
        }


def edition(site, number):
    noise = random.Random(number)
    site.add_page("/", "/a", "/b", "/constant")
    site.add_page("/constant", text="never changes")
    for path in "/a", "/b":
        site.routes[path] = (
            page("/", text=f"edition {number} {noise.randbytes(20_000).hex()}") + "<hr>" * number
        )


@pytest.fixture
def aged(site, crawl, tmp_path, monkeypatch):
    """Four editions of two pages, in several segments, with a shadow."""
    monkeypatch.setattr(page_files, "SEGMENT_BYTES", 30_000)
    for number in range(4):
        edition(site, number)
        crawled = crawl(refresh=number > 0, shadows=tmp_path / "shadow")
    return crawled.folder


def test_the_space_comes_back_and_all_else_stays(aged, site, crawl, tmp_path, caplog, cli):
    clusters = pagekin.cluster(workspace=aged).clusters
    pages, last_diff, runs = held(aged), list(pagekin.diff(workspace=aged)), pagekin.runs(workspace=aged)
    assert "6 old copies" in cli("status", "-w", aged)[1]
    assert pagekin.compact(keep=2, workspace=aged).removed == 4
    assert list(pagekin.diff(workspace=aged)) == last_diff != []
    result = pagekin.compact(workspace=aged)
    assert (result.removed, result.size) == (2, pagekin.status(workspace=aged).size)
    for folder in aged, tmp_path / "shadow":
        assert held(folder) == pages
        assert sum(segment.stat().st_size for segment in folder.glob("bodies/*")) < 50_000
    assert pagekin.runs(workspace=aged) == runs
    assert pagekin.classify(f"{site.url}/a", workspace=aged)[0].cluster in (*clusters, None)
    assert pagekin.diff(1, 2, workspace=aged).summary().changed == 2
    assert "compacted away" in caplog.text
    assert pagekin.compact(workspace=aged).removed == 0
    edition(site, 4)
    assert "edition 4" in crawl(refresh=True).html["/a"]
    assert held(tmp_path / "shadow") == held(aged)
    assert not pagekin.verify(workspace=aged).faults


def test_a_shadow_that_was_away_catches_up(aged, site, crawl, tmp_path):
    shadow, away = tmp_path / "shadow", tmp_path / "away"
    shadow.rename(away)
    shadow.touch()
    pagekin.compact(workspace=aged)
    shadow.unlink()
    away.rename(shadow)
    edition(site, 4)
    crawl(refresh=True)
    assert held(shadow) == held(aged)
    assert not pagekin.verify(workspace=aged).faults


def test_a_kill_at_any_point_loses_nothing(aged, tmp_path):
    pages, folders = held(aged), (aged, tmp_path / "shadow")
    for folder in folders:
        shutil.copytree(folder, f"{folder}-before")

    def restore(_):
        for folder in folders:
            shutil.rmtree(folder)
            shutil.copytree(f"{folder}-before", folder)

    for step in killed_at_each_step(restore, lambda _: pagekin.compact(workspace=aged)):
        assert held(aged) == held(tmp_path / "shadow") == pages, step
        pagekin.compact(workspace=aged)
        assert [pagekin.status(workspace=folder).old_copies for folder in folders] == [0, 0], step
    assert step > 15


def test_a_full_disk_loses_nothing_and_leaves_nothing(aged, monkeypatch):
    def full(*_):
        raise OSError(errno.ENOSPC, "No space left on device")

    pages, size = held(aged), pagekin.status(workspace=aged).size
    monkeypatch.setattr(compacting, "write_all", full)
    with pytest.raises(pagekin.PagekinError, match=r"No space left.*nothing is lost"):
        pagekin.compact(workspace=aged)
    assert (held(aged), pagekin.status(workspace=aged).size <= size) == (pages, True)


def test_damage_is_not_given_a_new_checksum(aged):
    vectors = aged / "vectors" / "structure.bits"
    vectors.write_bytes(vectors.read_bytes()[:-1] + b"\xff")
    with pytest.raises(pagekin.PagekinError, match="verify --repair"):
        pagekin.compact(workspace=aged)
