"""From a ranking to what a person reads, for stored and for fetched pages alike."""

from collections.abc import Sequence

from analysis.content.page_text import Text
from analysis.page.urls import host_of
from pagekin._search.results import SearchHit
from ranking.index.segment import Document
from ranking.languages import language_of
from ranking.request import Ranking, Stage, Wording
from ranking.snippets import Span, snippet

_LONGEST_NAME = 60


def own_text(text: Text) -> str:
    """A page without text, such as an application's shell, may still describe itself."""
    return text.main_text or text.description


def page_language(text: Text) -> str:
    return language_of(text.language, text.main_text)


def document_of(row: int, url: str, text: Text) -> Document:
    metadata = f"{text.description}\n{text.keywords}"
    return Document(
        row,
        url,
        host_of(url),
        text.title,
        text.main_text,
        text.headings,
        text.language,
        text.anchors,
        metadata,
    )


def _name(url: str, title: str) -> str:
    name = title or url
    return name if len(name) <= _LONGEST_NAME else f"{name[: _LONGEST_NAME - 1]}…"


def wording_of(url: str, text: Text, size: int) -> Wording:
    """A page's keywords are its title, headings, meta keywords and description."""
    keywords = "\n".join([text.title, *text.headings, text.keywords, text.description])
    return Wording(_name(url, text.title), page_language(text), keywords, text.main_text, size)


def snippet_of(text: Text, ranking: Ranking) -> tuple[str, tuple[Span, ...]]:
    """From the page's own text, less a first line that repeats the title; or else from its description."""
    first, _, rest = text.main_text.partition("\n")
    language = page_language(text)
    line, spans = snippet(rest if rest and first == text.title else text.main_text, ranking.words, language)
    described = snippet(text.description, ranking.words, language) if not spans else ("", ())
    return described if described[1] or not line else (line, spans)


def parts_at(ranking: Ranking, place: int) -> tuple[tuple[str, float], ...]:
    return tuple(
        (name, float(values[place])) for name, values in ranking.parts.items() if place < len(values)
    )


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
