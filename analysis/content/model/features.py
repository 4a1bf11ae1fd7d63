"""The evidence about each line, as the columns of a table. The trees know the columns only by their order.

Where the site's template is known, the table begins with more columns, on what that repeats.
c/features.c is the twin of `Features`.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from analysis.arrays import Indices
from analysis.content.model import measures as m
from analysis.content.model.lexicon import Sign
from analysis.content.model.measures import Mask, Measures, Values, running_sums
from analysis.page import native

COLUMNS_ALONE, COLUMNS_WITH_SITE = 220, 278
_PASSAGE = 60  # words
_NEAR = np.array([-10, -3, 0, 1, 4, 11])  # the edges of the runs of lines before and after a line
_COUNTED_SIGNS = [sign.bit_length() - 1 for sign in Sign.PICTURE | Sign.CONTROL | Sign.HEADING]
#: How much of a page has these tells what type of page it is.
_TELLING_SIGNS = [sign.bit_length() - 1 for sign in Sign.MAIN | Sign.ARTICLE | Sign.COMMENT | Sign.SHOP]

Column = NDArray[np.number]


class Evidence(NamedTuple):
    """On a page that has some text."""

    measures: Measures
    headline: int | None
    is_article: bool
    repeated: bytes | None  # for each line, whether the template repeats it; None if that is not known

    def packed(self) -> tuple[bytes, bytes, int, bool, bytes | None]:
        """For the compiled code."""
        headline = -1 if self.headline is None else self.headline
        return *self.measures.packed, headline, self.is_article, self.repeated


def table_of(evidence: Evidence) -> NDArray[np.float32]:
    if native.ROUTINE is None:
        return Features(evidence).table()
    table = np.frombuffer(native.ROUTINE.tabulate(evidence.packed()), np.float32)
    return table.reshape(evidence.measures.count, -1)


class Features:
    def __init__(self, evidence: Evidence) -> None:
        self._evidence, self._measures = evidence, evidence.measures
        measures, self._count = evidence.measures, evidence.measures.count
        self._numbers = np.arange(self._count)
        self._edges = np.clip(self._numbers + _NEAR[:, None], 0, self._count)
        self._part_words = measures.sums(measures.words) + 0.1
        self._part_lines = measures.sums(measures.is_text) + 0.01
        self._around = self._surroundings()
        # What leads up to a line: the last heading, and the first lines of the parts around it.
        headings = measures.have(Sign.HEADING) * self._numbers
        self._leaders = np.array([np.maximum.accumulate(headings), *measures.start[self._around[-3:]]])

    def table(self) -> NDArray[np.float32]:
        repeated = self._evidence.repeated
        of_site = [] if repeated is None else self._of_site(np.frombuffer(repeated, bool))
        return np.array([*of_site, *self._of_page()], np.float32).T

    def _of_page(self) -> list[Column]:
        measures, count, numbers = self._measures, self._count, self._numbers
        lines, parts, parent = measures.lines.T, measures.parts, measures.parent
        words, plain, prose = measures.words, measures.plain, measures.prose
        own_signs, signs_above = _bits(parts[:count, m.SIGNS]), _bits(measures.signs)
        copies = np.bincount(lines[m.ORIGINAL])[lines[m.ORIGINAL]]
        counts = [prose, plain, words * (copies > 1), lines[m.STOPS], lines[m.CAPITALS], lines[m.DIGITS]]
        sums = measures.sums(
            np.array([*counts, lines[m.WORDING], lines[m.ENDING], *own_signs[_COUNTED_SIGNS]])
        )
        all_prose, all_plain, places = sums[0, count] + 1, sums[1, count], parts[:, m.PLACE]
        by_part = [
            *sums[: len(counts)] / self._part_words,
            *sums[len(counts) :] / self._part_lines,
            *(self._part_words, self._part_words / self._part_lines, sums[0] / all_prose),
            *(parts[:, m.WEIGHT], np.bincount(places)[places]),
        ]
        # Where the most prose stands side by side is usually the heart of the content.
        of_children = np.bincount(parent[:count], prose, len(parts))
        direct_prose = of_children + np.bincount(parent, of_children, len(parts)) / 2
        by_page = [all_prose, all_plain, self._part_words[count], count, self._evidence.is_article]
        by_page += [(plain * signs_above[sign]).sum() / (all_plain + 1) for sign in _TELLING_SIGNS]
        return [
            *(values[near] for near in self._around for values in by_part),
            *(lines[m.SIZE], lines[m.COMMAS], lines[m.INLINE_WEIGHT], copies, numbers / count),
            *(numbers - lines[m.ORIGINAL], lines[m.SIZE] / (words + 1), numbers - self._leaders[0]),
            *lines[m.WORDING][self._leaders],
            *parts[:count, m.DEPTH :].T,
            *(direct_prose[parent[:count]] / all_prose, measures.by_place(prose) / all_prose),
            measures.by_place(plain) / (measures.by_place(words) + 0.1),
            *self._near(prose),
            *self._near(words - plain),
            *self._beside(int(direct_prose.argmax()), prose),
            *self._beside(self._evidence.headline, prose),
            *(np.full(count, value) for value in by_page),
            *own_signs,
            *signs_above,
        ]

    def _of_site(self, repeated: Mask) -> list[Column]:
        measures, count = self._measures, self._count
        is_own = measures.is_text * ~repeated
        own = is_own * measures.words
        shared_links = (measures.words - own) * measures.link_share
        sums = measures.sums(np.array([own, is_own, is_own * measures.plain, shared_links]))
        by_part = [sums[0] / self._part_words, sums[1] / self._part_lines, sums[3] / self._part_words]
        by_part += [sums[0] / (sums[0, count] + 1), sums[2] / (sums[2, count] + 0.1)]
        return [
            *(values[near] for near in self._around for values in by_part),
            measures.by_place(is_own) / (measures.by_place(measures.is_text) + 0.01),
            np.full(count, sums[0, count] / self._part_words[count]),
            *is_own[self._leaders],
            *self._near(is_own),
            *self._between(is_own * (measures.link_share < 0.5) > 0, own),
            *self._beside(int((3 * sums[0] - 2 * self._part_words).argmax()), own),
        ]

    def _surroundings(self) -> Indices:
        """For each line: itself, its neighbours, three parts that hold it, its passage and its section."""
        lines, parent, words = self._numbers, self._measures.parent, self._part_words
        first = parent[lines]
        second = parent[first]
        passage = self._climb(words < _PASSAGE)
        section = self._climb(2 * words[parent] < words[self._count])
        before, after = np.maximum(lines - 1, 0), np.minimum(lines + 1, self._count - 1)
        return np.array([lines, before, after, first, second, parent[second], passage, section])

    def _climb(self, goes_on: Mask) -> Indices:
        """Where each line ends up by going from part to parent, in 16 steps at most."""
        reached = np.where(goes_on, self._measures.parent, np.arange(len(goes_on)))
        for _ in range(4):
            reached = reached[reached]
        return reached[: self._count]

    def _near(self, values: Values) -> Values:
        """The sums over the ten and the three lines before each line, and the three and the ten after it."""
        running = running_sums(values)[self._edges]
        return np.concatenate([running[2] - running[:2], running[4:] - running[3]])

    def _between(self, chosen: Mask, values: Values) -> list[Column]:
        """How far the nearest chosen line is on each side, and the share of `values` that lies on each."""
        marks = np.concatenate([[-1000], chosen.nonzero()[0], [self._count + 1000]])
        passed, running = chosen.cumsum(), running_sums(values)
        back, ahead = self._numbers - marks[passed - chosen], marks[passed + 1] - self._numbers
        return [back, ahead, *np.array([running[:-1], running[-1] - running[1:]]) / (running[-1] + 0.1)]

    def _beside(self, part: int | None, values: Values) -> list[Column]:
        """How each line stands to one part: the lines and `values` between them, and what holds them both."""
        if part is None:
            return [np.full(self._count, -1000)] * 4
        start, end, lines, running = (
            self._measures.start,
            self._measures.end,
            self._numbers,
            running_sums(values),
        )
        nearest = np.clip(lines, start[part], end[part] - 1)
        holders = [part]
        while holders[-1] != self._count:
            holders.append(self._measures.parent[holders[-1]])
        steps = np.maximum((-start[holders]).searchsorted(-lines), end[holders].searchsorted(lines + 1))
        share = self._part_words[holders][steps] / self._part_words[self._count]
        return [lines - nearest, (running[:-1] - running[nearest]) / (running[-1] + 1), steps, share]


def _bits(signs: NDArray[np.int32]) -> NDArray[np.int32]:
    """A row for each sign."""
    return signs >> np.arange(len(Sign), dtype=np.int32)[:, None] & 1
