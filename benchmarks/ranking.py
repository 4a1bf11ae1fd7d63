"""Ranking quality on collections judged by people, beside bm25s and tantivy.

python -m benchmarks.ranking [--hybrid] [--keep DIR]
"""

import argparse
import json
import os
import random
import re
import tempfile
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path
from statistics import fmean

import bm25s
import Stemmer
import tantivy

import pagekin
from crawler.storage.workspace import Workspace
from pagekin._search.judged_files import read_judgements, read_queries
from pagekin._search.usage import add_clicks
from ranking.metrics import ndcg

DATA = Path(os.environ.get("PAGEKIN_TEST_DATA", "../shared/data")) / "relevance"
Ranker = Callable[[str], list[str]]
_ONE_ANSWER_QUERIES = 400


@dataclass(frozen=True)
class Collection:
    name: str
    documents: list[dict[str, str]]
    queries: list[tuple[str, dict[str, int]]]

    def workspace(self, folder: Path) -> Path:
        corpus = folder / f"{self.name}.jsonl"
        if not corpus.exists():
            corpus.write_text("".join(json.dumps(document) + "\n" for document in self.documents))
            pagekin.import_pages([corpus], workspace=folder / self.name)
        return folder / self.name

    def score(self, ranker: Ranker) -> float:
        return fmean(ndcg(ranker(text), grades, 10) for text, grades in self.queries)


def judged(name: str) -> Collection:
    documents = [json.loads(line) for line in (DATA / name / "corpus.jsonl").read_text().splitlines()]
    texts, grades = read_queries(DATA / name / "queries.jsonl"), read_judgements(DATA / name / "qrels.tsv")
    return Collection(name, documents, [(texts[query], grades[query]) for query in grades])


def by_title(source: Collection) -> Collection:
    """One right answer: find an abstract by its title, with all titles removed."""
    documents, queries = [], []
    for document in source.documents:
        text = document["text"].removeprefix(document["title"])
        documents.append(document | {"title": "", "text": text})
        if len(text) > 300:
            queries.append((document["title"], {document["_id"]: 1}))
    return Collection(
        f"{source.name}-title", documents, random.Random(0).sample(queries, _ONE_ANSWER_QUERIES)
    )


def by_sentence(source: Collection) -> Collection:
    """One right answer: find an abstract by a sentence that was cut out of it."""
    documents, queries, chance = [], [], random.Random(0)
    for document in source.documents:
        sentences = re.split(r"(?<=\.)\s+", document["text"].removeprefix(document["title"]).strip())
        usable = [place for place, text in enumerate(sentences[:-2]) if 9 < len(text.split()) < 30]
        if len(sentences) > 4 and usable and len(queries) < _ONE_ANSWER_QUERIES and chance.random() < 0.5:
            queries.append((sentences.pop(chance.choice(usable)), {document["_id"]: 1}))
        documents.append(document | {"text": " ".join(sentences)})
    return Collection(f"{source.name}-sentence", documents, queries)


def bm25s_ranker(collection: Collection) -> Ranker:
    def tokens(texts: list[str]) -> list[list[str]]:
        stemmer = Stemmer.Stemmer("english")
        return bm25s.tokenize(texts, stopwords="en", stemmer=stemmer, return_ids=False, show_progress=False)

    index = bm25s.BM25()
    index.index(
        tokens([f"{found['title']} {found['text']}" for found in collection.documents]), show_progress=False
    )
    return lambda query: [
        collection.documents[place]["_id"]
        for place in index.retrieve(tokens([query]), k=10, show_progress=False).documents[0]
    ]


def tantivy_ranker(collection: Collection) -> Ranker:
    schema = tantivy.SchemaBuilder().add_text_field("id", stored=True, tokenizer_name="raw")
    index = tantivy.Index(schema.add_text_field("text", tokenizer_name="en_stem").build())
    with index.writer(num_threads=1) as writer:
        for found in collection.documents:
            writer.add_document(tantivy.Document(id=found["_id"], text=f"{found['title']} {found['text']}"))
    index.reload()
    searcher = index.searcher()

    def rank(query: str) -> list[str]:
        parsed = index.parse_query(" ".join(re.findall(r"\w+", query.lower())), ["text"])
        return [searcher.doc(address)["id"][0] for _, address in searcher.search(parsed, 10).hits]

    return rank


def our_score(collection: Collection, workspace: Path, ranker: str, **options: object) -> float:
    with pagekin.Searcher(workspace, options=pagekin.RankerOptions(**options)) as searcher:
        return collection.score(
            lambda query: [name for name, _ in searcher.run(query, limit=10, ranker=ranker)]
        )


def simulate_clicks(collection: Collection, workspace: Path, visitors: int) -> None:
    """Each visitor looks at rank r with chance 1/r, and clicks 70% of relevant and 10% of other results seen."""
    chance, clicks = random.Random(0), []
    with pagekin.Searcher(workspace, options=pagekin.RankerOptions(usage_weight=0)) as searcher:
        for query, grades in collection.queries:
            for hit in searcher.search(query, operators=False):
                appeal = (0.7 if grades.get(hit.doc_id, 0) > 0 else 0.1) / hit.rank
                clicks.append((query, hit.url, sum(chance.random() < appeal for _ in range(visitors))))
    with Workspace.open(workspace) as opened:
        add_clicks(opened, clicks, origin="simulation")


def scores(collection: Collection, folder: Path, *, hybrid: bool, whole: bool) -> Iterator[tuple[str, float]]:
    workspace = collection.workspace(folder)
    simulate_clicks(collection, workspace, 0)
    for ranker in ["default", "bm25"] + ["hybrid"] * hybrid:
        yield ranker, our_score(collection, workspace, ranker)
    yield "bm25s", collection.score(bm25s_ranker(collection))
    yield "tantivy", collection.score(tantivy_ranker(collection))
    if whole:
        yield "strength, no synonyms", our_score(collection, workspace, "strength", use_synonyms=False)
        for ranker in ("strength", "clustered"):
            yield ranker, our_score(collection, workspace, ranker)
        for visitors in (1, 20):
            simulate_clicks(collection, workspace, visitors)
            for ranker in ("default", "usage"):
                yield f"{ranker}, simulated visitors: {visitors}", our_score(collection, workspace, ranker)


def print_scores(columns: dict[str, dict[str, float]]) -> None:
    """A Markdown table with a row for each ranker."""
    print("\n| nDCG@10 |", " | ".join(columns), "| mean |\n|", "--- |" * (len(columns) + 2))
    for ranker in next(iter(columns.values())):
        values = [column[ranker] for column in columns.values()]
        print(
            f"| {ranker} |", " | ".join(f"{value:.3f}" for value in [*values, fmean(values)]), "|", flush=True
        )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "--hybrid", action="store_true", help="also embed the collections, which takes minutes"
    )
    parser.add_argument("--keep", type=Path, help="keep the workspaces in this folder, and reuse them")
    arguments = parser.parse_args()
    collections = [judged(name) for name in ("cranfield", "cacm", "npl")]
    derived = [derive(source) for source in collections[:2] for derive in (by_title, by_sentence)]
    with tempfile.TemporaryDirectory() as scratch:
        folder = arguments.keep or Path(scratch)
        folder.mkdir(parents=True, exist_ok=True)
        print_scores(
            {c.name: dict(scores(c, folder, hybrid=arguments.hybrid, whole=True)) for c in collections}
        )
        print_scores({c.name: dict(scores(c, folder, hybrid=False, whole=False)) for c in derived})


if __name__ == "__main__":
    main()
