"""A workspace of format 2 opens whole. Never remake the archive: add one for a new format.

It is a small shop, less its derived files: crawled with --check, --documents and --render auto, refreshed after one
page changed and one went, and then given a correction and a click.
"""

import hashlib
import json
import shutil
from pathlib import Path

import pytest

import pagekin
from crawler.storage.workspace import Workspace

SHOP = "http://127.0.0.1:55382"


@pytest.fixture
def folder(tmp_path):
    shutil.unpack_archive(Path(__file__).with_name("format-2.tar.xz"), tmp_path / "old", filter="data")
    return tmp_path / "old"


def test_every_page_link_outcome_and_check_is_there(folder):
    with Workspace.open(folder) as workspace:
        pages = [
            (page.url, workspace.body(page).hex(), workspace.headers(page)) for page in workspace.pages()
        ]
        visits = [(visit.url, visit.outcome, visit.status, visit.redirect) for visit in workspace.urls]
        checks = sorted((check.url, check.status) for check in workspace.checks().values())
        content = json.dumps([pages, list(workspace.links()), visits, checks])
    assert (len(pages), len(visits)) == (10, 38)
    assert hashlib.sha256(content.encode()).hexdigest()[:16] == "9a10872157e8231c"
    assert not pagekin.verify(workspace=folder).faults


def test_its_history_and_verdicts_are_there(folder):
    runs = pagekin.runs(workspace=folder)
    assert [(run.command, run.stored) for run in runs] == [("crawl", 11), ("refresh", 1)]
    changes = {(change.url.removeprefix(SHOP), change.field) for change in pagekin.diff(workspace=folder)}
    assert changes == {("/book/1", "main_text"), ("/book/7", "outcome"), ("/book/7", "status")}
    verdicts = pagekin.status(workspace=folder).verdicts
    assert [verdict.example for verdict in verdicts if verdict.needs_browser] == [f"{SHOP}/app"]


def test_what_the_user_added_is_there(folder):
    assert ("My books", 7) in [
        (found.name, found.size) for found in pagekin.cluster(workspace=folder).clusters
    ]
    assert pagekin.search("delivery", workspace=folder, ranker="usage").hits[0].url == f"{SHOP}/book/3"


def test_it_can_be_written_to(folder, tmp_path):
    (tmp_path / "new.jsonl").write_text(json.dumps({"url": f"{SHOP}/new", "html": "<p>New"}))
    pagekin.import_pages([tmp_path / "new.jsonl"], workspace=folder)
    assert pagekin.status(workspace=folder).stored == 11
