"""`pagekin evaluate`, and the floors that ranking quality must keep."""

import json
import random
from collections import defaultdict
from pathlib import Path
from statistics import fmean

import pytest

import pagekin
from benchmarks.ranking_judgements import MANUALS
from crawler.importing import Document
from pagekin._search.judged_files import read_judgements, read_queries
from ranking.metrics import ndcg, precision_at_recalls

TEXTS = {"a": "tea tea tea", "b": "tea and cake", "c": "coffee", "d": "water"}


@pytest.fixture
def evaluate(cli, make_workspace):
    workspace = make_workspace(
        [Document(f"doc:{name}", text.encode(), doc_id=name) for name, text in TEXTS.items()]
    )
    Path("queries").write_text('{"_id": "1", "text": "tea"}\n{"_id": "2", "text": "milk"}\n')
    Path("qrels").write_text("query-id\tcorpus-id\tscore\n1\tb\t1\n1\tc\t1\n2\td\t1\n")
    return lambda *arguments: cli(
        "evaluate", "--queries", "queries", "--qrels", "qrels", "-w", workspace, *arguments
    )


def test_the_measures_are_those_worked_by_hand(evaluate):
    # Query 1 finds a, b; b and c are relevant. Query 2 finds nothing, and misses d.
    code, out, _ = evaluate("--ranker", "bm25,default", "--cutoff", 2, "--format", "json")
    bm25, default = json.loads(out)["scores"]
    assert (code, bm25.pop("ranker"), default["ranker"], bm25.pop("milliseconds") > 0) == (
        0,
        "bm25",
        "default",
        True,
    )
    expected = {"precision": 0.25, "recall": 0.25, "accuracy": (0.5 + 0.75) / 2, "f_measure": 0.25}
    assert bm25 == pytest.approx(
        expected | {"map": 0.125, "mrr": 0.25, "ndcg_at_10": 0.6309 / 1.6309 / 2}, abs=1e-4
    )


def test_each_query_has_its_scores_and_each_ranker_its_curve(evaluate):
    found = json.loads(evaluate("--ranker", "bm25", "--per-query", "--curves", "--format", "json")[1])
    assert {query: scores["mrr"] for query, [scores] in found["by_query"].items()} == {"1": 0.5, "2": 0}
    assert found["curves"] == {"bm25": [0.25] * 6 + [0] * 5}
    rows = [line.split() for line in evaluate("--ranker", "bm25", "--per-query", "--curves")[1].splitlines()]
    assert (rows[1][:3], rows[-6]) == (["1", "bm25", "0.1000"], ["0.5", "0.2500"])


def test_curves_agree_with_trec_eval():
    pytrec_eval = pytest.importorskip("pytrec_eval", reason="needs pytrec_eval")
    chance = random.Random(0)
    for relevant in range(1, 25):
        ranked = list(map(str, chance.sample(range(40), 30)))
        grades = dict.fromkeys(map(str, range(relevant)), 1)
        judge = pytrec_eval.RelevanceEvaluator({"q": grades}, {"iprec_at_recall"})
        theirs = judge.evaluate({"q": {name: -place for place, name in enumerate(ranked)}})["q"]
        assert precision_at_recalls(ranked, grades) == pytest.approx(
            [theirs[name] for name in sorted(theirs)]
        )


def test_a_plot_needs_a_picture_format(evaluate):
    code, out, err = evaluate("--plot", "charts.doc")
    assert (code, out) == (2, "")
    assert ".png, .svg or .pdf" in err


def test_rankers_stand_side_by_side_and_are_plotted(evaluate):
    code, out, _ = evaluate("--plot", "charts.svg")
    assert code == 0
    assert [line.split()[0] for line in out.splitlines()[1:5]] == ["default", "bm25", "strength", "clustered"]
    assert "Precision against recall" in Path("charts.svg").read_text()
    assert "Time against collection size" in Path("charts.svg").read_text()


