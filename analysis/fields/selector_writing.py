"""Writes selectors: the shortest that find what is wanted, and nothing else, on the sample."""

import re
from collections.abc import Iterator, Sequence
from functools import reduce
from itertools import combinations

from analysis.fields.elements import Element
from analysis.fields.labels import Labelled
from analysis.fields.rules import Reader
from analysis.fields.selectors import quoted

_MOST_STEPS = 8
_MOST_TRIALS = 25


def joined(css: str, step: str) -> str:
    """A step begins with its combinator."""
    return step[1:] if css in ("body", ":scope") and step[1] not in ">+" else css + step


def shortest(steps: Sequence[str], readers: Sequence[Reader]) -> str:
    """Leaves out a run of steps. The last name or label stays, to hold on to."""
    whole = reduce(joined, steps)

    def found(reader: Reader, css: str) -> list[int]:
        return [node.mem_id for node in reader.find(css)]

    named = [at for at, step in enumerate(steps) if re.search(r"[.#]|\[(?!class)|:contains", step)]
    options = set()
    for start, end in combinations(range(1, len(steps)), 2) if named else ():
        if not start <= named[-1] < end:
            tail = f" {steps[end].lstrip(' >').removeprefix('tbody > ')}{''.join(steps[end + 1 :])}"
            options.add(joined(reduce(joined, steps[:start]), tail))
    wanted = [found(reader, whole) for reader in readers] if options else []
    # Positions break most easily, so they are the first to go.
    for css in sorted(options, key=lambda css: (css.count(":nth"), len(css), css))[:_MOST_TRIALS]:
        if all(found(reader, css) == own for reader, own in zip(readers, wanted, strict=True)):
            return css
    return whole


def label_step(
    css: str, within: list[Element], wanted: list[Labelled], readers: Sequence[Reader], labels: set[str]
) -> str:
    """The steps from the elements `within`, which `css` finds, to those `wanted`."""
    right: dict[int, int] = {}
    for labelled in wanted:
        right.setdefault(labelled.element.scope, labelled.element.node.mem_id)
    scopes = sorted({element.scope for element in within})
    best, fewest_wrong = "", len(scopes) + 1
    for step in _steps(wanted, set(within), labels):
        found = (readers[scope].find(joined(css, step)) for scope in scopes)
        wrong = sum(
            (own[0].mem_id if own else None) != right.get(scope)
            for scope, own in zip(scopes, found, strict=True)
        )
        if wrong < fewest_wrong:
            best, fewest_wrong = step, wrong
        if not wrong:
            break
    return best


def _steps(wanted: list[Labelled], within: set[Element], labels: set[str]) -> Iterator[str]:
    label, beside = wanted[0].label, wanted[0].beside
    holders = [found.element.previous or found.element if beside else found.element for found in wanted]
    source = holders[0].node.text()
    # `:contains` sees the source's spaces, so a label that is broken over lines is sought word by word.
    test = "".join(f":contains({quoted(text)})" for text in ([label] if label in source else label.split()))
    end = f" + {wanted[0].element.tag}" if beside else ""
    longer = sorted(other for other in labels if label in other and other != label)
    unlike = "".join(f":not(:contains({quoted(other)}))" for other in longer[:4])
    chains = [[holder, *_up_to(holder, within)] for holder in holders]
    anchor = _shared_anchor(chains)
    for start in dict.fromkeys([f" {anchor}" if anchor else "", ""]):
        path = ""
        for depth, element in enumerate(chains[0][:_MOST_STEPS]):
            if start and anchor in element.marks and depth:
                yield f"{start} > {path}{test}{unlike}{end}"
                break
            compound = _compound([chain[depth] for chain in chains if depth < len(chain)])
            path = f"{compound} > {'tbody > ' * chains[0][depth - 1].in_tbody}{path}" if path else compound
            yield f"{start} {path}{test}{end}"
            if unlike:
                yield f"{start} {path}{test}{unlike}{end}"
    if not beside and (own := _shared_anchor([[holder, holder] for holder in holders])):
        yield f" {own}"


def _up_to(element: Element, within: set[Element]) -> Iterator[Element]:
    for ancestor in element.ancestors():
        if ancestor in within:
            return
        yield ancestor


def _compound(elements: list[Element]) -> str:
    shared = (mark for mark in elements[0].classes if all(mark in element.classes for element in elements))
    return next(shared, elements[0].tag)


def _shared_anchor(chains: list[list[Element]]) -> str:
    """The nearest name that all have above them. It keeps the search short, and off the rest of the page."""
    above = [{mark for element in chain[1:] for mark in element.marks} for chain in chains]
    for element in chains[0][1:]:
        for mark in element.marks:
            if not re.search(r"\d\d", mark) and all(mark in own for own in above):
                return mark
    return ""
