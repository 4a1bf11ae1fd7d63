"""Find this page: each signal's worth on real manuals, judged by their own back-of-book indexes.

python -m benchmarks.ranking_find_page [--manuals postgresql python] [--queries 500] [--keep DIR]
"""

import argparse
import tempfile
from collections.abc import Callable, Iterator
from contextlib import closing
from dataclasses import replace
from functools import partial
from pathlib import Path
from statistics import fmean

import pagekin
from analysis.progress import no_progress
from benchmarks.ranking import print_scores
from benchmarks.ranking_judgements import MANUALS, Manual
from crawler.importing import Document, add_documents
from pagekin._search.indexing import index_source, temporary_index
from pagekin._search.snapshot import Snapshot
from ranking.bm25 import NAMES_FIRST
from ranking.index.reader import Index
from ranking.metrics import ndcg
from ranking.options import RankerOptions
from ranking.rankers import Blend, by_bm25, by_default
from ranking.request import Ranking, Request

_WITHOUT = {
    "title weight": {"title": 1},
    "headings": {"headings": 0},
    "link text": {"anchors": 0},
    "burstiness": {"burst": 0},
    "parts of names": {"parts": 0},
}


def workspace_of(manual: Manual, folder: Path) -> Path:
    """Clustered as after a crawl, since templates decide what is boilerplate."""
    workspace = folder / manual.name
    if not workspace.exists():
        add_documents(workspace, (Document(manual.url(path), path.read_bytes()) for path in manual.pages()))
        pagekin.cluster(workspace=workspace)
    return workspace


def index_of_all_text(pages: Snapshot) -> Index:
    """The same pages with their boilerplate left in."""
    source = index_source(pages.workspace, pages.texts)

    def documents(rows):
        both = zip(source.documents(rows), pages.texts.iterate(rows), strict=True)
        return (document._replace(body=text.text, section_starts=()) for document, text in both)

    return temporary_index(replace(source, documents=documents))


def scores(manual: Manual, folder: Path, queries: int) -> Iterator[tuple[str, float]]:
    judgements = manual.judgements(queries)
    with closing(Snapshot(workspace_of(manual, folder), no_progress)) as pages:

        def score(
            ranker: Callable[[Request], Ranking], index: Index = pages.index, **options: float
        ) -> float:
            values = []
            for term, answers in judgements.items():
                ranking = ranker(Request(index, pages, term, index.live, 10, RankerOptions(**options)))
                values.append(ndcg(pages.names(ranking.rows[:10]), dict.fromkeys(answers, 1), 10))
            return fmean(values)

        yield "default", score(by_default)
        yield "bm25", score(by_bm25)
        for name, change in _WITHOUT.items():
            yield (
                f"default without {name}",
                score(partial(by_default, blend=Blend(fields=replace(NAMES_FIRST, **change)))),
            )
        for name in ("passage", "name", "pairs", "neighbours"):
            yield f"default without {name}", score(partial(by_default, blend=Blend(**{name: 0})))
        for weight in (0.05, 0.2):
            yield f"default with `--link-weight {weight}`", score(by_default, link_weight=weight)
        whole = index_of_all_text(pages)
        yield "default on `text`, not `main_text`", score(by_default, whole)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--manuals", nargs="+", choices=[manual.name for manual in MANUALS])
    parser.add_argument("--queries", type=int, default=500, help="index terms for each manual")
    parser.add_argument("--keep", type=Path, help="keep the workspaces in this folder, and reuse them")
    arguments = parser.parse_args()
    manuals = [manual for manual in MANUALS if manual.name in (arguments.manuals or [manual.name])]
    with tempfile.TemporaryDirectory() as scratch:
        folder = arguments.keep or Path(scratch)
        print_scores({manual.name: dict(scores(manual, folder, arguments.queries)) for manual in manuals})


if __name__ == "__main__":
    main()
