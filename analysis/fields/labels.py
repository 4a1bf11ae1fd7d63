"""Labels: the fixed words, such as "ISBN:", by which a value is found wherever it stands."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from itertools import takewhile
from typing import NamedTuple

from analysis.fields.elements import HEADINGS, INLINE_TAGS, Element, has_words

_LONGEST = 45
_MOST_WORDS = 6
_LABEL_TAGS = frozenset(["th", "dt", "label", "b", "strong", "legend"]) | HEADINGS - {"h1"}
_LABEL_NAMES = re.compile(r"label|lbl|key|term|caption|head", re.IGNORECASE)
_COLON = re.compile(r"(?<![\d/]):(?!//)|(?<=\d):(?!\d)|：")
_COLONS = (":", "：")


class Labelled(NamedTuple):
    """An element whose value is named by a label, either in the element before it or in its own text."""

    element: Element
    label: str
    beside: bool
    #: Whether the markup or a colon declares the label, which otherwise only its recurring does.
    declared: bool


def find_labelled(scopes: Sequence[Element], fewest: int) -> list[Labelled]:
    """A label stands in at least `fewest` scopes, and in nearly all of them unless it is declared."""
    found: list[Labelled] = []
    support: dict[str, set[int]] = defaultdict(set)
    for number, scope in enumerate(scopes):
        for element in scope.walk():
            for labelled in _candidates(element, element is scope):
                found.append(labelled)
                support[labelled.label].add(number)
    counts = Counter({label: len(numbers) for label, numbers in support.items()})
    nearly_all = max(3, 0.8 * len(scopes))
    kept = [
        own
        for own in _longest_endings(found, counts)
        if counts[own.label] >= (fewest if own.declared else nearly_all)
    ]
    # "Keynote:" begins a few titles and is no label, since elements like those mostly have none.
    holders = {own.element for own in kept if not own.beside}
    alike = Counter(_kind(element) for scope in scopes for element in scope.walk() if element.own_runs)
    holding = Counter(map(_kind, holders))

    def is_true(own: Labelled) -> bool:
        # The markup sets it apart.
        if own.beside or not any(own.label in run for run in own.element.own_runs):
            return True
        if own.element.tag in HEADINGS or own.element.tag == "a":
            return len(own.label) > 3 and holding[_kind(own.element)] >= 0.8 * alike[_kind(own.element)]
        is_among_labels = (
            own.element.size < 400 and holding[_kind(own.element)] >= 0.2 * alike[_kind(own.element)]
        )
        return is_among_labels or counts[own.label] >= 0.4 * len(scopes)

    return list(filter(is_true, kept))


def _kind(element: Element) -> tuple[object, ...]:
    parent = element.parent or element
    return element.tag, element.marks, parent.tag, parent.classes


def _longest_endings(found: list[Labelled], counts: Counter[str]) -> Iterator[Labelled]:
    """Of `5 Net weight:`, `Net weight:` and `weight:`, the label is the longest that recurs as the shortest does."""
    taken = None
    for labelled in found:  # the endings of one place come together, the shortest first
        if taken and taken.element is labelled.element and labelled.label.endswith(f" {taken.label}"):
            recurs = counts[labelled.label] >= 0.9 * counts[taken.label]
            taken = labelled if recurs else taken
            continue
        if taken:
            yield taken
        taken = labelled
    if taken:
        yield taken


def _could_label(text: str) -> bool:
    return 1 < len(text) <= _LONGEST and text.count(" ") < _MOST_WORDS and any(map(str.isalpha, text))


def _is_grade(text: str) -> bool:
    """`5 out of 5 stars` recurs as a label does."""
    return not text[0].isalpha() and not text.endswith(_COLONS)


def _candidates(element: Element, is_scope: bool) -> Iterator[Labelled]:
    if not is_scope and element.size and (beside := _label_beside(element)):
        yield beside
    parts = element.parts
    for at, part in enumerate(parts):
        following = parts[at + 1] if at + 1 < len(parts) else ""
        if isinstance(part, str):
            if ":" in part or "：" in part:
                yield from _labels_in_run(element, part, more_follows=_has_text(parts[at + 1 : at + 4]))
        elif at == 0 and part.tag in HEADINGS - {"h1"} and _is_words(following) and "\n" not in parts:
            if part.runs <= 3 and _could_label(part.text) and not _is_grade(part.text):
                yield Labelled(element, part.text, False, True)
        elif part.runs == 1 and _could_label(part.first) and _has_text(parts[at + 1 : at + 4]):
            if isinstance(following, Element) and _label_beside(following):
                continue
            begins_line = at == 0 or parts[at - 1] == "\n"
            has_colon = part.first.endswith(_COLONS) or str(following).startswith(_COLONS)
            if has_colon or (
                begins_line
                and _is_marked_up(part)
                and not part.linked
                and part.tag in INLINE_TAGS
                and not _is_grade(part.first)
            ):
                yield Labelled(element, part.first, False, True)


def _is_words(part: Element | str) -> bool:
    return isinstance(part, str) and has_words(part)


def _has_text(parts: list[Element | str]) -> bool:
    return any(has_words(part) if isinstance(part, str) else part.size for part in parts)


def _labels_in_run(element: Element, run: str, more_follows: bool) -> Iterator[Labelled]:
    start = 0
    for colon in _COLON.finditer(run):
        words = run[start : colon.end()].strip(" |·•,;-([").split(" ")
        if more_follows or has_words(run[colon.end() :]):
            # Further on in a run, the words before a label are the end of the value before it.
            last = list(takewhile(has_words, reversed(words[1:])))[:_MOST_WORDS][::-1]
            endings = [last[-n:] for n in range(1, len(last) + 1)] if start else [words]
            for ending in endings:
                if _could_label(label := " ".join(ending)) and label.count("(") == label.count(")"):
                    yield Labelled(element, label, False, True)
        start = colon.end()


def _is_marked_up(label: Element) -> bool:
    return any(e.tag in _LABEL_TAGS or _LABEL_NAMES.search(" ".join(e.marks)) for e in label.walk())


def _label_beside(value: Element) -> Labelled | None:
    label, parent = value.previous, value.parent
    if not label or not parent or not 0 < label.runs <= 2 or not 1 < label.size <= _LONGEST or not value.size:
        return None
    if (
        not _could_label(label.first)
        or has_words(label.text.replace(label.first, ""))
        or value.tag in ("th", "dt", "tr")
    ):
        return None
    if (value.first.endswith(_COLONS) and value.runs == 1) or (_is_grade(label.first) and value.tag != "td"):
        return None
    has_colon = label.text.endswith(_COLONS)
    if label.tag == "button" or value.tag in ("label", "button"):
        return None
    if value.tag == "td":
        is_pair = len(parent.children) <= 3 and sum(bool(cell.size) for cell in parent.children) == 2
        declared = (
            has_colon
            or (is_pair and not _is_grade(label.first))
            or (label.tag == "th" and parent.children[0] is not label)
        )
        return Labelled(value, label.first, True, True) if declared else None
    if _goes_on(value, parent) or (label.linked and not has_colon and label.tag != "dt"):
        return None
    declared = has_colon or _is_marked_up(label)
    is_pair = len(parent.children) == 2 and not parent.own_runs
    return Labelled(value, label.first, True, declared) if declared or is_pair else None


def _rest_of_line(parts: list[Element | str]) -> Iterator[Element | str]:
    """Up to the next label."""
    return takewhile(
        lambda part: part != "\n" and not _COLON.search(part if isinstance(part, str) else part.first), parts
    )


def _is_link_like(link: Element, part: Element | str) -> bool:
    return isinstance(part, Element) and (part.tag, part.classes, part.folder) == (
        "a",
        link.classes,
        link.folder,
    )


def _goes_on(value: Element, parent: Element) -> bool:
    """Whether what follows an element belongs to the same value, as a second author or paragraph does."""
    at = parent.parts.index(value) + 1
    if value.tag == "a" and any(
        _is_link_like(value, part) for part in _rest_of_line(parent.parts[at : at + 3])
    ):
        return True
    following = [
        part
        for part in parent.parts[at : at + 2]
        if isinstance(part, Element) or part == "\n" or has_words(part)
    ]
    if not following or following[0] == "\n":
        return False
    if isinstance(following[0], str):
        return value.tag in INLINE_TAGS and not following[0].endswith(_COLONS)
    assert value.previous is not None
    is_next_label = following[0].tag == value.previous.tag and following[0].classes == value.previous.classes
    return (
        following[0].tag == value.tag
        and following[0].classes == value.classes
        and not is_next_label
        and value.tag != "dd"
    )
