import json
import shutil

import pytest

import pagekin
from tests.template_pages import html_of, reports, shop

PAGES = shop(article=40, product=25, listing=12)
COMMENTS = "<section class=comments><div class=comment><b>A reader</b></div></section>"


@pytest.fixture
def folder(make_workspace):
    folder = make_workspace(PAGES)
    pagekin.cluster(workspace=folder)
    return folder


def sizes(result):
    return {cluster.name: cluster.size for cluster in result.clusters}


def articles(start, count):
    """Every third has comments."""
    pages = shop(start=start, article=count)
    return [(url, html_of("article") + COMMENTS * (n % 3 == 0), "") for n, (url, *_) in enumerate(pages)]


def test_a_split_lasts_through_growth_and_the_loss_of_derived_data(make_workspace):
    folder = make_workspace(articles(0, 30))
    assert len(pagekin.cluster(workspace=folder).clusters) == 1
    assert pagekin.split_cluster(0, workspace=folder).labels.tolist() == [1, 0, 0] * 10
    shutil.rmtree(folder / "derived")
    make_workspace(articles(100, 30), folder)
    assert pagekin.cluster(workspace=folder).labels.tolist() == [1, 0, 0] * 20


def test_a_merger_takes_in_new_pages_and_undoing_it_brings_both_names_back(folder, make_workspace, cli):
    pagekin.rename_cluster(1, name="Goods", workspace=folder)
    pagekin.rename_cluster(2, name="Results", workspace=folder)
    code, out, _ = cli("cluster", "-w", folder, "--merge", 1, 2)
    assert (code, out.splitlines()[0]) == (0, "2 templates in 77 pages")
    make_workspace(shop(start=100, listing=5), folder)
    assert sizes(pagekin.cluster(workspace=folder)) == {"Goods": 42, "Blog": 40}
    assert sizes(pagekin.undo_correction(workspace=folder)) == {"Blog": 40, "Goods": 25, "Results": 17}


def test_a_url_pattern_is_a_kind_for_later_pages_too(folder, make_workspace, cli):
    pagekin.rename_cluster(0, name="Posts", workspace=folder)
    assert cli("cluster", "-w", folder, "--kind", "/blog/1*", "Teens")[0] == 0
    make_workspace(shop(start=100, article=5), folder)
    assert sizes(pagekin.cluster(workspace=folder)) == {"Posts": 29, "Item": 25, "Teens": 16, "Search": 12}
    assert pagekin.classify(PAGES[12][0], workspace=folder)[0].cluster.name == "Teens"
    assert len(pagekin.cluster(workspace=folder, k=3).clusters) == 3


def test_naming_a_cluster_of_another_run_loses_no_name(folder):
    for cluster, name in enumerate(["Posts", "Goods", "Results"]):
        pagekin.rename_cluster(cluster, name=name, workspace=folder)
    pagekin.cluster(workspace=folder, k=2)
    pagekin.rename_cluster(0, name="One half", workspace=folder)
    pagekin.rename_cluster(1, name="The other", workspace=folder)
    assert sizes(pagekin.cluster(workspace=folder)) == {"Posts": 40, "Goods": 25, "Results": 12}
    assert set(sizes(pagekin.cluster(workspace=folder, k=2))) == {"One half", "The other"}


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        (["--split", 9], "no cluster 9"),
        (["--split", 2], "--kind PATTERN NAME"),
        (["--merge", 1, 1], "with itself"),
        (["--merge", 1, -1], "no cluster -1"),
        (["--kind", "/nowhere/*", "Void"], "No stored URL matches"),
        (["--kind", "/blog/*", " "], "cannot be empty"),
        (["--undo"], "no correction"),
        (["--split", 0, "-k", 2], "-k would do nothing"),
        (["--split", 0, "--undo"], "--undo would do nothing"),
    ],
)
def test_a_refused_correction_saves_nothing(folder, cli, options, cause):
    code, _, err = cli("cluster", "-w", folder, *options)
    assert code == 2
    assert cause in err
    assert not list(folder.glob("user/cluster*"))


def test_only_templates_can_be_corrected(folder):
    pagekin.cluster(workspace=folder, k=2)
    with pytest.raises(pagekin.UsageError, match="another method"):
        pagekin.merge_clusters(0, 1, workspace=folder)


@pytest.mark.parametrize("text", ["[{", json.dumps([{"action": "split", "sides": [[]]}]), "[3]"])
def test_unreadable_corrections_are_set_aside(folder, caplog, text):
    pagekin.merge_clusters(1, 2, workspace=folder)
    (folder / "user" / "cluster-corrections.json").write_text(text)
    assert len(pagekin.cluster(workspace=folder).clusters) == 3
    assert "cluster corrections cannot be read" in caplog.text
    assert (folder / "user" / "cluster-corrections.damaged").read_text() == text


def test_a_new_page_is_placed_by_its_fixed_words(make_workspace, tmp_path):
    folder = make_workspace(reports(sales=40, staff=20, stock=10))
    pagekin.cluster(workspace=folder)
    for kind in ("sales", "staff", "stock"):
        (tmp_path / kind).write_text(reports(**{kind: 1})[0][1])
    placed = pagekin.classify([tmp_path / kind for kind in ("stock", "sales", "staff")], workspace=folder)
    assert [one.cluster.size for one in placed] == [10, 40, 20]
