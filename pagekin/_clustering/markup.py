"""The markup that sets a cluster apart, and a CSS selector made from it."""

import re
from collections import defaultdict
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from analysis.arrays import Indices, Points
from analysis.structure_bits import BIT_WEIGHTS, Bits
from analysis.vector_layout import structure_bit
from crawler.structure import Token
from pagekin._clustering.results import Match

# A token is a selector as it stands, unless its name had digits folded or would need escaping.
_SELECTOR = re.compile(r"[a-z][a-z0-9]*(?:[.#]-?[A-Za-z_][A-Za-z_-]*)?(?:>[a-z][a-z0-9]*)?")
_MARKS = 5
_MOST_CONDITIONS = 3
_WORTH_A_CONDITION = 0.02


class Markup:
    """Sampled pages of clusters that are to be told apart, and the tokens that name their bits."""

    def __init__(self, bits: Bits, owners: Indices, weights: Points, tokens: Sequence[set[Token]]) -> None:
        """Each page has an owner (a position in `tokens`, or -1) and stands for `weights` pages."""
        self._owners, self._weights = owners, weights
        self._texts = [{text for _, text in own} for own in tokens]
        bits_of: dict[str, list[int]] = defaultdict(list)
        for token in sorted(set().union(*tokens)):
            bits_of[token[1]].append(structure_bit(*token))
        self._names = list(bits_of)
        self._column = {name: column for column, name in enumerate(self._names)}
        self._pages = np.unpackbits(bits, axis=1, bitorder="little").T.astype(bool)
        # A class is in another part where it comes later in its attribute, but a selector finds it anywhere.
        self._bits_of = list(bits_of.values())
        self._strength = np.array([BIT_WEIGHTS[own].max() for own in self._bits_of])
        self._named = np.array([not name.replace(">", "").isalnum() for name in self._names])

    def marks(self, owner: int) -> dict[str, float]:
        """The most telling tokens first, scored 1 if all the cluster's pages have one and no others do."""
        columns = self._columns_of([owner])
        has, inside = self._has(columns), self._owners == owner
        # As for names, clusters count by the root of their size.
        votes = np.sqrt(self._weights / np.bincount(self._owners + 1)[self._owners + 1])
        scores = (
            has[:, inside].mean(axis=1) * (has[:, inside] @ votes[inside]) / np.maximum(has @ votes, 1e-9)
        )
        order = np.argsort(-(scores.round(2) ** 3) * self._plainness(columns), kind="stable")[:_MARKS]
        return {
            self._names[columns[at]]: float(scores[at]) for at in order if scores[at] >= scores[order[0]] / 2
        }

    def selector(self, owner: int) -> Match | None:
        """A few tokens that a page must have or lack, chosen one by one for the best F-measure."""
        inside = self._owners == owner
        wanted = self._columns_of([owner], selectors_only=True)
        rivals = [other for other in range(len(self._texts)) if other != owner][:50]
        unwanted = self._columns_of(rivals, selectors_only=True)
        columns = np.concatenate([wanted, unwanted])
        holds = np.concatenate([self._has(wanted), ~self._has(unwanted)])
        matched, best = np.ones(len(inside), bool), 0.0
        conditions: list[str] = []
        while len(wanted) and len(conditions) < _MOST_CONDITIONS and best < 1 - _WORTH_A_CONDITION:
            trials = (holds if conditions else holds[: len(wanted)]) & matched
            right = trials[:, inside] @ self._weights[inside]
            scores = 2 * right / (trials @ self._weights + self._weights[inside].sum())
            at = int((scores * (1 + 0.01 * self._plainness(columns[: len(trials)]))).argmax())
            if conditions and scores[at] < best + _WORTH_A_CONDITION:
                break
            matched, best = trials[at], scores[at]
            condition = f":has({self._names[columns[at]].replace('>', ' > ')})"
            conditions.append(condition if at < len(wanted) else f":not({condition})")
        if not conditions:
            return None
        found = self._weights[matched & inside].sum()
        precision, coverage = found / self._weights[matched].sum(), found / self._weights[inside].sum()
        return Match(_selector_text(conditions), float(precision), float(coverage))

    def _columns_of(self, owners: Sequence[int], *, selectors_only: bool = False) -> Indices:
        names = set().union(*(self._texts[owner] for owner in owners))
        usable = filter(_SELECTOR.fullmatch, names) if selectors_only else names
        return np.array(sorted(self._column[name] for name in usable), np.int64)

    def _has(self, columns: Indices) -> NDArray[np.bool_]:
        has = self._pages[[self._bits_of[column][0] for column in columns]]
        for at, column in enumerate(columns):
            for bit in self._bits_of[column][1:]:
                has[at] |= self._pages[bit]
        return has

    def _plainness(self, columns: Indices) -> Points:
        """People know a template by the names of its layout, sooner than by `div>p`."""
        plainness: Points = self._strength[columns] * np.where(self._named[columns], 1, 0.4)
        return plainness


def _selector_text(conditions: list[str]) -> str:
    # `html:has(...)` cannot see the root's own class or children, which are tests on the root itself.
    if len(conditions) == 1:
        return conditions[0].removeprefix(":has(").removesuffix(")")
    text = re.sub(r":has\(html > ", ":has(> ", "".join(conditions))
    return "html" + re.sub(r":has\(html([.#][\w-]+)\)", r"\1", text)
