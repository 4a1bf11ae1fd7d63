"""The texts of a segment's links, counted by the page that they point to."""

from collections.abc import Sequence

import numpy as np

from analysis.page.urls import has_odd_escapes, key_of
from ranking.index.arrays import Array
from ranking.index.numbering import number, pack, unpack
from ranking.index.runs import counted, offsets_of, positions_in, run_starts
from ranking.index.vocabulary import COMPOUNDS, WORDS, TermLists
from ranking.languages import text_key, text_keys

_LONGEST_TEXT = 200


def url_key(url: str) -> int:
    """Equal for the spellings of one URL."""
    return text_key(key_of(url))


class LinkTexts:
    """Takes packed links of one language: a URL and a text for each."""

    def __init__(self, links: Sequence[bytes]) -> None:
        numbers, distinct = number(links)
        strings = np.array(unpack(distinct), object)
        (urls, targets), (texts, wordings) = (_renumbered(strings, numbers[side::2]) for side in range(2))
        self._target_keys = text_keys([*map(key_of, urls)] if has_odd_escapes(" ".join(urls)) else urls)
        self._links, self._times = counted(wordings << 32 | targets)
        #: The distinct texts, packed.
        self.texts = pack([text[:_LONGEST_TEXT] for text in texts])

    def postings(self, chunks: Array, lists: TermLists) -> tuple[Array, Array, Array]:
        """From the chunks of `texts`: terms, the keys of URLs, and how many links to that URL have that term."""
        owners = np.cumsum(chunks == 0)
        found = [lists.of(chunks, kind) for kind in (WORDS, COMPOUNDS)]
        pairs, _ = counted(np.concatenate([owners.repeat(sizes) << 32 | terms for terms, sizes in found]))
        sizes = np.bincount(pairs >> 32, minlength=np.count_nonzero(chunks == 0))
        texts, targets = self._links >> 32, self._links & 0xFFFFFFFF
        terms = pairs[positions_in(offsets_of(sizes)[texts], sizes[texts])] & 0xFFFFFFFF
        postings = terms << 32 | targets.repeat(sizes[texts])
        order = postings.argsort()
        firsts = run_starts(postings[order])
        counts = np.add.reduceat(self._times.repeat(sizes[texts])[order], firsts).astype(np.uint32)
        postings = postings[order[firsts]]
        return (postings >> 32).astype(np.uint32), self._target_keys[postings & 0xFFFFFFFF], counts


def _renumbered(strings: Array, numbers: Array) -> tuple[list[str], Array]:
    """The strings that are used, and the numbers as places among those."""
    is_used = np.zeros(len(strings), bool)
    is_used[numbers] = True
    return strings[is_used].tolist(), (np.cumsum(is_used) - 1)[numbers]
