"""Finds a page's main list: the like elements that say the most, and a selector for them."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from itertools import pairwise, takewhile
from statistics import fmean, median
from typing import NamedTuple

from analysis.fields.elements import Element, SamplePage, likeness
from analysis.fields.regions import is_frame, is_hidden, is_promotion

_LONG_ITEM = 400  # characters, beyond which an item is no more of an item
_MOST_SIBLINGS = 4


class ItemList(NamedTuple):
    items: list[Element]
    #: The tags of the siblings after each item that belong to it, as a <dd> does to its <dt>.
    tails: tuple[str, ...]
    score: float


def find_lists(page: SamplePage) -> list[ItemList]:
    """The likeliest first."""
    found = []
    for group, weight in _groups([page.body], page.body.size, 1.0):
        for items in _variants(group):
            for tails in {(), _tails(items)}:
                found.append(
                    ItemList(items if tails else _outermost(items), tails, weight * _score(items, tails))
                )
    found.sort(key=lambda own: (-round(own.score, 6), len(own.tails)))
    best = {(tuple(own.items), own.tails): own for own in reversed(found) if own.score}
    return [own for own in found if best.get((tuple(own.items), own.tails)) is own]


def _outermost(items: list[Element]) -> list[Element]:
    """What each item is alone in is the item."""
    while True:
        parents = list(dict.fromkeys(item.parent for item in items if item.parent))
        if (
            len(parents) < len(items)
            or len({parent.tag for parent in parents}) > 1
            or _sameness(parents) < 0.5
        ):
            return items
        items = parents


def _groups(parents: list[Element], page_size: int, weight: float) -> Iterator[tuple[list[Element], float]]:
    """Elements with the same path from the top, so that a grid's items are one group whatever their rows."""
    children = [child for parent in parents for child in parent.children if child.size]
    counts = Counter(mark for child in children for mark in child.classes)
    by_class: dict[str, list[Element]] = defaultdict(list)
    by_tag: dict[str, list[Element]] = defaultdict(list)
    for child in children:
        by_class[max(child.classes, key=counts.__getitem__, default=child.tag)].append(child)
        by_tag[child.tag].append(child)
    # Where classes differ and the build does not, they tell kinds of item, or odd rows from even.
    joined = {tag: own for tag, own in by_tag.items() if len(own) > 2 and _sameness(own) > 0.7}
    groups = [*joined.values(), *(own for own in by_class.values() if own[0].tag not in joined)]
    for group in groups:
        inner = min(weight, max(_weight(element, page_size) for element in group))
        if len(parents) > 4 and 2 * len({element.parent for element in group}) < len(parents):
            inner = min(inner, 0.4)  # something that a few items of another list happen to hold
        if len(group) > 1:
            yield group, inner
        yield from _groups(group, page_size, inner)
    yield from ((own, weight) for own in by_class.values() if 1 < len(own) < len(joined.get(own[0].tag, ())))


def _weight(element: Element, page_size: int) -> float:
    """What a list in it counts for."""
    if element.size > 0.7 * page_size and element.linked < 0.7 * element.size:
        return 1  # it wraps the page, whatever it is called
    if is_frame(element) or is_hidden(element):
        return 0.2
    return 0.5 if is_promotion(element) else 1


def _sameness(items: Sequence[Element]) -> float:
    return fmean(likeness(*pair) for pair in pairwise(items[:60]))


def _variants(group: list[Element]) -> Iterator[list[Element]]:
    """The group, its members of each build, and those of each parent."""
    yield group
    builds: list[list[Element]] = []
    for element in group:
        if build := next((own for own in builds[:8] if likeness(own[0], element) > 0.5), None):
            build.append(element)
        else:
            builds.append([element])
    families: dict[Element | None, list[Element]] = defaultdict(list)
    for element in group:
        families[element.parent].append(element)
    largest = sorted(families.values(), key=lambda own: -sum(element.size for element in own))[:2]
    yield from (own for own in (*builds, *largest) if 1 < len(own) < len(group))


def followers(item: Element, count: int) -> list[Element]:
    siblings = item.parent.children if item.parent else []
    start = siblings.index(item) + 1
    return list(takewhile(lambda sibling: sibling.previous is not None, siblings[start : start + count]))


