"""The items of a list as rows: one selector for the items on all of a template's pages, and their columns."""

from collections.abc import Iterator, Sequence
from itertools import takewhile
from statistics import median
from typing import NamedTuple

from analysis.fields.alignment import Alignment
from analysis.fields.columns import Column, distinct_columns, measured, without_wholes
from analysis.fields.discovery import MOST_FIELDS
from analysis.fields.elements import Element, SamplePage, has_words
from analysis.fields.lists import ItemList, find_lists, followers, selectors_for
from analysis.fields.names import column_heading_above, numbered
from analysis.fields.readings import Reading
from analysis.fields.regions import is_hidden
from analysis.fields.rules import Field, Reader
from analysis.fields.slot_readings import read_slots
from analysis.fields.value_types import is_address

_MOST_ITEMS = 400
_PAGES_ASKED = 6
_RARE = 0.05


class Records(NamedTuple):
    each: str
    fields: list[Field]


def find_records(pages: Sequence[SamplePage]) -> Records | None:
    """None if the pages have no list."""
    lists = [find_lists(page)[:12] for page in pages]
    if len(pages) > 1:
        lists = _without_fixed_lists(lists)
    offers: dict[str, tuple[str, ...]] = {}
    for page, own in [(page, own) for page, own in zip(pages, lists, strict=True) if own][:_PAGES_ASKED]:
        for found in own[:2]:
            offers.setdefault(_selector(page, found, pages, lists), found.tails)
    if not offers:
        return None
    each = max(
        offers, key=lambda css: sum(_merit(css, page, own) for page, own in zip(pages, lists, strict=True))
    )
    fields = _columns(pages, each, offers[each])
    # The parts of a page's layout may be built alike too, but they have no column in common.
    is_list = any((field.fill or 0) > 0.6 and len(field.examples) > 1 for field in fields)
    return Records(each, fields) if is_list else None


def _without_fixed_lists(lists: list[list[ItemList]]) -> list[list[ItemList]]:
    """A list that is the same on most pages is part of the frame."""
    keys = [[tuple((item.first, item.size) for item in found.items) for found in own] for own in lists]
    marked = []
    for own, own_keys in zip(lists, keys, strict=True):
        shares = [(sum(key in other for other in keys) - 1) / (len(keys) - 1) for key in own_keys]
        scaled = [
            found._replace(score=found.score * (1 - 0.9 * share))
            for found, share in zip(own, shares, strict=True)
            if share < 0.9 or len(lists) < 5
        ]
        marked.append(sorted(scaled, key=lambda found: -found.score))
    return marked


def _overlap(css: str, page: SamplePage, found: ItemList) -> float:
    got, wanted = {node.mem_id for node in page.reader.find(css)}, {item.node.mem_id for item in found.items}
    return len(got & wanted) / len(got | wanted)


def _merit(css: str, page: SamplePage, lists: list[ItemList]) -> float:
    return max((_overlap(css, page, found) * found.score / lists[0].score for found in lists), default=0)


def _selector(
    page: SamplePage, found: ItemList, pages: Sequence[SamplePage], lists: list[list[ItemList]]
) -> str:
    overlaps: dict[str, float] = {}
    for css in selectors_for(found.items):
        overlaps[css] = _overlap(css, page, found)
        if sum(overlap == 1 for overlap in overlaps.values()) >= 5:
            break
    near = [css for css in overlaps if overlaps[css] >= max(overlaps.values()) - 0.02][:5]
    return max(
        near, key=lambda css: round(sum(_merit(css, *pair) for pair in zip(pages, lists, strict=True)), 1)
    )


