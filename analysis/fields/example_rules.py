"""The rules that may lead to an example's values on its page."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import reduce
from typing import NamedTuple

from analysis.fields.elements import Element, SamplePage, letters_of
from analysis.fields.readings import Reading
from analysis.fields.rules import Rule, text_of
from analysis.fields.selector_writing import joined
from analysis.fields.selectors import quoted
from analysis.fields.slots import Slot
from analysis.fields.value_types import is_address
from analysis.page.parsing import Node

_MOST_READINGS = 25
_SEPARATORS = ("\n", ",", "|", "/", ";", " - ", "·", "•", " and ", " ")


class Candidate(NamedTuple):
    rule: Rule
    reading: Reading | None
    is_cut: bool = False  # by the words around the example, which other pages may not share


def rules_to(
    values: Sequence[str], page: SamplePage, scope: int, readings: Sequence[Reading]
) -> Iterator[Candidate]:
    """Some of them lead elsewhere: the caller tries each."""
    keys = [letters_of(value) or value for value in values]
    holding = []
    for reading in readings:
        texts = [letters_of(text) or text for text in reading.values.get(scope, ())]
        if all(any(key in text for text in texts) for key in keys):
            holding.append(
                (min(len(text) for text in texts if keys[0] in text), len(texts) > len(keys), reading)
            )
    holding.sort(key=lambda found: found[:2])
    seen = set()
    for *_, reading in holding[:_MOST_READINGS]:
        for candidate in _rules_from(reading, values, scope):
            if candidate.rule not in seen:
                seen.add(candidate.rule)
                yield candidate
    if len(values) == 1:
        yield from _by_place(values[0], page)


def _rules_from(reading: Reading, values: Sequence[str], scope: int) -> Iterator[Candidate]:
    rule, texts = reading.rule, reading.values[scope]
    yield Candidate(rule, reading)
    if len(values) > 1:
        for text in texts[:1] if not rule.split else ():
            yield from (Candidate(replace(rule, split=mark), reading) for mark in _SEPARATORS if mark in text)
            for cut in _cuts(rule, text, values[0], values[-1]):
                yield from (
                    Candidate(replace(cut, split=mark), reading, True) for mark in _SEPARATORS if mark in text
                )
        return
    key = letters_of(values[0]) or values[0]
    at, text = min(
        ((at, t) for at, t in enumerate(texts) if key in (letters_of(t) or t)), key=lambda own: len(own[1])
    )
    rules = [rule]
    if len(texts) > 1:
        rules = [replace(rule, part=part) for part in (at + 1, at - len(texts))] if rule.split else []
        rules += [replace(rule, css=css + reading.ending) for css in _pinned(reading, scope, key)]
    for own in rules:
        yield Candidate(own, reading)
        if letters_of(text) != key:
            yield from (
                Candidate(cut, reading, is_cut=True) for cut in _cuts(own, text, values[0], values[0])
            )


def _pinned(reading: Reading, scope: int, key: str) -> Iterator[str]:
    """The slot's selector, held to the one item of each list on the way that has the value."""
    members = [member for member in reading.slot.members if member.scope == scope] if reading.slot else []
    holder = next(
        (member for member in members if key in letters_of(member.text + (member.node.html or "")[:500])),
        None,
    )
    if not reading.slot or not holder:
        return
    chain = [reading.slot]
    while chain[0].parent:
        chain.insert(0, chain[0].parent)
    around = {holder, *holder.ancestors()}

    def step(slot: Slot, from_end: bool) -> str:
        item: Element | None = next((member for member in slot.members if member in around), None)
        if not item or not (slot.is_list or (slot is reading.slot and not any(own.is_list for own in chain))):
            return slot.step
        return slot.step + (":last-of-type" if from_end else f":nth-of-type({item.position})")

    for from_end in (False, True):
        yield reduce(joined, (step(slot, from_end) for slot in chain))


def _cuts(rule: Rule, text: str, first: str, last: str) -> Iterator[Rule]:
    """By a separator, or by the one to three words or marks on either side."""
    start, end = _find(first, text), _find(last, text)
    if not start or not end or rule.split:
        return
    for mark in _SEPARATORS if first == last else ():
        parts = [letters_of(part) for part in text.split(mark)]
        if len(parts) > 1 and letters_of(first) in parts:
            at = parts.index(letters_of(first))
            yield from (replace(rule, split=mark, part=part) for part in (at + 1, at - len(parts)))
    ahead, behind = text[: start.start()].rstrip(), text[end.end() :]
    starts = [found.start() for found in re.finditer(r"\w+|\S", ahead)][::-1][:3]
    ends = [found.end() for found in re.finditer(r"\w+|\S|\n", behind)][:2]
    for after in [ahead[at:] for at in starts if "\n" not in ahead[at:]] or [rule.after]:
        for before in [(behind[:at], *rule.before) for at in ends] or [rule.before]:
            yield replace(rule, after=after, before=before)


def _find(value: str, text: str) -> re.Match[str] | None:
    """As given and as whole words if it can be, else whatever the case, spaces and punctuation."""
    exact = re.escape(value.strip())
    loose = r"[\W_]*".join(map(re.escape, re.findall(r"[^\W_]", value))) or exact
    patterns = (rf"(?<!\w){exact}(?!\w)", rf"(?i)(?<!\w){loose}(?!\w)", exact)
    return next(filter(None, (re.search(pattern, text) for pattern in patterns)), None)


def _by_place(value: str, page: SamplePage) -> Iterator[Candidate]:
    """For what no slot reads: a menu's entry, a chosen option, any attribute."""
    key, found = letters_of(value) or value, 0
    for node in page.page.css("meta, link, body *:not(script, style)"):
        for name, text in node.attributes.items():
            is_value = text and name not in ("class", "style") and re.fullmatch(r"[a-z-]+", name)
            if is_value and (
                text == value or (is_address(value) and page.reader.attribute(node, name) == value)
            ):
                found += 1
                yield Candidate(Rule(f"{_place_of(node)}::attr({name})"), None)
        if key in letters_of(node.text(deep=False)) or (
            node.child and len(own := node.text()) < 400 and key == letters_of(own)
        ):
            found += 1
            rule = Rule(_place_of(node))
            yield Candidate(rule, None)
            yield from (Candidate(cut, None, is_cut=True) for cut in _cuts(rule, text_of(node), value, value))
        if found > 3:
            return


def _place_of(node: Node) -> str:
    """From the nearest id or name, step by step."""
    steps: list[str] = []
    while node.parent and node.parent.is_element_node:
        attributes = node.attributes
        if key := next(
            (
                key
                for key in ("id", "name", "property")
                if re.fullmatch(r"[\w:.-]*[a-z]", attributes.get(key) or "")
            ),
            None,
        ):
            return " > ".join([f"{node.tag}[{key}={quoted(attributes[key] or '')}]", *steps])
        position = 1 + [own.mem_id for own in node.parent.iter() if own.tag == node.tag].index(node.mem_id)
        is_chosen = node.tag == "option" and "selected" in attributes
        tag = node.tag if re.fullmatch(r"[a-z][a-z0-9-]*", node.tag or "") else "*"
        steps.insert(0, "option[selected]" if is_chosen else f"{tag}:nth-of-type({position})")
        node = node.parent
    return " > ".join(steps)
