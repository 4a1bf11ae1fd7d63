"""A slot: the elements that play one part in each of a template's pages, and the selector for them."""

from collections import Counter
from dataclasses import dataclass, field
from functools import cached_property
from typing import TYPE_CHECKING

from analysis.fields.elements import Element
from analysis.fields.labels import Labelled
from analysis.fields.selector_writing import joined, label_step, shortest

if TYPE_CHECKING:
    from analysis.fields.alignment import Alignment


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
        wanted = [self.label._replace(element=member) for member in self.members]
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
    def fragility(self) -> int:
        """How much it rests on that another page may do differently: positions, or where links lead."""
        if self.is_named or not self.parent:
            return int("[href" in self.known_step)
        return self.parent.fragility + 2 * ("nth" in self.known_step)

    @cached_property
    def is_placed(self) -> bool:
        """Whether a position stands anywhere in its selector."""
        return "nth" in self.known_step or bool(self.parent and self.parent.is_placed)

    @cached_property
    def is_misaligned(self) -> bool:
        """Whether it is found by a position at which pages have different labels, as when rows are optional."""
        if self.is_named or not self.parent:
            return False
        if "nth" in self.known_step and not self.list_slot:
            labels_of = self.alignment.labels_of
            labels = Counter(
                next((labels_of[e][0].label for e in m.walk() if e in labels_of), "") for m in self.members
            )
            if len(labels) > 2 and max(labels.values()) < len(self.members) / 2:
                return True
        return self.parent.is_misaligned

    @cached_property
    def list_slot(self) -> "Slot | None":
        """The outermost list that it is, or is in."""
        return (self.parent and self.parent.list_slot) or (self if self.is_list else None)

    @cached_property
    def scopes(self) -> set[int]:
        return {member.scope for member in self.members}
