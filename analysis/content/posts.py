"""The posts of a thread, and readers' comments: parts of one kind, each with a time, a writer and some words."""

import math
import re
from collections import Counter, defaultdict
from typing import NamedTuple

import numpy as np

from analysis.content.dates import WHEN, date_in, writes_month_first
from analysis.content.main_text import FURNITURE, REMARKS, Selection
from analysis.content.metadata import name_in, name_of, times_by_line
from analysis.content.model import measures as m
from analysis.content.model.features import Features
from analysis.content.model.lexicon import Sign
from analysis.page import Page

_WRITERS = (
    "[rel~=author], [itemprop~=author], [class*=author i], [class*=username i], [class*=user-name], .fn, "
    "a[class*=user i], a[href*=user], a[href*=member], a[href*=profile], a[href*='/u/']"
)
_OTHER_TIME = re.compile(r"\b(?:join|regist|since|edited|updated|last |wrote:|said:)", re.IGNORECASE)
_BY = re.compile(r"\b(?:by|von|par|por) (.+)", re.IGNORECASE)
_DIGITS = re.compile(r"\d+")
_AROUND_A_POST = FURNITURE & ~int(Sign.OVERLAY)
_LONGEST_STAMP, _LONGEST_NAME, _TITLE, _HIGHEST = 20, 3, 4, 10  # words, but the last is levels of markup


class Post(NamedTuple):
    author: str  # "" where the page does not say
    date: str  # YYYY-MM-DD, or else as the page gives it: "3 days ago"
    text: str


class Remarks(NamedTuple):
    posts: list[Post]  # these are main text
    comments: str  # these are not


def remarks_on(page: Page, selection: Selection) -> Remarks:
    if selection.features is None:
        return Remarks([], "")
    reader = _Reader(page, selection, selection.features)
    entries = reader.entries()
    said = [line for lines in entries for line in reader.body_of(lines)]
    words = selection.features.words
    if said and 2 * words[said] @ selection.kept[said] > words[said].sum():
        return Remarks(reader.posts(entries), "")
    lines = said if reader.are_comments(said) else reader.named_as_comments()
    return Remarks([], "\n".join(page.layout.lines[line] for line in lines if not selection.kept[line]))


