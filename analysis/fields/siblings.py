"""Slots for children that are known only by their tag, class and place: one each, or a list."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterator
from itertools import pairwise
from statistics import fmean

from analysis.fields.elements import Element, likeness
from analysis.fields.slots import Slot


def _is_list(members: list[Element], counts: list[int], *, in_list: bool) -> bool:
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
    is_grid = in_list and is_built and fmean(likeness(*pair) for pair in pairs) > 0.9 and members[0].runs > 2
    is_linked = fmean(bool(member.linked) or member.tag == "a" for member in members) > 0.8
    is_counted = members[0].parent is not None and members[0].parent.tag == "ol" and not is_linked
    if (
        times < 0.8 * len(counts)
        or usual > 8
        or is_counted
        or is_grid
        or (usual > 2 and (is_built or is_linked))
    ):
        return True
    # In a list any value may come at any place. Two counts that share their values are still two fields.
    places: dict[str, set[int]] = defaultdict(set)
    for member in members:
        places[member.first].add(member.position)
    moving = sum(len(own) > 1 for text, own in places.items() if any(map(str.isalpha, text)))
    return usual > 2 and moving > 0.3 * len(places)


def child_slots(slot: Slot, usable: set[str], claimed: set[Element]) -> Iterator[Slot]:
    """Of the children that no name or label has `claimed`. `usable` are the classes that recur."""
    children = [child for member in slot.members for child in member.children]
    support = Counter(mark for child in children for mark in child.classes if mark in usable)
    groups: dict[str, list[Element]] = defaultdict(list)
    for child in children:
        if child not in claimed:
            classes = [mark for mark in child.classes if mark in support and child.tag not in ("td", "tr")]
            groups[max(classes, key=support.__getitem__) if classes else child.tag].append(child)
    for compound, members in groups.items():
        way = " > tbody > " if members[0].in_tbody else " > "
        inside = set(members)
        others = [child for child in children if child.tag == compound and child not in inside]
        if others and all(o.attributes.get("class") for o in others):
            has_class = any(member.attributes.get("class") for member in members)
            compound, others = (compound, others) if has_class else (f"{compound}:not([class])", [])
        counts = Counter(member.parent for member in members)
        if max(counts.values()) == 1 and not others:
            yield Slot(members, slot, slot.alignment, way + compound)
        elif _is_list(members, list(counts.values()), in_list=bool(slot.list_slot)):
            yield Slot(members, slot, slot.alignment, way + compound, is_list=True)
            if not slot.list_slot and fmean(member.runs for member in members) < 2:
                yield from _ends_of(members, slot, way + compound.removesuffix(":not([class])"))
        else:
            compound = compound.removesuffix(":not([class])")
            places: dict[int, list[Element]] = defaultdict(list)
            steps = (
                _by_content(members, way + compound, slot.alignment.landmarks) if not slot.list_slot else {}
            )
            yield from (Slot(own, slot, slot.alignment, step) for step, own in steps.items())
            known = {member for own in steps.values() for member in own}
            for member in (member for member in members if member not in known):
                places[member.position].append(member)
            for position, own in sorted(places.items()):
                yield Slot(own, slot, slot.alignment, f"{way}{compound}:nth-of-type({position})")


def _by_content(
    members: list[Element], step: str, landmarks: Callable[[Element], Iterator[str]]
) -> dict[str, list[Element]]:
    """A sibling that some pages lack shifts the rest. Those are then known by what they hold, or what they follow."""
    parents = len({member.parent for member in members})
    holders: dict[str, list[Element]] = defaultdict(list)
    for member in members:
        for test in dict.fromkeys(landmarks(member)):
            holders[test].append(member)
    steps: dict[str, list[Element]] = {}
    free = set(members)
    for test, own in sorted(holders.items(), key=lambda pair: -len(pair[1])):
        is_single = len({member.parent for member in own}) == len(own) >= 0.8 * parents
        if is_single and free.issuperset(own) and len({member.position for member in own}) > 1:
            steps[step + test] = own
            free -= set(own)
    after = {member.previous: member for member in members}
    for css, own in list(steps.items()):
        following = [after[member] for member in own if after.get(member) in free]
        if len(following) >= 0.8 * parents:
            steps[f"{css} + {following[0].tag}"] = following
            free -= set(following)
    return steps


def _ends_of(items: list[Element], parent: Slot, step: str) -> Iterator[Slot]:
    """The first places of a short list may each have a meaning, as those of a breadcrumb trail do."""
    everywhere = Counter(item.first for item in items)
    for position in range(1, 5):
        if own := [item for item in items if item.position == position]:
            here = Counter(item.first for item in own)
            recurs = len(here) <= len(own) / 2 and not all(item.linked for item in own)
            stays = sum(everywhere[text] for text in here) <= 1.1 * len(own)
            is_spare = not (recurs and stays and len(own) == len(parent.members) and position < 3)
            yield Slot(own, parent, parent.alignment, f"{step}:nth-of-type({position})", is_spare=is_spare)
