"""Pick out a page's own text.

A trained model gives each line a chance, and the likeliest lines are taken. What is taken is then made whole:
the headline stays, a passage keeps all its blocks, and readers' comments stay or go together.
"""

import re
from typing import NamedTuple

import numpy as np

from analysis.content.boilerplate import Boilerplate
from analysis.content.headline import headline_of
from analysis.content.model import measures as m
from analysis.content.model.choice import choose
from analysis.content.model.features import Evidence
from analysis.content.model.lexicon import FURNITURE, REMARKS, Lexicon, Sign
from analysis.content.model.measures import Mask, Measures, Values, measure
from analysis.content.model.trained import Model, shipped_model
from analysis.content.threads import find_furniture
from analysis.page import Page
from analysis.page.page import PagePart

_FORUM_ADDRESS = re.compile(r"forum|thread|topic|discuss|question|communit|/r/|item\?id=", re.IGNORECASE)
_COMMENT = int(Sign.COMMENT)
_BESIDE_A_REPLY = int(Sign.BYLINE | Sign.SIDE | Sign.FOOTER | Sign.MENU | Sign.OVERLAY | Sign.RELATED)


class Selection(NamedTuple):
    kept: Mask  # for each line, whether it is main text or a picture in it
    headline: int | None
    measures: Measures | None  # None if there was nothing to judge


def main_lines(page: Page, boilerplate: Boilerplate) -> list[str]:
    """The page's lines, with an empty one in place of each that is not its own."""
    kept = select(page, boilerplate).kept.tolist()
    return [line if is_kept else "" for line, is_kept in zip(page.layout.lines, kept, strict=True)]


def select(page: Page, boilerplate: Boilerplate, model: Model | None = None) -> Selection:
    return select_each([(page, boilerplate)], model)[0]


def select_each(pages: list[tuple[Page, Boilerplate]], model: Model | None = None) -> list[Selection]:
    """The compiled steps are each taken for all the pages at once, so that threads seldom wait for the GIL."""
    model = model or shipped_model()
    Page.read_together((page for page, _ in pages), (PagePart.MARKUP, PagePart.LAYOUT))
    selections = [Selection(np.ones(len(page.layout.lines), bool), None, None) for page, _ in pages]
    worded = [at for at, (page, _) in enumerate(pages) if page.layout.lines and not page.is_pdf]
    framed = {}
    for at, measures in zip(
        worded, measure([pages[at][0].layout for at in worded], model.lexicon), strict=True
    ):
        evidence = _evidence(*pages[at], measures)
        selections[at] = Selection(selections[at].kept, evidence.headline, measures)
        # With none of these, nothing could be a site's frame.
        if (
            evidence.repeated
            or measures.all_signs & (FURNITURE | REMARKS)
            or measures.lines[:, m.LINKED].any()
        ):
            framed[at] = evidence
    for (at, evidence), chances in zip(framed.items(), model.chances([*framed.values()]), strict=True):
        selections[at] = _selection(*pages[at], evidence, chances)
    return selections


def _selection(page: Page, boilerplate: Boilerplate, evidence: Evidence, chances: Values) -> Selection:
    measures, headline = evidence.measures, evidence.headline
    if measures.all_signs & _COMMENT:
        _settle_comments(page, evidence, chances)
    kept = choose(evidence, chances)
    _apply_site_marks(page, boilerplate, evidence, kept)
    if headline is not None:
        kept[headline] = True
        for _, _, start, end in page.headings:
            if start <= headline < end:
                kept[start:end] = True
    return Selection(kept if np.count_nonzero(kept) else ~kept, headline, measures)


def evidence_on(page: Page, boilerplate: Boilerplate, lexicon: Lexicon) -> Evidence:
    return _evidence(page, boilerplate, *measure([page.layout], lexicon))


def _evidence(page: Page, boilerplate: Boilerplate, measures: Measures) -> Evidence:
    headline = headline_of(page, boilerplate.repeated)
    repeated = bytes(
        map(boilerplate.repeated.__contains__, page.layout.lines if boilerplate.repeated else ())
    )
    if 1 not in repeated:
        return Evidence(measures, headline, page.is_article, None)
    # Near-identical pages share even their headline and their prose, and are better judged alone.
    if headline is None and 5 * measures.words[~np.frombuffer(repeated, bool)].sum() <= measures.prose.sum():
        return Evidence(measures, headline_of(page), page.is_article, None)
    return Evidence(measures, headline, page.is_article, repeated)


def _settle_comments(page: Page, evidence: Evidence, chances: Values) -> None:
    """What the markup calls comments goes if it follows an article, and stays if it is the bulk of a thread."""
    measures = evidence.measures
    named, prose = measures.have(_COMMENT), measures.prose
    if evidence.headline is not None and named[evidence.headline]:
        return
    if not len(said := (named * prose).nonzero()[0]):
        chances[named & (chances < 0.5)] = 0
        return
    outside = prose * (chances > 0.5) * ~named
    if _is_a_thread(page):
        if prose[said].sum() > outside.sum():
            replies = said[~measures.have(_BESIDE_A_REPLY)[said]]
            chances[replies] = np.maximum(chances[replies], 0.6)
    elif outside[: said[0]].sum() > 2 * outside[said[0] : said[-1]].sum():
        chances[named] = 0


def _is_a_thread(page: Page) -> bool:
    """Some forums call their threads articles in Open Graph, but not in schema.org's terms."""
    if b"DiscussionForumPosting" in page.markup or b"QAPage" in page.markup:
        return True
    return not page.is_article and bool(
        _FORUM_ADDRESS.search(page.url) or b"forum" in page.layout.packed.names.lower()
    )


def _apply_site_marks(page: Page, boilerplate: Boilerplate, evidence: Evidence, kept: Mask) -> None:
    """What a thread's posts say stays. What the site puts around each goes, as do the buttons of every page."""
    measures = evidence.measures
    stamps, furniture = find_furniture(page.layout, boilerplate.marks)
    if stamps:
        thread, lines = slice(stamps[0], None), measures.parts[: measures.count]
        places, parents = lines[thread, m.PLACE], lines[:, m.PARENT]
        kept[thread] |= np.isin(places, places[(kept & (measures.prose > 0))[thread]])
        is_in_post = np.isin(parents, parents[stamps]) & (parents != measures.count)
        kept |= is_in_post & (lines[:, m.SIGNS] & int(Sign.PARAGRAPH) > 0)
        kept[furniture] = False
    if boilerplate.controls:
        suspects = kept if evidence.repeated is None else kept & np.frombuffer(evidence.repeated, bool)
        for line in suspects.nonzero()[0].tolist():
            if page.layout.lines[line] in boilerplate.controls and not measures.signs[line] & int(
                Sign.HEADING
            ):
                kept[line] = False
