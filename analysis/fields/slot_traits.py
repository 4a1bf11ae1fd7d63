"""What a slot's elements are mostly like."""

import re
from collections import Counter
from collections.abc import Callable
from statistics import fmean

from analysis.fields.elements import HEADINGS, INLINE_TAGS, Element, has_words
from analysis.fields.slots import Slot

_FLOW_TAGS = INLINE_TAGS | HEADINGS | {"p", "ul", "ol", "pre", "blockquote", "figure", "dl", "center"}

LONG = 150  # characters, from which text is prose and not a datum


def share(slot: Slot, test: Callable[[Element], bool]) -> float:
    return fmean(map(test, slot.members))


def usual_label(slot: Slot, *, beside: bool) -> str:
    labels = Counter(
        next(
            (found.label for found in slot.alignment.labels_of.get(member, ()) if found.beside == beside), ""
        )
        for member in slot.members
    )
    label, count = labels.most_common(1)[0]
    return label if count >= 0.8 * len(slot.members) else ""


def holds_labels(slot: Slot) -> bool:
    labels_of = slot.alignment.labels_of
    return share(slot, lambda m: any(e in labels_of for child in m.children for e in child.walk())) > 0.5


def is_section(slot: Slot) -> bool:
    """Whether it is made of blocks that have names of their own."""

    def names(member: Element) -> set[str]:
        return {
            e.marks[0]
            for e in member.walk()
            if e is not member and e.marks and e.size and e.tag not in INLINE_TAGS
        }

    return share(slot, lambda member: len(names(member)) > 1) > 0.5


def holds_a_list(slot: Slot) -> bool:
    size = sum(member.size for member in slot.members)
    return any(
        (child.is_list and sum(member.size for member in child.members) > 0.4 * size) or holds_a_list(child)
        for child in slot.children
    )


def is_one_word(slot: Slot) -> bool:
    """As a price is whose currency, units and cents have an element each."""
    return (
        share(
            slot,
            lambda m: (
                1 < len(m.children) <= m.runs
                and m.size < 16
                and not m.linked
                and not re.search(r"\s", m.text)
            ),
        )
        > 0.8
    )


def is_prose(slot: Slot) -> bool:
    """Long text in paragraphs, lists and lines that each page arranges in its own way."""
    members = [member for member in slot.members if member.size]
    size = sum(member.size for member in members)
    paragraphs_only = all(
        child.tag == "p" and not child.marks for member in members for child in member.children
    )
    sentences = (
        [child.text.endswith((".", "!", "?", "。")) for m in members for child in m.children]
        if paragraphs_only
        else []
    )
    if len(sentences) > len(members) and fmean(sentences) > 0.9:
        return True
    if size < LONG * len(members) or sum(member.linked for member in members) > 0.6 * size:
        return False
    labels_of = slot.alignment.labels_of
    if fmean(len(slot.alignment.inner_labels(member)) for member in members) > 0.01 * size / len(members):
        return False
    children = [child for member in members for child in member.children]
    named = {
        member
        for child in slot.children
        if child.is_named and len(child.scopes) > len(slot.scopes) / 2
        for member in child.members
    }
    loose = size - sum(child.size for child in children)
    paragraphs = loose + sum(c.size for c in children if c.tag in ("p", "pre") and c not in named)
    flowing = loose + sum(
        c.size
        for c in children
        if c.tag in _FLOW_TAGS and c not in named and (c not in labels_of or c.size > LONG)
    )
    if loose > 0.5 * size:
        return True
    patterns = Counter(tuple(child.tag for child in member.children) for member in members)
    is_fixed = len(members) > 2 and patterns.most_common(1)[0][1] > 0.7 * len(members)
    return flowing > 0.6 * size and paragraphs > 0.25 * size and not is_fixed


def opening_headings(slot: Slot) -> list[str]:
    """The template's own headings, such as "Summary" and "Description", if next to nothing comes before them."""
    firsts = Counter(
        next((c.first for c in member.children if c.tag in HEADINGS and c.start - member.start < 4), "")
        for member in slot.members
        if member.size > 100
    )
    fixed = {heading: count for heading, count in firsts.items() if heading and count > 1}
    return list(fixed) if sum(fixed.values()) > max(2, 0.95 * firsts.total()) and len(fixed) <= 3 else []


def has_fixed_parts(slot: Slot) -> bool:
    """Whether its text and its children follow one another in the same way on most pages."""
    patterns = Counter(
        tuple(
            part.tag if isinstance(part, Element) else ""
            for part in member.parts
            if isinstance(part, Element) or has_words(part)
        )
        for member in slot.members
    )
    pattern, count = patterns.most_common(1)[0]
    return (
        any(pattern)
        and count >= 0.7 * len(slot.members)
        and not {"em", "i", "sup", "sub", "code", "mark"} & set(pattern)
    )
