"""The ways in which a slot can be read: whole, by its label, line by line, as a link or as an image."""

import re
from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from statistics import fmean, median

from analysis.fields.elements import HEADINGS, INLINE_TAGS, Element, has_words
from analysis.fields.looks import look_of
from analysis.fields.rules import Rule, own_text_of
from analysis.fields.slots import Alignment, Slot

_FLOW_TAGS = INLINE_TAGS | HEADINGS | {"p", "ul", "ol", "pre", "blockquote", "figure", "dl", "center"}
_LONG = 150  # characters, from which text is prose and not a datum
_SEPARATORS = ("\n", " | ", " · ", " • ")
_LEADS_IN = ("by", "on", "in", "at", "since", "von", "par", "por")
_IMAGE_SOURCES = ("data-src", "data-original", "src")


@dataclass(eq=False)
class Reading:
    """A possible field, with its values on the sample."""

    slot: Slot | None
    kind: str  # text, prose, link, image or declared
    cuts: Rule
    values: dict[int, list[str]]  # by scope; none is empty
    ending: str = ""
    label: str = ""
    #: Whether another reading holds its text, or it is kept only in case an example asks for it.
    is_spare: bool = False

    @cached_property
    def rule(self) -> Rule:
        return replace(self.cuts, css=self.slot.short_css + self.ending) if self.slot else self.cuts

    @cached_property
    def many(self) -> bool:
        return any(len(own) > 1 for own in self.values.values())

    @cached_property
    def texts(self) -> list[str]:
        return [text for own in self.values.values() for text in own]

    @cached_property
    def distinct(self) -> int:
        return len({tuple(own) for own in self.values.values()})

    @cached_property
    def length(self) -> float:
        return median(map(len, self.texts))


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
    return not whole.label and (is_link or _has_fixed_parts(whole.slot))


def _read(
    slot: Slot, kind: str, cuts: Rule, ending: str = "", label: str = "", spare: bool = False
) -> Reading:
    values: dict[int, list[str]] = {}
    attribute = ending[len("::attr(") : -1] if ending.startswith("::attr(") else ""
    for member in slot.members:
        if attribute:
            text = slot.alignment.readers[member.scope].attribute(member.node, attribute)
        else:
            text = own_text_of(member.node) if ending else member.text
        if parts := cuts.cut(text):
            values.setdefault(member.scope, []).extend(parts)
    return Reading(slot, kind, cuts, values, ending, label, spare)


def _readings(slot: Slot) -> Iterator[Reading]:
    if slot.label and not slot.label.beside:
        yield _after_label(slot, slot.label.label)
        return
    label = _usual_label(slot, beside=True)
    yield from _addresses(slot, label)
    if not any(member.size for member in slot.members) or slot.members[0].tag == "body":
        return
    inner = _usual_label(slot, beside=False)
    begins_with_label = bool(inner) and _share(slot, lambda member: member.first.startswith(inner)) > 0.5
    if begins_with_label:
        yield _after_label(slot, inner)
    is_plain = _share(slot, lambda member: bool(member.own_runs)) >= 0.3
    if slot.is_list and slot.members[0].tag == "p" and fmean(member.size for member in slot.members) > 100:
        yield _read(slot, "prose", Rule())
    elif _is_prose(slot):
        heading = _opening_heading(slot)
        whole = _read(slot, "prose", Rule(after=heading), label=label or heading)
        yield replace(whole, is_spare=begins_with_label)
    elif is_plain:
        yield from _own_words(slot, label)
    elif fmean(member.runs for member in slot.members) <= 8:
        is_one = (label or slot.members[0].tag in HEADINGS or _is_one_word(slot)) and not _holds_a_list(slot)
        whole = _read(
            slot, "text", Rule(), label=label, spare=not is_one or _holds_labels(slot) or _is_section(slot)
        )
        yield _in_lines(whole) if label else whole


def _share(slot: Slot, test: Callable[[Element], bool]) -> float:
    return fmean(map(test, slot.members))


