"""Aligns the pages of a template, or the items of a list: a slot is the elements that play one part in each.

An element is known by the surest thing that sets it apart: a name or a label that occurs once in the page,
failing that once in the slot above, and only then its position. So a part that is missing from some pages
shifts no other.
"""

import re
import weakref
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import pairwise
from statistics import fmean
from typing import NamedTuple

from analysis.fields.elements import Element, likeness
from analysis.fields.labels import Labelled, find_labelled
from analysis.fields.rules import Reader
from analysis.fields.writing import joined, label_step, shortest

_DIGITS = re.compile(r"\d+")
_HASHED = re.compile(r"[.#](?:css|sc|jsx|svelte)-|\d{3}|\d[a-zA-Z]+\d")
_RARE = 0.1  # the share of exceptions that is put up with


@dataclass(eq=False)
class Slot:
    members: list[Element]
    parent: "Slot | None"
    alignment: "Alignment"
    #: What leads here from the parent, with its combinator. For a label it is worked out when needed.
    known_step: str = ""
    label: Labelled | None = None
    is_list: bool = False
    is_named: bool = False  # known by a name or a label, and not by its place
    is_spare: bool = False  # its elements belong to a list as well, so it is read only if an example asks
    children: list["Slot"] = field(default_factory=list)

    @cached_property
    def step(self) -> str:
        if self.known_step or not self.label or not self.parent:
            return self.known_step
        wanted = self.alignment.labelled_as(self.label, self.members)
        return label_step(
            self.parent.css, self.parent.members, wanted, self.alignment.readers, self.alignment.labels
        )

    @cached_property
    def css(self) -> str:
        return joined(self.parent.css, self.step) if self.parent else self.step

    @cached_property
    def short_css(self) -> str:
        """With as few of the steps between as find the same on the sample, since each may break."""
        chain = [self]
        while above := chain[0].parent:
            chain.insert(0, above)
        return shortest([slot.step for slot in chain], self.alignment.readers)

    @cached_property
    def frailty(self) -> int:
        """How much it rests on that another page may do differently: positions, or where links lead."""
        if self.is_named or not self.parent:
            return int("[href" in self.known_step)
        return self.parent.frailty + 2 * ("nth" in self.known_step)

    @cached_property
    def list_slot(self) -> "Slot | None":
        """The outermost list that it is, or is in."""
        return (self.parent and self.parent.list_slot) or (self if self.is_list else None)

    @cached_property
    def scopes(self) -> set[int]:
        return {member.scope for member in self.members}


class _Handle(NamedTuple):
    mark: str = ""
    label: str = ""
    beside: bool = False


