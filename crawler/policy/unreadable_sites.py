"""Whether pages that went wrong together are gone, or their site is down."""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from typing import NamedTuple

from crawler.model.outcomes import Outcome
from crawler.model.runs import Outage

_NEARLY_ALL = 0.9
_FEWEST_PAGES = 5  # for a host to be judged by itself, and for equal bodies to be one notice
_FEWEST_SIZES = 5  # that pages had, for it to be no chance that they now have one


class Alike(NamedTuple):
    """Pages of one host that had a copy, and now give one and the same other answer."""

    host: str
    outcome: str
    cause: str | None  # the failure, or where they redirect to
    pages: int
    earlier_bodies: int  # how many different ones they had
    earlier_sizes: int
    bodies: int
    size: int | None  # of each body that they now give. A notice may differ in a time or a request's id


def outages(groups: Iterable[Alike], pages_by_host: Mapping[str, int]) -> dict[Outage, list[Alike]]:
    """With the groups that make up each. `pages_by_host` counts all the pages that had a copy and were asked for."""
    by_host: defaultdict[str, list[Alike]] = defaultdict(list)
    for group in sorted(filter(_is_suspect, groups), key=lambda group: -group.pages):
        # Pages that redirect to many places have moved.
        is_failure = group.outcome not in (Outcome.REDIRECT, Outcome.STORED)
        if is_failure or all(other.outcome != group.outcome for other in by_host[group.host]):
            by_host[group.host].append(group)
    lost = {host: sum(group.pages for group in found) for host, found in by_host.items()}
    is_everywhere = sum(lost.values()) >= _NEARLY_ALL * sum(pages_by_host.values())
    return {
        Outage(host, lost[host], _cause(found[0])): found
        for host, found in by_host.items()
        if lost[host] >= _NEARLY_ALL * pages_by_host[host] and (is_everywhere or lost[host] >= _FEWEST_PAGES)
    }


def _is_suspect(group: Alike) -> bool:
    if group.outcome == Outcome.STORED:  # the shells of an application were all alike before, too
        if group.bodies > 1:
            return group.earlier_sizes >= _FEWEST_SIZES
        return group.pages >= _FEWEST_PAGES and 2 * group.earlier_bodies > group.pages
    return group.outcome != Outcome.REDIRECT or group.pages > 1


def _cause(group: Alike) -> str:
    if group.outcome == Outcome.REDIRECT:
        return f"redirect to {group.cause}"
    if group.outcome == Outcome.STORED:
        return "one and the same page at every address"
    return group.cause or Outcome(group.outcome).meaning
