"""Time and peak memory of whole `pagekin cluster` processes on large generated inputs.

python -m benchmarks.clustering_scale dbscan [--sizes 100000 1000000]      scikit-learn needs 5 GB
python -m benchmarks.clustering_scale default [--sizes 30000 100000]
python -m benchmarks.clustering_scale hosts [--sizes 1000 10000]
"""

import argparse
import csv
import os
import random
import sys
import tempfile
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from typing import Any

import numpy as np

from benchmarks.measuring import PAGEKIN, measure

EPS, MIN_POINTS = 0.13, 10
PEER_LIMIT = 100_000
PEER = f"""
import sys, numpy
from sklearn.cluster import DBSCAN
numpy.save(sys.argv[2], DBSCAN({EPS}, min_samples={MIN_POINTS}).fit_predict(numpy.load(sys.argv[1])))
"""
COMMON_KINDS, RARE_KINDS, RARE_PAGES = 12, 3, 10


def apart(function: Callable[..., Any], *arguments: Any) -> Any:
    """Run in another process, since a child's peak memory starts from its parent's."""
    with ProcessPoolExecutor(1) as pool:
        return pool.submit(function, *arguments).result()


def timed(command: Sequence[object]) -> tuple[float, str]:
    """Its seconds, and a line with its CPU time too, which a busy machine changes less."""
    before = os.times()
    cost = measure(command)
    cpu = sum(os.times()[2:4]) - sum(before[2:4])
    return cost.seconds, f"{cost.seconds:.1f} s ({cpu:.1f} s of CPU), {cost.megabytes:.0f} MB"


def write_blobs(path: Path, count: int) -> None:
    """Ten Gaussian clouds in 10 dimensions, in which a point has a twentieth of all as neighbours, and noise."""
    generator = np.random.default_rng(0)
    points = generator.random((10, 10))[generator.integers(10, size=count)]
    points += generator.normal(scale=0.03, size=points.shape)
    points[::100] = generator.random(points[::100].shape)
    np.save(path, points)


def same_partition(ours: Path, theirs: Path) -> bool:
    with ours.open() as file:
        labels = [int(row["cluster"]) for row in csv.DictReader(file)]
    pairs = set(zip(labels, np.load(theirs).tolist(), strict=True))
    one_to_one = len(pairs) == len({a for a, _ in pairs}) == len({b for _, b in pairs})
    return one_to_one and all((a == -1) == (b == -1) for a, b in pairs)


def dbscan(folder: Path, sizes: list[int]) -> None:
    vectors, ours, theirs = folder / "vectors.npy", folder / "ours.csv", folder / "theirs.npy"
    for size in sizes:
        apart(write_blobs, vectors, size)
        options = ["--eps", EPS, "--min-points", MIN_POINTS, "--no-scale", "--output", ours]
        seconds, cost = timed([*PAGEKIN, "cluster", "--vectors", vectors, *options])
        print(f"{size:,} vectors: pagekin {cost}", flush=True)
        if size <= PEER_LIMIT:
            peer_seconds, peer = timed([sys.executable, "-c", PEER, vectors, theirs])
            if not apart(same_partition, ours, theirs):
                raise SystemExit("The clusters differ from scikit-learn's.")
            ratio = peer_seconds / seconds
            print(f"  scikit-learn {peer}: {ratio:.1f} times; same clusters")


def _word(number: int) -> str:
    return "".join("ghijklmnop"[int(digit)] for digit in str(number))


def _page(kind: int, generator: random.Random, site: int = 0) -> bytes:
    """A frame, the kind's own blocks, and 5 of 60 optional ones, so that hardly two pages are alike."""
    frame = "".join(f"<div class=frame-{_word(site)}-{_word(n)}><a>link</a></div>" for n in range(15))
    own = "".join(f"<section class=kind-{_word(kind)}-{_word(n)}><p>text</section>" for n in range(4))
    content = "".join(f"<p class=note-{_word(n)}><em>text</em>" for n in generator.sample(range(60), 5))
    return f"<title>Page</title><header>{frame}</header><main>{own}{content}</main>".encode()


def write_pages(folder: Path, start: int, stop: int) -> None:
    """Each common kind has half the pages of the one before. The rare ones are among the first pages."""
    from crawler.importing import Document, add_documents

    def documents() -> Iterator[Document]:
        generator = random.Random(start)
        for number in range(start, stop):
            [kind] = generator.choices(range(COMMON_KINDS), [0.5**n for n in range(COMMON_KINDS)])
            if number < RARE_KINDS * RARE_PAGES:
                kind = COMMON_KINDS + number % RARE_KINDS
            yield Document(
                f"http://site.test/{_word(kind)}/{number}", _page(kind, generator), label=str(kind)
            )

    add_documents(folder, documents())


def write_hosts(folder: Path, start: int, stop: int) -> None:
    from crawler.importing import Document, add_documents

    generator = random.Random(start)
    pages = ((host, number) for host in range(start, stop) for number in range(5))
    add_documents(
        folder, (Document(f"http://h{h}.test/{n}", _page(0, generator, h), label=str(h)) for h, n in pages)
    )


def outcome(folder: Path) -> str:
    from crawler.storage.workspace import Workspace
    from pagekin._clustering.stored import required_clustering

    with Workspace.open(folder) as workspace:
        result = required_clustering(workspace).result
    assert result.evaluation is not None
    table, sizes = result.evaluation.table, {cluster.id: cluster.size for cluster in result.clusters}
    exact = Counter(len(row) == 1 and sizes.get(min(row)) == max(row.values()) for row in table.values())
    return f"{len(sizes):,} clusters; {exact[True]:,} of {len(table):,} kinds found exactly"


def grow(write: Callable[[Path, int, int], None], unit: str, folder: Path, sizes: list[int]) -> None:
    for start, size in zip([0, *sizes], sizes, strict=False):
        apart(write, folder / "w", start, size)
        _, cost = timed([*PAGEKIN, "cluster", "-w", folder / "w"])
        print(f"{size:,} {unit}: {cost}; {apart(outcome, folder / 'w')}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("what", choices=["dbscan", "default", "hosts"])
    parser.add_argument("--sizes", type=int, nargs="+")
    arguments = parser.parse_args()
    sizes = sorted(arguments.sizes or [])
    with tempfile.TemporaryDirectory() as folder:
        if arguments.what == "dbscan":
            dbscan(Path(folder), sizes or [100_000, 1_000_000])
        elif arguments.what == "default":
            grow(write_pages, "pages", Path(folder), sizes or [30_000, 100_000])
        else:
            grow(write_hosts, "hosts of 5 pages", Path(folder), sizes or [1000, 10_000])


if __name__ == "__main__":
    main()
