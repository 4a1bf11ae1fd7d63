"""What a teacher needs to repeat the tag-ratio experiment."""

import json
from itertools import combinations

import pytest

import pagekin
from pagekin._clustering import plots, scatter
from tests.template_pages import shop

PAGES = shop(article=150, product=75, listing=25)


@pytest.fixture
def folder(make_workspace):
    return make_workspace(PAGES)


@pytest.fixture
def line(tmp_path):
    path = tmp_path / "line.csv"
    path.write_text("x,y,class\n0,0,a\n1,0,a\n2,0,a\n3,0,b\n20,4,b\n21,4,b\n22,4,b\n90,0,b\n")
    return path


@pytest.fixture
def figures(monkeypatch):
    drawn, new_figure = [], plots.new_figure
    for module in (plots, scatter):
        monkeypatch.setattr(module, "new_figure", lambda *size: drawn.append(new_figure(*size)) or drawn[-1])
    return drawn


def test_k_means_gives_unscaled_centroids_and_its_iterations(line, cli):
    result = pagekin.cluster(vectors=line, k=3, scale=False, init="first")
    assert [c.centroid for c in result.clusters] == [{"x": 1.5, "y": 0}, {"x": 21, "y": 4}, {"x": 90, "y": 0}]
    assert result.figures["iterations"] > 1
    out = cli("cluster", "--vectors", line, "-k", 3)[1]
    assert out.startswith("Classes to clusters")
    assert ["x", "1.5000", "21.0000", "90.0000"] in [row.split() for row in out.splitlines()]


def test_dbscan_counts_core_and_border_points(line):
    result = pagekin.cluster(vectors=line, eps=1, min_points=3, scale=False)
    assert (result.figures["core points"], result.figures["border points"], result.noise) == (3, 4, 1)


def test_a_sample_is_seeded_in_proportion_and_not_kept(folder, tmp_path, cli):
    whole = pagekin.cluster(workspace=folder)

    def drawn(seed):
        result = pagekin.cluster(workspace=folder, sample=50, seed=seed, output=tmp_path / "out.csv")
        return {name: sum(row.values()) for name, row in result.evaluation.table.items()}, (
            tmp_path / "out.csv"
        ).read_text()

    assert drawn(1)[0] == {"article": 30, "product": 15, "listing": 5}
    assert drawn(1) == drawn(1) != drawn(2)
    assert json.loads(cli("cluster", "-w", folder, "--show", "--format", "json")[1])["pages"] == whole.pages


def test_each_row_of_the_study_is_what_its_options_give(folder, cli):
    rows = json.loads(cli("cluster", "-w", folder, "--study", "--format", "json")[1])
    assert [(row["pages"], row["published_accuracy"]) for row in rows] == [
        (210, 0.9095),
        (210, 0.7762),
        (250, 0.9094),
        (250, 0.7981),
    ]
    for row in rows[:2]:
        alone = json.loads(cli("cluster", "-w", folder, "--format", "json", *row["options"].split())[1])
        assert alone["evaluation"]["accuracy"] == row["evaluation"]["accuracy"]
    assert "90.95%" in cli("cluster", "-w", folder, "--study")[1]
    assert "two classes" in cli("cluster", "-w", folder, "--study", "--labels", "host")[2]


@pytest.mark.parametrize("classes", [25, 70])
def test_the_matrix_is_never_cut_short(tmp_path, cli, classes):
    (tmp_path / "many.csv").write_text("x,class\n" + "".join(f"{n},kind-{n}.\n" for n in range(classes)) * 2)
    matrix = cli("cluster", "--vectors", "many.csv", "-k", classes, "--restarts", 1)[1].partition("Accuracy")[
        0
    ]
    assert all(f"kind-{n}." in matrix for n in range(classes))


def test_the_scatter_plot_marks_noise_and_wrong_pages(line, figures, tmp_path):
    pagekin.cluster(vectors=line, eps=1, min_points=3, scale=False, scatter=tmp_path / "s.png", axes="y,x")
    by_cluster, by_class = figures[0].axes
    marked = {points.get_label(): points.get_offsets().tolist() for points in by_cluster.collections}
    assert (marked["noise"], marked["wrongly placed"]) == ([[0, 90]], [[0, 3]])
    assert [text.get_text() for text in by_class.get_legend().texts] == ["b", "a", "wrongly placed", "noise"]


def test_no_two_labels_of_a_plot_overlap(folder, figures, tmp_path):
    pagekin.cluster(workspace=folder, scatter=tmp_path / "s.png")
    pagekin.features(workspace=folder, plot=tmp_path / "f.png")
    for axes in (axes for figure in figures for axes in figure.axes):
        low, high = axes.get_xlim()
        ticks = [tick for tick in axes.get_xticklabels() if low <= tick.get_position()[0] <= high]
        texts = [*ticks, axes.title, *(axes.get_legend().texts if axes.get_legend() else [])]
        assert not any(
            a.overlaps(b) for a, b in combinations([text.get_window_extent() for text in texts], 2)
        )
