"""The stream of findings, counted by kind and by group, with a few examples of each."""

from collections.abc import Iterable
from dataclasses import dataclass, field

from analysis.audit.kinds import ERROR, NOTE, WARNING, Finding, Kind
from pagekin._web.legend import Group, Legend

_BY_TARGET = frozenset({Kind.BROKEN_LINK, Kind.REDIRECT_CHAIN})
_BY_DETAIL = frozenset({Kind.REPEATED_TITLE, Kind.REPEATED_DESCRIPTION, Kind.TRAP})
# A cause that touches many pages is met early, so those met after this many others are rare ones.
_CAUSES_COUNTED = 2000
_CAUSES_SHOWN = 5
_PAGES_SHOWN = 3


@dataclass(slots=True)
class Cause:
    """One thing to mend, such as a dead target or a repeated title; or else one page."""

    examples: list[Finding] = field(default_factory=list)
    pages: int = 0
    last_url: str = ""


@dataclass
class GroupTally:
    #: None for URLs that are not stored pages, and that no stored page links to.
    group: Group | None
    pages: int = 0
    last_url: str = ""
    causes: dict[str | None, Cause] = field(default_factory=dict)

    def add(self, finding: Finding) -> None:
        """A page's findings of one kind come together, so its URL tells when a new page begins."""
        self.pages += finding.url != self.last_url
        self.last_url = finding.url
        kind = finding.kind
        key = finding.target if kind in _BY_TARGET else finding.detail if kind in _BY_DETAIL else finding.url
        if key not in self.causes and len(self.causes) < _CAUSES_COUNTED:
            self.causes[key] = Cause()
        if (cause := self.causes.get(key)) and cause.last_url != finding.url:
            cause.pages, cause.last_url = cause.pages + 1, finding.url
            if len(cause.examples) < _PAGES_SHOWN:
                cause.examples.append(finding)

    def largest_causes(self) -> list[Cause]:
        return sorted(self.causes.values(), key=lambda cause: -cause.pages)[:_CAUSES_SHOWN]


@dataclass(frozen=True)
class KindTally:
    kind: Kind
    #: Most pages first.
    groups: list[GroupTally]

    @property
    def pages(self) -> int:
        return sum(tally.pages for tally in self.groups if tally.group)

    @property
    def other_urls(self) -> int:
        return sum(tally.pages for tally in self.groups if not tally.group)

    @property
    def shape(self) -> str:
        """What its causes are: each a `target`, a `detail` or a `page`."""
        return "target" if self.kind in _BY_TARGET else "detail" if self.kind in _BY_DETAIL else "page"


def tally(findings: Iterable[Finding], legend: Legend) -> list[KindTally]:
    """The kinds that were found: the gravest first, and then those with most pages."""
    group_of: list[int] = legend.group_of.tolist()
    counted: dict[str, dict[int | None, GroupTally]] = {kind.word: {} for kind in Kind}
    for finding in findings:
        groups, number = (
            counted[finding.kind.word],
            None if finding.place is None else group_of[finding.place],
        )
        if number not in groups:
            groups[number] = GroupTally(None if number is None else legend.groups[number])
        groups[number].add(finding)
    kinds = [
        KindTally(kind, sorted(counted[kind.word].values(), key=lambda group: -group.pages))
        for kind in Kind
        if counted[kind.word]
    ]
    return sorted(kinds, key=lambda found: ((ERROR, WARNING, NOTE).index(found.kind.severity), -found.pages))


def findings_of(group: Group, kinds: list[KindTally]) -> list[tuple[Kind, int]]:
    """Each kind that a group has, and on how many pages."""
    return [(found.kind, own.pages) for found in kinds for own in found.groups if own.group is group]