def _items(pages: Sequence[SamplePage], each: str) -> Iterator[tuple[SamplePage, Element]]:
    for page in pages:
        wanted = {node.mem_id for node in page.reader.find(each)}
        own = [element for element in page.body.walk() if element.node.mem_id in wanted and element.size]
        inside = set(own)
        outermost = [element for element in own if inside.isdisjoint(element.ancestors())]
        yield from ((page, element) for element in outermost[: max(20, _MOST_ITEMS // len(pages))])


def _columns(pages: Sequence[SamplePage], each: str, tails: tuple[str, ...]) -> list[Field]:
    items = list(_items(pages, each))
    readers = [Reader(page.page, item.node) for page, item in items]
    readings: list[Reading] = []
    for length in range(len(tails) + 1):
        scopes = []
        for number, (_, item) in enumerate(items):
            parts = [item, *followers(item, length)]
            if tuple(part.tag for part in parts[1:]) == tails[:length]:
                scopes.append(parts[-1].numbered(number))
        if scopes:
            readings += read_slots(Alignment(scopes, readers, " + ".join((":scope", *tails[:length]))))
    kept = without_wholes(
        [reading for reading in readings if _is_column(reading, [item for _, item in items])]
    )
    # The fuller of two readings that say the same leads, and then columns stand as they do in an item.
    columns = distinct_columns(
        sorted(
            kept,
            key=lambda reading: (
                -len(reading.values),
                not reading.label,
                reading.slot and reading.slot.fragility,
            ),
        ),
        lose_nothing=True,
    )
    columns = sorted(
        columns[:MOST_FIELDS], key=lambda column: _place(column.lead, [item for _, item in items])
    )
    names = numbered(_names(columns, len(items)), [own.lead for own in columns])
    fields = (measured(column.field(name), readers) for name, column in zip(names, columns, strict=True))
    return [field for field in fields if field.fill]


def _is_column(reading: Reading, items: list[Element]) -> bool:
    if reading.is_spare or len(reading.values) < _RARE * len(items) or not any(map(has_words, reading.texts)):
        return False
    assert reading.slot is not None
    first, text = reading.slot.members[0], reading.texts[0]
    if any(
        map(
            is_hidden,
            takewhile(lambda above: above is not items[first.scope].parent, (first, *first.ancestors())),
        )
    ):
        return False
    varies = len(set(reading.texts)) > 1
    if reading.kind in ("link", "image"):
        return varies and all(is_address(text) for text in reading.texts[:9])
    # What is always the same may still be a value, as "Sold out" is. "by" and "Add to basket" are none.
    is_wording = (
        text in reading.slot.alignment.labels or text.endswith(":") or (text.islower() and text.isalpha())
    )
    is_button = first.is_control or (first.linked > 0 and len(reading.values) > 0.9 * len(items))
    return varies or not (is_wording or is_button)


def _place(reading: Reading, items: list[Element]) -> tuple[bool, float]:
    assert reading.slot is not None
    start = median(member.start - items[member.scope].start for member in reading.slot.members)
    return reading.kind in ("link", "image"), start


def _names(columns: list[Column], items: int) -> list[str]:
    """The item's own title and link are called so, whatever the markup calls them."""
    names = [column.name() for column in columns]

    def as_title(at: int) -> float:
        reading = columns[at].lead
        assert reading.slot is not None
        first = reading.slot.members[0]
        around = [first, *first.ancestors()][:4]
        is_heading = any(e.tag in ("h1", "h2", "h3", "h4", "h5") for e in around) or "title" in names[at]
        is_link = (first.linked or any(e.tag == "a" for e in around)) and reading.length > 14
        is_free = (
            reading.kind == "text"
            and not reading.many
            and not reading.label
            and not column_heading_above(first)
        )
        return is_free * (is_heading + 0.6 * bool(is_link)) * reading.distinct / items * (1 - at / 100)

    title = max(range(len(columns)), key=as_title, default=None)
    if title is not None and as_title(title) > 0.4:
        names[title] = "title"
        shown = columns[title].lead.slot
        assert shown is not None
        around = {*shown.members[0].walk(), *shown.members[0].ancestors()}
        for at, column in enumerate(columns):
            if column.lead.kind == "link" and any(
                r.slot and around & set(r.slot.members) for r in column.readings
            ):
                names[at] = "link"
                break
    return names
