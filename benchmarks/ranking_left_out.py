"""The lead over BM25 on a collection, with the constants that do best on the other two.

python -m benchmarks.ranking_left_out [--hybrid] [--keep DIR]
"""

import argparse
import tempfile
from collections.abc import Callable
from contextlib import closing
from dataclasses import replace
from functools import cache, partial
from itertools import product
from pathlib import Path

import numpy as np

from analysis.progress import no_progress
from benchmarks.ranking import Collection, judged
from pagekin._search.snapshot import Snapshot
from ranking.options import RankerOptions
from ranking.rankers import BLEND, Blend, by_bm25, by_default, by_meaning
from ranking.request import Ranking, Request

COLLECTIONS = ("cranfield", "cacm", "npl")
_OPTIONS = RankerOptions(usage_weight=0)


def default_blends() -> dict[str, Blend]:
    """Each step that abstracts can tell something about, with and without. The last is the product's."""
    return {
        f"b {length}, burst {burst}, passage {passage}, neighbours {neighbours}": replace(
            BLEND,
            fields=replace(BLEND.fields, length=length, burst=burst),
            passage=passage,
            neighbours=neighbours,
        )
        for length, burst, passage, neighbours in product(
            (0.75, BLEND.fields.length), (0, BLEND.fields.burst), (0, BLEND.passage), (0, BLEND.neighbours)
        )
    }


def hybrid_blends() -> dict[str, Blend]:
    return {
        f"meaning {meaning}, feedback {feedback}": replace(BLEND, meaning=meaning, feedback=feedback)
        for meaning, feedback in product((0.75, 3, BLEND.meaning), (0, 1.4, BLEND.feedback))
    }


def scores(
    collection: Collection, folder: Path, rankers: list[Callable[[Request], Ranking]], *, hybrid: bool
) -> list[float]:
    with closing(Snapshot(collection.workspace(folder), no_progress)) as pages:
        request = cache(
            lambda text: Request(pages.index, pages, text, pages.index.live, 10, _OPTIONS, collapse=False)
        )
        if hybrid:
            meanings = pages.meanings(_OPTIONS)
            meanings.embed = cache(meanings.embed)
        return [
            collection.score(lambda text, ranker=ranker: pages.names(ranker(request(text)).rows[:10]))
            for ranker in rankers
        ]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--hybrid", action="store_true", help="embed the collections, which takes minutes")
    parser.add_argument("--keep", type=Path, help="keep the workspaces in this folder, and reuse them")
    arguments = parser.parse_args()
    ranker, blends = (by_meaning, hybrid_blends()) if arguments.hybrid else (by_default, default_blends())
    rankers = [by_bm25, *(partial(ranker, blend=blend) for blend in blends.values())]
    with tempfile.TemporaryDirectory() as scratch:
        folder = arguments.keep or Path(scratch)
        folder.mkdir(parents=True, exist_ok=True)
        table = np.array(
            [scores(judged(name), folder, rankers, hybrid=arguments.hybrid) for name in COLLECTIONS]
        )
    leads = table[:, 1:] - table[:, :1]
    chosen = (leads.sum(axis=0) - leads).argmax(axis=1)
    for name, row, best in zip(COLLECTIONS, leads, chosen, strict=True):
        print(
            f"{name}: {row[best]:+.3f} with {list(blends)[best]}; the product's constants give {row[-1]:+.3f}"
        )
    print(
        f"mean: {leads[np.arange(len(leads)), chosen].mean():+.3f}; the product's: {leads[:, -1].mean():+.3f}"
    )


if __name__ == "__main__":
    main()
