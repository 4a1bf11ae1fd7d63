"""`--render auto`: which pages go to the browser, and what their templates learn from it."""

import time
from collections import defaultdict
from collections.abc import Callable, Iterable
from typing import NamedTuple

from analysis.page.hooks import Hooks
from analysis.page.urls import host_of
from crawler.model.verdicts import Verdict

_LEAST_LIKENESS = 0.5  # of two frames, as the share of their structure bits that both have
# A template that does without a browser is checked on these visits, and then at a steady rate.
_CHECKED_VISITS = 1, 2, 16, 64
_CHECKED_EVERY = 200
# One that asks its site for data may get none for some pages, such as products without reviews.
_CHECKS_IF_IT_LOADS_DATA = 10
# Each change that is seen keeps a template in the browser for so many pages that do not change.
_CALM_FOR_A_CHANGE = 6
_MOST_CALM = 200
_MOST_URLS_KEPT = 100_000


class Decision(NamedTuple):
    template: int | None  # None if it is the first of its kind
    renders: bool
    is_trial: bool  # the next decisions depend on its result


class Verdicts:
    def __init__(self, earlier: Iterable[Verdict], save: Callable[[Verdict], None]) -> None:
        self._misjudged: list[str] = []
        self._save = save
        self._verdicts: dict[int, Verdict] = {}
        self._by_scripts: defaultdict[tuple[str, str], list[int]] = defaultdict(list)
        self._passed: defaultdict[int, list[str]] = defaultdict(list)
        self._urls_kept = 0
        for verdict in earlier:
            self._add(verdict)

    def decide(self, url: str, hooks: Hooks) -> Decision:
        verdict = self._verdict_for(url, hooks)
        if verdict is None and hooks.scripts:
            return Decision(None, renders=True, is_trial=True)
        verdict = verdict or self._found(url, hooks)
        if verdict.needs_browser:
            return Decision(verdict.number, renders=True, is_trial=False)
        if hooks.scripts and (_is_due(verdict) or not hooks.placeholders <= verdict.placeholders):
            return Decision(verdict.number, renders=True, is_trial=True)
        self._update(verdict._replace(visits=verdict.visits + 1))
        if hooks.scripts and self._urls_kept < _MOST_URLS_KEPT:
            self._passed[verdict.number].append(url)
            self._urls_kept += 1
        return Decision(verdict.number, renders=False, is_trial=False)

    def learn(self, decision: Decision, url: str, hooks: Hooks, added: str, *, loads_data: bool) -> None:
        """`added` says what the browser added to the page, and is empty if nothing."""
        verdict = self._found(url, hooks) if decision.template is None else self._verdicts[decision.template]
        if added and decision.is_trial and (unknown := hooks.placeholders - verdict.placeholders):
            verdict = self._found(url, hooks._replace(placeholders=unknown))  # which its look-alikes lack
        verdict = verdict._replace(
            visits=verdict.visits + 1,
            compared=verdict.compared + 1,
            loads_data=verdict.loads_data or loads_data,
            checked_at=time.time(),
        )
        if added:
            self._misjudged += self._passed.pop(verdict.number, ())
            shared = verdict.placeholders & hooks.placeholders
            verdict = verdict._replace(changed=verdict.changed + 1, calm=0, placeholders=shared)
            self._update(verdict._replace(needs_browser=True, example=url, reason=added))
        elif verdict.needs_browser and verdict.calm < _calm_needed(verdict):
            self._update(verdict._replace(calm=verdict.calm + 1))
        else:
            harmless = verdict.placeholders | hooks.placeholders
            self._update(verdict._replace(needs_browser=False, reason="", placeholders=harmless))

    def take_misjudged(self) -> list[str]:
        """The pages that went without a browser in this run, before their template was found to need one."""
        urls, self._misjudged = self._misjudged, []
        return urls

    def _verdict_for(self, url: str, hooks: Hooks) -> Verdict | None:
        """In doubt, one that needs a browser."""
        kin = (self._verdicts[number] for number in self._by_scripts[host_of(url), hooks.scripts])
        fitting = [
            (verdict.needs_browser, likeness, verdict)
            for verdict in kin
            if (likeness := _likeness(verdict.layout, hooks.layout)) >= _LEAST_LIKENESS
            and (verdict.placeholders <= hooks.placeholders or not verdict.needs_browser)
        ]
        return max(fitting)[2] if fitting else None

    def _found(self, url: str, hooks: Hooks) -> Verdict:
        return self._add(Verdict(len(self._verdicts) + 1, url, *hooks))

    def _add(self, verdict: Verdict) -> Verdict:
        self._verdicts[verdict.number] = verdict
        self._by_scripts[host_of(verdict.example), verdict.scripts].append(verdict.number)
        return verdict

    def _update(self, verdict: Verdict) -> None:
        self._verdicts[verdict.number] = verdict
        self._save(verdict)


def _is_due(verdict: Verdict) -> bool:
    visit = verdict.visits + 1
    is_unsure = verdict.loads_data and verdict.compared < _CHECKS_IF_IT_LOADS_DATA
    return is_unsure or visit in _CHECKED_VISITS or visit % _CHECKED_EVERY == 0


def _calm_needed(verdict: Verdict) -> int:
    return min(_MOST_CALM, _CALM_FOR_A_CHANGE * verdict.changed * (5 if verdict.loads_data else 1))


def _likeness(one: int, other: int) -> float:
    return (one & other).bit_count() / (one | other).bit_count() if one | other else 1.0