class Alignment:
    """`scopes` has one element, and `readers` one reader, for each page or item. `css` finds those elements."""

    def __init__(self, scopes: Sequence[Element], readers: Sequence[Reader], css: str = "body") -> None:
        # Slots refer to one another, and must not keep whole pages alive until the collector comes.
        self.readers: list[Reader] = [weakref.proxy(reader) for reader in readers]
        self.size = len(scopes)
        self.fewest = min(self.size, max(2, round(_RARE * self.size)))
        self.slots: list[Slot] = []
        self.labels_of: dict[Element, list[Labelled]] = defaultdict(list)
        for labelled in find_labelled(scopes, self.fewest):
            self.labels_of[labelled.element].append(labelled)
        self.labels = {labelled.label for own in self.labels_of.values() for labelled in own}
        self._handles = self._find_handles(scopes)
        self._claimed: set[Element] = set()
        self._used_links: set[Element] = set()
        self._used_labels: set[tuple[Element, str]] = set()
        self._expand(Slot(list(scopes), None, self, css, is_named=True))

    def labelled_as(self, label: Labelled, members: list[Element]) -> list[Labelled]:
        return [label._replace(element=member) for member in members]

    def inner_labels(self, element: Element) -> list[str]:
        return [labelled.label for labelled in self.labels_of.get(element, ()) if not labelled.beside]

    def _find_handles(self, scopes: Sequence[Element]) -> dict[Element, list[_Handle]]:
        elements = [list(scope.walk()) for scope in scopes]
        support: Counter[str] = Counter()
        numbered: set[str] = set()
        for own in elements:
            marks = {mark for element in own for mark in element.marks}
            support.update(marks)
            # `#row1`, `#row2` and `#row3` are positions by another name.
            series = Counter(_DIGITS.sub("0", mark) for mark in marks)
            numbered.update(mark for mark in marks if series[_DIGITS.sub("0", mark)] > 2)
        self._usable = {mark for mark, count in support.items() if count >= self.fewest} - numbered
        handles = {}
        for element in (element for own in elements for element in own):
            found = [_Handle(mark) for mark in element.marks if mark in self._usable]
            for labelled in self.labels_of.get(element, ()):
                found.append(_Handle(element.tag, labelled.label, labelled.beside))
            if found:
                handles[element] = found
        return handles

    def _expand(self, slot: Slot, *, claim: bool = True) -> None:
        self.slots.append(slot)
        if slot.parent:
            slot.parent.children.append(slot)
            slot.is_spare |= slot.parent.is_spare
        if self._is_menu(slot):
            return
        for named in self._claim(slot) if claim else ():
            self._expand(named)
        if slot.is_named and not slot.list_slot:
            self.slots += self._links_by_folder(slot)
        for child in list(self._group_children(slot)):
            self._expand(child, claim=child.is_list or "nth" in child.known_step)

    def _is_menu(self, slot: Slot) -> bool:
        first = slot.members[0]
        same = len(slot.members) > 2 and all(member.size == first.size for member in slot.members)
        return same and first.runs > 12 and first.linked > 0.8 * first.size

    def _claim(self, slot: Slot) -> list[Slot]:
        """New slots for the elements, at any depth, whose name or label occurs once in each of its members."""
        holders: dict[_Handle, list[Element]] = defaultdict(list)
        repeats: Counter[_Handle] = Counter()
        extras: dict[_Handle, list[Element]] = defaultdict(list)
        for member in slot.members:
            seen: dict[_Handle, int] = {}
            for element in member.walk():
                for handle in self._handles.get(element, ()) if element is not member else ():
                    seen[handle] = times = seen.get(handle, 0) + 1
                    if times == 1:
                        holders[handle].append(element)
                    else:
                        repeats[handle] += times == 2
                        extras[handle].append(element)
        fewest = min(self.fewest, len(slot.members))
        single = {
            h: own for h, own in holders.items() if len(own) >= fewest and repeats[h] <= _RARE * len(own)
        }
        claimed = []
        for handle in sorted(single, key=lambda h: (-len(single[h]), _doubt(h))):
            members = single[handle]
            # A second speaker is one more value. The same name somewhere else on the page is another thing.
            near = {member.parent for member in members}
            if not handle.label and extras[handle] and all(e.parent in near for e in extras[handle]):
                members = sorted(members + extras[handle], key=lambda member: (member.scope, member.start))
            if new := self._slot_of(handle, members, slot, single):
                claimed.append(new)
        return sorted(claimed, key=lambda new: -fmean(member.runs for member in new.members))

    def _slot_of(
        self, handle: _Handle, members: list[Element], parent: Slot, single: dict[_Handle, list[Element]]
    ) -> Slot | None:
        is_free = 2 * sum(member in self._claimed for member in members) < len(members)
        if not handle.label:
            if not is_free or self._is_item(members[0], single):
                return None
            self._claimed.update(members)
            return Slot(members, parent, self, f" {handle.mark}", is_named=True)
        if 2 * sum((member, handle.label) in self._used_labels for member in members) >= len(members):
            return None
        self._used_labels.update((member, handle.label) for member in members)
        label = next(found for found in self.labels_of[members[0]] if found.label == handle.label)
        slot = Slot(members, parent, self, label=label, is_named=True)
        is_whole = handle.beside or all(
            member.first.startswith(handle.label) and len(self.inner_labels(member)) == 1
            for member in members
        )
        if is_whole and is_free:
            self._claimed.update(members)
            return slot
        if not handle.beside:  # one of several values in its elements, whose children belong to another slot
            self.slots.append(slot)
        return None

    def _links_by_folder(self, slot: Slot) -> Iterator[Slot]:
        """Links that have no name are known by where they lead, if those that lead there stand together."""
        links: dict[str, list[Element]] = defaultdict(list)
        for element in (element for member in slot.members for element in member.walk() if element.folder):
            links[element.folder].append(element)
        for folder, own in links.items():
            rows = {(link.scope, link.parent and link.parent.parent) for link in own}
            scopes = len({link.scope for link in own})
            is_free = self._used_links.isdisjoint(own)
            if (
                is_free
                and scopes >= self.fewest
                and len(rows) <= (1 + _RARE) * scopes
                and len(own) < 12 * scopes
            ):
                self._used_links.update(own)
                step = f' a[href*="{folder}"]'
                yield Slot(own, slot, self, step, is_list=len(own) > scopes, is_named=True)

    def _is_item(self, element: Element, single: dict[_Handle, list[Element]]) -> bool:
        """An accepted answer has a class of its own, and is still one of the answers."""
        assert element.parent is not None
        twins = [
            other
            for other in element.parent.children
            if other is not element and set(other.classes) & set(element.classes) and len(other.shape) > 3
        ]
        plain = [
            twin
            for twin in twins
            if likeness(twin, element) > 0.7 and not any(h in single for h in self._handles.get(twin, ()))
        ]
        return 2 * len(plain) > len(twins)

    def _group_children(self, slot: Slot) -> Iterator[Slot]:
        children = [child for member in slot.members for child in member.children]
        support = Counter(mark for child in children for mark in child.classes if mark in self._usable)
        groups: dict[str, list[Element]] = defaultdict(list)
        for child in children:
            if child not in self._claimed:
                known = [mark for mark in child.classes if mark in support and child.tag not in ("td", "tr")]
                groups[max(known, key=support.__getitem__) if known else child.tag].append(child)
        for compound, members in groups.items():
            way = " > tbody > " if members[0].in_tbody else " > "
            inside = set(members)
            others = [child for child in children if child.tag == compound and child not in inside]
            if others and all(o.attributes.get("class") for o in others):
                has_class = any(member.attributes.get("class") for member in members)
                compound, others = (compound, others) if has_class else (f"{compound}:not([class])", [])
            counts = Counter(member.parent for member in members)
            if max(counts.values()) == 1 and not others:
                yield Slot(members, slot, self, way + compound)
            elif _is_list(members, list(counts.values())):
                yield Slot(members, slot, self, way + compound, is_list=True)
                if not slot.list_slot and fmean(member.runs for member in members) < 2:
                    yield from self._ends_of(members, slot, way + compound.removesuffix(":not([class])"))
            else:
                places: dict[int, list[Element]] = defaultdict(list)
                for member in members:
                    places[member.position].append(member)
                compound = compound.removesuffix(":not([class])")
                for position, own in sorted(places.items()):
                    yield Slot(own, slot, self, f"{way}{compound}:nth-of-type({position})")

    def _ends_of(self, items: list[Element], parent: Slot, step: str) -> Iterator[Slot]:
        """The first places of a short list may each have a meaning, as those of a breadcrumb trail do."""
        everywhere = Counter(item.first for item in items)
        for position in range(1, 5):
            if own := [item for item in items if item.position == position]:
                here = Counter(item.first for item in own)
                recurs = len(here) <= len(own) / 2 and not all(item.linked for item in own)
                stays = sum(everywhere[text] for text in here) <= 1.1 * len(own)
                is_spare = not (recurs and stays and len(own) == len(parent.members) and position < 3)
                yield Slot(own, parent, self, f"{step}:nth-of-type({position})", is_spare=is_spare)


