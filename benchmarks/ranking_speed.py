"""Indexing and search at scale, with tantivy on the same pages and queries.

python -m benchmarks.ranking_speed [--pages 100000] [--words 300] [--workspace DIR]

Without --workspace the pages are generated: words follow Zipf's law, and each page has links to ten others.
Queries are one to four neighbouring words of a random page, as they stand and mistyped.
A given workspace loses its index first.
"""

import argparse
import os
import random
import resource
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path

import numpy as np

import pagekin
from crawler.importing import Document, add_documents
from crawler.storage.workspace import Workspace
from pagekin._search.indexing import update_index
from pagekin._texts import PageTexts
from ranking.words import split_words

_QUERIES = 300
_VOCABULARY = 500_000


def generated_pages(first: int, count: int, words: int) -> Iterator[Document]:
    chance, letters = np.random.default_rng(first), random.Random(0)
    vocabulary = [
        "".join(letters.choices("abcdefghilmnoprstu", k=letters.randint(3, 9))) for _ in range(_VOCABULARY)
    ]
    for number in range(first, first + count):
        ranks = (_VOCABULARY ** chance.random(20 + int(chance.exponential(words - 20)))).astype(int)
        text = [vocabulary[rank] for rank in ranks.tolist()]
        targets = chance.integers(0, first + count, 10).tolist()
        links = " ".join(f'<a href="/{target}">{vocabulary[target % 5000]}</a>' for target in targets)
        html = (
            f"<title>{' '.join(text[:5])}</title><h1>{' '.join(text[:3])}</h1><p>{' '.join(text[5:])} {links}"
        )
        yield Document(f"http://site.test/{number}", html.encode())


def generate(folder: Path, first: int, count: int, words: int) -> None:
    add_documents(folder, generated_pages(first, count, words))


def read_texts(folder: Path) -> None:
    with Workspace.open(folder) as workspace:
        PageTexts.open(workspace)


def index(folder: Path) -> None:
    with Workspace.open(folder) as workspace:
        update_index(workspace)


def tantivy_index(folder: Path, target: Path) -> None:
    import tantivy

    schema = tantivy.SchemaBuilder()
    for field in ("title", "body"):
        schema.add_text_field(field, tokenizer_name="en_stem")
    peer = tantivy.Index(schema.build(), str(target))
    with (
        Workspace.open(folder) as workspace,
        PageTexts.open(workspace) as texts,
        peer.writer(num_threads=1) as writer,
    ):
        for text in texts.iterate():
            writer.add_document(tantivy.Document(title=text.title, body=text.main_text))


def sample_queries(folder: Path) -> list[str]:
    chance, queries = random.Random(0), []
    with Workspace.open(folder) as workspace, PageTexts.open(workspace) as texts:
        for text in texts.iterate(chance.choices(workspace.rows().tolist(), k=_QUERIES)):
            words = split_words(text.main_text) or ["nothing"]
            start = chance.randrange(len(words))
            queries.append(" ".join(words[start : start + chance.randint(1, 4)]))
    return queries


def mistyped(query: str, chance: random.Random) -> str:
    """With two letters of its longest word swapped, or one dropped or doubled; or else cut short."""
    word = max(query.split(), key=len)
    at = chance.randrange(1, max(len(word) - 1, 2))
    start, letter, rest = word[:at], word[at : at + 1], word[at + 1 :]
    slips = [start + rest[:1] + letter + rest[1:], start + rest, start + 2 * letter + rest]
    return chance.choice([*(query.replace(word, slip, 1) for slip in slips), query[:-2] or query])


def print_latency(name: str, search: Callable[[str], object], queries: list[str]) -> None:
    taken = []
    for query in queries:
        started, cpu = time.perf_counter(), time.process_time()
        search(query)
        taken.append((time.perf_counter() - started, time.process_time() - cpu))
    median, high = 1000 * np.percentile(taken, [50, 95], axis=0)
    print(
        f"{name}: median {median[0]:.1f} ms ({median[1]:.1f} of CPU), "
        f"95th percentile {high[0]:.1f} ms ({high[1]:.1f} of CPU)",
        flush=True,
    )


def search(folder: Path, queries: list[str]) -> None:
    with pagekin.Searcher(folder) as searcher:
        print_latency("default, with snippets", searcher.search, queries)
        chance = random.Random(0)
        searcher.search("qqqqz zzzzq")  # loading the dictionary is not a query's time
        print_latency("default, mistyped", searcher.search, [mistyped(query, chance) for query in queries])
        begun = [query[: chance.randint(1, len(query))].rstrip() for query in queries]
        print_latency("suggestions", searcher.suggest, begun)
        print_latency("default, as a phrase", lambda query: searcher.search(f'"{query}"'), queries)
        print_latency("bm25, names only", lambda query: searcher.run(query, limit=10, ranker="bm25"), queries)


def tantivy_search(target: Path, queries: list[str]) -> None:
    import tantivy

    peer = tantivy.Index.open(str(target))
    searcher = peer.searcher()

    def find(query: str) -> object:
        return searcher.search(peer.parse_query_lenient(query, ["title", "body"])[0], 10)

    print_latency("tantivy, addresses only", find, queries)


def _measured(job: Callable[..., None], *arguments: object) -> str:
    started, cpu = time.perf_counter(), time.process_time()
    job(*arguments)
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024
    return f"{time.perf_counter() - started:.1f} s ({time.process_time() - cpu:.1f} s of CPU), {peak:.0f} MB"


def step(name: str, job: Callable[..., None], *arguments: object) -> None:
    """Each step has a process of its own, so that the peak memory is its own."""
    with ProcessPoolExecutor(1, get_context("spawn")) as process:
        print(f"{name}: {process.submit(_measured, job, *arguments).result()}", flush=True)


def cold_seconds(folder: Path, query: str) -> tuple[float, float]:
    """By the clock, and of CPU."""
    before = os.times()
    command = [Path(sys.executable).with_name("pagekin"), "search", query, "-w", folder]
    subprocess.run(command, check=True, capture_output=True)
    after = os.times()
    return after.elapsed - before.elapsed, sum(after[2:4]) - sum(before[2:4])


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("--pages", type=int, default=100_000)
    parser.add_argument("--words", type=int, default=300, help="the mean length of a page")
    parser.add_argument(
        "--workspace", type=Path, help="measure this workspace; a missing one is generated and kept"
    )
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        folder, peer = arguments.workspace or Path(scratch, "workspace"), Path(tempfile.mkdtemp(dir=scratch))
        if generated := not folder.exists():
            step("generating", generate, folder, 0, arguments.pages, arguments.words)
        step("reading text", read_texts, folder)
        shutil.rmtree(folder / "derived" / "index", ignore_errors=True)
        step("indexing", index, folder)
        step("tantivy indexing, without link text", tantivy_index, folder, peer)
        queries = sample_queries(folder)
        step("searching", search, folder, queries)
        step("tantivy searching", tantivy_search, peer, queries)
        cold = np.median([cold_seconds(folder, query) for query in queries[:5]], axis=0)
        print(f"pagekin search from cold: median {cold[0]:.2f} s ({cold[1]:.2f} s of CPU)")
        if generated:
            generate(folder, arguments.pages, 100, arguments.words)
            step("reading and indexing 100 more pages", index, folder)


if __name__ == "__main__":
    main()
