"""Count what is in each line, and weigh the names around it. c/measures.c is the twin of `measure_in_python`.

A *part* is a line, or a run of lines that some element holds. Elements that hold the same lines are one part.
The lines come first, then the whole page, then the other parts, each after the one that holds it.
"""

import re
from collections.abc import Iterable, Iterator
from operator import attrgetter

import numpy as np
from numpy.typing import NDArray

from analysis.content.model import lexicon as words
from analysis.content.model.lexicon import TAG, TAG_SLOTS, WEIGHT_SHIFT, WORD, Lexicon, Sign, slot_of
from analysis.once import once
from analysis.page import native
from analysis.page.layout import Layout

Table = NDArray[np.int32]
Values = NDArray[np.float64]
Mask = NDArray[np.bool_]

#: The columns of a line. Its ORIGINAL is the first line with the same text.
SIZE, WORDS, LINKED, STOPS, COMMAS, DIGITS, CAPITALS, ENDING, WORDING, INLINE_WEIGHT = range(10)
TIMING, IS_TEXT, ORIGINAL = range(10, 13)
#: The columns of a part. Those from PLACE on take in all the parts that hold it.
START, END, PARENT, SIGNS, WEIGHT, KIND, PLACE, SIGNS_ABOVE, DEPTH, TOTAL, LOWEST, HIGHEST = range(12)
#: Parts with the same tags and first names have one kind, and one place if their holders' kinds agree too.
PLACES = 2048

_LINE_COLUMNS, _PART_COLUMNS = ORIGINAL + 1, HIGHEST + 1
_SENTENCE, _MOST_TIMED = 10, 20  # words
_SIGNS = (1 << WEIGHT_SHIFT) - 1
_INLINE_SIGNS = ~int(Sign.COMMENT)  # highlighted code has comments too
_BYLINE = int(Sign.BYLINE)
_IDEOGRAPH = "\u3040-\u9fff"  # these scripts have no spaces, so two of their characters count as a word
_WORD = re.compile(f"[A-Za-z\xc0-\u1fff\uac00-\ud7ff]+|[{_IDEOGRAPH}]{{1,2}}|[0-9]+")
_STOP = re.compile("[.!?](?![^ ])|[。！？।؟]")
_ENDINGS = {**dict.fromkeys(".!?。！？।؟", 4), **dict.fromkeys('"”)', 3), ":": 2, "…": 1}


