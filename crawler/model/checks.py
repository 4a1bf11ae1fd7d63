"""What `--check` asks about: URLs that pages point to, and that are not crawled."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

from analysis.errors import UsageError
from crawler.model.outcomes import Outcome

ASSETS, EXTERNAL, FRAGMENTS = CHECKS = "assets", "external", "fragments"
#: A file is there. Of a style sheet, the addresses in it were read.
FOUND = Outcome.NOT_HTML


class Wanted(NamedTuple):
    url: str
    is_sheet: bool = False
    hops: int = 0  # the redirects and imports that led here


class Check(NamedTuple):
    """How one URL answered. Its URLs are keys (`urls.key_of`)."""

    url: str
    outcome: Outcome
    status: int | None = None
    detail: str | None = None
    redirect: str | None = None
    #: What a style sheet loads, and whether each is another sheet. None if it was not read as one.
    loads: Sequence[tuple[str, bool]] | None = None


def named_checks(typed: Iterable[str]) -> frozenset[str]:
    names = frozenset(name for text in typed for name in text.lower().replace(",", " ").split())
    if unknown := sorted(names - {*CHECKS, "none"}):
        raise UsageError(f"--check {unknown[0]} is unknown: choose among {','.join(CHECKS)}, or none.")
    return names - {"none"}
