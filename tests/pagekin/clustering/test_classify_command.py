import json

import pytest

import pagekin
from tests.template_pages import html_of, shop

PAGES = shop(article=40, product=25, listing=12)
STRANGER = "<table class=old><tr><td>" + "<center><form><input><select><option></select></form></center>" * 30


@pytest.fixture
def folder(make_workspace):
    return make_workspace(PAGES)


def place(folder, *sources):
    paths = [folder.parent / f"new-{number}.html" for number in range(len(sources))]
    for path, source in zip(paths, sources, strict=True):
        path.write_bytes(source if isinstance(source, bytes) else source.encode())
    return [
        one.error or (one.cluster and one.cluster.id) for one in pagekin.classify(paths, workspace=folder)
    ]


def test_new_pages_join_their_template_and_other_kinds_join_none(folder):
    pagekin.cluster(workspace=folder)
    known = [html_of(kind, 999) for kind in ("article", "product", "listing")]
    unknown = [html_of("profile"), html_of("article", site="elsewhere"), STRANGER]
    assert place(folder, *known, *unknown) == [0, 1, 2, None, None, None]


def test_a_new_kind_still_belongs_to_its_site(folder):
    pagekin.cluster(workspace=folder, level="site")
    assert place(folder, html_of("profile"), STRANGER) == [0, None]


@pytest.mark.parametrize("features", ["structure", "time,button,nav,div"])
def test_pages_are_placed_in_the_space_that_was_clustered(folder, features):
    pagekin.cluster(workspace=folder, features=features, k=3)
    assert place(folder, html_of("product", 999), html_of("listing", 999), STRANGER) == [1, 2, None]


def test_files_in_other_encodings_read_the_same_and_others_are_named(folder):
    pagekin.cluster(workspace=folder)
    assert place(folder, html_of("product", 999).encode("utf-16"), b"", b"%PDF-1.4 <a") == [
        1,
        "not HTML",
        "not HTML",
    ]


def test_urls_are_fetched_unless_stored_and_one_failure_spares_the_rest(folder, site, cli):
    pagekin.cluster(workspace=folder)
    site.add("/new", html_of("listing", 999))
    site.add("/odd", STRANGER)
    pages = [site.url + "/new", PAGES[0][0], site.url + "/odd", site.url + "/gone", "missing.html"]
    code, out, err = cli("classify", *pages, "-w", folder, "--delay", 0, "--format", "json")
    assert [(one["cluster"], bool(one["error"])) for one in json.loads(out)] == [
        *((2, False), (0, False), (None, False), (None, True), (None, True))
    ]
    assert code == 1
    assert "missing.html: cannot be read" in err
    assert "none of these" in cli("classify", site.url + "/odd", "-w", folder, "--delay", 0)[1]


def test_a_url_goes_to_its_own_hosts_copy_of_a_template(folder, make_workspace):
    make_workspace([(url.replace("shop.test", "twin.test"), html) for url, html, _ in PAGES], folder)
    pagekin.cluster(workspace=folder)
    placed = pagekin.classify(
        ["http://twin.test/search?page=1", "http://shop.test/search?page=1"], workspace=folder
    )
    assert [one.cluster.host for one in placed] == ["twin.test", "shop.test"]


def test_before_clustering_it_says_what_to_run(folder, cli):
    code, _, err = cli("classify", PAGES[0][0], "-w", folder)
    assert code == 1
    assert "run `pagekin cluster` first" in err
