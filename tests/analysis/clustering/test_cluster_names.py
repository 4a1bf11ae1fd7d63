from analysis.clustering.name_clues import Sayings
from analysis.clustering.names import Clues, name_clusters
from analysis.page import Page


def clues(paths, body_class=""):
    markup = [f"<title>{n} | Acme</title><body class='{body_class}'>" for n in range(len(paths))]
    pages = [Sayings.of(Page.from_html(html, "https://a.test/")) for html in markup]
    return Clues(len(paths), paths, pages, "article", {})


def paths(folder, count=10):
    return [f"/{folder}/{number}" for number in range(count)]


def test_a_folder_names_a_cluster_only_if_most_of_its_pages_are_there():
    mixed = [*paths("releases", 6), *paths("guides", 4)]
    assert name_clusters([clues(mixed), clues(paths("speakers"))]) == ["Article", "Speaker"]


def test_the_sites_own_name_is_none():
    assert name_clusters([clues(paths("acme")), clues(paths("talks"))]) == ["Article", "Talk"]


def test_a_class_of_the_body_names_a_kind_but_not_a_look():
    assert name_clusters([clues(paths("1"), "container-fluid"), clues(paths("2"), "box-score")]) == [
        "Article",
        "Box score",
    ]