class Measures:
    """The two tables, and what follows from them. Most pages need none of that in Python."""

    def __init__(self, lines: bytes, parts: bytes) -> None:
        self.packed = lines, parts
        self.lines: Table = np.ndarray((len(lines) // 4 // _LINE_COLUMNS, _LINE_COLUMNS), np.int32, lines)
        self.parts: Table = np.ndarray((len(parts) // 4 // _PART_COLUMNS, _PART_COLUMNS), np.int32, parts)
        self.count = len(self.lines)
        self.start, self.end, self.parent = self.parts[:, START], self.parts[:, END], self.parts[:, PARENT]
        #: Those of each line, and of all that holds it.
        self.signs = self.parts[: self.count, SIGNS_ABOVE]
        self.all_signs = int(np.bitwise_or.reduce(self.signs))

    @once
    def is_text(self) -> Values:
        """1 for each line, but 0 for a picture's, which counts for nothing."""
        return self.lines[:, IS_TEXT].astype(float)

    @once
    def words(self) -> Values:
        return np.maximum(self.lines[:, WORDS], 1) * self.is_text

    @once
    def link_share(self) -> Values:
        return self.lines[:, LINKED] / self.lines[:, SIZE]

    @once
    def plain(self) -> Values:
        """The words outside links."""
        return self.words * (1 - self.link_share)

    @once
    def prose(self) -> Values:
        """Those words, if they are enough for a sentence."""
        return self.plain * (self.plain >= _SENTENCE)

    def have(self, signs: int) -> Mask:
        return self.signs & int(signs) > 0

    def sums(self, values: Values) -> Values:
        """From a value for each line, or rows of them, the sum for each part."""
        running = running_sums(values)
        return running.take(self.end, axis=-1) - running.take(self.start, axis=-1)

    def by_place(self, values: Values) -> Values:
        """For each line, the sum over all the lines that have its place in the markup."""
        places = self.parts[: self.count, PLACE]
        return np.bincount(places, values)[places].astype(float)


def running_sums(values: Values) -> Values:
    """The sum before each line, and last the sum of all."""
    running = np.zeros((*values.shape[:-1], values.shape[-1] + 1))
    values.cumsum(axis=-1, out=running[..., 1:])
    return running


def measure(layouts: list[Layout], lexicon: Lexicon) -> list[Measures]:
    """For pages that have some text."""
    if native.ROUTINE is None:
        return [measure_in_python(layout, lexicon) for layout in layouts]
    lists = attrgetter("link_lengths", "inlines", "pictures", "boxes", "names")
    jobs = ((layout.lines, *lists(layout.packed), lexicon, TAG_SLOTS) for layout in layouts)
    return [Measures(*tables) for tables in native.run_jobs("measure", jobs)]


def word_slots(line: str) -> list[int]:
    """All numbers are one word."""
    found = _WORD.findall(line)[: words.MOST_WORDS]
    return [slot_of(WORD, "0" if word[0] <= "9" else word) for word in found]


def inline_slots(inlines: str) -> Iterator[int]:
    for element in inlines.split("<")[1:]:
        tag, _, classes = element.partition(" ")
        yield from [slot_of(TAG, tag.encode().decode("latin-1")), *words.name_slots(classes)]


def box_slots(tag: int, names: str) -> list[int]:
    """The id of a heading or a section is made from its words, and says nothing of its purpose."""
    slot = int(TAG_SLOTS[tag if tag < len(TAG_SLOTS) else 0])
    fields = names.split("\t")
    if slot in _NAMED_BY_TEXT and len(fields) > 2:
        del fields[2]
    return [slot, *(each for field in fields for each in words.name_slots(field))]


_NAMED_BY_TEXT = {slot_of(TAG, tag) for tag in ("section", "dt", "h1", "h2", "h3", "h4", "h5", "h6")}


def measure_in_python(layout: Layout, lexicon: Lexicon) -> Measures:
    count, entries = len(layout.lines), lexicon.data
    parts = [[line, line + 1, count, *[0] * 9] for line in range(count)] + [[0, count, count, *[0] * 9]]
    holders = [(0, count)]  # the first box inside each open box, and its part
    for box in reversed(range(len(layout.boxes) - 1)):
        tag, start, end, first_inside = layout.boxes[box]
        while box < holders[-1][0]:
            holders.pop()
        part = holders[-1][1]
        if end - start == 1:
            part = start
        elif parts[part][:PARENT] != [start, end]:
            parts.append([start, end, part, *[0] * 9])
            part = len(parts) - 1
            for part_row in parts[start:end]:
                part_row[PARENT] = part
        holders.append((first_inside, part))
        slots = box_slots(tag, layout.names[box])
        weight, signs = _tally(slots, entries)
        parts[part][WEIGHT] += weight
        parts[part][SIGNS] |= signs
        for slot in slots[:2]:
            parts[part][KIND] = (parts[part][KIND] * 31 + slot) % PLACES
    lines, pictures, originals = [], set(layout.pictures), dict[str, int]()
    for line, text in enumerate(layout.lines):
        inline_weight, signs = _tally(inline_slots(layout.inlines[line]), entries)
        parts[line][SIGNS] |= signs & _INLINE_SIGNS
        weights = _tally(word_slots(text), entries)[0], inline_weight
        counts = _counts(text, layout.link_lengths[line])
        lines.append(
            [
                *counts,
                *weights,
                _timing(text, entries),
                line not in pictures,
                originals.setdefault(text, line),
            ]
        )
    for part_row in parts[count + 1 :] + parts[:count]:
        _inherit(part_row, parts[part_row[PARENT]], count)
    return Measures(np.array(lines, np.int32).tobytes(), np.array(parts, np.int32).tobytes())


def _tally(slots: Iterable[int], entries: memoryview) -> tuple[int, int]:
    weight = signs = 0
    for slot in slots:
        weight, signs = weight + (entries[slot] >> WEIGHT_SHIFT), signs | entries[slot]
    return weight, signs & _SIGNS


def _timing(text: str, entries: memoryview) -> int:
    """How much it looks like a date: in its best run of close words, 1 for a number and 2 for a word of time."""
    best = run = last = 0
    for at, word in enumerate(_WORD.findall(text)[:_MOST_TIMED]):
        stem = slot_of(words.STEM, word[: words.STEM_LETTERS])
        if worth := 1 if word[0] <= "9" else 2 * bool(entries[stem] & _BYLINE):
            run, last = worth + run * (at - last <= 2), at
            best = max(best, run)
    return best


def _counts(text: str, linked: int) -> list[int]:
    found = _WORD.findall(text)
    commas = sum(map(text.count, ",，、،"))
    digits = sum(len(word) for word in found if word[0] <= "9")
    capitals = sum("A" <= word[0] <= "Z" for word in found)
    stops = len(_STOP.findall(text))
    return [len(text), len(found), linked, stops, commas, digits, capitals, _ENDINGS.get(text[-1], 0)]


def _inherit(part: list[int], parent: list[int], count: int) -> None:
    """A wrapper around nearly the whole page is often named for some small thing in it."""
    is_wrapper = 10 * (part[END] - part[START]) > 9 * count
    weight, signs = (0, part[SIGNS] & int(Sign.MAIN)) if is_wrapper else (part[WEIGHT], part[SIGNS])
    part[PLACE] = (parent[PLACE] * 33 + part[KIND] + 1) % PLACES
    part[SIGNS_ABOVE], part[DEPTH] = parent[SIGNS_ABOVE] | signs, parent[DEPTH] + 1
    part[TOTAL] = parent[TOTAL] + weight
    part[LOWEST], part[HIGHEST] = min(parent[LOWEST], weight), max(parent[HIGHEST], weight)
