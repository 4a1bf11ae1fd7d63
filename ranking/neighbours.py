"""Pages that read alike tend to answer the same queries, so a good result vouches for its neighbours."""

from functools import cache

import numpy as np

from ranking.index.arrays import Array
from ranking.index.reader import Index
from ranking.index.runs import look_up, run_starts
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
    keys, owners = index.opening_terms(rows, OPENING_WORDS)
    # A key's lowest bits make way for the owner, so that one sort groups the words by term and by row.
    owner_bits = np.uint64((1 << len(rows).bit_length()) - 1)
    pairs = np.sort(keys & ~owner_bits | owners.astype(np.uint64))
    firsts = run_starts(pairs)
    keys, owners = pairs[firsts] & ~owner_bits, (pairs[firsts] & owner_bits).astype(np.int64)
    term_starts = run_starts(keys)
    terms = np.arange(len(term_starts)).repeat(np.diff(term_starts, append=len(keys)))
    keys = keys[term_starts]
    rarities = np.log1p(index.page_count / np.maximum(index.page_counts(keys), 1))
    ignored = look_up(keys, _ignored_keys(index.languages) & ~owner_bits)
    rarities[ignored[ignored >= 0]] = 0
    weights = (1 + np.log(np.diff(firsts, append=len(pairs)))) * rarities[terms]
    weights /= np.maximum(np.sqrt(np.bincount(owners, weights**2, len(rows))), 1e-9)[owners]

    # Most terms are in one page only, and add nothing to any product.
    shared = np.bincount(terms, minlength=len(keys)) > 1
    kept = shared[terms]
    vectors = np.zeros((len(rows), np.count_nonzero(shared)), np.float32)
    vectors[owners[kept], (np.cumsum(shared) - 1)[terms[kept]]] = weights[kept]
    cosines: Array = vectors @ vectors.T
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
