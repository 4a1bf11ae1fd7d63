import csv
import json
import shutil
import subprocess
import sys

import numpy as np
import pytest
from selectolax.lexbor import LexborHTMLParser

import pagekin
from analysis.clustering.url_patterns import best_pattern
from analysis.page.vector_layout import LAYOUT, structure_bit
from crawler.storage.workspace import Workspace
from pagekin._clustering.stored import load_clustering
from tests.template_pages import groups_of, html_of, reports, shop

PAGES = shop(article=40, product=25, listing=12)


@pytest.fixture
def folder(make_workspace):
    return make_workspace(PAGES)


def stored(folder):
    with Workspace.open(folder) as workspace:
        return load_clustering(workspace)


def names(result):
    return {cluster.id: cluster.name for cluster in result.clusters}


def test_each_cluster_is_described(folder):
    clusters = pagekin.cluster(workspace=folder).clusters
    assert [(c.size, c.name, c.pattern.text) for c in clusters] == [
        (40, "Blog", "/blog/{id}/{slug}"),
        (25, "Item", "/shop/item-{id}.html"),
        (12, "Search", "/search?page={id}"),
    ]
    assert all((c.pattern.precision, c.pattern.coverage, c.host) == (1, 1, "shop.test") for c in clusters)
    assert "article.post" in clusters[0].markup
    for cluster, kind in zip(clusters, ["article", "product", "listing"], strict=True):
        matched = {url for url, html, _ in PAGES if LexborHTMLParser(html).css_first(cluster.selector.text)}
        assert matched == {url for url, _, label in PAGES if label == kind} > set(cluster.examples)


def test_a_selector_can_ask_for_what_a_page_lacks(make_workspace):
    frames = {
        "full": "<form class=ask>" + "".join(f"<div class=part-{c}></div>" for c in "ghijkl"),
        "bare": "",
    }
    pages = [
        (f"http://a.test/{k}{n}", f"<main class=page>{v}", k) for k, v in frames.items() for n in range(9)
    ]
    for cluster in pagekin.cluster(workspace=make_workspace(pages)).clusters:
        matched = [url for url, html, _ in pages if LexborHTMLParser(html).css_first(cluster.selector.text)]
        assert len(matched) == 9
        assert cluster.examples[0] in matched


def test_a_selector_is_measured_on_parsed_pages(make_workspace):
    # Both classes fall on one bit of the stored vector, which therefore cannot tell who has which.
    names = (f"promo-{a}{b}{c}" for a in "ghijklmnop" for b in "ghijklmnop" for c in "ghijklmnop")
    by_bit = {}
    twins = next(
        pair
        for name in names
        if len(pair := by_bit.setdefault(structure_bit(LAYOUT, f"div.{name}"), [])) == 2 or pair.append(name)
    )
    pages = reports(sales=30) + [
        (url, f"{html}<div class={twins[n % 2]}></div>", k)
        for n, (url, html, k) in enumerate(reports(staff=30))
    ]
    result = pagekin.cluster(workspace=make_workspace(pages))
    assert len(result.clusters) == 2
    for cluster in result.clusters:
        matched = np.array(
            [bool(LexborHTMLParser(html).css_first(cluster.selector.text)) for _, html, _ in pages]
        )
        own = result.labels == cluster.id
        assert cluster.selector.coverage == pytest.approx(matched[own].mean())
        assert cluster.selector.precision == pytest.approx(own[matched].mean())


def test_names_are_singular_words_for_people_and_never_styling(make_workspace):
    player = (
        "<div class='embed-responsive'><iframe class='embed-responsive-item' allowfullscreen></iframe></div>"
    )
    talks = [(f"http://shop.test/{n}", html_of("listing").split("<main>")[0] + player, "") for n in range(20)]
    people = [(f"http://shop.test/speakers/{n}", html_of("profile"), "") for n in range(15)]
    scores = [(f"http://shop.test/box_scores/{n}.html", html_of("listing"), "") for n in range(10)]
    assert names(pagekin.cluster(workspace=make_workspace(talks + people + scores))) == {
        0: "Video",
        1: "Speaker",
        2: "Box score",
    }


def test_names_come_from_the_markup_when_urls_say_nothing(make_workspace):
    result = pagekin.cluster(
        workspace=make_workspace({f"http://a.test/{n}": page[1] for n, page in enumerate(PAGES)})
    )
    assert names(result)[0] == "Post"
    assert len(set(names(result).values())) == 3
    assert result.clusters[0].pattern == pagekin.Match("/{id}", pytest.approx(40 / 77), 1)


