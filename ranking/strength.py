"""Keyword strength: how much of a page is made of the query's words and their synonyms.

docs/search.md numbers the steps.
"""

from collections import Counter
from collections.abc import Iterable, Set
from dataclasses import dataclass

from ranking.languages import stem, stop_words
from ranking.words import chunks, split_chunk


def root_counts(text: str, language: str) -> Counter[str]:
    """Step 2: drop symbols and stop words, fold case, stem, and count each root word."""
    counts: Counter[str] = Counter()
    stops = stop_words(language)
    for chunk, times in Counter(chunks(text)).items():
        for word in split_chunk(chunk)[0]:
            if word not in stops:
                counts[stem(word, language)] += times
    return counts


def dictionary(words: Iterable[str], language: str) -> set[str]:
    """Step 3: the roots of the query's words and their synonyms."""
    return set(root_counts(" ".join(words), language))


def matches(counts: Counter[str], roots: Set[str]) -> int:
    """How many of the counted words are in the dictionary."""
    return sum(counts[root] for root in roots)


def strength(matched: int, words: int) -> float:
    """Step 4: each matched word earns 1 / `words`, and an empty part earns 0."""
    return matched / words if words else 0.0


def relevancy(keyword_strength: float, content_strength: float, weight: float) -> float:
    """Step 5: R = W × the keywords' sum + (1 − W) × the content words' sum."""
    return weight * keyword_strength + (1 - weight) * content_strength


def k_value(matched: int, words: int) -> float:
    """Step 8: the percentage of a page's words that match."""
    return 100 * strength(matched, words)


@dataclass(frozen=True)
class PageStrength:
    """One page's cleaned words, against the dictionary."""

    keywords: Counter[str]
    content: Counter[str]
    roots: Set[str]

    @property
    def keyword_matches(self) -> int:
        return matches(self.keywords, self.roots)

    @property
    def content_matches(self) -> int:
        return matches(self.content, self.roots)

    @property
    def keyword_strength(self) -> float:
        return strength(self.keyword_matches, self.keywords.total())

    @property
    def content_strength(self) -> float:
        return strength(self.content_matches, self.content.total())

    @property
    def matched(self) -> int:
        return self.keyword_matches + self.content_matches

    @property
    def words(self) -> int:
        return self.keywords.total() + self.content.total()
