"""What to call a field: by its label, else by what the markup calls it, else by what it looks like."""

import re
from collections import Counter
from collections.abc import Iterator
from statistics import fmean

from analysis.fields.elements import HEADINGS, Element, word_set
from analysis.fields.readings import Reading
from analysis.fields.regions import WORD
from analysis.fields.value_types import is_address, value_type

# Words for how a thing looks or is laid out, which say nothing of what it is.
_EMPTY_WORDS = word_set("""
    a abs absolute align alt antialiased area auto badge base baseline between bg big black block blue
    body bold border bot bottom box btn button capitalize cell center clean clear col cols column
    component cont container content contents control css ct ctl cursor dark data default detail details display
    div el element emerald end entry extrabold field first flex float fluid font full gap gray green grey
    grid group grow holder hover hyper id img indigo info inline inner invisible is italic item items js
    jsx justify label large last layout lbl leading left lg li light line link links list lit lnk main max
    md medium middle min mod module mui muted no none noprint normal nowrap object of offset orange order
    outer overflow pad padding page panel pic place placeholder plain pointer primary prose pull quiet red region
    relative rich right root rounded row sc secondary section semibold shadow shrink size skip slate sm
    small snug space span sprite start std stone strong style styled styles tab table tbl td text the
    tight tiny top tr tracking transition truncate txt typography ui ul underline unstyled uppercase url
    val value vcard view white wide widget width wrap wrappable wrapper xl xs yellow zinc""")
_TAG_NAMES = {"time": "time", "address": "address", "figcaption": "caption", "del": "was", "s": "was"}
_LONGEST = 40


def slug(text: str) -> str:
    words = re.findall(
        r"[^\W_]+", re.sub(r"(?<=[a-z]{2})(?=[A-Z][a-z])|\(s\)|['’]", lambda m: "" if m[0] else " ", text)
    )
    return "_".join(words).lower()[:_LONGEST].strip("_")


def name_of(reading: Reading) -> str:
    name = next(filter(None, map(slug, _names(reading))), "")
    if reading.kind == "link":
        return name if name.endswith(("url", "link")) else f"{name}_url".lstrip("_")
    if reading.kind == "image":
        return (
            name
            if re.search("image|photo|logo|cover|avatar|thumb|poster|picture", name)
            else f"{name}_image".lstrip("_")
        )
    if reading.ending == "::attr(datetime)":
        return f"{name.removesuffix('time').rstrip('_')}_datetime".lstrip("_")
    if reading.cuts.part == 2 and (lead := slug(reading.cuts.split)):
        return f"{name}_{lead}".lstrip("_")
    if name.endswith(("url", "urls")) and reading.slot and not is_address(reading.texts[0]):
        return f"{name}_text"
    return name or "text"


def _names(reading: Reading) -> Iterator[str]:
    yield reading.label
    if not reading.slot:
        return
    members, empty = reading.slot.members[:40], reading.slot.alignment.says_nothing
    is_text = reading.kind in ("text", "prose")
    levels = [members]
    while len(levels) < 7 and (
        above := [e.parent for e in levels[-1] if e.parent and e.parent.tag != "body"]
    ):
        levels.append(above)
    # The elements around it that hold little else speak for it.
    size = sum(member.size for member in members)
    near = [
        own for own in levels if reading.slot.is_list or sum(e.size for e in own) <= 2 * size + 12 * len(own)
    ][:4]
    for own in near:
        yield _usual([element.attributes.get("itemprop") or "" for element in own])
        if own[0].tag == "h1" and not reading.cuts.part:
            yield "title"
    for own in near:
        yield _usual([_label_of(element, reading) for element in own])
        yield f"{_row_heading(own)} {_usual([column_heading(element) for element in own])}"
    if reading.kind == "link" and len(texts := {member.text for member in members}) == 1:
        yield " ".join(texts.pop().split()[:3])
    look = value_type(reading.texts) if is_text else ""
    if look and (reading.cuts.part or not members[0].marks):
        yield _usual([_label_of(element, reading) for element in levels[min(1, len(levels) - 1)]])
        yield next((name for own in near if look in (name := _class_name(own, empty))), look)
    for own in levels[len(near) : 3] if reading.slot.parent and reading.slot.parent.label else ():
        yield _usual([_label_of(element, reading) for element in own])
    for own in near:
        yield _class_name(own, empty)
        yield _TAG_NAMES.get(own[0].tag, "")
        if own[0].tag in HEADINGS and reading.slot.list_slot:
            yield "title"
        folder = _usual([element.folder for element in own])
        if len(folder) > 5 and folder not in empty and fmean(e.size for e in own) < 25:
            yield folder
    if is_text:
        yield look
        yield _unit(reading.texts)
        yield _usual([_words_before(member) for member in members])
    if any(own[0].tag in HEADINGS for own in near):
        yield "heading" if reading.slot.alignment.slots[0].known_step == "body" else "title"
    if reading.kind == "prose" or (is_text and reading.length > 150):
        yield "text"
    for own in levels[len(near) :] if reading.kind != "image" else ():
        yield _usual([_label_of(element, reading) for element in own])
        yield _class_name(own, empty)


