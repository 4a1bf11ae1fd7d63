"""Learn what a forum or a comment section puts around each post: stamps, votes, buttons and signatures.

Such lines differ in their numbers, so they are known by a *mark*: their place in the markup and how they begin.
Prices, scores and the dates of events look just the same. So marks are learned only from the *gaps* between one
post's stamp and the next, and only in the *margins*, the places where nobody writes prose.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from functools import lru_cache
from itertools import dropwhile, pairwise
from typing import NamedTuple

from analysis.page.layout import Layout
from analysis.page.page import HEADING_LEVELS
from analysis.page.parsing import tag_ids
from analysis.page.text_walk import KINDS

PROSE = 80  # a line with this many characters outside links is a sentence, not a label
_FEWEST_PAGES = 3
_FEWEST_ENTRIES = 4
_SENTENCE = 40
_TITLE = 20  # a link is rarely this long if it is an author's name or a button
_LONGEST_PLACE = 200
_ANY, _MANY, _MOST = 0.0, 0.15, 0.5
_STAMP = re.compile(r"\d\D.*?\b\d\d?:\d\d|\d:\d\d\b.*\d|\d ?\w+ ago\b")  # a date with a time, or an age
_PLANNED = re.compile(r"\d:\d[05]")  # events start at round times, and posts are made at any
_WORDING = re.compile(r"[^\W\d]+ [^\W\d]+")
_NUMBER = re.compile(r"\b\d[\w.,]*")
_DIGITS = re.compile(r"\d+")
_PARAGRAPH, _CODE = tag_ids("p"), tag_ids("pre")
_INSETS = tag_ids("blockquote dl figure ol table ul")
# Two places that are never margins: headings, and the code, lists and tables that posts have in them.
_NO_MARGINS = _HEADING, _INSET = "heading", "inset"


class Line(NamedTuple):
    text: str
    linked: int
    place: str
    is_stamp: bool

    @property
    def is_prose(self) -> bool:
        return len(self.text) - self.linked >= PROSE

    def marks(self) -> Iterator[tuple[str, float]]:
        """Each with the share of posts that must have it. A signature is rare, and a button is not."""
        masked, numbers = _NUMBER.subn("0", self.text) if len(self.text) < PROSE else ("", 0)
        if self.is_stamp:
            yield f"{self.place}\tstamp", _ANY
            # The opening post is often laid out apart from the replies, but its stamp is worded like theirs.
            if wording := _WORDING.match(self.text):
                yield f"\tstamp {wording[0]}", _MOST
        elif numbers:
            yield f"{self.place}\tcounts {masked.split()[0]}", _MANY
        elif len(self.text) > _SENTENCE:
            yield f"{self.place}\tsays {self.text}", _ANY
        else:  # a link may be the name of a busy author
            yield f"{self.place}\tsays {self.text}", _MOST if self.linked else _MANY

    def is_marked(self, marks: set[str] | frozenset[str]) -> bool:
        return any(mark in marks for mark, _ in self.marks())


Lines = tuple[Line, ...]


def stamped_lines(walk: Layout) -> Lines:
    """The page's lines with their places, or none if it has no stamp and so cannot be a thread."""
    dated = _dated(walk)
    return tuple(_line(walk, n, place, dated) for n, place in enumerate(_places(walk))) if dated else ()


def find_furniture(walk: Layout, marks: frozenset[str]) -> tuple[list[int], list[int]]:
    """The numbers of the lines that are posts' stamps, and of all the lines that have one of the marks."""
    if not marks or not (dated := _dated(walk)):
        return [], []
    places, margins = _places(walk), _places_of(marks)
    lines = {
        n: _line(walk, n, place, dated) for n, place in enumerate(places) if place in margins or n in dated
    }
    marked = [number for number, line in lines.items() if line.is_marked(marks)]
    stamps = [number for number in marked if lines[number].is_stamp]
    titles = [_titles(walk.lines[a:b], walk.link_lengths[a:b], places[a:b]) for a, b in pairwise(stamps)]
    # A list of threads borrows their stamps, and there the dates and counts are content.
    if not stamps or (len(titles) >= _FEWEST_ENTRIES and _is_a_listing(titles)):
        return [], []
    return stamps, marked


def learn_marks(pages: list[Lines]) -> set[str]:
    """Learn from the `stamped_lines` of some pages. There are no marks unless some are threads."""
    seen = Counter(text for page in pages for text in {line.text for line in page})
    common = {text for text, count in seen.items() if count >= _FEWEST_PAGES}
    margins, marks = _margins(pages, common), set[str]()
    for place, gaps in _gaps(pages).items():
        if place in margins and _are_posts([gap for _, gap in gaps], common):
            marks |= _recurring(gaps, margins)
    for page in pages if marks else ():
        # Notices that only some threads end with: "This topic is closed. [Start a new one] instead."
        for line in dropwhile(lambda line: not (line.is_stamp and line.is_marked(marks)), page):
            is_notice = len(line.text) > _SENTENCE and 0 < line.linked < 0.8 * len(line.text)
            if is_notice and line.text in common and (line.place in margins or line.place == _HEADING):
                marks.update(mark for mark, _ in line.marks())
    return marks


