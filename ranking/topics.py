"""Results grouped by subject, each group named by the words that set it apart."""

import math
from collections import Counter
from collections.abc import Sequence

import numpy as np

from ranking.bm25 import idf
from ranking.index.arrays import Array
from ranking.index.reader import Index
from ranking.languages import stem, stop_words
from ranking.neighbours import OPENING_WORDS, similarities
from ranking.words import chunks, is_unspaced, split_chunk

_LABEL_WORDS = 3
_TELLING_WORDS = 25
_OTHER = "other"

#: By root: the word as written, and 2 if it is in the title or else 1.
_SubjectWords = dict[str, tuple[str, int]]


def group_by_topic(
    index: Index, rows: Array, texts: Sequence[tuple[str, str, str]]
) -> list[tuple[str, list[int]]]:
    """Labels, each with its places in `rows`. `texts` holds each row's title, text and language.

    Groups come in the order of their best result. Results that resemble no other come last, as "other".
    """
    groups = _groups(similarities(index, rows)) if len(rows) else []
    words = [_subject_words(*text) for text in texts]
    everywhere = _spread(words)
    topics = [
        (_label(index, [words[place] for place in group], everywhere, len(words)), group)
        for group in groups
        if len(group) > 1
    ]
    alone = [group[0] for group in groups if len(group) == 1]
    return topics + [(_OTHER, alone)] * bool(alone)


def _groups(cosines: Array) -> list[list[int]]:
    """Average linkage, which joins groups while they are clearly more alike than two results usually are.

    All results share the query's subject, so no fixed threshold would suit every query.
    """
    if len(cosines) < 3:
        return [list(range(len(cosines)))]
    from scipy.cluster.hierarchy import fcluster, linkage  # slow to import

    distances = np.maximum(1 - cosines[np.triu_indices(len(cosines), 1)].astype(np.float64), 0)
    threshold = min(distances.mean() - distances.std() / 2 + 1e-6, 1 - 1e-6)
    groups: dict[int, list[int]] = {}
    for place, label in enumerate(fcluster(linkage(distances, "average"), threshold, "distance")):
        groups.setdefault(label, []).append(place)
    return list(groups.values())


def _subject_words(title: str, text: str, language: str) -> _SubjectWords:
    found: _SubjectWords = {}
    for weight, part in ((2, title), (1, text[: 10 * OPENING_WORDS])):
        for chunk in chunks(part)[:OPENING_WORDS]:
            words, compounds = split_chunk(chunk)
            for word in compounds or words:
                long_enough = len(word) > (1 if is_unspaced(word) else 2)
                if long_enough and not word[0].isdigit() and word not in stop_words(language):
                    found.setdefault(stem(word, language), (word, weight))
    return found


def telling_words(index: Index, title: str, text: str, language: str) -> list[str]:
    """The opening words that say most about a page, and that some other page has too."""
    pages = {
        word: (len(index.postings(word)[0]), weight)
        for word, weight in _subject_words(title, text, language).values()
    }
    merits = Counter(
        {word: weight * idf(count, index.page_count) for word, (count, weight) in pages.items() if count > 1}
    )
    return [word for word, _ in merits.most_common(_TELLING_WORDS)]


def _spread(pages: Sequence[_SubjectWords]) -> Counter[str]:
    spread: Counter[str] = Counter()
    for page in pages:
        spread.update({root: weight for root, (_, weight) in page.items()})
    return spread


def _label(index: Index, group: Sequence[_SubjectWords], everywhere: Counter[str], results: int) -> str:
    """The rare words that are most widespread in the group, and least so among the other results."""
    written = {root: word for page in reversed(group) for root, (word, _) in page.items()}
    others = max(results - len(group), 1)
    leads = Counter(
        {
            root: count / len(group) - (everywhere[root] - count) / others
            for root, count in _spread(group).items()
        }
    )

    def merit(root: str) -> float:
        return leads[root] * math.sqrt(idf(len(index.postings(written[root])[0]), index.page_count))

    likely = [root for root, _ in leads.most_common(5 * _LABEL_WORDS)]
    return (
        ", ".join(written[root] for root in sorted(likely, key=merit, reverse=True)[:_LABEL_WORDS]) or _OTHER
    )
