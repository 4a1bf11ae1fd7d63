"""Count what is in each line, and weigh the names around it. c/measures.c is the twin of `measure_in_python`.

A *part* is a line, or a run of lines that some element holds. Elements that hold the same lines are one part.
The lines come first, then the whole page, then the other parts, each after the one that holds it.
"""

import re
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from analysis.content.model import lexicon as words
from analysis.content.model.lexicon import TAG, TAG_SLOTS, WEIGHT_SHIFT, WORD, Lexicon, Sign, slot_of
from analysis.page import native
from analysis.page.text_walk import Layout

Table = NDArray[np.int32]

#: The columns of a line.
SIZE, WORDS, LINKED, STOPS, COMMAS, DIGITS, CAPITALS, ENDING, WORDING, INLINE_WEIGHT = range(10)
#: The columns of a part. Those from PLACE on take in all the parts that hold it.
START, END, PARENT, SIGNS, WEIGHT, KIND, PLACE, SIGNS_ABOVE, DEPTH, TOTAL, LOWEST, HIGHEST = range(12)
#: Parts with the same tags and first names have one kind, and one place if their holders' kinds agree too.
PLACES = 2048

_SIGNS = (1 << WEIGHT_SHIFT) - 1
_IDEOGRAPH = "\u3040-\u9fff"  # these scripts have no spaces, so two of their characters count as a word
_WORD = re.compile(f"[A-Za-z\xc0-\u1fff\uac00-\ud7ff]+|[{_IDEOGRAPH}]{{1,2}}|[0-9]+")
_STOP = re.compile("[.!?](?![^ ])|[。！？।؟]")
_ENDINGS = {**dict.fromkeys(".!?。！？।؟", 4), **dict.fromkeys('"”)', 3), ":": 2, "…": 1}


class Measures(NamedTuple):
    lines: Table
    parts: Table


def measure(layout: Layout, lexicon: Lexicon) -> Measures:
    """For a page that has some text."""
    if native.ROUTINE is None:
        return measure_in_python(layout, lexicon)
    lines, parts = native.ROUTINE.measure(
        layout.lines, layout.link_lengths, layout.inlines, layout.boxes, layout.names, lexicon, TAG_SLOTS
    )
    return Measures(
        np.frombuffer(lines, np.int32).reshape(-1, INLINE_WEIGHT + 1),
        np.frombuffer(parts, np.int32).reshape(-1, HIGHEST + 1),
    )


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
    count = len(layout.lines)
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
            for line in parts[start:end]:
                line[PARENT] = part
        holders.append((first_inside, part))
        slots = box_slots(tag, layout.names[box])
        _add_names(parts[part], slots, lexicon)
        for slot in slots[:2]:
            parts[part][KIND] = (parts[part][KIND] * 31 + slot) % PLACES
    lines = []
    for part_row, text, linked, inlines in zip(
        parts, layout.lines, layout.link_lengths, layout.inlines, strict=False
    ):
        entries = lexicon[list(inline_slots(inlines))]
        part_row[SIGNS] |= int(np.bitwise_or.reduce(entries)) & _SIGNS
        lines.append(
            [*_counts(text, linked), _weight(word_slots(text), lexicon), (entries >> WEIGHT_SHIFT).sum()]
        )
    for part_row in parts[count + 1 :] + parts[:count]:
        _inherit(part_row, parts[part_row[PARENT]], count)
    return Measures(np.array(lines, np.int32), np.array(parts, np.int32))


def _weight(slots: list[int], lexicon: Lexicon) -> int:
    return int((lexicon[slots] >> WEIGHT_SHIFT).sum())


def _add_names(part: list[int], slots: list[int], lexicon: Lexicon) -> None:
    part[WEIGHT] += _weight(slots, lexicon)
    part[SIGNS] |= int(np.bitwise_or.reduce(lexicon[slots])) & _SIGNS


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
    weight, signs = (0, part[SIGNS] & Sign.MAIN) if is_wrapper else (part[WEIGHT], part[SIGNS])
    part[PLACE] = (parent[PLACE] * 33 + part[KIND] + 1) % PLACES
    part[SIGNS_ABOVE], part[DEPTH] = parent[SIGNS_ABOVE] | signs, parent[DEPTH] + 1
    part[TOTAL] = parent[TOTAL] + weight
    part[LOWEST], part[HIGHEST] = min(parent[LOWEST], weight), max(parent[HIGHEST], weight)
