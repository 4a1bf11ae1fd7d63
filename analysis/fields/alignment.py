"""Aligns the pages of a template, or the items of a list: a slot is the elements that play one part in each.

An element is known by the surest thing that sets it apart: a name or a label that occurs once in the page,
failing that once in the slot above, and only then its position. So a part that is missing from some pages
shifts no other.
"""

import re
import weakref
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from functools import cached_property
from statistics import fmean
from typing import NamedTuple

from analysis.fields.elements import Element, likeness
from analysis.fields.labels import Labelled, find_labelled
from analysis.fields.marks import usable_marks
from analysis.fields.rules import Reader
from analysis.fields.selectors import quoted
from analysis.fields.siblings import child_slots
from analysis.fields.slots import Slot

_HASHED = re.compile(r"[.#](?:css|sc|jsx|svelte)-|\d{3}|\d[a-zA-Z]+\d")

_RARE = 0.1  # the share of exceptions that is put up with
_MOST_USES = 6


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

    def inner_labels(self, element: Element) -> list[str]:
        return [labelled.label for labelled in self.labels_of.get(element, ()) if not labelled.beside]

    @cached_property
    def says_nothing(self) -> set[str]:
        """Classes that many slots share only style them, and a folder that most links lead to is the whole site's."""
        marks = Counter(mark for slot in self.slots for mark in slot.members[0].marks)
        folders = Counter(slot.members[0].folder for slot in self.slots if slot.members[0].folder)
        styles = {mark for mark, count in marks.items() if count > _MOST_USES}
        return styles | {
            folder for folder, count in folders.items() if count > max(_MOST_USES, folders.total() / 2)
        }

    def landmarks(self, element: Element) -> Iterator[str]:
        """A selector's tests for the names and labels in it that occur once in a page."""
        text = element.node.text()
        for inner in element.walk():
            for handle in self._handles.get(inner, ()) if inner in self._claimed else ():
                if handle.label:
                    yield from [f":contains({quoted(handle.label)})"] * (handle.label in text)
                else:
                    yield f":has({handle.mark})"

    def _find_handles(self, scopes: Sequence[Element]) -> dict[Element, list[_Handle]]:
        elements = [list(scope.walk()) for scope in scopes]
        self._usable = usable_marks(elements, self.fewest)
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
        for child in list(child_slots(slot, self._usable, self._claimed)):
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


def _doubt(handle: _Handle) -> int:
    """Of equally common handles, the one least likely to change with the site's next build comes first."""
    if handle.label:
        return 3
    if _HASHED.search(handle.mark):
        return 4
    return {"[": 0, "#": 1}.get(handle.mark[0], 2)
