"""From readings to fields: those that say the same are one column, and each column gets its rules."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace

from analysis.fields.elements import Element, letters_of
from analysis.fields.names import name_of
from analysis.fields.readings import Reading
from analysis.fields.rules import Field, Reader
from analysis.fields.xpaths import xpath_of

PAGE_TITLE = "page title"
_EXAMPLES = 3
_SAME_START = 110
_MOST_RULES = 3


@dataclass(eq=False)
class Column:
    readings: list[Reading]  # the first leads
    used: list[Reading]  # the first, and those that have a value where it has none
    said: dict[int, str]

    @property
    def lead(self) -> Reading:
        return self.readings[0]

    def name(self) -> str:
        """A label that people read is better than one for machines, and either than none."""
        labelled = [reading for reading in self.readings if reading.label and reading.label != PAGE_TITLE]
        return name_of(min(labelled, key=lambda reading: reading.slot is None) if labelled else self.lead)

    def field(self, name: str) -> Field:
        return Field(name, tuple(own.rule for own in self.used), any(own.many for own in self.used))

    def takes(self, reading: Reading, own: dict[int, str], *, lose_nothing: bool) -> bool:
        """Takes it in if it is the same field."""
        shared, extra = own.keys() & self.said.keys(), own.keys() - self.said.keys()
        agreed = sum(own[scope] == self.said[scope] for scope in shared)
        if shared:
            is_same = agreed >= (0.95 if lose_nothing else 0.8) * len(shared) and len(shared) >= len(extra)
            if not is_same or _agree_by_chance(reading, self.lead):
                return False
        elif not _take_turns(reading, self.lead):
            return False
        # One that is known only by its place may hold something else wherever the first is missing.
        is_sure = not (shared and reading.slot and reading.slot.is_placed) or len(shared) == len(self.said)
        is_sure = is_sure and reading.label != PAGE_TITLE
        would_repeat = bool(shared) and any(other.many for other in (reading, *self.used))
        if extra and is_sure and not would_repeat and len(self.used) < _MOST_RULES:
            self.used.append(reading)
            self.said = own | self.said
        elif extra and (lose_nothing or not shared):
            return False
        self.readings.append(reading)
        return True


def _agree_by_chance(one: Reading, other: Reading) -> bool:
    """Two counts that are mostly 0 do, and each has its own label."""
    labels = {reading.label.casefold() for reading in (one, other) if reading.label and reading.slot}
    return len(labels) == 2 and one.distinct <= 3


def _take_turns(one: Reading, other: Reading) -> bool:
    """Whether two readings that no page has both of are one field, as `Author:` and `Authors:` are."""
    if one.kind != other.kind:
        return False
    names = name_of(one).removesuffix("s"), name_of(other).removesuffix("s")
    return names[0] == names[1] and names[0] not in ("text", "url", "image")


def distinct_columns(ranked: Sequence[Reading], *, lose_nothing: bool = False) -> list[Column]:
    columns: list[Column] = []
    for reading in ranked:
        # A description for search engines is often the start of the one on the page.
        length = None if reading.many or lose_nothing else _SAME_START
        own = {scope: letters_of("".join(texts))[:length] for scope, texts in reading.values.items()}
        if not any(column.takes(reading, own, lose_nothing=lose_nothing) for column in columns):
            columns.append(Column([reading], [reading], own))
    return columns


def without_wholes(readings: Sequence[Reading]) -> list[Reading]:
    """Without those that say no more than several others, from inside them, say together."""
    inside: dict[Element, list[Reading]] = defaultdict(list)
    for reading in readings:
        for member in reading.slot.members if reading.slot and reading.kind in ("text", "prose") else ():
            for element in [member, *member.ancestors()][:5]:
                inside[element].append(reading)

    def is_whole(whole: Reading) -> bool:
        if not whole.slot or whole.label or whole.many or whole.kind not in ("text", "prose"):
            return False
        said = 0
        for member in whole.slot.members:
            rest = all_of_it = letters_of("".join(whole.values.get(member.scope, ())))
            parts = [
                [*map(letters_of, part.values.get(member.scope, ()))]
                for part in inside[member]
                if not part.many
            ]
            for piece in sorted((text for texts in parts for text in texts), key=len, reverse=True):
                rest = rest.replace(piece, "", 1) if piece != all_of_it else rest
            said += len(rest) < 0.1 * len(all_of_it)
        return said > 0.7 * len(whole.slot.members)

    return [reading for reading in readings if not is_whole(reading)]


def measured(field: Field, readers: Sequence[Reader]) -> Field:
    """With the fill rate and the examples that its rules really give."""
    values = [value for reader in readers if (value := reader.value(field))]
    examples = dict.fromkeys(value if isinstance(value, str) else " | ".join(value) for value in values)
    xpath = xpath_of(field.rules[0], readers) if len(field.rules) == 1 and not field.many else ""
    fill = round(len(values) / len(readers), 2)
    return replace(field, fill=fill, examples=tuple(text[:200] for text in examples)[:_EXAMPLES], xpath=xpath)
