"""Pages that read alike tend to answer the same queries, so a good result vouches for its neighbours."""

from functools import cache

import numpy as np

from ranking.index.arrays import Array
from ranking.index.reader import Index
from ranking.index.runs import counted, look_up, run_starts
from ranking.index.vocabulary import BREAK
from ranking.languages import stop_words, term_key

#: A page's subject shows in its title and first words.
OPENING_WORDS = 300
_NEIGHBOURS = 5
#: A neighbour at this cosine has as much say in a page's score as the page itself.
_EQUAL_SAY = 0.25


@cache
def _ignored_keys(languages: tuple[str, ...]) -> Array:
    keys = {term_key(word, language) for language in languages for word in stop_words(language)}
    return np.array(sorted({BREAK, *keys}), np.uint64)


def similarities(index: Index, rows: Array) -> Array:
    """The cosine of each two rows' tf-idf vectors, with 0 on the diagonal."""
    words, owners = index.opening_terms(rows, OPENING_WORDS)
    # One sort groups the words by term and by row.
    owner_bits = len(rows).bit_length()
    pairs, times = counted(words.astype(np.int64) << owner_bits | owners)
    term_starts, owners = run_starts(pairs >> owner_bits), pairs & (1 << owner_bits) - 1
    distinct, holders = pairs[term_starts] >> owner_bits, np.diff(term_starts, append=len(pairs))
    rarities = np.log1p(index.page_count / np.maximum(index.page_counts(distinct), 1, dtype=np.float32))
    ignored = look_up(distinct, index.terms(_ignored_keys(index.languages)))
    rarities[ignored[ignored >= 0]] = 0
    weights = (1 + np.log(times, dtype=np.float32)) * rarities.repeat(holders)
    norms = np.maximum(np.sqrt(np.bincount(owners, weights**2, len(rows))), 1e-9).astype(np.float32)

    # Most terms are in one page only, and add nothing to any product.
    shared = holders[holders > 1]
    kept = np.flatnonzero((holders > 1).repeat(holders))
    vectors = np.zeros((len(shared), len(rows)), np.float32)
    vectors.ravel()[(np.arange(len(shared)) * len(rows)).repeat(shared) + owners.take(kept)] = weights.take(
        kept
    )
    cosines: Array = vectors.T @ vectors / np.outer(norms, norms)
    np.fill_diagonal(cosines, 0)
    return cosines


def lift(scores: Array, cosines: Array) -> Array:
    """How far each score rises towards those of its nearest neighbours that score higher.

    It is a weighted mean in which a lower neighbour counts as level. So no page is pulled down, none passes
    the neighbour that lifts it, and the best result stays first: a query with one right answer is safe.
    """
    nearest = np.argsort(-cosines, axis=1, kind="stable")[:, :_NEIGHBOURS]
    say = (np.take_along_axis(cosines, nearest, axis=1) / _EQUAL_SAY) ** 2
    leads = np.maximum(scores[nearest] - scores[:, None], 0)
    rise: Array = (say * leads).sum(axis=1) / (1 + say.sum(axis=1))
    return rise
