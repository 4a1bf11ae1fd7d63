"""How far a new page is from the pages of known templates, in markup and fixed words."""

import numpy as np

from analysis.arrays import Indices, Labels, Points, members_by_label
from analysis.clustering.structure_bits import Bits, token_shares
from analysis.clustering.token_table import Vocabulary
from analysis.clustering.wording import ReadWordings, Wording

_RIVALS, _PAGES_EACH = 12, 20


def with_wording(
    by_markup: Points, wording: Wording, bits: Bits, labels: Labels, rows: Indices, wordings: ReadWordings
) -> Points:
    """Add to the distances by markup. Only the nearest pages of the nearest templates are read: others are far."""
    shortlists = [
        own[np.argsort(by_markup[own], kind="stable")[:_PAGES_EACH]]
        for own in members_by_label(labels).values()
    ]
    shortlists.sort(key=lambda own: by_markup[own[0]])
    near = np.sort(np.concatenate(shortlists[:_RIVALS]))
    known = wordings(rows[near])
    vocabulary = Vocabulary(bits[near], known)
    words = vocabulary.words_in([wording, *known])
    # A word counts as far as some template has it fixed.
    weights = (
        vocabulary.weights[len(vocabulary.bits) :] * token_shares(words[1:], labels[near]).max(axis=0) ** 4
    )
    distances = np.full(len(by_markup), np.inf)
    distances[near] = np.sqrt(by_markup[near] ** 2 + np.abs(words[1:] - words[0]) @ weights)
    return distances
