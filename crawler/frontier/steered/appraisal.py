"""What each cue promises a sample.

By Good and Turing's argument, the chance that a cue's next URL brings something new is about the share of
its visits so far whose find is still rare: a template, markup, or links that few other pages had. Finds stop
counting as they recur, so the estimate dies away by itself.
"""

from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array

from analysis.arrays import NOISE
from analysis.clustering.likeness import rare_markup
from analysis.page.vector_layout import LAYOUT, ROOT
from crawler.frontier.steered.cues import Family
from crawler.frontier.steered.guide import Pages, Scores
from crawler.frontier.steered.pool import Mask, Pool, State, seen_once

_ENOUGH_PAGES = 3  # of a template, for it to be known

# The finds granted to a cue before its first visit. The host's keep a sample going for a while after the
# last find, since a template may hide behind any page.
_GRANTED = {Family.HOST: 1.5, Family.SHAPE: 0.5, Family.POSITION: 0.3, Family.LIST: 0.03}
_PRIORS = np.array([_GRANTED.get(family, 0.12) for family in Family])
# What lesser finds count for, beside a page of a rare template.
_RARE_TOKEN, _ALL_RARE_TOKENS = 0.04, 0.3
_SOLE_CUE = np.array([{Family.SHAPE: 0.25, Family.POSITION: 0.05}.get(family, 0.0) for family in Family])
_SOLE_URL = 1 / 700
# A list of URLs that no other page shows may be the only way to a whole section.
_CLOSED_LIST, _CLOSED_LIST_URLS = 0.25, 6
_FRUITFUL_URLS = 3  # that no other page shows
# A few plain pages are clustered with a varied template. So a cue that many URLs have gets more visits.
_COMMON_SHARE, _COMMON_PAGES, _COMMON_CHANCE = 0.05, 15, 0.12
# After so many visits a cue is half as urgent: what it still finds is odd pages more than templates.
_TIRING_TRIALS = 100

_REFUSED_VISIT = 0.2  # of a trial: it says little of the URLs that no rule refuses
_MENU_SIGHTINGS = 30
_AMPLE_STAKE, _TOP_STAKE = 20, 25_000  # URLs
_NORM = 4


class Appraisal(NamedTuple):
    finds: Scores
    trials: Scores
    stakes: Scores  # URLs waiting
    doors: Mask

    def values(self, top_stake: int = _TOP_STAKE) -> Scores:
        """The chance of a find, times a slowly growing measure of how much could hide there."""
        return self.finds / (self.trials + 1) * np.cbrt(np.minimum(self.stakes, top_stake))

    def urgencies(self) -> Scores:
        """For ordering URLs, to which a small template counts as much as a large one.

        The power lets a URL's best cue outweigh the many middling ones that a popular page has.
        """
        return (self.values(_AMPLE_STAKE) / (1 + self.trials / _TIRING_TRIALS)) ** _NORM


def appraise(pool: Pool, table: csr_array, pages: Pages) -> Appraisal:
    states, cues = pool.rows["state"], pool.cues
    waiting = (states == State.WAITING) @ table
    visited = (states > State.CLOSED) | (states == State.OUT)
    trials = np.where(states == State.REFUSED, _REFUSED_VISIT, visited) @ table
    doors = _doors(pool, table)
    is_item = (cues["family"] == Family.LABEL) & (waiting > 0)
    # A menu's item or a pager has one URL, and may stand for a whole section.
    stakes = np.maximum(waiting, is_item * np.minimum(cues["sightings"], _MENU_SIGHTINGS))
    stakes = np.maximum(stakes, _AMPLE_STAKE * (doors & (waiting > 0)))
    rarity = _rarity(pool, pages)
    found = np.maximum(rarity, _credit_for_links(pool, rarity))
    # What a sitemap lists speaks for other sitemaps, not for the host's pages.
    finds = np.where(
        cues["family"] == Family.HOST, (found * (states != State.SITEMAP)) @ table, found @ table
    )
    return Appraisal(finds + _granted(pool, table, trials, waiting), trials, stakes, doors)


def _doors(pool: Pool, table: csr_array) -> Mask:
    """The link positions whose pages keep showing new URLs, as a pager's do."""
    rows = pool.rows
    sole = np.bincount(rows["source"][seen_once(rows)], minlength=len(pool.urls))
    fruitful, visits = (sole >= _FRUITFUL_URLS) @ table, (rows["state"] > State.CLOSED) @ table
    is_position = pool.cues["family"] == Family.POSITION
    return np.asarray(is_position & (fruitful >= _ENOUGH_PAGES) & (fruitful >= visits / 3))


def _granted(pool: Pool, table: csr_array, trials: Scores, waiting: Scores) -> Scores:
    """The finds that each cue is credited with beyond those that it made."""
    rows, families = pool.rows, pool.cues["family"]
    is_waiting, hosts = rows["state"] == State.WAITING, rows["host"]
    sole = (is_waiting & (rows["sightings"] == 1)) @ table
    is_closed = (families == Family.LIST) & (sole >= _CLOSED_LIST_URLS) & (trials == 0)
    granted = _PRIORS[families] + _CLOSED_LIST * is_closed * sole / np.maximum(waiting, 1)
    shares = (is_waiting / np.maximum(np.bincount(hosts, is_waiting), 1)[hosts]) @ table
    is_thin = (shares >= _COMMON_SHARE) & (waiting >= 2 * _COMMON_PAGES) & (trials < _COMMON_PAGES)
    return np.asarray(np.maximum(granted, is_thin * _COMMON_CHANCE * (trials + 1)))


def _rarity(pool: Pool, pages: Pages) -> Scores:
    """1 for a page whose template is not known yet. Rare markup hints at one that more pages would split off."""
    rarity = np.zeros(len(pool.urls))
    if len(pages.slots):
        sizes = np.bincount(pages.templates + 1)[pages.templates + 1]
        layout = _RARE_TOKEN * rare_markup(pages.bits, LAYOUT, _ENOUGH_PAGES)
        # A class on <body> often names the template, unless most pages have one of their own.
        named = rare_markup(pages.bits, ROOT, _ENOUGH_PAGES) > 0
        markup = np.maximum(np.minimum(layout, _ALL_RARE_TOKENS), named * max(0, 1 - 2 * named.mean()))
        rarity[pages.slots] = np.where((pages.templates == NOISE) | (sizes < _ENOUGH_PAGES), 1, markup)
    return rarity


def _credit_for_links(pool: Pool, rarity: Scores) -> Scores:
    """Up to 1 for a page that was the only way to some URLs, to some kinds of URL, or to a rare page."""
    credit = np.zeros(len(pool.urls))
    url_weights = _SOLE_URL + rarity / 2
    for columns, weights in (pool.cues, _SOLE_CUE[pool.cues["family"]]), (pool.rows, url_weights):
        sole = seen_once(columns)
        credit += np.bincount(columns["source"][sole], weights[sole], len(credit))
    return np.minimum(credit, 1)