def _margins(pages: list[Lines], common: set[str]) -> set[str]:
    size, prose = Counter[str](), Counter[str]()
    for page in pages:
        for line in page:
            size[line.place] += len(line.text)
            if line.is_prose and line.text not in common:
                prose[line.place] += len(line.text)
    return {place for place in size if prose[place] < 0.2 * size[place]} - {*_NO_MARGINS}


def _gaps(pages: list[Lines]) -> dict[str, list[tuple[int, Lines]]]:
    """For each place, the lines from a stamp there up to the next, with their page's number."""
    gaps = defaultdict(list)
    for number, page in enumerate(pages):
        last: dict[str, int] = {}
        for at, line in enumerate(page):
            if line.is_stamp:
                if line.place in last:
                    gaps[line.place].append((number, page[last[line.place] : at]))
                last[line.place] = at
    return gaps


def _are_posts(gaps: list[Lines], common: set[str]) -> bool:
    """Posts have prose, and a link to an author or a reply. Many are too short to tell."""
    said = [gap for gap in gaps if any(line.is_prose and line.text not in common for line in gap)]
    posts = [gap for gap in said if any(line.linked for line in gap) and not _PLANNED.search(gap[0].text)]
    titles = [
        _titles(texts, links, places) for texts, links, places, _ in (zip(*gap, strict=True) for gap in said)
    ]
    return len(posts) > 0.25 * len(gaps) and not _is_a_listing(titles)


def _titles(texts: Sequence[str], links: Sequence[int], places: Sequence[str]) -> tuple[str, ...]:
    return tuple(
        text
        for text, linked, place in zip(texts, links, places, strict=True)
        if place == _HEADING or (linked >= _TITLE and linked >= 0.8 * len(text))
    )


def _is_a_listing(titles: list[tuple[str, ...]]) -> bool:
    """A listing's entries have titles that differ. Posts have none, or one that they share."""
    return len(set(titles) - {()}) > 0.8 * len(titles)


def _recurring(gaps: list[tuple[int, Lines]], margins: set[str]) -> set[str]:
    sightings = defaultdict(list)
    for number, gap in gaps:
        for pair in {pair for line in gap if line.place in margins for pair in line.marks()}:
            sightings[pair].append((number, gap[0].text))
    posts = sum(any(line.is_prose for line in gap) for _, gap in gaps)
    marks = set()
    for (mark, share), found in sightings.items():
        # The stamps must differ as well as the pages, since one thread may have several addresses.
        pages, stamps = map(set, zip(*found, strict=True))
        if min(len(pages), len(stamps)) >= _FEWEST_PAGES and len(found) > share * posts:
            marks.add(mark)
    return marks


def _dated(walk: Layout) -> set[int]:
    return {
        number
        for number, text in enumerate(walk.lines)
        if len(text) < PROSE and (":" in text or " ago" in text) and _STAMP.search(text)
    }


def _line(walk: Layout, number: int, place: str, dated: set[int]) -> Line:
    is_stamp = number in dated and place not in _NO_MARGINS
    return Line(walk.lines[number], walk.link_lengths[number], place, is_stamp)


def _places(walk: Layout) -> list[str]:
    """For each line, the tags that lead to it from the nearest box with a class."""
    boxes, names = walk.boxes, walk.names
    places, waiting = [""] * len(walk.lines), [(len(boxes) - 1, "", False, False)]
    while waiting:
        box, outer, by_loose_text, by_paragraphs = waiting.pop()
        tag, start, end, first_inside = boxes[box]
        place = _place(outer, tag, names[box][:_LONGEST_PLACE], by_loose_text, by_paragraphs)
        places[start:end] = [place] * (end - start)
        if first_inside == box or place in _NO_MARGINS:
            continue
        children, child, loose, has_paragraphs = [], box - 1, end - start, False
        while child >= first_inside:
            children.append(child)
            tag, start, end, first = boxes[child]
            child, loose, has_paragraphs = first - 1, loose - end + start, has_paragraphs or tag in _PARAGRAPH
        for child in children:
            waiting.append((child, place, loose > 0, has_paragraphs))
    return places


@lru_cache(maxsize=4096)
def _place(outer: str, tag: int, names: str, by_loose_text: bool, by_paragraphs: bool) -> str:
    if tag in HEADING_LEVELS:
        return _HEADING
    if tag in _CODE or (tag in _INSETS and (by_loose_text or by_paragraphs)):
        return _INSET
    step = tag if tag in KINDS else ""  # custom elements get new ids in each document
    if classes := "".join(names.split("\t")[1:2]).strip():
        return f"{step}.{_DIGITS.sub('', classes)}"
    # A post may be partly in paragraphs and partly loose.
    return outer if tag in _PARAGRAPH and by_loose_text else f"{outer[-_LONGEST_PLACE:]}/{step}"


@lru_cache(maxsize=256)
def _places_of(marks: frozenset[str]) -> set[str]:
    return {mark.partition("\t")[0] for mark in marks}
