"""A reading is one way to take a value from a slot, and so a field that may be."""

from dataclasses import dataclass, replace
from functools import cached_property
from statistics import median

from analysis.fields.rules import Rule, own_text_of
from analysis.fields.slots import Slot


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


def read_slot(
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
