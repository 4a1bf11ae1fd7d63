"""The posts of a thread, and readers' comments: who wrote each, when, and what it says."""

import re
from bisect import bisect_left
from collections import Counter
from typing import NamedTuple

from analysis.content.dates import date_in, writes_month_first
from analysis.content.entries import LONGEST_STAMP, find_entries, find_stamps
from analysis.content.main_text import Selection
from analysis.content.metadata import name_in, name_of, times_by_line
from analysis.content.model.lexicon import FURNITURE, REMARKS, Sign
from analysis.content.model.measures import Mask, Measures
from analysis.page import Page

_WRITERS = (
    "[rel~=author], [itemprop~=author], [class*=author i], [class*=username i], [class*=user-name], .fn, "
    "a[class*=user i], a[href*=user], a[href*=member], a[href*=profile], a[href*='/u/']"
)
_OTHER_TIME = re.compile(r"\b(?:join|regist|since|edited|updated|last |wrote:|said:)", re.IGNORECASE)
_BY = re.compile(r"\b(?:by|von|par|por) (.+)", re.IGNORECASE)
_DIGITS = re.compile(r"\d+")
_AROUND_A_POST = FURNITURE & ~int(Sign.OVERLAY)
_ASIDE = int(Sign.SIDE | Sign.RELATED | Sign.FOOTER | Sign.MENU)
_COMMENT, _QUOTE, _BOLD = int(Sign.COMMENT), int(Sign.QUOTE), int(Sign.BOLD)
_LONGEST_NAME, _TITLE = 3, 4  # words


class Post(NamedTuple):
    author: str  # "" where the page does not say
    date: str  # YYYY-MM-DD, or else as the page gives it: "3 days ago"
    text: str


class Remarks(NamedTuple):
    posts: list[Post]  # these are main text
    comments: str  # these are not


def remarks_on(page: Page, selection: Selection) -> Remarks:
    kept, headline, measures = selection
    if measures is None:
        return Remarks([], "")
    stamps, said = find_stamps(page.layout, measures), []
    if len(stamps) > 1 and (entries := find_entries(measures, stamps)):
        thread = _Thread(page, measures, stamps, entries)
        said = [line for body in thread.bodies for line in body]
        if 2 * measures.words[said] @ kept[said] > measures.words[said].sum():
            return Remarks(thread.posts(kept, headline), "")
    if not (said and _are_comments(measures, kept, said[0])):
        said = [line for line in _named_as_comments(measures, kept) if line not in stamps]
    return Remarks([], "\n".join(page.layout.lines[line] for line in said if not kept[line]))


def _are_comments(measures: Measures, kept: Mask, first: int) -> bool:
    """Unless the markup says so, they must follow the main text, and be in no side bar."""
    signs = measures.signs[first]
    return bool(signs & REMARKS or (not signs & _ASIDE and kept[:first].any()))


def _named_as_comments(measures: Measures, kept: Mask) -> list[int]:
    """For comments that have no times, or a single one."""
    if not measures.all_signs & _COMMENT:
        return []
    own = measures.signs & ~measures.signs[kept.argmax()]
    is_said = (own & _COMMENT > 0) & (own & (_AROUND_A_POST | int(Sign.HEADING)) == 0)
    is_said &= (measures.words > _LONGEST_NAME) | measures.have(Sign.PARAGRAPH)
    lines: list[int] = (is_said & (measures.link_share < 0.5) & (measures.words > 0)).nonzero()[0].tolist()
    return lines


