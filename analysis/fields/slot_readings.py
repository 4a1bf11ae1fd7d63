"""The ways in which each slot can be read: whole, in parts, as a link or as an image."""

from collections.abc import Iterator
from statistics import fmean

from analysis.fields.alignment import Alignment
from analysis.fields.elements import HEADINGS, Element
from analysis.fields.readings import Reading, read_slot
from analysis.fields.rules import Rule
from analysis.fields.slot_traits import (
    has_fixed_parts,
    holds_a_list,
    holds_labels,
    is_one_word,
    is_prose,
    is_section,
    opening_headings,
    share,
    usual_label,
)
from analysis.fields.slots import Slot
from analysis.fields.text_readings import after_label, in_lines, own_words

_IMAGE_SOURCES = ("data-src", "data-original", "src")


def read_slots(alignment: Alignment) -> list[Reading]:
    found = [reading for slot in alignment.slots for reading in _readings(slot) if reading.values]
    # What an unnamed element says inside a value that is read whole is no field of its own.
    wholes: dict[Element, list[Reading]] = {}
    for reading in found:
        is_whole = reading.kind in ("text", "prose") and not reading.ending and not reading.is_spare
        if reading.slot and is_whole and (reading.distinct > 1 or alignment.size == 1 or reading.label):
            for member in reading.slot.members:
                wholes.setdefault(member, []).append(reading)
    for reading in found:
        reading.is_spare = (
            reading.is_spare or bool(reading.slot and reading.slot.is_spare) or _is_inside(reading, wholes)
        )
    return found


def _is_inside(reading: Reading, wholes: dict[Element, list[Reading]]) -> bool:
    slot = reading.slot
    assert slot is not None
    is_common = len(slot.scopes) >= 0.5 * slot.alignment.size
    is_named = slot.is_named or "." in slot.known_step
    is_own_field = (
        is_common
        and "[href" not in slot.known_step
        and bool(reading.label or (is_named and not slot.list_slot))
    )
    if is_own_field and not (slot.parent and slot.parent.is_list and slot.parent.members[0].tag == "p"):
        return False

    def covers(whole: Reading, member: Element) -> bool:
        if whole.kind == "prose":
            return True
        is_held = any(member.text in text for text in whole.values.get(member.scope, ()))
        return reading.kind == "text" and is_held and not _may_be_taken_apart(whole, reading)

    members = slot.members[:60]
    inside = sum(any(covers(w, m) for above in m.ancestors() for w in wholes.get(above, ())) for m in members)
    return 2 * inside > len(members)


def _may_be_taken_apart(whole: Reading, part: Reading) -> bool:
    assert whole.slot is not None
    assert part.slot is not None
    is_link = (
        part.slot.members[0].tag == "a" and whole.length < 100 and len(part.values) > 0.8 * len(whole.values)
    )
    return not whole.label and (is_link or has_fixed_parts(whole.slot))


def _readings(slot: Slot) -> Iterator[Reading]:
    if slot.label and not slot.label.beside:
        yield after_label(slot, slot.label.label)
        return
    label = usual_label(slot, beside=True)
    yield from _addresses(slot, label)
    if not any(member.size for member in slot.members) or slot.members[0].tag == "body":
        return
    inner = usual_label(slot, beside=False)
    begins_with_label = bool(inner) and share(slot, lambda member: member.first.startswith(inner)) > 0.5
    if begins_with_label:
        yield after_label(slot, inner)
    is_plain = share(slot, lambda member: bool(member.own_runs)) >= 0.3
    if slot.is_list and slot.members[0].tag == "p" and fmean(member.size for member in slot.members) > 100:
        yield read_slot(slot, "prose", Rule())
    elif is_prose(slot):
        headings = opening_headings(slot)
        for heading in headings or [""]:
            cuts = Rule(after=heading, before=tuple(f"\n{own}\n" for own in headings if own != heading))
            yield read_slot(slot, "prose", cuts, label=label or heading, spare=begins_with_label)
    elif is_plain:
        yield from own_words(slot, label)
    elif fmean(member.runs for member in slot.members) <= 8:
        is_one = (label or slot.members[0].tag in HEADINGS or is_one_word(slot)) and not holds_a_list(slot)
        whole = read_slot(
            slot, "text", Rule(), label=label, spare=not is_one or holds_labels(slot) or is_section(slot)
        )
        yield in_lines(whole) if label else whole


def _addresses(slot: Slot, label: str) -> Iterator[Reading]:
    first = slot.members[0]
    if first.tag in ("a", "link"):
        yield read_slot(slot, "link", Rule(), "::attr(href)", label)
    elif first.tag in ("img", "iframe", "video", "audio", "source"):
        source = next((name for name in _IMAGE_SOURCES if first.attributes.get(name)), "src")
        yield read_slot(slot, "image" if first.tag == "img" else "link", Rule(), f"::attr({source})", label)
        yield read_slot(slot, "text", Rule(), "::attr(alt)", label, spare=True)
    for name in ("datetime", "content", "title"):
        if first.attributes.get(name):
            yield read_slot(slot, "text", Rule(), f"::attr({name})", label, spare=name == "title")
