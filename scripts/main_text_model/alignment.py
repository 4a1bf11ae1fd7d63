"""Find which of a page's lines make up a text that people copied from it."""

from collections import defaultdict

import numpy as np

from benchmarks.labelled_texts import words

LONG = 6  # a line of this many words is not in the text by chance
NEAR = 4


def shares_in(truth, lines):
    """For each line, the share of its words that the text took from it."""
    wanted, lines = words(truth), list(map(words, lines))
    starts = defaultdict(list)
    for length in (1, 2, 3):
        for at in range(len(wanted) - length + 1):
            starts[tuple(wanted[at : at + length])].append(at)
    taken, shares = np.zeros(len(wanted), bool), np.zeros(len(lines), np.float32)
    whole = [
        (len(line), _context(wanted, at, lines, number), number, at)
        for number, line in enumerate(lines)
        for at in starts.get(tuple(line[:3]), [])[:200]
        if wanted[at : at + len(line)] == line
    ]

    def take_whole(matches):
        for length, _, number, at in matches:
            if not shares[number] and not taken[at : at + length].any():
                shares[number], taken[at : at + length] = 1, True

    # A menu may repeat a heading, so each word of the text goes to one line, the best placed first.
    take_whole(sorted((each for each in whole if each[0] >= LONG), key=lambda each: (-each[0], -each[1])))
    take_whole(sorted((each for each in whole if each[1] == 2), key=lambda each: -each[0]))
    for number in sorted(range(len(lines)), key=lambda number: -len(lines[number])):
        if len(lines[number]) >= LONG - 2 and not shares[number]:
            shares[number] = _take_pieces(lines[number], wanted, starts, taken)
    take_whole(
        sorted((each for each in whole if each[1] or each[0] > 2), key=lambda each: (-each[1], -each[0]))
    )
    take_whole(each for each in whole if shares[max(0, each[2] - NEAR) : each[2] + NEAR + 1].any())
    return shares


def _context(wanted, at, lines, number):
    """On how many sides the text goes on as the page does."""
    end = at + len(lines[number])
    before = next((line[-1:] for line in reversed(lines[max(0, number - 2) : number]) if line), None)
    after = next((line[:1] for line in lines[number + 1 : number + 3] if line), None)
    return (wanted[at - 1 : at] == before) + (wanted[end : end + 1] == after)


def _take_pieces(line, wanted, starts, taken):
    """For a line that was copied in part, or with changes."""
    found, at = [], 0
    while at < len(line):
        best = range(0)
        for start in starts.get(tuple(line[at : at + 3]), [])[:20] if at + 3 <= len(line) else []:
            end = start
            while at + end - start < len(line) and end < len(wanted):
                if taken[end] or wanted[end] != line[at + end - start]:
                    break
                end += 1
            best = max(best, range(start, end), key=len)
        found += best if len(best) >= 3 else []
        at += len(best) if len(best) >= 3 else 1
    if len(found) < 0.35 * len(line):
        return 0
    taken[found] = True
    return len(found) / len(line)
