"""How a crawl option is declared. Its flag, help, check, Python keyword and docs all follow from this."""

import math
from dataclasses import dataclass, field, fields
from enum import Enum
from types import UnionType
from typing import Any, TypeVar, get_args, get_origin

from analysis.errors import UsageError

T = TypeVar("T")


class Group(Enum):
    """The headings of `crawl --help`, in order."""

    WHAT = "What to fetch"
    PACE = "Pace"
    BROWSER = "Pages that need JavaScript"
    ACCESS = "Logins, proxies and certificates"
    GUARDS = "Guards to lift"
    LIMITS = "Limits on one URL"
    WORKSPACE = "The workspace"
    SHARED = "A crawl on many machines"


@dataclass(frozen=True)
class Option:
    name: str
    annotation: Any
    default: Any
    group: Group
    value: str  # its placeholder in --help: FILE and DIR are paths, and a|b lists the choices
    help: str
    rule: bool = False  # when it changes, URLs that were refused get another look
    own: bool = False  # each worker of a shared crawl has its own; all others they must agree on
    zero: bool = False  # a number that may be 0
    spelling: str | None = None  # its flag, where that is not its name
    variable: str | None = None  # in the environment

    @property
    def flag(self) -> str:
        return self.spelling or f"--{self.name.replace('_', '-')}"

    @property
    def kind(self) -> Any:
        """Its type, without None and without what a collection holds."""
        kind = get_args(self.annotation)[0] if isinstance(self.annotation, UnionType) else self.annotation
        return get_origin(kind) or kind

    @property
    def is_path(self) -> bool:
        return self.value in ("FILE", "DIR")

    def check(self, given: Any) -> None:
        if given is None and self.default is None:
            return
        if "|" in self.value and given not in (choices := self.value.split("|")):
            raise UsageError(f"{self.flag} {given} is unknown: choose {', '.join(choices)}.")
        if self.kind in (int, float):
            is_number = isinstance(given, int | self.kind) and given < math.inf
            if not (is_number and (given >= 0 if self.zero else given > 0)):
                kind = "a number of seconds" if self.kind is float else "a whole number"
                bound = "0 or more" if self.zero else "above 0"
                raise UsageError(f"{self.flag} {given} cannot work: give {kind}, {bound}.")


def option(default: T, group: Group, value: str, help: str, **traits: Any) -> T:
    """A dataclass field. The arguments are those of Option; `value` is empty for a switch."""
    return field(default=default, metadata={"group": group, "value": value, "help": help, **traits})


def declared(*classes: Any) -> dict[str, Option]:
    return {
        each.name: Option(each.name, each.type, each.default, **each.metadata)
        for options in classes
        for each in fields(options)
        if each.metadata
    }
