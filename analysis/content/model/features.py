"""The evidence about each line, as the columns of a table. The trees know the columns only by their order.

One table has the page's markup and wording. The other adds what the site's template repeats.
"""

import numpy as np
from numpy.typing import NDArray

from analysis.arrays import Indices
from analysis.content.model import measures as m
from analysis.content.model.forest import Floats
from analysis.content.model.lexicon import Lexicon, Sign
from analysis.page.text_walk import Layout

Mask = NDArray[np.bool_]

_SENTENCE = 10  # words
_PASSAGE = 60
_NEAR = np.array([-10, -3, 0, 1, 4, 11])  # the edges of the runs of lines before and after a line
_COUNTED_SIGNS = [sign.bit_length() - 1 for sign in Sign.PICTURE | Sign.CONTROL | Sign.HEADING]
#: How much of a page has these tells what type of page it is.
_TELLING_SIGNS = [sign.bit_length() - 1 for sign in Sign.MAIN | Sign.ARTICLE | Sign.COMMENT | Sign.SHOP]


class Features:
    """For a page that has some text. Arrays that go by part are in the order of measures.py."""

    def __init__(self, layout: Layout, lexicon: Lexicon, headline: int | None, *, is_article: bool) -> None:
        self._layout, self._headline, self._is_article = layout, headline, is_article
        self._lines, self.parts = m.measure(layout, lexicon)
        self.count = count = len(self._lines)
        self.start, self.end, self.parent = self.parts[:, : m.PARENT + 1].T.astype(np.intp)
        self._numbers = np.arange(count)
        self._places = self.parts[:count, m.PLACE].astype(np.intp)
        self._edges = np.minimum(np.maximum(self._numbers + _NEAR[:, None], 0), count)
        #: 1 for each line, but 0 for a picture's, which counts for nothing.
        self.is_text = np.ones(count, np.float32)
        self.is_text[layout.pictures] = 0
        self.words = np.maximum(self._lines[:, m.WORDS], 1).astype(np.float32) * self.is_text
        self.link_share = (self._lines[:, m.LINKED] / self._lines[:, m.SIZE]).astype(np.float32)
        self.digits = self._lines[:, m.DIGITS]
        self._plain = self.words * (1 - self.link_share)
        self.prose = self._plain * (self._plain >= _SENTENCE)
        self._part_words = self.sums(self.words) + np.float32(0.1)
        self._part_lines = self.sums(self.is_text) + np.float32(0.01)
        self._around = self._surroundings()
        # What leads up to a line: the last heading, and the first lines of the parts around it.
        headings = (self.parts[:count, m.SIGNS_ABOVE] & int(Sign.HEADING) > 0) * self._numbers
        self._leaders = np.array([np.maximum.accumulate(headings), *self.start[self._around.T[-3:]]])

    def sums(self, values: Floats) -> Floats:
        """From a value for each line, or rows of them, the sum for each part."""
        running = _running(values)
        sums: Floats = running.take(self.end, axis=-1) - running.take(self.start, axis=-1)
        return sums

    def alone(self) -> Floats:
        lines, count, words, prose = self._lines.T.astype(np.float32), self.count, self.words, self.prose
        own_signs = _bits(self.parts[:count, m.SIGNS])
        seen: dict[str, int] = {}
        originals = np.fromiter(map(seen.setdefault, self._layout.lines, range(count)), np.intp, count)
        copies = np.bincount(originals)[originals]
        counts = [
            prose,
            self._plain,
            words * (copies > 1),
            lines[m.STOPS],
            lines[m.CAPITALS],
            lines[m.DIGITS],
        ]
        sums = self.sums(np.array([*counts, lines[m.WORDING], lines[m.ENDING], *own_signs.T[_COUNTED_SIGNS]]))
        all_prose, places = sums[0, count] + 1, self.parts[:, m.PLACE]
        sizes = [self._part_words, self._part_words / self._part_lines, sums[0] / all_prose]
        names = np.array([self.parts[:, m.WEIGHT], np.bincount(places)[places]])
        shares = sums[: len(counts)] / self._part_words, sums[len(counts) :] / self._part_lines
        by_part = np.concatenate([*shares, np.array(sizes), names], dtype=np.float32)
        # Where the most prose stands side by side is usually the heart of the content.
        of_children = np.bincount(self.parent[:count], prose, len(self.parts))
        direct_prose = of_children + np.bincount(self.parent, of_children, len(self.parts)) / 2
        by_line = [
            *(lines[m.SIZE], lines[m.COMMAS], lines[m.INLINE_WEIGHT], copies, self._numbers / count),
            *(self._numbers - originals, lines[m.SIZE] / (words + 1), self._numbers - self._leaders[0]),
            *lines[m.WORDING][self._leaders],
            *self.parts[:count, m.DEPTH :].T,
            *(direct_prose[self.parent[:count]] / all_prose, self._by_place(prose) / all_prose),
            self._by_place(self._plain) / (self._by_place(words) + 0.1),
            *self._near(prose),
            *self._near(words - self._plain),
            *self._beside(int(direct_prose.argmax()), prose),
            *self._beside(self._headline, prose),
        ]
        signs_above = _bits(self.parts[:count, m.SIGNS_ABOVE])
        page = [all_prose, sums[1, count], self._part_words[count], count, self._is_article]
        page += (self._plain @ signs_above[:, _TELLING_SIGNS] / (sums[1, count] + 1)).tolist()
        by_page = np.array([page], np.float32).repeat(count, axis=0)
        return self._table(by_part, by_line, by_page, own_signs, signs_above)

    def with_site(self, repeated: Mask) -> Floats:
        count, is_own = self.count, self.is_text * ~repeated
        own = is_own * self.words
        own_plain = is_own * self._plain
        sums = self.sums(np.array([own, is_own, own_plain, (self.words - own) * self.link_share]))
        by_part = [sums[0] / self._part_words, sums[1] / self._part_lines, sums[3] / self._part_words]
        by_part += [sums[0] / (sums[0, count] + 1), sums[2] / (sums[2, count] + 0.1)]
        by_line = [
            self._by_place(is_own) / (self._by_place(self.is_text) + 0.01),
            np.full(count, sums[0, count] / self._part_words[count]),
            *is_own[self._leaders],
            *self._near(is_own),
            *self._between(is_own * (self.link_share < 0.5) > 0, own),
            *self._beside(int((3 * sums[0] - 2 * self._part_words).argmax()), own),
        ]
        return self._table(np.array(by_part, np.float32), by_line, self.alone())

    def smoothed(self, chances: Floats) -> Floats:
        """Lines that have one place in the markup, or stand side by side, mostly share their fate."""
        weights = np.sqrt(self.words) + np.float32(1e-3)
        by_place = self._by_place(chances * weights) / self._by_place(weights)
        parents = self.parent[: self.count]
        by_parent = np.bincount(parents, chances * weights)[parents] / np.bincount(parents, weights)[parents]
        mixed: Floats = (0.5 * chances + 0.35 * by_place + 0.15 * by_parent).astype(np.float32)
        return mixed

    def _table(self, by_part: Floats, by_line: list[NDArray[np.number]], *more: NDArray[np.number]) -> Floats:
        around = np.ascontiguousarray(by_part.T).take(self._around, axis=0).reshape(self.count, -1)
        return np.concatenate([around, np.array(by_line, np.float32).T, *more], axis=1, dtype=np.float32)

    def _surroundings(self) -> Indices:
        """For each line: itself, its neighbours, three parts that hold it, its passage and its section."""
        lines, parent, words = self._numbers, self.parent, self._part_words
        first = parent[lines]
        second = parent[first]
        passage = self._climb(words < _PASSAGE)
        section = self._climb(2 * words[parent] < words[self.count])
        before, after = np.maximum(lines - 1, 0), np.minimum(lines + 1, self.count - 1)
        return np.array([lines, before, after, first, second, parent[second], passage, section]).T

    def _climb(self, goes_on: Mask) -> Indices:
        """Where each line ends up by going from part to parent, in 16 steps at most."""
        reached = np.where(goes_on, self.parent, np.arange(len(self.parent)))
        for _ in range(4):
            reached = reached[reached]
        return reached[: self.count]

    def _by_place(self, values: Floats) -> Floats:
        """For each line, the sum over all the lines that have its place in the markup."""
        return np.bincount(self._places, values)[self._places].astype(np.float32)

    def _near(self, values: Floats) -> Floats:
        """The sums over the ten and the three lines before each line, and the three and the ten after it."""
        running = _running(values)[self._edges]
        return np.concatenate([running[2] - running[:2], running[4:] - running[3]])

    def _between(self, chosen: Mask, values: Floats) -> list[NDArray[np.number]]:
        """How far the nearest chosen line is on each side, and the share of `values` that lies on each."""
        marks = np.concatenate([[-1000], chosen.nonzero()[0], [self.count + 1000]])
        passed, running = chosen.cumsum(), _running(values)
        shares = running / (running[-1] + 0.1)
        back, ahead = self._numbers - marks[passed - chosen], marks[passed + 1] - self._numbers
        return [back, ahead, shares[:-1], shares[-1] - shares[1:]]

    def _beside(self, part: int | None, values: Floats) -> list[NDArray[np.number]]:
        """How each line stands to one part: the lines and `values` between them, and what holds them both."""
        if part is None:
            return [np.full(self.count, -1000)] * 4
        start, end, running = self.start[part], self.end[part], _running(values)
        nearest = np.minimum(np.maximum(self._numbers, start), end - 1)
        holders = [part]
        while holders[-1] != self.count:
            holders.append(self.parent[holders[-1]])
        lines = self._numbers
        steps = np.maximum(
            (-self.start[holders]).searchsorted(-lines), self.end[holders].searchsorted(lines + 1)
        )
        share = self._part_words[holders][steps] / self._part_words[self.count]
        return [lines - nearest, (running[:-1] - running[nearest]) / (running[-1] + 1), steps, share]


def _running(values: Floats) -> Floats:
    """The sum before each line, and last the sum of all."""
    running = np.zeros((*values.shape[:-1], values.shape[-1] + 1), np.float32)
    values.cumsum(axis=-1, out=running[..., 1:])
    return running


def _bits(signs: NDArray[np.int32]) -> NDArray[np.uint8]:
    packed = signs.astype("<u4").view(np.uint8).reshape(-1, 4)
    return np.unpackbits(packed, axis=1, count=len(Sign), bitorder="little")