def _usual(texts: list[str]) -> str:
    text, count = Counter(texts).most_common(1)[0]
    return text if count > len(texts) / 2 else ""


def _label_of(element: Element, reading: Reading) -> str:
    assert reading.slot is not None
    labels = reading.slot.alignment.labels_of.get(element, ())
    return (
        labels[0].label
        if len(labels) == 1 and (labels[0].beside or element.first.startswith(labels[0].label))
        else ""
    )


def _row_heading(cells: list[Element]) -> str:
    """The first cell of their rows, if that is always the same."""
    firsts = [
        cell.parent.children[0]
        for cell in cells
        if cell.parent and cell.tag == "td" and len(cell.parent.children) > 2
    ]
    texts = {first.text for first in firsts if first not in cells}
    return texts.pop() if len(texts) == 1 and len(firsts) > 2 and firsts[0].size < 25 else ""


def column_heading(cell: Element) -> str:
    row = cell.parent
    if cell.tag != "td" or not row or not row.parent:
        return ""
    rows = [
        own for part in row.parent.children[:4] for own in (part.children if part.tag == "thead" else [part])
    ]
    for top in rows:
        if top is row:
            break
        is_bold = all(
            not c.size or c.tag == "th" or not c.own_runs or c.classes != cell.classes for c in top.children
        )
        is_heading = (
            (is_bold or top.classes != row.classes or len(rows) == 2)
            and top.runs
            and not any(c.first[:1].isdigit() and len(c.first) > 3 for c in top.children)
        )
        if len(top.children) == len(row.children) > 1 and is_heading and top.size < 25 * len(top.children):
            return top.children[row.children.index(cell)].text
    return ""


def _class_name(elements: list[Element], empty: set[str]) -> str:
    marks = Counter(mark for element in elements for mark in element.marks if mark not in empty)
    for mark, count in marks.items():
        name = re.split(r'[.#]|="', mark, maxsplit=1)[-1]
        if count > len(elements) / 2 and not re.search(
            r"\d[a-zA-Z]+\d|^(?:css|sc|jsx|fa|icon|glyphicon)\b", name
        ):
            words = [word.lower() for word in WORD.findall(name)]
            if telling := [word for word in words if len(word) > 2 and word not in _EMPTY_WORDS]:
                return " ".join(list(dict.fromkeys(telling))[-3:])
    return ""


def _unit(texts: list[str]) -> str:
    """`votes`, of `12 votes`."""
    return _usual(
        [found[1] if (found := re.fullmatch(r"\(?[\d.,]+k? ([^\W\d]+)\)?", text)) else "" for text in texts]
    )


def _words_before(element: Element) -> str:
    parts = element.parent.parts if element.parent else [element]
    before = parts[parts.index(element) - 1] if parts[0] is not element else ""
    text = (
        before if isinstance(before, str) else before.first if before.runs == 1 and not before.linked else ""
    )
    return text if len(text) < 25 else ""


def column_heading_above(element: Element) -> str:
    return next(filter(None, map(column_heading, [element, *element.ancestors()][:4])), "")


def _qualifiers(reading: Reading) -> Iterator[str]:
    """What the parts around it are called, the nearest first."""
    slot = reading.slot
    while slot and (slot := slot.parent):
        if slot.parent and (name := slug(_class_name(slot.members[:40], slot.alignment.says_nothing))):
            yield name


def _stems(name: str) -> set[str]:
    return {word.removesuffix("s") for word in name.split("_")}


def numbered(names: list[str], readings: list[Reading]) -> list[str]:
    """Distinct names: a second `date` is `comment_date`, or else `date_2`. `url` and `cluster` are the row's."""
    names = [{"url": "link", "cluster": "cluster_name"}.get(name, name) for name in names]
    distinct: list[str] = []
    for name, reading in zip(names, readings, strict=True):
        qualified = [f"{own}_{name}" for own in _qualifiers(reading) if not _stems(own) & _stems(name)]
        plural = [f"{name}s"] * (reading.many and f"{name}s" in _qualifiers(reading))
        others = (*plural, *qualified[:2], *(f"{name}_{n}" for n in range(2, 2 * len(names) + 2)))
        distinct.append(
            next(o for o in others if o not in distinct and o not in names) if name in distinct else name
        )
    return distinct
