"""Find the entries of a thread or a comment section: parts of one kind, each with a line that tells a time."""

import math
from collections import Counter, defaultdict

import numpy as np

from analysis.content.dates import time_in
from analysis.content.model import measures as m
from analysis.content.model.lexicon import Sign
from analysis.content.model.measures import Measures
from analysis.page.layout import Layout

LONGEST_STAMP = 20  # words
_HIGHEST = 10  # levels of markup between a stamp and its entry
_LEAST_TIMING = 3  # three numbers, or a number and a word such as "May"
_CODE = int(Sign.CODE)


def find_stamps(layout: Layout, measures: Measures) -> dict[int, str]:
    """The short lines that tell a time, and their words for it."""
    may_tell, stamps = measures.lines[:, m.TIMING] >= _LEAST_TIMING, {}
    if has_times := b"<time " in layout.packed.inlines:
        may_tell |= measures.have(Sign.BYLINE)
    candidates = (may_tell & (measures.lines[:, m.WORDS] <= LONGEST_STAMP)).nonzero()[0]
    for line in candidates.tolist():
        text = layout.lines[line]
        if told := time_in(text) or (text if has_times and "<time " in layout.inlines[line] else ""):
            stamps[line] = told
    return {
        line: told
        for line, told in stamps.items()
        if measures.words[line] > 1 and not measures.signs[line] & _CODE
    }


def find_entries(measures: Measures, stamps: dict[int, str]) -> list[list[int]]:
    """The lines of each. Those of a reply inside it are not its own."""
    owners = np.full(measures.count, -1)
    for part in _likeliest_parts(measures, stamps):
        owners[measures.start[part] : measures.end[part]] = part
    owned = defaultdict(list)
    for line, owner in enumerate(owners.tolist()):
        owned[owner].append(line)
    return [lines for owner, lines in owned.items() if owner >= 0]


def _likeliest_parts(measures: Measures, stamps: dict[int, str]) -> list[int]:
    """Of the kind that holds the most words with the fewest stamps to each."""
    starts, ends, parents, kinds = measures.parts[:, [m.START, m.END, m.PARENT, m.KIND]].T.tolist()
    holders = defaultdict[int, Counter[int]](Counter)
    for part in stamps:
        for _ in range(_HIGHEST):
            if (part := parents[part]) != measures.count:
                holders[kinds[part]][part] += 1
    unstamped = measures.plain.copy()
    unstamped[list(stamps)] = 0
    words, prose = measures.sums(np.array([unstamped, measures.prose])).tolist()
    best, best_score = [], 0.0
    for held in holders.values():
        parts = sorted(part for part in held if words[part])
        if len(parts) < 2 or not any(prose[part] for part in parts):
            continue
        outermost, inner = parts[:1], list[int]()
        for part in parts[1:]:  # they are numbered from the end of the page, each after the one that holds it
            (outermost if ends[part] <= starts[outermost[-1]] else inner).append(part)
        said = sum(prose[part] + 0.1 * words[part] for part in outermost)
        score, most = (
            said * math.sqrt(len(parts) / sum(map(held.__getitem__, outermost))),
            max(map(words.__getitem__, parts)),
        )
        is_a_wrapper = any(words[part] > 0.95 * most for part in inner)
        if score > best_score and not is_a_wrapper:
            best, best_score = parts, score
    return best
