"""Rankers side by side, on queries whose right answers are known."""

import logging
import time
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import astuple, dataclass, field
from html import unescape
from pathlib import Path
from statistics import fmean

from analysis.errors import PagekinError, UsageError
from analysis.progress import Progress, no_progress
from crawler.storage.workspace import Workspace
from pagekin._clustering.plots import plot_format
from pagekin._defaults import WORKSPACE, StrPath
from pagekin._search.judged_files import read_judgements, read_queries, under_ids_of
from pagekin._search.searcher import Searcher
from ranking import metrics
from ranking.options import DEFAULT_OPTIONS, RankerOptions, check_ranker
from ranking.words import split_words

log = logging.getLogger("pagekin")

#: The length of list that MAP and MRR are taken over, as at TREC.
_DEPTH = 1000

Judgements = Mapping[str, Mapping[str, int]]


@dataclass(frozen=True)
class RankerScores:
    """Means over the queries. The first four are taken at the cut-off."""

    ranker: str
    precision: float
    recall: float
    accuracy: float
    f_measure: float
    map: float
    mrr: float
    ndcg_at_10: float
    milliseconds: float


@dataclass(frozen=True)
class RankerComparison:
    queries: int
    pages: int
    cutoff: int
    scores: tuple[RankerScores, ...]
    #: By ranker, the mean interpolated precision at recall 0, 0.1 and so on to 1.
    curves: Mapping[str, tuple[float, ...]] = field(default_factory=dict)
    #: By the id of each query, every ranker's scores on it.
    by_query: Mapping[str, tuple[RankerScores, ...]] = field(default_factory=dict)


def evaluate(
    queries: StrPath,
    *,
    qrels: StrPath,
    workspace: StrPath = WORKSPACE,
    rankers: Sequence[str] = (),
    cutoff: int = 10,
    plot: StrPath | None = None,
    options: RankerOptions = DEFAULT_OPTIONS,
    progress: Progress = no_progress,
) -> RankerComparison:
    """Measure rankers, by default all that are ready, on the queries that `qrels` judges.

    `plot` names a .png, .svg or .pdf file for precision by ranker, precision against recall, and time
    against collection size.
    """
    rankers = list(dict.fromkeys([rankers] if isinstance(rankers, str) else rankers))
    _check(rankers, cutoff, plot)
    texts, judgements = _judged_queries(queries, qrels)
    with Workspace.open(Path(workspace)) as opened:
        judgements, pages = _as_named_in_runs(judgements, opened, qrels), len(opened.rows())
        documents = _also_documents(texts, judgements, opened)
    with Searcher(workspace, options=options, progress=progress) as searcher:
        runs = [
            list(_measure(searcher, ranker, texts, judgements, documents, cutoff, pages, progress))
            for ranker in rankers or searcher.rankers()
        ]
    by_ranker = [[of_query for of_query, _ in run] for run in runs]
    scores = tuple(
        RankerScores(rows[0].ranker, *_means(astuple(row)[1:] for row in rows)) for rows in by_ranker
    )
    curves = {of.ranker: _means(curve for _, curve in run) for of, run in zip(scores, runs, strict=True)}
    by_query = dict(zip(texts, zip(*by_ranker, strict=True), strict=True))
    comparison = RankerComparison(len(texts), pages, cutoff, scores, curves, by_query)
    if plot is not None:
        from pagekin._search.evaluation_plot import time_by_size, write_plot

        names = [measured.ranker for measured in scores]
        times = time_by_size(Path(workspace), names, list(texts.values()), options, progress)
        write_plot(plot, {measured.ranker: measured.precision for measured in scores}, cutoff, curves, times)
    return comparison


def _means(rows: Iterable[Sequence[float]]) -> tuple[float, ...]:
    return tuple(map(fmean, zip(*rows, strict=True)))