def _usual_label(slot: Slot, *, beside: bool) -> str:
    labels = Counter(
        next(
            (found.label for found in slot.alignment.labels_of.get(member, ()) if found.beside == beside), ""
        )
        for member in slot.members
    )
    label, count = labels.most_common(1)[0]
    return label if count >= 0.8 * len(slot.members) else ""


def _holds_labels(slot: Slot) -> bool:
    labels_of = slot.alignment.labels_of
    return _share(slot, lambda m: any(e in labels_of for child in m.children for e in child.walk())) > 0.5


def _is_section(slot: Slot) -> bool:
    """Whether it is made of blocks that have names of their own."""

    def names(member: Element) -> set[str]:
        return {
            e.marks[0]
            for e in member.walk()
            if e is not member and e.marks and e.size and e.tag not in INLINE_TAGS
        }

    return _share(slot, lambda member: len(names(member)) > 1) > 0.5


def _holds_a_list(slot: Slot) -> bool:
    size = sum(member.size for member in slot.members)
    return any(
        (child.is_list and sum(member.size for member in child.members) > 0.4 * size) or _holds_a_list(child)
        for child in slot.children
    )


def _is_one_word(slot: Slot) -> bool:
    """As a price is whose currency, units and cents have an element each."""
    return (
        _share(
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


def _after_label(slot: Slot, label: str) -> Reading:
    following: dict[str, None] = {}
    for member in slot.members:
        labels = slot.alignment.inner_labels(member)
        if label in labels[:-1]:
            value = "".join(Rule(after=label).cut(member.text))
            following.update(
                (other, None) for other in labels[labels.index(label) + 1 :][:1] if other in value
            )
    reading = _read(slot, "text", Rule(after=label, before=tuple(following)), label=label)
    if not reading.values:
        return reading
    if separator := _between_links(reading):
        return _read(slot, "text", replace(reading.cuts, split=separator), label=label)
    if reading.length > _LONG and (
        _is_prose(slot) or _share(slot, lambda member: bool(member.own_runs)) > 0.5
    ):
        return replace(reading, kind="prose")
    is_section = fmean(text.count("\n") for text in reading.texts) > 3 or (
        _holds_labels(slot) and not _share(slot, lambda m: bool(m.own_runs))
    )
    return _in_lines(replace(reading, is_spare=is_section or (_holds_a_list(slot) and not following)))


def _in_lines(reading: Reading) -> Reading:
    """Short lines under one label are so many values."""
    lines = [line for text in reading.texts for line in text.split("\n")]
    if not reading.slot or len(lines) < 1.3 * len(reading.texts) or not lines or median(map(len, lines)) > 50:
        return reading
    cuts = replace(reading.cuts, split="\n")
    return _read(reading.slot, "text", cuts, label=reading.label, spare=reading.is_spare)


def _between_links(reading: Reading) -> str:
    """The mark between the links, if the values are lists of them."""
    assert reading.slot is not None
    for separator in (",", "|", ";", "/", "\n"):
        lists = wrong = 0
        for member in reading.slot.members:
            links = {element.text for element in member.walk() if element.tag == "a"}
            parts = replace(reading.cuts, split=separator).cut(member.text)
            if len(parts) > 1:
                is_list = sum(part in links for part in parts) > len(parts) / 2
                lists, wrong = lists + is_list, wrong + (not is_list)
        if lists > 3 * wrong:
            return separator
    return ""


def _is_prose(slot: Slot) -> bool:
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
    if size < _LONG * len(members) or sum(member.linked for member in members) > 0.6 * size:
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
        if c.tag in _FLOW_TAGS and c not in named and (c not in labels_of or c.size > _LONG)
    )
    if loose > 0.5 * size:
        return True
    patterns = Counter(tuple(child.tag for child in member.children) for member in members)
    is_fixed = len(members) > 2 and patterns.most_common(1)[0][1] > 0.7 * len(members)
    return flowing > 0.6 * size and paragraphs > 0.25 * size and not is_fixed


def _opening_heading(slot: Slot) -> str:
    """The template's own heading, such as "Description", if next to nothing comes before it or without it."""
    first = {
        m: next((c.first for c in m.children if c.tag in HEADINGS and c.start - m.start < 4), "")
        for m in slot.members
    }
    heading, count = Counter(own for member, own in first.items() if member.size > 40).most_common(1)[0]
    is_fixed = count > 2 and all(own == heading or member.size <= 40 for member, own in first.items())
    return heading if is_fixed else ""


def _has_fixed_parts(slot: Slot) -> bool:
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


def _own_words(slot: Slot, label: str) -> Iterator[Reading]:
    inner = Counter(found for member in slot.members for found in slot.alignment.inner_labels(member))
    labels = tuple(inner) if _share(slot, lambda m: bool(slot.alignment.inner_labels(m))) >= 0.5 else ()
    whole = _read(slot, "text", Rule(before=labels), label=label)
    if not whole.values:
        return
    runs = Counter(run for member in slot.members for run in set(member.own_runs))
    fixed = {run for run, count in runs.items() if count > max(1, 0.5 * len(slot.members))}
    has_children = _share(slot, lambda member: any(child.size for child in member.children)) >= 0.5
    if has_children and _share(slot, lambda member: set(member.own_runs) <= fixed) > 0.7:
        # As in `by <a>Ann</a>`: the words are the template's, and the children are the values.
        is_unit = sum(map(len, fixed)) < 15
        yield replace(whole, is_spare=not (label and is_unit) or _holds_a_list(slot))
        return
    if separator := _between_links(whole):
        yield _read(slot, "text", replace(whole.cuts, split=separator), label=label)
        return
    parts = list(_parts(whole))
    if label and parts:
        yield from (replace(part, is_spare=True) for part in parts)
        yield _in_lines(whole)
        return
    if has_children and not parts:
        own = _read(slot, "text", whole.cuts, "::text", label)
        stands_apart = _share(slot, _stands_apart) >= 0.8 and not label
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
            halves = [_read(whole.slot, "text", own, whole.ending) for own in cuts]
            dates = [look_of(half.texts) == "date" for half in halves]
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
    is_named = all(
        c.marks or c.tag not in INLINE_TAGS or c.tag in ("span", "small", "time") or not c.size
        for c in member.children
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
            for part in places:
                cuts = replace(whole.cuts, split=separator.strip(" "), part=part)
                if (reading := _read(whole.slot, "text", cuts, label=whole.label)).values:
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
    if look_of(rests) not in ("date", "price", "phone") or look_of(reading.texts):
        while lead and lead[-1].lower() not in _LEADS_IN:
            lead.pop()
    first = reading.slot.members[0]
    is_name = first.tag in HEADINGS or first.tag == "a" or "itemprop" in first.attributes
    is_sentence = len(lead) > 6 or (len(lead) == 1 and lead[0] in ("In", "On", "At"))
    if not lead or is_sentence or not all(rests) or is_name:
        return reading
    after = " ".join(lead)
    cuts = replace(reading.cuts, after=after)
    return _read(reading.slot, reading.kind, cuts, reading.ending, reading.label or after, reading.is_spare)


def _addresses(slot: Slot, label: str) -> Iterator[Reading]:
    first = slot.members[0]
    if first.tag in ("a", "link"):
        yield _read(slot, "link", Rule(), "::attr(href)", label)
    elif first.tag in ("img", "iframe", "video", "audio", "source"):
        source = next((name for name in _IMAGE_SOURCES if first.attributes.get(name)), "src")
        yield _read(slot, "image" if first.tag == "img" else "link", Rule(), f"::attr({source})", label)
        yield _read(slot, "text", Rule(), "::attr(alt)", label, spare=True)
    for name in ("datetime", "content", "title"):
        if first.attributes.get(name):
            yield _read(slot, "text", Rule(), f"::attr({name})", label, spare=name == "title")
