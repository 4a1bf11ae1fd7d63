"""PageRank (Brin and Page, 1998) by power iteration on a sparse matrix."""

import numpy as np
from scipy.sparse import csr_array

from ranking.index.arrays import Array

DAMPING = 0.85
_TOLERANCE = 1e-9


def pagerank(sources: Array, targets: Array, pages: int, damping: float = DAMPING) -> Array:
    """PR(p) = (1 − d) + d × Σ PR(t) / C(t), over the pages t that link to p. The mean is 1.

    Pages are numbered from 0. A repeated link counts once and a link to oneself not at all. A page without
    links shares its rank among all pages.
    """
    if not pages:
        return np.zeros(0)
    others = sources != targets
    links = csr_array((others[others], (targets[others], sources[others])), shape=(pages, pages))
    outgoing = np.bincount(links.indices, minlength=pages)
    shares = csr_array((1 / outgoing[links.indices], links.indices, links.indptr), shape=links.shape)
    dangling = np.flatnonzero(outgoing == 0)
    ranks: Array = np.ones(pages)
    while True:  # each round shrinks the error by the damping factor at least
        previous, ranks = ranks, 1 - damping + damping * (shares @ ranks + ranks[dangling].sum() / pages)
        if np.abs(ranks - previous).mean() < _TOLERANCE:
            return ranks