def _check(rankers: Sequence[str], cutoff: int, plot: StrPath | None) -> None:
    for ranker in rankers:
        check_ranker(ranker)
    if cutoff < 1:
        raise UsageError(f"The cut-off cannot be {cutoff}: give 1 or more.")
    if plot is not None:
        plot_format(plot)


def _judged_queries(queries: StrPath, qrels: StrPath) -> tuple[dict[str, str], Judgements]:
    texts = read_queries(queries)
    judgements = under_ids_of(texts, read_judgements(qrels))
    judged = {name: text for name, text in texts.items() if name in judgements}
    if not judged:
        raise PagekinError(
            f"{qrels} judges none of the queries in {queries} (it has ids like {next(iter(judgements))!r}, "
            f"not {next(iter(texts))!r}): check that the two files belong together."
        )
    if missing := len(judgements) - len(judged):
        log.warning(f"{missing:,} of the queries judged in {qrels} are not in {queries}, and are left out.")
    return judged, {name: judgements[name] for name in judged}


def _as_named_in_runs(judgements: Judgements, workspace: Workspace, qrels: StrPath) -> Judgements:
    """A judgement may name a page by its imported id, or by any URL that leads to it."""
    judged = {document for grades in judgements.values() for document in grades}
    names = {page.doc_id: page.doc_id for page in workspace.pages() if page.doc_id in judged}
    names |= {url: page.doc_id or page.url for url in judged - names.keys() if (page := workspace.find(url))}
    if not names:
        raise PagekinError(
            f"None of the documents in {qrels}, such as {min(judged)!r}, is in {workspace.folder}: "
            "import their collection, or name the pages by URL."
        )
    if missing := len(judged) - len(names):
        log.warning(
            f"{missing:,} of the {len(judged):,} judged documents are not stored, and count as not found."
        )
    return {
        query: {names.get(document) or document: grade for document, grade in grades.items()}
        for query, grades in judgements.items()
    }


def _also_documents(texts: Mapping[str, str], judgements: Judgements, workspace: Workspace) -> set[str]:
    """The queries that stand in the collection, as in ArguAna and Quora. BEIR does not let them find themselves.

    An equal id is not enough, since many collections number both from 1.
    """
    return {
        name
        for page in workspace.pages()
        if (name := page.doc_id or "") in texts
        and judgements[name].get(name, 0) <= 0
        and set(split_words(texts[name])) <= set(split_words(unescape(workspace.html(page))))
    }


def _measure(
    searcher: Searcher,
    ranker: str,
    texts: Mapping[str, str],
    judgements: Judgements,
    also_documents: set[str],
    cutoff: int,
    pages: int,
    progress: Progress,
) -> Iterator[tuple[RankerScores, list[float]]]:
    """Each query's scores and curve."""
    searcher.run(next(iter(texts.values())), ranker=ranker)  # loading a model or table is not a query's time
    for done, (name, text) in enumerate(texts.items(), 1):
        started = time.perf_counter()
        itself = {name} & also_documents
        run = searcher.run(text, limit=max(_DEPTH, cutoff) + len(itself), ranker=ranker)
        ranked = [document for document, _ in run if document not in itself][: max(_DEPTH, cutoff)]
        milliseconds = 1000 * (time.perf_counter() - started)
        values = (*measures(ranked, judgements[name], cutoff, pages), milliseconds)
        yield RankerScores(ranker, *values), metrics.precision_at_recalls(ranked, judgements[name])
        progress(f"Running {ranker}", done, len(texts))


def measures(ranked: Sequence[str], grades: metrics.Grades, cutoff: int, pages: int) -> tuple[float, ...]:
    """One query's measures, in the order of RankerScores."""
    precision, recall = metrics.precision(ranked, grades, cutoff), metrics.recall(ranked, grades, cutoff)
    return (
        precision,
        recall,
        metrics.accuracy(ranked, grades, cutoff, pages),
        metrics.f_measure(precision, recall),
        metrics.average_precision(ranked, grades),
        metrics.reciprocal_rank(ranked, grades),
        metrics.ndcg(ranked, grades, 10),
    )