def _doubt(handle: _Handle) -> int:
    """Of equally common handles, the one least likely to change with the site's next build comes first."""
    if handle.label:
        return 3
    return (
        4
        if _HASHED.search(handle.mark)
        else 0
        if handle.mark[0] == "["
        else 1
        if handle.mark[0] == "#"
        else 2
    )


def _is_list(members: list[Element], counts: list[int]) -> bool:
    """Whether siblings are so many of one thing, or each a thing of its own."""
    pairs = [(one, other) for one, other in pairwise(members) if one.parent is other.parent][:200]
    usual, times = Counter(counts).most_common(1)[0]
    if members[0].tag == "p" and times < 0.8 * len(counts) and fmean(m.size for m in members) > 100:
        return True
    if not pairs or fmean(likeness(*pair) for pair in pairs) < 0.55:
        return False
    if members[0].tag == "a" and usual == 1:
        return True
    is_built = fmean(len(member.shape) for member in members) >= 3
    if members[0].tag in ("td", "th"):
        return usual > 2 and is_built and fmean(member.runs for member in members) >= 2
    is_linked = fmean(bool(member.linked) for member in members) > 0.8
    is_counted = members[0].parent is not None and members[0].parent.tag == "ol" and not is_linked
    if times < 0.8 * len(counts) or usual > 8 or is_counted or (usual > 2 and (is_built or is_linked)):
        return True
    # In a list any value may come at any place. Two counts that share their values are still two fields.
    places: dict[str, set[int]] = defaultdict(set)
    for member in members:
        places[member.first].add(member.position)
    moving = sum(len(own) > 1 for text, own in places.items() if any(map(str.isalpha, text)))
    return usual > 2 and moving > 0.3 * len(places)
