"""A workspace of each released format opens whole. Never remake these archives: add one for a new format.

format-1.tar.xz is `pagekin demo` less its derived files, with one click and one renamed cluster.
"""

import hashlib
import json
import shutil
from pathlib import Path

import pytest

import pagekin
from analysis.page.reading import read_page
from crawler.storage.workspace import Workspace


@pytest.fixture
def folder(tmp_path):
    shutil.unpack_archive(Path(__file__).with_name("format-1.tar.xz"), tmp_path / "old", filter="data")
    return tmp_path / "old"


def test_every_page_link_and_outcome_is_there(folder):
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