@pytest.mark.parametrize(
    "text",
    [
        "query-id\tcorpus-id\tscore\n1\tb\t2\n1\tc\t0\n",
        "1 0 b 2\n1  0\tc 0\n",
        "1 b 2\n1 c 0\n",
        "\ufeffJudgements\r\n\r\nScore;Doc;Query\r\n2,0;b;1\r\n0;c;1\r\n",
    ],
)
def test_judgements_in_any_usual_form(tmp_path, text):
    (tmp_path / "qrels").write_text(text, "utf-8")
    assert read_judgements(tmp_path / "qrels") == {"1": {"b": 2, "c": 0}}


@pytest.mark.parametrize(
    "text",
    [
        '{"_id": 1, "text": "tea, green"}',
        '[\n {\n  "_id": "1",\n  "text": "tea, green"\n }\n]',
        "1\ttea, green\n",
        'text,id\n"tea, green",1\n',
        "tea, green\n",
        "<top>\n<num> Number: 1\n<title> tea, green\n<desc> More.\n</top>",
    ],
)
def test_queries_in_any_usual_form(tmp_path, text):
    (tmp_path / "queries").write_text(text)
    assert read_queries(tmp_path / "queries") == {"1": "tea, green"}


@pytest.mark.parametrize(
    ("name", "text", "words"),
    [
        ("qrels", "", "holds no judgements"),
        ("qrels", "1\tb\t1\n1\tc\thigh\n", "line 2"),
        ("qrels", "9\tb\t1\n", "judges none of the queries"),
        ("qrels", "1\tz\t1\n", "None of the documents"),
        ("queries", "", "holds no queries"),
        ("queries", "1\ttea\n1\tmilk\n", "two queries with the id 1"),
    ],
)
def test_files_that_cannot_work_get_one_sentence(evaluate, name, text, words):
    Path(name).write_text(text)
    code, _, err = evaluate()
    assert (code, err.count("\n")) == (1, 1)
    assert words in err


def test_the_default_keeps_its_lead_on_judged_collections(shared_data, cli, tmp_path):
    """Scored by trec_eval, from the runs that the command prints."""
    pytrec_eval = pytest.importorskip("pytrec_eval", reason="needs pytrec_eval")
    scores = defaultdict(list)
    for name in ("cranfield", "cacm", "npl"):
        data = shared_data / "relevance" / name
        assert cli("import", data / "corpus.jsonl", "-w", name)[0] == 0
        judge = pytrec_eval.RelevanceEvaluator(read_judgements(data / "qrels.tsv"), {"ndcg_cut.10"})
        for ranker in ["default", "bm25"] + ["strength", "clustered"] * (name == "cacm"):
            _, out, _ = cli(
                "search",
                "--queries",
                data / "queries.jsonl",
                "--format",
                "trec",
                "--ranker",
                ranker,
                "-w",
                name,
            )
            measured = judge.evaluate(pytrec_eval.parse_run(out.splitlines()))
            scores[ranker].append(fmean(values["ndcg_cut_10"] for values in measured.values()))
    assert fmean(scores["default"]) >= 0.475
    assert fmean(scores["bm25"]) >= 0.435
    assert min(scores["strength"] + scores["clustered"]) >= 0.38
    assert all(ours > plain for ours, plain in zip(scores["default"], scores["bm25"], strict=True))


def test_the_default_finds_pages_of_a_real_manual(make_workspace):
    manual = MANUALS[0]
    if not manual.root.is_dir():
        pytest.skip("needs postgresql-doc-15")
    workspace = make_workspace([Document(manual.url(path), path.read_bytes()) for path in manual.pages()])
    judgements = manual.judgements(200)
    with pagekin.Searcher(workspace) as searcher:

        def score(ranker):
            runs = {
                term: [url for url, _ in searcher.run(term, limit=10, ranker=ranker)] for term in judgements
            }
            return fmean(ndcg(runs[term], dict.fromkeys(pages, 1), 10) for term, pages in judgements.items())

        assert score("default") >= max(0.79, score("bm25") + 0.04)
        best = searcher.search("routine vacuuming")[0]
    assert best.url.endswith("/routine-vacuuming.html")
    assert best.highlights