class _Reader:
    def __init__(self, page: Page, selection: Selection, features: Features) -> None:
        self._page, self._selection, self._features = page, selection, features
        self._lines, self._signs = page.layout.lines, features.parts[:, m.SIGNS_ABOVE]
        self._stamps = self._find_stamps()
        self._labels: set[str] = set()
        self._writers: dict[int, str] = {}

    def _find_stamps(self) -> dict[int, str]:
        """The short lines that tell a time, and their words for it."""
        features, inlines = self._features, self._page.layout.inlines
        is_short = (features.words > 1) & (features.words <= _LONGEST_STAMP)
        may_tell = (features.digits > 0) | (self._signs[: features.count] & int(Sign.BYLINE) > 0)
        stamps = {}
        for line in (
            (is_short & may_tell & (self._signs[: features.count] & int(Sign.CODE) == 0))
            .nonzero()[0]
            .tolist()
        ):
            if found := WHEN.search(self._lines[line]):
                stamps[line] = found[0]
            elif "<time " in inlines[line]:
                stamps[line] = self._lines[line]
        return stamps

    def entries(self) -> list[list[int]]:
        """The lines of each post or comment. Those of a reply inside it are not its own."""
        parts = self._likest_parts()
        owners = np.full(self._features.count, -1)
        for part in parts:
            owners[self._features.start[part] : self._features.end[part]] = part
        owned = defaultdict(list)
        for line, owner in enumerate(owners.tolist()):
            owned[owner].append(line)
        entries = [lines for owner, lines in owned.items() if owner >= 0]
        seen = Counter(text for lines in entries for text in {self._masked(line) for line in lines})
        self._labels = {text for text, count in seen.items() if count > max(1, len(entries) / 2)}
        if not entries or self._is_a_listing(entries):
            return []
        self._find_writers()
        is_signed = 2 * sum(bool(self._author(lines)) for lines in entries) > len(entries)
        return entries if is_signed or self._signs[parts[0]] & REMARKS else []

    def _likest_parts(self) -> list[int]:
        """Of the kind that holds the most words with the fewest stamps to each."""
        features, kinds = self._features, defaultdict[int, Counter[int]](Counter)
        if len(self._stamps) < 2:
            return []
        for part in self._stamps:
            for _ in range(_HIGHEST):
                if (part := int(features.parent[part])) != features.count:
                    kinds[int(features.parts[part, m.KIND])][part] += 1
        plain = features.words * (1 - features.link_share)
        plain[list(self._stamps)] = 0
        words, best, best_score = features.sums(np.array([plain, features.prose])), [], 0.0
        for stamps in kinds.values():
            parts = sorted(part for part in stamps if words[0, part])
            outermost = self._outermost(parts)
            if len(parts) > 1 and words[1, parts].any():
                held = sum(stamps[part] for part in outermost)
                score = (words[1, outermost].sum() + 0.1 * words[0, outermost].sum()) * math.sqrt(
                    len(parts) / held
                )
                is_inside_one = any(
                    words[0, part] > 0.95 * words[0, parts].max() > 0
                    for part in parts
                    if part not in outermost
                )
                if score > best_score and not is_inside_one:
                    best, best_score = parts, score
        return best

    def _outermost(self, parts: list[int]) -> list[int]:
        """Parts are numbered from the end of the page, and each after the one that holds it."""
        found: list[int] = []
        for part in parts:
            if not found or self._features.end[part] <= self._features.start[found[-1]]:
                found.append(part)
        return found

    def _is_a_listing(self, entries: list[list[int]]) -> bool:
        """The entries of a listing have titles that differ. Posts have none, or one that they share."""
        features, titles = self._features, set()
        for lines in entries:
            linked = [line for line in lines if features.link_share[line] > 0.8 and line not in self._stamps]
            named = (
                line
                for line in linked
                if features.words[line] >= _TITLE and self._masked(line) not in self._labels
            )
            if (title := next(named, None)) is not None and not features.prose[lines[0] : title].any():
                titles.add(self._lines[title])
        return len(titles) > 0.6 * len(entries) and not self._signs[entries[0][0]] & REMARKS

    def body_of(self, lines: list[int]) -> list[int]:
        """Without the writer's name and rank, the time and the buttons."""
        features, own = self._features, ~self._signs[lines[0]] | ~self._signs[lines[-1]]
        plain = [
            line
            for line in lines
            if features.words[line]
            and line not in self._stamps
            and not self._signs[line] & own & _AROUND_A_POST
        ]
        longest = max(
            plain, key=lambda line: features.words[line] * (1.1 - features.link_share[line]), default=0
        )
        # The words stand in a box of their own, which is the largest one around them that has no stamp.
        box = longest
        while (outer := features.parent[box]) != features.count and not any(
            line in self._stamps or line in self._writers
            for line in lines
            if features.start[outer] <= line < features.end[outer] and not self._signs[line] & int(Sign.QUOTE)
        ):
            box = outer
        inside = (
            range(features.start[box], features.end[box])
            if box != longest
            else range(lines[0], lines[-1] + 1)
        )
        return [
            line for line in plain if line in inside and (features.prose[line] or not self._is_label(line))
        ]

    def _is_label(self, line: int) -> bool:
        is_button = self._features.link_share[line] > 0.8 and self._features.words[line] <= _LONGEST_NAME
        return is_button or line in self._writers or self._masked(line) in self._labels

    def _masked(self, line: int) -> str:
        return _DIGITS.sub("0", self._lines[line][:200])

    def posts(self, entries: list[list[int]]) -> list[Post]:
        """The opening post is often laid out apart from the replies."""
        kept, headline, first = self._selection.kept, self._selection.headline, entries[0][0]
        opening = list(range(0 if headline is None or headline >= first else headline + 1, first))
        bodies = [self.body_of(lines) for lines in entries]
        if (
            said := [line for line in opening if kept[line] and self._features.words[line]]
        ) and self._features.prose[said].any():
            entries = [opening, *entries]
            bodies.insert(0, [line for line in said if line not in self._stamps and not self._is_label(line)])
        times = times_by_line(self._page)
        return [
            Post(self._author(lines), self._date(lines, times), "\n".join(self._lines[line] for line in body))
            for lines, body in zip(entries, bodies, strict=True)
            if body
        ]

    def _find_writers(self) -> None:
        for element in self._page.css(_WRITERS):
            lines = self._page.places.get(element.mem_id)
            if lines and lines.start not in self._writers and len(lines) == 1:
                is_quoted = (
                    self._signs[lines.start] & int(Sign.QUOTE)
                    or self._features.prose[lines.start] > _LONGEST_STAMP
                )
                if not is_quoted and (name := name_of(element)):
                    self._writers[lines.start] = name

    def _stamp(self, lines: list[int]) -> int | None:
        stamps = [line for line in lines if line in self._stamps]
        return next(
            (line for line in stamps if not _OTHER_TIME.search(self._lines[line])),
            stamps[0] if stamps else None,
        )

    def _author(self, lines: list[int]) -> str:
        """The name nearest to the time, since an editor or someone who is answered may be named too."""
        stamp = self._stamp(lines)
        named = [line for line in lines if line in self._writers]
        if named:
            return self._writers[min(named, key=lambda line: abs(line - (stamp or 0) - 0.1))]
        if stamp is None:
            return ""
        by = _BY.search(self._lines[stamp])
        if name := name_in(by[1] if by else ""):
            return name
        features = self._features
        beside = [
            line for line in lines if abs(line - stamp) <= 2 and 0 < features.words[line] <= _LONGEST_NAME
        ]
        beside = [
            line for line in beside if line not in self._stamps and self._masked(line) not in self._labels
        ]
        names = (
            self._lines[line]
            for line in beside
            if features.link_share[line] > 0.8 or self._signs[line] & int(Sign.BOLD)
        )
        before = self._lines[stamp].partition(self._stamps[stamp])[0] if features.link_share[stamp] else ""
        return next(filter(None, map(name_in, [*names, before])), "")

    def _date(self, lines: list[int], times: dict[int, str]) -> str:
        if (stamp := self._stamp(lines)) is None:
            return ""
        month_first = writes_month_first(self._page.language)
        exact = date_in(times.get(stamp, "")) or date_in(self._lines[stamp], month_first=month_first)
        return exact or self._stamps[stamp]

    def are_comments(self, said: list[int]) -> bool:
        """Unless the markup says so, they must follow the main text, and be in no side bar."""
        if not said or self._signs[said[0]] & REMARKS:
            return bool(said)
        is_aside = self._signs[said[0]] & int(Sign.SIDE | Sign.RELATED | Sign.FOOTER | Sign.MENU)
        return not is_aside and bool(self._selection.kept[: said[0]].any())

    def named_as_comments(self) -> list[int]:
        """For comments that have no times, or a single one."""
        features, signs = self._features, self._signs[: self._features.count]
        own = signs & ~signs[self._selection.kept.argmax()]
        is_said = (own & int(Sign.COMMENT) > 0) & (own & (_AROUND_A_POST | int(Sign.HEADING)) == 0)
        is_said &= (features.link_share < 0.5) & (
            (features.words > _LONGEST_NAME)
            | (own & int(Sign.PARAGRAPH) > 0)
            | (signs & int(Sign.PARAGRAPH) > 0)
        )
        return [
            line
            for line in is_said.nonzero()[0].tolist()
            if line not in self._stamps and features.words[line]
        ]
