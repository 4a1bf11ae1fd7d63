"""The findings that one state of a site has and another lacks."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import chain

from analysis.audit.causes import Cause
from analysis.audit.kinds import COPIES, Finding, Kind


def lacking_in(others: Sequence[Cause], causes: Sequence[Cause], kinds: Iterable[Kind]) -> Iterator[Finding]:
    """The findings of `causes` that `others` do not have. Only one kind is held in memory at a time."""
    for kind in kinds:
        if not any(cause.kind is kind for cause in causes):
            continue
        identities, involved = set[int](), set[str | None]()
        for finding in _of_kind(kind, others):
            identities.add(hash(finding.identity))
            involved.update((finding.url, finding.target) if kind in COPIES else (finding.target,))
        for finding in _of_kind(kind, causes):
            if kind in COPIES:  # which of a group of copies counts as the original is chance
                is_known = finding.url in involved and finding.target in involved
            elif finding.url == finding.target and finding.place is None:
                # It is told so only while nothing links to it.
                is_known = finding.target in involved
            else:
                is_known = hash(finding.identity) in identities
            if not is_known:
                yield finding


def _of_kind(kind: Kind, causes: Sequence[Cause]) -> Iterator[Finding]:
    return chain.from_iterable(cause for cause in causes if cause.kind is kind)