def _tails(items: list[Element]) -> tuple[str, ...]:
    if len({item.parent for item in items}) > len(items) / 2:
        return ()
    inside = set(items)
    runs = [
        tuple(e.tag for e in takewhile(lambda e: e not in inside, followers(item, _MOST_SIBLINGS + 1)))
        for item in items[:40]
    ]
    usual, count = Counter(runs).most_common(1)[0]
    is_whole = runs[-1][: len(usual)] == usual
    return usual if count >= 0.6 * len(runs) and len(usual) <= _MOST_SIBLINGS and is_whole else ()


def _score(items: list[Element], tails: tuple[str, ...]) -> float:
    """An item says several things, leads somewhere, and is built like its neighbours."""
    if items[0].tag in ("td", "th") and fmean(item.runs + item.images for item in items) < 2:
        return 0  # cells are the columns of a list
    total = 0.0
    texts = set()
    for item in items:
        parts = [item, *followers(item, len(tails))] if tails else [item]
        size, runs, linked = (
            sum(own) for own in zip(*((p.size, p.runs, p.linked) for p in parts), strict=True)
        )
        has_link = (
            linked
            or any(path.endswith("a") for path in item.shape)
            or (item.parent and item.parent.tag == "a")
        )
        has_image = any(part.images for part in parts)
        value = min(size, _LONG_ITEM) ** 0.7 * min(runs + has_image, 3) / 3
        value *= 1 if has_link else 0.5
        if linked > 0.9 * size and size < 20 * runs and not has_image:  # a menu
            value *= 0.3
        total += value
        texts.add((size, item.first))
    sizes = [item.size for item in items]
    evenness = min(1.0, 1.5 * median(sizes) / fmean(sizes))
    is_text = items[0].tag == "p" and not tails
    return (
        total
        * _sameness(items)
        * evenness
        * len(texts)
        / len(items)
        * (1 - 1 / len(items))
        * (0.5 if is_text else 1)
    )


def selectors_for(items: list[Element]) -> Iterator[str]:
    """Selectors that may find these items, the plainest first."""
    levels = [items]
    while len(levels) < 12 and all(e.parent and e.parent.parent for e in levels[-1]):
        levels.append(list(dict.fromkeys(e.parent for e in levels[-1] if e.parent)))
    names = [_shared_marks(level) for level in levels]
    own = [mark for mark in names[0] if mark[0] != "#"][:3] or [items[0].tag]
    paths, steps, placed = list(own), own[0], own[0]
    for below, level, marks in zip(levels, levels[1:], names[1:], strict=False):
        way = " > tbody > " if below[0].in_tbody else " > "
        paths += [f"{mark}{way}{steps}" for mark in marks[:2]] + [
            f"{mark} {own[0]}" for mark in marks[:1] if names[0]
        ]
        paths += [f"{mark}{way}{placed}" for mark in marks[:1]]
        compound = next((mark for mark in marks if mark[0] != "#"), level[0].tag)
        position = f":nth-of-type({level[0].position})" if len(level) == 1 else ""
        steps, placed = f"{compound}{way}{steps}", f"{compound}{position}{way}{placed}"
    paths += [steps, placed]
    paths = sorted(
        dict.fromkeys(paths),
        key=lambda css: (css.count(":nth"), css.count(" ") if css != items[0].tag else 9),
    )
    yield from paths
    inside = Counter(
        mark
        for item in items
        for mark in {m for e in item.walk() if e is not item for m in (*e.classes, e.tag)}
    )
    tests = [
        f":has({mark})"
        for mark, count in sorted(inside.items(), key=lambda pair: (-pair[1], pair[0]))
        if count >= 0.9 * len(items)
    ]
    gaps = {after.position - before.position for before, after in pairwise(items)}
    if len(gaps) == 1:
        tests.append(f":nth-of-type({max(gaps.pop(), 1)}n+{items[0].position})")
    yield from (css + test for test in tests[-12:] for css in paths[:8])


def _shared_marks(elements: list[Element]) -> list[str]:
    return [
        mark
        for mark in elements[0].marks
        if not re.search(r"\d{3}", mark) and all(mark in e.marks for e in elements)
    ]
