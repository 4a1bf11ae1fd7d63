"""The markup that sets a cluster apart, and a CSS selector made from it."""

import re
from collections import defaultdict
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from analysis.arrays import Indices, Points
from analysis.clustering.structure_bits import BIT_WEIGHTS, PART_WEIGHTS, Bits
from analysis.page import Page
from analysis.page.structure import Token
from analysis.page.vector_layout import structure_bit

# A token is a selector as it stands, unless its name had digits folded or would need escaping.
_SELECTOR = re.compile(r"[a-z][a-z0-9]*(?:[.#]-?[A-Za-z_][A-Za-z_-]*)?(?:>[a-z][a-z0-9]*)?")
_PARTS = len(PART_WEIGHTS)
_MARKS = 5
_MOST_CONDITIONS = 3
_WORTH_A_CONDITION = 0.02


class Condition(NamedTuple):
    token: str
    bits: Indices  # any of them stands for the token
    is_wanted: bool


@dataclass(frozen=True)
class Selector:
    conditions: list[Condition]
    #: The F-measure that the structure bits promise.
    promise: float

    @cached_property
    def text(self) -> str:
        tokens = [condition.token.replace(">", " > ") for condition in self.conditions]
        if len(tokens) == 1:
            return tokens[0]
        pairs = zip(tokens, self.conditions, strict=True)
        text = "".join(f":has({token})" if c.is_wanted else f":not(:has({token}))" for token, c in pairs)
        # `html:has(...)` cannot see the root's own class or children, which are tests on the root itself.
        return "html" + re.sub(r":has\(html([.#][\w-]+)\)", r"\1", text.replace(":has(html > ", ":has(> "))

    @cached_property
    def _needs(self) -> list[str]:
        """Tokens that any matching page has. An id makes none beside a class, nor does a parent's later class."""
        wanted = [c.token for c in self.conditions if c.is_wanted and "#" not in c.token]
        return [token.partition(">")[0] if "." in token else token for token in wanted]

    def matches(self, page: Page, tokens: set[str]) -> bool:
        """Looking among the texts of the page's tokens first saves most walks of the tree."""
        return tokens.issuperset(self._needs) and page.tree.css_first(self.text) is not None

    def predicted(self, bits: Bits) -> NDArray[np.bool_]:
        has = ((bits[:, c.bits // 8] >> c.bits % 8 & 1).any(axis=1) == c.is_wanted for c in self.conditions)
        return np.asarray(np.all(list(has), axis=0))


class Markup:
    """Sampled pages of clusters that are to be told apart, and the tokens that name their bits."""

    def __init__(self, bits: Bits, owners: Indices, weights: Points, tokens: Sequence[set[Token]]) -> None:
        """Each page has an owner (a position in `tokens`, or -1) and stands for `weights` pages."""
        self._owners, self._weights = owners, weights
        bits_of: dict[str, list[int]] = defaultdict(list)
        for token in sorted(set().union(*tokens)):
            bits_of[token[1]].append(structure_bit(*token))
        self._names = list(bits_of)
        column = {name: column for column, name in enumerate(self._names)}
        self._columns = [np.unique(np.array([column[text] for _, text in own], np.int64)) for own in tokens]
        self._pages = np.ascontiguousarray(np.unpackbits(bits, axis=1, bitorder="little").T, bool)
        # A class is in another part where it comes later in its attribute, but a selector finds it anywhere.
        padded = [(own * _PARTS)[:_PARTS] for own in bits_of.values()]
        self._bits_of = np.array(padded, np.int64).reshape(-1, _PARTS)
        self._strength = BIT_WEIGHTS[self._bits_of].max(axis=1)
        self._is_selector = np.array([bool(_SELECTOR.fullmatch(name)) for name in self._names], bool)
        self._named = np.array([not name.replace(">", "").isalnum() for name in self._names])

    def marks(self, owner: int) -> dict[str, float]:
        """The most telling tokens first, scored 1 if all the cluster's pages have one and no others do."""
        columns = self._columns[owner]
        has, inside = self._has(columns, self._pages), self._owners == owner
        # As for names, clusters count by the root of their size.
        votes = np.sqrt(self._weights / np.bincount(self._owners + 1)[self._owners + 1])
        scores = (
            has[:, inside].mean(axis=1) * (has[:, inside] @ votes[inside]) / np.maximum(has @ votes, 1e-9)
        )
        order = np.argsort(-(scores.round(2) ** 3) * self._plainness(columns), kind="stable")[:_MARKS]
        return {
            self._names[columns[at]]: float(scores[at]) for at in order if scores[at] >= scores[order[0]] / 2
        }

    def selector(self, owner: int, shunned: Collection[str] = ()) -> Selector | None:
        """A few tokens that a page must have or lack, chosen one by one for the best F-measure."""
        inside = self._owners == owner
        wanted = columns = self._selectors_of([owner], shunned)
        holds, matched = self._has(wanted, self._pages), np.arange(len(inside))
        size, best = self._weights[inside].sum(), 0.0
        conditions: list[Condition] = []
        while len(wanted) and len(conditions) < _MOST_CONDITIONS and best < 1 - _WORTH_A_CONDITION:
            # The rivals have many tokens, so those wait until few pages are left to try them on.
            if len(conditions) == 1:
                rivals = [other for other in range(len(self._columns)) if other != owner][:50]
                unwanted = self._selectors_of(rivals, shunned)
                columns = np.concatenate([wanted, unwanted])
                holds = np.concatenate([holds, ~self._has(unwanted, self._pages.take(matched, axis=1))])
            weights, own = self._weights[matched], inside[matched]
            scores = 2 * (holds[:, own] @ weights[own]) / (holds @ weights + size)
            at = int((scores * (1 + 0.01 * self._plainness(columns))).argmax())
            if conditions and scores[at] < best + _WORTH_A_CONDITION:
                break
            holds, matched, best = holds[:, holds[at]], matched[holds[at]], scores[at]
            conditions.append(
                Condition(self._names[columns[at]], self._bits_of[columns[at]], at < len(wanted))
            )
        return Selector(conditions, float(best)) if conditions else None

    def _selectors_of(self, owners: Sequence[int], shunned: Collection[str]) -> Indices:
        used = np.zeros(len(self._names), bool)
        for owner in owners:
            used[self._columns[owner]] = True
        used[[self._names.index(token) for token in shunned]] = False
        return np.flatnonzero(used & self._is_selector)

    def _has(self, columns: Indices, pages: NDArray[np.bool_]) -> NDArray[np.bool_]:
        """`pages` has a row for each bit."""
        return np.asarray(pages[self._bits_of[columns].T].any(axis=0))

    def _plainness(self, columns: Indices) -> Points:
        """People know a template by the names of its layout, sooner than by `div>p`."""
        plainness: Points = self._strength[columns] * np.where(self._named[columns], 1, 0.4)
        return plainness