class _Thread:
    """`bodies` has the lines that each entry says, or nothing if the entries are not posts."""

    def __init__(
        self, page: Page, measures: Measures, stamps: dict[int, str], entries: list[list[int]]
    ) -> None:
        self._page, self._measures, self._stamps, self._entries = page, measures, stamps, entries
        self._lines, self._signs = page.layout.lines, measures.signs.tolist()
        self._words, self._prose = measures.words.tolist(), measures.prose.tolist()
        self._link_share = measures.link_share.tolist()
        masked = [{line: _DIGITS.sub("0", self._lines[line][:200]) for line in lines} for lines in entries]
        seen = Counter(text for texts in masked for text in set(texts.values()))
        often = max(1, len(entries) / 2)
        self._labels = {line for texts in masked for line, text in texts.items() if seen[text] > often}
        self._writers: dict[int, str] = {}
        self.bodies: list[list[int]] = []
        is_named = self._signs[entries[0][0]] & REMARKS
        if is_named or not self._is_a_listing():
            self._find_writers()
            if is_named or 2 * sum(bool(self._author(lines)) for lines in entries) > len(entries):
                self.bodies = list(map(self._body_of, entries))

    def posts(self, kept: Mask, headline: int | None) -> list[Post]:
        """The opening post is often laid out apart from the replies."""
        first, posts = self._entries[0][0], list(zip(self._entries, self.bodies, strict=True))
        opening = list(range(0 if headline is None or headline >= first else headline + 1, first))
        said = [line for line in opening if kept[line] and self._words[line] and line not in self._stamps]
        if any(self._prose[line] for line in said):
            posts.insert(0, (opening, [line for line in said if not self._is_label(line)]))
        times = times_by_line(self._page)
        return [
            Post(self._author(lines), self._date(lines, times), "\n".join(self._lines[line] for line in body))
            for lines, body in posts
            if body
        ]

    def _is_a_listing(self) -> bool:
        """The entries of a listing have titles that differ. Posts have none, or one that they share."""
        titles = set()
        for lines in self._entries:
            for line in lines:
                is_title = self._link_share[line] > 0.8 and self._words[line] >= _TITLE
                if is_title := is_title and line not in self._stamps and line not in self._labels:
                    titles.add(self._lines[line])
                if is_title or self._prose[line]:
                    break
        return len(titles) > 0.6 * len(self._entries)

    def _find_writers(self) -> None:
        for element in self._page.css(_WRITERS):
            lines = self._page.lines_of(element)
            if lines and len(lines) == 1 and (line := lines.start) not in self._writers:
                is_quoted = self._signs[line] & _QUOTE or self._prose[line] > LONGEST_STAMP
                if not is_quoted and (name := name_of(element)):
                    self._writers[line] = name

    def _body_of(self, lines: list[int]) -> list[int]:
        """Without the writer's name and rank, the time and the buttons."""
        signs, measures = self._signs, self._measures
        around = _AROUND_A_POST & ~(signs[lines[0]] & signs[lines[-1]])
        plain = [
            line
            for line in lines
            if self._words[line] and line not in self._stamps and not signs[line] & around
        ]
        longest = max(plain, key=lambda line: self._words[line] * (1.1 - self._link_share[line]), default=0)
        # The words stand in a box of their own, which is the largest one around them that has no stamp.
        heads = [
            line
            for line in lines
            if (line in self._stamps or line in self._writers) and not signs[line] & _QUOTE
        ]
        inside, box = range(lines[0], lines[-1] + 1), longest
        while (box := measures.parent[box]) != measures.count:
            start, end = measures.start[box], measures.end[box]
            if bisect_left(heads, start) < bisect_left(heads, end):
                break
            inside = range(start, end)
        return [line for line in plain if line in inside and not self._is_label(line)]

    def _is_label(self, line: int) -> bool:
        is_button = self._link_share[line] > 0.8 and self._words[line] <= _LONGEST_NAME
        return not self._prose[line] and (is_button or line in self._writers or line in self._labels)

    def _stamp(self, lines: list[int]) -> int | None:
        stamps = [line for line in lines if line in self._stamps]
        return min(stamps, key=lambda line: bool(_OTHER_TIME.search(self._lines[line])), default=None)

    def _author(self, lines: list[int]) -> str:
        """The name nearest to the time, since an editor or someone who is answered may be named too."""
        stamp = self._stamp(lines)
        if named := [line for line in lines if line in self._writers]:
            return self._writers[min(named, key=lambda line: abs(line - (stamp or 0) - 0.1))]
        if stamp is None:
            return ""
        if (by := _BY.search(self._lines[stamp])) and (name := name_in(by[1])):
            return name
        beside = (line for line in lines if abs(line - stamp) <= 2 and 0 < self._words[line] <= _LONGEST_NAME)
        standing_out = (line for line in beside if self._link_share[line] > 0.8 or self._signs[line] & _BOLD)
        names = [
            self._lines[line]
            for line in standing_out
            if line not in self._stamps and line not in self._labels
        ]
        before = self._lines[stamp].partition(self._stamps[stamp])[0] if self._link_share[stamp] else ""
        return next(filter(None, map(name_in, [*names, before])), "")

    def _date(self, lines: list[int], times: dict[int, str]) -> str:
        if (stamp := self._stamp(lines)) is None:
            return ""
        month_first = writes_month_first(self._page.language)
        exact = date_in(times.get(stamp, "")) or date_in(self._lines[stamp], month_first=month_first)
        return exact or self._stamps[stamp]
