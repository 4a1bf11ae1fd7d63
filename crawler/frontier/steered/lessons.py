"""What each visit teaches a guide, as it ends or from the workspace of a crawl that is resumed."""

from collections.abc import Iterable, Iterator, Mapping
from typing import NamedTuple

from analysis.page.charsets import decode
from analysis.page.headers import content_type_of
from crawler.frontier.steered.cues import Cue, link_cues
from crawler.model.outcomes import Outcome
from crawler.model.records import Result
from crawler.storage.workspace import Workspace


class Lesson(NamedTuple):
    url: str
    outcome: Outcome
    structure: bytes | None = None  # if it gave a page
    links: Mapping[str, list[Cue]] = {}  # of a page or a sitemap
    redirect: str | None = None


def page_lesson(url: str, html: str, structure: bytes, links: Iterable[str]) -> Lesson:
    """`links` are the crawler's own, which include some that stand in no link element."""
    cues = link_cues(url, html)
    return Lesson(url, Outcome.STORED, structure, {link: cues.get(link, []) for link in links if link != url})


def lessons_of(results: Iterable[Result]) -> list[Lesson]:
    return [_lesson_of(result) for result in results]


def _lesson_of(result: Result) -> Lesson:
    url, reading = result.target.url, result.reading
    if reading:
        html = decode(result.body, content_type_of(result.headers))
        return page_lesson(url, html, reading.structure, reading.links)
    return Lesson(url, result.outcome, None, {found.url: [] for found in result.listed}, result.redirect)


def stored_lessons(workspace: Workspace) -> Iterator[Lesson]:
    """Redirects come before the pages, so that links to them count for their targets."""
    for visit in workspace.urls:
        if visit.outcome not in (Outcome.QUEUED, Outcome.STORED):
            yield Lesson(visit.url, visit.outcome, redirect=visit.redirect)
    structure = workspace.structure()
    for page, (_, links) in zip(workspace.pages(), workspace.links(), strict=True):
        yield page_lesson(page.url, workspace.html(page), structure[page.row].tobytes(), links)