@pytest.mark.parametrize(
    ("members", "others", "expected"),
    [
        (["/questions/1/why-so", "/questions/22/how"], ["/questions/tagged/c"], "/questions/{id}/{slug}"),
        (["/a/b/use/X.html", "/c/use/Y.html"], ["/a/b/X.html"], "/{path}/use/{slug}.html"),
        (["/view?x=1&topic=3", "/view?topic=44"], ["/view?user=3"], "/view?topic={id}"),
        (["/sql-drop.html", "/sql-alter-role.html"], ["/intro.html"], "/sql-{slug}.html"),
        (["/c++/(a)/1", "/c++/(a)/2"], ["/c/a/1"], "/c++/(a)/{id}"),
        (["/"], ["/a"], "/"),
    ],
)
def test_url_patterns(members, others, expected):
    assert best_pattern(members, others, len(members), len(others)) == pagekin.Match(expected, 1, 1)


def test_each_host_gets_its_own_templates_with_distinct_names(make_workspace):
    twin = [(url.replace("shop.test", "twin.test"), html, label) for url, html, label in PAGES[:65]]
    result = pagekin.cluster(workspace=make_workspace(PAGES + twin), labels="host")
    assert sorted(names(result).values()) == [
        *("Blog (shop.test)", "Blog (twin.test)", "Item (shop.test)", "Item (twin.test)", "Search")
    ]
    assert set(result.evaluation.table) == {"shop.test", "twin.test"}


def test_level_site(make_workspace):
    pages = PAGES + shop("news", article=9, profile=9)
    result = pagekin.cluster(workspace=make_workspace(pages), level="site")
    assert result.labels.tolist() == [0] * 77 + [1] * 18
    assert names(result) == {0: "shop.test", 1: "news.test"}


def test_ids_stay_when_the_crawl_grows_and_other_methods_are_tried(folder, make_workspace):
    before = names(pagekin.cluster(workspace=folder))
    pagekin.cluster(workspace=folder, k=2)
    changed = [(url, html + "<p>new", label) for url, html, label in PAGES]
    make_workspace(changed + shop(start=100, listing=90, profile=50), folder)
    assert stored(folder).cluster_of(100) is None
    after = pagekin.cluster(workspace=folder)
    assert [(c.id, c.size) for c in after.clusters] == [(2, 102), (3, 50), (0, 40), (1, 25)]
    assert before.items() < names(after).items()


def test_a_given_name_outlives_reruns_and_derived_data(folder, make_workspace, cli):
    pagekin.cluster(workspace=folder)
    assert cli("cluster", "-w", folder, "--rename", 1, "Things for sale")[0] == 0
    assert "Things for sale" in cli("cluster", "-w", folder, "--show")[1]
    assert "Things for sale" not in names(pagekin.cluster(workspace=folder, level="site")).values()
    with Workspace.open(folder) as workspace:
        shutil.rmtree(workspace.derived.folder)
    make_workspace(shop(start=100, product=50), folder)
    assert names(pagekin.cluster(workspace=folder)) == {0: "Things for sale", 1: "Blog", 2: "Search"}
    pagekin.rename_cluster(0, name="Goods", workspace=folder)
    assert names(pagekin.cluster(workspace=folder))[0] == "Goods"
    for cluster, name, cause in [(9, "x", "no cluster 9"), (1, " ", "empty"), (1, "Goods", "already")]:
        with pytest.raises(pagekin.UsageError, match=cause):
            pagekin.rename_cluster(cluster, name=name, workspace=folder)


def test_the_stored_clustering_is_the_result_and_is_made_again_after_damage(folder):
    result = pagekin.cluster(workspace=folder)
    assert stored(folder).result == result
    with Workspace.open(folder) as workspace:
        for path in workspace.derived.folder.glob("*.arrays"):
            path.write_bytes(path.read_bytes()[:200])
    assert stored(folder).result == result
    assert pagekin.cluster(workspace=folder) == result


def test_the_command_prints_all_and_writes_rows_in_input_order(make_workspace, cli, tmp_path):
    pages = [("http://shop.test/odd", "<frameset></frameset>", "=\x1b[2Jodd"), *PAGES[::-1]]
    code, out, err = cli("cluster", "-w", make_workspace(pages), "--output", "out.csv")
    assert code == 0
    for expected in (
        "3 templates and 1 outlier in 78 pages",
        "Outliers\n  http://shop.test/odd",
        "Accuracy 98.72%",
    ):
        assert expected in out
    assert "\x1b" not in out
    assert "Next: pagekin report" in err
    rows = list(csv.DictReader((tmp_path / "out.csv").read_text().splitlines()))
    assert [row["url"] for row in rows] == [url for url, *_ in pages]
    assert [int(row["cluster"]) for row in rows] == [-1] + [2] * 12 + [1] * 25 + [0] * 40
    assert rows[0]["label"] == "'=[2Jodd"


