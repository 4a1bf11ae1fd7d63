"""Fields by example: of the ways to the values that the user gave, the one that holds up best on other pages."""

import difflib
import math
import re
from collections.abc import Mapping, Sequence
from statistics import fmean
from typing import NamedTuple

from analysis.errors import PagekinError
from analysis.fields.columns import measured
from analysis.fields.elements import SamplePage, letters_of
from analysis.fields.example_rules import Candidate, rules_to
from analysis.fields.names import name_of, slug
from analysis.fields.readings import Reading
from analysis.fields.rules import Field, Reader, Rule
from analysis.fields.scoring import Scorer

#: By the number of a page in the sample: a field's values there, which are none if the page lacks the field.
Wanted = Mapping[int, Sequence[str]]

_MOST_RULES = 3


class _Trial(NamedTuple):
    candidate: Candidate
    values: list[list[str]]  # for each page of the sample


class ExampleLearner:
    def __init__(self, pages: Sequence[SamplePage], readings: Sequence[Reading]) -> None:
        self._pages, self._readings = pages, readings
        self._readers = [page.reader for page in pages]
        self._titles = [letters_of(page.page.title) for page in pages]
        self._scorer = Scorer(pages, readings)

    def field(self, name: str, wanted: Wanted, *, as_list: bool) -> Field:
        """Raises PagekinError if a value is not on its page."""
        rules: list[Rule] = []
        many: bool | None = as_list
        for scope, values in wanted.items():
            # A second example needs a rule of its own only where the first one's fails.
            if values and not _same(_texts(self._readers[scope], Field(name, tuple(rules), many)), values):
                chosen = self._choose(name, wanted, scope)
                rules += [trial.candidate.rule for trial in chosen]
                many = many or (None if any(len(own) > 1 for t in chosen for own in t.values) else many)
        return measured(Field(name, tuple(dict.fromkeys(rules)), many), self._readers)

    def _choose(self, name: str, wanted: Wanted, scope: int) -> list[_Trial]:
        values = wanted[scope]
        ranked = self._ranked(name, wanted, scope, values)
        # A cut that works on this page alone is no way to several values.
        if ranked and (
            len(values) == 1 or not ranked[0].candidate.is_cut or fmean(map(bool, ranked[0].values)) > 0.3
        ):
            return _with_stand_ins(ranked)
        if len(values) == 1:
            raise PagekinError(_not_found(name, values[0], self._pages[scope]))
        # The values stand in several places, as the parts of an address may.
        return [trial for value in values for trial in self._choose(name, {scope: [value]}, scope)[:1]]

    def _ranked(self, name: str, wanted: Wanted, scope: int, values: Sequence[str]) -> list[_Trial]:
        trials = []
        for candidate in rules_to(values, self._pages[scope], scope, self._readings):
            found = [reader.texts(candidate.rule) for reader in self._readers]
            if _same(found[scope], values):
                trials.append(_Trial(candidate, found))
        return sorted(trials, key=lambda trial: -round(self._merit(name, trial, trials, wanted, values), 6))

    def _merit(
        self, name: str, trial: _Trial, all_trials: list[_Trial], wanted: Wanted, values: Sequence[str]
    ) -> float:
        reading, rule = trial.candidate.reading, trial.candidate.rule
        given = [value for own in wanted.values() for value in own]
        filled = [own for own in trial.values if own]
        # A page counts as far as its value resembles those given.
        merit = (
            3
            * sum(fmean(max(_resemblance(t, v) for v in given) for t in own[:5]) for own in filled)
            / len(trial.values)
        )
        merit += 4 * fmean(_same(trial.values[scope], own) for scope, own in wanted.items())
        # A value that its own page's <title> names is the page's subject, and so are those of the other pages.
        in_title = [
            bool(own) and letters_of(own[0]) in title
            for own, title in zip(trial.values, self._titles, strict=True)
        ]
        merit += fmean(in_title) * all(in_title[scope] for scope, own in wanted.items() if own)
        positions = rule.css.count(":nth") + rule.css.count(":last") + abs(rule.part) / 2
        merit += (0.15 if positions or trial.candidate.is_cut else 0.5) * (
            len({tuple(own) for own in filled}) > 1
        )
        others = [other for other in all_trials if other.candidate.reading is not reading]
        merit += 0.3 * max((_agreement(trial, other) for other in others), default=0)
        merit += 0.3 * ([text.strip() for text in values] in trial.values)
        merit -= (
            0.15 * min(positions, 4)
            + 0.35 * trial.candidate.is_cut
            + 0.2 * rule.css.endswith(("(title)", "(alt)"))
        )
        if reading:
            merit += 0.4 * bool(set(slug(name).split("_")) & set(name_of(reading).split("_")))
            merit += 0.25 * bool(reading.label and reading.slot) + 0.5 * self._scorer.prominence(reading)
        return merit


def _texts(reader: Reader, field: Field) -> list[str]:
    value = reader.value(field)
    return [value] if isinstance(value, str) else value or []


def _same(found: Sequence[str], wanted: Sequence[str]) -> bool:
    return {letters_of(text) or text for text in found} == {letters_of(text) or text for text in wanted}


def _agreement(one: _Trial, other: _Trial) -> float:
    return fmean(
        bool(own) and _same(own, theirs) for own, theirs in zip(one.values, other.values, strict=True)
    )


def _with_stand_ins(ranked: list[_Trial]) -> list[_Trial]:
    """The best, and for the pages where it finds nothing, others that agree with it wherever both find something."""
    chosen, known = ranked[:1], list(ranked[0].values)
    for trial in ranked[1:]:
        both = [_same(own, theirs) for own, theirs in zip(known, trial.values, strict=True) if own and theirs]
        gained = [theirs for own, theirs in zip(known, trial.values, strict=True) if theirs and not own]
        is_sure = (
            ":nth" not in trial.candidate.rule.css
            and len(both) > 2
            and all(both)
            and len({tuple(own) for own in known}) > 2
        )
        if gained and is_sure and len(chosen) < _MOST_RULES and all(len(own) <= 1 for own in known):
            chosen.append(trial)
            known = [own or theirs for own, theirs in zip(known, trial.values, strict=True)]
    return chosen


def _form(text: str) -> set[str]:
    """Its kinds of character, and which follows which."""
    kinds = re.sub(r"[^\W\d]+(?: [^\W\d]+)*", "a", re.sub(r"\d+(?:[.,]\d+)*", "0", text[:80]))
    return {*kinds, f"^{kinds[:1]}", f"{kinds[-1:]}$"}


def _resemblance(one: str, other: str) -> float:
    forms = _form(one), _form(other)
    sizes = sorted((len(one) + 5, len(other) + 5))
    return (
        0.3
        + 0.35 * len(forms[0] & forms[1]) / len(forms[0] | forms[1])
        + 0.35 * math.sqrt(sizes[0] / sizes[1])
    )


def _not_found(name: str, value: str, page: SamplePage) -> str:
    texts = {part for element in page.body.walk() for part in element.own_runs} | {page.page.title}
    texts |= {element.text for element in page.body.walk() if 1 < element.runs < 6}
    nearest = difflib.get_close_matches(
        value[:200], sorted({text[:200] for text in texts if text}), n=1, cutoff=0
    )
    hint = f"the nearest text there is {nearest[0]!r}" if nearest else "the page shows no text"
    return f"{name} = {value!r} is not on {page.page.url}: {hint}. Copy the value as the stored page has it."
