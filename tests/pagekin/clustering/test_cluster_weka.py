"""Against the real Weka, and its own data sets."""

import re
import shutil
import subprocess
from pathlib import Path

import numpy as np
import pytest

import pagekin
from analysis.clustering.evaluation import evaluate_clusters
from analysis.clustering.kmeans import squared_error
from analysis.clustering.scaling import RangeScaling
from pagekin._clustering.vector_files import read_vectors
from tests.template_pages import shop

JAR = Path("/usr/share/java/weka.jar")
needs_weka = pytest.mark.skipif(not (JAR.exists() and shutil.which("java")), reason="needs Weka")


def weka(*arguments):
    command = ["java", "-cp", JAR, *map(str, arguments)]
    done = subprocess.run(command, capture_output=True, text=True, errors="replace", timeout=120, check=True)
    return done.stdout + done.stderr


def simple_k_means(path, k):
    """Its squared error, and its count of wrong pages."""
    report = weka("weka.clusterers.SimpleKMeans", "-t", path, "-N", k, "-c", "last")
    error = re.search(r"sum of squared errors: (\S+)", report)
    assert error, report
    return float(error[1]), float(re.search(r"Incorrectly clustered instances :\s+(\S+)", report)[1])


@pytest.fixture
def export(make_workspace, cli, tmp_path):
    pages = shop(article=30, product=25, listing=12)
    # Some labels are wrong on purpose, and all need quoting.
    labelled = [
        (u, html, f"a {label if n % 9 else 'product'}'s 5%") for n, (u, html, label) in enumerate(pages)
    ]
    folder = make_workspace(labelled)

    def write(features):
        options = ["--format", "arff", "--features", features, "--output", "pages.arff"]
        assert cli("export", "vectors", "-w", folder, *options)[0] == 0
        return folder, tmp_path / "pages.arff"

    return write


@needs_weka
def test_given_wekas_partition_our_error_and_accuracy_are_wekas(export):
    _, path = export("tags20")
    clusterer = "weka.clusterers.SimpleKMeans -N 4"
    added = weka("weka.filters.unsupervised.attribute.AddCluster", "-i", path, "-I", "last", "-W", clusterer)
    labels = np.array([int(number) for number in re.findall(r",cluster(\d)$", added, re.MULTILINE)])
    table = read_vectors(path)
    error, wrong = simple_k_means(path, 4)
    assert squared_error(RangeScaling.fit(table.points)(table.points), labels) == pytest.approx(
        error, rel=1e-9
    )
    assert 0 < wrong == round(len(labels) * (1 - evaluate_clusters(table.classes, labels).weka_accuracy))


@needs_weka
def test_on_clear_groups_both_programs_report_the_same(export):
    folder, path = export("time,video")
    error, wrong = simple_k_means(path, 2)
    for ours in (
        pagekin.cluster(workspace=folder, features="time,video", k=2),
        pagekin.cluster(vectors=path, k=2),
    ):
        assert ours.figures["squared error"] == pytest.approx(error, rel=1e-9)
        assert ours.evaluation.weka_accuracy == pytest.approx(1 - wrong / 67)


@pytest.mark.parametrize(
    ("name", "shape", "classes"),
    [("iris", (150, 4), 3), ("iris.2D", (150, 2), 3), ("glass", (214, 9), 6), ("segment-test", (810, 19), 7),
     ("airline", (144, 1), 0)],
)  # fmt: skip
def test_wekas_numeric_data_sets(shared_data, name, shape, classes):
    table = read_vectors(shared_data / "formats" / "weka-arff" / f"{name}.arff")
    assert (table.points.shape, len(set(table.classes) - {None})) == (shape, classes)


@pytest.mark.parametrize("name", ["vote", "labor", "contact-lenses", "weather.nominal", "weather.numeric"])
def test_wekas_other_data_sets_are_refused_with_the_cause(shared_data, name):
    with pytest.raises(pagekin.PagekinError, match="has nominal attributes"):
        pagekin.cluster(vectors=shared_data / "formats" / "weka-arff" / f"{name}.arff")
