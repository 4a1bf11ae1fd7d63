"""A workspace of format 1 opens whole. Never remake the archive: add one for a new format.

format-1.tar.xz is `pagekin demo` less its derived files, with one click and one renamed cluster.
"""

import hashlib
import json
import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

import pagekin
from crawler.frontier.local import open_local_frontier
from crawler.storage.folder import Folder
from crawler.storage.workspace import Workspace
from tests.crawler.frontier.frontier_driver import driving, in_a_loop
from tests.killing import killed_at_each_step
from tests.readings import read_page


@pytest.fixture
def folder(tmp_path):
    shutil.unpack_archive(Path(__file__).with_name("format-1.tar.xz"), tmp_path / "old", filter="data")
    return tmp_path / "old"


def test_every_page_link_and_outcome_is_there(folder):
    assert_whole(folder)
    [run] = pagekin.runs(workspace=folder)
    assert (run.run, run.command, run.state, run.stored) == (1, "crawl", "finished", 351)


def test_a_migrated_frontier_is_laid_out_as_a_new_one(folder, make_workspace):
    def layout(workspace):
        pagekin.status(workspace=workspace)
        with closing(sqlite3.connect(workspace / "frontier.sqlite")) as frontier:
            names = [name for (name,) in frontier.execute("SELECT name FROM sqlite_master")]
            return {name: frontier.execute(f"PRAGMA table_info({name})").fetchall() for name in names}

    assert layout(folder) == layout(make_workspace({"https://a.test/": "<p>"}))


def test_the_migration_survives_a_kill_at_any_point_and_takes_the_shadow_along(folder, tmp_path):
    work, shadow = tmp_path / "work", tmp_path / "shadow"
    options = {"seeds": [], "shadows": [str(shadow)]}
    (folder / "options.json").write_text(json.dumps(options))
    shutil.copyfile(folder / "frontier.sqlite", folder / "frontier.shadow.sqlite")

    def restore(_):
        for copy, left_out in (work, "lock"), (shadow, "frontier.shadow.*"):
            shutil.rmtree(copy, ignore_errors=True)
            shutil.copytree(folder, copy, ignore=shutil.ignore_patterns(left_out))

    for step in killed_at_each_step(restore, lambda _: pagekin.status(workspace=work)):
        formats = [
            json.loads((copy / "workspace.json").read_text())["pagekin_format"] for copy in (work, shadow)
        ]
        assert pagekin.status(workspace=shadow).stored == 351, step
        assert_whole(work)
    assert (step > 5, formats) == (True, [2, 2])


def test_one_that_cannot_be_written_to_is_read_through_a_copy(folder, tmp_path):
    """As on a read-only disk, or while an earlier release is crawling."""
    before = (folder / "frontier.sqlite").read_bytes(), (folder / "workspace.json").read_bytes()
    with Folder(folder).locked():
        assert_whole(folder)
        assert pagekin.export("pages", workspace=folder, output=tmp_path / "pages.jsonl").rows == 362
    assert ((folder / "frontier.sqlite").read_bytes(), (folder / "workspace.json").read_bytes()) == before


@in_a_loop
async def test_two_spellings_of_a_url_keep_their_pages_and_a_third_is_not_fetched(folder):
    with closing(sqlite3.connect(folder / "frontier.sqlite")) as frontier, frontier:
        (seed,), *others = frontier.execute("SELECT url FROM urls WHERE page IS NOT NULL ORDER BY id LIMIT 3")
        lower, upper, queued, new = (f"{seed}caf{end}" for end in ("%c3%a9", "%C3%A9", "%C3%a9", "%c3%A9"))
        frontier.executemany(
            "UPDATE urls SET url = ? WHERE url = ?", [(lower, *others[0]), (upper, *others[1])]
        )
        frontier.execute("INSERT INTO urls (url, host, depth) VALUES (?, 1, 1)", [queued])
    async with driving(open_local_frontier, folder, seed) as driver:
        await driver.find(new, lower, upper)
        assert await driver.take() == [queued]
        refusal = driver.crawl.admission.refusal(driver.in_hand[queued])
        await driver.visit(queued, refusal.outcome)
    with Workspace.open(folder) as workspace:
        assert [workspace.find(url).url for url in (lower, upper, queued, new)] == [
            lower,
            upper,
            lower,
            lower,
        ]


def assert_whole(folder):
    with Workspace.open(folder) as workspace:
        pages = [(page.url, workspace.html(page), workspace.headers(page)) for page in workspace.pages()]
        visits = [(visit.url, visit.outcome, visit.status, visit.redirect) for visit in workspace.urls]
        content = json.dumps([pages, list(workspace.links()), visits])
    assert (len(pages), len(visits)) == (351, 362)
    assert hashlib.sha256(content.encode()).hexdigest()[:16] == "e9b382a136742654"


def test_stored_vectors_mean_what_new_ones_do(folder):
    with Workspace.open(folder) as workspace:
        tag_counts, structure = workspace.tag_counts(), workspace.structure()
        for page in workspace.pages():
            reading = read_page(page.url, workspace.body(page))
            assert tag_counts[page.row].tobytes() == reading.tag_counts
            assert structure[page.row].tobytes() == reading.structure


def test_what_the_user_added_is_there(folder):
    assert "My own name" in [cluster.name for cluster in pagekin.cluster(workspace=folder).clusters]
    assert (
        pagekin.search("brakes", workspace=folder, ranker="usage").hits[0].url
        == "http://127.0.0.1:55381/questions/12/why-do-the-brakes-squeal-on-my-tandem"
    )


def test_it_can_be_written_to(folder, site):
    site.add_page("/")
    assert pagekin.crawl(site.url, workspace=folder, delay=0, analysis=False).status.stored == 352
