"""What a guide sees of each visit, as it ends or from the workspace of a crawl that is resumed."""

from collections.abc import Iterable, Iterator, Mapping
from typing import NamedTuple

from analysis.clustering.wording import NO_WORDING, Wording, wording_of
from analysis.page import Page
from crawler.frontier.steered.cues import Cue, link_cues
from crawler.model.outcomes import Outcome
from crawler.model.visits import Visit
from crawler.storage.workspace import Workspace


class Observation(NamedTuple):
    url: str
    outcome: Outcome
    structure: bytes | None = None  # if it gave a page
    links: Mapping[str, list[Cue]] = {}  # of a page or a sitemap
    redirect: str | None = None
    wording: Wording = NO_WORDING


def _of_page(page: Page, structure: bytes, links: Iterable[str]) -> Observation:
    """`links` are the crawler's own, which include some that stand in no link element."""
    cues = link_cues(page)
    onward = {link: cues.get(link, []) for link in links if link != page.url}
    return Observation(page.url, Outcome.STORED, structure, onward, wording=wording_of(page))


def observations_of(visits: Iterable[Visit]) -> list[Observation]:
    return [_of_visit(visit) for visit in visits]


def _of_visit(visit: Visit) -> Observation:
    url, response = visit.target.url, visit.response
    if visit.copy:
        reading = visit.copy.reading
        return _of_page(Page(url, response.body, response.headers), reading.structure, reading.links)
    return Observation(url, visit.outcome, None, {found.url: [] for found in visit.listed}, response.redirect)


def stored_observations(workspace: Workspace) -> Iterator[Observation]:
    """Redirects come before the pages, so that links to them count for their targets."""
    for visit in workspace.urls:
        if visit.outcome not in (Outcome.QUEUED, Outcome.STORED):
            yield Observation(visit.url, visit.outcome, redirect=visit.redirect)
    structure = workspace.structure()
    for page, (_, links) in zip(workspace.pages(), workspace.links(), strict=True):
        yield _of_page(workspace.parsed(page), structure[page.row].tobytes(), links)
