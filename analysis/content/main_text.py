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
from analysis.content.model.features import Features, Mask
from analysis.content.model.forest import Floats
from analysis.content.model.lexicon import Lexicon, Sign
from analysis.content.model.trained import Model, shipped_model
from analysis.content.threads import find_furniture
from analysis.page import Page

REMARKS = int(Sign.COMMENT | Sign.REVIEW)
FURNITURE = int(
    Sign.CONTROL | Sign.FORM | Sign.MENU | Sign.HEADER | Sign.FOOTER | Sign.SIDE | Sign.RELATED | Sign.BYLINE
    | Sign.OVERLAY | Sign.PROMOTION
)  # fmt: skip
_FLOW = int(Sign.HEADING | Sign.PARAGRAPH | Sign.ITEM | Sign.TABLE | Sign.CODE | Sign.QUOTE)
_MENU_DOUBT = 0.25
_FORUM_ADDRESS = re.compile(r"forum|thread|topic|discuss|question|communit|/r/|item\?id=", re.IGNORECASE)
_FORUM_NAME = re.compile(r"forum|question", re.IGNORECASE)


class Selection(NamedTuple):
    kept: Mask  # for each line, whether it is main text or a picture in it
    headline: int | None
    features: Features | None  # None if there was nothing to judge


def main_lines(page: Page, boilerplate: Boilerplate) -> list[str]:
    """The page's lines, with an empty one in place of each that is not its own."""
    kept = select(page, boilerplate).kept.tolist()
    return [line if is_kept else "" for line, is_kept in zip(page.layout.lines, kept, strict=True)]


def select(page: Page, boilerplate: Boilerplate, model: Model | None = None) -> Selection:
    lines, model = page.layout.lines, model or shipped_model()
    if not lines or page.is_pdf:
        return Selection(np.ones(len(lines), bool), None, None)
    features, headline, repeated = evidence_on(page, boilerplate, model.lexicon)
    signs = features.parts[: len(lines), m.SIGNS_ABOVE]
    if repeated is None and not features.link_share.any() and not (signs & (FURNITURE | REMARKS)).any():
        return Selection(
            np.ones(len(lines), bool), headline, features
        )  # nothing here could be a site's frame
    chances = model.chances(features, repeated)
    chances[_comments(page, features, chances, headline)] = 0
    chances[_menus(features, headline)] *= _MENU_DOUBT
    kept = _likeliest(chances, features.words)
    kept |= _rest_of_passages(features, kept)
    if repeated is not None:  # bare labels that close every page
        is_label = repeated & (features.prose == 0) & (signs & _FLOW == 0)
        kept[(kept & ~is_label).cumsum().argmax() + 1 :] = False
    _apply_site_marks(page, boilerplate, features, kept)
    if headline is not None:
        kept[headline] = True
        for heading in page.headings:
            kept[heading.start : heading.end] |= heading.start <= headline < heading.end
    elif repeated is not None and (above := kept.argmax() - 1) >= 0:  # a title that is not marked as one
        kept[above] = not (repeated[above] or features.link_share[above] or signs[above] & FURNITURE)
    _keep_pictures(page, features, kept)
    return Selection(kept if kept.any() else ~kept, headline, features)


def evidence_on(
    page: Page, boilerplate: Boilerplate, lexicon: Lexicon
) -> tuple[Features, int | None, Mask | None]:
    """Also the headline, and which lines the template repeats, unless the page is better judged alone."""
    lines, headline = page.layout.lines, headline_of(page, boilerplate.repeated)
    features = Features(page.layout, lexicon, headline, is_article=page.is_article)
    if boilerplate.repeated.isdisjoint(lines):
        return features, headline, None
    repeated = np.fromiter(map(boilerplate.repeated.__contains__, lines), bool, len(lines))
    # Near-identical pages share even their headline and their prose.
    if headline is None and 5 * features.words[~repeated].sum() <= features.prose.sum():
        return evidence_on(page, Boilerplate(), lexicon)
    return features, headline, repeated


def _likeliest(chances: Floats, words: Floats) -> Mask:
    """The lines that give the best expected F1, which are those whose chance is at least half of it."""
    order = np.argsort(-chances)
    expected = (chances * words)[order].cumsum()
    scores = 2 * expected / (words[order].cumsum() + expected[-1] + 1e-6)
    likeliest: Mask = (chances >= scores.max() / 2) & (words > 0)
    return likeliest


