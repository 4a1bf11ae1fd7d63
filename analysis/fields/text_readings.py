"""Readings that cut a text: after its label, into lines or links, or free of fixed words."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from statistics import fmean, median

from analysis.fields.elements import HEADINGS, INLINE_TAGS, Element, has_words
from analysis.fields.readings import Reading, read_slot
from analysis.fields.rules import Rule
from analysis.fields.slot_traits import (
    LONG,
    holds_a_list,
    holds_labels,
    is_prose,
    share,
)
from analysis.fields.slots import Slot
from analysis.fields.value_types import value_type

_SEPARATORS = ("\n", " | ", " · ", " • ")

_LEADS_IN = ("by", "on", "in", "at", "since", "von", "par", "por")


def after_label(slot: Slot, label: str) -> Reading:
    following: dict[str, None] = {}
    for member in slot.members:
        labels = slot.alignment.inner_labels(member)
        if label in labels[:-1]:
            value = "".join(Rule(after=label).cut(member.text))
            following.update(
                (other, None) for other in labels[labels.index(label) + 1 :][:1] if other in value
            )
    reading = read_slot(
        slot, "text", Rule(after=label, before=(*following, *_closing_link(slot))), label=label
    )
    if not reading.values:
        return reading
    if separator := _between_links(reading):
        return read_slot(slot, "text", replace(reading.cuts, split=separator), label=label)
    if reading.length > LONG and (is_prose(slot) or share(slot, lambda member: bool(member.own_runs)) > 0.5):
        return replace(reading, kind="prose")
    is_section = fmean(text.count("\n") for text in reading.texts) > 3 or (
        holds_labels(slot) and not share(slot, lambda m: bool(m.own_runs))
    )
    return in_lines(replace(reading, is_spare=is_section or (holds_a_list(slot) and not following)))


def _closing_link(slot: Slot) -> tuple[str, ...]:
    """`See more`: the words of the only link in the values, if it ends several that differ."""
    words, rests = "", set()
    for member in slot.members:
        for link in (element for element in member.walk() if element.tag == "a" and element.size):
            if link.first != (words := words or link.first):
                return ()
            rest, _, end = member.text.rpartition(words)
            if member.own_runs and not has_words(end):
                rests.add(rest)
    return (words,) if len(rests) > 1 else ()


def in_lines(reading: Reading) -> Reading:
    """Short lines under one label are so many values."""
    lines = [line for text in reading.texts for line in text.split("\n")]
    if not reading.slot or len(lines) < 1.3 * len(reading.texts) or not lines or median(map(len, lines)) > 50:
        return reading
    cuts = replace(reading.cuts, split="\n")
    return read_slot(reading.slot, "text", cuts, label=reading.label, spare=reading.is_spare)


def _between_links(reading: Reading) -> str:
    """The mark between the links, if the values are lists of them."""
    assert reading.slot is not None
    linked = [member for member in reading.slot.members if member.linked][:60]
    if 2 * len(linked) < min(len(reading.slot.members), 60):
        return ""
    texts = [(member.text, {e.text for e in member.walk() if e.tag == "a"}) for member in linked]
    for separator in (",", "|", ";", "/", "\n"):
        cuts, lists, wrong = replace(reading.cuts, split=separator), 0, 0
        for text, links in texts:
            if len(parts := cuts.cut(text)) > 1:
                is_list = sum(part in links for part in parts) > len(parts) / 2
                lists, wrong = lists + is_list, wrong + (not is_list)
        if lists > 3 * wrong:
            return separator
    return ""


def own_words(slot: Slot, label: str) -> Iterator[Reading]:
    inner = Counter(found for member in slot.members for found in slot.alignment.inner_labels(member))
    labels = tuple(inner) if share(slot, lambda m: bool(slot.alignment.inner_labels(m))) >= 0.5 else ()
    whole = read_slot(slot, "text", Rule(before=labels), label=label)
    if not whole.values:
        return
    runs = Counter(run for member in slot.members for run in set(member.own_runs))
    fixed = {run for run, count in runs.items() if count > max(1, 0.5 * len(slot.members))}
    has_children = share(slot, lambda member: any(child.size for child in member.children)) >= 0.5
    if has_children and share(slot, lambda member: set(member.own_runs) <= fixed) > 0.7:
        # As in `by <a>Ann</a>`: the words are the template's, and the children are the values.
        is_unit = sum(map(len, fixed)) < 15
        yield replace(whole, is_spare=not (label and is_unit) or holds_a_list(slot))
        return
    if separator := _between_links(whole):
        yield read_slot(slot, "text", replace(whole.cuts, split=separator), label=label)
        return
    parts = list(_parts(whole))
    if label and parts:
        yield from (replace(part, is_spare=True) for part in parts)
        yield in_lines(whole)
        return
    if has_children and not parts:
        own = read_slot(slot, "text", whole.cuts, "::text", label)
        stands_apart = share(slot, _stands_apart) >= 0.8 and not label
        yield replace(_without_lead(own), is_spare=not stands_apart)
        whole.is_spare = stands_apart
    yield from parts
    if any(not part.is_spare for part in parts) and _is_regular(whole, parts[0].cuts.split):
        whole.is_spare = True
    whole = _without_lead(whole)
    if not parts and (halves := _around_date(whole)):
        yield from halves
        whole.is_spare = True
    yield whole


def _around_date(whole: Reading) -> list[Reading]:
    """`Ann on 3 May 2024` is two values."""
    for word in (" on ", " by ", " - ", " — "):
        if whole.slot and not whole.is_spare and fmean(text.count(word) == 1 for text in whole.texts) > 0.9:
            cuts = (replace(whole.cuts, split=word, part=part) for part in (1, -1))
            halves = [read_slot(whole.slot, "text", own, whole.ending) for own in cuts]
            dates = [value_type(half.texts) == "date" for half in halves]
            if sum(dates) == 1 and all(half.values for half in halves):
                lead = whole.label.removesuffix(" by").removesuffix(" on")
                labels = (whole.label, f"{lead} {word}" if word.strip().isalpha() else "")
                return [
                    replace(half, label=label.strip()) for half, label in zip(halves, labels, strict=True)
                ]
    return []


def _stands_apart(member: Element) -> bool:
    """Whether its one run of text is a value of its own, with any children before or after it."""
    if len(member.own_runs) != 1 or member.own_runs[0][0] in ",.;-–":
        return not member.children
    apart = ("span", "small", "time", "a") if len(member.own_runs[0]) < 15 else ("span", "small", "time")
    is_named = all(
        c.marks or c.tag not in INLINE_TAGS or c.tag in apart or not c.size for c in member.children
    )
    return is_named and f" {member.own_runs[0]} " in f" {' '.join(member.text.split())} "


def _is_regular(whole: Reading, separator: str) -> bool:
    counts = Counter(text.count(separator) for text in whole.texts)
    return counts.most_common(1)[0][1] >= 0.8 * len(whole.texts)


def _parts(whole: Reading) -> Iterator[Reading]:
    """The lines of an address, or the facts of a byline."""
    assert whole.slot is not None
    for separator in _SEPARATORS:
        counts = [text.count(separator) + 1 for text in whole.texts]
        usual = int(median(counts))
        is_steady = sum(abs(count - usual) <= 1 for count in counts) >= 0.7 * len(counts) and len(counts) > 2
        if 1 < usual <= 8 and not whole.slot.is_list and (is_steady or len(counts) == 1):
            places = [*range(1, usual), usual if _is_regular(whole, separator) else -1]
            split = separator.strip(" ")
            # `3 May` over `by Ann`: the word belongs to the separator.
            for lead in (f"{separator}{word} " for word in _LEADS_IN if usual == 2):
                split = (
                    lead if all(text.count(lead) == text.count(separator) for text in whole.texts) else split
                )
            for part in places:
                cuts = replace(whole.cuts, split=split, part=2 if part < 0 and split.endswith(" ") else part)
                if (reading := read_slot(whole.slot, "text", cuts, label=whole.label)).values:
                    yield reading
            return


def _without_lead(reading: Reading) -> Reading:
    """`Posted on 3 May` and `Posted on 9 June` are dates. `University of` may begin every name, and stays."""
    if not reading.slot or len(set(reading.texts)) < 3 or reading.length > 70:
        return reading
    lead: list[str] = []
    for words in zip(*(text.split(" ") for text in reading.texts), strict=False):
        if len(set(words)) > 1 or not words[0].isalpha():
            break
        lead.append(words[0])
    rests = [text[len(" ".join(lead)) :].strip() for text in reading.texts]
    if value_type(rests) not in ("date", "price", "phone") or value_type(reading.texts):
        while lead and lead[-1].lower() not in _LEADS_IN:
            lead.pop()
    first = reading.slot.members[0]
    is_name = first.tag in HEADINGS or first.tag == "a" or "itemprop" in first.attributes
    is_sentence = len(lead) > 6 or (len(lead) == 1 and lead[0] in ("In", "On", "At"))
    if not lead or is_sentence or not all(rests) or is_name:
        return reading
    after = " ".join(lead)
    cuts = replace(reading.cuts, after=after)
    return read_slot(
        reading.slot, reading.kind, cuts, reading.ending, reading.label or after, reading.is_spare
    )