@pytest.mark.parametrize(
    "options",
    [
        ["-k", 3],
        ["--method", "kmeans"],
        ["--method", "kmedians", "-k", 3, "--init", "random", "--seed", 4],
        ["--features", "time,button,nav", "-k", 3, "--no-scale"],
        ["--features", "time,button,nav", "--eps", 0.45, "--min-points", 3],
        ["--features", "time,button,nav", "--project", "pca", "--dimensions", 2, "-k", 3],
        ["--select", 5, "-k", 3],
    ],
)
def test_other_methods_find_the_kinds_too(folder, cli, options):
    labels = json.loads(cli("cluster", "-w", folder, "--format", "json", *options)[1])["labels"]
    assert groups_of(labels, [kind for *_, kind in PAGES]) == [["article"], ["listing"], ["product"]]
    assert stored(folder).result.labels.tolist() == labels


@pytest.mark.parametrize("method", ["auto", "kmeans", "kmedians", "dbscan", "hdbscan"])
@pytest.mark.parametrize("count", [1, 6])
def test_one_page_or_identical_pages_are_one_cluster(make_workspace, method, count):
    folder = make_workspace({f"http://a.test/{n}": html_of("listing") for n in range(count)})
    assert pagekin.cluster(workspace=folder, method=method).labels.tolist() == [0] * count


@pytest.mark.parametrize(
    ("options", "code", "cause"),
    [
        (["-k", 78], 2, "use -k 77 or less"),
        (["-k", 0], 2, "1 or more"),
        (["--features", "a,dvi"], 2, "'dvi' is not a known tag"),
        (["--method", "ward"], 2, "choose from auto, kmeans"),
        (["--method", "hdbscan", "-k", 2], 2, "-k is for kmeans"),
        (["--eps", "nan"], 2, "above 0"),
        (["--plot", "a.png"], 2, "add --method dbscan"),
        (["--eps", 1, "--plot", "a.doc"], 2, ".png"),
        (["--labels", "missing.csv"], 1, "missing.csv cannot be read"),
        (["--labels", "same.csv", "--output", "same.csv"], 2, "overwrite"),
        (["--output", "out.csv.gz"], 2, "writes plain CSV"),
        (["--output", "-"], 2, "writes plain CSV"),
        (["--eps", 1, "--plot", "/dev/null/a.png"], 1, "choose another path"),
        (["--show", "--output", "out.csv"], 2, "--output would do nothing"),
        (["--show", "--labels", "host"], 2, "--labels would do nothing"),
        (["--rename", 0, "posts", "-k", 2], 2, "--rename runs nothing"),
        (["--show"], 1, "run `pagekin cluster` first"),
    ],
)
def test_bad_options_get_one_sentence_and_store_nothing(folder, cli, options, code, cause):
    found, out, err = cli("cluster", "-w", folder, *options)
    assert (found, out, err.count("\n")) == (code, "", 1)
    assert cause in err
    assert stored(folder) is None


def test_show_passes_over_the_run_options_of_the_settings_file(folder, cli, tmp_path):
    pagekin.cluster(workspace=folder)
    (tmp_path / "pagekin.toml").write_text('[cluster]\noutput = "out.csv"\nk = 2\n')
    code, out, err = cli("cluster", "-w", folder, "--show", "--all")
    assert code == 0
    assert "3 templates in 77 pages" in out
    assert "Wrote" not in err


def test_no_pages(make_workspace, cli):
    for command in ("cluster", "features"):
        code, _, err = cli(command, "-w", make_workspace({}))
        assert code == 1
        assert "holds no pages" in err


def test_dbscan_estimates_eps_and_draws_the_curve(folder, cli, tmp_path):
    _, _, err = cli("cluster", "-w", folder, "--method", "dbscan", "--features", "tags10", "--plot", "k.svg")
    assert f"eps = {stored(folder).result.figures['eps']:g}" in err
    assert "k-distance" in (tmp_path / "k.svg").read_text()


def test_features_ranks_with_and_without_labels_and_draws_each_class(make_workspace, cli, tmp_path):
    folder = make_workspace([(url, html, label.replace("listing", r"$\odd{$")) for url, html, label in PAGES])
    scores = json.loads(cli("features", "-w", folder, "--features", "em,time,video", "--format", "json")[1])
    assert [score["name"] for score in scores] == ["time", "em"]
    assert scores[0]["information_gain"] == pytest.approx(0.9989, abs=1e-4)  # 40 pages against 37
    assert "information" not in cli("features", "-w", folder, "--no-labels")[1]
    assert cli("features", "-w", folder, "-n", 2, "--plot", "tags.svg")[0] == 0
    assert all(label in (tmp_path / "tags.svg").read_text() for label in ("article", "product", "odd{"))


def test_the_default_does_not_wait_for_scikit_learn(make_workspace):
    folder = make_workspace([page[:2] for page in PAGES])
    script = "import pagekin, sys; pagekin.cluster(workspace=sys.argv[1]); sys.exit('sklearn' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", script, folder], check=False).returncode == 0
