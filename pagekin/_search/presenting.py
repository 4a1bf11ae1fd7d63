"""From a ranking to what a person reads, for stored and for fetched pages alike."""

import re
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

from analysis.content.page_text import Text
from analysis.content.sections import Section
from analysis.page.urls import host_of
from analysis.phrases import clipped
from pagekin._search.results import SearchHit
from pagekin._texts import SearchedText
from ranking.index.arrays import Array
from ranking.index.reader import Index
from ranking.index.segment import Document
from ranking.languages import language_of
from ranking.passages import PASSAGE_WORDS, CloseReading, Place
from ranking.pieces import pieces
from ranking.request import Ranking, Stage, Wording
from ranking.snippets import Span, snippet

_LONGEST_NAME = 60
_LONGEST_HEADING = 120
_HOME = re.compile(r"https?://[^/]+/(?:(?:index|default|home)(?:\.\w+)?)?", re.IGNORECASE)
#: A passage's place is known in words. In characters it is within this many of the same share, as a rule.
_SLACK = 1500
_NEARLY = 0.1
_PASSAGE_CHARACTERS = 7 * PASSAGE_WORDS


def own_text(text: Text) -> str:
    """A page without text, such as an application's shell, may still describe itself."""
    return text.main_text or text.description


def page_language(text: Text) -> str:
    return language_of(text.language, text.main_text)


def document_of(row: int, url: str, text: Text | SearchedText) -> Document:
    metadata = f"{text.description}\n{text.keywords}"
    return Document(
        row,
        url,
        host_of(url),
        text.title,
        text.main_text,
        [path[-1] if path else "" for _, path, _ in text.sections],
        text.language,
        text.anchors,
        metadata,
        [start for start, _, _ in text.sections],
        _canonical(url, text.canonical),
        text.link_share,
    )


def pieces_of(text: Text) -> list[tuple[int, str]]:
    """What is embedded for a page, each piece with the number of its section."""
    if not text.main_text:
        return pieces(text.title, text.description, (), ())
    starts, headings = (
        [section.start for section in text.sections],
        [section.headings for section in text.sections],
    )
    return pieces(text.title, text.main_text, starts, headings)


def _canonical(url: str, named: str) -> str:
    """Many templates name the home page on every page by mistake."""
    return "" if _HOME.fullmatch(named) and not _HOME.fullmatch(url.partition("?")[0]) else named


def _own_heading(section: Section) -> str:
    return section.headings[-1] if section.headings else ""


def _name(url: str, title: str) -> str:
    return clipped(title or url, _LONGEST_NAME)


def wording_of(url: str, text: Text, size: int) -> Wording:
    """A page's keywords are its title, headings, meta keywords and description."""
    keywords = "\n".join([text.title, *text.headings, text.keywords, text.description])
    return Wording(_name(url, text.title), page_language(text), keywords, text.main_text, size)


def findings(
    index: Index, ranking: Ranking, places: range, texts: Iterable[Text]
) -> Iterator[dict[str, Any]]:
    """For each of these places in the ranking, the fields of a hit that say what was found in its text."""
    rows, forms = ranking.rows[places.start : places.stop], ranking.intent.forms
    passages = CloseReading(index, rows, ranking.words, forms).places() if len(rows) else []
    words = dict(ranking.words)
    for word, worth in ranking.words.items():
        others = {**dict.fromkeys(index.lexicon.accented(word), 1.0), **forms.get(word, {})}
        words |= {other: share * worth for other, share in others.items()}
    for place, passage, text in zip(places, passages, texts, strict=True):
        if ranking.closeness:
            passage = _closest_passage(text, ranking.closeness(int(ranking.rows[place])), passage)
        # Another process may have read the page anew since it was indexed.
        passage = passage if passage and passage.section < len(text.sections) else None
        line, spans = _snippet(text, passage, words)
        section = text.sections[passage.section] if passage else Section(0, (), "")
        is_top = not section.start and _own_heading(section) in text.title
        yield {
            "rank": place + 1,
            "title": text.title,
            "score": float(ranking.scores[place]),
            "snippet": line,
            "highlights": spans,
            "parts": tuple((name, float(by[place])) for name, by in ranking.parts.items() if place < len(by)),
            "heading": "" if is_top else clipped(_own_heading(section), _LONGEST_HEADING),
            "anchor": "" if is_top else section.anchor,
        }


def _closest_passage(text: Text, cosines: Array, by_words: Place | None) -> Place | None:
    """Where the closest piece lies, unless the words point to a section that is nearly as close."""
    sections = [number for number, _ in pieces_of(text)]
    if len(sections) != len(cosines):
        return by_words
    best = int(cosines.argmax())
    near = {
        number for number, cosine in zip(sections, cosines, strict=True) if cosine > cosines[best] - _NEARLY
    }
    if by_words and by_words.section in near:
        return by_words
    return Place(sections[best], (best - sections.index(sections[best])) / sections.count(sections[best]))


def _snippet(text: Text, passage: Place | None, words: dict[str, float]) -> tuple[str, tuple[Span, ...]]:
    """From the best passage, without its heading unless only that matches; or else from the description."""
    language, main = page_language(text), text.main_text
    start, end, heading = 0, len(main), ""
    if passage:
        section, *later = text.sections[passage.section : passage.section + 2]
        start, end, heading = section.start, later[0].start if later else end, _own_heading(section)
        middle = start + int(passage.share * (end - start))
        start = main.rfind("\n", start, max(middle - _SLACK, start)) + 1 or start
        end = min(end, middle + _PASSAGE_CHARACTERS + _SLACK)
    whole = main[start:end].strip()
    first, _, rest = whole.partition("\n")
    if rest and first in (text.title, heading):
        line, spans = snippet(rest, words, language)
        if not spans and first != text.title and (headed := snippet(whole, words, language))[1]:
            line, spans = headed
    else:
        line, spans = snippet(whole, words, language)
    described = snippet(text.description, words, language) if not spans else ("", ())
    return described if described[1] or not line else (line, spans)


def all_stages(ranking: Ranking, hits: Sequence[SearchHit]) -> tuple[Stage, ...]:
    """The ranker's own stages, then the final order."""
    rows = tuple(
        (
            str(hit.rank),
            _name(hit.url, hit.title),
            f"{hit.score:.4g}",
            *(f"{dict(hit.parts)[name]:.4g}" if hit.parts else "" for name in ranking.parts),
        )
        for hit in hits
    )
    columns = ("rank", "page", "score", *ranking.parts)
    return (*ranking.stages, Stage("Final order", "Each score, and what it comes from.", columns, rows))
