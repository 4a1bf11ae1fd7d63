"""The `strength`, `k-value` and `clustered` rankers, with a table for each of their steps."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from ranking import classes
from ranking.bm25 import TEXTBOOK
from ranking.index.arrays import Array
from ranking.request import Matches, Ranking, Request, Stage, Wording, match, reordered, shortlist
from ranking.strength import PageStrength, dictionary, k_value, relevancy, root_counts

_WORDS_SHOWN = 6


@dataclass(frozen=True)
class _Reading:
    """Steps 1 to 5, for the leading rows of a shortlist."""

    matches: Matches
    rows: Array
    total: int
    wordings: list[Wording]
    pages: list[PageStrength]
    relevancies: Array
    stages: list[Stage]

    def table(self, title: str, note: str, **columns: Iterable[object]) -> Stage:
        return _table(title, note, self.wordings, columns)


def _table(title: str, note: str, wordings: list[Wording], columns: dict[str, Iterable[object]]) -> Stage:
    cells = zip([wording.name for wording in wordings], *columns.values(), strict=True)
    rows = tuple(
        tuple(f"{cell:.4f}" if isinstance(cell, float) else str(cell) for cell in row) for row in cells
    )
    return Stage(title, note, ("page", *(name.replace("_", " ") for name in columns)), rows)


def _read(request: Request) -> _Reading:
    matches = match(request, TEXTBOOK, wordnet=True)
    rows, total = shortlist(request, matches.scores, request.options.top)
    wordings = [request.pages.wording(row) for row in rows[: request.options.top]]
    roots = {language: dictionary(matches.weights, language) for language in request.index.languages}
    pages = [
        PageStrength(
            root_counts(page.keywords, page.language),
            root_counts(page.content, page.language),
            roots.get(page.language, set()),
        )
        for page in wordings
    ]
    weight = request.options.keyword_weight
    relevancies = np.array(
        [relevancy(page.keyword_strength, page.content_strength, weight) for page in pages]
    )
    stages = [
        _dictionary_stage(request, matches),
        _counts_stage(wordings, pages),
        _relevancy_stage(wordings, pages, relevancies, weight),
    ]
    return _Reading(matches, rows, total, wordings, pages, relevancies, stages)


def _dictionary_stage(request: Request, matches: Matches) -> Stage:
    rows = tuple(
        (root, word, "query" if word in request.words else "synonym")
        for word in matches.weights
        for root in sorted({root for code in request.index.languages for root in dictionary([word], code)})
    )
    return Stage("Dictionary", "The query's root words and their synonyms.", ("root", "word", "from"), rows)


def _counts_stage(wordings: list[Wording], pages: list[PageStrength]) -> Stage:
    def listed(pairs: Iterable[tuple[str, int]]) -> str:
        return ", ".join(f"{root} {count}" for root, count in pairs)

    counts = [(page.keywords + page.content).most_common() for page in pages]
    columns: dict[str, Iterable[object]] = {
        "words": [page.words for page in pages],
        "commonest": [listed(pairs[:_WORDS_SHOWN]) for pairs in counts],
        "in_the_dictionary": [
            listed(pair for pair in pairs if pair[0] in page.roots)
            for pairs, page in zip(counts, pages, strict=True)
        ],
    }
    return _table("Word counts", "Root words, without symbols and stop words.", wordings, columns)


def _relevancy_stage(
    wordings: list[Wording], pages: list[PageStrength], values: Array, weight: float
) -> Stage:
    columns: dict[str, Iterable[object]] = {
        "keywords_matched": [f"{page.keyword_matches} of {page.keywords.total()}" for page in pages],
        "keyword_strength": [page.keyword_strength for page in pages],
        "content_matched": [f"{page.content_matches} of {page.content.total()}" for page in pages],
        "content_strength": [page.content_strength for page in pages],
        "R": values,
    }
    note = f"R = {weight:g} × keyword strength + {1 - weight:g} × content strength."
    return _table("Relevancy", note, wordings, columns)


def by_strength(request: Request) -> Ranking:
    """Order by relevancy."""
    read = _read(request)
    parts = {
        "keyword strength": np.array([page.keyword_strength for page in read.pages]),
        "content strength": np.array([page.content_strength for page in read.pages]),
    }
    return reordered(read.rows, read.relevancies, read.total, read.matches, parts, *read.stages)


def by_k_value(request: Request) -> Ranking:
    """Order by k-value alone, as the source's final table does."""
    read = _read(request)
    words, matched = [page.words for page in read.pages], [page.matched for page in read.pages]
    k_values = np.array([*map(k_value, matched, words)])
    stage = read.table("k-values", "100 × matches / words.", matches=matched, words=words, k_value=k_values)
    parts = {"k-value": k_values, "R": read.relevancies}
    return reordered(read.rows, k_values, read.total, read.matches, parts, *read.stages, stage)


def by_classes(request: Request) -> Ranking:
    """Order by class, then k-value. The score is the k-value, plus 100 for each class that comes later."""
    read = _read(request)
    if not read.pages:
        return reordered(read.rows, read.relevancies, read.total, read.matches, {})
    sizes = [wording.size for wording in read.wordings]
    words, matched = [page.words for page in read.pages], [page.matched for page in read.pages]
    points = classes.standardised(np.column_stack([read.relevancies, sizes, words, matched]))
    clusters = classes.kmeans_labels(points, request.options.classes)
    voted = classes.knn_classes(points, clusters, request.options.neighbours)
    places = classes.class_places(voted, read.relevancies)
    k_values = np.array([*map(k_value, matched, words)])
    stages = [
        read.table(
            "Clusters",
            "k-means on these four columns, standardised.",
            R=read.relevancies,
            bytes=sizes,
            words=words,
            matches=matched,
            cluster=clusters,
        ),
        read.table(
            "Classes",
            f"The {request.options.neighbours} nearest results vote for their clusters, by 1 / distance. "
            "Mean R places a class.",
            cluster=clusters,
            voted_class=voted,
            mean_R=[read.relevancies[voted == label].mean() for label in voted],
            class_place=places + 1,
            k_value=k_values,
        ),
    ]
    parts = {"class place": places + 1, "k-value": k_values, "R": read.relevancies}
    scores = 100 * (places.max() - places) + k_values
    return reordered(read.rows, scores, read.total, read.matches, parts, *read.stages, *stages)