def _comments(page: Page, features: Features, chances: Floats, headline: int | None) -> Mask:
    """The lines that the markup calls comments, if they follow an article and are not a forum's replies."""
    named: Mask = features.parts[: features.count, m.SIGNS_ABOVE] & int(Sign.COMMENT) > 0
    if not named.any() or (headline is not None and named[headline]):
        return np.zeros_like(named)
    likely = features.prose * (chances > 0.5)
    said = (named * features.prose).nonzero()[0]
    if not len(said):
        return named & (chances < 0.5)
    outside = likely * ~named
    follows_article = outside[: said[0]].sum() > 2 * outside[said[0] : said[-1]].sum()
    is_forum = _FORUM_ADDRESS.search(page.url) or _FORUM_NAME.search(" ".join(page.layout.names))
    return named & (follows_article and (page.is_article or not is_forum))


def _menus(features: Features, headline: int | None) -> Mask:
    """The lines of parts that the markup calls menus, and that are mostly links."""
    named = (features.parts[:, m.SIGNS] & int(Sign.MENU)).nonzero()[0]
    words = features.sums(np.array([features.words * features.link_share, features.words]))[:, named]
    named = named[2 * words[0] > words[1]]
    menus = np.zeros(features.count, bool)
    for start, end in zip(features.start[named].tolist(), features.end[named].tolist(), strict=True):
        if headline is None or not start <= headline < end:
            menus[start:end] = True
    return menus


def _rest_of_passages(features: Features, kept: Mask) -> Mask:
    """Headings, paragraphs, items, cells and code among kept lines, unless something marks them as furniture."""
    count, parent, signs = features.count, features.parent, features.parts[:, m.SIGNS_ABOVE]
    shares = features.sums(np.array([kept * features.words, features.words]))
    is_mostly_kept = shares[0] > 0.7 * shares[1]
    holder = parent[:count]
    for _ in range(2):  # from a cell to its row, its table and what holds that
        holder = np.where(is_mostly_kept[holder], holder, parent[holder])
    own_signs, passed = signs[:count] & ~signs[holder], kept.cumsum()
    is_between = (passed > 0) & ((passed < passed[-1]) | (own_signs & int(Sign.CODE | Sign.TABLE) > 0))
    is_plain = (own_signs & (FURNITURE | REMARKS | int(Sign.FIGURE)) == 0) & (features.link_share < 0.5)
    rest: Mask = is_mostly_kept[holder] & is_plain & (signs[:count] & _FLOW > 0) & is_between
    return rest


def _apply_site_marks(page: Page, boilerplate: Boilerplate, features: Features, kept: Mask) -> None:
    """What a thread's posts say stays. What the site puts around each goes, as do the buttons of every page."""
    lines, places = page.layout.lines, features.parts[: features.count, m.PLACE]
    stamps, furniture = find_furniture(page.layout, boilerplate.marks)
    if stamps:
        thread = slice(stamps[0], None)
        kept[thread] |= np.isin(places[thread], places[thread][(kept & (features.prose > 0))[thread]])
        in_post = np.isin(features.parent[: features.count], features.parent[stamps])
        in_post &= features.parent[: features.count] != features.count
        kept |= in_post & (features.parts[: features.count, m.SIGNS] & int(Sign.PARAGRAPH) > 0)
        kept[furniture] = False
    if not boilerplate.controls.isdisjoint(lines):
        titles = {heading.start for heading in page.headings}
        kept[[n for n, line in enumerate(lines) if line in boilerplate.controls and n not in titles]] = False


def _keep_pictures(page: Page, features: Features, kept: Mask) -> None:
    """A picture goes with the text around it."""
    if pictures := page.layout.pictures:
        words = features.sums(np.array([kept * features.words, features.words]))
        holder = features.parent[pictures]
        for _ in range(2):  # a figure's caption may have gone, or it may have none
            is_figure = features.parts[holder, m.SIGNS_ABOVE] & int(Sign.FIGURE) > 0
            holder = np.where(is_figure | (words[1, holder] == 0), features.parent[holder], holder)
        own_signs = features.parts[pictures, m.SIGNS_ABOVE] & ~features.parts[holder, m.SIGNS_ABOVE]
        kept[pictures] = (words[0, holder] > 0.5 * words[1, holder]) & (own_signs & FURNITURE == 0)
