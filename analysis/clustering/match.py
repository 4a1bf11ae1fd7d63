"""How well a selector or a URL pattern tells a cluster's pages from the others."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Match:
    """A rule that recognises a cluster's pages, and how well."""

    text: str
    #: The share of the pages it matches that are in the cluster.
    precision: float
    #: The share of the cluster's pages that it matches.
    coverage: float


def f_measure(match: Match) -> float:
    return 2 * match.precision * match.coverage / (match.precision + match.coverage or 1)
