"""From each line's chance to the lines that are kept. c/choice.c is the twin of `choose_in_python`."""

import numpy as np

from analysis.content.model import measures as m
from analysis.content.model.features import Evidence
from analysis.content.model.lexicon import FURNITURE, REMARKS, Sign
from analysis.content.model.measures import Mask, Measures, Values
from analysis.page import native

_FLOW = int(Sign.HEADING | Sign.PARAGRAPH | Sign.ITEM | Sign.TABLE | Sign.CODE | Sign.QUOTE)


def choose(evidence: Evidence, chances: Values) -> Mask:
    if native.ROUTINE is None:
        return choose_in_python(evidence, chances)
    return np.frombuffer(native.ROUTINE.choose_lines(evidence.packed(), chances), bool)


def choose_in_python(evidence: Evidence, chances: Values) -> Mask:
    measures = evidence.measures
    kept = _likeliest(np.where(_menus(measures, evidence.headline), 0.25 * chances, chances), measures.words)
    kept |= _rest_of_passages(measures, kept)
    if evidence.repeated is not None:
        _mend_edges(measures, np.frombuffer(evidence.repeated, bool), evidence.headline, kept)
    _keep_pictures(measures, kept)
    return kept


def _menus(measures: Measures, headline: int | None) -> Mask:
    """The lines of parts that the markup calls menus, and that are mostly links."""
    linked, words = measures.sums(np.array([measures.words * measures.link_share, measures.words]))
    named = (measures.parts[:, m.SIGNS] & int(Sign.MENU) > 0) & (2 * linked > words)
    menus = np.zeros(measures.count, bool)
    for start, end in zip(measures.start[named].tolist(), measures.end[named].tolist(), strict=True):
        if headline is None or not start <= headline < end:
            menus[start:end] = True
    return menus


def _likeliest(chances: Values, words: Values) -> Mask:
    """The lines that give the best expected F1, which are those whose chance is at least half of it.

    Lipton, Elkan and Naryanaswamy, "Optimal thresholding of classifiers to maximize F1 measure", 2014.
    """
    expected, least = chances * words, 0.0
    while True:
        likeliest: Mask = (chances >= least) & (words > 0)
        half = expected[likeliest].sum() / (words[likeliest].sum() + expected.sum() + 1e-6)
        if not half > least:
            return likeliest
        least = half


def _rest_of_passages(measures: Measures, kept: Mask) -> Mask:
    """Headings, paragraphs, items, cells and code among kept lines, unless something marks them as furniture."""
    kept_words, words = measures.sums(np.array([kept * measures.words, measures.words]))
    is_mostly_kept, holder = kept_words > 0.7 * words, measures.parent[: measures.count]
    for _ in range(2):  # from a cell to its row, its table and what holds that
        holder = np.where(is_mostly_kept[holder], holder, measures.parent[holder])
    own_signs, passed = measures.signs & ~measures.parts[holder, m.SIGNS_ABOVE], kept.cumsum()
    is_between = (passed > 0) & ((passed < passed[-1]) | (own_signs & int(Sign.CODE | Sign.TABLE) > 0))
    is_plain = (own_signs & (FURNITURE | REMARKS | int(Sign.FIGURE)) == 0) & (measures.link_share < 0.5)
    rest: Mask = is_mostly_kept[holder] & is_plain & measures.have(_FLOW) & is_between
    return rest


def _mend_edges(measures: Measures, repeated: Mask, headline: int | None, kept: Mask) -> None:
    """Bare labels that close every page go, and a title that is not marked as one stays."""
    is_label = repeated & (measures.prose == 0) & ~measures.have(_FLOW)
    kept[(kept & ~is_label).cumsum().argmax() + 1 :] = False
    if headline is None and (above := kept.argmax() - 1) >= 0:
        kept[above] = not (repeated[above] or measures.link_share[above] or measures.signs[above] & FURNITURE)


def _keep_pictures(measures: Measures, kept: Mask) -> None:
    """A picture goes with the text around it."""
    kept_words, words = measures.sums(np.array([kept * measures.words, measures.words]))
    pictures, signs = np.flatnonzero(measures.is_text == 0), measures.parts[:, m.SIGNS_ABOVE]
    holder = measures.parent[pictures]
    for _ in range(2):  # a figure's caption may have gone, or it may have none
        goes_on = (signs[holder] & int(Sign.FIGURE) > 0) | (words[holder] == 0)
        holder = np.where(goes_on, measures.parent[holder], holder)
    is_plain = signs[pictures] & ~signs[holder] & FURNITURE == 0
    kept[pictures] = (kept_words[holder] > 0.5 * words[holder]) & is_plain
